//! `intentgate rollback`

use std::process::ExitCode;

use anyhow::Result;

use super::approve::leave_approval;
use super::{Common, output};
use crate::diagnostics::messages;
use crate::review::editing::{Refusal, roll_back};
use crate::revisions::{Action, FileChange};
use crate::rules::Snapshot;

#[derive(clap::Args)]
pub struct Args {
    /// One that `revisions` lists [default: one step back]
    revision: Option<String>,
}

pub fn run(args: &Args, common: &Common) -> Result<ExitCode> {
    let settings = common.settings()?;
    let approve = |revision: &str| leave_approval(revision, Action::RolledBack, &settings, common);
    let done =
        roll_back(&settings, args.revision.as_deref(), None, approve).map_err(|refusal| {
            if let Refusal::Faults(_, faults) = &refusal {
                output::warn(faults, common.lang);
            }
            common.error(&refusal.message())
        })?;
    let dir = Snapshot::describe(&settings.rules.dir[..1]);
    common.say(&if done.changes.is_empty() {
        messages::already_there(dir, done.to)
    } else {
        let undo = format!("intentgate{} rollback {}", common.as_flags(), done.from);
        messages::rolled_back(dir, done.to, FileChange::list(&done.changes), undo)
    })?;
    Ok(ExitCode::SUCCESS)
}

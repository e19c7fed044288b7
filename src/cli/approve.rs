//! `intentgate approve`

use std::process::ExitCode;

use anyhow::{Context, Result};

use super::Common;
use crate::diagnostics::messages;
use crate::revisions::{Action, Approval};
use crate::rules::Loader;
use crate::settings::Settings;

#[derive(clap::Args)]
pub struct Args {
    /// The revision that is held, as the log, the status and the workbench name it
    revision: String,
}

pub fn run(args: &Args, common: &Common) -> Result<ExitCode> {
    let settings = common.settings()?;
    let on_disk = Loader::load(&settings.rule_options())?.revision;
    if *on_disk != *args.revision {
        return Err(common.error(&messages::not_on_disk(&args.revision, &*on_disk)));
    }
    leave_approval(&on_disk, Action::Approved, &settings, common)?;
    common.say(&messages::approved(&*on_disk))?;
    Ok(ExitCode::SUCCESS)
}

pub fn leave_approval(
    revision: &str,
    action: Action,
    settings: &Settings,
    common: &Common,
) -> Result<()> {
    let path =
        Approval::path(settings).ok_or_else(|| common.error(&messages::rules_are_built_in()))?;
    let user = ["SUDO_USER", "USER", "LOGNAME"]
        .into_iter()
        .find_map(|name| std::env::var(name).ok().filter(|user| !user.is_empty()));
    let user = user.unwrap_or_else(|| format!("uid {}", rustix::process::getuid().as_raw()));
    Approval::new(revision, action, Some(user))
        .write(&path)
        .with_context(|| path.display().to_string())
}

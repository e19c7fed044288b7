//! `intentgate rollback`

use std::process::ExitCode;

use anyhow::{Context, Result};

use super::approve::leave_approval;
use super::{Common, output};
use crate::diagnostics::messages;
use crate::review::Timeline;
use crate::revisions::{Action, FileChange, Note, changed_files, rewrite};
use crate::rules::Loader;

#[derive(clap::Args)]
pub struct Args {
    /// One that `revisions` lists [default: the last that served with other files than are there now]
    revision: Option<String>,
}

pub fn run(args: &Args, common: &Common) -> Result<ExitCode> {
    let settings = common.settings()?;
    let own_dir = settings
        .rules
        .dir
        .first()
        .ok_or_else(|| common.error(&messages::rules_are_built_in()))?;
    let shown = || own_dir.display().to_string();
    std::fs::create_dir_all(own_dir).with_context(shown)?;
    let timeline = Timeline::read(&settings).map_err(|why| common.error(&why))?;
    let on_disk = &timeline.on_disk;
    if on_disk.is_partial {
        return Err(on_disk.diagnostics.clone().into());
    }
    let found = match &args.revision {
        Some(name) => timeline.find(name),
        None => timeline.previous(),
    };
    let found = found.map_err(|why| common.error(&why))?;
    if found.snapshot.layers != on_disk.layers {
        return Err(common.error(&messages::other_directories(found.snapshot.revision())));
    }

    let target = on_disk.with_first_layer_of(&found.snapshot);
    // What was set aside comes back as it was, to be refused or held again.
    if found.age.is_some() {
        if let Err(faults) = Loader::default().compile(&target, &settings.rule_options()) {
            output::warn(&faults, common.lang);
            return Err(common.error(&messages::no_longer_loads(found.snapshot.revision())));
        }
        leave_approval(&target.revision(), Action::RolledBack, &settings, common)?;
    }
    let changes = changed_files(on_disk, &target);
    if timeline.pending().is_some() && !changes.is_empty() {
        let note = Note::new(&settings.rules.dir, None);
        timeline
            .set_aside
            .keep(on_disk, &note)
            .context("state.dir")?;
    }
    let files: Vec<_> = target.layer(0).cloned().collect();
    rewrite(own_dir, &files).with_context(shown)?;

    common.say(&if changes.is_empty() {
        messages::already_there(shown(), found.snapshot.revision())
    } else {
        messages::rolled_back(
            shown(),
            found.snapshot.revision(),
            FileChange::list(&changes),
            on_disk.revision(),
        )
    })?;
    Ok(ExitCode::SUCCESS)
}

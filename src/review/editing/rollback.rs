//! Puts the site's own directory back as it was in some revision.

use super::Refusal;
use super::publish::replace_own_files;
use crate::diagnostics::messages;
use crate::review::Timeline;
use crate::revisions::{FileChange, Note, Rewrite, changed_files};
use crate::rules::Loader;
use crate::settings::Settings;

pub struct RolledBack {
    /// The revision that was on disk, and the one that was asked for.
    pub from: String,
    pub to: String,
    /// The one that is on disk now. It isn't `to` if a later directory has changed since.
    pub result: String,
    pub changes: Vec<FileChange>,
}

/// With no `name`, goes one step back. With `seen`, only if that is still the revision on disk.
/// `approve` gets the result before it is written, unless that has never served.
pub fn roll_back(
    settings: &Settings,
    name: Option<&str>,
    seen: Option<&str>,
    approve: impl FnOnce(&str) -> anyhow::Result<()>,
) -> Result<RolledBack, Refusal> {
    let Some(dir) = settings.rules.dir.first() else {
        return Err(Refusal::ReadOnly(messages::rules_are_built_in()));
    };
    std::fs::create_dir_all(dir).map_err(|error| Refusal::cannot_write(error.into()))?;
    let rewrite = Rewrite::begin(dir).map_err(Refusal::cannot_write)?;
    let timeline = Timeline::read(settings).map_err(Refusal::Mismatch)?;
    let on_disk = &timeline.on_disk;
    if on_disk.is_partial {
        return Err(Refusal::Faults(
            messages::files_unreadable(),
            on_disk.diagnostics.clone(),
        ));
    }
    if seen.is_some_and(|seen| seen != on_disk.revision()) {
        return Err(Refusal::Mismatch(messages::files_changed_meanwhile()));
    }
    let found = match name {
        Some(name) => timeline.find(name),
        None => timeline.previous(),
    };
    let found = found.map_err(Refusal::Mismatch)?;
    let to = found.snapshot.revision();
    if found.snapshot.layers != on_disk.layers {
        return Err(Refusal::Mismatch(messages::other_directories(to)));
    }

    let target = on_disk.with_first_layer_of(&found.snapshot);
    // What was set aside comes back as it was, to be refused or held again.
    if found.age.is_some() {
        if let Err(faults) = Loader::default().compile(&target, &settings.rule_options()) {
            return Err(Refusal::Faults(messages::no_longer_loads(to), faults));
        }
        approve(&target.revision()).map_err(Refusal::cannot_write)?;
    }
    let changes = changed_files(on_disk, &target);
    if timeline.pending().is_some() && !changes.is_empty() {
        let kept = timeline
            .set_aside
            .keep(on_disk, &Note::new(&settings.rules.dir, None));
        kept.map_err(|error| {
            Refusal::cannot_write(anyhow::Error::new(error).context("state.dir"))
        })?;
    }
    replace_own_files(rewrite, on_disk, &target)?;
    Ok(RolledBack {
        from: on_disk.revision(),
        to,
        result: target.revision(),
        changes,
    })
}

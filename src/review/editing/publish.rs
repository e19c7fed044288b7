//! Writes a draft into the site's own directory, or into an archive for someone who can.

use std::io::{Cursor, Write};
use std::path::Path;

use tracing::info;
use zip::write::SimpleFileOptions;

use super::preview::Applied;
use super::{Draft, Refusal};
use crate::diagnostics::{Message, messages};
use crate::engine::{Engine, Runtime};
use crate::revisions::{FileChange, Rewrite, changed_files, check_writable};
use crate::rules::{File, Snapshot};
use crate::settings::Settings;

/// In an archive, the names of the files that the draft deletes.
const DELETED: &str = "deleted-files.md";

pub fn why_read_only(settings: &Settings) -> Option<Message> {
    own_dir(settings).err()
}

fn own_dir(settings: &Settings) -> Result<&Path, Message> {
    let dir = settings
        .rules
        .dir
        .first()
        .ok_or_else(messages::rules_are_built_in)?;
    check_writable(dir, "any.rule")
        .map_err(|error| messages::cannot_write(Message::of_error(&error)))?;
    Ok(dir)
}

/// Returns the new revision, which the guard may still hold.
pub fn publish(draft: &Draft, engine: &Engine, author: &str) -> Result<String, Refusal> {
    let runtime = engine.runtime();
    let dir = own_dir(runtime.settings()).map_err(Refusal::ReadOnly)?;
    let rewrite = Rewrite::begin(dir).map_err(Refusal::cannot_write)?;
    let applied = Applied::new(draft, &runtime, author)?;
    let conflicts = draft.conflicts(&applied.on_disk, &runtime.settings().rule_options());
    if !conflicts.is_empty() {
        return Err(Refusal::Conflicts(conflicts));
    }
    if let Err(faults) = applied.compile(&runtime) {
        return Err(Refusal::Faults(messages::draft_has_errors(), faults));
    }
    let revision = applied.edited.revision();
    let changes = changed_files(&applied.on_disk, &applied.edited);
    if changes.is_empty() {
        return Ok(revision);
    }
    for FileChange { name, .. } in &changes {
        require_plain_file(dir, name, &applied.on_disk).map_err(Refusal::ReadOnly)?;
    }
    engine.credit(&revision, author);
    replace_own_files(rewrite, &applied.on_disk, &applied.edited)?;
    info!(
        revision,
        by = author,
        files = FileChange::list(&changes),
        "a draft is published"
    );
    Ok(revision)
}

/// A link is somebody's arrangement, and a file that couldn't be read has never been seen.
fn require_plain_file(dir: &Path, name: &str, on_disk: &Snapshot) -> Result<(), Message> {
    let Ok(about) = dir.join(name).symlink_metadata() else {
        return Ok(());
    };
    if about.is_file() && on_disk.find(0, name).is_some() {
        return Ok(());
    }
    Err(messages::not_a_plain_file(name))
}

pub(super) fn replace_own_files(
    rewrite: Rewrite<'_>,
    old: &Snapshot,
    new: &Snapshot,
) -> Result<(), Refusal> {
    let own_files = |snapshot: &Snapshot| -> Vec<File> { snapshot.layer(0).cloned().collect() };
    match rewrite.replace(&own_files(old), &own_files(new)) {
        Ok(true) => Ok(()),
        Ok(false) => Err(Refusal::Mismatch(messages::files_changed_meanwhile())),
        Err(error) => Err(Refusal::cannot_write(error)),
    }
}

/// The files that the draft changes, whole.
pub fn zipped(draft: &Draft, runtime: &Runtime, author: &str) -> Result<Vec<u8>, Refusal> {
    let applied = Applied::new(draft, runtime, author)?;
    archive(&applied).map_err(Refusal::cannot_write)
}

fn archive(applied: &Applied) -> anyhow::Result<Vec<u8>> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let mut deleted = String::new();
    for FileChange { name, .. } in changed_files(&applied.on_disk, &applied.edited) {
        match applied.edited.find(0, &name) {
            Some(file) => {
                zip.start_file(name, SimpleFileOptions::default())?;
                zip.write_all(&file.bytes)?;
            }
            None => deleted.push_str(&format!("- {name}\n")),
        }
    }
    if !deleted.is_empty() {
        zip.start_file(DELETED, SimpleFileOptions::default())?;
        zip.write_all(deleted.as_bytes())?;
    }
    Ok(zip.finish()?.into_inner())
}

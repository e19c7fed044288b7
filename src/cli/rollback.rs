//! `intentgate rollback`, the only thing that writes a rules directory.
//!
//! The store is updated first, so the files written are already live. If the command is killed half-way, the watcher
//! finds nothing to propose, and running the command again writes the rest.

use std::fs;
use std::process::ExitCode;

use anyhow::{Context, Result};

use super::Common;
use super::site::{Site, report};
use crate::bounds::Heartbeat;
use crate::diagnostics::messages;
use crate::revisions::{FileChange, Judgement, Verdict};
use crate::rules::{Snapshot, path_in};
use crate::store::{Change, Edit, Kind, Origin, State, check_writable, write_whole};

#[derive(clap::Args)]
pub struct Args {
    /// One that `revisions` lists [default: one step back]
    revision: Option<String>,
}

pub fn run(args: &Args, common: &Common) -> Result<ExitCode> {
    let mut site = Site::existing(common)?;
    let dir = site.settings.rules.dir.first().cloned();
    if let Some(dir) = dir.as_ref().filter(|dir| !dir.exists()) {
        fs::create_dir_all(dir).with_context(|| dir.display().to_string())?;
        site = Site::open(common)?;
    }
    if site.on_disk.diagnostics.errors() > 0 {
        return Err(site.on_disk.diagnostics.clone().into());
    }
    site.require_servers_dirs()?;
    site.load_encoder()?;
    let target = args
        .revision
        .as_deref()
        .map(|name| site.find(name, State::Live))
        .transpose()?;
    if let Some(target) = target.as_ref().filter(|target| target.state != State::Live) {
        return bring_back(&mut site, target, common);
    }
    let serving = site
        .store
        .read(|transaction| transaction.live_change_before(i64::MAX))?;
    // Files that are merely outdated on this replica aren't an edit to undo.
    let late = site.revisions.late_keys(&site.on_disk)?;
    let judgement = match target {
        Some(target) => Some(site.revisions.restore(target.id, &site.user)?),
        None if files_to_write(&site)?
            .iter()
            .any(|edit| !late.contains(&edit.key)) =>
        {
            None
        }
        None => step_back(&mut site, common)?,
    };
    let mut undo = None;
    if let Some(judgement) = &judgement {
        report(judgement, common)?;
        match judgement.verdict {
            Verdict::Live => undo = serving,
            Verdict::Unchanged => {}
            Verdict::Held(_) | Verdict::Refused(_) => return Ok(ExitCode::SUCCESS),
        }
    }
    let edits = files_to_write(&site)?;
    let set_aside = write_files(&mut site, &edits, common)?;
    if let Some(Change { revision, .. }) = undo.or(set_aside) {
        common.say(&messages::to_undo(format!(
            "intentgate{} rollback {revision}",
            common.as_flags()
        )))?;
    }
    Ok(ExitCode::SUCCESS)
}

/// Brings back a change that never went live, to be judged again.
fn bring_back(site: &mut Site, change: &Change, common: &Common) -> Result<ExitCode> {
    let mut edits = site
        .store
        .read(|transaction| transaction.edits(change.id))?;
    let is_on_disk = |edit: &Edit| {
        let mut files = site.on_disk.all.iter();
        let file = files.find(|file| file.layer == 0 && file.name == *edit.key.name);
        file.map(|file| &file.bytes) == edit.new.as_ref().map(|blob| &blob.bytes)
    };
    edits.retain(|edit| edit.key.kind == Kind::Directory(0) && !is_on_disk(edit));
    if change.origin != Origin::Disk || edits.is_empty() {
        return report(&site.revisions.retry(change.id, &site.user)?, common);
    }
    write_files(site, &edits, common)?;
    Ok(ExitCode::SUCCESS)
}

fn files_to_write(site: &Site) -> Result<Vec<Edit>> {
    let mut edits = site.revisions.edits_to_disk(&site.on_disk)?;
    edits.retain(|edit| site.revisions.is_sites_own(edit.key.kind));
    Ok(edits)
}

/// Drops the newest change if it is held. Otherwise reverts the newest change still in effect, so that each rollback
/// goes further back.
fn step_back(site: &mut Site, common: &Common) -> Result<Option<Judgement>> {
    let is_own = |kind: Kind| site.revisions.is_sites_own(kind);
    let newest = site.store.read(|transaction| {
        let is_sites_own = |change: &Change| {
            transaction
                .edited_keys(change.id)
                .map(|keys| keys.iter().any(|(key, ..)| is_own(key.kind)))
        };
        let newest = transaction.changes_before(i64::MAX, 1)?.pop();
        if let Some(held) = newest.filter(|change| change.state == State::Held) {
            return Ok(Some(held));
        }
        let mut candidate = transaction.live_change_before(i64::MAX)?;
        while let Some(change) = candidate.filter(|change| change.position > Some(1)) {
            candidate = match (change.origin, change.target) {
                (Origin::Restore, Some(target)) => transaction.change(target)?,
                (Origin::Revert | Origin::Upgrade, _) => {
                    transaction.live_change_before(change.position.unwrap_or(0))?
                }
                _ if is_sites_own(&change)? && !transaction.is_reverted(change.id)? => {
                    return Ok(Some(change));
                }
                _ => transaction.live_change_before(change.position.unwrap_or(0))?,
            };
        }
        Ok(None)
    })?;
    let change = newest.ok_or_else(messages::nothing_to_go_back_to)?;
    if change.state == State::Held {
        site.revisions.drop_change(change.id, &site.user)?;
        common.say(&messages::change_is_dropped(change.id))?;
        return Ok(None);
    }
    Ok(Some(site.revisions.revert(change.id, &site.user)?))
}

/// Writes the edits to the site's own directory, and returns the newest save that they overwrote. Files that don't
/// load, such as a README or a `.bak`, are left alone.
fn write_files(site: &mut Site, edits: &[Edit], common: &Common) -> Result<Option<Change>> {
    let Some(dir) = site
        .settings
        .rules
        .dir
        .first()
        .filter(|_| !edits.is_empty())
    else {
        return Ok(None);
    };
    let shown = dir.display().to_string();
    for edit in edits {
        check_writable(dir, &edit.key.name).context(messages::files_not_written(&shown))?;
    }
    let mut set_aside = site.revisions.set_aside(&site.on_disk, edits, &site.user)?;
    for change in &set_aside {
        common.say(&messages::change_is_dropped(change.id))?;
    }
    for Edit { key, new, .. } in edits {
        let path = path_in(dir, &key.name);
        let done = match new {
            Some(blob) => write_whole(&path, &blob.bytes),
            None if path.exists() => fs::remove_file(&path),
            None => Ok(()),
        };
        done.with_context(|| path.display().to_string())?;
    }
    common.say(&messages::rolled_back(
        shown,
        FileChange::list(&FileChange::of_edits(edits, false)),
    ))?;
    let written = Snapshot::take(&site.settings.rules.dir, &Heartbeat::default());
    if written.diagnostics.errors() == 0 {
        site.revisions.propose_files(&written)?;
    }
    Ok(set_aside.pop())
}

//! Deletes users' questions from all of a site's files: on request, and when they expire.
//!
//! The store expires its own questions as it records. This module covers the decision [`logs`] too, and the earlier
//! stores that a restore has kept.

mod logs;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jiff::Timestamp;

use crate::diagnostics::{Message, messages};
use crate::engine::LogReader;
use crate::migration;
use crate::rules::MARKS_FILE;
use crate::settings::Settings;
use crate::store::{
    Database, Erased, Erasure, Store, StoreError, TrailAction, TrailFilter, UnreadLog,
    files_of_database,
};

/// No file that loads is larger than this, so larger ones aren't searched.
const MAX_SEARCHED_BYTES: u64 = 256 << 20;

/// The dry run of an erasure: finds what belongs to its target, and deletes nothing.
pub fn survey(store: &Store, settings: &Settings, erasure: &mut Erasure) -> Result<()> {
    let mut reader = LogReader::default();
    while migration::import_logs(store, settings, &mut reader)? {}
    store.database.survey(erasure)?;
    for earlier in store.database.earlier_stores() {
        // An unreadable store is reported later, by `erase`.
        _ = Database::at(&earlier).survey(erasure);
    }
    logs::survey(&logs::files(store, settings)?, erasure)
}

/// The result of an erasure.
pub struct Outcome {
    /// What was erased from the store, and what remains anywhere.
    pub erased: Erased,
    pub log_lines: usize,
    /// Each earlier store's path, and how many decisions were erased from it.
    pub earlier_stores: Vec<(String, usize)>,
}

pub fn erase(store: &Store, settings: &Settings, erasure: &mut Erasure) -> Result<Outcome> {
    let mut erased = store.database.erase(erasure)?;
    let log_lines = logs::erase(&logs::files(store, settings)?, erasure)?;
    let left = &mut erased.others_left;
    let mut earlier_stores = Vec::new();
    for path in store.database.earlier_stores() {
        let earlier = Database::at(&path);
        let shown = path.display().to_string();
        match earlier
            .erase(erasure)
            .and_then(|there| earlier.vacuum().map(|()| there))
        {
            Ok(there) => {
                if !there.marks_left.is_empty() || !there.others_left.is_empty() {
                    left.push(messages::left_in_file(&shown));
                }
                earlier_stores.push((shown, there.decisions));
            }
            Err(cause) => left.push(messages::left_unreadable(shown, cause.cause())),
        }
    }
    store.database.vacuum()?;
    left.extend(rule_files_that_have(erasure, settings));
    left.extend(files_from_before_the_store(store, settings)?);
    left.extend(backups(store)?);
    left.extend(
        store
            .database
            .is_shared()
            .then(messages::left_with_replicas),
    );
    Ok(Outcome {
        erased,
        log_lines,
        earlier_stores,
    })
}

/// Reports the files from before the store. They are kept for a downgrade, and have marks and audits unmasked.
fn files_from_before_the_store(store: &Store, settings: &Settings) -> Result<Vec<Message>> {
    let mut paths = Vec::from(["revisions", "set-aside"].map(|name| settings.state.dir.join(name)));
    if let Some(dir) = settings.rules.dir.first() {
        let has_marks = !store
            .read(|transaction| transaction.adopted_marks())?
            .is_empty();
        paths.push(dir.join("audits"));
        paths.extend(has_marks.then(|| dir.join(MARKS_FILE)));
    }
    paths.retain(|path| path.exists());
    Ok(paths
        .iter()
        .map(|path| messages::left_from_before_the_store(path.display().to_string()))
        .collect())
}

/// Reports the rule files that contain the text. Erasure never edits the operators' files.
fn rule_files_that_have(erasure: &Erasure, settings: &Settings) -> Vec<Message> {
    let dirs = settings.rules.dir.iter().filter(|_| erasure.is_of_text());
    let files = dirs.flat_map(walkdir::WalkDir::new).flatten();
    let has_it = |path: &PathBuf| {
        let is_searched =
            |about: fs::Metadata| about.is_file() && about.len() <= MAX_SEARCHED_BYTES;
        path.metadata().is_ok_and(is_searched)
            && fs::read(path).is_ok_and(|bytes| erasure.is_in_file(&bytes))
    };
    let found = files.map(walkdir::DirEntry::into_path).filter(has_it);
    found
        .map(|path| messages::left_in_file(path.display().to_string()))
        .collect()
}

/// Reports every backup in the audit trail, even if its file is gone, since it may have been moved.
fn backups(store: &Store) -> Result<Vec<Message>> {
    let mut entries = Vec::new();
    // A backup has no entry about itself, so a restored site knows of it only from the restore's entry.
    for action in [TrailAction::Backup, TrailAction::Restore] {
        let filter = TrailFilter {
            action: Some(action),
            ..TrailFilter::default()
        };
        entries.extend(store.read(|transaction| transaction.trail(&filter, i64::MAX))?);
    }
    let mut named = foldhash::HashSet::default();
    entries.retain(|entry| named.insert(entry.detail.clone()));
    let describe = entries.iter().map(|entry| {
        let file = entry.detail.trim_start_matches("file=");
        messages::left_in_backup(file, format!("{:.0}", entry.time))
    });
    Ok(describe.collect())
}

/// Returns false if it must be tried again soon, since old logs are still being imported.
pub fn expire_files(store: &Store, settings: &Settings) -> Result<bool> {
    let cutoff = settings.store.cutoff(Timestamp::now());
    for path in store.database.earlier_stores() {
        expire_earlier_store(&path, cutoff).with_context(|| path.display().to_string())?;
    }
    let files = logs::files(store, settings)?;
    if store.read(|transaction| {
        let is_here = |log: UnreadLog| Path::new(&log.path).exists();
        Ok(transaction.unread_log()?.is_some_and(is_here)
            || transaction.live_change_before(i64::MAX)?.is_none())
    })? {
        return Ok(false);
    }
    logs::expire(&files, cutoff)?;
    logs::mask_old_lines(store, settings, &files)?;
    Ok(true)
}

fn expire_earlier_store(path: &Path, cutoff: Timestamp) -> Result<()> {
    let earlier = Database::at(path);
    let expire = || {
        earlier.write(|transaction| {
            transaction.expire_conversations(Timestamp::MAX, 0)?;
            transaction.repack_conversations()
        })?;
        while earlier.write(|transaction| transaction.expire_questions(cutoff, u64::MAX))? {}
        Ok(())
    };
    match expire() {
        // A damaged store can't be edited, so delete its files once all its questions have expired. With
        // `store.keep_days = 0` it has no questions, and is kept.
        Err(StoreError::Damaged(_) | StoreError::Gone) if cutoff < Timestamp::MAX => {
            for file in files_of_database(path) {
                if modified(&file).is_ok_and(|time| time < cutoff) {
                    fs::remove_file(file)?;
                }
            }
            Ok(())
        }
        Err(StoreError::Damaged(_) | StoreError::Gone) => Ok(()),
        done => Ok(done?),
    }
}

fn modified(path: &Path) -> Result<Timestamp> {
    Ok(path.metadata()?.modified()?.try_into()?)
}

//! Distinguishes an operator's save from an old version of a file that has only reached this replica late.
//!
//! The store numbers each version of a file when it is proposed. An unknown version is a save. A known version is a
//! late arrival, unless this replica was up to date and got its current file after that version was numbered: then the
//! operator is rolling back.

use std::collections::{BTreeMap, BTreeSet};

use super::Content;
use crate::store::{Key, Kind, Result, Transaction};

/// When this replica got each of its files, as the store's latest version number at that time.
#[derive(Clone, Default)]
pub struct Arrivals {
    at_start: i64,
    later: BTreeMap<Key, i64>,
}

#[derive(Default)]
pub struct SavedFiles {
    pub saved: BTreeSet<Key>,
    /// The files in `saved` that a starting replica may have stale or missing by accident.
    pub doubtful: BTreeSet<Key>,
}

impl Arrivals {
    /// Records when `files` arrived. `earlier` is `None` at startup.
    pub fn note(&mut self, earlier: Option<&Content>, files: &Content, number: i64) {
        let Some(earlier) = earlier else {
            self.at_start = number;
            return;
        };
        let changed = earlier.edits_to(files).into_iter();
        self.later.extend(changed.map(|edit| (edit.key, number)));
    }

    /// Picks the real saves among the files that changed on a running replica. If one file in a directory has a new
    /// version, all of that directory's changed files count as saved.
    pub fn sort_changed(
        &self,
        changed: &BTreeSet<Key>,
        files: &Content,
        was_up_to_date: impl Fn(&Key) -> bool,
        transaction: &Transaction<'_>,
    ) -> Result<SavedFiles> {
        let numbers = numbers_of(changed, files, transaction)?;
        let is_going_back = |key: &Key| {
            let arrived = self.later.get(key).unwrap_or(&self.at_start);
            was_up_to_date(key) && numbers[key] <= Some(*arrived)
        };
        let with_news = directories_of(changed, |key| numbers[key].is_none());
        let saved = changed
            .iter()
            .filter(|key| with_news.contains(&key.kind) || is_going_back(key));
        Ok(SavedFiles {
            saved: saved.cloned().collect(),
            ..SavedFiles::default()
        })
    }
}

/// Picks the real saves among the files that differ from the store's when a replica starts.
pub fn sort_at_start(
    differing: &BTreeSet<Key>,
    files: &Content,
    transaction: &Transaction<'_>,
) -> Result<SavedFiles> {
    let numbers = numbers_of(differing, files, transaction)?;
    // A missing file counts only in the site's own directory: an upgrade can remove files from the later ones.
    let is_own_and_missing = |key: &Key| key.kind == Kind::Directory(0) && files.get(key).is_none();
    let with_news = directories_of(differing, |key| {
        numbers[key].is_none() && (files.get(key).is_some() || is_own_and_missing(key))
    });
    let saved: BTreeSet<_> = differing
        .iter()
        .filter(|key| with_news.contains(&key.kind))
        .cloned()
        .collect();
    let is_doubtful = |key: &&Key| {
        is_own_and_missing(key) || (numbers[*key].is_some() && files.get(key).is_some())
    };
    Ok(SavedFiles {
        doubtful: saved.iter().filter(is_doubtful).cloned().collect(),
        saved,
    })
}

fn numbers_of(
    keys: &BTreeSet<Key>,
    files: &Content,
    transaction: &Transaction<'_>,
) -> Result<BTreeMap<Key, Option<i64>>> {
    let number =
        |key: &Key| transaction.number_of_version(key, files.get(key).map(|blob| blob.hash));
    keys.iter()
        .map(|key| Ok((key.clone(), number(key)?)))
        .collect()
}

fn directories_of(keys: &BTreeSet<Key>, is_chosen: impl Fn(&Key) -> bool) -> BTreeSet<Kind> {
    keys.iter()
        .filter(|key| is_chosen(key))
        .map(|key| key.kind)
        .collect()
}

//! Tells an operator's save from a file that has only reached this replica late.
//!
//! The store numbers each version of a file as it is proposed. A version that it has never had is a save. One that
//! it has had is late, unless this replica was up to date and got its own version afterwards: then the operator
//! is going back.

use std::collections::{BTreeMap, BTreeSet};

use super::Content;
use crate::store::{Key, Kind, Result, Transaction};

/// When this replica got its files, as the number of the store's latest version at the time.
#[derive(Clone, Default)]
pub struct Arrivals {
    at_start: i64,
    later: BTreeMap<Key, i64>,
}

#[derive(Default)]
pub struct Sorted {
    pub saved: BTreeSet<Key>,
    /// Those of them that a replica starts with, and that may be stale or missing by accident.
    pub doubtful: BTreeSet<Key>,
}

impl Arrivals {
    /// `earlier` is missing at a start.
    pub fn note(&mut self, earlier: Option<&Content>, files: &Content, number: i64) {
        let Some(earlier) = earlier else {
            self.at_start = number;
            return;
        };
        let changed = earlier.edits_to(files).into_iter();
        self.later.extend(changed.map(|edit| (edit.key, number)));
    }

    /// Of the files that have changed on a replica that runs. Beside a new version, an old one is meant too.
    pub fn sort_changed(
        &self,
        changed: &BTreeSet<Key>,
        files: &Content,
        was_up_to_date: impl Fn(&Key) -> bool,
        transaction: &Transaction<'_>,
    ) -> Result<Sorted> {
        let numbers = numbers_of(changed, files, transaction)?;
        let is_going_back = |key: &Key| {
            let arrived = self.later.get(key).unwrap_or(&self.at_start);
            was_up_to_date(key) && numbers[key] <= Some(*arrived)
        };
        let with_news = directories_of(changed, |key| numbers[key].is_none());
        let saved = changed
            .iter()
            .filter(|key| with_news.contains(&key.kind) || is_going_back(key));
        Ok(Sorted {
            saved: saved.cloned().collect(),
            ..Sorted::default()
        })
    }
}

/// Of the files that a replica starts with, and that differ from the site's.
pub fn sort_at_start(
    differing: &BTreeSet<Key>,
    files: &Content,
    transaction: &Transaction<'_>,
) -> Result<Sorted> {
    let numbers = numbers_of(differing, files, transaction)?;
    // A release can take files out of the shipped rules, which come after the site's own.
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
    Ok(Sorted {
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

//! The store's record of the operators' files: each one's last proposed version, and what became of it.

use std::collections::{BTreeMap, BTreeSet};

use super::Content;
use crate::store::{self, Blob, Change, Key, Origin, Transaction};

pub struct SeenFiles {
    seen: BTreeMap<Key, u128>,
    building_on_undone: Vec<Key>,
    /// The files whose previous version in this process was the live one. Any other version in `seen` came from another
    /// replica.
    pub were_serving: BTreeSet<Key>,
    /// The files that a starting replica may have had stale or missing by accident.
    pub doubtful: BTreeSet<Key>,
    pub last_version: i64,
    /// The saves that are held or refused, each with its files.
    pub open: Vec<(Change, BTreeSet<Key>)>,
}

impl SeenFiles {
    pub fn read(transaction: &Transaction<'_>) -> store::Result<Self> {
        let mut open = Vec::new();
        for change in transaction.open_changes()? {
            if change.origin == Origin::Disk {
                let keys = transaction
                    .edited_keys(change.id)?
                    .into_iter()
                    .map(|(key, ..)| key);
                open.push((change, keys.collect()));
            }
        }
        let seen = transaction.seen_files()?;
        let building_on_undone = transaction.files_building_on_undone()?;
        Ok(Self {
            seen,
            building_on_undone,
            were_serving: BTreeSet::new(),
            doubtful: BTreeSet::from_iter(transaction.doubtful_files()?),
            last_version: transaction.last_version_number()?,
            open,
        })
    }

    /// Whether this file is as it was last proposed. Another replica may have proposed a later version.
    pub fn has(&self, key: &Key, files: &Content) -> bool {
        self.seen.get(key).copied() == hash_of(files.get(key))
    }

    pub fn is_open(&self, key: &Key) -> bool {
        self.open.iter().any(|(_, keys)| keys.contains(key))
    }

    /// Whether the file's last proposed version contains an edit that someone has dropped or reverted.
    fn is_undone(&self, key: &Key, serving: &Content) -> bool {
        self.seen.get(key).copied() != hash_of(serving.get(key))
            && (!self.is_open(key) || self.building_on_undone.contains(key))
    }

    /// Whether saving the file would bring back a dropped or reverted edit, including from a renamed copy.
    pub fn brings_back_undone(&self, key: &Key, files: &Content, serving: &Content) -> bool {
        let hash = hash_of(files.get(key));
        let is_copied =
            |(other, seen): (&Key, &u128)| Some(*seen) == hash && self.is_undone(other, serving);
        (self.is_undone(key, serving) && !self.were_serving.contains(key))
            || self.seen.iter().any(is_copied)
    }

    /// Records that the `saved` files have been proposed, and stores the final state of the `ended` changes.
    pub fn settle(
        &self,
        transaction: &Transaction<'_>,
        files: &Content,
        saved: &BTreeSet<Key>,
        serving: &Content,
        ended: &[Change],
    ) -> store::Result<()> {
        for key in saved {
            if !self.seen.contains_key(key) {
                transaction.add_version(key, None)?;
            }
            transaction.set_seen_file(
                key,
                hash_of(files.get(key)),
                self.brings_back_undone(key, files, serving),
            )?;
            if self.doubtful.contains(key) {
                transaction.doubt_seen_file(key)?;
            }
        }
        ended
            .iter()
            .try_for_each(|change| transaction.save_change(change).map(drop))
    }

    /// The files that differ from how they were last proposed.
    pub fn saved(&self, files: &Content) -> BTreeSet<Key> {
        let keys = self.seen.keys().chain(files.0.keys());
        keys.filter(|key| !self.has(key, files)).cloned().collect()
    }
}

pub fn hash_of(blob: Option<&Blob>) -> Option<u128> {
    blob.map(|blob| blob.hash)
}

//! The content of one revision: every file and published item, by key.

use std::collections::BTreeMap;
use std::path::PathBuf;

use bytes::Bytes;
use serde::de::DeserializeOwned;

use super::items;
use crate::rules::{PUBLISHED, Snapshot, StoredMark};
use crate::store::{Blob, Edit, Key, Kind, Result, Transaction};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Content(pub BTreeMap<Key, Blob>);

impl Content {
    /// The content of the revision at this position in the history.
    pub fn at(transaction: &Transaction<'_>, position: i64) -> Result<Self> {
        let mut content = Self::default();
        for (key, blob) in transaction.edited_between(0, position)? {
            content.set(key, blob);
        }
        Ok(content)
    }

    pub fn get(&self, key: &Key) -> Option<&Blob> {
        self.0.get(key)
    }

    /// Parses one item of a kind that is stored as JSON.
    pub fn item<T: DeserializeOwned>(&self, key: &Key) -> Option<T> {
        serde_json::from_slice(&self.get(key)?.bytes).ok()
    }

    pub fn set(&mut self, key: Key, blob: Option<Blob>) {
        match blob {
            Some(blob) => self.0.insert(key, blob),
            None => self.0.remove(&key),
        };
    }

    pub fn with(&self, edits: &[Edit]) -> Self {
        let mut content = self.clone();
        for edit in edits {
            content.set(edit.key.clone(), edit.new.clone());
        }
        content
    }

    /// The edit that sets `key` to `new`, or `None` if it already has that value.
    pub fn edit(&self, key: &Key, new: Option<&Blob>) -> Option<Edit> {
        let old = self.get(key);
        (old != new).then(|| Edit {
            key: key.clone(),
            old: old.cloned(),
            new: new.cloned(),
        })
    }

    /// The edits that turn this content into `other`.
    pub fn edits_to(&self, other: &Self) -> Vec<Edit> {
        let added = other.0.keys().filter(|key| !self.0.contains_key(key));
        let keys = self.0.keys().chain(added);
        keys.filter_map(|key| self.edit(key, other.get(key)))
            .collect()
    }

    /// The number of rules directories, counting up to the last one that has a file.
    pub fn directories(&self) -> usize {
        let before_items = self.0.range(..Key::new(Kind::File, "")).next_back();
        match before_items.map(|(key, _)| key.kind) {
            Some(Kind::Directory(index)) => index + 1,
            _ => 0,
        }
    }

    /// The entries of one kind whose names start with `start`.
    pub fn named<'c>(
        &'c self,
        kind: Kind,
        start: &'c str,
    ) -> impl Iterator<Item = (&'c Key, &'c Blob)> {
        let from_there = self.0.range(Key::new(kind, start)..);
        from_there.take_while(move |(key, _)| key.kind == kind && key.name.starts_with(start))
    }

    /// Like [`Self::named`], but parses each entry as JSON.
    pub fn items<'c, T: DeserializeOwned>(
        &'c self,
        kind: Kind,
        start: &'c str,
    ) -> impl Iterator<Item = (&'c Key, T)> {
        let parse =
            |(key, blob): (&'c Key, &Blob)| Some((key, serde_json::from_slice(&blob.bytes).ok()?));
        self.named(kind, start).filter_map(parse)
    }

    /// The files and marks for the compiler. `dirs` is only for displayed paths.
    pub fn snapshot(&self, dirs: &[PathBuf]) -> Snapshot {
        let mut files = Vec::new();
        let mut marks = Vec::new();
        for (key, blob) in &self.0 {
            let bytes = blob.bytes.clone();
            match key.kind {
                Kind::Directory(layer) => files.push((layer, key.name.to_string(), bytes)),
                Kind::File => files.push((PUBLISHED, key.name.to_string(), bytes)),
                Kind::Mark => marks.push(StoredMark {
                    hash: blob.hash,
                    json: bytes,
                }),
                Kind::Route | Kind::Subject => {}
            }
        }
        for (name, text) in items::generated_files(self) {
            files.push((PUBLISHED, name.to_owned(), Bytes::from(text)));
        }
        Snapshot::assemble(dirs, files, marks)
    }
}

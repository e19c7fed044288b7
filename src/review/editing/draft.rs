//! Changes that someone has gathered. The browser keeps them, and sends them whole each time.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::marks::{self, Mark};
use super::{Refusal, text_file};
use crate::diagnostics::messages;
use crate::revisions::unified_diff;
use crate::rules::{Options, Snapshot, Subjects};

const MAX_FILES: usize = 100;
const MAX_MARKS: usize = 10_000;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Draft {
    files: Vec<DraftFile>,
    pub(super) marks: Vec<Mark>,
}

#[derive(Deserialize)]
struct DraftFile {
    name: String,
    /// The version that was opened. Missing for a new file.
    base: Option<String>,
    /// Null to delete the file. It can't be left out.
    #[serde(deserialize_with = "Option::deserialize")]
    text: Option<String>,
}

/// A file of a draft that has changed on disk since it was opened, as it is now.
#[derive(Serialize)]
pub struct Conflict {
    name: String,
    hash: Option<String>,
    text: Option<String>,
    /// From that to the draft's.
    diff: String,
}

impl Draft {
    /// The files as they would be. Marks are signed by `author`.
    pub(super) fn apply(
        &self,
        on_disk: &Snapshot,
        options: &Options,
        author: &str,
    ) -> Result<Snapshot, Refusal> {
        if self.files.len() > MAX_FILES || self.marks.len() > MAX_MARKS {
            return Err(Refusal::BadRequest(messages::too_many_changes(
                MAX_FILES, MAX_MARKS,
            )));
        }
        let edit = |snapshot: &Snapshot, changes| {
            let edited = snapshot.edited(&options.dirs, &changes);
            edited.map_err(|fault| Refusal::BadRequest(fault.message().clone()))
        };
        let mut changes = BTreeMap::new();
        for DraftFile { name, text, .. } in &self.files {
            if text.is_some() && !text_file::is_text(name) {
                return Err(Refusal::BadRequest(messages::bad_file_name(name)));
            }
            let encode =
                |text: &String| text_file::encode(name, text, on_disk.find(0, name), options);
            changes.insert(name.clone(), text.as_ref().map(encode));
        }
        if !self.marks.is_empty() {
            let edited = edit(on_disk, changes.clone())?;
            let earlier = edited.find(0, marks::FILE);
            let table = earlier
                .map(|file| text_file::decode(file, options))
                .transpose()?;
            let subjects = Subjects::of(&edited, options);
            let table = marks::merge(&table.unwrap_or_default(), &self.marks, author, &subjects)
                .map_err(Refusal::BadRequest)?;
            let bytes = text_file::encode(marks::FILE, &table, earlier, options);
            changes.insert(marks::FILE.to_owned(), Some(bytes));
        }
        edit(on_disk, changes)
    }

    pub(super) fn conflicts(&self, on_disk: &Snapshot, options: &Options) -> Vec<Conflict> {
        let mut conflicts = Vec::new();
        for mine in &self.files {
            let theirs = on_disk.find(0, &mine.name);
            let hash = theirs.map(text_file::version_of);
            let text = theirs.and_then(|file| text_file::read_for_editing(file, options).ok());
            let has_same_result = text == mine.text && theirs.is_some() == mine.text.is_some();
            if hash == mine.base || has_same_result {
                continue;
            }
            let diff = unified_diff(
                text.as_deref().unwrap_or_default(),
                mine.text.as_deref().unwrap_or_default(),
            );
            conflicts.push(Conflict {
                name: mine.name.clone(),
                hash,
                text,
                diff,
            });
        }
        conflicts
    }
}

//! A draft: an analyst's unpublished work, or an import. It is turned into edits to make a change.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use encoding_rs::UTF_8;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::items::SUBJECTS_FILE;
use super::{Content, Error, Result, Route, SubjectName};
use crate::diagnostics::{Diagnostic, Message, messages};
use crate::rules::{MARKS_FILE, Mark, Options, ParsedExample, ROUTES_FILE, Subjects, role_of};
use crate::store::{Blob, Edit, Key, Kind, Transaction};
use crate::text::{Decoded, Masker};

const MAX_FILES: usize = 100;
/// The limit for a draft from the workbench. An import has none.
const MAX_ITEMS: usize = 10_000;
const MAX_NAME_BYTES: usize = 200;
const MAX_EDITED_BYTES: usize = 1 << 20;
const TEXT_ENDINGS: [&str; 6] = [".rule", ".txt", ".prompt", ".csv", ".tsv", ".jsonl"];
const SPREADSHEET_ENDINGS: [&str; 2] = [".csv", ".tsv"];

#[derive(Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(default)]
pub struct Draft {
    pub files: Vec<DraftFile>,
    pub marks: Vec<Mark>,
    /// Oldest first.
    pub routes: Vec<Route>,
    pub subjects: Vec<SubjectName>,
    pub remove: Vec<Removal>,
}

#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct DraftFile {
    pub name: String,
    /// The version that the edit is based on. `None` for a new file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base: Option<String>,
    /// Null deletes the file. The field is required, so that leaving it out can't delete anything.
    #[serde(deserialize_with = "Option::deserialize")]
    pub text: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Removal {
    #[cfg_attr(test, ts(type = r#""mark" | "route" | "subject""#))]
    kind: Kind,
    key: String,
}

impl Removal {
    pub fn key(&self) -> Key {
        Key::new(self.kind, &self.key)
    }
}

impl Draft {
    /// Sanitises a draft from a browser, and stamps each item with `author` and `time`.
    pub fn sign(&mut self, author: &str, time: Timestamp) -> Result<()> {
        let items = self.marks.len() + self.routes.len() + self.subjects.len() + self.remove.len();
        if self.files.len() > MAX_FILES || items > MAX_ITEMS {
            return Err(Error::Invalid(messages::too_many_changes(
                MAX_FILES, MAX_ITEMS,
            )));
        }
        let signature = (Some(author.to_owned()), Some(format!("{time:.0}")));
        for route in &mut self.routes {
            (route.marked_by, route.marked_at) = signature.clone();
        }
        for mark in &mut self.marks {
            mark.cells
                .retain(|header, cell| Mark::reads(header) && !cell.is_empty());
            (mark.marked_by, mark.marked_at) = signature.clone();
            mark.by_llm = false;
            mark.checked_by = mark.checked_by.as_ref().map(|_| author.to_owned());
        }
        for subject in &mut self.subjects {
            (subject.marked_by, subject.marked_at) = signature.clone();
        }
        Ok(())
    }

    /// The draft as edits. A file's edit starts from its `base`, which may no longer be live, so rebase the result.
    pub fn edits(
        &self,
        serving: &Content,
        subjects: &Subjects,
        masker: &Arc<Masker>,
        transaction: &Transaction<'_>,
    ) -> Result<Vec<Edit>> {
        let mut items = BTreeMap::new();
        for removal in &self.remove {
            if !matches!(removal.kind, Kind::Mark | Kind::Route | Kind::Subject) {
                return Err(Error::Invalid(messages::bad_parameter("remove")));
            }
            items.insert(removal.key(), None);
        }
        self.add_marks(serving, subjects, masker, &mut items)
            .map_err(Error::Invalid)?;
        self.add_routes(serving, masker, &mut items)
            .map_err(Error::Invalid)?;
        for subject in &self.subjects {
            require_one_line_each([&subject.id, &subject.name]).map_err(Error::Invalid)?;
            let known = serving.item::<SubjectName>(&subject.key());
            let same = known.filter(|known| known.name == subject.name);
            items.insert(
                subject.key(),
                Some(json_blob(same.as_ref().unwrap_or(subject))),
            );
        }
        let items = items.iter();
        let mut edits: Vec<_> = items
            .filter_map(|(key, new)| serving.edit(key, new.as_ref()))
            .collect();

        let files: BTreeMap<_, _> = self.files.iter().map(|file| (&file.name, file)).collect();
        for (name, file) in files {
            if !is_file_name(name) {
                return Err(Error::Invalid(messages::bad_file_name(name)));
            }
            edits.push(Edit {
                key: Key::new(Kind::File, name),
                old: transaction.blob_of_version(file.base.as_deref().unwrap_or_default())?,
                new: file.text.as_deref().map(|text| file_blob(name, text)),
            });
        }
        Ok(edits)
    }

    /// Adds each mark, and removes the published marks that it supersedes. The LLM's never supersede a person's.
    pub fn add_marks(
        &self,
        serving: &Content,
        subjects: &Subjects,
        masker: &Arc<Masker>,
        items: &mut BTreeMap<Key, Option<Blob>>,
    ) -> std::result::Result<(), Message> {
        for mut mark in self.marks.iter().cloned() {
            mark.mask(masker);
            let parsed = ParsedExample::new(mark.row()?, masker);
            let question = Mark::key_start(parsed.key);
            let key = mark_key(&parsed);
            let published = Vec::from_iter(serving.items::<Mark>(Kind::Mark, &question));
            if mark.by_llm
                && published
                    .iter()
                    .any(|(key_of_it, one)| !one.by_llm && **key_of_it == key)
            {
                continue;
            }
            let mut blob = Some(json_blob(&mark));
            for (earlier_key, mut earlier) in published {
                if *earlier_key == key && mark.says_the_same_as(&earlier) {
                    // Repeating a published mark keeps its original author.
                    earlier.checked_by = mark.checked_by.clone().or(earlier.checked_by);
                    blob = Some(json_blob(&earlier));
                } else if (earlier.by_llm || !mark.by_llm)
                    && parsed.replaces(&ParsedExample::new(earlier.row()?, masker), subjects)
                {
                    items.entry(earlier_key.clone()).or_insert(None);
                }
            }
            items.insert(key, blob);
        }
        Ok(())
    }

    fn add_routes(
        &self,
        serving: &Content,
        masker: &Masker,
        items: &mut BTreeMap<Key, Option<Blob>>,
    ) -> std::result::Result<(), Message> {
        let published = Route::all(serving);
        let highest = published.first().map_or(0, |(_, route)| route.rank);
        for (rank, route) in (highest + 1..).zip(&self.routes) {
            if route.words.is_empty() && route.subject.is_none() {
                return Err(messages::route_catches_all());
            }
            require_one_line_each(route.words.iter().chain(&route.subject))?;
            if route.words.iter().any(|word| masker.would_mask(word)) {
                return Err(messages::route_by_masked_word());
            }
            let key = route.key();
            let is_this =
                |(other, known): &&(&Key, Route)| **other == key && known.kind == route.kind;
            // Repeating a published word route moves it to the front, but keeps its original author.
            let route = match published.iter().find(is_this) {
                Some((_, known)) if known.marked_at == route.marked_at => continue,
                Some((_, known)) if known.rank == highest && self.routes.len() == 1 => continue,
                Some((_, known)) => known,
                None => route,
            };
            items.insert(
                key,
                Some(json_blob(&Route {
                    rank,
                    ..route.clone()
                })),
            );
        }
        Ok(())
    }
}

pub(super) fn mark_key(parsed: &ParsedExample) -> Key {
    let question = Mark::key_start(parsed.key);
    Key::new(Kind::Mark, &format!("{question}{}", parsed.limits.name()))
}

fn require_one_line_each<'t>(
    texts: impl IntoIterator<Item = &'t String>,
) -> std::result::Result<(), Message> {
    let is_bad = |text: &&String| {
        text.trim().is_empty() || text.len() > 1000 || text.contains(char::is_control)
    };
    match texts.into_iter().find(is_bad) {
        Some(text) => Err(messages::not_one_line(crate::text::clip(text, 100))),
        None => Ok(()),
    }
}

fn json_blob(item: &impl Serialize) -> Blob {
    // Items have only string and number fields, so serialising can't fail.
    Blob::new(serde_json::to_vec(item).unwrap_or_default())
}

/// A spreadsheet gets a byte-order mark, which tells Excel and `rules.table_encoding` alike that it is UTF-8.
fn file_blob(name: &str, text: &str) -> Blob {
    let mark = if has_ending(name, &SPREADSHEET_ENDINGS) {
        "\u{feff}"
    } else {
        ""
    };
    Blob::new(format!(
        "{mark}{}",
        text.trim_start_matches('\u{feff}').replace("\r\n", "\n")
    ))
}

fn has_ending(name: &str, endings: &[&str]) -> bool {
    let name = name.to_lowercase();
    endings.iter().any(|ending| name.ends_with(ending))
}

/// Whether a draft may edit this file: a text file that loads, at most one folder deep, and not generated from items.
fn is_file_name(name: &str) -> bool {
    let is_plain = |part: &str| {
        !part.starts_with('.')
            && part == part.trim()
            && !part.contains(|c: char| c.is_control() || "\\:*?\"<>|".contains(c))
    };
    name.len() <= MAX_NAME_BYTES
        && name.split('/').count() <= 2
        && name.split('/').all(is_plain)
        && has_ending(name, &TEXT_ENDINGS)
        && role_of(name).is_some()
        && ![ROUTES_FILE, SUBJECTS_FILE, MARKS_FILE].contains(&name.to_lowercase().as_str())
}

/// A file's text for the editor, with LF line endings and no byte-order mark.
pub fn text_of(
    name: &str,
    bytes: &[u8],
    options: &Options,
) -> std::result::Result<String, Message> {
    if !has_ending(name, &TEXT_ENDINGS) || bytes.len() > MAX_EDITED_BYTES {
        return Err(messages::not_for_the_editor(name, MAX_EDITED_BYTES >> 20));
    }
    let encoding = if has_ending(name, &SPREADSHEET_ENDINGS) {
        options.table_encoding
    } else {
        UTF_8
    };
    let text = io::read_to_string(Decoded::new(bytes, encoding));
    let text = text
        .map_err(|error| messages::in_file(name, Diagnostic::unreadable(name, &error).message()))?;
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

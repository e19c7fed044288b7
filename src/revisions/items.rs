//! Word routes and subjects' names, and the files that are generated from them for the compiler.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fmt::Write;

use serde::{Deserialize, Serialize};

use super::Content;
use crate::protocol::QueryType;
use crate::rules::ROUTES_FILE;
use crate::store::{Blob, Key, Kind, SubjectScope};
use crate::tables::Export;
use crate::text::fold;

pub const SUBJECTS_FILE: &str = "subjects.csv";
const LINES_A_ROUTE: usize = 3;

/// A word route: a question with any of these words, in this subject, goes to this mode.
#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Route {
    pub words: Vec<String>,
    /// The subject's id, which survives a renaming.
    pub subject: Option<String>,
    #[serde(rename = "type")]
    pub kind: QueryType,
    /// The word route with the highest rank runs first.
    #[serde(default)]
    pub rank: u32,
    #[serde(default)]
    pub marked_by: Option<String>,
    #[serde(default)]
    pub marked_at: Option<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase")]
pub struct SubjectName {
    pub id: String,
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub marked_by: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub marked_at: Option<String>,
}

impl Route {
    /// All word routes, in the order that they run.
    pub fn all(content: &Content) -> Vec<(&Key, Self)> {
        let mut routes: Vec<(_, Self)> = content.items(Kind::Route, "").collect();
        routes.sort_by_key(|(_, route)| Reverse(route.rank));
        routes
    }

    /// The lines of [`ROUTES_FILE`] that have the routes of other subjects, counted from 1.
    pub fn lines_outside(content: &Content, scope: &SubjectScope) -> BTreeSet<usize> {
        let mut lines = BTreeSet::new();
        for (index, (_, route)) in Self::all(content).iter().enumerate() {
            if !route.applies_in(scope) {
                lines.extend((1..=LINES_A_ROUTE).map(|line| index * LINES_A_ROUTE + line));
            }
        }
        lines
    }

    pub fn applies_in(&self, scope: &SubjectScope) -> bool {
        self.subject.is_none() || scope.admits(self.subject.as_deref())
    }

    /// The key is the same for two word routes that match the same questions.
    pub(super) fn key(&self) -> Key {
        let mut parts: Vec<_> = self.words.iter().map(|word| fold(word)).collect();
        parts.sort();
        parts.push(self.subject.as_deref().unwrap_or_default().to_lowercase());
        Key::new(Kind::Route, &Blob::new(parts.join("\n")).version())
    }

    fn write_rule(&self, out: &mut String) {
        let quoted =
            |text: &String| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""));
        let mut conditions = Vec::new();
        conditions.extend(
            self.subject
                .iter()
                .map(|id| format!("sentence.subjectId = {}", quoted(id))),
        );
        if !self.words.is_empty() {
            let words: Vec<_> = self.words.iter().map(quoted).collect();
            conditions.push(format!("contains(question, {})", words.join(", ")));
        }
        _ = writeln!(
            out,
            "@if ({})\n\t{}\n@endif",
            conditions.join(" and "),
            self.kind
        );
    }
}

impl SubjectName {
    pub(super) fn key(&self) -> Key {
        Key::new(Kind::Subject, &self.id.trim().to_lowercase())
    }
}

/// The name and text of each generated file, unless it would be empty.
pub fn generated_files(content: &Content) -> Vec<(&'static str, String)> {
    let mut rules = String::new();
    for (_, route) in Route::all(content) {
        route.write_rule(&mut rules);
    }
    let subjects = subjects_table(content.items(Kind::Subject, "").map(|(_, subject)| subject));
    let mut files = vec![(ROUTES_FILE, rules), (SUBJECTS_FILE, subjects)];
    files.retain(|(_, text)| !text.is_empty());
    files
}

/// The subjects as CSV, or an empty string if there are none.
pub fn subjects_table(subjects: impl Iterator<Item = SubjectName>) -> String {
    let mut table = None;
    for SubjectName { id, name, .. } in subjects {
        let table = table.get_or_insert_with(|| Export::new(&["id", "name"]));
        table.push([("id".to_owned(), id), ("name".to_owned(), name)]);
    }
    table.map(|table| table.to_csv()).unwrap_or_default()
}

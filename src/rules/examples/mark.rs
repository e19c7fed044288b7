//! A mark is an analyst's label for one question. It acts as an example, but lives in the store and not in a file.

use std::collections::BTreeMap;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use crate::diagnostics::{Message, messages};
use crate::protocol::{ChatRequest, QueryType};
use crate::question::Label;
use crate::tables::{Row, fit_cell, items, row_from_cells};
use crate::text::Masker;

/// The table that has the marks in an export.
pub const MARKS_FILE: &str = "examples/marks.csv";

#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Mark {
    /// The question as a row of a table, by header.
    pub cells: BTreeMap<String, String>,
    pub expected: Label,
    #[serde(default)]
    pub marked_by: Option<String>,
    #[serde(default)]
    pub marked_at: Option<String>,
    /// Whether the label is the LLM's, which `marked_by` accepted in bulk.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    #[cfg_attr(test, ts(as = "Option<bool>", optional))]
    pub by_llm: bool,
    /// Who confirmed the mark after it was flagged for a second look.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub checked_by: Option<String>,
}

/// A [`Mark`] as JSON, which is parsed only if the previous load had no mark with this hash.
#[derive(Clone, Debug)]
pub struct StoredMark {
    pub hash: u128,
    pub json: Bytes,
}

impl Mark {
    /// The columns that, with the token columns, determine which requests a mark applies to.
    pub const CONDITION_HEADERS: [&str; 6] = [
        "query",
        "incoming",
        "previous",
        "sentence.subjectId",
        "subject.name",
        "only",
    ];

    /// A mark with no author yet.
    pub fn new(cells: BTreeMap<String, String>, expected: Label) -> Self {
        Self {
            cells,
            expected,
            marked_by: None,
            marked_at: None,
            by_llm: false,
            checked_by: None,
        }
    }

    /// Whether this column describes the question. Other columns, such as a mapped header's, may hold personal data.
    pub fn reads(header: &str) -> bool {
        Self::CONDITION_HEADERS.contains(&header) || header.starts_with("tokens.")
    }

    /// The prefix of the store key of every mark on this question. The rest of the key encodes the mark's limits.
    pub fn key_start(question_key: u64) -> String {
        format!("{question_key:016x}")
    }

    /// The inverse of [`key_start`](Self::key_start).
    pub fn question_in_key(name: &str) -> Option<u64> {
        u64::from_str_radix(name.get(..16)?, 16).ok()
    }

    /// The subject that a mark is limited to, parsed from its store key.
    pub fn subject_in_key(name: &str) -> Option<&str> {
        name.splitn(4, '/')
            .nth(3)
            .filter(|subject| !subject.is_empty())
    }

    /// The subject that the question was asked in, whether or not the mark is limited to it.
    pub fn subject_id(&self) -> Option<&str> {
        self.cells.get("sentence.subjectId").map(|id| id.trim())
    }

    pub fn question(&self) -> &str {
        self.cells.get("query").map_or("", String::as_str)
    }

    pub fn says_the_same_as(&self, other: &Self) -> bool {
        // A published mark can have notes, which one from the workbench doesn't.
        let without_notes = other.cells.iter().filter(|(header, _)| Self::reads(header));
        let has_same_cells = self.cells == other.cells || self.cells.iter().eq(without_notes);
        has_same_cells && (self.expected, self.by_llm) == (other.expected, other.by_llm)
    }

    /// The hash of the mark's question. The mark must already be masked.
    pub fn question_key(&self) -> u64 {
        super::key(&ChatRequest::new(self.question(), QueryType::default()).into())
    }

    /// Masks the question and the notes, and drops any token that no longer occurs in the masked question.
    pub fn mask(&mut self, masker: &Masker) {
        let question = masker.mask(self.question()).into_owned();
        let is_changed = question != self.question();
        for (header, cell) in &mut self.cells {
            if header == "query" || !Self::reads(header) {
                masker.mask_in_place(cell);
            } else if is_changed && header.starts_with("tokens.") {
                let words = items(cell).map(|word| masker.mask(word));
                let kept: Vec<_> = words.filter(|word| question.contains(&**word)).collect();
                *cell = kept.join("、");
            }
        }
        self.cells.retain(|_, cell| !cell.is_empty());
    }

    pub fn row(&self) -> Result<Row, Message> {
        let cells = self.cells.iter().filter(|(header, _)| Self::reads(header));
        let cells = cells.map(|(header, cell)| (header.as_str(), cell.as_str()));
        let row = row_from_cells(cells.chain([("expected", self.expected.name())]))?;
        let question = &row.trial.request.query;
        if fit_cell(question) != *question {
            return Err(messages::question_fits_no_cell());
        }
        Ok(Row {
            by_llm: self.by_llm,
            ..row
        })
    }
}

impl StoredMark {
    pub(super) fn row(&self) -> Result<Row, Message> {
        let mark = serde_json::from_slice::<Mark>(&self.json);
        mark.map_err(|error| Message::verbatim(&error.to_string()))?
            .row()
    }
}

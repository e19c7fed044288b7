//! A mark says what a question should have got. It becomes a row of an ordinary table of examples.

use std::collections::BTreeMap;

use foldhash::HashSet;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Deserialize;

use crate::diagnostics::{Message, messages};
use crate::protocol::{ChatRequest, QueryType};
use crate::question::{Label, Question, Trial};
use crate::rules::example_key;
use crate::tables::{Export, fit_cell, trial_from_cells, unguard};

pub const FILE: &str = "examples/marks.csv";
const HEADERS: [&str; 4] = ["query", "expected", "markedBy", "markedAt"];

#[derive(Deserialize)]
pub struct Mark {
    cells: BTreeMap<String, String>,
    pub expected: Label,
}

impl Mark {
    /// Those that say what was asked. Any other, such as a mapped header's, could name a person.
    fn cells(&self) -> impl Iterator<Item = (&str, &str)> {
        let is_kept = |header: &str| {
            ["query", "incoming", "previous", "sentence.subjectId"].contains(&header)
                || header.starts_with("tokens.")
        };
        let cells = self
            .cells
            .iter()
            .map(|(header, cell)| (header.as_str(), cell.as_str()));
        cells.filter(move |(header, cell)| is_kept(header) && !cell.is_empty())
    }

    pub fn trial(&self) -> Result<Trial, Message> {
        let trial = trial_from_cells(self.cells())?;
        if fit_cell(&trial.request.query) != trial.request.query {
            return Err(messages::question_fits_no_cell());
        }
        Ok(trial)
    }
}

/// The table with these marks as its last rows, in place of any earlier rows of the same questions.
/// Other rows and columns stay, whoever added them.
pub fn merge(table: &str, marks: &[Mark], author: &str) -> Result<String, Message> {
    let mut marked = HashSet::default();
    let mut newest_marks = Vec::new();
    for mark in marks.iter().rev() {
        if marked.insert(example_key(&mark.trial()?.request.into())) {
            newest_marks.push(mark);
        }
    }

    let mut reader = csv::ReaderBuilder::new()
        .flexible(true)
        .from_reader(table.as_bytes());
    let not_ours = |_| messages::marks_table_changed(FILE);
    let headers = reader.headers().map_err(not_ours)?.clone();
    let headers: Vec<_> = headers.iter().collect();
    let is_usable =
        headers.is_empty() || HEADERS[..2].iter().all(|header| headers.contains(header));
    if !is_usable {
        return Err(messages::marks_table_changed(FILE));
    }
    let query_column = headers
        .iter()
        .position(|header| *header == "query")
        .unwrap_or_default();
    let mut merged = Export::new(if headers.is_empty() {
        &HEADERS
    } else {
        &headers
    });
    for row in reader.records() {
        let row = row.map_err(not_ours)?;
        let query = unguard(row.get(query_column).unwrap_or_default());
        let question = Question::from(ChatRequest::new(query, QueryType::default()));
        if !marked.contains(&example_key(&question)) {
            merged.push_in_order(row.iter().map(|cell| unguard(cell).to_owned()).collect());
        }
    }

    let now = Timestamp::now()
        .to_zoned_datetime(TimeZone::system())
        .strftime("%F %T %:z")
        .to_string();
    for mark in newest_marks.into_iter().rev() {
        let own = [
            ("expected", mark.expected.name()),
            ("markedBy", author),
            ("markedAt", &now),
        ];
        let cells = mark.cells().chain(own);
        merged.push(cells.map(|(header, cell)| (header.to_owned(), cell.to_owned())));
    }
    merged.to_csv().map_err(|error| Message::of_error(&error))
}

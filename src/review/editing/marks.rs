//! A mark says what a question should have got. It becomes a row of an ordinary table of examples.

use std::collections::BTreeMap;

use foldhash::HashMap;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Deserialize;

use crate::diagnostics::{Message, messages};
use crate::question::Label;
use crate::rules::{Claim, Subjects};
use crate::tables::{Export, Row, fit_cell, row_from_cells, unguard};

pub const FILE: &str = "examples/marks.csv";
const HEADERS: [&str; 4] = ["query", "expected", "markedBy", "markedAt"];
/// Those that say which requests a row speaks for.
const CLAIM_HEADERS: [&str; 7] = [
    "query",
    "expected",
    "incoming",
    "previous",
    "sentence.subjectId",
    "subject.name",
    "only",
];

#[derive(Deserialize)]
pub struct Mark {
    cells: BTreeMap<String, String>,
    pub expected: Label,
}

impl Mark {
    /// Those that say what was asked. Any other, such as a mapped header's, could name a person.
    fn cells(&self) -> impl Iterator<Item = (&str, &str)> {
        let cells = self
            .cells
            .iter()
            .map(|(header, cell)| (header.as_str(), cell.as_str()));
        let kept = cells
            .filter(|(header, cell)| is_read(header) && *header != "expected" && !cell.is_empty());
        kept.chain([("expected", self.expected.name())])
    }

    pub fn row(&self) -> Result<Row, Message> {
        let row = row_from_cells(self.cells())?;
        let question = &row.trial.request.query;
        if fit_cell(question) != *question {
            return Err(messages::question_fits_no_cell());
        }
        Ok(row)
    }
}

fn is_read(header: &str) -> bool {
    CLAIM_HEADERS.contains(&header) || header.starts_with("tokens.")
}

/// The new marks, by their questions' keys.
#[derive(Default)]
struct NewClaims(HashMap<u64, Vec<Claim>>);

impl NewClaims {
    fn replace(&self, earlier: &Claim, subjects: &Subjects) -> bool {
        let mut of_its_question = self.0.get(&earlier.key).into_iter().flatten();
        of_its_question.any(|claim| claim.replaces(earlier, subjects))
    }
}

/// The table with these marks as its last rows, in place of any earlier rows that they correct.
/// Other rows and columns stay, whoever added them.
pub fn merge(
    table: &str,
    marks: &[Mark],
    author: &str,
    subjects: &Subjects,
) -> Result<String, Message> {
    let mut claims = NewClaims::default();
    let mut newest_marks = Vec::new();
    for mark in marks.iter().rev() {
        let claim = Claim::new(mark.row()?);
        if !claims.replace(&claim, subjects) {
            claims.0.entry(claim.key).or_default().push(claim);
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
    let mut merged = Export::new(if headers.is_empty() {
        &HEADERS
    } else {
        &headers
    });
    for row in reader.records() {
        let row = row.map_err(not_ours)?;
        let cells = headers.iter().copied().zip(row.iter().map(unguard));
        let earlier = row_from_cells(cells.filter(|(header, _)| is_read(header)));
        // A row that can't be read stays, and is reported when the table is loaded.
        if !earlier.is_ok_and(|earlier| claims.replace(&Claim::new(earlier), subjects)) {
            merged.push_in_order(row.iter().map(|cell| unguard(cell).to_owned()).collect());
        }
    }

    let now = Timestamp::now()
        .to_zoned_datetime(TimeZone::system())
        .strftime("%F %T %:z")
        .to_string();
    for mark in newest_marks.into_iter().rev() {
        let own = [("markedBy", author), ("markedAt", &now)];
        let cells = mark.cells().chain(own);
        merged.push(cells.map(|(header, cell)| (header.to_owned(), cell.to_owned())));
    }
    merged.to_csv().map_err(|error| Message::of_error(&error))
}

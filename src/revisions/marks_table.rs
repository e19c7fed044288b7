//! Marks as `examples/marks.csv`, which is how an export has them.

use std::collections::BTreeMap;
use std::io;

use encoding_rs::Encoding;
use foldhash::HashSet;
use jiff::Timestamp;
use xxhash_rust::xxh3::xxh3_64;

use crate::diagnostics::{Message, messages};
use crate::rules::{MARKS_FILE, Mark};
use crate::tables::{Export, row_from_cells, unguard};
use crate::text::Decoded;

const HEADERS: [&str; 4] = ["query", "expected", "markedBy", "markedAt"];

type Cells = BTreeMap<String, String>;

pub(super) fn write_marks(marks: impl Iterator<Item = Mark>) -> String {
    let mut table = Export::new(&HEADERS);
    for mark in marks {
        let own = [
            ("expected", Some(mark.expected.name().to_owned())),
            ("markedBy", mark.marked_by),
            ("markedAt", mark.marked_at),
        ];
        let own = own.map(|(header, cell)| (header.to_owned(), cell.unwrap_or_default()));
        table.push(mark.cells.into_iter().chain(own));
    }
    table.to_csv()
}

/// Fails unless every row is a mark. A column that means nothing to us is kept with it, as a note.
pub fn read_marks(bytes: &[u8], encoding: &'static Encoding) -> Result<Vec<Mark>, Message> {
    let (_, rows) = read_rows(bytes, encoding)?;
    let mut marks = Vec::new();
    for (line, cells) in (2_usize..).zip(rows).filter(|(_, cells)| !cells.is_empty()) {
        let at_its_row = |cause| messages::caused_by(format!("{MARKS_FILE}:{line}"), cause);
        marks.push(mark_of(cells).map_err(at_its_row)?);
    }
    Ok(marks)
}

/// What a row is known by once it has become a mark. Excel rewrites the other cells.
pub fn adoption_hash(mark: &Mark) -> i64 {
    let question = mark
        .cells
        .get("query")
        .map_or("", |question| question.trim());
    xxh3_64(format!("{question}\t{}", mark.expected.name()).as_bytes()) as i64
}

/// The table less the rows that have become marks, which is empty if no other is left. Nothing if it has
/// no such row.
pub(super) fn without_adopted(
    bytes: &[u8],
    encoding: &'static Encoding,
    adopted: &HashSet<i64>,
) -> Option<String> {
    let (headers, mut rows) = read_rows(bytes, encoding).ok()?;
    rows.retain(|cells| !cells.is_empty());
    let count = rows.len();
    rows.retain(|cells| {
        !mark_of(cells.clone()).is_ok_and(|mark| adopted.contains(&adoption_hash(&mark)))
    });
    if rows.is_empty() {
        return Some(String::new());
    }
    let mut table = Export::new(&Vec::from_iter(headers.iter().map(String::as_str)));
    let has_lost_rows = rows.len() < count;
    rows.into_iter().for_each(|cells| table.push(cells));
    has_lost_rows.then(|| table.to_csv())
}

/// Each row has only its cells that aren't blank.
fn read_rows(
    bytes: &[u8],
    encoding: &'static Encoding,
) -> Result<(Vec<String>, Vec<Cells>), Message> {
    let in_the_file =
        |error: anyhow::Error| messages::in_file(MARKS_FILE, Message::of_error(&error));
    let text = io::read_to_string(Decoded::new(bytes, encoding))
        .map_err(|error| in_the_file(error.into()))?;
    let mut reader = csv::ReaderBuilder::new()
        .flexible(true)
        .from_reader(text.as_bytes());
    let headers = reader
        .headers()
        .map_err(|error| in_the_file(error.into()))?;
    let headers: Vec<_> = headers
        .iter()
        .map(|header| header.trim().to_owned())
        .collect();
    if !HEADERS[..2]
        .iter()
        .all(|needed| headers.iter().any(|header| header == needed))
    {
        return Err(messages::not_a_marks_table(MARKS_FILE));
    }
    let mut rows = Vec::new();
    for row in reader.records() {
        let row = row.map_err(|error| in_the_file(error.into()))?;
        let cells = headers
            .iter()
            .zip(&row)
            .filter(|(_, cell)| !cell.trim().is_empty());
        rows.push(
            cells
                .map(|(header, cell)| (header.clone(), unguard(cell).to_owned()))
                .collect(),
        );
    }
    Ok((headers, rows))
}

fn mark_of(mut cells: Cells) -> Result<Mark, Message> {
    let expected = cells.remove("expected").unwrap_or_default();
    let question = cells.get("query").map_or("", String::as_str);
    let as_rfc_3339 = |time: String| {
        Timestamp::strptime("%F %T %:z", &time).map_or(time, |time| time.to_string())
    };
    let mark = Mark {
        expected: row_from_cells([("query", question), ("expected", &expected)])?.expected,
        marked_by: cells.remove("markedBy"),
        marked_at: cells.remove("markedAt").map(as_rfc_3339),
        cells,
    };
    mark.row()?;
    Ok(mark)
}

//! Reads and writes marks as `examples/marks.csv`, the format of an export.

use std::collections::BTreeMap;

use encoding_rs::Encoding;
use foldhash::HashSet;
use jiff::Timestamp;
use xxhash_rust::xxh3::xxh3_64;

use crate::diagnostics::{Diagnostic, Diagnostics, Message, codes, messages};
use crate::rules::{MARKS_FILE, Mark};
use crate::tables::{Cell, Export, Table, row_from_cells};
use crate::text::Masker;

const HEADERS: [&str; 4] = ["query", "expected", "markedBy", "markedAt"];
/// A table has these columns only if some mark needs them.
const BY_LLM: &str = "byLlm";
const CHECKED_BY: &str = "checkedBy";

pub(super) fn write_marks(marks: impl Iterator<Item = Mark>) -> String {
    let mut table = Export::new(&HEADERS);
    for mark in marks {
        let own = [
            ("expected", Some(mark.expected.name().to_owned())),
            ("markedBy", mark.marked_by),
            ("markedAt", mark.marked_at),
        ];
        let own = own.map(|(header, cell)| (header.to_owned(), cell.unwrap_or_default()));
        let by_llm = mark.by_llm.then(|| (BY_LLM.to_owned(), "true".to_owned()));
        let checked_by = mark.checked_by.map(|name| (CHECKED_BY.to_owned(), name));
        let cells = mark.cells.into_iter().chain(own);
        table.push(cells.chain(by_llm).chain(checked_by));
    }
    table.to_csv()
}

/// Fails unless every row is a valid mark. An unknown column is kept with its mark as a note.
pub fn read_marks(bytes: &[u8], encoding: &'static Encoding) -> Result<Vec<Mark>, Diagnostics> {
    let read = |(line, cells): &(usize, Vec<Cell>)| {
        let fault = |cause| {
            Diagnostic::in_file(codes::BAD_ROW, MARKS_FILE, cause)
                .on_line(*line)
                .into()
        };
        mark_of(cells).map_err(fault)
    };
    read_rows(bytes, encoding)?.iter().map(read).collect()
}

/// Identifies a row that has become a mark, by its question and label only, since Excel rewrites the other cells.
pub fn adoption_hash(mark: &Mark) -> i64 {
    // Use the default masker, since the site's own patterns can change.
    let question = Masker::default().mask(mark.question().trim());
    xxh3_64(format!("{question}\t{}", mark.expected.name()).as_bytes()) as i64
}

/// The table without the rows that have become marks: empty if no row is left, and `None` if no row was removed.
pub(super) fn without_adopted(
    bytes: &[u8],
    encoding: &'static Encoding,
    adopted: &HashSet<i64>,
) -> Option<String> {
    let mut rows = read_rows(bytes, encoding).ok()?;
    let count = rows.len();
    rows.retain(|(_, cells)| {
        !mark_of(cells).is_ok_and(|mark| adopted.contains(&adoption_hash(&mark)))
    });
    if rows.is_empty() {
        return Some(String::new());
    }
    let mut table = Export::new(&HEADERS[..2]);
    let has_lost_rows = rows.len() < count;
    for (_, cells) in rows {
        table.push(cells.into_iter().map(|cell| (cell.header, cell.text)));
    }
    has_lost_rows.then(|| table.to_csv())
}

fn read_rows(
    bytes: &[u8],
    encoding: &'static Encoding,
) -> Result<Vec<(usize, Vec<Cell>)>, Diagnostics> {
    let table = Table {
        encoding,
        ..Table::new(MARKS_FILE)
    };
    table.read_whole_rows(
        bytes,
        &[
            &HEADERS[..],
            &[BY_LLM, CHECKED_BY],
            &Mark::CONDITION_HEADERS,
        ]
        .concat(),
    )
}

fn mark_of(row: &[Cell]) -> Result<Mark, Message> {
    let mut cells = BTreeMap::new();
    for Cell {
        header,
        text,
        is_read,
    } in row
    {
        if *is_read && !["expected", BY_LLM].contains(&header.as_str()) && !Mark::reads(header) {
            return Err(messages::column_no_mark_has(header));
        }
        let text = if header == "query" { text } else { text.trim() };
        cells.insert(header.clone(), text.to_owned());
    }
    let expected = cells.remove("expected").unwrap_or_default();
    let question = cells.get("query").map_or("", String::as_str);
    let as_rfc_3339 = |time: String| {
        Timestamp::strptime("%F %T %:z", &time).map_or(time, |time| time.to_string())
    };
    let mark = Mark {
        expected: row_from_cells([("query", question), ("expected", &expected)])?.expected,
        marked_by: cells.remove("markedBy"),
        marked_at: cells.remove("markedAt").map(as_rfc_3339),
        by_llm: cells
            .remove(BY_LLM)
            .is_some_and(|cell| cell.eq_ignore_ascii_case("true")),
        checked_by: cells.remove(CHECKED_BY),
        cells,
    };
    mark.row()?;
    Ok(mark)
}

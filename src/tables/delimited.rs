//! CSV and TSV.

use std::cell::Cell;
use std::io::{self, Read};

use super::export::unguard;
use super::footer::is_footer;
use super::{Layout, MAX_COLUMNS, Place, RawRow, TableDiagnostics, is_blank};
use crate::diagnostics::{Diagnostic, codes, messages};

const SEPARATORS: [u8; 3] = [b',', b';', b'\t'];
/// The separator is sniffed from this much of the file: the first that gives a header, or else a comma.
const HEAD_BYTES: u64 = 64 << 10;
/// The parser buffers a whole row, with overhead for each of its cells.
const MAX_ROW_BYTES: usize = 2 << 20;

pub fn read(
    text: impl Read,
    layout: &mut dyn Layout,
    report: &mut TableDiagnostics<'_>,
) -> Result<(), Diagnostic> {
    // Normalise to LF and add a final one, so that the parser's line count is exact.
    let mut text = UnixLines {
        text,
        after_cr: false,
    }
    .chain(&b"\n"[..]);
    let mut head = Vec::new();
    text.by_ref()
        .take(HEAD_BYTES)
        .read_to_end(&mut head)
        .map_err(|error| report.table.unreadable(&error))?;
    let separator = SEPARATORS
        .into_iter()
        .find(|separator| has_header(&head, *separator, layout))
        .unwrap_or(b',');

    let room = Cell::new(MAX_ROW_BYTES);
    let text = LimitedReader {
        text: head.as_slice().chain(text),
        room: &room,
    };
    let mut reader = reader(text, separator);
    let mut record = csv::StringRecord::new();
    while !report.diagnostics.is_full() {
        let line = reader.position().line() as usize;
        let read = reader.read_record(&mut record);
        if room.replace(MAX_ROW_BYTES) == 0 || record.len() > MAX_COLUMNS {
            let fault = messages::row_too_long(MAX_COLUMNS, MAX_ROW_BYTES >> 20);
            let place = Place {
                sheet: None,
                row: line,
            };
            return Err(report.table.at_row(codes::TOO_LARGE, &place, fault));
        }
        if !read.map_err(|error| report.table.unreadable(&cause(error)))? {
            break;
        }
        let cells: Vec<_> = record.iter().map(as_shown).collect();
        let lines = record.as_slice().matches('\n').count() + 1;
        // The record's own position is before any blank lines above it, so count back from its end.
        let earliest = record.position().map_or(1, csv::Position::line);
        let row = reader
            .position()
            .line()
            .saturating_sub(lines as u64)
            .max(earliest) as usize;
        let is_empty = cells.iter().all(|cell| is_blank(cell));
        if !is_empty && !is_footer(&cells) && !is_code_fence(&cells) {
            let place = Place { sheet: None, row };
            layout.row(
                &RawRow {
                    place,
                    cells,
                    separator: Some(separator.into()),
                    ..RawRow::default()
                },
                report,
            );
        }
    }
    layout.end_sheet(report);
    Ok(())
}

/// Whether the line is a Markdown code fence, which stands around a table that was copied from a chat.
fn is_code_fence(cells: &[&str]) -> bool {
    let [line] = cells else { return false };
    let language = line.trim().strip_prefix("```");
    language.is_some_and(|language| language.chars().all(|c| c.is_ascii_alphabetic()))
}

/// A cell as a spreadsheet shows it. Some exports write `="text"` to keep Excel from converting the value.
fn as_shown(cell: &str) -> &str {
    let quoted = cell
        .strip_prefix("=\"")
        .and_then(|rest| rest.strip_suffix('"'));
    quoted
        .filter(|text| !text.contains('"'))
        .unwrap_or_else(|| unguard(cell))
}

fn reader<R: Read>(text: R, separator: u8) -> csv::Reader<R> {
    csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(separator)
        .from_reader(text)
}

fn has_header(head: &[u8], separator: u8, layout: &dyn Layout) -> bool {
    let mut records = reader(head, separator).into_records().flatten();
    records.any(|record| layout.is_header(&record.iter().collect::<Vec<_>>()))
}

fn cause(error: csv::Error) -> io::Error {
    let message = error.to_string();
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        _ => io::Error::other(message),
    }
}

/// A reader that reports the end of the file once `room` bytes have been read, which limits a row's size.
struct LimitedReader<'r, R> {
    text: R,
    room: &'r Cell<usize>,
}

impl<R: Read> Read for LimitedReader<'_, R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let most = out.len().min(self.room.get());
        let read = self.text.read(&mut out[..most])?;
        self.room.set(self.room.get() - read);
        Ok(read)
    }
}

/// Turns CRLF and CR into LF.
struct UnixLines<R> {
    text: R,
    after_cr: bool,
}

impl<R: Read> Read for UnixLines<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        loop {
            let read = self.text.read(out)?;
            let mut kept = 0;
            for at in 0..read {
                let byte = out[at];
                let ends_crlf = self.after_cr && byte == b'\n';
                self.after_cr = byte == b'\r';
                if !ends_crlf {
                    out[kept] = if byte == b'\r' { b'\n' } else { byte };
                    kept += 1;
                }
            }
            if kept > 0 || read == 0 {
                return Ok(kept);
            }
        }
    }
}

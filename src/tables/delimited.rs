//! CSV and TSV.

use std::io::{self, Read};

use super::export::unguard;
use super::{Layout, Place, RawRow, Report, is_blank};
use crate::diagnostics::Diagnostic;

const SEPARATORS: [u8; 3] = [b',', b';', b'\t'];
/// The separator is the one that gives a header within this much of the file, or else a comma.
const HEAD_BYTES: u64 = 64 << 10;

pub fn read(
    text: impl Read,
    layout: &mut dyn Layout,
    report: &mut Report<'_>,
) -> Result<(), Diagnostic> {
    // With LF alone, and one at the very end, the parser's line count is exact.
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

    let mut reader = reader(head.as_slice().chain(text), separator);
    let mut record = csv::StringRecord::new();
    while !report.diagnostics.is_full()
        && reader
            .read_record(&mut record)
            .map_err(|error| report.table.unreadable(&cause(error)))?
    {
        let cells: Vec<_> = record.iter().map(unguard).collect();
        let lines = record.as_slice().matches('\n').count() + 1;
        // The record's own position is before any blank lines above it, so count back from its end.
        let earliest = record.position().map_or(1, csv::Position::line);
        let row = reader
            .position()
            .line()
            .saturating_sub(lines as u64)
            .max(earliest) as usize;
        if !cells.iter().all(|cell| is_blank(cell)) {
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

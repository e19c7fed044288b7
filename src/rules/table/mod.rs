//! Question tables: examples, tests and the input of `eval`, all through one streaming reader.

mod column;
mod delimited;
mod export;
mod grid;
mod json_lines;
mod row;
mod workbook;

use std::io::BufRead;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};

pub use self::export::{Export, ExportFormat};
pub use self::row::{Place, Row, items};
use super::{codes, files};
use crate::template::{Diagnostic, Diagnostics};
use crate::text::Decoded;

/// How to read one table. Its name's ending gives the format.
pub struct Table<'a> {
    pub path: &'a str,
    /// For text without a byte-order mark.
    pub encoding: &'static Encoding,
    pub warn_of_ignored_columns: bool,
}

impl<'a> Table<'a> {
    pub fn new(path: &'a str) -> Self {
        Self {
            path,
            encoding: UTF_8,
            warn_of_ignored_columns: false,
        }
    }

    /// Passes on each good row, and reports each bad one. No row is ever skipped in silence.
    pub fn read(
        &self,
        mut bytes: impl BufRead,
        diagnostics: &mut Diagnostics,
        mut each: impl FnMut(Row, &mut Diagnostics),
    ) {
        let mut sink = Sink {
            table: self,
            diagnostics,
            each: &mut each,
        };
        let ending = Path::new(self.path)
            .extension()
            .unwrap_or_default()
            .to_string_lossy()
            .to_lowercase();
        let read = match (bytes.fill_buf().map(<[u8]>::is_empty), ending.as_str()) {
            (Err(error), _) => Err(sink.unreadable(&error)),
            (Ok(true), _) => Err(files::empty(self.path)),
            (_, "xlsx" | "xls" | "xlsm" | "et" | "ods") => workbook::read(bytes, &mut sink),
            (_, "jsonl" | "ndjson" | "json") => {
                json_lines::read(Decoded::new(bytes, self.encoding), &mut sink)
            }
            _ => delimited::read(Decoded::new(bytes, self.encoding), &mut sink),
        };
        read.unwrap_or_else(|error| diagnostics.push(error));
    }
}

/// Where each format sends what it finds.
struct Sink<'s> {
    table: &'s Table<'s>,
    diagnostics: &'s mut Diagnostics,
    each: &'s mut dyn FnMut(Row, &mut Diagnostics),
}

impl Sink<'_> {
    fn row(&mut self, place: &Place, row: Result<Row, String>) {
        match row {
            Ok(row) => (self.each)(row, self.diagnostics),
            Err(fault) => {
                let error = Diagnostic::in_file(
                    codes::BAD_ROW,
                    self.table.path,
                    format!("{place}: {fault}"),
                );
                self.diagnostics
                    .push(error.on_line(place.row).help("mend the row, or delete it"));
            }
        }
    }

    fn ignored_column(&mut self, place: &Place, header: &str) {
        if self.table.warn_of_ignored_columns {
            let message = format!("the column `{header}` is ignored");
            let warning = Diagnostic::in_file(codes::IGNORED_COLUMN, self.table.path, message)
                .on_line(place.row);
            self.diagnostics
                .push(warning.warning().help(column::advice(header)));
        }
    }

    fn unreadable(&self, error: &std::io::Error) -> Diagnostic {
        files::unreadable(self.table.path, error)
    }
}

//! Question tables: examples, tests and the input of `eval`, all through one streaming reader.

mod cells;
mod column;
mod delimited;
mod export;
mod grid;
mod json_lines;
mod workbook;

use std::io::{self, BufRead};
use std::path::Path;
use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8};

use self::cells::Cells;
pub use self::cells::{items, trial_from_cells, trial_from_json};
pub use self::export::{Export, ExportFormat};
use crate::diagnostics::{Diagnostic, Diagnostics, Language, Localize, Message, codes, messages};
use crate::question::{Label, Trial};
use crate::text::Decoded;

/// One labelled question.
#[derive(Debug)]
pub struct Row {
    pub place: Place,
    pub expected: Label,
    pub trial: Trial,
}

/// Where a row stands. In a text file, `row` is the line that it starts on.
#[derive(Clone, Debug, Default)]
pub struct Place {
    pub sheet: Option<Arc<str>>,
    pub row: usize,
}

impl Localize for Place {
    fn localize(&self, language: Language) -> String {
        let message = match &self.sheet {
            Some(sheet) => messages::row_of_sheet(self.row, sheet.as_ref()),
            None => messages::row(self.row),
        };
        message.localize(language)
    }
}

/// How to read one table. Its name's ending gives the format.
pub struct Table<'a> {
    pub path: &'a str,
    /// For text without a byte-order mark.
    pub encoding: &'static Encoding,
    pub warn_of_ignored_columns: bool,
    /// A small workbook can unpack to any size, and much of it is then held in memory.
    pub max_unpacked_bytes: u64,
}

impl<'a> Table<'a> {
    pub fn new(path: &'a str) -> Self {
        Self {
            path,
            encoding: UTF_8,
            warn_of_ignored_columns: false,
            max_unpacked_bytes: 64 << 20,
        }
    }

    /// Passes on each good row, and reports each bad one. No row is ever skipped in silence.
    pub fn read(
        &self,
        bytes: impl BufRead,
        diagnostics: &mut Diagnostics,
        mut each: impl FnMut(Row, &mut Diagnostics),
    ) {
        let mut sink = Sink {
            table: self,
            diagnostics,
            each: &mut each,
        };
        if let Err(error) = self.read_into(bytes, &mut sink) {
            diagnostics.push(error);
        }
    }

    fn read_into(&self, mut bytes: impl BufRead, sink: &mut Sink<'_>) -> Result<(), Diagnostic> {
        let start = bytes.fill_buf().map_err(|error| sink.unreadable(&error))?;
        if start.is_empty() {
            return Err(Diagnostic::empty_file(self.path));
        }
        let ending = Path::new(self.path).extension().unwrap_or_default();
        match ending.to_string_lossy().to_lowercase().as_str() {
            "xlsx" | "xls" | "xlsm" | "et" | "ods" => workbook::read(bytes, sink),
            "jsonl" | "ndjson" | "json" => {
                json_lines::read(Decoded::new(bytes, self.encoding), sink)
            }
            _ => delimited::read(Decoded::new(bytes, self.encoding), sink),
        }
    }
}

/// Where each format sends what it finds.
struct Sink<'s> {
    table: &'s Table<'s>,
    diagnostics: &'s mut Diagnostics,
    each: &'s mut dyn FnMut(Row, &mut Diagnostics),
}

impl Sink<'_> {
    fn row(&mut self, place: &Place, row: Result<Row, Message>) {
        match row {
            Ok(row) => (self.each)(row, self.diagnostics),
            Err(fault) => self.bad_row(place, fault),
        }
    }

    fn bad_row(&mut self, place: &Place, fault: Message) {
        let message = messages::at_row(place, fault);
        let error = Diagnostic::in_file(codes::BAD_ROW, self.table.path, message)
            .on_line(place.row)
            .help(messages::mend_the_row());
        self.diagnostics.push(error);
    }

    fn ignored_column(&mut self, place: &Place, header: &str) {
        if !self.table.warn_of_ignored_columns || self.diagnostics.is_full_of_warnings() {
            return;
        }
        let message = messages::ignored_column(header);
        let warning = Diagnostic::in_file(codes::IGNORED_COLUMN, self.table.path, message)
            .on_line(place.row)
            .warning()
            .help(column::advice(header));
        self.diagnostics.push(warning);
    }

    fn unreadable(&self, error: &io::Error) -> Diagnostic {
        Diagnostic::unreadable(self.table.path, error)
    }
}

impl Row {
    fn from_cells<'c>(
        place: &Place,
        cells: impl IntoIterator<Item = (&'c column::Column, &'c str)>,
    ) -> Result<Self, Message> {
        let cells = Cells::read(cells)?;
        let expected = cells.expected;
        let trial = cells.into_trial()?;
        Ok(Self {
            place: place.clone(),
            expected: expected.ok_or_else(messages::expected_type_missing)?,
            trial,
        })
    }
}

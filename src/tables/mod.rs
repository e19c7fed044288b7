//! Tables as people save them: questions, and the plainer ones that hold a list or the subjects.
//!
//! [`delimited`] and [`workbook`] turn a file into rows of cells, and a [`Layout`] says what they mean.

mod cells;
mod column;
mod delimited;
mod export;
mod footer;
mod format;
mod header;
mod json_lines;
mod only;
mod plain;
mod questions;
mod whole_rows;
mod workbook;

use std::io::{self, BufRead};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8};

pub use self::cells::{items, row_from_cells, trial_from_cells, trial_from_json};
use self::column::Column;
pub use self::export::{Export, ExportFormat, fit_cell};
use self::format::Format;
pub use self::format::is_rounded_number;
use self::plain::PlainLayout;
use self::questions::QuestionLayout;
pub use self::whole_rows::Cell;
use crate::diagnostics::{
    Code, Diagnostic, Diagnostics, Language, Localize, Message, codes, messages,
};
use crate::protocol::QueryType;
use crate::question::{Label, Limits, Name, OfflineQuestion};
use crate::text::{Decoded, NotText};

pub const WORKBOOK_ENDINGS: [&str; 6] = ["xlsx", "xls", "xlsm", "xlsb", "ods", "et"];

/// One question. Where a table needn't be labelled, `Expected` is an `Option`.
#[derive(Debug)]
pub struct Row<Expected = Label> {
    pub place: Place,
    pub expected: Expected,
    /// What we answered, if the table is one that we exported.
    pub routed_to: Option<QueryType>,
    /// The user's pick, if the row gives one.
    pub incoming: Option<QueryType>,
    /// The limits from the row's `only` cell.
    pub limits: Limits,
    /// Whether its label is an LLM's.
    pub by_llm: bool,
    pub trial: OfflineQuestion,
}

impl Row<Option<Label>> {
    fn labelled(self) -> Option<Row> {
        Some(Row {
            expected: self.expected?,
            place: self.place,
            routed_to: self.routed_to,
            incoming: self.incoming,
            limits: self.limits,
            by_llm: self.by_llm,
            trial: self.trial,
        })
    }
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

/// How to read one table. Its name's ending and its first bytes give the format.
pub struct Table<'a> {
    pub path: &'a str,
    /// For CSV and TSV without a byte-order mark.
    pub encoding: &'static Encoding,
    /// For JSON Lines without a byte-order mark.
    pub json_encoding: &'static Encoding,
    pub warn_of_ignored_columns: bool,
    /// The limit against zip bombs: a small workbook can unpack to any size, much of which is held in memory.
    pub max_unpacked_bytes: u64,
}

impl<'a> Table<'a> {
    pub fn new(path: &'a str) -> Self {
        Self {
            path,
            encoding: UTF_8,
            json_encoding: UTF_8,
            warn_of_ignored_columns: false,
            max_unpacked_bytes: 64 << 20,
        }
    }

    /// Calls `each` for every valid row, and reports every invalid one. No row is skipped silently.
    pub fn read(
        &self,
        bytes: impl BufRead,
        diagnostics: &mut Diagnostics,
        mut each: impl FnMut(Row, &mut Diagnostics),
    ) {
        self.read_questions(
            bytes,
            Labels::Required,
            diagnostics,
            &mut |row, diagnostics| {
                if let Some(row) = row.labelled() {
                    each(row, diagnostics);
                }
            },
        );
    }

    /// Like [`Self::read`], but cells in the label column may be empty.
    pub fn read_partly_labelled(
        &self,
        bytes: impl BufRead,
        diagnostics: &mut Diagnostics,
        mut each: impl FnMut(Row<Option<Label>>, &mut Diagnostics),
    ) {
        self.read_questions(bytes, Labels::Partial, diagnostics, &mut each);
    }

    /// Like [`Self::read`], but the label column is optional.
    pub fn read_unlabelled(
        &self,
        bytes: impl BufRead,
        diagnostics: &mut Diagnostics,
        mut each: impl FnMut(Row<Option<Label>>, &mut Diagnostics),
    ) {
        self.read_questions(bytes, Labels::Optional, diagnostics, &mut each);
    }

    /// Calls `each` with every row's cells in the `wanted` columns. Each column is given by its possible headers, best
    /// first. If one column is wanted and the table has only one, it needs no header.
    pub fn read_columns(
        &self,
        bytes: impl BufRead,
        wanted: &[&[&str]],
        diagnostics: &mut Diagnostics,
        mut each: impl FnMut(&Place, &[&str]) -> Result<(), Message>,
    ) {
        let mut report = TableDiagnostics {
            table: self,
            diagnostics,
        };
        let mut layout = PlainLayout::new(wanted, &mut each);
        if let Err(error) = self.read_rows(bytes, &mut layout, &mut report) {
            diagnostics.push(error);
        }
    }

    fn read_questions(
        &self,
        bytes: impl BufRead,
        labels: Labels,
        diagnostics: &mut Diagnostics,
        each: EachRow<'_>,
    ) {
        let mut report = TableDiagnostics {
            table: self,
            diagnostics,
        };
        let read = if ["jsonl", "ndjson", "json"].contains(&self.ending().as_str()) {
            self.decode(bytes, self.json_encoding)
                .and_then(|text| json_lines::read(text, labels, each, &mut report))
        } else {
            self.read_rows(bytes, &mut QuestionLayout::new(labels, each), &mut report)
        };
        if let Err(error) = read {
            diagnostics.push(error);
        }
    }

    fn read_rows(
        &self,
        mut bytes: impl BufRead,
        layout: &mut dyn Layout,
        report: &mut TableDiagnostics<'_>,
    ) -> Result<(), Diagnostic> {
        match Format::of(&self.ending(), self.head(&mut bytes)?) {
            Format::Delimited => {
                delimited::read(self.decode(bytes, self.encoding)?, layout, report)?
            }
            Format::Workbook(kind) => workbook::read(kind, bytes, layout, report)?,
            Format::Markup => {
                let error =
                    Diagnostic::in_file(codes::UNREADABLE, self.path, messages::is_a_web_page());
                return Err(error.help(messages::save_as_xlsx()));
            }
        }
        layout.end(report);
        Ok(())
    }

    /// Peeks at the first bytes, without consuming them.
    fn head<'b>(&self, bytes: &'b mut impl BufRead) -> Result<&'b [u8], Diagnostic> {
        match bytes.fill_buf() {
            Ok([]) => Err(Diagnostic::empty_file(self.path)),
            Ok(head) => Ok(head),
            Err(error) => Err(self.unreadable(&error)),
        }
    }

    fn decode<R: BufRead>(
        &self,
        mut bytes: R,
        encoding: &'static Encoding,
    ) -> Result<Decoded<R>, Diagnostic> {
        if format::contradicts(encoding, self.head(&mut bytes)?) {
            let error = Diagnostic::in_file(
                codes::NOT_TEXT,
                self.path,
                messages::is_utf8_and_not(encoding.name()),
            );
            return Err(error.help(messages::save_with_a_mark()));
        }
        Ok(Decoded::new(bytes, encoding))
    }

    fn ending(&self) -> String {
        let ending = Path::new(self.path).extension().unwrap_or_default();
        ending.to_string_lossy().to_lowercase()
    }

    fn unreadable(&self, error: &io::Error) -> Diagnostic {
        let diagnostic = Diagnostic::unreadable(self.path, error);
        match NotText::behind(error) {
            Some(_) => diagnostic.note(messages::name_the_encoding()),
            None => diagnostic,
        }
    }

    fn at_row(&self, code: Code, place: &Place, fault: Message) -> Diagnostic {
        Diagnostic::in_file(code, self.path, messages::at_row(place, fault)).on_line(place.row)
    }

    fn bad_row(&self, place: &Place, fault: Message) -> Diagnostic {
        self.at_row(codes::BAD_ROW, place, fault)
            .help(messages::mend_the_row())
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Labels {
    Required,
    /// The column is required, but a row may leave it empty.
    Partial,
    Optional,
}

type EachRow<'a> = &'a mut dyn FnMut(Row<Option<Label>>, &mut Diagnostics);

/// Gives rows of cells their meaning.
trait Layout {
    /// Whether these cells are a header. It is also used to detect a CSV's separator.
    fn is_header(&self, cells: &[&str]) -> bool;

    /// Gets each row that is neither blank nor a footer.
    fn row(&mut self, row: &RawRow<'_>, report: &mut TableDiagnostics<'_>);

    /// A CSV is one sheet.
    fn end_sheet(&mut self, report: &mut TableDiagnostics<'_>);

    fn end(&mut self, report: &mut TableDiagnostics<'_>);
}

#[derive(Default)]
struct RawRow<'a> {
    place: Place,
    cells: Vec<&'a str>,
    /// The separator, if the row is from a CSV.
    separator: Option<char>,
    /// The columns whose cells hold an error such as `#N/A`.
    errors: Vec<usize>,
    /// The columns whose cells have a formula that was saved without its result.
    uncalculated: Vec<usize>,
    /// If the row has a single merged cell, such as a title, the columns that it spans.
    banner: Option<Range<usize>>,
}

/// Collects a table's diagnostics.
struct TableDiagnostics<'r> {
    table: &'r Table<'r>,
    diagnostics: &'r mut Diagnostics,
}

impl TableDiagnostics<'_> {
    fn bad_row(&mut self, place: &Place, fault: Message) {
        self.diagnostics.push(self.table.bad_row(place, fault));
    }

    /// Warns of something that is skipped, but that its author may have meant to be read.
    fn passed_over(&mut self, place: &Place, what: Message, help: Message) {
        if !self.diagnostics.is_full_of_warnings() {
            let warning = self.table.at_row(codes::PASSED_OVER, place, what);
            self.diagnostics.push(warning.help(help).warning());
        }
    }

    /// Warns if a spreadsheet has taken one of the row's ids for a number.
    fn rounded_id<'c>(
        &mut self,
        place: &Place,
        mut cells: impl Iterator<Item = (&'c Column, &'c str)>,
    ) {
        let is_id =
            |column: &Column| matches!(column, Column::Sets(Name::SubjectId | Name::SessionId, _));
        if let Some((_, id)) = cells.find(|(column, cell)| is_id(column) && is_rounded_number(cell))
        {
            self.passed_over(place, messages::id_is_rounded(id), messages::mend_the_row());
        }
    }

    fn ignored_column(&mut self, place: &Place, header: &str) {
        let is_worth_saying = self.table.warn_of_ignored_columns && !column::is_for_people(header);
        if !is_worth_saying || self.diagnostics.is_full_of_warnings() {
            return;
        }
        let message = messages::ignored_column(header);
        let warning = Diagnostic::in_file(codes::IGNORED_COLUMN, self.table.path, message)
            .on_line(place.row)
            .warning()
            .help(column::advice(header));
        self.diagnostics.push(warning);
    }
}

/// Excel's own limit.
const MAX_COLUMNS: usize = 16_384;

fn is_blank(cell: &str) -> bool {
    cell.trim().is_empty()
}

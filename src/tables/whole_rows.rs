//! The rows of a table of questions with all their cells, notes too.

use std::collections::BTreeSet;

use super::column::{Column, plain_header};
use super::header::Header;
use super::{Labels, Layout, Place, RawRow, Table, TableDiagnostics, is_blank};
use crate::diagnostics::{Diagnostics, messages};

/// A cell that isn't blank.
pub struct Cell {
    /// The column's header, in the spelling of the first wanted header that means the same, if any does.
    pub header: String,
    pub text: String,
    /// Whether the cell's column is a recognised one.
    pub is_read: bool,
}

struct WholeRows<'a> {
    wanted: &'a [&'a str],
    /// The lines that the questions start on.
    lines: BTreeSet<usize>,
    header: Option<Header>,
    rows: Vec<(usize, Vec<Cell>)>,
}

impl Table<'_> {
    /// Each question row of a CSV, with its line. A header that means the same as one in `wanted` takes that spelling.
    pub fn read_whole_rows(
        &self,
        bytes: &[u8],
        wanted: &[&str],
    ) -> Result<Vec<(usize, Vec<Cell>)>, Diagnostics> {
        let mut diagnostics = Diagnostics::default();
        let mut layout = WholeRows {
            wanted,
            lines: BTreeSet::new(),
            header: None,
            rows: Vec::new(),
        };
        self.read(bytes, &mut diagnostics, |row, _| {
            layout.lines.insert(row.place.row);
        });
        let mut report = TableDiagnostics {
            table: self,
            diagnostics: &mut diagnostics,
        };
        if report.diagnostics.errors() == 0
            && let Err(error) = self.read_rows(bytes, &mut layout, &mut report)
        {
            diagnostics.push(error);
        }
        if diagnostics.errors() > 0 {
            return Err(diagnostics);
        }
        Ok(layout.rows)
    }
}

impl WholeRows<'_> {
    /// Respells each header that means the same as one in `wanted`.
    fn respell(&self, mut header: Header) -> Header {
        for (text, column) in header.texts.iter_mut().zip(&header.columns) {
            let means_the_same = |name: &&&str| match column {
                Some(column) => Column::named(name).as_ref() == Some(column),
                None => plain_header(name) == plain_header(text),
            };
            *text = self
                .wanted
                .iter()
                .find(means_the_same)
                .map_or(text.trim(), |name| name)
                .to_owned();
        }
        header
    }
}

impl Layout for WholeRows<'_> {
    fn is_header(&self, cells: &[&str]) -> bool {
        Header::new(&Place::default(), cells, Labels::Required).is_some()
    }

    fn row(&mut self, row: &RawRow<'_>, report: &mut TableDiagnostics<'_>) {
        if !self.lines.contains(&row.place.row) {
            if let Some(header) = Header::new(&row.place, &row.cells, Labels::Required) {
                self.header = Some(self.respell(header));
            }
            return;
        }
        let Some(header) = &self.header else {
            return report.bad_row(&row.place, messages::no_header());
        };
        let cells = header.texts.iter().zip(&row.cells).enumerate();
        let cells =
            cells
                .filter(|(_, (_, cell))| !is_blank(cell))
                .map(|(position, (name, cell))| Cell {
                    header: name.clone(),
                    text: (*cell).to_owned(),
                    is_read: header.reads(position),
                });
        self.rows.push((row.place.row, cells.collect()));
    }

    fn end_sheet(&mut self, _: &mut TableDiagnostics<'_>) {}

    fn end(&mut self, _: &mut TableDiagnostics<'_>) {}
}

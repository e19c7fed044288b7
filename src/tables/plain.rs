//! The rows of a CSV or a workbook, as a few columns of text.

use super::column::plain_header;
use super::{Layout, Place, RawRow, TableDiagnostics, is_blank};
use crate::diagnostics::{Diagnostic, Message, codes, messages};

type EachRow<'a> = &'a mut dyn FnMut(&Place, &[&str]) -> Result<(), Message>;

pub struct PlainLayout<'a> {
    /// For each column, the headers that it may have, best first.
    wanted: &'a [&'a [&'a str]],
    each: EachRow<'a>,
    /// The positions of the wanted columns in the current sheet, once its header has been found.
    positions: Option<Vec<usize>>,
    has_header: bool,
    /// The fallback, in case no sheet has a header.
    headless: Headless,
    /// The first row of the present sheet, and of each earlier one that had no header.
    first_row: Option<Place>,
    unread_sheets: Vec<Place>,
}

enum Headless {
    /// All cells so far stand in this column.
    OneColumn(Option<usize>, Vec<(Place, String)>),
    Ambiguous,
}

impl<'a> PlainLayout<'a> {
    pub fn new(wanted: &'a [&'a [&'a str]], each: EachRow<'a>) -> Self {
        let headless = match wanted {
            [_] => Headless::OneColumn(None, Vec::new()),
            _ => Headless::Ambiguous,
        };
        Self {
            wanted,
            each,
            positions: None,
            has_header: false,
            headless,
            first_row: None,
            unread_sheets: Vec::new(),
        }
    }

    fn positions_in(&self, cells: &[&str]) -> Option<Vec<usize>> {
        let headers: Vec<_> = cells.iter().map(|cell| plain_header(cell)).collect();
        let position = |name: &&str| {
            let name = plain_header(name);
            headers.iter().position(|header| *header == name)
        };
        self.wanted
            .iter()
            .map(|names| names.iter().find_map(position))
            .collect()
    }

    fn note_headless(&mut self, row: &RawRow<'_>) {
        let Headless::OneColumn(column, cells) = &mut self.headless else {
            return;
        };
        for (position, cell) in row
            .cells
            .iter()
            .enumerate()
            .filter(|(_, cell)| !is_blank(cell))
        {
            if *column.get_or_insert(position) != position || !row.errors.is_empty() {
                self.headless = Headless::Ambiguous;
                return;
            }
            cells.push((row.place.clone(), (*cell).to_owned()));
        }
    }
}

impl Layout for PlainLayout<'_> {
    fn is_header(&self, cells: &[&str]) -> bool {
        self.positions_in(cells).is_some()
    }

    fn row(&mut self, row: &RawRow<'_>, report: &mut TableDiagnostics<'_>) {
        let Some(positions) = &self.positions else {
            self.positions = self.positions_in(&row.cells);
            // Far down a single column, a word such as 指标 is an item and not the header.
            let is_alone = row.cells.iter().filter(|cell| !is_blank(cell)).count() == 1;
            if is_alone
                && matches!(&self.headless, Headless::OneColumn(_, cells) if cells.len() > 2)
            {
                self.positions = None;
            }
            self.first_row.get_or_insert_with(|| row.place.clone());
            return self.note_headless(row);
        };
        if let Some(at) = row.errors.iter().find(|at| positions.contains(at)) {
            return report.bad_row(&row.place, messages::cell_holds_error(row.cells[*at]));
        }
        if row.uncalculated.iter().any(|at| positions.contains(at)) {
            return report.passed_over(
                &row.place,
                messages::formula_without_result(),
                messages::save_from_excel(),
            );
        }
        let cell = |at: &usize| row.cells.get(*at).map_or("", |cell| cell.trim());
        let cells: Vec<_> = positions.iter().map(cell).collect();
        let has_rows = |cell: &&str| {
            cell.contains('\n')
                && row
                    .separator
                    .is_some_and(|separator| cell.contains(separator))
        };
        if cells.iter().any(has_rows) {
            return report.bad_row(&row.place, messages::quote_runs_on());
        }
        if row.banner.is_none()
            && !cells.iter().all(|cell| cell.is_empty())
            && let Err(fault) = (self.each)(&row.place, &cells)
        {
            report.bad_row(&row.place, fault);
        }
    }

    fn end_sheet(&mut self, _: &mut TableDiagnostics<'_>) {
        let first_row = self.first_row.take();
        match self.positions.take() {
            Some(_) => self.has_header = true,
            None => self.unread_sheets.extend(first_row),
        }
    }

    fn end(&mut self, report: &mut TableDiagnostics<'_>) {
        let headers: Vec<_> = self
            .wanted
            .iter()
            .map(|names| names[..names.len().min(3)].join(" / "))
            .collect();
        let help = || messages::head_the_columns(headers.join(", "));
        if self.has_header {
            for place in &self.unread_sheets {
                report.passed_over(place, messages::sheet_not_read(), help());
            }
            return;
        }
        let Headless::OneColumn(_, cells) = &self.headless else {
            let error = Diagnostic::in_file(
                codes::BAD_HEADER,
                report.table.path,
                messages::which_column(),
            );
            return report.diagnostics.push(error.help(help()));
        };
        for (place, cell) in cells {
            if let Err(fault) = (self.each)(place, &[cell.trim()]) {
                report.bad_row(place, fault);
            }
        }
    }
}

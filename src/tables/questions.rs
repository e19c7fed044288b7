//! The rows of a CSV or a workbook, as questions.

use super::column::Column;
use super::header::{Above, Header, Preamble, label_beside_words};
use super::{EachRow, Labels, Layout, Place, RawRow, Row, TableDiagnostics, cells, is_blank};
use crate::diagnostics::{Diagnostic, Diagnostics, codes, messages};
use crate::question::Label;

/// The search for a header stops after this many cells, since testing each one is slow.
const MAX_CELLS_ABOVE_HEADER: usize = 100_000;

pub struct QuestionLayout<'a> {
    labels: Labels,
    each: EachRow<'a>,
    preamble: Preamble,
    stage: Stage,
    has_table: bool,
    /// Whether some sheet's header names the required columns exactly, without guessing.
    has_certain_table: bool,
    /// The errors of sheets whose header was only guessed. If another sheet has an exact header, these sheets may not
    /// be tables at all, so their errors become warnings.
    errors_after_guessing: Diagnostics,
    /// Of the sheets without a header, the one that came nearest to having one.
    nearest_miss: Preamble,
    /// A row of each sheet that has no header, but seems to hold questions.
    unread_sheets: Vec<Place>,
}

/// How far the present sheet has been read.
#[derive(Default)]
enum Stage {
    #[default]
    BeforeHeader,
    /// The next row may still belong to the header.
    AtHeader(Header),
    Rows(Header),
    /// Its header has been refused.
    Skipping,
}

impl<'a> QuestionLayout<'a> {
    pub fn new(labels: Labels, each: EachRow<'a>) -> Self {
        Self {
            labels,
            each,
            preamble: Preamble::default(),
            stage: Stage::BeforeHeader,
            has_table: false,
            has_certain_table: false,
            errors_after_guessing: Diagnostics::default(),
            nearest_miss: Preamble::default(),
            unread_sheets: Vec::new(),
        }
    }

    fn look_for_header(&mut self, row: &RawRow<'_>) -> Stage {
        self.preamble.cells += row.cells.len();
        if self.preamble.cells > MAX_CELLS_ABOVE_HEADER {
            return Stage::BeforeHeader;
        }
        let header = Header::new(&row.place, &row.cells, self.labels)
            .or_else(|| Header::under(&self.preamble.last_row, row, self.labels));
        match header {
            Some(header) => Stage::AtHeader(header),
            None => {
                self.preamble.note(row);
                Stage::BeforeHeader
            }
        }
    }

    /// The row may be the header's lower half, a hint, or the first question.
    fn read_under_header(
        &mut self,
        header: Header,
        row: &RawRow<'_>,
        report: &mut TableDiagnostics<'_>,
    ) -> Stage {
        if let Some(whole) = Header::under(&header.texts, row, self.labels) {
            return Stage::AtHeader(whole);
        }
        let stage = self.accept(header, report);
        if let Stage::Rows(header) = &stage
            && !header.is_explained_by(&row.cells)
        {
            self.read_row(header, row, report);
        }
        stage
    }

    /// Validates a header, once it is known to be complete.
    fn accept(&mut self, header: Header, report: &mut TableDiagnostics<'_>) -> Stage {
        self.has_table = true;
        self.has_certain_table |= !header.is_guessed();
        let bad_header = |place, fault| report.table.at_row(codes::BAD_HEADER, place, fault);
        let fault = match (self.preamble.above(&header), header.require_distinct()) {
            (Above::Question(place), _) => Some(
                bad_header(place, messages::question_above_header())
                    .help(messages::move_header_up()),
            ),
            (_, Err(fault)) => Some(bad_header(&header.place, fault).help(messages::rename_one())),
            (Above::LikelyLegend(place), _) => {
                report.passed_over(
                    place,
                    messages::taken_for_legend(),
                    messages::move_header_up_if_questions(),
                );
                None
            }
            (Above::Nothing, _) => None,
        };
        if let Some(error) = fault {
            self.push_error(error, &header, report);
            return Stage::Skipping;
        }
        for (column, text) in header.columns.iter().zip(&header.texts) {
            if column.is_none() && !is_blank(text) {
                report.ignored_column(&header.place, text);
            }
        }
        Stage::Rows(header)
    }

    fn read_row(&mut self, header: &Header, row: &RawRow<'_>, report: &mut TableDiagnostics<'_>) {
        let place = &row.place;
        if row
            .uncalculated
            .iter()
            .any(|position| header.reads(*position))
        {
            report.passed_over(
                place,
                messages::formula_without_result(),
                messages::save_from_excel(),
            );
            if is_blank(header.cell(&row.cells, &Column::Query)) {
                return;
            }
        }
        report.rounded_id(place, header.known_cells(&row.cells));
        let fault = if let Some(at) = row.errors.iter().find(|position| header.reads(**position)) {
            messages::cell_holds_error(row.cells[*at])
        } else if row.separator.is_some()
            && row
                .cells
                .iter()
                .skip(header.columns.len())
                .any(|cell| !is_blank(cell))
        {
            // The extra cells are the rest of a question that was split at an unquoted comma.
            messages::more_cells_than_headers()
        } else if self.is_no_question(header, row, report) {
            return;
        } else {
            let read =
                cells::row(place, self.labels, header.known_cells(&row.cells)).or_else(|fault| {
                    let row = self
                        .read_sound_cells(header, row)
                        .ok_or_else(|| fault.clone())?;
                    report.passed_over(
                        place,
                        messages::cell_ignored(fault),
                        messages::mend_or_rename_column(),
                    );
                    Ok(row)
                });
            match read {
                Ok(row) => return (self.each)(row, report.diagnostics),
                Err(fault) => fault,
            }
        };
        self.push_error(report.table.bad_row(place, fault), header, report);
    }

    /// Reads a row without its invalid cells. Where labels are optional, any such cell may be dropped. Otherwise only
    /// the cells in guessed, optional columns may.
    fn read_sound_cells(&self, header: &Header, row: &RawRow<'_>) -> Option<Row<Option<Label>>> {
        if self.labels == Labels::Optional {
            let readable = header.known_cells(&row.cells).filter(cells::is_readable);
            if let Ok(row) = cells::row(&row.place, self.labels, readable) {
                return Some(row);
            }
        }
        cells::row(&row.place, self.labels, header.certain_cells(&row.cells)).ok()
    }

    /// Whether a row isn't meant as a question: a title, an unfilled row or a repeated header.
    fn is_no_question(
        &self,
        header: &Header,
        row: &RawRow<'_>,
        report: &mut TableDiagnostics<'_>,
    ) -> bool {
        let question = header.cell(&row.cells, &Column::Query);
        let label = header.cell(&row.cells, &Column::Expected);
        let mut required = [Column::Query, Column::Expected]
            .into_iter()
            .map(|column| header.position(&column));
        if let Some(banner) = &row.banner
            && required.all(|position| position.is_some_and(|position| banner.contains(&position)))
        {
            return true;
        }
        if is_blank(question) && is_blank(label) {
            // Rows are often numbered before they are filled in.
            if row
                .cells
                .iter()
                .any(|cell| cell.contains(char::is_alphabetic))
            {
                report.passed_over(
                    &row.place,
                    messages::row_without_question(),
                    messages::mend_the_row(),
                );
            }
            return true;
        }
        // Tables that were pasted together repeat the header.
        cells::label(label).is_err()
            && Header::new(&row.place, &row.cells, self.labels)
                .is_some_and(|again| again.columns == header.columns)
    }

    fn push_error(
        &mut self,
        error: Diagnostic,
        header: &Header,
        report: &mut TableDiagnostics<'_>,
    ) {
        if header.is_guessed() && header.place.sheet.is_some() {
            self.errors_after_guessing.push(error);
        } else {
            report.diagnostics.push(error);
        }
    }
}

impl Layout for QuestionLayout<'_> {
    fn is_header(&self, cells: &[&str]) -> bool {
        let is_one_cell = cells.len() == 1;
        !is_one_cell && Header::new(&Place::default(), cells, Labels::Optional).is_some()
    }

    fn row(&mut self, row: &RawRow<'_>, report: &mut TableDiagnostics<'_>) {
        if let Some(separator) = row.separator
            && row.cells.iter().any(|cell| swallows_rows(cell, separator))
        {
            return report.bad_row(&row.place, messages::quote_runs_on());
        }
        self.stage = match std::mem::take(&mut self.stage) {
            Stage::BeforeHeader => self.look_for_header(row),
            Stage::AtHeader(header) => self.read_under_header(header, row, report),
            Stage::Rows(header) => {
                self.read_row(&header, row, report);
                Stage::Rows(header)
            }
            Stage::Skipping => Stage::Skipping,
        };
    }

    fn end_sheet(&mut self, report: &mut TableDiagnostics<'_>) {
        match std::mem::take(&mut self.stage) {
            Stage::AtHeader(header) => _ = self.accept(header, report),
            Stage::Rows(_) | Stage::Skipping => {}
            Stage::BeforeHeader => {
                self.unread_sheets
                    .extend(self.preamble.sign_of_questions().cloned());
                if self.preamble.columns_named() > self.nearest_miss.columns_named()
                    || self.nearest_miss.last_row.is_empty()
                {
                    std::mem::swap(&mut self.nearest_miss, &mut self.preamble);
                }
            }
        }
        self.preamble = Preamble::default();
    }

    fn end(&mut self, report: &mut TableDiagnostics<'_>) {
        if !self.has_table {
            return report
                .diagnostics
                .push(self.nearest_miss.missing_header(report.table, self.labels));
        }
        if self.has_certain_table {
            self.errors_after_guessing.make_warnings();
        }
        report.diagnostics.extend(&self.errors_after_guessing);
        for place in &self.unread_sheets {
            report.passed_over(
                place,
                messages::sheet_not_read(),
                messages::start_with_header(),
            );
        }
    }
}

/// Whether a multi-line cell has swallowed later rows, as after an unclosed quote.
fn swallows_rows(cell: &str, separator: char) -> bool {
    let is_row = |line: &str| {
        let cells: Vec<_> = line.split(separator).collect();
        label_beside_words(&cells).is_some_and(|label| label != Label::None)
    };
    cell.contains('\n') && cell.lines().any(is_row)
}

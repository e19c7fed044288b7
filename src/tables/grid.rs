//! What CSV and xlsx share: finding the header, and reading the rows under it.

use super::cells::query_type;
use super::column::{self, Column};
use super::{Place, Row, Sink};
use crate::diagnostics::{Diagnostic, Message, codes, messages};

#[derive(Default)]
pub struct Grid {
    /// By position, once the header has been found.
    columns: Option<Vec<Option<Column>>>,
    /// The row above the header that came nearest to being one.
    nearest_header: Option<NearHeader>,
    /// The first row above the header that looks like a labelled question.
    stray_data: Option<Place>,
}

struct NearHeader {
    place: Place,
    cells: String,
    known_columns: usize,
}

/// The columns, if this row has the two that are required.
pub fn header(cells: &[&str]) -> Option<Vec<Option<Column>>> {
    let column_of = |cell: &&str| Column::named(cell).filter(|column| *column != Column::Request);
    let columns: Vec<_> = cells.iter().map(column_of).collect();
    let has = |column| columns.contains(&Some(column));
    (has(Column::Query) && has(Column::Expected)).then_some(columns)
}

pub fn looks_like_data(cells: &[&str]) -> bool {
    let filled = cells.iter().filter(|cell| !is_blank(cell)).count();
    filled > 1 && cells.iter().any(|cell| query_type(cell).is_some())
}

fn is_blank(cell: &str) -> bool {
    cell.trim().is_empty()
}

impl Grid {
    pub fn push(
        &mut self,
        place: &Place,
        cells: &[&str],
        sink: &mut Sink<'_>,
    ) -> Result<(), Diagnostic> {
        if cells.iter().all(|cell| is_blank(cell)) {
            return Ok(());
        }
        let Some(columns) = &self.columns else {
            return self.look_for_header(place, cells, sink);
        };
        // In text, a cell past the header's end is the tail of a question that was cut at a comma.
        let mut extra_cells = cells.iter().skip(columns.len());
        if place.sheet.is_none() && extra_cells.any(|cell| !is_blank(cell)) {
            sink.bad_row(place, messages::more_cells_than_headers());
            return Ok(());
        }
        let row = Row::from_cells(place, known_cells(columns, cells));
        // Tables that were pasted together repeat the header.
        if row.is_ok() || header(cells).as_ref() != Some(columns) {
            sink.row(place, row);
        }
        Ok(())
    }

    fn look_for_header(
        &mut self,
        place: &Place,
        cells: &[&str],
        sink: &mut Sink<'_>,
    ) -> Result<(), Diagnostic> {
        let Some(columns) = header(cells) else {
            self.note_row_above_header(place, cells);
            return Ok(());
        };
        let error = |place: &Place, fault: Message| {
            let message = messages::at_row(place, fault);
            Diagnostic::in_file(codes::BAD_HEADER, sink.table.path, message).on_line(place.row)
        };
        if let Some(stray) = &self.stray_data {
            return Err(
                error(stray, messages::question_above_header()).help(messages::move_header_up())
            );
        }
        if let Err(fault) = column::require_distinct(known_cells(&columns, cells)) {
            return Err(error(place, fault).help(messages::rename_one()));
        }
        for (column, cell) in columns.iter().zip(cells) {
            if column.is_none() && !is_blank(cell) {
                sink.ignored_column(place, cell);
            }
        }
        self.columns = Some(columns);
        Ok(())
    }

    fn note_row_above_header(&mut self, place: &Place, cells: &[&str]) {
        let known_columns = cells.iter().filter_map(|cell| Column::named(cell)).count();
        let nearest = self.nearest_header.as_ref();
        if nearest.is_none_or(|nearest| known_columns > nearest.known_columns) {
            self.nearest_header = Some(NearHeader {
                place: place.clone(),
                cells: cells.join(", "),
                known_columns,
            });
        }
        if self.stray_data.is_none() && looks_like_data(cells) {
            self.stray_data = Some(place.clone());
        }
    }

    pub fn has_header(&self) -> bool {
        self.columns.is_some()
    }

    pub fn reads_column(&self, position: usize) -> bool {
        let column = self.columns.as_ref().and_then(|all| all.get(position));
        column.is_some_and(Option::is_some)
    }

    /// Whether there is neither a header nor anything like a labelled question.
    pub fn is_notes(&self) -> bool {
        let nearest = self.nearest_header.as_ref();
        let names_a_column = nearest.is_some_and(|nearest| nearest.known_columns > 0);
        !self.has_header() && self.stray_data.is_none() && !names_a_column
    }

    pub fn missing_header(&self, path: &str) -> Diagnostic {
        let error = Diagnostic::in_file(codes::BAD_HEADER, path, messages::no_header())
            .help(messages::start_with_header());
        let Some(NearHeader { place, cells, .. }) = &self.nearest_header else {
            return error;
        };
        error
            .on_line(place.row)
            .note(messages::row_has(place, cells))
    }
}

/// The cells that stand in columns with a meaning.
fn known_cells<'c>(
    columns: &'c [Option<Column>],
    cells: &'c [&'c str],
) -> impl Iterator<Item = (&'c Column, &'c str)> {
    let pairs = columns.iter().zip(cells);
    pairs.filter_map(|(column, cell)| Some((column.as_ref()?, *cell)))
}

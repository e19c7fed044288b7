//! What CSV and xlsx share: finding the header, and reading the rows under it.

use super::column::{self, Column};
use super::row::query_type;
use super::{Place, Row, Sink};
use crate::rules::codes;
use crate::template::Diagnostic;

#[derive(Default)]
pub struct Grid {
    /// By position, once the header has been found.
    columns: Option<Vec<Option<Column>>>,
    /// Above the header: the likeliest attempt at one, and the first row that looks like data.
    attempt: Option<(Place, String, usize)>,
    stray_data: Option<Place>,
}

/// The columns, if this row has the two that are required.
pub fn header(cells: &[&str]) -> Option<Vec<Option<Column>>> {
    let columns: Vec<_> = cells
        .iter()
        .map(|cell| Column::named(cell).filter(|c| *c != Column::Request))
        .collect();
    (columns.contains(&Some(Column::Query)) && columns.contains(&Some(Column::Expected)))
        .then_some(columns)
}

pub fn looks_like_data(cells: &[&str]) -> bool {
    cells.iter().filter(|cell| !cell.trim().is_empty()).count() > 1
        && cells.iter().any(|cell| query_type(cell).is_ok())
}

impl Grid {
    pub fn push(
        &mut self,
        place: &Place,
        cells: &[&str],
        sink: &mut Sink<'_>,
    ) -> Result<(), Diagnostic> {
        if cells.iter().all(|cell| cell.trim().is_empty()) {
            return Ok(());
        }
        let Some(columns) = &self.columns else {
            return self.look_for_header(place, cells, sink);
        };
        // In text, a cell past the header's end is the tail of a question that was cut at a comma.
        let overflows = place.sheet.is_none()
            && cells
                .iter()
                .skip(columns.len())
                .any(|cell| !cell.trim().is_empty());
        let row = if overflows {
            Err(
                "there are more cells than headers; put a question that has a comma in \"quotes\""
                    .to_owned(),
            )
        } else {
            Row::new(
                place,
                columns
                    .iter()
                    .zip(cells)
                    .filter_map(|(column, cell)| Some((column.as_ref()?, *cell))),
            )
        };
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
            let known = cells.iter().filter_map(|cell| Column::named(cell)).count();
            if self.attempt.as_ref().is_none_or(|(.., best)| known > *best) {
                self.attempt = Some((place.clone(), cells.join(", "), known));
            }
            if self.stray_data.is_none() && looks_like_data(cells) {
                self.stray_data = Some(place.clone());
            }
            return Ok(());
        };
        let error = |place: &Place, fault: &str, help: &str| {
            Diagnostic::in_file(
                codes::BAD_HEADER,
                sink.table.path,
                format!("{place}: {fault}"),
            )
            .on_line(place.row)
            .help(help)
        };
        if let Some(stray) = &self.stray_data {
            return Err(error(
                stray,
                "a question stands above the header",
                "move the header to the top",
            ));
        }
        column::require_distinct(
            cells
                .iter()
                .zip(&columns)
                .filter_map(|(cell, column)| Some((*cell, column.as_ref()?))),
        )
        .map_err(|fault| error(place, &fault, "rename one of them, or delete it"))?;
        for (cell, _) in cells
            .iter()
            .zip(&columns)
            .filter(|(cell, column)| column.is_none() && !cell.trim().is_empty())
        {
            sink.ignored_column(place, cell);
        }
        self.columns = Some(columns);
        Ok(())
    }

    pub fn has_header(&self) -> bool {
        self.columns.is_some()
    }

    pub fn reads_column(&self, position: usize) -> bool {
        self.columns
            .as_ref()
            .is_some_and(|columns| matches!(columns.get(position), Some(Some(_))))
    }

    /// Whether there is neither a header nor anything like a labelled question.
    pub fn is_notes(&self) -> bool {
        !self.has_header()
            && self.stray_data.is_none()
            && self.attempt.as_ref().is_none_or(|(.., known)| *known == 0)
    }

    pub fn missing_header(&self, path: &str) -> Diagnostic {
        let error = Diagnostic::in_file(codes::BAD_HEADER, path, "no header names both a question and an expected type")
            .help("start with the columns `query` and `expected` (问题, 类型); `query_type` is the user's choice, not a label");
        match &self.attempt {
            Some((place, cells, _)) => error
                .on_line(place.row)
                .note(format!("{place} has: {cells}")),
            None => error,
        }
    }
}

//! Excel workbooks. Every sheet that has a header is read.

use std::io::{BufRead, Cursor};

use calamine::{Data, Reader, Xlsx, XlsxError};

use super::grid::Grid;
use super::{Place, Sink};
use crate::rules::codes;
use crate::template::Diagnostic;

/// Excel's own limit. A damaged file can claim any column.
const MAX_COLUMNS: usize = 16_384;

pub fn read(mut bytes: impl BufRead, sink: &mut Sink<'_>) -> Result<(), Diagnostic> {
    let path = sink.table.path;
    let mut whole = Vec::new();
    bytes
        .read_to_end(&mut whole)
        .map_err(|error| sink.unreadable(&error))?;
    let mut workbook = Xlsx::new(Cursor::new(whole)).map_err(|error| damaged(path, &error))?;
    let mut sheets = Vec::new();
    for name in workbook.sheet_names() {
        sheets.push(read_sheet(&mut workbook, &name, sink)?);
    }
    // A sheet of notes is fine beside a table, but one that has questions and no header is not.
    let headless = sheets
        .iter()
        .find(|grid| !grid.has_header() && !grid.is_notes());
    match headless {
        Some(grid) => Err(grid.missing_header(path)),
        None if sheets.iter().any(Grid::has_header) => Ok(()),
        None => Err(sheets
            .into_iter()
            .next()
            .unwrap_or_default()
            .missing_header(path)),
    }
}

/// Reads cell by cell, since one stray cell far from the rest would make a whole range huge.
fn read_sheet(
    workbook: &mut Xlsx<Cursor<Vec<u8>>>,
    name: &str,
    sink: &mut Sink<'_>,
) -> Result<Grid, Diagnostic> {
    let path = sink.table.path;
    let mut grid = Grid::default();
    let mut reader = match workbook.worksheet_cells_reader(name) {
        Err(XlsxError::NotAWorksheet(_)) => return Ok(grid),
        reader => reader.map_err(|error| damaged(path, &error))?,
    };
    let mut place = Place {
        sheet: Some(name.into()),
        row: 0,
    };
    let mut cells: Vec<Data> = Vec::new();
    loop {
        let cell = reader.next_cell().map_err(|error| damaged(path, &error))?;
        let row = cell.as_ref().map(|cell| cell.get_position().0 as usize + 1);
        if row != Some(place.row) {
            push_row(&mut grid, &place, &std::mem::take(&mut cells), sink)?;
        }
        let (Some(cell), Some(row), false) = (cell, row, sink.diagnostics.is_full()) else {
            return Ok(grid);
        };
        place.row = row;
        let column = (cell.get_position().1 as usize).min(MAX_COLUMNS);
        cells.resize(cells.len().max(column + 1), Data::Empty);
        cells[column] = cell.get_value().clone().into();
    }
}

fn push_row(
    grid: &mut Grid,
    place: &Place,
    cells: &[Data],
    sink: &mut Sink<'_>,
) -> Result<(), Diagnostic> {
    let damaged = cells
        .iter()
        .enumerate()
        .find(|(at, cell)| matches!(cell, Data::Error(_)) && grid.reads_column(*at));
    if let Some((_, error)) = damaged {
        sink.row(place, Err(format!("a cell holds the error {error}")));
        return Ok(());
    }
    let texts: Vec<_> = cells.iter().map(Data::to_string).collect();
    grid.push(
        place,
        &texts.iter().map(String::as_str).collect::<Vec<_>>(),
        sink,
    )
}

fn damaged(path: &str, error: &XlsxError) -> Diagnostic {
    Diagnostic::in_file(
        codes::UNREADABLE,
        path,
        format!("this can't be read as an xlsx workbook: {error}"),
    )
    .help("open it, and save it as .xlsx without a password")
}

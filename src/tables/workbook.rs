//! Excel workbooks. Every sheet that has a header is read.

use std::io::{self, BufRead, Cursor, Read};

use calamine::{Data, Reader, Xlsx, XlsxError};
use zip::ZipArchive;

use super::grid::Grid;
use super::{Place, Sink, Table};
use crate::diagnostics::{Diagnostic, codes, messages};

/// Excel's own limit. A damaged file can claim any column.
const MAX_COLUMNS: usize = 16_384;

pub fn read(mut bytes: impl BufRead, sink: &mut Sink<'_>) -> Result<(), Diagnostic> {
    let table = sink.table;
    let mut whole = Vec::new();
    bytes
        .read_to_end(&mut whole)
        .map_err(|error| sink.unreadable(&error))?;
    check_unpacked_size(&whole, table)?;
    let mut reader = WorkbookReader {
        workbook: Xlsx::new(Cursor::new(whole)).map_err(|error| damaged(table, &error))?,
        room: table.max_unpacked_bytes,
    };

    let mut first_sheet = None;
    let mut has_table = false;
    for name in reader.workbook.sheet_names() {
        let grid = reader.read_sheet(&name, sink)?;
        // A sheet of notes is fine beside a table, but one that has questions and no header is not.
        if !grid.has_header() && !grid.is_notes() {
            return Err(grid.missing_header(table.path));
        }
        has_table |= grid.has_header();
        first_sheet.get_or_insert(grid);
    }
    if !has_table {
        return Err(first_sheet.unwrap_or_default().missing_header(table.path));
    }
    Ok(())
}

/// Unpacks every part to count it, since the sizes that a file declares can be false.
fn check_unpacked_size(whole: &[u8], table: &Table<'_>) -> Result<(), Diagnostic> {
    let mut archive =
        ZipArchive::new(Cursor::new(whole)).map_err(|error| damaged(table, &error))?;
    let mut room = table.max_unpacked_bytes;
    for index in 0..archive.len() {
        let part = archive
            .by_index(index)
            .map_err(|error| damaged(table, &error))?;
        let size = io::copy(&mut part.take(room + 1), &mut io::sink());
        take_room(
            &mut room,
            size.map_err(|error| damaged(table, &error))?,
            table,
        )?;
    }
    Ok(())
}

struct WorkbookReader {
    workbook: Xlsx<Cursor<Vec<u8>>>,
    /// How many more bytes the rows may come to. One stored text can fill any number of cells.
    room: u64,
}

impl WorkbookReader {
    /// Reads cell by cell, since one stray cell far from the rest would make a whole range huge.
    fn read_sheet(&mut self, name: &str, sink: &mut Sink<'_>) -> Result<Grid, Diagnostic> {
        let table = sink.table;
        let mut grid = Grid::default();
        let mut reader = match self.workbook.worksheet_cells_reader(name) {
            Err(XlsxError::NotAWorksheet(_)) => return Ok(grid),
            reader => reader.map_err(|error| damaged(table, &error))?,
        };
        let mut place = Place {
            sheet: Some(name.into()),
            row: 0,
        };
        let mut cells: Vec<Data> = Vec::new();
        while !sink.diagnostics.is_full()
            && let Some(cell) = reader.next_cell().map_err(|error| damaged(table, &error))?
        {
            let value = Data::from(cell.get_value().clone());
            if value == Data::Empty {
                continue;
            }
            let (row, column) = cell.get_position();
            let row = row as usize + 1;
            if row != place.row {
                push_row(&mut grid, &place, &cells, sink)?;
                cells.clear();
                place.row = row;
            }
            let column = (column as usize).min(MAX_COLUMNS);
            let new_cells = (column + 1).saturating_sub(cells.len());
            let text_bytes = if let Data::String(text) = &value {
                text.len()
            } else {
                0
            };
            take_room(&mut self.room, (new_cells + text_bytes) as u64, table)?;
            cells.resize(cells.len() + new_cells, Data::Empty);
            cells[column] = value;
        }
        push_row(&mut grid, &place, &cells, sink)?;
        Ok(grid)
    }
}

fn push_row(
    grid: &mut Grid,
    place: &Place,
    cells: &[Data],
    sink: &mut Sink<'_>,
) -> Result<(), Diagnostic> {
    for (position, cell) in cells.iter().enumerate() {
        if matches!(cell, Data::Error(_)) && grid.reads_column(position) {
            sink.bad_row(place, messages::cell_holds_error(cell.to_string()));
            return Ok(());
        }
    }
    let texts: Vec<_> = cells.iter().map(Data::to_string).collect();
    let texts: Vec<_> = texts.iter().map(String::as_str).collect();
    grid.push(place, &texts, sink)
}

fn take_room(room: &mut u64, bytes: u64, table: &Table<'_>) -> Result<(), Diagnostic> {
    let Some(left) = room.checked_sub(bytes) else {
        let message = messages::workbook_too_large(table.max_unpacked_bytes >> 20);
        let error = Diagnostic::in_file(codes::TOO_LARGE, table.path, message);
        return Err(error.help(messages::split_it()));
    };
    *room = left;
    Ok(())
}

fn damaged(table: &Table<'_>, cause: &impl ToString) -> Diagnostic {
    let message = messages::not_a_workbook(cause.to_string());
    Diagnostic::in_file(codes::UNREADABLE, table.path, message).help(messages::save_as_xlsx())
}

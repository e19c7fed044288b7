//! Workbooks: xlsx, xls, xlsb and ods. Each gives its sheets cell by cell to [`SheetReader`].

mod ods;
mod sheet;

use std::io::{self, BufRead, Cursor, Read};

use calamine::{Data, Ods, Range, Reader, Xls, XlsOptions, Xlsb, Xlsx, XlsxError};
use zip::ZipArchive;

use self::sheet::{Content, SheetReader};
use super::format::Workbook;
use super::{Layout, Table, TableDiagnostics};
use crate::diagnostics::{Diagnostic, codes, messages};

/// What the readers that load a whole sheet hold for each cell, even an empty one.
const BYTES_A_CELL: u64 = 32;

type Bytes<'b> = Cursor<&'b [u8]>;
type Done = Result<(), Fault>;

enum Fault {
    TooLarge,
    Damaged(String),
}

impl<E: std::error::Error> From<E> for Fault {
    fn from(cause: E) -> Self {
        Self::Damaged(cause.to_string())
    }
}

/// The remaining budget for a workbook's unpacked size, in bytes.
struct SizeBudget(u64);

impl SizeBudget {
    fn take(&mut self, bytes: u64) -> Done {
        self.0 = self.0.checked_sub(bytes).ok_or(Fault::TooLarge)?;
        Ok(())
    }
}

pub fn read(
    kind: Workbook,
    mut bytes: impl BufRead,
    layout: &mut dyn Layout,
    report: &mut TableDiagnostics<'_>,
) -> Result<(), Diagnostic> {
    let table = report.table;
    let mut whole = Vec::new();
    bytes
        .read_to_end(&mut whole)
        .map_err(|error| table.unreadable(&error))?;
    let bytes = Cursor::new(whole.as_slice());
    let mut sheets = SheetReader::new(layout, report);
    let read = match kind {
        Workbook::Ods => read_ods(bytes, table, &mut sheets),
        Workbook::Xlsb => read_xlsb(bytes, table, &mut sheets),
        Workbook::Xls => read_xls(bytes, table, &mut sheets),
        Workbook::Xlsx => read_xlsx(bytes, table, &mut sheets),
    };
    read.map_err(|fault| match fault {
        Fault::TooLarge => {
            let message = messages::workbook_too_large(table.max_unpacked_bytes >> 20);
            Diagnostic::in_file(codes::TOO_LARGE, table.path, message).help(messages::split_it())
        }
        Fault::Damaged(cause) => Diagnostic::in_file(
            codes::UNREADABLE,
            table.path,
            messages::not_a_workbook(cause),
        )
        .help(messages::save_as_xlsx()),
    })
}

fn read_xlsx(bytes: Bytes<'_>, table: &Table<'_>, sheets: &mut SheetReader<'_, '_>) -> Done {
    check_unpacked_size(bytes.clone(), table)?;
    let mut workbook = Xlsx::new(bytes)?;
    for name in workbook.sheet_names() {
        if let Err(XlsxError::NotAWorksheet(_)) = workbook.worksheet_cells_reader(&name) {
            continue;
        }
        sheets.start(&name, workbook.merge_cells_by_sheet_name(&name)?);
        let mut cells = workbook.worksheet_cells_reader(&name)?;
        while sheets.wants_more()
            && let Some(cell) = cells.next_cell_with_formula_metadata()?
        {
            let content = match Data::from(cell.value) {
                Data::Empty if cell.formula.is_some() => Content::Uncalculated,
                value => Content::from(&value),
            };
            sheets.cell(cell.pos, content)?;
        }
        sheets.end()?;
    }
    Ok(())
}

fn read_xlsb(bytes: Bytes<'_>, table: &Table<'_>, sheets: &mut SheetReader<'_, '_>) -> Done {
    check_unpacked_size(bytes.clone(), table)?;
    let mut workbook = Xlsb::new(bytes)?;
    for sheet in workbook.sheets_metadata().to_vec() {
        if sheet.typ != calamine::SheetType::WorkSheet {
            continue;
        }
        sheets.start(
            &sheet.name,
            workbook.merge_cells_by_sheet_name(&sheet.name)?,
        );
        let mut cells = workbook.worksheet_cells_reader(&sheet.name)?;
        while sheets.wants_more()
            && let Some(cell) = cells.next_cell()?
        {
            sheets.cell(
                cell.get_position(),
                Content::from(&Data::from(cell.get_value().clone())),
            )?;
        }
        sheets.end()?;
    }
    Ok(())
}

fn read_xls(bytes: Bytes<'_>, table: &Table<'_>, sheets: &mut SheetReader<'_, '_>) -> Done {
    let mut options = XlsOptions::default();
    options.max_cells = (table.max_unpacked_bytes / BYTES_A_CELL) as usize;
    let mut workbook = Xls::new_with_options(bytes, options)?;
    for name in workbook.sheet_names() {
        sheets.start(&name, workbook.merge_cells_by_sheet_name(&name)?);
        read_range(&workbook.worksheet_range(&name)?, sheets)?;
    }
    Ok(())
}

fn read_ods(bytes: Bytes<'_>, table: &Table<'_>, sheets: &mut SheetReader<'_, '_>) -> Done {
    check_unpacked_size(bytes.clone(), table)?;
    let mut merges =
        ods::survey(bytes.clone(), &mut SizeBudget(table.max_unpacked_bytes))?.into_iter();
    let mut workbook = Ods::new(bytes)?;
    for name in workbook.sheet_names() {
        sheets.start(&name, merges.next().unwrap_or_default());
        read_range(&workbook.worksheet_range(&name)?, sheets)?;
    }
    Ok(())
}

fn read_range(range: &Range<Data>, sheets: &mut SheetReader<'_, '_>) -> Done {
    let (top, left) = range.start().unwrap_or_default();
    for (row, column, value) in range.used_cells() {
        if !sheets.wants_more() {
            break;
        }
        sheets.cell((top + row as u32, left + column as u32), value.into())?;
    }
    sheets.end()
}

/// Zip bomb defence: unpacks every part to count its bytes, since the declared sizes can be false.
fn check_unpacked_size(bytes: Bytes<'_>, table: &Table<'_>) -> Done {
    let mut archive = ZipArchive::new(bytes)?;
    let mut room = SizeBudget(table.max_unpacked_bytes);
    for index in 0..archive.len() {
        let mut part = archive.by_index(index)?.take(room.0 + 1);
        room.take(io::copy(&mut part, &mut io::sink())?)?;
    }
    Ok(())
}

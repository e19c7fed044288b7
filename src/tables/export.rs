//! Writes a question table that a spreadsheet opens safely and that reads back unchanged.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Result, bail};
use rust_xlsxwriter::Workbook;

use crate::diagnostics::messages;

/// Excel's limit on a cell, less one for the `'` that may go before it.
const MAX_CELL_UTF16_UNITS: usize = 32_766;

#[derive(Clone, Copy)]
pub enum ExportFormat {
    Delimited(u8),
    JsonLines,
    Workbook,
}

impl ExportFormat {
    pub fn of(path: &Path) -> Result<Self> {
        Ok(
            match path
                .extension()
                .unwrap_or_default()
                .to_string_lossy()
                .to_lowercase()
                .as_str()
            {
                "csv" => Self::Delimited(b','),
                "tsv" => Self::Delimited(b'\t'),
                "jsonl" => Self::JsonLines,
                "xlsx" => Self::Workbook,
                _ => bail!(messages::bad_export_ending(path.display().to_string())),
            },
        )
    }
}

/// Rows of cells by header. A column that no row has is left out.
#[derive(Default)]
pub struct Export {
    headers: Vec<String>,
    rows: Vec<Vec<String>>,
}

impl Export {
    pub fn new(first_headers: &[&str]) -> Self {
        Self {
            headers: first_headers
                .iter()
                .map(|header| (*header).to_owned())
                .collect(),
            rows: Vec::new(),
        }
    }

    pub fn push(&mut self, cells: impl IntoIterator<Item = (String, String)>) {
        let mut row = Vec::new();
        for (header, cell) in cells {
            let column = self
                .headers
                .iter()
                .position(|known| *known == header)
                .unwrap_or_else(|| {
                    self.headers.push(header);
                    self.headers.len() - 1
                });
            row.resize(row.len().max(column + 1), String::new());
            row[column] = cell;
        }
        self.rows.push(row);
    }

    /// With a byte-order mark, which keeps Excel and `rules.table_encoding` from taking it for GBK.
    pub fn to_csv(&self) -> String {
        let mut bytes = Vec::from("\u{feff}");
        // Writing to memory can't fail.
        _ = self.write_delimited(&mut bytes, b',');
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// Replaces the file atomically. A new file is readable only by its owner, since it holds users' questions. Returns
    /// how many cells had to be [fitted](fit_cell).
    pub fn save(&self, path: &Path, format: ExportFormat) -> Result<usize> {
        // If the path is a symlink, replace its target.
        let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
        if let Ok(earlier) = fs::metadata(&path) {
            draft.as_file().set_permissions(earlier.permissions())?;
        }
        let mut out = BufWriter::new(draft.reopen()?);
        match format {
            ExportFormat::Delimited(separator) => {
                // The byte-order mark keeps Excel from reading the file as GBK.
                out.write_all("\u{feff}".as_bytes())?;
                self.write_delimited(&mut out, separator)?;
            }
            ExportFormat::JsonLines => self.write_json_lines(&mut out)?,
            ExportFormat::Workbook => self.write_workbook(&mut out)?,
        }
        out.into_inner()?.sync_all()?;
        draft.persist(path)?;
        if matches!(format, ExportFormat::JsonLines) {
            return Ok(0);
        }
        Ok(self
            .rows
            .iter()
            .flatten()
            .filter(|cell| fit_cell(cell) != **cell)
            .count())
    }

    fn write_delimited(&self, out: impl Write, separator: u8) -> Result<()> {
        // Quotes keep a `;` in a question from starting a cell where that is the locale's separator.
        let mut writer = csv::WriterBuilder::new()
            .delimiter(separator)
            .quote_style(csv::QuoteStyle::Always)
            .from_writer(out);
        for row in std::iter::once(&self.headers).chain(&self.rows) {
            let cells =
                (0..self.headers.len()).map(|column| row.get(column).map_or("", String::as_str));
            writer.write_record(cells.map(fit_cell).map(|cell| {
                if is_formula(&cell) {
                    format!("'{cell}")
                } else {
                    cell.into_owned()
                }
            }))?;
        }
        Ok(writer.flush()?)
    }

    fn write_json_lines(&self, out: &mut BufWriter<File>) -> Result<()> {
        for row in &self.rows {
            let filled = self
                .headers
                .iter()
                .zip(row)
                .filter(|(_, cell)| !cell.is_empty());
            writeln!(
                out,
                "{}",
                filled
                    .map(|(header, cell)| (header.clone(), cell.clone()))
                    .collect::<serde_json::Value>()
            )?;
        }
        Ok(())
    }

    fn write_workbook(&self, out: &mut BufWriter<File>) -> Result<()> {
        let mut workbook = Workbook::new();
        let sheet = workbook.add_worksheet().set_column_width(0, 60)?;
        for (row, cells) in (0..).zip(std::iter::once(&self.headers).chain(&self.rows)) {
            for (column, cell) in (0..).zip(cells) {
                sheet.write_string(row, column, fit_cell(cell))?;
            }
        }
        Ok(workbook.save_to_writer(out)?)
    }
}

/// As much of a text as a spreadsheet's cell can hold, with `\u{fffd}` for each NUL.
pub fn fit_cell(text: &str) -> Cow<'_, str> {
    let mut units = 0;
    let end = text.find(|c: char| {
        units += c.len_utf16();
        units > MAX_CELL_UTF16_UNITS
    });
    let start = &text[..end.unwrap_or(text.len())];
    if start.contains('\0') {
        return start.replace('\0', "\u{fffd}").into();
    }
    start.into()
}

/// Whether a spreadsheet would run this cell as a formula (CSV injection), ignoring any leading `'`.
fn is_formula(cell: &str) -> bool {
    cell.trim_start_matches('\'')
        .trim_start()
        .starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
}

/// Removes the `'` that an export added to escape a formula.
pub fn unguard(cell: &str) -> &str {
    cell.strip_prefix('\'')
        .filter(|rest| is_formula(rest))
        .unwrap_or(cell)
}

//! Pre-scans an ods file for what calamine doesn't report: its merged cells, and its expanded size.
//!
//! A few bytes of ods can repeat a cell a billion times, and calamine would allocate every copy.

use std::io::BufReader;

use calamine::Dimensions;
use quick_xml::events::{BytesStart, Event};
use zip::ZipArchive;

use super::{BYTES_A_CELL, Bytes, Fault, SizeBudget};

/// The merged ranges of each sheet. Fails if the sheets would take more than `room`.
pub fn survey(bytes: Bytes<'_>, room: &mut SizeBudget) -> Result<Vec<Vec<Dimensions>>, Fault> {
    let mut archive = ZipArchive::new(bytes)?;
    let mut xml = quick_xml::Reader::from_reader(BufReader::new(archive.by_name("content.xml")?));
    xml.config_mut().expand_empty_elements = true;
    let mut buffer = Vec::new();
    let mut sheets = Vec::new();
    let mut sheet = Sheet::default();
    loop {
        buffer.clear();
        match xml.read_event_into(&mut buffer)? {
            Event::Start(tag) => match tag.name().as_ref() {
                "table:table-row" => sheet.start_row(&tag)?,
                "table:table-cell" | "table:covered-table-cell" => sheet.start_cell(&tag, room)?,
                "text:s" => room.take(count(&tag, "text:c")?.saturating_mul(sheet.copies()))?,
                _ => {}
            },
            Event::Text(text) if !text.trim().is_empty() => {
                room.take((text.len() as u64).saturating_mul(sheet.copies()))?
            }
            Event::End(tag) if tag.name().as_ref() == "table:table-row" => sheet.columns = 0,
            Event::End(tag) if tag.name().as_ref() == "table:table" => {
                room.take(
                    sheet
                        .used_rows
                        .saturating_mul(sheet.used_columns)
                        .saturating_mul(BYTES_A_CELL),
                )?;
                sheets.push(std::mem::take(&mut sheet).merges);
            }
            Event::Eof => return Ok(sheets),
            _ => {}
        }
    }
}

#[derive(Default)]
struct Sheet {
    /// Where the present cell starts, and how often it is repeated each way.
    row: u64,
    column: u64,
    rows: u64,
    columns: u64,
    /// How far the cells with content reach.
    used_rows: u64,
    used_columns: u64,
    merges: Vec<Dimensions>,
}

impl Sheet {
    fn start_row(&mut self, tag: &BytesStart<'_>) -> Result<(), Fault> {
        self.row += self.rows;
        self.rows = count(tag, "table:number-rows-repeated")?;
        self.column = 0;
        self.columns = 0;
        Ok(())
    }

    fn start_cell(&mut self, tag: &BytesStart<'_>, room: &mut SizeBudget) -> Result<(), Fault> {
        self.column += self.columns;
        self.columns = count(tag, "table:number-columns-repeated")?;
        let is_content = |name: &str| name.starts_with("office:") || name == "table:formula";
        if !tag
            .attributes()
            .flatten()
            .any(|attribute| is_content(attribute.key.as_ref()))
        {
            return Ok(());
        }
        room.take((tag.len() as u64 / 4).saturating_mul(self.copies() - 1))?;
        self.used_rows = self.row + self.rows;
        self.used_columns = self.used_columns.max(self.column + self.columns);
        let rows = count(tag, "table:number-rows-spanned")?;
        let columns = count(tag, "table:number-columns-spanned")?;
        if rows > 1 || columns > 1 {
            let start = (self.row as u32, self.column as u32);
            let end = (
                (self.row + rows - 1) as u32,
                (self.column + columns - 1) as u32,
            );
            self.merges.push(Dimensions { start, end });
        }
        Ok(())
    }

    fn copies(&self) -> u64 {
        self.rows.saturating_mul(self.columns).max(1)
    }
}

/// The number in an attribute, which is at least 1.
fn count(tag: &BytesStart<'_>, name: &str) -> Result<u64, Fault> {
    let Some(attribute) = tag.try_get_attribute(name)? else {
        return Ok(1);
    };
    Ok(attribute.value.parse::<u32>()?.max(1).into())
}

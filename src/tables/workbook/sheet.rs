//! Gathers a sheet's cells into rows, as its author sees them.

use std::cmp::Reverse;
use std::ops::Range;

use calamine::{Data, Dimensions};

use super::{Done, Fault, SizeBudget};
use crate::tables::footer::is_footer;
use crate::tables::{Layout, MAX_COLUMNS, Place, RawRow, TableDiagnostics, is_blank};

/// Excel keeps 15 digits of a number.
const FIRST_ROUNDED_NUMBER: f64 = 1e15;

#[derive(Clone, Default)]
pub enum Content {
    #[default]
    Empty,
    Text(String),
    /// Such as `#N/A`.
    Error(String),
    /// A formula that was saved without its result.
    Uncalculated,
}

impl From<&Data> for Content {
    fn from(value: &Data) -> Self {
        match value {
            Data::Empty => Self::Empty,
            Data::Error(_) => Self::Error(value.to_string()),
            // Format it in scientific notation, as Excel does, so that a rounded id isn't taken for a real one.
            Data::Float(number) if *number >= FIRST_ROUNDED_NUMBER => {
                Self::Text(format!("{number:E}").replace('E', "E+"))
            }
            _ => Self::Text(value.to_string()),
        }
    }
}

impl Content {
    fn text(&self) -> &str {
        match self {
            Self::Text(text) | Self::Error(text) => text,
            Self::Empty | Self::Uncalculated => "",
        }
    }
}

pub struct SheetReader<'a, 'r> {
    layout: &'a mut dyn Layout,
    report: &'a mut TableDiagnostics<'r>,
    /// The size budget. One shared string can fill any number of cells, so the file's size is no bound.
    room: SizeBudget,
    place: Place,
    cells: Vec<Content>,
    /// The merged ranges that start in later rows, in reverse order.
    merges: Vec<Dimensions>,
    /// The merged ranges that span the current row, with their content.
    open_merges: Vec<(Dimensions, Content)>,
}

impl<'a, 'r> SheetReader<'a, 'r> {
    pub fn new(layout: &'a mut dyn Layout, report: &'a mut TableDiagnostics<'r>) -> Self {
        Self {
            room: SizeBudget(report.table.max_unpacked_bytes),
            layout,
            report,
            place: Place::default(),
            cells: Vec::new(),
            merges: Vec::new(),
            open_merges: Vec::new(),
        }
    }

    pub fn start(&mut self, name: &str, mut merges: Vec<Dimensions>) {
        merges.sort_by_key(|merge| Reverse(merge.start));
        self.merges = merges;
        self.open_merges.clear();
        self.place = Place {
            sheet: Some(name.into()),
            row: 0,
        };
    }

    pub fn wants_more(&self) -> bool {
        !self.report.diagnostics.is_full()
    }

    /// Rows and columns count from 0.
    pub fn cell(&mut self, (row, column): (u32, u32), content: Content) -> Done {
        if matches!(content, Content::Empty) {
            return Ok(());
        }
        if row as usize + 1 != self.place.row {
            self.end_row()?;
            self.place.row = row as usize + 1;
        }
        self.set(column, content)
    }

    pub fn end(&mut self) -> Done {
        self.end_row()?;
        self.layout.end_sheet(self.report);
        Ok(())
    }

    fn set(&mut self, column: u32, content: Content) -> Done {
        // A damaged file can claim any column.
        let column = (column as usize).min(MAX_COLUMNS);
        let new_cells = (column + 1).saturating_sub(self.cells.len());
        self.room.take((new_cells + content.text().len()) as u64)?;
        self.cells
            .resize(self.cells.len() + new_cells, Content::Empty);
        self.cells[column] = content;
        Ok(())
    }

    fn end_row(&mut self) -> Done {
        if self.cells.is_empty() {
            return Ok(());
        }
        let widest_merge = self.fill_merged_cells()?;
        let mut row = RawRow {
            place: self.place.clone(),
            cells: self.cells.iter().map(Content::text).collect(),
            ..RawRow::default()
        };
        for (column, content) in self.cells.iter().enumerate() {
            match content {
                Content::Error(_) => row.errors.push(column),
                Content::Uncalculated => row.uncalculated.push(column),
                Content::Empty | Content::Text(_) => {}
            }
        }
        let filled = row.cells.iter().filter(|cell| !is_blank(cell)).count();
        row.banner = widest_merge.filter(|columns| filled == 1 && columns.len() > 1);
        if (filled > 0 || !row.uncalculated.is_empty()) && !is_footer(&row.cells) {
            self.layout.row(&row, self.report);
        }
        self.cells.clear();
        Ok(())
    }

    /// Copies into this row the content of the merged cells that reach it from above. Returns the columns of the widest
    /// non-empty merged cell that starts in this row.
    fn fill_merged_cells(&mut self) -> Result<Option<Range<usize>>, Fault> {
        let row = self.place.row as u32 - 1;
        let mut open = std::mem::take(&mut self.open_merges);
        open.retain(|(merge, _)| merge.end.0 >= row);
        for (merge, content) in &open {
            self.room.take(1)?;
            self.set(merge.start.1, content.clone())?;
        }
        let mut widest = None::<Range<usize>>;
        while let Some(merge) = self.merges.pop_if(|merge| merge.start.0 <= row) {
            let columns = merge.start.1 as usize..merge.end.1 as usize + 1;
            let content = self
                .cells
                .get(columns.start)
                .filter(|content| !content.text().is_empty());
            if let Some(content) = content.filter(|_| merge.start.0 == row) {
                self.room.take(content.text().len() as u64)?;
                open.push((merge, content.clone()));
                widest = widest
                    .filter(|widest| widest.len() > columns.len())
                    .or(Some(columns));
            }
        }
        self.open_merges = open;
        Ok(widest)
    }
}

//! A report as a workbook: the summary, and then a sheet with a chart for each table.

use rust_xlsxwriter::{Chart, ChartType, Format, Workbook, Worksheet, XlsxError};

use super::Usage;
use super::outline::{Bar, Grid, Table};
use crate::diagnostics::Language;

/// A chart of more subjects can't be read.
const MAX_CHARTED_SUBJECTS: usize = 20;

impl Usage {
    pub fn to_workbook(&self, language: Language) -> Result<Vec<u8>, XlsxError> {
        let outline = self.outline(language);
        let mut workbook = Workbook::new();
        let sheet = workbook
            .add_worksheet()
            .set_name(&outline.title)?
            .set_column_width(0, 120)?;
        let lines = Vec::from_iter(outline.accuracy.iter().chain(&outline.summary));
        sheet.write_column(0, 0, lines.iter().copied())?;
        write_bars(sheet, lines.len() as u32 + 1, &outline.bars)?;
        let [days, subjects] = &outline.tables;
        write_table(workbook.add_worksheet(), days, days.rows.len())?;
        write_table(
            workbook.add_worksheet(),
            subjects,
            subjects.rows.len().min(MAX_CHARTED_SUBJECTS),
        )?;
        if !outline.accuracy_by_subject.rows.is_empty() {
            write_grid(workbook.add_worksheet(), &outline.accuracy_by_subject)?;
        }
        workbook.save_to_buffer()
    }
}

fn write_bars(sheet: &mut Worksheet, first_row: u32, bars: &[Bar]) -> Result<(), XlsxError> {
    if bars.is_empty() {
        return Ok(());
    }
    for (row, bar) in (first_row..).zip(bars) {
        sheet.write_string(row, 0, &bar.label)?;
        sheet.write_number(row, 1, bar.count as f64)?;
    }
    let (name, last_row) = (sheet.name(), first_row + bars.len() as u32 - 1);
    let mut chart = Chart::new(ChartType::Column);
    chart.legend().set_hidden();
    chart
        .add_series()
        .set_categories((name.as_str(), first_row, 0, last_row, 0))
        .set_values((name.as_str(), first_row, 1, last_row, 1));
    sheet.insert_chart(last_row + 2, 0, chart.set_width(720))?;
    Ok(())
}

fn write_grid(sheet: &mut Worksheet, grid: &Grid) -> Result<(), XlsxError> {
    sheet
        .set_name(&grid.title)?
        .set_column_range_width(0, 5, 24)?;
    sheet.write_row_with_format(0, 0, &grid.headers, &Format::new().set_bold())?;
    sheet.write_row_matrix(1, 0, &grid.rows)?;
    Ok(())
}

fn write_table(sheet: &mut Worksheet, table: &Table, rows_charted: usize) -> Result<(), XlsxError> {
    let name = table.title.as_str();
    sheet
        .set_name(name)?
        .set_column_range_width(0, 4, 18)?
        .set_freeze_panes(1, 0)?;
    sheet.write_row_with_format(0, 0, &table.headers, &Format::new().set_bold())?;
    let percentage = Format::new().set_num_format("0.0%");
    for (row, (label, counts)) in (1..).zip(&table.rows) {
        sheet.write_string(row, 0, label)?;
        sheet.write_row(row, 1, counts.columns().map(|count| count as f64))?;
        sheet.write_number_with_format(row, 4, counts.share(counts.rerouted), &percentage)?;
    }
    if rows_charted == 0 {
        return Ok(());
    }
    let last_row = rows_charted as u32;
    let mut chart = Chart::new(ChartType::Column);
    chart.title().set_name(name);
    for column in 1..=3 {
        chart
            .add_series()
            .set_name((name, 0, column))
            .set_categories((name, 1, 0, last_row, 0))
            .set_values((name, 1, column, last_row, column));
    }
    sheet.insert_chart(1, 6, chart.set_width(720))?;
    Ok(())
}

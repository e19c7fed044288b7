//! JSON Lines: one object a row.

use std::borrow::Cow;
use std::io::{BufRead, BufReader, Read};

use foldhash::HashMap;
use serde::de::MapAccess;
use serde_json::value::RawValue;

use super::column::{self, Column};
use super::{EachRow, Labels, Place, Row, TableDiagnostics};
use crate::diagnostics::{Diagnostic, Message, messages};
use crate::protocol::json::{self, Members};
use crate::question::Label;

/// Keys are looked up once each, up to this many.
const MAX_REMEMBERED_KEYS: usize = 1000;

/// An object's keys, each with its value as a spreadsheet would hold it.
pub type KeyedCells<'a> = Vec<(String, Cow<'a, str>)>;

impl<'a> Members<'a> for KeyedCells<'a> {
    fn member<M: MapAccess<'a>>(&mut self, key: &[u8], map: &mut M) -> Result<(), M::Error> {
        let key = String::from_utf8_lossy(key).into_owned();
        self.push((key, cell(map.next_value()?)));
        Ok(())
    }
}

fn cell(raw: &RawValue) -> Cow<'_, str> {
    let json = raw.get();
    if json == "null" {
        return "".into();
    }
    if let Some(text) = json::string(raw) {
        return text;
    }
    if json.starts_with('[')
        && let Ok(items) = serde_json::from_str::<Vec<String>>(json)
    {
        return items.join("、").into();
    }
    json.into()
}

pub fn cells(json: &str) -> Result<KeyedCells<'_>, Message> {
    // Files that were joined end to end have a byte-order mark at each join.
    match json::read_object(json.trim_start_matches('\u{feff}'), Vec::new()) {
        Ok(Some(cells)) => Ok(cells),
        Ok(None) => Err(messages::not_an_object()),
        Err(error) => Err(messages::not_json(error)),
    }
}

pub fn read(
    text: impl Read,
    labels: Labels,
    each: EachRow<'_>,
    report: &mut TableDiagnostics<'_>,
) -> Result<(), Diagnostic> {
    let mut columns = HashMap::default();
    for (index, line) in BufReader::new(text).lines().enumerate() {
        let line = line.map_err(|error| report.table.unreadable(&error))?;
        if report.diagnostics.is_full() {
            break;
        }
        if line.trim().is_empty() {
            continue;
        }
        let place = Place {
            sheet: None,
            row: index + 1,
        };
        match cells(&line) {
            Ok(cells) => match read_row(&place, labels, &cells, &mut columns, report) {
                Ok(row) => each(row, report.diagnostics),
                Err(fault) => report.bad_row(&place, fault),
            },
            Err(fault) => report.bad_row(&place, messages::one_object_a_line(fault)),
        }
    }
    Ok(())
}

/// `columns` remembers what the keys of earlier rows meant.
fn read_row(
    place: &Place,
    labels: Labels,
    cells: &KeyedCells<'_>,
    columns: &mut HashMap<String, Option<Column>>,
    report: &mut TableDiagnostics<'_>,
) -> Result<Row<Option<Label>>, Message> {
    if columns.len() > MAX_REMEMBERED_KEYS {
        columns.clear();
    }
    for (key, _) in cells {
        if !columns.contains_key(key) {
            let column = Column::named(key);
            if column.is_none() && Column::guessed(key).is_none() {
                report.ignored_column(place, key);
            }
            columns.insert(key.clone(), column);
        }
    }
    let mut headers = Vec::new();
    let mut known_cells = Vec::new();
    for (key, cell) in cells {
        if let Some(Some(column)) = columns.get(key) {
            headers.push((column, key.as_str()));
            known_cells.push((column, cell.as_ref()));
        }
    }
    column::require_distinct(headers)?;
    report.rounded_id(place, known_cells.iter().copied());

    // A guessed key is used only if the row has no exact key for that column.
    let mut guessed = Vec::new();
    for (key, cell) in cells.iter().take(column::MAX_COLUMNS_READ) {
        if columns.get(key) == Some(&None)
            && let Some(column) = Column::guessed(key)
            && !known_cells.iter().any(|(known, _)| **known == column)
        {
            guessed.push((column, key.as_str(), cell.as_ref()));
        }
    }
    let is_required = |column: &Column| matches!(column, Column::Query | Column::Expected);
    let required = guessed.iter().filter(|(column, ..)| is_required(column));
    column::require_distinct(required.map(|(column, key, _)| (column, *key)))?;
    let with_guesses = guessed.iter().map(|(column, _, cell)| (column, *cell));
    let row = super::cells::row(
        place,
        labels,
        known_cells.iter().copied().chain(with_guesses),
    );
    row.or_else(|fault| {
        if labels == Labels::Optional {
            known_cells.retain(super::cells::is_readable);
        }
        let row = super::cells::row(place, labels, known_cells).map_err(|_| fault.clone())?;
        report.passed_over(
            place,
            messages::cell_ignored(fault),
            messages::mend_or_rename_column(),
        );
        Ok(row)
    })
}

//! JSON Lines: one object a row.

use std::borrow::Cow;
use std::io::{BufRead, BufReader, Read};

use foldhash::HashMap;
use serde::de::MapAccess;
use serde_json::value::RawValue;

use super::column::{self, Column};
use super::{Place, Row, Sink};
use crate::diagnostics::{Diagnostic, Message, messages};
use crate::protocol::json::{self, Members};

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
        Err(error) => Err(messages::not_json(error.to_string())),
    }
}

pub fn read(text: impl Read, sink: &mut Sink<'_>) -> Result<(), Diagnostic> {
    let mut columns = HashMap::default();
    for (index, line) in BufReader::new(text).lines().enumerate() {
        let line = line.map_err(|error| sink.unreadable(&error))?;
        if sink.diagnostics.is_full() {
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
            Ok(cells) => {
                let row = read_row(&place, &cells, &mut columns, sink);
                sink.row(&place, row);
            }
            Err(fault) => sink.bad_row(&place, messages::one_object_a_line(fault)),
        }
    }
    Ok(())
}

/// `columns` remembers what the keys of earlier rows meant.
fn read_row(
    place: &Place,
    cells: &KeyedCells<'_>,
    columns: &mut HashMap<String, Option<Column>>,
    sink: &mut Sink<'_>,
) -> Result<Row, Message> {
    if columns.len() > MAX_REMEMBERED_KEYS {
        columns.clear();
    }
    for (key, _) in cells {
        if !columns.contains_key(key) {
            let column = Column::named(key);
            if column.is_none() {
                sink.ignored_column(place, key);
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
    Row::from_cells(place, known_cells)
}

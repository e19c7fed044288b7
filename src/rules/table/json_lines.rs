//! JSON Lines: one object a row.

use std::borrow::Cow;
use std::io::{BufRead, BufReader, Read};

use foldhash::HashMap;
use serde::de::MapAccess;
use serde_json::value::RawValue;

use super::column::{self, Column};
use super::{Place, Row, Sink};
use crate::protocol::json::{self, Members, Object};
use crate::template::Diagnostic;

/// Keys are looked up once each, up to this many.
const MAX_REMEMBERED_KEYS: usize = 1000;

#[derive(Default)]
struct Cells<'a>(Vec<(String, Cow<'a, str>)>);

impl<'a> Members<'a> for Cells<'a> {
    fn member<M: MapAccess<'a>>(&mut self, key: &[u8], map: &mut M) -> Result<(), M::Error> {
        self.0.push((
            String::from_utf8_lossy(key).into_owned(),
            cell(map.next_value()?),
        ));
        Ok(())
    }
}

/// A value as a spreadsheet would hold it.
fn cell(raw: &RawValue) -> Cow<'_, str> {
    let list = || {
        raw.get()
            .starts_with('[')
            .then(|| serde_json::from_str::<Vec<String>>(raw.get()).ok())
            .flatten()
    };
    match raw.get() {
        "null" => "".into(),
        other => json::string(raw)
            .or_else(|| Some(list()?.join("、").into()))
            .unwrap_or(other.into()),
    }
}

/// The keys and values of one object.
pub fn cells(json: &str) -> Result<Vec<(String, Cow<'_, str>)>, String> {
    // Files that were joined end to end have a byte-order mark at each join.
    match serde_json::from_str(json.trim_start_matches('\u{feff}')) {
        Ok(Object(Some(Cells(cells)))) => Ok(cells),
        Ok(Object(None)) => Err("this is not a JSON object".to_owned()),
        Err(error) => Err(format!("this is not JSON ({error})")),
    }
}

pub fn read(text: impl Read, sink: &mut Sink<'_>) -> Result<(), Diagnostic> {
    let mut known: HashMap<String, Option<Column>> = HashMap::default();
    for (index, line) in BufReader::new(text).lines().enumerate() {
        let line = line.map_err(|error| sink.unreadable(&error))?;
        let place = Place {
            sheet: None,
            row: index + 1,
        };
        let cells = match cells(&line) {
            _ if sink.diagnostics.is_full() => break,
            _ if line.trim().is_empty() => continue,
            Ok(cells) => cells,
            Err(fault) => {
                sink.row(
                    &place,
                    Err(format!("{fault}; JSON Lines has one object on each line")),
                );
                continue;
            }
        };
        if known.len() > MAX_REMEMBERED_KEYS {
            known.clear();
        }
        for (key, _) in &cells {
            if !known.contains_key(key)
                && known
                    .entry(key.clone())
                    .or_insert(Column::named(key))
                    .is_none()
            {
                sink.ignored_column(&place, key);
            }
        }
        let read = || {
            cells.iter().filter_map(|(key, cell)| {
                Some((key.as_str(), known.get(key)?.as_ref()?, cell.as_ref()))
            })
        };
        let row = column::require_distinct(read().map(|(key, column, _)| (key, column)))
            .and_then(|()| Row::new(&place, read().map(|(_, column, cell)| (column, cell))));
        sink.row(&place, row);
    }
    Ok(())
}

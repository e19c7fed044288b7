//! The development set, as whole requests from a site with a large schema.

use std::collections::HashSet;
use std::sync::LazyLock;

use serde_json::{Value, json};

use super::in_repository;

const LONGEST_NAME: usize = 16;

static SCHEMA: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    include_str!("../../development/schema.txt")
        .lines()
        .collect()
});

/// Each row has `request`, `expected` and perhaps `previous`.
pub fn development_rows(table: &str) -> Vec<Value> {
    let path = in_repository(&format!("tests/development/{table}.csv"));
    let mut reader = csv::Reader::from_path(path).unwrap();
    let headers = reader.headers().unwrap().clone();
    let mut rows = Vec::new();
    for record in reader.records() {
        let record = record.unwrap();
        let cell = |header: &str| Some(&record[headers.iter().position(|one| one == header)?]);
        let request = with_tokens(cell("query").unwrap(), cell("tokens.DIMENSION"));
        rows.push(
            json!({"request": request, "expected": cell("expected"), "previous": cell("previous")}),
        );
    }
    rows
}

pub fn json_lines<'r>(rows: impl IntoIterator<Item = &'r Value>) -> String {
    rows.into_iter().map(|row| format!("{row}\n")).collect()
}

/// Cuts the question by the longest match among the schema's names, and any column of its own.
fn with_tokens(question: &str, own_column: Option<&str>) -> Value {
    let characters: Vec<char> = question.chars().collect();
    let mut tokens = Vec::new();
    let mut at = 0;
    while at < characters.len() {
        let ends = (at + 2..=characters.len().min(at + LONGEST_NAME)).rev();
        let mut candidates = ends.map(|end| String::from_iter(&characters[at..end]));
        let name = candidates.find(|name| SCHEMA.contains(&**name) || Some(&**name) == own_column);
        let length = name.as_ref().map_or(1, |name| name.chars().count());
        tokens
            .extend(name.map(|name| json!({"text": name, "type": "DIMENSION", "startIndex": at})));
        at += length;
    }
    json!({"sentence": {"query": question, "tokens": tokens}, "queryType": "DataQuery"})
}

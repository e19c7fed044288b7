//! What a table's headers mean.

use crate::rules::Name;
use crate::template::{Kind, closest, fold};

#[derive(Clone, Debug, PartialEq)]
pub enum Column {
    Query,
    Expected,
    Incoming,
    Previous,
    /// A whole request, in JSON Lines.
    Request,
    Sets(Name, Kind),
}

const HEADERS: [(&str, Column); 13] = [
    ("query", Column::Query),
    ("question", Column::Query),
    ("问题", Column::Query),
    ("expected", Column::Expected),
    ("label", Column::Expected),
    ("type", Column::Expected),
    ("类型", Column::Expected),
    ("incoming", Column::Incoming),
    ("query_type", Column::Incoming),
    ("原类型", Column::Incoming),
    ("previous", Column::Previous),
    ("上一轮", Column::Previous),
    ("request", Column::Request),
];

impl Column {
    pub fn named(header: &str) -> Option<Self> {
        let header = fold(header);
        let header = header.trim().trim_matches(['\u{feff}', '\u{200b}']);
        if let Some((_, column)) = HEADERS.iter().find(|(name, _)| *name == header) {
            return Some(column.clone());
        }
        Some(
            match Name::parse(&header.replace("query type", "querytype"))? {
                (Name::Question, _) => Self::Query,
                (Name::QueryType, _) => Self::Incoming,
                (Name::Result(0), _) => Self::Previous,
                (name, kind) => Self::Sets(name, kind),
            },
        )
    }
}

/// Help for a header that means nothing.
pub fn advice(header: &str) -> String {
    let known = HEADERS
        .iter()
        .map(|(name, _)| (*name).to_owned())
        .chain(Name::spellings());
    match closest(header, known) {
        Some(name) => format!("did you mean `{name}`?"),
        None => "a test reads query, expected, incoming, previous and the names that rules use"
            .to_owned(),
    }
}

/// Fails if two headers mean the same, since either could be the one that was meant.
pub fn require_distinct<'c>(
    columns: impl IntoIterator<Item = (&'c str, &'c Column)>,
) -> Result<(), String> {
    let mut seen: Vec<(&str, &Column)> = Vec::new();
    for (header, column) in columns {
        if let Some((first, _)) = seen.iter().find(|(_, earlier)| *earlier == column) {
            return Err(format!(
                "`{first}` and `{header}` are two names for one column"
            ));
        }
        seen.push((header, column));
    }
    Ok(())
}

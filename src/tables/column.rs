//! What a table's headers mean.

use crate::diagnostics::{Message, messages};
use crate::question::Name;
use crate::template::Kind;
use crate::text::{closest, fold};

/// Columns that mean nothing don't count.
pub const MAX_COLUMNS_READ: usize = 256;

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
pub fn advice(header: &str) -> Message {
    let known = HEADERS
        .iter()
        .map(|(name, _)| (*name).to_owned())
        .chain(Name::spellings());
    match closest(header, known) {
        Some(name) => messages::did_you_mean(name),
        None => messages::columns_of_a_test(),
    }
}

/// Fails if two headers mean the same, since either could be the one that was meant.
pub fn require_distinct<'c>(
    headers: impl IntoIterator<Item = (&'c Column, &'c str)>,
) -> Result<(), Message> {
    let mut seen: Vec<(&Column, &str)> = Vec::new();
    for (column, header) in headers {
        if let Some((_, first)) = seen.iter().find(|(earlier, _)| *earlier == column) {
            return Err(messages::two_names_for_column(first, header));
        }
        if seen.len() == MAX_COLUMNS_READ {
            return Err(messages::too_many_columns(MAX_COLUMNS_READ));
        }
        seen.push((column, header));
    }
    Ok(())
}

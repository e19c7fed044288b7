//! The analysts' part of the glossary. It is a list like any other, and its history says who added each term.

use foldhash::{HashMap, HashSet};
use jiff::Timestamp;
use serde::Serialize;

use crate::store::{self, Blob, Key, Kind, Transaction};
use crate::text::read_text;

pub const TERMS_FILE: &str = "lists/terms.txt";

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Term {
    pub term: String,
    marked_by: Option<String>,
    #[cfg_attr(test, ts(type = "string | null"))]
    marked_at: Option<Timestamp>,
}

pub fn key() -> Key {
    Key::new(Kind::File, TERMS_FILE)
}

/// The file's lines, without comments and duplicates.
pub fn terms_in(file: Option<&Blob>) -> Vec<String> {
    let text = file.and_then(|blob| read_text(&blob.bytes[..]).ok());
    let text = text.unwrap_or_default();
    let mut seen = HashSet::default();
    let lines = text.lines().map(str::trim);
    lines
        .filter(|line| !line.is_empty() && !line.starts_with(['#', '＃']) && seen.insert(*line))
        .map(str::to_owned)
        .collect()
}

/// Each of the file's terms with whoever first published it, so that an undo doesn't change its author.
pub fn with_authors(
    file: Option<&Blob>,
    transaction: &Transaction<'_>,
) -> store::Result<Vec<Term>> {
    let terms = terms_in(file);
    let mut unknown = HashSet::from_iter(&terms);
    let mut authors = HashMap::default();
    for version in transaction.live_versions(&key())? {
        if unknown.is_empty() {
            break;
        }
        for term in terms_in(transaction.blob(version.hash)?.as_ref()) {
            if unknown.remove(&term) {
                authors.insert(term, (version.author.clone(), version.time));
            }
        }
    }
    let describe = |term: &String| {
        let (author, time) = authors.remove(term).unzip();
        Term {
            term: term.clone(),
            marked_by: author.flatten(),
            marked_at: time,
        }
    };
    Ok(terms.iter().map(describe).collect())
}

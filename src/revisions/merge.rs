//! Applies edits to a revision that has moved on since they were made.

use serde::Serialize;

use super::diff::unified_diff;
use super::{Content, Error, Result};
use crate::store::{Blob, Edit, Kind};
use crate::text::read_text;

/// A file whose lines someone else has changed too, as it is now.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Conflict {
    pub name: String,
    hash: Option<String>,
    text: Option<String>,
    /// From that to what was proposed.
    diff: String,
}

#[derive(Default)]
pub struct Rebased {
    pub edits: Vec<Edit>,
    /// Items that someone has changed since. The later word stands.
    pub skipped: usize,
}

pub fn rebase(edits: &[Edit], onto: &Content) -> Result<Rebased> {
    let mut rebased = Rebased::default();
    let mut conflicts = Vec::new();
    for edit in edits {
        let current = onto.get(&edit.key);
        if current == edit.old.as_ref() || current == edit.new.as_ref() {
            rebased
                .edits
                .extend(onto.edit(&edit.key, edit.new.as_ref()));
        } else if !matches!(edit.key.kind, Kind::Directory(_) | Kind::File) {
            rebased.skipped += 1;
        } else if let Some(merged) = merge(edit, current) {
            let merged = Some(Blob::new(merged)).filter(|blob| !blob.bytes.is_empty());
            rebased.edits.extend(onto.edit(&edit.key, merged.as_ref()));
        } else {
            let [text, proposed] =
                [current, edit.new.as_ref()].map(|blob| read_text(&blob?.bytes[..]).ok());
            conflicts.push(Conflict {
                name: edit.key.name.to_string(),
                hash: current.map(Blob::version),
                diff: unified_diff(
                    text.as_deref().unwrap_or_default(),
                    &proposed.unwrap_or_default(),
                ),
                text,
            });
        }
    }
    if conflicts.is_empty() {
        Ok(rebased)
    } else {
        Err(Error::Conflicts(conflicts))
    }
}

pub fn is_list(name: &str) -> bool {
    name.starts_with("lists/") && name.ends_with(".txt")
}

/// A three-way merge, in which a file that isn't there is an empty one.
fn merge(edit: &Edit, current: Option<&Blob>) -> Option<String> {
    let text = |blob: Option<&Blob>| {
        String::from_utf8(blob.map_or(Vec::new(), |blob| blob.bytes.to_vec())).ok()
    };
    let (base, theirs, ours) = (
        text(edit.old.as_ref())?,
        text(current)?,
        text(edit.new.as_ref())?,
    );
    if is_list(&edit.key.name) {
        return Some(merge_lists(&base, &theirs, &ours));
    }
    diffy::merge(&base, &ours, &theirs).ok()
}

/// The order of a list's lines means nothing, so two people who add to its end don't conflict.
fn merge_lists(base: &str, theirs: &str, ours: &str) -> String {
    let [in_base, in_theirs, in_ours] =
        [base, theirs, ours].map(|text| foldhash::HashSet::from_iter(text.lines()));
    let kept = theirs
        .lines()
        .filter(|line| in_ours.contains(line) || !in_base.contains(line));
    let added = ours
        .lines()
        .filter(|line| !in_base.contains(line) && !in_theirs.contains(line));
    kept.chain(added).flat_map(|line| [line, "\n"]).collect()
}

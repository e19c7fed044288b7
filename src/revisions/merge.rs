//! Rebases edits onto a newer revision. Files get a three-way merge, and an item that has changed since is skipped.

use serde::Serialize;

use super::diff::unified_diff;
use super::merge_lines::{Sides, merge_lines};
use super::{Content, Error, Result};
use crate::store::{Blob, Edit, Kind};
use crate::text::read_text;

/// A file in which someone else has changed the same lines.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Conflict {
    pub name: String,
    /// The hash of the live file.
    hash: Option<String>,
    /// Who changed it last, if that has been looked up.
    pub author: Option<String>,
    /// The merged text, with conflicts resolved for one side or the other. `None` if that side deletes the file.
    with_mine: Option<String>,
    with_theirs: Option<String>,
    /// The diff from `with_theirs` to `with_mine`.
    diff: String,
}

#[derive(Default)]
pub struct Rebased {
    pub edits: Vec<Edit>,
    /// How many items were skipped because someone has changed them since. The later change wins.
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
        } else {
            match merge(edit, current) {
                Ok(merged) => {
                    let merged = Some(Blob::new(merged)).filter(|blob| !blob.bytes.is_empty());
                    rebased.edits.extend(onto.edit(&edit.key, merged.as_ref()));
                }
                Err(sides) => conflicts.push(Conflict::new(edit, current, sides)),
            }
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

impl Conflict {
    /// Without `sides`, the whole files conflict.
    fn new(edit: &Edit, current: Option<&Blob>, sides: Option<Sides>) -> Self {
        let whole = |blob: Option<&Blob>| read_text(&blob?.bytes[..]).ok();
        let (with_mine, with_theirs) = match sides {
            Some(Sides { ours, theirs }) => (Some(ours), Some(theirs)),
            None => (whole(edit.new.as_ref()), whole(current)),
        };
        Self {
            name: edit.key.name.to_string(),
            hash: current.map(Blob::version),
            author: None,
            diff: unified_diff(
                with_theirs.as_deref().unwrap_or_default(),
                with_mine.as_deref().unwrap_or_default(),
            ),
            with_mine,
            with_theirs,
        }
    }
}

/// A three-way merge, in which a missing file counts as empty.
fn merge(edit: &Edit, current: Option<&Blob>) -> std::result::Result<String, Option<Sides>> {
    let blobs = [edit.old.as_ref(), current, edit.new.as_ref()];
    let texts = blobs.map(|blob| std::str::from_utf8(blob.map_or(&[], |blob| &blob.bytes)));
    let [Ok(base), Ok(theirs), Ok(ours)] = texts else {
        return Err(None);
    };
    if is_list(&edit.key.name) {
        return Ok(merge_lists(base, theirs, ours));
    }
    if edit.key.kind == Kind::File && blobs.iter().all(Option::is_some) {
        return merge_lines(base, ours, theirs).map_err(Some);
    }
    diffy::merge(base, ours, theirs).map_err(|_| None)
}

/// Merges lists as sets of lines, so that two people who append to one list don't conflict.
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

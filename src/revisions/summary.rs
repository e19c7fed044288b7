//! A change as the history lists it.

use std::fmt;

use jiff::Timestamp;
use serde::Serialize;

use super::diff::diff_of;
use super::{Comparison, Error, Result};
use crate::diagnostics::{Language, messages};
use crate::store::{self, Change, Edit, Key, Kind, Origin, State, Transaction};

/// The shortest prefix that may name a revision.
const MIN_NAME_CHARS: usize = 4;

#[derive(Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub id: i64,
    pub revision: String,
    pub state: State,
    pub standing: Standing,
    pub origin: Origin,
    #[cfg_attr(test, ts(type = "string"))]
    pub time: Timestamp,
    pub author: Option<String>,
    pub action: Option<Action>,
    /// Who approved or dropped the change, or rolled back.
    pub by: Option<String>,
    pub target: Option<i64>,
    pub is_reverted: bool,
    /// Why it was held or refused.
    pub reason: Option<String>,
    pub files: Vec<FileChange>,
    /// How many marks, word routes and subjects' names the change adds, edits or removes.
    pub marks: usize,
    pub routes: usize,
    pub subjects: usize,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub enum Standing {
    Current,
    Earlier,
    Held,
    NotLive,
    SetAside,
}

#[derive(Clone, Copy, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub enum Action {
    Approved,
    RolledBack,
}

#[derive(Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct FileChange {
    /// The file's rules directory, counted from 1. `None` for an analyst's file.
    pub directory: Option<usize>,
    pub name: String,
    pub change: FileEdit,
    /// `None` unless diffs were requested and the file is text.
    pub diff: Option<String>,
}

#[derive(Clone, Copy, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum FileEdit {
    Added,
    Edited,
    Removed,
}

impl Summary {
    pub fn read(
        transaction: &Transaction<'_>,
        change: &Change,
        with_diffs: bool,
        language: Language,
    ) -> store::Result<Self> {
        let newest = transaction.live_change_before(i64::MAX)?;
        let keys = transaction.edited_keys(change.id)?;
        let count = |kind| keys.iter().filter(|(key, ..)| key.kind == kind).count();
        let files = if with_diffs {
            FileChange::of_edits(&transaction.edits(change.id)?, true)
        } else {
            keys.iter()
                .filter_map(|(key, was_there, is_there)| {
                    FileChange::new(key, *was_there, *is_there)
                })
                .collect()
        };
        let goes_back = matches!(change.origin, Origin::Revert | Origin::Restore);
        let (action, by) = match (change.state, &change.decided_by) {
            (State::Live, Some(by)) => (Some(Action::Approved), Some(by.clone())),
            (State::Live, None) if goes_back => (Some(Action::RolledBack), change.author.clone()),
            (_, by) => (None, by.clone()),
        };
        Ok(Self {
            id: change.id,
            revision: change.revision.clone(),
            state: change.state,
            standing: match change.state {
                State::Live if newest.is_some_and(|newest| newest.id == change.id) => {
                    Standing::Current
                }
                State::Live => Standing::Earlier,
                State::Held => Standing::Held,
                State::Refused => Standing::NotLive,
                State::Dropped | State::Replaced => Standing::SetAside,
            },
            origin: change.origin,
            time: change.time,
            author: change.author.clone(),
            action,
            by,
            target: change.target,
            is_reverted: transaction.is_reverted(change.id)?,
            reason: change
                .reason
                .as_ref()
                .map(|reason| reason.text(language).to_owned()),
            files,
            marks: count(Kind::Mark),
            routes: count(Kind::Route),
            subjects: count(Kind::Subject),
        })
    }
}

impl Comparison {
    /// The dry run's counts, as stored with a change.
    pub fn of(change: &Change) -> Option<Self> {
        serde_json::from_str(change.comparison.as_ref()?).ok()
    }
}

/// Finds a change by its number, or by a prefix of its revision's name. If several changes made that revision, returns
/// the newest that `prefer` accepts, or else the newest.
pub fn find_change(
    transaction: &Transaction<'_>,
    name: &str,
    prefer: impl Fn(&Change) -> bool,
) -> Result<Change> {
    let mut found = Vec::new();
    if let Ok(id) = name.trim_start_matches('#').parse::<i64>()
        && !name.starts_with('0')
    {
        found.extend(transaction.change(id)?);
    }
    if name.len() >= MIN_NAME_CHARS {
        found.extend(transaction.changes_named(name)?);
    }
    let newest = found
        .first()
        .ok_or_else(|| Error::Mismatch(messages::no_such_revision(name)))?;
    if found.iter().any(|other| other.revision != newest.revision) {
        return Err(Error::Mismatch(messages::ambiguous_revision(name)));
    }
    Ok(found
        .iter()
        .find(|one| prefer(one))
        .unwrap_or(newest)
        .clone())
}

impl FileChange {
    /// Returns `None` if the key isn't a file's.
    fn new(key: &Key, was_there: bool, is_there: bool) -> Option<Self> {
        Some(Self {
            directory: match key.kind {
                Kind::Directory(index) => Some(index + 1),
                Kind::File => None,
                Kind::Mark | Kind::Route | Kind::Subject => return None,
            },
            name: key.name.to_string(),
            change: match (was_there, is_there) {
                (false, _) => FileEdit::Added,
                (_, false) => FileEdit::Removed,
                _ => FileEdit::Edited,
            },
            diff: None,
        })
    }

    pub fn of_edits(edits: &[Edit], with_diffs: bool) -> Vec<Self> {
        let describe = |edit: &Edit| {
            let file = Self::new(&edit.key, edit.old.is_some(), edit.new.is_some())?;
            let diff = with_diffs.then(|| diff_of(edit)).flatten();
            Some(Self { diff, ..file })
        };
        edits.iter().filter_map(describe).collect()
    }

    /// One line that names the first few files.
    pub fn list(changes: &[Self]) -> String {
        const MAX_NAMED: usize = 20;
        let mut names: Vec<_> = changes
            .iter()
            .take(MAX_NAMED)
            .map(Self::to_string)
            .collect();
        if changes.len() > MAX_NAMED {
            names.push(format!("… ({})", changes.len()));
        }
        names.join(", ")
    }
}

/// `+new.rule`, `edited.rule` or `-gone.rule`, followed by the directory unless it is the first.
impl fmt::Display for FileChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = match self.change {
            FileEdit::Added => "+",
            FileEdit::Edited => "",
            FileEdit::Removed => "-",
        };
        write!(f, "{sign}{}", self.name.escape_debug())?;
        match self.directory {
            Some(1) => Ok(()),
            Some(directory) => write!(f, " [{directory}]"),
            None => write!(f, " [published]"),
        }
    }
}

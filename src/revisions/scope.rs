//! Which subjects a change affects, and so who may see it and make it.

use super::{Content, Draft, Error, Result, Route};
use crate::diagnostics::messages;
use crate::rules::Mark;
use crate::store::{self, Blob, Edit, Key, Kind, SubjectScope, TrailEntry, Transaction};

/// Where an operation comes from, and which subjects it may affect. The author's name is passed separately.
#[derive(Clone)]
pub struct Requester {
    /// The source to record in the audit trail.
    pub source: String,
    pub subjects: SubjectScope,
}

impl Default for Requester {
    fn default() -> Self {
        Self {
            source: TrailEntry::COMMAND.to_owned(),
            subjects: SubjectScope::ALL,
        }
    }
}

/// The subject that an item is limited to, if any. A subject's name affects the whole site, since the rollout, rules,
/// marks and grants refer to it.
fn subject_of(key: &Key, blob: &Blob) -> Option<String> {
    match key.kind {
        Kind::Directory(_) | Kind::File | Kind::Subject => None,
        Kind::Mark => Mark::subject_in_key(&key.name).map(str::to_owned),
        Kind::Route => serde_json::from_slice::<Route>(&blob.bytes).ok()?.subject,
    }
}

fn scope_of_edits(edits: &[Edit]) -> SubjectScope {
    let subjects = edits
        .iter()
        .flat_map(|Edit { key, old, new }| old.iter().chain(new).map(|blob| subject_of(key, blob)));
    let subjects: Option<Vec<_>> = subjects.collect();
    subjects.map_or(SubjectScope::ALL, SubjectScope::only)
}

/// The subjects that a stored change affects. A change with no edits, such as an upgrade's, affects all.
pub fn scope_of_change(transaction: &Transaction<'_>, id: i64) -> store::Result<SubjectScope> {
    let keys = transaction.edited_keys(id)?;
    let is_for_all = |(key, ..): &(Key, bool, bool)| match key.kind {
        Kind::Directory(_) | Kind::File | Kind::Subject => true,
        Kind::Mark => Mark::subject_in_key(&key.name).is_none(),
        Kind::Route => false,
    };
    // Fast path: the keys alone decide for most changes.
    if keys.is_empty() || keys.iter().any(is_for_all) {
        return Ok(SubjectScope::ALL);
    }
    Ok(scope_of_edits(&transaction.edits(id)?))
}

impl Requester {
    /// Checks the draft and not only its edits: an item that makes no edit would reveal what another subject has.
    pub fn require_own_draft(&self, draft: &Draft, serving: &Content) -> Result<()> {
        let scope = &self.subjects;
        if scope.is_all() {
            return Ok(());
        }
        let is_own_mark = |mark: &Mark| {
            let limit = mark.row().ok().and_then(|row| row.limits.subject);
            scope.admits(limit.as_deref()) && scope.admits(mark.subject_id())
        };
        let is_own_item = |key: Key| {
            let subject = serving.get(&key).and_then(|blob| subject_of(&key, blob));
            scope.admits(subject.as_deref())
        };
        let is_own = draft.files.is_empty()
            && draft.marks.iter().all(is_own_mark)
            && draft
                .routes
                .iter()
                .all(|route| scope.admits(route.subject.as_deref()))
            && draft.subjects.is_empty()
            && draft
                .remove
                .iter()
                .all(|removal| is_own_item(removal.key()));
        is_own.then_some(()).ok_or_else(outside_own_subjects)
    }

    pub(super) fn require_own_edits(&self, edits: &[Edit]) -> Result<()> {
        let is_own = self.subjects.is_all() || self.subjects.covers(&scope_of_edits(edits));
        is_own.then_some(()).ok_or_else(outside_own_subjects)
    }
}

fn outside_own_subjects() -> Error {
    Error::Forbidden(messages::outside_own_subjects())
}

//! The subjects that someone may see and change.

use std::collections::BTreeSet;

use super::row::Row;
use super::{Result, StoredDecision};
use crate::question::Context;

/// All subjects, or some by their ids in lower case. Only the former has the questions that name none.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SubjectScope(Option<BTreeSet<String>>);

impl SubjectScope {
    pub const ALL: Self = Self(None);

    pub fn only(ids: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let ids = ids.into_iter().map(|id| id.as_ref().to_ascii_lowercase());
        Self(Some(ids.collect()))
    }

    /// Nothing for all subjects.
    pub fn ids(&self) -> Option<&BTreeSet<String>> {
        self.0.as_ref()
    }

    pub fn is_all(&self) -> bool {
        self.0.is_none()
    }

    pub fn admits(&self, id: Option<&str>) -> bool {
        let Some(ids) = &self.0 else { return true };
        id.is_some_and(|id| ids.contains(&id.to_ascii_lowercase()))
    }

    pub fn covers(&self, other: &Self) -> bool {
        let Some(ids) = &self.0 else { return true };
        other.ids().is_some_and(|others| others.is_subset(ids))
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0.zip(other.0).map(|(mut ids, others)| {
            ids.extend(others);
            ids
        }))
    }

    /// Nothing for a decision in another subject.
    pub fn view(&self, mut decision: StoredDecision) -> Option<StoredDecision> {
        if !self.admits(decision.question.request().subject_id.as_deref()) {
            return None;
        }
        self.hide_other_turns(&mut decision.record.context);
        Some(decision)
    }

    /// A conversation can cross subjects, so the turns from before it came to this one lose their text.
    pub fn hide_other_turns(&self, context: &mut Context) {
        if !self.is_all() {
            for turn in context.history.iter_mut().skip(context.turns_in_subject) {
                turn.question = Default::default();
            }
        }
    }

    pub(super) fn to_column(&self) -> Result<Option<String>> {
        Ok(self.ids().map(serde_json::to_string).transpose()?)
    }

    pub(super) fn from_column(row: &Row<'_>, column: usize) -> Result<Self> {
        let json: Option<String> = row.get(column)?;
        Ok(Self(json.as_deref().map(serde_json::from_str).transpose()?))
    }
}

//! An audit's score so far.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;

use crate::analysis::picks::Picks;
use crate::rules::{Subject, Subjects};
use crate::store::{self, Audit, AuditAnswer, SubjectScope, Transaction};

/// The z-score of a 95% confidence interval.
const Z: f64 = 1.96;
const MAX_LISTED: usize = 100;
/// With fewer marks, an audit is listed but isn't used for accuracy.
pub const MIN_MARKS: usize = 20;

#[derive(Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Score {
    pub name: String,
    #[cfg_attr(test, ts(type = "string"))]
    pub since: Timestamp,
    #[cfg_attr(test, ts(type = "string"))]
    pub until: Timestamp,
    pub population: usize,
    size: usize,
    /// How many marks count towards the score. Those in `unclear` don't.
    pub marked: usize,
    pub unclear: usize,
    /// The marks that come after an unmarked question, and so don't count yet.
    waiting: usize,
    /// `router` and `users_choice` are `None` until a mark counts.
    pub router: Option<Rate>,
    pub users_choice: Option<Rate>,
    pub picks: Picks,
    /// The subjects that the audit was drawn from. `None` means all.
    only_in: Option<Vec<Subject>>,
    #[serde(skip)]
    pub scope: SubjectScope,
    /// By the subject's lower-cased id, which is empty for the questions without a subject.
    #[serde(skip)]
    pub by_subject: BTreeMap<String, Picks>,
}

#[derive(Clone, Copy, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Rate {
    pub right: usize,
    pub share: f64,
    /// The bounds of the Wilson score interval.
    pub low: f64,
    pub high: f64,
}

impl Score {
    /// The scores of the audits that were drawn from within `subjects`, newest first.
    pub fn of_newest(
        transaction: &Transaction<'_>,
        subjects: &SubjectScope,
        names: &Subjects,
    ) -> store::Result<Vec<Self>> {
        let mut audits = transaction.audit_names()?;
        audits.retain(|(_, scope)| subjects.covers(scope));
        let mut scores = Vec::new();
        for (name, _) in audits.iter().take(MAX_LISTED) {
            scores.extend(
                transaction
                    .audit(name)?
                    .map(|audit| Self::of(&audit).named(names)),
            );
        }
        Ok(scores)
    }

    /// Stops at the first unmarked item, since items that someone chose further down aren't a random sample.
    pub fn of(audit: &Audit) -> Self {
        let mut unclear = 0;
        let mut picks = Picks::default();
        let mut by_subject = BTreeMap::<_, Picks>::new();
        for item in &audit.items {
            match item.mark {
                None if item.question.is_empty() => {}
                None => break,
                Some(AuditAnswer::Unclear) => unclear += 1,
                Some(AuditAnswer::Label(label)) => {
                    let right = label.or(item.incoming);
                    let subject = item.subject_id.as_deref().unwrap_or_default();
                    picks.add(item.incoming, right, item.kind);
                    let in_subject = by_subject.entry(subject.trim().to_lowercase()).or_default();
                    in_subject.add(item.incoming, right, item.kind);
                }
            }
        }
        Self {
            name: audit.name.clone(),
            since: audit.since,
            until: audit.until,
            population: audit.population,
            size: audit.items.len(),
            marked: picks.count(),
            unclear,
            waiting: audit
                .items
                .iter()
                .filter(|item| item.mark.is_some())
                .count()
                - picks.count()
                - unclear,
            router: Rate::of(picks.right_with_us(), picks.count()),
            users_choice: Rate::of(picks.right, picks.count()),
            picks,
            only_in: None,
            scope: audit.subjects.clone(),
            by_subject,
        }
    }

    pub fn named(mut self, names: &Subjects) -> Self {
        let describe = |id: &String| names.describe(Some(id));
        self.only_in = self
            .scope
            .ids()
            .map(|ids| ids.iter().filter_map(describe).collect());
        self
    }
}

impl Rate {
    pub(super) fn of(right: usize, all: usize) -> Option<Self> {
        if all == 0 {
            return None;
        }
        let n = all as f64;
        let share = right as f64 / n;
        let scale = 1.0 + Z * Z / n;
        let centre = (share + Z * Z / (2.0 * n)) / scale;
        let reach = Z * (share * (1.0 - share) / n + Z * Z / (4.0 * n * n)).sqrt() / scale;
        Some(Self {
            right,
            share,
            low: (centre - reach).max(0.0),
            high: (centre + reach).min(1.0),
        })
    }
}

//! What an audit says so far.

use jiff::Timestamp;
use serde::Serialize;

use crate::analysis::picks::Picks;
use crate::store::{self, Audit, AuditAnswer, SubjectScope, Transaction};

/// For an interval of 95%.
const Z: f64 = 1.96;
const MAX_LISTED: i64 = 100;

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
    /// How many count, and how many more were marked as unclear.
    pub marked: usize,
    pub unclear: usize,
    /// These two are missing while none counts.
    pub router: Option<Rate>,
    pub users_choice: Option<Rate>,
    pub picks: Picks,
}

#[derive(Clone, Copy, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Rate {
    right: usize,
    pub share: f64,
    /// Wilson's interval.
    pub low: f64,
    pub high: f64,
}

impl Score {
    /// Of the audits of just these subjects, newest first.
    pub fn of_newest(
        transaction: &Transaction<'_>,
        subjects: &SubjectScope,
    ) -> store::Result<Vec<Self>> {
        let mut scores = Vec::new();
        for name in transaction.audit_names(subjects, MAX_LISTED)? {
            scores.extend(transaction.audit(&name)?.as_ref().map(Self::of));
        }
        Ok(scores)
    }

    /// Stops at the first item without a mark. Those that someone picked further down are no random
    /// sample.
    pub fn of(audit: &Audit) -> Self {
        let mut marked = 0;
        let mut unclear = 0;
        let mut router_right = 0;
        let mut user_right = 0;
        let mut picks = Picks::default();
        for item in &audit.items {
            match item.mark {
                None if item.question.is_empty() => {}
                None => break,
                Some(AuditAnswer::Unclear) => unclear += 1,
                Some(AuditAnswer::Label(label)) => {
                    let right = label.or(item.incoming);
                    marked += 1;
                    router_right += usize::from(item.kind == right);
                    user_right += usize::from(item.incoming == right);
                    picks.add(item.incoming, right, item.kind);
                }
            }
        }
        Self {
            name: audit.name.clone(),
            since: audit.since,
            until: audit.until,
            population: audit.population,
            size: audit.items.len(),
            marked,
            unclear,
            router: Rate::of(router_right, marked),
            users_choice: Rate::of(user_right, marked),
            picks,
        }
    }
}

impl Rate {
    fn of(right: usize, all: usize) -> Option<Self> {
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

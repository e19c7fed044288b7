//! An audit as its reviewers see it. Each reviewer is given different questions.

use std::collections::BTreeSet;
use std::time::Duration;

use foldhash::HashMap;
use jiff::Timestamp;
use serde::Serialize;

use super::Score;
use crate::question::DecisionId;
use crate::rules::{Subject, Subjects};
use crate::store::{self, Audit, AuditAnswer, AuditItem, Transaction};

/// Reservations are few and short, since the score counts marks only up to the first unmarked question.
const RESERVED: usize = 10;
const RESERVATION_TIME: Duration = Duration::from_secs(5 * 60);

/// The audit without our decisions, the users' picks or any suggestion, which would bias the marks.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct BlindAudit {
    score: Score,
    items: Vec<BlindItem>,
    /// The colleagues who have reserved unmarked questions.
    with_colleagues: BTreeSet<String>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct BlindItem {
    #[cfg_attr(test, ts(type = "string"))]
    id: DecisionId,
    #[cfg_attr(test, ts(type = "string"))]
    time: Timestamp,
    question: String,
    subject: Option<Subject>,
    history: Vec<String>,
    #[cfg_attr(test, ts(type = "string | null"))]
    mark: Option<AuditAnswer>,
    marked_by: Option<String>,
    /// Whether the caller has marked this question, or has it reserved.
    is_own: bool,
}

impl BlindAudit {
    /// Reserves the next questions for `marker`, if there is one. A question that has expired or been erased is left out.
    pub fn open(
        audit: Audit,
        marker: Option<&str>,
        names: &Subjects,
        transaction: &Transaction<'_>,
    ) -> store::Result<Self> {
        let list = format!("audit {}", audit.name);
        let now = Timestamp::now();
        let mut reservations = transaction.reservations(&list)?;
        reservations.retain(|one| one.until > now && Some(one.account.as_str()) != marker);
        let of_colleagues =
            HashMap::from_iter(reservations.into_iter().map(|one| (one.item, one.account)));

        let mut own = Vec::new();
        let mut with_colleagues = BTreeSet::new();
        let is_open =
            |(_, item): &(u64, &AuditItem)| item.mark.is_none() && !item.question.is_empty();
        for (position, _) in (0..).zip(&audit.items).filter(is_open) {
            match of_colleagues.get(&position) {
                Some(name) => _ = with_colleagues.insert(name.clone()),
                None if marker.is_some() && own.len() < RESERVED => own.push(position),
                None => {}
            }
        }
        if let Some(marker) = marker {
            transaction.reserve(&list, marker, &own, now + RESERVATION_TIME)?;
        }

        let score = Score::of(&audit).named(names);
        let blind = |(position, item): (u64, AuditItem)| BlindItem {
            is_own: own.contains(&position)
                || (marker.is_some() && item.marked_by.as_deref() == marker),
            id: item.id,
            time: item.time,
            subject: names.describe(item.subject_id.as_deref()),
            question: item.question,
            history: item.history,
            mark: item.mark,
            marked_by: item.marked_by,
        };
        let items = (0..)
            .zip(audit.items)
            .filter(|(_, item)| !item.question.is_empty());
        Ok(Self {
            score,
            items: items.map(blind).collect(),
            with_colleagues,
        })
    }
}

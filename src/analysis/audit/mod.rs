//! An audit is a random sample of a period's decisions, which a person marks without seeing what we decided. It is the
//! only unbiased measure of a site's accuracy, since the review queue selects likely misses.

mod blind;
mod by_subject;
mod score;

use std::ops::{ControlFlow, RangeInclusive};
use std::time::{Duration, Instant};

use jiff::Timestamp;

pub use self::blind::BlindAudit;
pub use self::by_subject::{Readiness, SubjectAccuracy};
pub use self::score::{MIN_MARKS, Rate, Score};
use super::Period;
use crate::diagnostics::{Message, messages};
use crate::store::{self, Audit, AuditItem, Filter, StoredDecision, SubjectScope, Transaction};
use crate::text::clip;

const SIZES: RangeInclusive<usize> = 20..=1000;
const MAX_TIME: Duration = Duration::from_secs(45);
const MAX_QUESTION_BYTES: usize = 2000;
const MAX_ID_BYTES: usize = 256;

/// Draws a uniform random sample of the period's stored questions.
pub fn draw_audit(
    transaction: &Transaction<'_>,
    period: &Period,
    subjects: &SubjectScope,
    size: usize,
    by: &str,
) -> store::Result<Result<Audit, Message>> {
    if !SIZES.contains(&size) {
        return Ok(Err(messages::audit_size(SIZES.start(), SIZES.end())));
    }
    let filter = Filter {
        period: Some(period.times()),
        routable: true,
        scope: subjects.clone(),
        ..Filter::default()
    };
    let mut population = 0;
    let mut drawn = Vec::new();
    let mut ends = None;
    let progress = transaction.find_positions(&filter, Instant::now() + MAX_TIME, |position| {
        // Reservoir sampling.
        population += 1;
        if drawn.len() < size {
            drawn.push(position);
        } else if let Some(place) = drawn.get_mut(fastrand::usize(..population)) {
            *place = position;
        }
        ends.get_or_insert([position; 2])[0] = position;
        Ok(ControlFlow::Continue(()))
    })?;
    if progress.next.is_some() {
        return Ok(Err(messages::period_too_long()));
    }
    fastrand::shuffle(&mut drawn);
    let read = |positions: &[i64]| -> store::Result<Vec<_>> {
        let mut items = Vec::new();
        for position in positions {
            let decision = transaction.decision_at(*position)?;
            items.extend(
                decision
                    .and_then(|decision| subjects.view(decision))
                    .map(item_of),
            );
        }
        Ok(items)
    };
    let [first, last] = &read(ends.as_ref().map_or(&[], |ends| ends))?[..] else {
        return Ok(Err(messages::no_decisions_then()));
    };
    let drawn_at = Timestamp::now();
    Ok(Ok(Audit {
        // The random suffix separates audits drawn in the same second, as on two replicas.
        name: format!(
            "{}-{:08x}",
            drawn_at.strftime("%Y%m%dT%H%M%SZ"),
            fastrand::u32(..)
        ),
        drawn_at,
        drawn_by: by.to_owned(),
        since: first.time.min(last.time),
        until: first.time.max(last.time),
        population,
        subjects: subjects.clone(),
        items: read(&drawn)?,
    }))
}

fn item_of(
    StoredDecision {
        record, question, ..
    }: StoredDecision,
) -> AuditItem {
    let subject_id = question.request().subject_id.as_deref();
    let earlier_turns = record.context.history.iter().rev();
    AuditItem {
        id: record.id,
        time: record.time,
        question: clip(question.text(), MAX_QUESTION_BYTES).to_owned(),
        subject_id: subject_id.map(|id| clip(id, MAX_ID_BYTES).to_owned()),
        history: earlier_turns
            .map(|turn| turn.question.to_string())
            .filter(|question| !question.is_empty())
            .collect(),
        incoming: record.incoming,
        kind: record.kind,
        mark: None,
        marked_by: None,
        marked_at: None,
    }
}

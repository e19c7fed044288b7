//! Listing decisions, finding them, and explaining them.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Json;
use axum::extract::Path;
use bytes::Bytes;
use jiff::civil::Date;
use jiff::{Span, Timestamp};
use serde::{Deserialize, Serialize};

use super::Reply;
use super::files::hidden_routes;
use crate::admin::admission::{Form, Query};
use crate::admin::call::Call;
use crate::admin::failure::Failure;
use crate::analysis::{Explanation, Period, cells, explain};
use crate::diagnostics::messages;
use crate::engine::{Replayer, Thread};
use crate::protocol::QueryType;
use crate::question::{Context, DecisionId, Entry, Name, Question};
use crate::rules::{Location, QuestionScope, RuleSet, Subject};
use crate::store::{
    self, Filter, Record, StoredDecision, SubjectScope, TrailAction, TrailEntry, Transaction,
};
use crate::tables::trial_from_json;
use crate::text::clip;

const PAGE_LENGTH: usize = 50;
/// The time limit of one search request. The page continues from the cursor automatically.
const SEARCH_TIME: Duration = Duration::from_millis(1500);
const MAX_RECENT_BYTES: usize = 8 << 20;
const MAX_POSITIONS: usize = 2000;
const OUTCOMES_TIME: Duration = Duration::from_secs(10);
const MAX_SUBJECTS: usize = 100;
/// A subject's question count covers this many days.
const COUNTED_DAYS: i64 = 30;
const MAX_LISTED_QUESTION_BYTES: usize = 600;
const MAX_LISTED_ID_BYTES: usize = 1024;
/// A longer question is listed without the cells needed to mark it.
const MAX_MARKED_BYTES: usize = 16 << 10;

/// A decision as it was made.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Decision {
    #[cfg_attr(test, ts(type = "string"))]
    id: DecisionId,
    /// The decision's position in the store.
    at: i64,
    #[cfg_attr(test, ts(type = "string"))]
    time: Timestamp,
    entry: Entry,
    question: String,
    incoming: QueryType,
    observed: bool,
    #[serde(rename = "type")]
    kind: QueryType,
    decided_by: Option<Location>,
    revision: Arc<str>,
    /// The outcome under the live rules, if another revision made the decision.
    now: Option<DecisionNow>,
    subject: Option<Subject>,
    session_id: Option<String>,
    confidence: Option<f64>,
    rerouted: bool,
    unsure: bool,
    asked_again: bool,
    cells: BTreeMap<String, String>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct DecisionNow {
    #[serde(rename = "type")]
    kind: QueryType,
    decided_by: Option<Location>,
    lacks_llm_answer: bool,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Recent {
    enabled: bool,
    revision: Arc<str>,
    decisions: Vec<Decision>,
    subjects: Vec<SeenSubject>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct SeenSubject {
    #[serde(flatten)]
    subject: Subject,
    sample: String,
    count: usize,
    cells: BTreeMap<String, String>,
}

/// The search parameters. A flag is on if its value is `1` or `true`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Search {
    text: Option<String>,
    subject: Option<String>,
    session: Option<String>,
    #[serde(rename = "type")]
    kind: Option<QueryType>,
    since: Option<Date>,
    until: Option<Date>,
    rerouted: Option<String>,
    unsure: Option<String>,
    asked_again: Option<String>,
    cursor: Option<i64>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Found {
    decisions: Vec<Decision>,
    next: Option<i64>,
    #[cfg_attr(test, ts(type = "string | null"))]
    back_to: Option<Timestamp>,
    source: &'static str,
}

#[derive(Deserialize)]
pub struct Position {
    at: Option<i64>,
}

#[derive(Deserialize)]
pub struct Positions {
    positions: Vec<i64>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Outcomes {
    revision: Arc<str>,
    outcomes: Vec<OutcomeNow>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct OutcomeNow {
    at: i64,
    now: DecisionNow,
}

impl Decision {
    fn new(
        StoredDecision {
            position,
            record,
            question,
        }: &StoredDecision,
        rules: &RuleSet,
    ) -> Self {
        let request = question.request();
        Self {
            id: record.id,
            at: *position,
            time: record.time,
            entry: record.context.entry,
            question: clip(question.text(), MAX_LISTED_QUESTION_BYTES).to_owned(),
            incoming: record.incoming,
            observed: record.observed,
            kind: record.kind,
            decided_by: record.location.clone(),
            revision: record.revision.clone(),
            now: None,
            subject: rules.subjects.describe(request.subject_id.as_deref()),
            session_id: request
                .session_id
                .clone()
                .filter(|id| id.len() <= MAX_LISTED_ID_BYTES),
            confidence: record.confidence,
            rerouted: record.is_rerouted(),
            unsure: record.is_unsure(),
            asked_again: record.is_asked_again(),
            cells: cells_of(record, question),
        }
    }
}

fn cells_of(record: &Record, question: &Question) -> BTreeMap<String, String> {
    if record.is_truncated || question.text().len() > MAX_MARKED_BYTES {
        return BTreeMap::new();
    }
    let cells = cells(question.request(), &record.context).into_iter();
    cells
        .filter(|(_, cell)| cell.len() <= MAX_MARKED_BYTES)
        .collect()
}

/// The newest decisions, oldest first. Echoes are included, since a follow-up may depend on one. A decision from
/// another revision is replayed under `rules`, with the conversation that it would have had.
fn replay_newest(
    transaction: &Transaction<'_>,
    scope: &SubjectScope,
    most: usize,
    rules: &RuleSet,
) -> store::Result<Vec<(StoredDecision, Option<DecisionNow>)>> {
    let deadline = Instant::now() + SEARCH_TIME;
    let mut newest = Vec::new();
    let mut bytes = 0;
    transaction.search(
        &Filter {
            with_echoes: true,
            scope: scope.clone(),
            ..Filter::default()
        },
        deadline,
        |decision| {
            bytes += decision.record.weight();
            newest.push(decision);
            if newest.len() >= most || bytes > MAX_RECENT_BYTES {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        },
    )?;

    newest.reverse();
    Ok(replay(newest, rules, deadline))
}

/// `decisions` are oldest first.
fn replay(
    decisions: Vec<StoredDecision>,
    rules: &RuleSet,
    deadline: Instant,
) -> Vec<(StoredDecision, Option<DecisionNow>)> {
    let mut replay = Replayer::new(rules, None);
    let decide = |mut decision: StoredDecision| {
        let StoredDecision {
            record, question, ..
        } = &mut decision;
        let is_wanted =
            record.revision != rules.revision && !record.is_truncated && Instant::now() < deadline;
        let now = is_wanted.then(|| {
            let lacks_llm_answer = record.context.llm.is_none();
            let (outcome, _) = replay.decide(record.id, record.kind, question, &mut record.context);
            DecisionNow {
                kind: outcome.kind,
                decided_by: outcome.site.map(|site| rules.locate(site)),
                lacks_llm_answer: outcome.read_llm && lacks_llm_answer,
            }
        });
        (decision, now)
    };
    decisions.into_iter().map(decide).collect()
}

/// Replays decisions that the page already has under the live rules. The reply quotes no question.
pub async fn outcomes(
    call: Call,
    Form(Positions { mut positions }): Form<Positions>,
) -> Reply<Outcomes> {
    if positions.len() > MAX_POSITIONS {
        return Err(Failure::bad_request(messages::bad_parameter("positions")));
    }
    call.require_questions()?;
    positions.sort_unstable();
    let deadline = Instant::now() + OUTCOMES_TIME;
    let decisions = call.questions().read(|transaction| {
        let mut decisions = Vec::new();
        let mut bytes = 0;
        for position in positions {
            let decision = transaction.decision_at(position)?;
            if let Some(decision) = decision.and_then(|decision| call.subjects().view(decision)) {
                bytes += decision.record.weight();
                decisions.push(decision);
            }
            if bytes > MAX_RECENT_BYTES {
                break;
            }
        }
        Ok(decisions)
    })?;
    let rules = &call.runtime().rules;
    let describe = |(decision, now): (StoredDecision, _)| {
        Some(OutcomeNow {
            at: decision.position,
            now: now?,
        })
    };
    Ok(Json(Outcomes {
        revision: rules.revision.clone(),
        outcomes: replay(decisions, rules, deadline)
            .into_iter()
            .filter_map(describe)
            .collect(),
    }))
}

pub async fn recent(call: Call) -> Reply<Recent> {
    let runtime = call.runtime();
    let rules = &runtime.rules;
    let (newest, samples) = call.read_questions(call.listing("recent"), |transaction| {
        let newest = replay_newest(
            transaction,
            call.subjects(),
            runtime.settings().admin.recent_decisions,
            rules,
        )?;
        Ok((
            newest,
            transaction.subject_samples(call.subjects(), MAX_SUBJECTS)?,
        ))
    })?;
    let since = Period::today()
        .checked_sub(Span::new().days(COUNTED_DAYS))
        .ok();
    let mut counts = BTreeMap::<_, usize>::new();
    for ((_, subject, _), of_a_day) in call
        .service()
        .store
        .read(|transaction| transaction.daily_counts(since, None))?
        .rows
    {
        *counts.entry(subject).or_default() += of_a_day.questions;
    }
    let describe = |(record, question): (Record, Question)| {
        let subject = rules
            .subjects
            .describe(question.request().subject_id.as_deref())?;
        Some(SeenSubject {
            count: counts.get(&subject.id).copied().unwrap_or_default(),
            subject,
            sample: clip(question.text(), MAX_LISTED_QUESTION_BYTES).to_owned(),
            cells: cells_of(&record, &question),
        })
    };
    let listed = newest
        .into_iter()
        .rev()
        .filter(|(decision, _)| !decision.record.is_echo);
    Ok(Json(Recent {
        enabled: call.shows_questions(),
        revision: rules.revision.clone(),
        decisions: listed
            .map(|(decision, now)| Decision {
                now,
                ..Decision::new(&decision, rules)
            })
            .collect(),
        subjects: samples.into_iter().filter_map(describe).collect(),
    }))
}

pub async fn find(call: Call, Query(search): Query<Search>) -> Reply<Found> {
    let is_on = |flag: Option<String>| flag.is_some_and(|value| value == "1" || value == "true");
    let masker = &call.runtime().settings().masking.clone();
    let filter = Filter {
        text: search.text.map(|text| masker.mask(&text).into_owned()),
        scope: call.subjects().clone(),
        subject_id: call.subject_id(search.subject),
        session_id: search.session,
        kind: search.kind,
        period: Some(
            Period::new(search.since, search.until)
                .map_err(Failure::bad_request)?
                .times(),
        ),
        rerouted: is_on(search.rerouted),
        unsure: is_on(search.unsure),
        asked_again: is_on(search.asked_again),
        before: search.cursor,
        ..Filter::default()
    };
    let rules = &call.runtime().rules;
    let mut decisions = Vec::new();
    let entry = search_entry(&call, &filter)?
        .with_any("type", filter.kind)
        .with_any("since", search.since)
        .with_any("until", search.until);
    let progress = call.read_questions(entry, |transaction| {
        transaction.search(&filter, Instant::now() + SEARCH_TIME, |decision| {
            decisions.push(Decision::new(&decision, rules));
            if decisions.len() == PAGE_LENGTH {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        })
    })?;
    let source = if call.shows_questions() {
        "store"
    } else {
        "off"
    };
    Ok(Json(Found {
        decisions,
        next: progress.next,
        back_to: progress.back_to,
        source,
    }))
}

/// The audit trail's entry for a search. A text search within a conversation also records that it was opened.
fn search_entry(call: &Call, filter: &Filter) -> store::Result<TrailEntry> {
    let masker = &call.runtime().settings().masking.clone();
    let subject = filter.subject_id.as_deref().map(|id| masker.mask(id));
    // An entry's details are kept for ever, so a subject that isn't a plain id goes with the search terms, which
    // expire.
    let (id, odd_subject) = match subject {
        Some(id) if id.is_ascii() => (Some(id), None),
        other => (None, other),
    };
    let words = filter
        .text
        .as_deref()
        .into_iter()
        .chain(odd_subject.as_deref());
    let words = Vec::from_iter(words).join(" ");
    let opened = filter.session_id.as_ref().map(|session| {
        call.trail_entry(TrailAction::OpenConversation)
            .quoting(session)
    });
    let entry = match opened {
        opened if words.trim().is_empty() => {
            opened.unwrap_or_else(|| call.trail_entry(TrailAction::Search))
        }
        opened => {
            opened
                .map(|opened| call.record_unless_recent(opened))
                .transpose()?;
            call.trail_entry(TrailAction::Search).quoting(&words)
        }
    };
    Ok(entry.with_any("subject", id))
}

pub async fn explain_trial(call: Call, body: Bytes) -> Reply<Explanation> {
    let json =
        std::str::from_utf8(&body).map_err(|_| Failure::bad_request(messages::body_not_utf8()))?;
    let trial = trial_from_json(json).map_err(Failure::bad_request)?;
    let runtime = call.runtime();
    let question = Arc::new(Question::masked(trial.request, &runtime.settings().masking));
    let mut context = trial.context;
    let subject = QuestionScope::new(&runtime.rules, &question, &context).subject();
    // A mark can be limited to a subject by name, so a made-up name could reveal another subject's marks.
    let is_renamed = context.overridden(&Name::SubjectName).is_some_and(|name| {
        subject.as_ref().and_then(|subject| subject.name.as_deref()) != Some(name)
    });
    let is_own =
        !is_renamed && subject.is_none_or(|subject| call.subjects().admits(Some(&subject.id)));
    if !is_own && !call.subjects().is_all() {
        return Err(Failure::forbidden(messages::outside_own_subjects()));
    }
    runtime
        .evaluator
        .decide(&runtime.rules, &question, &mut context, Thread::Own)
        .await;
    Ok(explanation(&call, &question, context))
}

/// Explains a question, leaving out the steps in other subjects' word routes.
fn explanation(call: &Call, question: &Question, context: Context) -> Json<Explanation> {
    let status = call.service().rules_status();
    let mut explanation = explain(&status.rules, &call.runtime().evaluator, question, context);
    if let Some((file, lines)) = hidden_routes(&status, call) {
        explanation
            .steps
            .retain(|step| step.location.file != *file || !lines.contains(&step.location.line));
    }
    Json(explanation)
}

/// Explains a past decision under the live rules, with its recorded conversation and model answers.
pub async fn explain_past(
    call: Call,
    Path(id): Path<String>,
    Query(Position { at }): Query<Position>,
) -> Reply<Explanation> {
    let runtime = call.runtime();
    let gone = || Failure::not_found(messages::decision_gone());
    let id = DecisionId::try_from(id).map_err(|_| gone())?;
    let found = call.read_questions(call.listing("recent"), |transaction| {
        let newest = replay_newest(
            transaction,
            call.subjects(),
            runtime.settings().admin.recent_decisions,
            &runtime.rules,
        )?;
        let older = at
            .map(|at| transaction.decision_at(at))
            .transpose()?
            .flatten()
            .and_then(|decision| call.subjects().view(decision));
        let mut candidates = newest
            .into_iter()
            .map(|(decision, _)| decision)
            .chain(older);
        Ok(candidates.find(|decision| decision.record.id == id))
    })?;
    let found = found.ok_or_else(gone)?;
    call.record_unless_recent(
        call.trail_entry(TrailAction::OpenDecision)
            .with("decision", id),
    )?;
    Ok(explanation(&call, &found.question, found.record.context))
}

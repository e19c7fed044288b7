//! The review queue of the latest traffic.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use axum::Json;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::Reply;
use crate::admin::admission::Query;
use crate::admin::call::Call;
use crate::admin::failure::Failure;
use crate::analysis::{Assignment, OpenQuestions, Period, Survey, Unpublished};
use crate::rules::QuestionScope;
use crate::store::{self, Filter, SavedQuestion};

const MAX_DECISIONS: usize = 20_000;
const TRAFFIC_TIME: Duration = Duration::from_millis(1500);

#[derive(Deserialize)]
pub struct QueueQuery {
    subject: Option<String>,
    since: Option<Date>,
    until: Option<Date>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Queue {
    rows: usize,
    #[serde(flatten)]
    assignment: Assignment,
}

pub async fn of_traffic(call: Call, Query(query): Query<QueueQuery>) -> Reply<Queue> {
    let period = Period::new(query.since, query.until).map_err(Failure::bad_request)?;
    let filter = Filter {
        subject_id: call.subject_id(query.subject),
        scope: call.subjects().clone(),
        period: Some(period.times()),
        ..Filter::default()
    };
    let rules = &call.runtime().rules;
    let mut survey = Survey::default();
    let entry = call
        .listing("queue")
        .with_any("subject", filter.subject_id.as_ref());
    let llm_labels = call.read_questions(entry, |transaction| {
        transaction.search(&filter, Instant::now() + TRAFFIC_TIME, |decision| {
            survey.add_saved(
                rules,
                SavedQuestion::new(decision.question, decision.record.context),
            );
            if survey.all.rows == MAX_DECISIONS {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        })?;
        transaction.llm_labels()
    })?;

    // Add the LLM's labels, which also cover older and uploaded questions.
    let is_any_day = query.since.is_none() && query.until.is_none();
    for mut label in llm_labels {
        let saved = &mut label.saved;
        let scope = QuestionScope::new(rules, &saved.question, &saved.context);
        let subject = scope.subject_id();
        let is_chosen = |chosen: &String| subject.is_some_and(|id| id.eq_ignore_ascii_case(chosen));
        if !filter.scope.admits(subject) {
            continue;
        }
        if is_any_day && filter.subject_id.as_ref().is_none_or(is_chosen) {
            filter.scope.hide_other_turns(&mut saved.context);
            survey.add_llm_label(rules, label);
        } else {
            survey.note_llm_label(label.label_key, label.label);
        }
    }
    Ok(Json(Queue {
        rows: survey.all.rows,
        assignment: assign(&survey, &call)?,
    }))
}

/// Questions are reserved only for editors, so that a viewer keeps none from anyone by merely looking.
pub fn assign(survey: &Survey, call: &Call) -> store::Result<Assignment> {
    let reviewer = call.author();
    let store = &call.service().store;
    let unpublished = store.read(|transaction| Unpublished::read(transaction, &reviewer))?;
    let open = OpenQuestions::of(survey);
    if !call.is_editor() {
        return call
            .questions()
            .read(|transaction| open.assign(&reviewer, &unpublished, transaction));
    }
    call.questions().write(|transaction| {
        let assignment = open.assign(&reviewer, &unpublished, transaction)?;
        assignment.reserve(&reviewer, transaction)?;
        Ok(assignment)
    })
}

//! Finding decisions, and explaining them.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::runtime::Handle;

use super::call::Call;
use super::reply::{self, Answer, Failure};
use crate::diagnostics::messages;
use crate::engine::{Position, Record, Thread, lines};
use crate::protocol::QueryType;
use crate::question::Question;
use crate::review::{Cursor, Filter, cells, explain, search};
use crate::rules::RuleSet;
use crate::tables::trial_from_json;
use crate::text::clip;

const PAGE_LENGTH: usize = 50;
/// The page asks for more by itself.
const SEARCH_TIME: Duration = Duration::from_secs(1);
const MAX_LISTED_QUESTION_BYTES: usize = 600;
const MAX_LISTED_ID_BYTES: usize = 1024;
/// A longer question is listed without the cells that marking it takes.
const MAX_MARKED_BYTES: usize = 16 << 10;

pub fn find(call: &Call) -> Answer {
    let query = &call.query;
    let kind = match query.get::<String>("type")? {
        Some(name) => {
            Some(QueryType::from_wire(&name).ok_or_else(|| Failure::bad_parameter("type"))?)
        }
        None => None,
    };
    let filter = Filter {
        text: query.get("text")?,
        subject_id: query.get("subject")?,
        session_id: query.get("session")?,
        kind,
        period: query.period()?,
        rerouted: query.is_on("rerouted"),
        unsure: query.is_on("unsure"),
        asked_again: query.is_on("askedAgain"),
    };
    let cursor: Option<Cursor> = query.get("cursor")?;
    let runtime = call.runtime();
    let mut decisions = Vec::new();
    let searched = search(
        call.engine(),
        &filter,
        cursor.as_ref(),
        SEARCH_TIME,
        |record, question, at| {
            decisions.push(row(record, question, at, &runtime.rules));
            if decisions.len() == PAGE_LENGTH {
                return ControlFlow::Break(());
            }
            ControlFlow::Continue(())
        },
    );
    let searched = searched.map_err(log_unreadable)?;
    let settings = runtime.settings();
    let source = match settings.log.decisions {
        _ if settings.admin.recent_decisions == 0 => "off",
        Some(_) => "log",
        None => "memory",
    };
    reply::json(
        &json!({"decisions": decisions, "next": searched.next, "backTo": searched.back_to, "source": source}),
    )
}

pub fn log_unreadable(error: std::io::Error) -> Failure {
    Failure::conflict(messages::log_unreadable(error))
}

/// A decision as it was made.
pub fn row(record: &Record, question: &Question, at: Option<&Position>, rules: &RuleSet) -> Value {
    let request = question.request();
    json!({
        "id": record.id,
        "time": record.time,
        "entry": record.context.entry,
        "question": clip(question.text(), MAX_LISTED_QUESTION_BYTES),
        "incoming": record.incoming,
        "observed": record.observed,
        "type": record.kind,
        "decidedBy": record.location,
        "revision": record.revision,
        "now": null,
        "subject": rules.subjects.describe(request.subject_id.as_deref()),
        "sessionId": request.session_id.as_ref().filter(|id| id.len() <= MAX_LISTED_ID_BYTES),
        "confidence": record.confidence,
        "rerouted": record.is_rerouted(),
        "unsure": record.is_unsure(),
        "askedAgain": record.is_asked_again(),
        "at": at.map(Position::to_string),
        "cells": cells_of(record, question),
    })
}

pub fn cells_of(record: &Record, question: &Question) -> Value {
    let mut cells = Vec::new();
    if question.text().len() <= MAX_MARKED_BYTES {
        cells = self::cells(question.request(), &record.context);
        cells.retain(|(_, cell)| cell.len() <= MAX_MARKED_BYTES);
    }
    Value::from_iter(cells)
}

pub fn explain_trial(call: &Call) -> Answer {
    let json = std::str::from_utf8(&call.body)
        .map_err(|_| Failure::bad_request(messages::body_not_utf8()))?;
    let trial = trial_from_json(json).map_err(Failure::bad_request)?;
    let runtime = call.runtime();
    let question = Arc::new(trial.request.into());
    let mut context = trial.context;
    let deciding = runtime
        .evaluator
        .decide(&runtime.rules, &question, &mut context, Thread::Own);
    Handle::current().block_on(deciding);
    reply::json(&explain(
        &runtime.rules,
        &runtime.evaluator,
        &question,
        context,
    ))
}

/// Explains a past decision under the live rules, with the history and the answers that it had.
pub fn explain_past(call: &Call) -> Answer {
    let runtime = call.runtime();
    let is_meant = |record: &Arc<Record>| record.id.to_string() == call.item;
    let at: Option<Position> = call.query.get("at")?;
    let in_log = || {
        let settings = runtime.settings();
        let dir = settings
            .log
            .decisions
            .as_ref()
            .filter(|_| settings.admin.recent_decisions > 0)?;
        let (record, _) = lines::decision_at(dir, &at?)?;
        Some(Arc::new(record)).filter(is_meant)
    };
    let record = call
        .engine()
        .recent
        .records()
        .into_iter()
        .find(is_meant)
        .or_else(in_log);
    let record = record.ok_or_else(|| Failure::not_found(messages::decision_gone()))?;
    let context = call
        .shared
        .recent
        .context_now(&record, call.engine(), &runtime.rules);
    reply::json(&explain(
        &runtime.rules,
        &runtime.evaluator,
        &record.request().into(),
        context,
    ))
}

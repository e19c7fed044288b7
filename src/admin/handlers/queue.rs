//! The review queue: of the latest traffic, or of a table that someone uploads.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use axum::Json;
use bytes::Bytes;
use encoding_rs::Encoding;
use http::StatusCode;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::Reply;
use crate::admin::admission::Query;
use crate::admin::call::Call;
use crate::admin::failure::{Detail, Failure};
use crate::analysis::{Period, QueueItem, SubjectRows, Survey};
use crate::diagnostics::{DiagnosticJson, Diagnostics, messages};
use crate::question::{Dialogues, Question, Trial};
use crate::rules::{Mark, QuestionScope};
use crate::store::{Filter, StoredDecision};
use crate::tables::Table;

const MAX_DECISIONS: usize = 20_000;
const TRAFFIC_TIME: Duration = Duration::from_millis(1500);
const UPLOAD_TIME: Duration = Duration::from_secs(45);
/// A draft must be able to hold them, as marks.
const MAX_LABELLED: usize = 5000;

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
    questions: Vec<QueueItem>,
}

#[derive(Deserialize)]
pub struct Upload {
    name: String,
    encoding: Option<String>,
}

/// What the live rules make of an uploaded table.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Classified {
    rows: usize,
    rerouted: usize,
    subjects: Vec<SubjectRows>,
    questions: Vec<QueueItem>,
    labelled: Vec<Mark>,
    agreed: usize,
    is_partial: bool,
    diagnostics: Vec<DiagnosticJson>,
}

pub async fn of_traffic(call: Call, Query(query): Query<QueueQuery>) -> Reply<Queue> {
    let filter = Filter {
        subject_id: query.subject,
        scope: call.subjects().clone(),
        period: Some(
            Period::new(query.since, query.until)
                .map_err(Failure::bad_request)?
                .times(),
        ),
        ..Filter::default()
    };
    let rules = &call.runtime().rules;
    let mut survey = Survey::default();
    let entry = call
        .listing("queue")
        .with_any("subject", filter.subject_id.as_ref());
    call.read_questions(entry, |transaction| {
        transaction.search(
            &filter,
            Instant::now() + TRAFFIC_TIME,
            |StoredDecision {
                 mut record,
                 question,
                 ..
             }| {
                let outcome = rules.decide_offline(&question, &mut record.context);
                survey.add(rules, &question, &record.context, &outcome, None);
                if survey.all.rows == MAX_DECISIONS {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                }
            },
        )
    })?;
    Ok(Json(Queue {
        rows: survey.all.rows,
        questions: survey.queue(),
    }))
}

/// Neither the encoder nor the LLM is asked, since the traffic needs them.
pub async fn of_upload(
    call: Call,
    Query(Upload { name, encoding }): Query<Upload>,
    body: Bytes,
) -> Reply<Classified> {
    let runtime = call.runtime();
    let rules = &runtime.rules;
    let mut table = Table {
        encoding: runtime.settings().rule_options().table_encoding,
        ..Table::new(&name)
    };
    if let Some(label) = encoding {
        table.encoding = Encoding::for_label_no_replacement(label.as_bytes())
            .ok_or_else(|| Failure::bad_request(messages::bad_parameter("encoding")))?;
        table.json_encoding = table.encoding;
    }

    let deadline = Instant::now() + UPLOAD_TIME;
    let mut is_partial = false;
    let mut survey = Survey::default();
    let mut dialogues = Dialogues::default();
    let mut diagnostics = Diagnostics::default();
    table.read_unlabelled(&body[..], &mut diagnostics, |row, _| {
        is_partial = Instant::now() > deadline;
        if is_partial {
            return;
        }
        let Trial {
            request,
            mut context,
        } = row.trial;
        let question = Question::masked(request, &runtime.settings().masking);
        let subject = QuestionScope::new(rules, &question, &context).subject();
        if !subject.is_none_or(|subject| call.subjects().admits(Some(&subject.id))) {
            return;
        }
        dialogues.recall(&question, &mut context);
        let outcome = rules.decide_offline(&question, &mut context);
        dialogues.remember(&question, outcome.turn());
        survey.add(rules, &question, &context, &outcome, row.expected);
    });
    if diagnostics.errors() > 0 {
        let failure = Failure::new(
            StatusCode::UNPROCESSABLE_ENTITY,
            messages::table_unreadable(),
        );
        return Err(failure.with(Detail::Diagnostics(diagnostics)));
    }
    let mut labelled: Vec<_> = survey.labelled().collect();
    is_partial |= survey.unlisted > 0 || labelled.len() > MAX_LABELLED;
    labelled.truncate(MAX_LABELLED);
    Ok(Json(Classified {
        rows: survey.all.rows,
        rerouted: survey.all.rerouted,
        subjects: survey.by_subject(),
        questions: survey.queue(),
        agreed: labelled.iter().filter(|(_, agrees)| *agrees).count(),
        labelled: labelled.into_iter().map(|(mark, _)| mark).collect(),
        is_partial,
        diagnostics: diagnostics.to_json(call.language),
    }))
}

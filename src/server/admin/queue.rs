//! The review queue: of the latest traffic, or of a table that someone uploads.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use encoding_rs::Encoding;
use serde_json::json;

use super::call::Call;
use super::decisions::log_unreadable;
use super::reply::{self, Answer, Failure};
use crate::diagnostics::{Diagnostics, messages};
use crate::question::{Dialogues, Question, Trial};
use crate::review::editing::Refusal;
use crate::review::{Filter, Survey, search};
use crate::tables::Table;

const MAX_DECISIONS: usize = 20_000;
const TRAFFIC_TIME: Duration = Duration::from_secs(2);
const UPLOAD_TIME: Duration = Duration::from_secs(45);
/// A browser must be able to keep them, as marks in its draft.
const MAX_LABELLED: usize = 5000;

pub fn of_traffic(call: &Call) -> Answer {
    let filter = Filter {
        subject_id: call.query.get("subject")?,
        ..Filter::within(call.query.period()?)
    };
    let rules = &call.runtime().rules;
    let mut survey = Survey::default();
    let searched = search(
        call.engine(),
        &filter,
        None,
        TRAFFIC_TIME,
        |record, question, _| {
            let mut context = record.context.clone();
            let outcome = rules.decide_offline(question, &mut context);
            survey.add(rules, question, &context, &outcome, None);
            if survey.all.rows == MAX_DECISIONS {
                return ControlFlow::Break(());
            }
            ControlFlow::Continue(())
        },
    );
    searched.map_err(log_unreadable)?;
    reply::json(&json!({"rows": survey.all.rows, "questions": survey.queue()}))
}

/// Neither the encoder nor the LLM is asked, since the traffic needs them.
pub fn of_upload(call: &Call) -> Answer {
    let name: String = call.query.require("name")?;
    let runtime = call.runtime();
    let rules = &runtime.rules;
    let mut table = Table {
        encoding: runtime.settings().rule_options().table_encoding,
        ..Table::new(&name)
    };
    if let Some(label) = call.query.get::<String>("encoding")? {
        table.encoding = Encoding::for_label_no_replacement(label.as_bytes())
            .ok_or_else(|| Failure::bad_parameter("encoding"))?;
        table.json_encoding = table.encoding;
    }

    let deadline = Instant::now() + UPLOAD_TIME;
    let mut is_partial = false;
    let mut survey = Survey::default();
    let mut dialogues = Dialogues::default();
    let mut diagnostics = Diagnostics::default();
    table.read_unlabelled(&call.body[..], &mut diagnostics, |row, _| {
        is_partial = Instant::now() > deadline;
        if is_partial {
            return;
        }
        let Trial {
            request,
            mut context,
        } = row.trial;
        let question = Question::from(request);
        dialogues.recall(&question, &mut context);
        let outcome = rules.decide_offline(&question, &mut context);
        dialogues.remember(&question, outcome.turn());
        survey.add(rules, &question, &context, &outcome, row.expected);
    });
    if diagnostics.errors() > 0 {
        return Err(Refusal::Faults(messages::table_unreadable(), diagnostics).into());
    }
    let mut labelled: Vec<_> = survey.labelled().collect();
    is_partial |= survey.unlisted > 0 || labelled.len() > MAX_LABELLED;
    labelled.truncate(MAX_LABELLED);
    reply::json(&json!({
        "rows": survey.all.rows,
        "rerouted": survey.all.rerouted,
        "subjects": survey.subjects_as_json(),
        "questions": survey.queue(),
        "labelled": labelled.iter().map(|(row, _)| row).collect::<Vec<_>>(),
        "agreed": labelled.iter().filter(|(_, agrees)| *agrees).count(),
        "isPartial": is_partial,
        "diagnostics": diagnostics.to_json(call.language),
    }))
}

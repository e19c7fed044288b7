//! Labelling by the LLM: starting and stopping a run, and accepting its labels.

use axum::Json;
use axum::response::Response;
use serde::Deserialize;

use super::Reply;
use super::changes::Outcome;
use crate::admin::admission::Form;
use crate::admin::call::Call;
use crate::admin::failure::Failure;
use crate::analysis::Period;
use crate::diagnostics::messages;
use crate::revisions::Draft;
use crate::store::{LabellingState, TrailAction, TrailEntry};
use crate::teacher::{self, Labelling, LlmLabels, Proposals, Tasks};

#[derive(Deserialize)]
pub struct Start {
    source: Source,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Source {
    Traffic,
    Upload,
}

pub async fn show(call: Call) -> Reply<Labelling> {
    let runtime = call.runtime();
    let mut labelling = call
        .questions()
        .read(|transaction| Labelling::read(transaction, runtime.settings(), call.language))?;
    // The run's counts cover all subjects, so hide it from a caller with only some.
    labelling.run.take_if(|_| !call.subjects().is_all());
    Ok(Json(labelling))
}

pub async fn start(call: Call, Form(Start { source }): Form<Start>) -> Reply<Labelling> {
    call.require_questions()?;
    let runtime = call.runtime();
    let model =
        teacher::require_llm(runtime.settings(), &runtime.rules).map_err(Failure::conflict)?;
    let database = call.questions();
    let mut tasks = database.read(|transaction| Tasks::new(&runtime.rules, model, transaction))?;
    match source {
        Source::Traffic => {
            let period = Period::new(None, None).map_err(Failure::bad_request)?;
            call.service().flush_questions();
            database.read(|transaction| tasks.add_traffic(&period, transaction))?;
        }
        Source::Upload => {
            let upload = database.read(|transaction| transaction.upload(&call.author()))?;
            tasks.add_upload(upload.ok_or_else(|| Failure::conflict(messages::no_upload()))?);
        }
    }
    let started =
        database.write(|transaction| teacher::start(tasks, model, &call.author(), transaction))?;
    let count = started.map_err(Failure::conflict)?;
    call.record(trail_entry(&call, "start").with("questions", count))?;
    show(call).await
}

pub async fn stop(call: Call) -> Reply<Labelling> {
    set_state(call, LabellingState::Stopped, "stop").await
}

pub async fn resume(call: Call) -> Reply<Labelling> {
    set_state(call, LabellingState::Running, "resume").await
}

async fn set_state(call: Call, state: LabellingState, what: &str) -> Reply<Labelling> {
    // The run may have finished since the page last polled. That is no error, and the reply shows it.
    if call
        .questions()
        .write(|transaction| teacher::set_state(state, transaction))?
    {
        call.record(trail_entry(&call, what))?;
    }
    show(call).await
}

pub async fn discard(call: Call) -> Reply<Labelling> {
    call.record(trail_entry(&call, "discard"))?;
    call.questions()
        .write(|transaction| transaction.discard_llm_labels())?;
    show(call).await
}

pub async fn labels(call: Call) -> Reply<LlmLabels> {
    let proposals = Proposals::read(&call.service().store, call.questions())?;
    Ok(Json(proposals.count(&call.runtime().rules)))
}

pub async fn accept(call: Call) -> Result<Response, Failure> {
    let proposals = Proposals::read(&call.service().store, call.questions())?;
    let draft = Draft {
        marks: proposals.into_marks(&call.runtime().rules, &call.author()),
        ..Draft::default()
    };
    let judgement = call.revise(|revisions| revisions.publish(&draft, &call.author()))?;
    Outcome::reply(&judgement, &call)
}

fn trail_entry(call: &Call, what: &str) -> TrailEntry {
    call.trail_entry(TrailAction::Labelling).with("what", what)
}

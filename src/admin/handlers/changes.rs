//! Approving, dropping, reverting, restoring and retrying a change, and the reply that gives its verdict.

use axum::Json;
use axum::extract::Path;
use axum::response::{IntoResponse, Response};
use http::StatusCode;
use serde::Serialize;
use tracing::info;

use super::{Done, Reply};
use crate::admin::call::Call;
use crate::admin::caller::Caller;
use crate::admin::failure::Failure;
use crate::diagnostics::{DiagnosticJson, Diagnostics, messages};
use crate::revisions::{Comparison, ItemChange, Judgement, Verdict};
use crate::rules::PUBLISHED_DIR;
use crate::store::{self, Origin};

const MAX_OVERWRITES: usize = 50;

/// The reply that gives a change's verdict.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Outcome {
    #[cfg_attr(test, ts(type = r#""live" | "held" | "refused" | "unchanged""#))]
    verdict: &'static str,
    change: Option<i64>,
    revision: String,
    reason: Option<String>,
    /// Present if the change is refused, as in every other error reply.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    error: Option<String>,
    diagnostics: Vec<DiagnosticJson>,
    trial: Option<Comparison>,
    skipped: usize,
    #[serde(flatten)]
    overwrites: Overwrites,
}

/// Colleagues' published items that a draft contradicts or removes.
#[derive(Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Overwrites {
    overwritten: usize,
    /// The first [`MAX_OVERWRITES`] of them.
    overwrites: Vec<ItemChange>,
}

impl Overwrites {
    pub fn of(judgement: &Judgement, call: &Call) -> Self {
        let change = &judgement.change;
        // No warning for an approval or an undo: the history already shows what that change does.
        if change.origin != Origin::Workbench || change.decided_by.is_some() {
            return Self::default();
        }
        let mut overwrites = ItemChange::overwrites(&judgement.edits, &call.author());
        let overwritten = overwrites.len();
        overwrites.truncate(MAX_OVERWRITES);
        Self {
            overwritten,
            overwrites,
        }
    }
}

impl Outcome {
    pub fn reply(judgement: &Judgement, call: &Call) -> Result<Response, Failure> {
        let language = call.language;
        let (verdict, reason, error) = match &judgement.verdict {
            Verdict::Live => ("live", None, None),
            Verdict::Unchanged => ("unchanged", None, None),
            Verdict::Held(why) => ("held", Some(call.visible_hold(why)), None),
            Verdict::Refused(_) => (
                "refused",
                None,
                Some(messages::change_has_errors().text(language).to_owned()),
            ),
        };
        let status = if error.is_some() {
            StatusCode::UNPROCESSABLE_ENTITY
        } else {
            StatusCode::OK
        };
        let outcome = Self {
            verdict,
            change: Some(judgement.change.id).filter(|id| *id > 0),
            revision: judgement.change.revision.clone(),
            reason: reason.or_else(|| error.clone()),
            error,
            diagnostics: diagnostics_of(judgement, call),
            trial: visible_dry_run(judgement, call)?,
            skipped: judgement.skipped,
            overwrites: Overwrites::of(judgement, call),
        };
        Ok((status, Json(outcome)).into_response())
    }
}

/// The change's errors if it is refused, or else its warnings.
pub fn diagnostics_of(judgement: &Judgement, call: &Call) -> Vec<DiagnosticJson> {
    let found: Option<&Diagnostics> = match &judgement.verdict {
        Verdict::Refused(faults) => Some(faults),
        // Warnings are hidden from a caller with only some subjects: one can be about another subject's word route.
        _ if !call.subjects().is_all() => None,
        _ => judgement.rules.as_ref().map(|rules| &rules.warnings),
    };
    let mut diagnostics = found
        .map(|found| call.visible_diagnostics(found).to_json(call.language))
        .unwrap_or_default();
    for diagnostic in &mut diagnostics {
        let name = diagnostic
            .file
            .strip_prefix(PUBLISHED_DIR)
            .and_then(|rest| rest.strip_prefix('/'));
        diagnostic.name = name.map(str::to_owned);
    }
    diagnostics
}

pub fn visible_dry_run(judgement: &Judgement, call: &Call) -> store::Result<Option<Comparison>> {
    let visible = match call.subjects().is_all() {
        true => &judgement.comparison,
        false => &judgement.own_comparison,
    };
    visible
        .as_ref()
        .map(|comparison| with_visible_examples(comparison, call))
        .transpose()
}

pub fn with_visible_examples(comparison: &Comparison, call: &Call) -> store::Result<Comparison> {
    if comparison.examples.is_empty() || !call.shows_questions() {
        return Ok(comparison.with_examples(0));
    }
    call.record_listing("preview")?;
    Ok(comparison.clone())
}

pub async fn approve(call: Call, Path(id): Path<i64>) -> Result<Response, Failure> {
    require_approver(&call)?;
    let judgement = call.revise(|revisions| revisions.approve(id, &call.author()))?;
    Outcome::reply(&judgement, &call)
}

pub async fn drop(call: Call, Path(id): Path<i64>) -> Reply<Done> {
    require_approver(&call)?;
    call.revise(|revisions| revisions.drop_change(id, &call.author()))?;
    info!(change = id, by = call.author(), "a change is dropped");
    Ok(Json(Done {}))
}

pub async fn revert(call: Call, Path(id): Path<i64>) -> Result<Response, Failure> {
    let judgement = call.revise(|revisions| revisions.revert(id, &call.author()))?;
    Outcome::reply(&judgement, &call)
}

pub async fn restore(call: Call, Path(id): Path<i64>) -> Result<Response, Failure> {
    let judgement = call.revise(|revisions| revisions.restore(id, &call.author()))?;
    Outcome::reply(&judgement, &call)
}

pub async fn retry(call: Call, Path(id): Path<i64>) -> Result<Response, Failure> {
    let judgement = call.revise(|revisions| revisions.retry(id, &call.author()))?;
    Outcome::reply(&judgement, &call)
}

fn require_approver(call: &Call) -> Result<(), Failure> {
    let why = match call.identity.caller {
        _ if call.may_approve => return Ok(()),
        Caller::Token => messages::token_may_not_approve(),
        _ => messages::editors_only(),
    };
    Err(Failure::forbidden(why))
}

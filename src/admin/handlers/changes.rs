//! The history of changes, and what can be done with each.

use axum::Json;
use axum::extract::Path;
use axum::response::{IntoResponse, Response};
use http::StatusCode;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tracing::info;

use super::{Done, Reply};
use crate::admin::access::Caller;
use crate::admin::admission::{Call, Query};
use crate::admin::failure::Failure;
use crate::diagnostics::{DiagnosticJson, Diagnostics, messages};
use crate::revisions::{Comparison, Judgement, Summary, Verdict};
use crate::rules::PUBLISHED_DIR;
use crate::store::{self, Blob, Edit, Kind, State};

const PAGE_LENGTH: i64 = 50;
const MAX_ITEMS: usize = 500;

#[derive(Deserialize)]
pub struct Cursor {
    before: Option<i64>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Changes {
    changes: Vec<Summary>,
    next: Option<i64>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ChangeDetail {
    #[serde(flatten)]
    summary: Summary,
    items: Vec<ItemChange>,
    trial: Option<Comparison>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ItemChange {
    #[cfg_attr(test, ts(type = "string"))]
    kind: Kind,
    key: String,
    #[cfg_attr(test, ts(type = "unknown"))]
    before: Option<Box<RawValue>>,
    #[cfg_attr(test, ts(type = "unknown"))]
    after: Option<Box<RawValue>>,
}

/// What became of a change.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Outcome {
    #[cfg_attr(test, ts(type = r#""live" | "held" | "refused" | "unchanged""#))]
    verdict: &'static str,
    change: Option<i64>,
    revision: String,
    reason: Option<String>,
    /// Present if it is refused, as in any other reply that is no success.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    error: Option<String>,
    diagnostics: Vec<DiagnosticJson>,
    trial: Option<Comparison>,
    skipped: usize,
}

impl Outcome {
    pub fn reply(judgement: &Judgement, call: &Call) -> Response {
        let language = call.language;
        let (verdict, reason, error) = match &judgement.verdict {
            Verdict::Live => ("live", None, None),
            Verdict::Unchanged => ("unchanged", None, None),
            Verdict::Held(why) => ("held", Some(why), None),
            Verdict::Refused(_) => ("refused", None, Some(messages::change_has_errors())),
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
            reason: reason
                .or(error.as_ref())
                .map(|why| why.text(language).to_owned()),
            error: error.map(|why| why.text(language).to_owned()),
            diagnostics: diagnostics_of(judgement, call),
            trial: trial_of(judgement, call),
            skipped: judgement.skipped,
        };
        (status, Json(outcome)).into_response()
    }
}

/// Its errors, or else its warnings.
pub fn diagnostics_of(judgement: &Judgement, call: &Call) -> Vec<DiagnosticJson> {
    let found: Option<&Diagnostics> = match &judgement.verdict {
        Verdict::Refused(faults) => Some(faults),
        _ => judgement.rules.as_ref().map(|rules| &rules.warnings),
    };
    let mut diagnostics = found
        .map(|found| found.to_json(call.language))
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

pub fn trial_of(judgement: &Judgement, call: &Call) -> Option<Comparison> {
    let most = if call.shows_questions() {
        usize::MAX
    } else {
        0
    };
    judgement
        .comparison
        .as_ref()
        .map(|comparison| comparison.with_examples(most))
}

pub async fn list(call: Call, Query(cursor): Query<Cursor>) -> Reply<Changes> {
    let changes = call.service().store.read(|transaction| {
        let changes = transaction.changes_before(cursor.before.unwrap_or(i64::MAX), PAGE_LENGTH)?;
        let summaries = changes
            .iter()
            .map(|change| Summary::read(transaction, change, false, call.language));
        summaries.collect::<store::Result<Vec<_>>>()
    })?;
    let next = changes.last().map(|oldest| oldest.id).filter(|id| *id > 1);
    Ok(Json(Changes { changes, next }))
}

pub async fn one(call: Call, Path(id): Path<i64>) -> Reply<ChangeDetail> {
    let found = call.service().store.read(|transaction| {
        let Some(change) = transaction.change(id)? else {
            return Ok(None);
        };
        let summary = Summary::read(transaction, &change, true, call.language)?;
        Ok(Some((
            summary,
            transaction.edits(id)?,
            Comparison::of(&change),
        )))
    })?;
    let (summary, edits, mut trial) =
        found.ok_or_else(|| Failure::not_found(messages::no_such_revision(id)))?;
    if summary.state == State::Held
        && let Ok(judgement) = call
            .service()
            .revise(|revisions| revisions.preview_approval(id))
    {
        trial = trial_of(&judgement, &call);
    }
    let json = |blob: Option<Blob>| serde_json::from_slice(&blob?.bytes).ok();
    let describe = |Edit { key, old, new }| ItemChange {
        kind: key.kind,
        key: key.name.to_string(),
        before: json(old),
        after: json(new),
    };
    let items = edits
        .into_iter()
        .filter(|edit| !matches!(edit.key.kind, Kind::Directory(_) | Kind::File));
    Ok(Json(ChangeDetail {
        summary,
        items: items.take(MAX_ITEMS).map(describe).collect(),
        trial,
    }))
}

pub async fn approve(call: Call, Path(id): Path<i64>) -> Result<Response, Failure> {
    require_approver(&call)?;
    let judgement = call
        .service()
        .revise(|revisions| revisions.approve(id, &call.author()))?;
    Ok(Outcome::reply(&judgement, &call))
}

pub async fn drop(call: Call, Path(id): Path<i64>) -> Reply<Done> {
    require_approver(&call)?;
    call.service()
        .revise(|revisions| revisions.drop_change(id, &call.author()))?;
    info!(change = id, by = call.author(), "a change is dropped");
    Ok(Json(Done {}))
}

pub async fn revert(call: Call, Path(id): Path<i64>) -> Result<Response, Failure> {
    let judgement = call
        .service()
        .revise(|revisions| revisions.revert(id, &call.author()))?;
    Ok(Outcome::reply(&judgement, &call))
}

pub async fn restore(call: Call, Path(id): Path<i64>) -> Result<Response, Failure> {
    let judgement = call
        .service()
        .revise(|revisions| revisions.restore(id, &call.author()))?;
    Ok(Outcome::reply(&judgement, &call))
}

pub async fn retry(call: Call, Path(id): Path<i64>) -> Result<Response, Failure> {
    let judgement = call
        .service()
        .revise(|revisions| revisions.retry(id, &call.author()))?;
    Ok(Outcome::reply(&judgement, &call))
}

fn require_approver(call: &Call) -> Result<(), Failure> {
    let why = match call.identity.caller {
        _ if call.may_approve => return Ok(()),
        Caller::Token => messages::token_may_not_approve(),
        _ => messages::editors_only(),
    };
    Err(Failure::new(StatusCode::FORBIDDEN, why))
}

//! The history of changes, and what can be done with each.

use axum::Json;
use axum::extract::Path;
use axum::response::{IntoResponse, Response};
use http::StatusCode;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tracing::info;

use super::{Done, Reply};
use crate::admin::admission::Query;
use crate::admin::call::Call;
use crate::admin::caller::Caller;
use crate::admin::failure::Failure;
use crate::diagnostics::{DiagnosticJson, Diagnostics, messages};
use crate::revisions::{Comparison, Judgement, Summary, Verdict, scope_of_change};
use crate::rules::PUBLISHED_DIR;
use crate::store::{self, Blob, Edit, Kind, State, Transaction};

const PAGE_LENGTH: usize = 50;
/// For a page of the changes in some subjects.
const MAX_LOOKED_AT: usize = 2000;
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
            trial: trial_of(judgement, call)?,
            skipped: judgement.skipped,
        };
        Ok((status, Json(outcome)).into_response())
    }
}

/// Its errors, or else its warnings.
pub fn diagnostics_of(judgement: &Judgement, call: &Call) -> Vec<DiagnosticJson> {
    let found: Option<&Diagnostics> = match &judgement.verdict {
        Verdict::Refused(faults) => Some(faults),
        // A warning can be about another subject's route.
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

pub fn trial_of(judgement: &Judgement, call: &Call) -> store::Result<Option<Comparison>> {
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

fn is_visible(transaction: &Transaction<'_>, id: i64, call: &Call) -> store::Result<bool> {
    Ok(call.subjects().is_all() || call.subjects().covers(&scope_of_change(transaction, id)?))
}

pub async fn list(call: Call, Query(cursor): Query<Cursor>) -> Reply<Changes> {
    let page = call.service().store.read(|transaction| {
        let mut page = Changes {
            changes: Vec::new(),
            next: None,
        };
        let most = if call.subjects().is_all() {
            PAGE_LENGTH
        } else {
            MAX_LOOKED_AT
        };
        for change in transaction.changes_before(cursor.before.unwrap_or(i64::MAX), most as i64)? {
            page.next = Some(change.id).filter(|id| *id > 1);
            if is_visible(transaction, change.id, &call)? {
                let summary = Summary::read(transaction, &change, false, call.language)?;
                page.changes.push(call.visible_summary(summary));
            }
            if page.changes.len() == PAGE_LENGTH {
                break;
            }
        }
        Ok(page)
    })?;
    Ok(Json(page))
}

pub async fn one(call: Call, Path(id): Path<i64>) -> Reply<ChangeDetail> {
    let found = call.service().store.read(|transaction| {
        let change = transaction.change(id)?;
        let (Some(change), true) = (change, is_visible(transaction, id, &call)?) else {
            return Ok(None);
        };
        let summary = Summary::read(transaction, &change, true, call.language)?;
        // The counts that are stored are of all subjects.
        let trial = Comparison::of(&change).filter(|_| call.subjects().is_all());
        Ok(Some((
            call.visible_summary(summary),
            transaction.edits(id)?,
            trial,
        )))
    })?;
    let (summary, edits, mut trial) =
        found.ok_or_else(|| Failure::not_found(messages::no_such_revision(id)))?;
    call.record_unless_recent(call.listing("change").with("change", id))?;
    if summary.state == State::Held
        && let Ok(judgement) = call.revise(|revisions| revisions.preview_approval(id))
    {
        trial = trial_of(&judgement, &call)?;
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

//! The history of changes.

use axum::Json;
use axum::extract::Path;
use serde::{Deserialize, Serialize};

use super::Reply;
use super::changes::visible_dry_run;
use crate::admin::admission::Query;
use crate::admin::call::Call;
use crate::admin::failure::Failure;
use crate::diagnostics::messages;
use crate::revisions::terms::{self, TERMS_FILE};
use crate::revisions::{Comparison, ItemChange, Summary, scope_of_change};
use crate::store::{self, Change, Kind, Origin, State, Transaction};

const PAGE_LENGTH: usize = 50;
/// How many changes are scanned to fill one page for a caller with only some subjects.
const MAX_LOOKED_AT: usize = 2000;
/// How many items a change shows in the list, and in its detail.
const FIRST_ITEMS: usize = 3;
const MAX_ITEMS: usize = 500;

#[derive(Deserialize)]
pub struct Cursor {
    before: Option<i64>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Changes {
    changes: Vec<HistoryEntry>,
    next: Option<i64>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct HistoryEntry {
    #[serde(flatten)]
    summary: Summary,
    /// The first few items. Empty for a caller who may not read questions.
    items: Vec<ItemChange>,
    /// The change's position in the order in which changes went live.
    position: Option<i64>,
    terms: usize,
    llm_marks: usize,
    /// How many stored questions got another type in the guard's dry run.
    changed: Option<usize>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ChangeDetail {
    #[serde(flatten)]
    entry: HistoryEntry,
    trial: Option<Comparison>,
}

impl HistoryEntry {
    fn read(
        transaction: &Transaction<'_>,
        change: &Change,
        in_detail: bool,
        call: &Call,
    ) -> store::Result<Self> {
        let mut summary = call.visible_summary(Summary::read(
            transaction,
            change,
            in_detail,
            call.language,
        )?);
        let of_terms = transaction.edit_of(change.id, &terms::key())?;
        let terms = of_terms
            .as_ref()
            .map(ItemChange::of_edit)
            .unwrap_or_default();
        if !terms.is_empty() {
            summary
                .files
                .retain(|file| file.directory.is_some() || file.name != TERMS_FILE);
        }

        let most = if in_detail { MAX_ITEMS } else { FIRST_ITEMS };
        let mut keys = transaction.edited_keys(change.id)?;
        keys.retain(|(key, ..)| matches!(key.kind, Kind::Mark | Kind::Route | Kind::Subject));
        // Show word routes first, and additions before removals, since they are the most informative.
        keys.sort_by_key(|(key, _, is_there)| (key.kind != Kind::Route, !is_there));
        let mut items = Vec::new();
        for (key, ..) in keys.iter().take(most) {
            items.extend(
                transaction
                    .edit_of(change.id, key)?
                    .iter()
                    .flat_map(ItemChange::of_edit),
            );
        }
        // The workbench accepts the LLM's labels in a change of their own, so the first item tells for all.
        let is_llms = change.origin == Origin::Workbench
            && items.first().is_some_and(ItemChange::adds_llm_label);
        let term_count = terms.len();
        items.extend(terms);
        items.truncate(if call.identity.caller.role().is_some() {
            most
        } else {
            0
        });
        Ok(Self {
            llm_marks: if is_llms { summary.marks } else { 0 },
            summary,
            items,
            position: change.position,
            terms: term_count,
            changed: stored_dry_run(change, call).map(|trial| trial.changed + trial.marked),
        })
    }
}

/// The stored dry run. Its counts cover all subjects, so it is hidden from a caller with only some.
fn stored_dry_run(change: &Change, call: &Call) -> Option<Comparison> {
    Comparison::of(change).filter(|_| call.subjects().is_all())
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
                page.changes
                    .push(HistoryEntry::read(transaction, &change, false, &call)?);
            }
            if page.changes.len() == PAGE_LENGTH {
                break;
            }
        }
        Ok(page)
    })?;
    let quotes_marks = |entry: &HistoryEntry| entry.summary.marks > 0 && !entry.items.is_empty();
    if page.changes.iter().any(quotes_marks) {
        call.record_listing("changes")?;
    }
    Ok(Json(page))
}

pub async fn one(call: Call, Path(id): Path<i64>) -> Reply<ChangeDetail> {
    let found = call.service().store.read(|transaction| {
        let change = transaction.change(id)?;
        let (Some(change), true) = (change, is_visible(transaction, id, &call)?) else {
            return Ok(None);
        };
        Ok(Some(ChangeDetail {
            entry: HistoryEntry::read(transaction, &change, true, &call)?,
            trial: stored_dry_run(&change, &call),
        }))
    })?;
    let mut detail = found.ok_or_else(|| Failure::not_found(messages::no_such_revision(id)))?;
    call.record_unless_recent(call.listing("change").with("change", id))?;
    if detail.entry.summary.state == State::Held
        && let Ok(judgement) = call.revise(|revisions| revisions.preview_approval(id))
    {
        detail.trial = visible_dry_run(&judgement, &call)?;
    }
    Ok(Json(detail))
}

//! Drawing audits, and marking them.

use axum::Json;
use axum::extract::Path;
use jiff::Timestamp;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::Reply;
use crate::admin::admission::Form;
use crate::admin::call::Call;
use crate::admin::failure::Failure;
use crate::analysis::{BlindAudit, Period, Score, draw_audit};
use crate::diagnostics::messages;
use crate::question::DecisionId;
use crate::store::{self, Audit, AuditAnswer, SubjectScope, TrailAction, Transaction};

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Audits {
    audits: Vec<Score>,
}

#[derive(Deserialize)]
pub struct Drawing {
    since: Option<Date>,
    until: Option<Date>,
    size: usize,
    subject: Option<String>,
}

#[derive(Deserialize)]
pub struct Marking {
    id: DecisionId,
    mark: AuditAnswer,
}

pub async fn list(call: Call) -> Reply<Audits> {
    let names = &call.runtime().rules.subjects;
    let store = &call.service().store;
    let audits = store.read(|transaction| Score::of_newest(transaction, call.subjects(), names))?;
    Ok(Json(Audits { audits }))
}

pub async fn draw(call: Call, Form(drawing): Form<Drawing>) -> Reply<BlindAudit> {
    call.require_questions()?;
    if call.runtime().settings().store.keep_days == 0 {
        return Err(Failure::conflict(messages::no_questions_kept()));
    }
    let period = Period::new(drawing.since, drawing.until).map_err(Failure::bad_request)?;
    let subjects = match call.subject_id(drawing.subject) {
        Some(id) => SubjectScope::only([id]),
        None => call.subjects().clone(),
    };
    if !call.subjects().covers(&subjects) {
        return Err(Failure::forbidden(messages::outside_own_subjects()));
    }
    let store = &call.service().store;
    call.service().flush_questions();
    let audit = store.read(|transaction| {
        draw_audit(
            transaction,
            &period,
            &subjects,
            drawing.size,
            &call.author(),
        )
    })?;
    let audit = audit.map_err(Failure::bad_request)?;
    let entry = call
        .trail_entry(TrailAction::Audit)
        .with("audit", &audit.name);
    Ok(store.write(|transaction| {
        transaction.add_audit(&audit)?;
        transaction.add_to_trail(&entry.with("size", audit.items.len()))?;
        blind(audit, &call, transaction)
    })?)
}

pub async fn open(call: Call, Path(name): Path<String>) -> Reply<BlindAudit> {
    call.require_questions()?;
    let opened = call.service().store.write(|transaction| {
        let audit = visible_audit(transaction, &name, &call)?;
        audit
            .map(|audit| blind(audit, &call, transaction))
            .transpose()
    })?;
    let opened = opened.ok_or_else(|| Failure::not_found(messages::no_such_audit(&name)))?;
    call.record_unless_recent(call.listing("audit").with("audit", &name))?;
    Ok(opened)
}

pub async fn mark(
    call: Call,
    Path(name): Path<String>,
    Form(marking): Form<Marking>,
) -> Reply<BlindAudit> {
    call.require_questions()?;
    let author = call.author();
    call.service().store.write(|transaction| {
        let Some(mut audit) = visible_audit(transaction, &name, &call)? else {
            return Ok(Err(Failure::not_found(messages::no_such_audit(&name))));
        };
        let Some(position) = audit.items.iter().position(|item| item.id == marking.id) else {
            return Ok(Err(Failure::not_found(messages::not_in_the_audit())));
        };
        let item = &mut audit.items[position];
        if let Some(colleague) = item.marked_by.as_ref().filter(|name| **name != author) {
            return Ok(Err(Failure::conflict(messages::already_marked_by(
                colleague,
            ))));
        }
        item.mark = Some(marking.mark);
        item.marked_by = Some(author);
        item.marked_at = Some(Timestamp::now());
        transaction.save_audit_item(&name, position, item)?;
        let entry = call.trail_entry(TrailAction::Audit).with("audit", &name);
        transaction.add_to_trail(&entry.with("decision", marking.id))?;
        blind(audit, &call, transaction).map(Ok)
    })?
}

fn visible_audit(
    transaction: &Transaction<'_>,
    name: &str,
    call: &Call,
) -> store::Result<Option<Audit>> {
    Ok(transaction
        .audit(name)?
        .filter(|audit| call.subjects().covers(&audit.subjects)))
}

fn blind(
    audit: Audit,
    call: &Call,
    transaction: &Transaction<'_>,
) -> store::Result<Json<BlindAudit>> {
    let marker = call.is_editor().then(|| call.author());
    BlindAudit::open(
        audit,
        marker.as_deref(),
        &call.runtime().rules.subjects,
        transaction,
    )
    .map(Json)
}

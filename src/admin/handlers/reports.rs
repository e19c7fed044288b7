//! The report, and the audits that give it an accuracy.

use axum::Json;
use axum::extract::Path;
use axum::response::{IntoResponse, Response};
use jiff::Timestamp;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::page::HTML;
use super::{Reply, attachment};
use crate::admin::admission::{Form, Query};
use crate::admin::call::Call;
use crate::admin::failure::Failure;
use crate::analysis::{BlindAudit, Period, Score, Usage, draw_audit};
use crate::diagnostics::{Message, messages};
use crate::engine::log_files;
use crate::question::DecisionId;
use crate::store::{self, Audit, AuditAnswer, TrailAction, Transaction};

const WORKBOOK: &str = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";

#[derive(Deserialize)]
pub struct ReportQuery {
    since: Option<Date>,
    until: Option<Date>,
    format: Option<Format>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Format {
    Json,
    Html,
    Xlsx,
}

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
}

#[derive(Deserialize)]
pub struct Marking {
    id: DecisionId,
    mark: AuditAnswer,
}

pub async fn report(
    call: Call,
    Query(ReportQuery {
        since,
        until,
        format,
    }): Query<ReportQuery>,
) -> Result<Response, Failure> {
    let period = Period::new(since, until).map_err(Failure::bad_request)?;
    let runtime = call.runtime();
    call.service().flush_questions();
    let (counts, audits) = call.service().store.read(|transaction| {
        Ok((
            transaction.daily_counts(since, until)?,
            Score::of_newest(transaction, call.subjects())?,
        ))
    })?;
    // A replica that has had no question yet has no file.
    let mut other_logs = runtime.settings().reports.other_logs.clone();
    other_logs.retain(|log| !log_files(log).is_ok_and(|files| files.is_empty()));
    let usage = Usage::gather(
        counts,
        &other_logs,
        period,
        call.subjects(),
        audits,
        &runtime.rules.subjects,
        || {},
    );
    let usage = usage
        .map_err(|error| Failure::conflict(messages::log_unreadable(Message::of_error(&error))))?;
    if matches!(format, Some(Format::Html | Format::Xlsx)) {
        let entry = call
            .trail_entry(TrailAction::Download)
            .with("what", "report");
        call.record(entry.with_any("since", since).with_any("until", until))?;
    }
    Ok(match format {
        None | Some(Format::Json) => Json(usage).into_response(),
        Some(Format::Html) => {
            attachment("intentgate-report.html", HTML, usage.to_html(call.language))
        }
        Some(Format::Xlsx) => {
            let workbook = usage
                .to_workbook(call.language)
                .map_err(Failure::internal)?;
            attachment("intentgate-report.xlsx", WORKBOOK, workbook)
        }
    })
}

pub async fn audits(call: Call) -> Reply<Audits> {
    Ok(Json(Audits {
        audits: call
            .service()
            .store
            .read(|transaction| Score::of_newest(transaction, call.subjects()))?,
    }))
}

pub async fn draw(
    call: Call,
    Form(Drawing { since, until, size }): Form<Drawing>,
) -> Reply<BlindAudit> {
    require_questions(&call)?;
    if call.runtime().settings().store.keep_days == 0 {
        return Err(Failure::conflict(messages::no_questions_kept()));
    }
    let period = Period::new(since, until).map_err(Failure::bad_request)?;
    let store = &call.service().store;
    call.service().flush_questions();
    let audit = store.read(|transaction| {
        draw_audit(transaction, &period, call.subjects(), size, &call.author())
    })?;
    let audit = audit.map_err(Failure::bad_request)?;
    let entry = call
        .trail_entry(TrailAction::Audit)
        .with("audit", &audit.name);
    store.write(|transaction| {
        transaction.add_audit(&audit)?;
        transaction.add_to_trail(&entry.with("size", audit.items.len()))
    })?;
    Ok(blind(audit, &call))
}

pub async fn audit(call: Call, Path(name): Path<String>) -> Reply<BlindAudit> {
    require_questions(&call)?;
    let audit = call
        .service()
        .store
        .read(|transaction| visible_audit(transaction, &name, &call))?;
    let audit = audit.ok_or_else(|| Failure::not_found(messages::no_such_audit(&name)))?;
    call.record_unless_recent(call.listing("audit").with("audit", &name))?;
    Ok(blind(audit, &call))
}

pub async fn mark(
    call: Call,
    Path(name): Path<String>,
    Form(marking): Form<Marking>,
) -> Reply<BlindAudit> {
    require_questions(&call)?;
    let marked = call.service().store.write(|transaction| {
        let Some(mut audit) = visible_audit(transaction, &name, &call)? else {
            return Ok(Err(messages::no_such_audit(&name)));
        };
        let Some((position, item)) = audit
            .items
            .iter_mut()
            .enumerate()
            .find(|(_, item)| item.id == marking.id)
        else {
            return Ok(Err(messages::not_in_the_audit()));
        };
        item.mark = Some(marking.mark);
        item.marked_by = Some(call.author());
        item.marked_at = Some(Timestamp::now());
        transaction.save_audit_item(&name, position, item)?;
        let entry = call.trail_entry(TrailAction::Audit).with("audit", &name);
        transaction.add_to_trail(&entry.with("decision", marking.id))?;
        Ok(Ok(audit))
    })?;
    Ok(blind(marked.map_err(Failure::not_found)?, &call))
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

fn blind(audit: Audit, call: &Call) -> Json<BlindAudit> {
    Json(BlindAudit::new(audit, &call.runtime().rules.subjects))
}

fn require_questions(call: &Call) -> Result<(), Failure> {
    call.shows_questions()
        .then_some(())
        .ok_or_else(|| Failure::conflict(messages::questions_are_hidden()))
}

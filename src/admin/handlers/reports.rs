//! The usage report, as JSON, HTML or a workbook.

use axum::Json;
use axum::response::{IntoResponse, Response};
use jiff::civil::Date;
use serde::Deserialize;

use super::attachment;
use super::page::HTML;
use crate::admin::admission::Query;
use crate::admin::call::Call;
use crate::admin::failure::Failure;
use crate::analysis::{Period, Score, Usage};
use crate::diagnostics::{Message, messages};
use crate::engine::log_files;
use crate::store::TrailAction;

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
            Score::of_newest(transaction, call.subjects(), &runtime.rules.subjects)?,
        ))
    })?;
    // Skip logs that don't exist: a replica has no log file until its first question.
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

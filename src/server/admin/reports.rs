//! The report, and the audits that give it an accuracy.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use jiff::civil::Date;
use serde::Deserialize;
use serde_json::json;
use tracing::warn;

use super::call::Call;
use super::decisions::log_unreadable;
use super::reply::{self, Answer, Failure};
use crate::diagnostics::{Message, messages};
use crate::engine::lines;
use crate::question::DecisionId;
use crate::review::{self, Audit, AuditFolder, Period, Usage};
use crate::settings::Settings;

const MAX_TIME: Duration = Duration::from_secs(45);
const WORKBOOK: &str = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";

pub fn report(call: &Call) -> Answer {
    let format: Option<String> = call.query.get("format")?;
    let runtime = call.runtime();
    let settings = runtime.settings();
    let deadline = Instant::now() + MAX_TIME;
    let in_time = || {
        if Instant::now() > deadline {
            return ControlFlow::Break(());
        }
        ControlFlow::Continue(())
    };
    let usage = Usage::gather(
        &log_files(settings)?,
        call.query.period()?,
        settings,
        &runtime.rules.subjects,
        in_time,
    );
    let usage = usage
        .map_err(|error| Failure::conflict(messages::log_unreadable(Message::of_error(&error))))?;
    match format.as_deref() {
        None | Some("json") => reply::json(&usage),
        Some("html") => reply::download(
            "intentgate-report.html",
            reply::HTML,
            usage.to_html(call.language),
        ),
        Some("xlsx") => {
            let workbook = usage
                .to_workbook(call.language)
                .map_err(Failure::internal)?;
            reply::download("intentgate-report.xlsx", WORKBOOK, workbook)
        }
        Some(_) => Err(Failure::bad_parameter("format")),
    }
}

/// This replica's, and the others'.
fn log_files(settings: &Settings) -> Result<Vec<PathBuf>, Failure> {
    let own = settings.log.decisions.as_ref();
    let own = own.ok_or_else(|| Failure::conflict(messages::no_decision_log()))?;
    let mut logs = lines::files_in(own).map_err(log_unreadable)?;
    for other in &settings.reports.other_logs {
        // A replica that has had no question yet has no file.
        match lines::files_in(other) {
            Ok(files) => logs.extend(files),
            Err(_) => logs.push(other.clone()),
        }
    }
    lines::files(&logs)
        .map_err(|error| Failure::conflict(messages::log_unreadable(Message::of_error(&error))))
}

pub fn audits(call: &Call) -> Answer {
    let scores = AuditFolder::scores(call.runtime().settings(), |fault| warn!("{fault}"));
    reply::json(&json!({"audits": scores}))
}

pub fn draw_audit(call: &Call) -> Answer {
    #[derive(Deserialize)]
    struct Form {
        since: Option<Date>,
        until: Option<Date>,
        size: usize,
    }

    let form: Form = call.json()?;
    let runtime = call.runtime();
    let folder = folder(runtime.settings())?;
    let period = Period::new(form.since, form.until).map_err(Failure::bad_request)?;
    let files = log_files(runtime.settings())?;
    let audit = Audit::draw(
        &files,
        &period,
        form.size,
        &call.author(),
        Instant::now() + MAX_TIME,
    )
    .map_err(Failure::bad_request)?;
    let name = folder.add(&audit).map_err(failure)?;
    reply::json(&audit.to_blind_json(&name, &runtime.rules.subjects))
}

pub fn audit(call: &Call) -> Answer {
    let runtime = call.runtime();
    let audit = folder(runtime.settings())?
        .read(&call.item)
        .map_err(failure)?;
    reply::json(&audit.to_blind_json(&call.item, &runtime.rules.subjects))
}

pub fn mark_audit(call: &Call) -> Answer {
    #[derive(Deserialize)]
    struct Form {
        id: DecisionId,
        mark: review::Answer,
    }

    let form: Form = call.json()?;
    let runtime = call.runtime();
    let mark = |audit: &mut Audit| audit.mark(form.id, form.mark, &call.author());
    let audit = folder(runtime.settings())?
        .change(&call.item, mark)
        .map_err(failure)?;
    reply::json(&audit.to_blind_json(&call.item, &runtime.rules.subjects))
}

fn folder(settings: &Settings) -> Result<AuditFolder<'_>, Failure> {
    if settings.admin.recent_decisions == 0 {
        return Err(Failure::conflict(messages::questions_are_hidden()));
    }
    AuditFolder::of(settings).map_err(Failure::conflict)
}

fn failure(error: anyhow::Error) -> Failure {
    Failure::conflict(Message::of_error(&error))
}

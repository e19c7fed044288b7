//! The health and readiness probes, the metrics and the status.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::response::IntoResponse;
use http::{StatusCode, header};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Serialize;

use super::changes::with_visible_examples;
use crate::admin::App;
use crate::admin::call::Call;
use crate::admin::caller::AccessLevel;
use crate::admin::failure::Failure;
use crate::analysis::Period;
use crate::diagnostics::{DiagnosticJson, Diagnostics};
use crate::engine::{ChatPath, Runtime, ServerState};
use crate::protocol::QueryType;
use crate::reloading::ListedChange;
use crate::revisions::{Comparison, FileChange, Standing, Summary};
use crate::rules::Mark;
use crate::store::{HistoryVersion, Kind, Replica};
use crate::upstreams::UpstreamStatus;

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// `docs/monitoring.md` describes each field.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Status {
    version: &'static str,
    revision: Arc<str>,
    #[cfg_attr(test, ts(type = "string"))]
    loaded_at: Timestamp,
    error: Option<String>,
    diagnostics: Vec<DiagnosticJson>,
    warning: Option<String>,
    last_edit: Option<LastEdit>,
    held: Vec<Summary>,
    may_approve: bool,
    /// An opaque version of the history. It changes whenever a change is added or moves to another state.
    history: String,
    alerts: Vec<AlertStatus>,
    settings: SettingsStatus,
    #[cfg_attr(test, ts(type = "string | null"))]
    certificate_expires: Option<Timestamp>,
    source: Source,
    rules_dirs: Vec<String>,
    modes: Vec<QueryType>,
    examples: usize,
    encoder: Option<EncoderStatus>,
    tests: usize,
    observe: bool,
    rollout: Option<RolloutStatus>,
    chat_paths: Vec<ChatPath>,
    upstreams: Vec<UpstreamStatus>,
    llm: Option<ServerState>,
    redis: Option<ServerState>,
    /// Empty unless the store is in PostgreSQL.
    replicas: Vec<Replica>,
    pid: u32,
    time_zone: String,
    utc_offset_seconds: i32,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct LastEdit {
    #[serde(flatten)]
    comparison: Comparison,
    change: i64,
    revision: String,
    #[cfg_attr(test, ts(type = "string"))]
    time: Timestamp,
    files: Vec<FileChange>,
    held: Option<String>,
    author: Option<String>,
    by: Option<String>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct AlertStatus {
    kind: &'static str,
    message: String,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct SettingsStatus {
    file: Option<String>,
    #[cfg_attr(test, ts(type = "string"))]
    loaded_at: Timestamp,
    error: Option<String>,
    pending_restart: Vec<&'static str>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub enum Source {
    Files,
    BuiltIn,
    State,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct EncoderStatus {
    ready: bool,
    dir: String,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct RolloutStatus {
    subjects: Vec<String>,
    percent: Option<u8>,
}

pub async fn health() -> &'static str {
    "ok\n"
}

pub async fn readiness(State(app): State<Arc<App>>) -> (StatusCode, &'static str) {
    if *app.stopping.borrow() {
        return (StatusCode::SERVICE_UNAVAILABLE, "stopping\n");
    }
    (StatusCode::OK, "ok\n")
}

pub async fn metrics(call: Call) -> Result<impl IntoResponse, Failure> {
    let metrics = &call.service().engine.metrics;
    let upstreams = upstreams(&call.runtime());
    metrics.upstreams(upstreams.iter().map(|one| {
        let address = one.address.as_deref().unwrap_or_default();
        (one.upstream.as_str(), address, one.healthy)
    }));
    Ok((
        [(header::CONTENT_TYPE, OPEN_METRICS)],
        metrics.encode().map_err(Failure::internal)?,
    ))
}

pub async fn status(call: Call) -> Json<Status> {
    let language = call.language;
    // Read the status before the runtime, so that settings reported as loaded are really in effect.
    let of_settings = call.service().settings_status.load_full();
    let of_rules = call.service().rules_status();
    let runtime = call.runtime();
    let settings = runtime.settings();
    let rules = &of_rules.rules;
    let scope = call.subjects();
    let held = of_rules.held.iter().filter(|change| {
        call.identity.caller.meets(AccessLevel::Token) && scope.covers(&change.subjects)
    });
    // The files' diagnostics and the last edit can concern any subject, so only a caller with all sees them.
    let fault = of_rules.fault.as_ref().filter(|_| scope.is_all());
    let fault = fault.map(|fault| call.visible_diagnostics(fault));
    let mut warnings = Diagnostics::default();
    if scope.is_all() {
        warnings = call.visible_diagnostics(&of_rules.warnings);
    }
    let marks = of_rules.content.named(Kind::Mark, "");
    let zone = TimeZone::system();
    let HistoryVersion { lineage, number } = of_rules.version.unwrap_or_default();

    Json(Status {
        version: env!("CARGO_PKG_VERSION"),
        revision: rules.revision.clone(),
        loaded_at: rules.loaded_at,
        error: fault.as_ref().map(|fault| fault.to_text(language)),
        diagnostics: fault.as_ref().unwrap_or(&warnings).to_json(language),
        warning: (!warnings.is_empty()).then(|| warnings.to_text(language)),
        last_edit: of_rules
            .last_edit
            .as_ref()
            .filter(|_| scope.is_all())
            .map(|(change, comparison)| last_edit(change, comparison, &call)),
        held: held
            .map(|change| call.visible_summary(change.in_language(language)))
            .collect(),
        may_approve: call.may_approve,
        history: format!("{lineage:x}-{number}"),
        alerts: Vec::from_iter(of_settings.alerts.iter().map(|alert| AlertStatus {
            kind: alert.kind.label(),
            message: alert.message.text(language).to_owned(),
        })),
        settings: SettingsStatus {
            file: of_settings.file.clone(),
            loaded_at: of_settings.loaded_at,
            error: of_settings.refusal.clone(),
            pending_restart: of_settings.pending_restart.clone(),
        },
        certificate_expires: runtime.identity.as_ref().map(|identity| identity.expires),
        source: match settings.rules.dir[..] {
            _ if of_rules.is_restored && of_rules.fault.is_some() => Source::State,
            [] => Source::BuiltIn,
            _ => Source::Files,
        },
        rules_dirs: settings
            .rules
            .dir
            .iter()
            .map(|dir| dir.display().to_string())
            .collect(),
        modes: rules.modes.clone(),
        examples: match scope.is_all() {
            true => rules.examples.count(),
            false => marks
                .filter(|(key, _)| scope.admits(Mark::subject_in_key(&key.name)))
                .count(),
        },
        encoder: runtime
            .evaluator
            .encoder
            .as_ref()
            .map(|encoder| EncoderStatus {
                ready: encoder.is_ready(),
                dir: encoder.dir().display().to_string(),
            }),
        tests: rules.coverage.tests,
        observe: settings.gateway.observe,
        rollout: settings.rollout.is_partial().then(|| RolloutStatus {
            subjects: settings
                .rollout
                .subjects()
                .iter()
                .filter(|listed| scope.is_all() || scope.admits(rules.subjects.id_of(listed).ok()))
                .cloned()
                .collect(),
            percent: settings.rollout.percent,
        }),
        chat_paths: call.service().engine.traffic_stats.chat_paths(),
        upstreams: upstreams(&runtime),
        llm: runtime.llm_state(),
        redis: runtime.redis_state(),
        replicas: call.service().replicas.load().all.clone(),
        pid: std::process::id(),
        time_zone: Period::zone_name(&zone),
        utc_offset_seconds: zone.to_offset(Timestamp::now()).seconds(),
    })
}

fn last_edit(change: &ListedChange, comparison: &Comparison, call: &Call) -> LastEdit {
    let summary = change.in_language(call.language);
    let is_signed_in = call.identity.caller.meets(AccessLevel::Token);
    // Showing examples writes to the audit trail. Skip them if the store is down, since status must still answer.
    let is_store_usable = call.service().store.database.fault().is_none();
    let with_examples = is_store_usable.then(|| with_visible_examples(comparison, call).ok());
    LastEdit {
        comparison: with_examples
            .flatten()
            .unwrap_or_else(|| comparison.with_examples(0)),
        change: summary.id,
        revision: summary.revision,
        time: summary.time,
        files: summary.files,
        held: summary
            .reason
            .filter(|_| summary.standing == Standing::Held),
        author: summary.author.filter(|_| is_signed_in),
        by: summary.by.filter(|_| is_signed_in),
    }
}

fn upstreams(runtime: &Runtime) -> Vec<UpstreamStatus> {
    runtime
        .upstreams
        .iter()
        .flat_map(|upstreams| upstreams.status())
        .collect()
}

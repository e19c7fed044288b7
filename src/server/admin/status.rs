//! What the server runs with: its status, its metrics and its rules.

use http::StatusCode;
use serde_json::{Value, json};

use super::call::Call;
use super::reply::{self, Answer, Failure};
use crate::engine::{Review, Runtime};
use crate::settings::Settings;
use crate::upstreams::UpstreamStatus;

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub fn metrics(call: &Call) -> Answer {
    let metrics = &call.engine().metrics;
    let upstreams = upstreams(&call.runtime());
    metrics.upstreams(upstreams.iter().map(|one| {
        let address = one.address.as_deref().unwrap_or_default();
        (one.upstream.as_str(), address, one.healthy)
    }));
    let text = metrics.encode().map_err(Failure::internal)?;
    Ok(reply::with_type(StatusCode::OK, OPEN_METRICS, text))
}

pub fn status(call: &Call) -> Answer {
    let engine = call.engine();
    let language = call.language;
    let live = engine.live();
    let status = &live.status;
    let runtime = &live.runtime;
    let settings = runtime.settings();
    let rules = &runtime.rules;

    let source = if status.is_partial {
        "partial"
    } else if status.is_restored {
        "state"
    } else if settings.rules.dir.is_empty() {
        "builtIn"
    } else {
        "files"
    };
    let refusal = status.rules_refusal.as_ref();
    let warnings = Some(&rules.warnings).filter(|warnings| !warnings.is_empty());
    let dirs: Vec<_> = settings
        .rules
        .dir
        .iter()
        .map(|dir| dir.to_string_lossy())
        .collect();
    let mut alerts = Vec::new();
    for alert in &status.alerts {
        alerts.push(json!({"kind": alert.kind.label(), "message": alert.message.text(language)}));
    }
    reply::json(&json!({
        "version": env!("CARGO_PKG_VERSION"),
        "revision": rules.revision,
        "loadedAt": rules.loaded_at,
        "error": refusal.map(|refusal| refusal.to_text(language)),
        "diagnostics": refusal.unwrap_or(&rules.warnings).to_json(language),
        "warning": warnings.map(|warnings| warnings.to_text(language)),
        "lastEdit": status.review.as_ref().map(|review| last_edit(review, settings, call)),
        "alerts": alerts,
        "settings": {
            "file": status.settings_file,
            "loadedAt": status.settings_loaded_at,
            "error": status.settings_refusal,
            "pendingRestart": status.pending_restart,
        },
        "certificateExpires": runtime.identity.as_ref().map(|identity| identity.expires),
        "source": source,
        "rulesDirs": dirs,
        "modes": rules.modes,
        "examples": rules.examples.count(),
        "encoder": encoder(runtime),
        "tests": rules.coverage.tests,
        "observe": settings.gateway.observe,
        "rollout": settings.rollout.is_partial().then(|| json!({
            "subjects": settings.rollout.subjects,
            "percent": settings.rollout.percent,
        })),
        "chatPaths": engine.recent.chat_paths(),
        "upstreams": upstreams(runtime),
        "llm": runtime.llm_state(),
        "redis": runtime.redis_state(),
        "pid": std::process::id(),
    }))
}

fn last_edit(review: &Review, settings: &Settings, call: &Call) -> Value {
    let shows_questions = settings.admin.recent_decisions > 0 && call.caller.role().is_some();
    let mut edit = review.trial.to_json(shows_questions);
    edit["revision"] = json!(review.revision);
    edit["time"] = json!(review.time);
    edit["files"] = json!(review.files);
    edit["held"] = json!(review.hold.as_ref().map(|cause| cause.text(call.language)));
    edit["pageMayApprove"] = json!(call.may_approve);
    edit["author"] = json!(review.author);
    edit["by"] = json!(
        review
            .approval
            .as_ref()
            .and_then(|approval| approval.by.as_ref())
    );
    edit
}

fn encoder(runtime: &Runtime) -> Option<Value> {
    let encoder = runtime.evaluator.encoder.as_ref()?;
    Some(json!({"ready": encoder.is_ready(), "dir": encoder.dir().to_string_lossy()}))
}

fn upstreams(runtime: &Runtime) -> Vec<UpstreamStatus> {
    match &runtime.upstreams {
        Some(upstreams) => upstreams.status(),
        None => Vec::new(),
    }
}

/// The text of each rule file that is serving.
pub fn sources(call: &Call) -> Answer {
    let rules = &call.runtime().rules;
    let mut files = Vec::new();
    for (file, source) in rules.file_names().iter().zip(rules.program().sources()) {
        files.push(json!({"file": file, "text": source.text}));
    }
    reply::json(&json!({"revision": rules.revision, "files": files}))
}

//! What the server runs with, as JSON.

use serde_json::{Value, json};

use crate::diagnostics::Language;
use crate::engine::{Engine, Review, Runtime};
use crate::settings::Settings;
use crate::upstreams::UpstreamStatus;

pub fn status(engine: &Engine, language: Language) -> Value {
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
    json!({
        "version": env!("CARGO_PKG_VERSION"),
        "revision": rules.revision,
        "loadedAt": rules.loaded_at,
        "error": refusal.map(|refusal| refusal.to_text(language)),
        "diagnostics": refusal.unwrap_or(&rules.warnings).to_json(language),
        "warning": warnings.map(|warnings| warnings.to_text(language)),
        "lastEdit": status.review.as_ref().map(|review| last_edit(review, settings, language)),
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
    })
}

fn last_edit(review: &Review, settings: &Settings, language: Language) -> Value {
    let trial = &review.trial;
    let mut changes = Vec::new();
    for ((from, to), questions) in &trial.changes {
        changes.push(json!({"from": from, "to": to, "questions": questions}));
    }
    let shows_questions = settings.admin.recent_decisions > 0;
    json!({
        "revision": review.revision,
        "time": review.time,
        "files": review.files,
        "held": review.hold.as_ref().map(|cause| cause.text(language)),
        "pageMayApprove": super::approval::is_allowed(settings),
        "by": review.approval.as_ref().and_then(|approval| approval.by.as_ref()),
        "questions": trial.questions,
        "changed": trial.changed(),
        "share": trial.share(),
        "changes": changes,
        "examples": if shows_questions { trial.examples.as_slice() } else { &[] },
    })
}

fn encoder(runtime: &Runtime) -> Option<Value> {
    let encoder = runtime.evaluator.encoder.as_ref()?;
    Some(json!({"ready": encoder.is_ready(), "examplesToLearn": encoder.examples_to_learn()}))
}

pub fn upstreams(runtime: &Runtime) -> Vec<UpstreamStatus> {
    match &runtime.upstreams {
        Some(upstreams) => upstreams.status(),
        None => Vec::new(),
    }
}

/// The text of each rule file that is serving.
pub fn sources(engine: &Engine) -> Value {
    let rules = &engine.runtime().rules;
    let mut files = Vec::new();
    for (file, source) in rules.file_names().iter().zip(rules.program().sources()) {
        files.push(json!({"file": file, "text": source.text}));
    }
    json!({"revision": rules.revision, "files": files})
}

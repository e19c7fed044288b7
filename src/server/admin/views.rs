//! The JSON that the admin listener serves.

use serde_json::{Value, json};

use crate::decide::explain::{Explanation, explain};
use crate::decide::{Decider, Record};
use crate::rules::RuleSet;
use crate::server::router::Router;
use crate::server::upstreams::Upstreams;
use crate::text::clip;

const MAX_LISTED_QUESTION_BYTES: usize = 600;

pub fn status(router: &Router, upstreams: Option<&Upstreams>) -> Value {
    let live = &router.decider.rules;
    let current = live.current();
    let rules = &current.rules;
    let source = match (current.restored, live.dirs.is_empty()) {
        (true, _) => "state",
        (false, true) => "builtIn",
        (false, false) => "files",
    };
    json!({
        "version": env!("CARGO_PKG_VERSION"),
        "revision": rules.revision,
        "loadedAt": rules.loaded_at,
        "error": current.refusal.as_ref().map(ToString::to_string),
        "diagnostics": current.refusal.as_ref().unwrap_or(&rules.warnings),
        "warning": (!rules.warnings.is_empty()).then(|| rules.warnings.to_string()),
        "source": source,
        "rulesDirs": live.dirs.iter().map(|dir| dir.to_string_lossy()).collect::<Vec<_>>(),
        "modes": rules.modes,
        "examples": rules.examples.count,
        "tests": rules.coverage.tests,
        "observe": router.decider.observe,
        "chatPaths": router.chat_paths.seen(),
        "upstreams": upstreams.map(Upstreams::status).unwrap_or_default(),
    })
}

pub fn sources(rules: &RuleSet) -> Value {
    let files = rules.file_names().iter().zip(rules.program().sources());
    let files: Vec<_> = files
        .map(|(file, source)| json!({"file": file, "text": source.text}))
        .collect();
    json!({"revision": rules.revision, "files": files})
}

pub fn recent(decider: &Decider) -> Value {
    let rules = decider.rules.rules();
    let decisions: Vec<_> = decider
        .recent
        .records()
        .iter()
        .map(|record| decision(record, &rules))
        .collect();
    json!({
        "enabled": decider.recent.is_on(),
        "revision": rules.revision,
        "decisions": decisions,
        "subjects": decider.recent.subjects(),
    })
}

/// A decision as it was made, and as the live rules would make it if they are newer.
fn decision(record: &Record, rules: &RuleSet) -> Value {
    let request = record.request();
    let now = (record.revision != rules.revision).then(|| {
        let outcome = rules.decide_offline(&request, &mut record.context.clone());
        json!({
            "type": outcome.kind,
            "decidedBy": outcome.site.map(|site| rules.locate(site)),
            "lacksLlmAnswer": outcome.read_llm && record.context.llm.is_none(),
        })
    });
    json!({
        "id": record.id,
        "time": record.time,
        "entry": record.context.entry,
        "question": clip(&request.query, MAX_LISTED_QUESTION_BYTES),
        "incoming": record.incoming,
        "type": record.kind,
        "decidedBy": record.location,
        "revision": record.revision,
        "now": now,
    })
}

/// Explains a recent decision under the live rules, with the history and LLM answer that it had.
pub fn explain_recent(decider: &Decider, id: &str) -> Option<Explanation> {
    let record = decider
        .recent
        .records()
        .into_iter()
        .find(|record| record.id.to_string() == id)?;
    Some(explain(
        &decider.rules.rules(),
        &record.request(),
        record.context.clone(),
    ))
}

//! The workbench's list of recent decisions. The page asks for it every second, so each row is
//! worked out once for each load of the rules.

use std::time::{Duration, Instant};

use foldhash::HashMap;
use jiff::Timestamp;
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::engine::{Engine, Record};
use crate::question::{DecisionId, Question};
use crate::rules::RuleSet;
use crate::text::clip;

const MAX_LISTED_QUESTION_BYTES: usize = 600;
/// Rows that there is no time for are left to the next request.
const MAX_TIME: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct RecentView {
    known: Mutex<KnownRows>,
}

#[derive(Default)]
struct KnownRows {
    /// When the rules that these rows were worked out with were loaded.
    rules_loaded_at: Timestamp,
    by_id: HashMap<DecisionId, Value>,
}

impl RecentView {
    pub fn list(&self, engine: &Engine) -> Value {
        let runtime = engine.runtime();
        let rules = &runtime.rules;
        let mut known = self.known.lock();
        let mut earlier = std::mem::take(&mut known.by_id);
        if known.rules_loaded_at != rules.loaded_at {
            known.rules_loaded_at = rules.loaded_at;
            earlier.clear();
        }

        let deadline = Instant::now() + MAX_TIME;
        let mut decisions = Vec::new();
        for record in engine.recent.records() {
            let row = match earlier.remove(&record.id) {
                Some(row) => row,
                None if Instant::now() < deadline => row(&record, rules),
                None => continue,
            };
            decisions.push(row.clone());
            known.by_id.insert(record.id, row);
        }
        let mut subjects = Vec::new();
        for seen in engine.recent.subjects() {
            let name = rules.subjects.name_of(&seen.id);
            subjects.push(
                json!({"id": seen.id, "name": name, "sample": seen.sample, "count": seen.count}),
            );
        }
        json!({
            "enabled": runtime.settings().admin.recent_decisions > 0,
            "revision": rules.revision,
            "decisions": decisions,
            "subjects": subjects,
        })
    }
}

/// A decision as it was made, and as the live rules would make it if they are newer.
fn row(record: &Record, rules: &RuleSet) -> Value {
    let question = Question::from(record.request());
    let mut now = Value::Null;
    if record.revision != rules.revision {
        let outcome = rules.decide_offline(&question, &mut record.context.clone());
        now = json!({
            "type": outcome.kind,
            "decidedBy": outcome.site.map(|site| rules.locate(site)),
            "lacksLlmAnswer": outcome.read_llm && record.context.llm.is_none(),
        });
    }
    json!({
        "id": record.id,
        "time": record.time,
        "entry": record.context.entry,
        "question": clip(question.text(), MAX_LISTED_QUESTION_BYTES),
        "incoming": record.incoming,
        "observed": record.observed,
        "type": record.kind,
        "decidedBy": record.location,
        "revision": record.revision,
        "now": now,
    })
}

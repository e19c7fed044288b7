//! The workbench's list of recent decisions. The page asks for it every second, so each row is
//! worked out once for each load of the rules.

use std::time::{Duration, Instant};

use foldhash::HashMap;
use jiff::Timestamp;
use parking_lot::{Mutex, MutexGuard};
use serde_json::{Value, json};

use super::call::Call;
use super::decisions;
use super::reply::{self, Answer};
use crate::engine::{Engine, Record, Replay};
use crate::question::{Context, DecisionId, Question};
use crate::rules::RuleSet;

/// Rows that there is no time for are left to the next request, and are not decided again.
const MAX_TIME: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct RecentView {
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    /// When the rules that all this was worked out with were loaded.
    rules_loaded_at: Timestamp,
    rows: HashMap<DecisionId, Value>,
    /// What those rules make of each decision that other rules made.
    replayed: HashMap<DecisionId, Replayed>,
}

struct Replayed {
    now: Value,
    /// With the history that it would have had.
    context: Context,
}

impl RecentView {
    /// A decision's context, with the types that the live rules would have given its earlier turns.
    pub fn context_now(&self, record: &Record, engine: &Engine, rules: &RuleSet) -> Context {
        let known = self.known(engine, rules);
        let replayed = known.replayed.get(&record.id);
        replayed
            .map_or(&record.context, |replayed| &replayed.context)
            .clone()
    }

    fn known(&self, engine: &Engine, rules: &RuleSet) -> MutexGuard<'_, Known> {
        let mut known = self.known.lock();
        if known.rules_loaded_at != rules.loaded_at {
            *known = Known {
                rules_loaded_at: rules.loaded_at,
                rows: HashMap::default(),
                replayed: replay(engine, rules),
            };
        }
        known
    }
}

fn replay(engine: &Engine, rules: &RuleSet) -> HashMap<DecisionId, Replayed> {
    let deadline = Instant::now() + MAX_TIME;
    let mut replay = Replay::new(rules, &rules.modes);
    let mut replayed = HashMap::default();
    for record in engine.recent.records().iter().rev() {
        if record.revision == rules.revision || Instant::now() > deadline {
            continue;
        }
        let mut context = record.context.clone();
        let (outcome, _) = replay.decide(
            record.id,
            record.kind,
            &record.request().into(),
            &mut context,
        );
        let now = json!({
            "type": outcome.kind,
            "decidedBy": outcome.site.map(|site| rules.locate(site)),
            "lacksLlmAnswer": outcome.read_llm && record.context.llm.is_none(),
        });
        replayed.insert(record.id, Replayed { now, context });
    }
    replayed
}

pub fn list(call: &Call) -> Answer {
    let engine = call.engine();
    let runtime = call.runtime();
    let rules = &runtime.rules;
    let mut known = call.shared.recent.known(engine, rules);
    let mut earlier = std::mem::take(&mut known.rows);
    let deadline = Instant::now() + MAX_TIME;
    let mut rows = Vec::new();
    for record in engine
        .recent
        .records()
        .iter()
        .filter(|record| !record.is_echo)
    {
        let mut row = match earlier.remove(&record.id) {
            Some(row) => row,
            None if Instant::now() < deadline => {
                decisions::row(record, &record.request().into(), None, rules)
            }
            None => continue,
        };
        if let Some(replayed) = known.replayed.get(&record.id) {
            row["now"] = replayed.now.clone();
        }
        rows.push(row.clone());
        known.rows.insert(record.id, row);
    }
    let mut subjects = Vec::new();
    for seen in engine.recent.subjects() {
        let cells = match &seen.first {
            Some(record) => decisions::cells_of(record, &Question::from(record.request())),
            None => json!({"query": seen.sample, "sentence.subjectId": seen.id}),
        };
        let name = rules.subjects.name_of(&seen.id);
        subjects.push(json!({"id": seen.id, "name": name, "sample": seen.sample, "count": seen.count, "cells": cells}));
    }
    reply::json(&json!({
        "enabled": runtime.settings().admin.recent_decisions > 0,
        "hasLog": runtime.settings().log.decisions.is_some(),
        "revision": rules.revision,
        "decisions": rows,
        "subjects": subjects,
    }))
}

//! What an edit would do to recent questions.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use foldhash::HashSet;
use serde::Serialize;
use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64;

use super::traffic::Sample;
use crate::diagnostics::{Localize, Message, messages};
use crate::engine::Replay;
use crate::protocol::QueryType;
use crate::question::Question;
use crate::rules::{Location, RuleSet};
use crate::settings::Settings;
use crate::text::{clip, less_end_punctuation};

/// The edit waits for its trial, and later edits wait for it.
const MAX_TIME: Duration = Duration::from_secs(5);
const MAX_EXAMPLE_BYTES: usize = 300;

#[derive(Clone, Default)]
pub struct Trial {
    /// How many distinct questions were tried.
    pub questions: usize,
    /// How many of them change, by their type under the old rules and under the new.
    pub changes: BTreeMap<(QueryType, QueryType), usize>,
    /// The first few that change.
    pub examples: Vec<ChangedQuestion>,
    pub ran_out_of_time: bool,
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ChangedQuestion {
    question: String,
    from: QueryType,
    to: QueryType,
    decided_by: Option<Location>,
}

impl Trial {
    /// Both sets of rules decide afresh, so that only this edit's doing counts.
    pub fn run(samples: &[Sample], old: &RuleSet, new: &RuleSet, max_examples: usize) -> Self {
        let deadline = Instant::now() + MAX_TIME;
        let mut replays = [Replay::new(old, &new.modes), Replay::new(new, &new.modes)];
        let mut trial = Self::default();
        let mut tried = HashSet::default();
        let mut changed = HashSet::default();
        for Sample {
            id,
            earlier,
            record,
            ..
        } in samples
        {
            if Instant::now() > deadline {
                trial.ran_out_of_time = true;
                break;
            }
            let question = Question::from(record.request());
            let mut context = record.context.clone();
            for (turn, id) in context.history.iter_mut().zip(earlier) {
                turn.id = *id;
            }
            let [before, after] = replays.each_mut().map(|replay| {
                replay
                    .decide(*id, record.kind, &question, &mut context.clone())
                    .0
            });
            let key = xxh3_64(less_end_punctuation(question.folded()).as_bytes());
            tried.insert(key);
            if before.kind == after.kind || !changed.insert(key) {
                continue;
            }
            *trial.changes.entry((before.kind, after.kind)).or_default() += 1;
            if trial.examples.len() < max_examples {
                trial.examples.push(ChangedQuestion {
                    question: clip(question.text(), MAX_EXAMPLE_BYTES).to_owned(),
                    from: before.kind,
                    to: after.kind,
                    decided_by: after.site.map(|site| new.locate(site)),
                });
            }
        }
        trial.questions = tried.len();
        trial
    }

    /// Whether there were enough questions for its result to count.
    pub fn is_judged(&self, settings: &Settings) -> bool {
        self.questions >= settings.rules.min_questions || self.ran_out_of_time
    }

    /// Something to say if it changes more than `rules.max_change`.
    pub fn excess(&self, settings: &Settings) -> Option<Message> {
        let max_change = settings.rules.max_change?;
        let is_too_much = self.is_judged(settings) && self.share() > max_change;
        is_too_much.then(|| messages::changes_too_much(percent(max_change)))
    }

    pub fn to_json(&self, with_examples: bool) -> Value {
        let mut changes = Vec::new();
        for ((from, to), questions) in &self.changes {
            changes.push(json!({"from": from, "to": to, "questions": questions}));
        }
        json!({
            "questions": self.questions,
            "changed": self.changed(),
            "share": self.share(),
            "changes": changes,
            "examples": if with_examples { self.examples.as_slice() } else { &[] },
        })
    }

    pub fn changed(&self) -> usize {
        self.changes.values().sum()
    }

    pub fn share(&self) -> f64 {
        self.changed() as f64 / self.questions.max(1) as f64
    }

    /// It quotes no question, so it may be logged.
    pub fn summary(&self) -> Message {
        let changes = Message::new(|language| {
            let describe = |((from, to), count): (&(QueryType, QueryType), &usize)| {
                format!(
                    "{} → {} × {count}",
                    from.localize(language),
                    to.localize(language)
                )
            };
            self.changes
                .iter()
                .map(describe)
                .collect::<Vec<_>>()
                .join(", ")
        });
        match self.changed() {
            0 => messages::changes_nothing(self.questions),
            changed => {
                messages::changes_questions(changed, self.questions, percent(self.share()), changes)
            }
        }
    }
}

fn percent(share: f64) -> String {
    format!("{}%", (share * 1000.0).round() / 10.0)
}

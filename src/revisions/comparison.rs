//! Replays the same questions under two revisions, and compares the outcomes. This is the guard's dry run.

use std::collections::BTreeMap;
use std::time::Instant;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::diagnostics::{Localize, Message, messages};
use crate::engine::{EncoderService, Replayer};
use crate::protocol::QueryType;
use crate::question::{DecisionId, EncoderAnswer, Label, Turn};
use crate::rules::{Location, QuestionScope, RuleSet, question_key};
use crate::store::Sample;
use crate::text::clip;

const MAX_EXAMPLE_BYTES: usize = 300;
const MONITORING_PROBE_SHARE: f64 = 0.2;

/// The outcome of one sample under one revision.
pub struct Decided {
    kind: QueryType,
    decided_by: Option<Location>,
    /// The label of the person's mark that applies to the sample. The LLM's marks are left out: nobody has reviewed
    /// them, so the guard counts their effects as changes.
    mark: Option<Label>,
}

/// The result of a dry run. Only its counts are stored: the example questions exist only in memory.
#[derive(Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Comparison {
    /// How many distinct questions were tried, and how many of them change.
    pub questions: usize,
    pub changed: usize,
    pub share: f64,
    /// Questions whose type changes because their own mark does. They aren't counted in `changed`.
    pub marked: usize,
    pub changes: Vec<TypeChange>,
    pub examples: Vec<ChangedQuestion>,
    /// The indexes of the samples counted in `changed`, in ascending order.
    #[serde(skip)]
    pub(super) changed_samples: Vec<usize>,
}

#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct TypeChange {
    pub from: QueryType,
    pub to: QueryType,
    pub questions: usize,
}

#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct ChangedQuestion {
    question: String,
    from: QueryType,
    to: QueryType,
    #[serde(skip_deserializing)]
    decided_by: Option<Location>,
}

/// The size of a group, and how many of its members change type.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub all: usize,
    pub changed: usize,
}

impl Tally {
    pub fn share(self) -> f64 {
        self.changed as f64 / self.all.max(1) as f64
    }
}

impl Decided {
    /// Decides every sample, or without `rules` returns the recorded outcomes. Returns `None` past the deadline.
    pub fn all(
        samples: &[Sample],
        rules: Option<&RuleSet>,
        encoder: Option<&EncoderService>,
        deadline: Instant,
    ) -> Option<Vec<Self>> {
        let Some(rules) = rules else {
            return Some(samples.iter().map(Self::as_recorded).collect());
        };
        let mut replay = Replayer::new(rules, encoder);
        let decide = |Sample {
                          record, question, ..
                      }: &Sample| {
            let mut context = record.context.clone();
            if encoder.is_none() {
                context.encoder = EncoderAnswer::Off;
            }
            // A sample represents many decisions, so link a follow-up to its earlier turn by text and not by id.
            let subject = question.request().subject_id.as_deref();
            let id_of = |text: &str| {
                DecisionId(xxh3_64(
                    format!("{subject:?}{}", Turn::clip(text)).as_bytes(),
                ))
            };
            for turn in &mut context.history {
                turn.id = id_of(&turn.question);
            }
            let (outcome, _) =
                replay.decide(id_of(question.text()), record.kind, question, &mut context);
            let scope = QuestionScope::new(rules, question, &context);
            (Instant::now() < deadline).then(|| Self {
                kind: outcome.kind,
                decided_by: outcome.site.map(|site| rules.locate(site)),
                mark: scope
                    .example()
                    .filter(|found| found.is_mark)
                    .map(|found| found.label),
            })
        };
        samples.iter().map(decide).collect()
    }

    fn as_recorded(sample: &Sample) -> Self {
        Self {
            kind: sample.record.kind,
            decided_by: None,
            mark: None,
        }
    }
}

impl Comparison {
    pub fn new(samples: &[Sample], before: &[Decided], after: &[Decided]) -> Self {
        let mut comparison = Self::default();
        let mut changes = BTreeMap::<_, usize>::new();
        let [mut tried, mut changed, mut marked] = [(); 3].map(|()| HashSet::default());
        for (position, (sample, (old, new))) in
            samples.iter().zip(before.iter().zip(after)).enumerate()
        {
            let key = question_key(&sample.question);
            tried.insert(key);
            if old.kind == new.kind {
                continue;
            }
            let is_as_marked = new
                .mark
                .is_none_or(|label| label.or(sample.record.incoming) == new.kind);
            let is_listed = changed.contains(&key) || marked.contains(&key);
            if old.mark != new.mark && is_as_marked {
                marked.insert(key);
            } else {
                comparison.changed_samples.push(position);
                *changes.entry((old.kind, new.kind)).or_default() +=
                    usize::from(changed.insert(key));
            }
            if !is_listed {
                comparison.examples.push(ChangedQuestion {
                    question: clip(sample.question.text(), MAX_EXAMPLE_BYTES).to_owned(),
                    from: old.kind,
                    to: new.kind,
                    decided_by: new.decided_by.clone(),
                });
            }
        }
        changes.retain(|_, questions| *questions > 0);
        let describe = |((from, to), questions)| TypeChange {
            from,
            to,
            questions,
        };
        Self {
            questions: tried.len(),
            changed: changed.len(),
            share: changed.len() as f64 / tried.len().max(1) as f64,
            marked: marked.difference(&changed).count(),
            changes: changes.into_iter().map(describe).collect(),
            ..comparison
        }
    }

    /// For each group, how many distinct members it has, and how many of those change.
    pub(super) fn tally<'s, Group: Ord>(
        &self,
        samples: &'s [Sample],
        group_and_member: impl Fn(&'s Sample) -> (Group, u64),
    ) -> BTreeMap<Group, Tally> {
        let mut groups = BTreeMap::<Group, HashMap<u64, bool>>::new();
        for (position, sample) in samples.iter().enumerate() {
            let (group, member) = group_and_member(sample);
            let is_changed = groups.entry(group).or_default().entry(member).or_default();
            *is_changed |= self.changed_samples.binary_search(&position).is_ok();
        }
        let tally = |members: HashMap<u64, bool>| Tally {
            all: members.len(),
            changed: members.values().filter(|is_changed| **is_changed).count(),
        };
        groups
            .into_iter()
            .map(|(group, members)| (group, tally(members)))
            .collect()
    }

    /// Weights each question by how often it was asked. An unchanged question with over [`MONITORING_PROBE_SHARE`] of the traffic
    /// is left out as a monitoring probe.
    pub(super) fn traffic(&self, samples: &[Sample]) -> Tally {
        let total: usize = samples.iter().map(|sample| sample.times_asked).sum();
        let mut traffic = Tally::default();
        for (position, sample) in samples.iter().enumerate() {
            if self.changed_samples.binary_search(&position).is_ok() {
                traffic.changed += sample.times_asked;
            } else if sample.times_asked as f64 > total as f64 * MONITORING_PROBE_SHARE {
                continue;
            }
            traffic.all += sample.times_asked;
        }
        traffic
    }

    pub(super) fn among_first(&self, count: usize) -> Tally {
        Tally {
            all: count,
            changed: self
                .changed_samples
                .partition_point(|position| *position < count),
        }
    }

    pub fn with_examples(&self, most: usize) -> Self {
        let mut shorter = self.clone();
        shorter.examples.truncate(most);
        shorter
    }

    /// A one-line summary. It quotes no question, so it may be logged.
    pub fn summary(&self) -> Message {
        let changes = Message::new(|language| {
            let describe = |TypeChange {
                                from,
                                to,
                                questions,
                            }: &TypeChange| {
                format!(
                    "{} → {} × {questions}",
                    from.localize(language),
                    to.localize(language)
                )
            };
            Vec::from_iter(self.changes.iter().map(describe)).join(", ")
        });
        let others = match self.changed {
            0 => messages::changes_nothing(self.questions),
            changed => {
                messages::changes_questions(changed, self.questions, percent(self.share), changes)
            }
        };
        match self.marked {
            0 => others,
            marked => messages::apart_from_marked(marked, others),
        }
    }
}

pub fn percent(share: f64) -> String {
    format!("{}%", (share * 1000.0).round() / 10.0)
}

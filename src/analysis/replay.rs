//! Replays one past decision, and describes how its outcome differs.

use super::changes::{Caveats, ReplayedChange};
use crate::engine;
use crate::question::{Label, LlmAnswer, Question};
use crate::rules::{RuleSet, Subject};
use crate::settings::Settings;
use crate::store::Record;

pub struct Replay<'a> {
    replay: engine::Replayer<'a>,
    has_llm: bool,
    has_encoder: bool,
}

pub struct Replayed {
    pub change: ReplayedChange,
    pub caveats: Caveats,
    /// The label that matches the replayed outcome, for an exported table.
    pub label: Label,
    /// The model's confidence, if the rules read its guess.
    pub confidence: Option<f64>,
    pub subject: Option<Subject>,
}

impl<'a> Replay<'a> {
    pub fn new(rules: &'a RuleSet, settings: &Settings) -> Self {
        Self {
            replay: engine::Replayer::new(rules, None),
            has_llm: settings.llm.url.is_some(),
            has_encoder: settings.model.dir_in_use().is_some(),
        }
    }

    /// Updates `record` to have the conversation that it would have had under these rules.
    pub fn decide(&mut self, record: &mut Record, question: &Question) -> Replayed {
        let lacks_answer = match record.context.llm {
            None => true,
            Some(answer) => self.has_llm && answer == LlmAnswer::OFF,
        };
        let rules = self.replay.rules;
        let (outcome, follows_a_change) =
            self.replay
                .decide(record.id, record.kind, question, &mut record.context);
        let change = ReplayedChange {
            question: question.text().to_owned(),
            from: record.kind,
            to: outcome.kind,
            old: record.location.clone(),
            new: outcome.site.map(|site| rules.locate(site)),
        };
        let lacks_verdict = self.has_encoder && record.context.encoder.is_off();
        let caveats = Caveats {
            lacks_encoder_answer: usize::from(outcome.wanted_encoder && lacks_verdict),
            lacks_llm_answer: usize::from(outcome.read_llm && lacks_answer),
            follows_changed_turn: usize::from(outcome.read_history && follows_a_change),
        };
        let label = if outcome.wrote_none {
            Label::None
        } else {
            Label::Type(outcome.kind)
        };
        Replayed {
            change,
            caveats,
            label,
            confidence: outcome.confidence,
            subject: rules
                .subjects
                .describe(question.request().subject_id.as_deref()),
        }
    }
}

//! Decides logged questions again, with each changed turn carried on to its follow-ups.

use std::num::NonZeroUsize;

use lru::LruCache;

use super::changes::{Caveats, Change};
use crate::engine::LogLine;
use crate::protocol::QueryType;
use crate::question::{DecisionId, Label, LlmAnswer, Question};
use crate::rules::RuleSet;
use crate::settings::Settings;

/// How many changed decisions are remembered, for the follow-ups that lean on them.
const MAX_CHANGED_TURNS: NonZeroUsize = NonZeroUsize::new(300_000).unwrap();

pub struct Replay<'a> {
    rules: &'a RuleSet,
    has_llm: bool,
    has_encoder: bool,
    /// The new types of earlier decisions.
    changed: LruCache<DecisionId, QueryType>,
}

pub struct Replayed {
    pub change: Change,
    pub caveats: Caveats,
    /// What a table would have to expect of this question.
    pub label: Label,
}

impl<'a> Replay<'a> {
    pub fn new(rules: &'a RuleSet, settings: &Settings) -> Self {
        Self {
            rules,
            has_llm: settings.llm.url.is_some(),
            has_encoder: settings.model.dir.is_some(),
            changed: LruCache::sparse(MAX_CHANGED_TURNS),
        }
    }

    /// Leaves `line` with the history that it would have had under these rules.
    pub fn decide<R>(&mut self, line: &mut LogLine<R>, question: &Question) -> Replayed {
        let mut follows_a_change = false;
        for turn in &mut line.context.history {
            if let Some(kind) = self.changed.get(&turn.id) {
                turn.kind = *kind;
                follows_a_change = true;
            }
        }
        let lacks_answer = match line.context.llm {
            None => true,
            Some(answer) => self.has_llm && answer == LlmAnswer::OFF,
        };
        let outcome = self.rules.decide_offline(question, &mut line.context);
        if outcome.kind != line.kind {
            self.changed.put(line.id, outcome.kind);
        }
        let change = Change {
            question: question.text().to_owned(),
            from: line.kind,
            to: outcome.kind,
            old: line.location(),
            new: outcome.site.map(|site| self.rules.locate(site)),
        };
        let lacks_verdict = self.has_encoder && line.context.encoder.is_off();
        let caveats = Caveats {
            lacks_encoder_answer: usize::from(outcome.read_guess && lacks_verdict),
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
        }
    }
}

//! Decides past questions again, with each changed turn carried on to its follow-ups.

use std::num::NonZeroUsize;

use lru::LruCache;

use super::EncoderService;
use crate::protocol::QueryType;
use crate::question::{Context, DecisionId, Question};
use crate::rules::{Outcome, RuleSet};

/// How many changed decisions are remembered, for the follow-ups that lean on them.
const MAX_CHANGED_TURNS: NonZeroUsize = NonZeroUsize::new(300_000).unwrap();

pub struct Replayer<'a> {
    pub rules: &'a RuleSet,
    encoder: Option<&'a EncoderService>,
    /// The new types of earlier decisions.
    changed: LruCache<DecisionId, QueryType>,
}

impl<'a> Replayer<'a> {
    /// With an encoder, it is asked where these rules want an answer that wasn't recorded.
    pub fn new(rules: &'a RuleSet, encoder: Option<&'a EncoderService>) -> Self {
        Self {
            rules,
            encoder,
            changed: LruCache::sparse(MAX_CHANGED_TURNS),
        }
    }

    /// Leaves `context` with the history that it would have had under these rules, and also returns
    /// whether that is another than it had.
    pub fn decide(
        &mut self,
        id: DecisionId,
        logged: QueryType,
        question: &Question,
        context: &mut Context,
    ) -> (Outcome, bool) {
        let mut follows_a_change = false;
        for turn in &mut context.history {
            if let Some(kind) = self.changed.get(&turn.id) {
                turn.kind = *kind;
                follows_a_change = true;
            }
        }
        let mut outcome = self.rules.decide_offline(question, context);
        if let Some(encoder) = self.encoder
            && outcome.wanted_encoder
            && context.encoder.scores().is_none()
        {
            context.encoder = encoder.ask_and_wait(question);
            outcome = self.rules.decide_offline(question, context);
        }
        if outcome.kind != logged {
            self.changed.put(id, outcome.kind);
        }
        (outcome, follows_a_change)
    }
}

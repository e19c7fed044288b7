//! The guess that rules read: a question's [`Scores`], combined with priors from the previous turn and the user's pick.

use serde::Serialize;

use super::scores::{CLASSES, rounded};
use super::{Class, Scores};
use crate::protocol::QueryType;

/// Without an earlier turn, a few bare words are more likely a terse question than a follow-up.
const FOLLOW_UP_ODDS_AT_A_START: f32 = 0.2;
/// A conversation stays in its mode more often than it leaves it.
const SAME_TYPE_ODDS: f32 = 3.0;
/// Follow-ups are far more common after a turn than they are among the training examples.
const FOLLOW_UP_ODDS_AFTER_A_TURN: f32 = 50.0;
/// How many times more likely the words must make another type, to overrule a pick of 问思路 or 问知识.
const PICK_ODDS: f32 = 70.0;

/// What is known of a question besides its words.
#[derive(Clone, Copy, Debug, Default)]
pub struct Situation {
    /// The type of the turn before.
    pub previous: Option<QueryType>,
    pub pick: Pick,
    pub retry: Option<Retry>,
}

/// The user's pick, classified by how much it reveals about their intent.
#[derive(Clone, Copy, Debug, Default)]
pub enum Pick {
    /// 问数据, which most users never change.
    #[default]
    Default,
    /// A non-default pick, which may be deliberate or left over from an earlier question.
    Standing(QueryType),
    /// A non-default pick with a question that only names something, so that the pick is the only evidence.
    WithBareTerm(QueryType),
    /// A pick that the user has just changed.
    Changed(QueryType),
}

/// The same question again, with no new pick.
#[derive(Clone, Copy, Debug)]
pub struct Retry {
    /// The type that the question got last time.
    pub kind: QueryType,
    /// Whether this is the second try, straight after the first.
    pub is_first_in_a_row: bool,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Guess {
    /// The likeliest of the three types.
    #[serde(rename = "type")]
    pub kind: QueryType,
    /// The probability of that type. Like the next two, it has three decimal places.
    pub confidence: f64,
    /// The probability that this is no question for any mode.
    pub none: f64,
    /// The probability that this is a follow-up to the previous turn.
    pub follow_up: f64,
    /// Whether the type is a mode that the user picked, and not just the default.
    pub keeps_pick: bool,
    /// The likeliest type if the user's pick is ignored.
    #[serde(rename = "typeWithoutPick")]
    pub kind_without_pick: QueryType,
}

impl Guess {
    pub fn new(scores: Scores, situation: &Situation) -> Self {
        let probabilities = scores.in_conversation(situation.previous);
        let kind = likeliest(&probabilities);
        let by_words = Self {
            kind,
            confidence: rounded(probabilities[kind as usize]),
            none: rounded(probabilities[Class::NONE]),
            follow_up: rounded(probabilities[Class::FOLLOW_UP]),
            keeps_pick: false,
            kind_without_pick: kind,
        };
        match (situation.pick, situation.retry) {
            (Pick::Changed(pick), _) => by_words.certain_of(pick, true),
            // Report an immediate retry as a follow-up, so that rules written without retries keep its mode.
            (_, Some(retry)) if retry.is_first_in_a_row => Self {
                follow_up: 1.0,
                ..by_words.certain_of(retry.kind, false)
            },
            // A pick is no evidence about a follow-up or a remark, so ignore it.
            _ if by_words.follow_up >= 0.5 || by_words.none >= 0.5 => by_words,
            (_, Some(retry)) => by_words.certain_of(retry.kind, false),
            (Pick::WithBareTerm(pick), None) => by_words.certain_of(pick, true),
            (Pick::Standing(pick), None) => by_words.weighed_with(pick, scores, situation.previous),
            (Pick::Default, None) => by_words,
        }
    }

    /// The probability of the likeliest class: the type, small talk or a follow-up.
    pub fn top_probability(self) -> f64 {
        self.confidence.max(self.none).max(self.follow_up)
    }

    /// Whether this guess overrules a standing pick. A follow-up or a remark never does.
    pub(super) fn overrules(self, pick: Pick) -> bool {
        let is_question = self.follow_up < 0.5 && self.none < 0.5;
        is_question && matches!(pick, Pick::Standing(picked) if picked != self.kind)
    }

    fn certain_of(self, kind: QueryType, keeps_pick: bool) -> Self {
        Self {
            kind,
            confidence: 1.0,
            none: 0.0,
            follow_up: 0.0,
            keeps_pick,
            ..self
        }
    }

    /// Applies the pick as a prior, by Bayes' rule. The pick stands unless another type then exceeds 50%.
    fn weighed_with(
        self,
        pick: QueryType,
        mut scores: Scores,
        previous: Option<QueryType>,
    ) -> Self {
        scores.0[pick as usize] += PICK_ODDS.ln();
        // A leftover pick is also why the previous turn had that type, so don't count it twice.
        if previous == Some(pick) {
            scores.0[pick as usize] -= SAME_TYPE_ODDS.ln();
        }
        let probabilities = scores.in_conversation(previous);
        let likeliest = likeliest(&probabilities);
        let is_plain = rounded(probabilities[likeliest as usize]) > 0.5;
        let kind = if is_plain { likeliest } else { pick };
        Self {
            kind,
            confidence: rounded(probabilities[kind as usize]),
            none: rounded(probabilities[Class::NONE]),
            follow_up: rounded(probabilities[Class::FOLLOW_UP]),
            keeps_pick: kind == pick,
            ..self
        }
    }
}

/// A tie goes to the first, which is `DataQuery`.
fn likeliest(probabilities: &[f32; CLASSES]) -> QueryType {
    let mut kind = QueryType::DataQuery;
    for other in QueryType::ALL {
        if probabilities[other as usize] > probabilities[kind as usize] {
            kind = other;
        }
    }
    kind
}

impl Scores {
    /// The class probabilities given the previous turn. A follow-up's probability also counts for that turn's type.
    pub(super) fn in_conversation(mut self, previous: Option<QueryType>) -> [f32; CLASSES] {
        let Some(previous) = previous else {
            self.0[Class::FOLLOW_UP] += FOLLOW_UP_ODDS_AT_A_START.ln();
            return self.probabilities();
        };
        self.0[previous as usize] += SAME_TYPE_ODDS.ln();
        self.0[Class::FOLLOW_UP] += FOLLOW_UP_ODDS_AFTER_A_TURN.ln();
        let mut probabilities = self.probabilities();
        probabilities[previous as usize] += probabilities[Class::FOLLOW_UP];
        probabilities
    }

    /// Whether the question would be taken for a follow-up after a turn of this type.
    pub fn follows(self, previous: QueryType) -> bool {
        self.in_conversation(Some(previous))[Class::FOLLOW_UP] >= 0.5
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_pick_never_counts_against_itself_nor_for_a_third_type(
            scores in prop::array::uniform5(-8.0_f32..8.0),
            previous in prop::option::of(prop::sample::select(&QueryType::ALL[..])),
            pick in prop::sample::select(&QueryType::ALL[1..]),
        ) {
            let guess = |pick| Guess::new(Scores(scores), &Situation { previous, pick, retry: None });
            let without = guess(Pick::Default);
            let with = guess(Pick::Standing(pick));
            prop_assert!(with.kind == pick || with.kind == without.kind);
            if without.kind == pick {
                prop_assert!(with.confidence >= without.confidence);
            }
            prop_assert_eq!(guess(Pick::Changed(pick)).kind, pick);
        }
    }
}

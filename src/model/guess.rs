//! The guess that rules read: a question's [`Scores`], weighed with the turn before and the user's pick.

use serde::Serialize;

use super::scores::{CLASSES, rounded};
use super::{Class, Scores};
use crate::protocol::QueryType;

/// With no turn before, a few bare words are likelier a terse question than a follow-up.
const FOLLOW_UP_ODDS_AT_A_START: f32 = 0.2;
/// A conversation more often goes on in its mode than leaves it.
const SAME_TYPE_ODDS: f32 = 3.0;
/// Follow-ups are far commoner after a turn than they are among the examples.
const FOLLOW_UP_ODDS_AFTER_A_TURN: f32 = 50.0;
/// How many times likelier the words must make another type, to overrule a pick of 问思路 or 问知识.
const PICK_ODDS: f32 = 70.0;

/// What is known of a question besides its words.
#[derive(Clone, Copy, Debug, Default)]
pub struct Situation {
    /// The type of the turn before.
    pub previous: Option<QueryType>,
    pub pick: Pick,
    pub retry: Option<Retry>,
}

/// What the mode that came with a question says.
#[derive(Clone, Copy, Debug, Default)]
pub enum Pick {
    /// 问数据, which most users never change.
    #[default]
    Default,
    /// It was made on purpose, or is left over from an earlier question.
    Standing(QueryType),
    /// The same, with a question that only names something. The pick is then all that there is to go by.
    WithBareTerm(QueryType),
    /// The user has just changed it.
    Changed(QueryType),
}

/// The same question again, with no new pick.
#[derive(Clone, Copy, Debug)]
pub struct Retry {
    /// The type that it got.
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
    /// The probability that it only carries on the turn before.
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
            // It carries on the turn before, and so rules that know nothing of retries keep its mode.
            (_, Some(retry)) if retry.is_first_in_a_row => Self {
                follow_up: 1.0,
                ..by_words.certain_of(retry.kind, false)
            },
            // Neither a follow-up nor a remark says anything of the pick.
            _ if by_words.follow_up >= 0.5 || by_words.none >= 0.5 => by_words,
            (_, Some(retry)) => by_words.certain_of(retry.kind, false),
            (Pick::WithBareTerm(pick), None) => by_words.certain_of(pick, true),
            (Pick::Standing(pick), None) => by_words.weighed_with(pick, scores, situation.previous),
            (Pick::Default, None) => by_words,
        }
    }

    /// The probability of the likeliest reading: the type, small talk or a follow-up.
    pub fn sureness(self) -> f64 {
        self.confidence.max(self.none).max(self.follow_up)
    }

    /// Whether it is a question of another type than a pick that may be left over.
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

    /// By Bayes' rule. The pick stands unless one other type is then likelier than not.
    fn weighed_with(
        self,
        pick: QueryType,
        mut scores: Scores,
        previous: Option<QueryType>,
    ) -> Self {
        scores.0[pick as usize] += PICK_ODDS.ln();
        // A pick that is left over is why the turn before had that type, and so counts only once.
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
    /// A follow-up's probability also counts towards the type of the turn before.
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

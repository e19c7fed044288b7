//! What a classifier gives, and the guess that rules read.

use std::ops::{Add, Mul};

use serde::Serialize;

use crate::protocol::QueryType;
use crate::question::Label;

pub const CLASSES: usize = 5;
/// With no turn before, a few bare words are likelier a terse question than a follow-up.
const FOLLOW_UP_ODDS_AT_A_START: f32 = 0.2;
/// A conversation more often goes on in its mode than leaves it.
const SAME_TYPE_ODDS: f32 = 3.0;
/// Follow-ups are far commoner after a turn than they are among the examples.
const FOLLOW_UP_ODDS_AFTER_A_TURN: f32 = 30.0;

/// What a question can be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Label(Label),
    /// Such as 那上海呢, which has whatever type the turn before had.
    FollowUp,
}

impl Class {
    const NONE: usize = 3;
    const FOLLOW_UP: usize = 4;

    /// Its place in [`Scores`].
    pub fn index(self) -> usize {
        match self {
            Self::Label(Label::Type(kind)) => kind as usize,
            Self::Label(Label::None) => Self::NONE,
            Self::FollowUp => Self::FOLLOW_UP,
        }
    }
}

/// Log-odds for each [`Class`], up to a constant.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Scores(pub [f32; CLASSES]);

#[derive(Clone, Copy, Debug, Serialize)]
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
}

impl Guess {
    /// The probability of the likeliest reading: the type, small talk or a follow-up.
    pub fn sureness(self) -> f64 {
        self.confidence.max(self.none).max(self.follow_up)
    }
}

impl Scores {
    pub fn probabilities(self) -> [f32; CLASSES] {
        let highest = self.0.into_iter().fold(f32::MIN, f32::max);
        let odds = self.0.map(|score| (score - highest).exp());
        let total: f32 = odds.iter().sum();
        odds.map(|odd| odd / total)
    }

    /// How far each probability is above what an example of this class should get. A fit moves
    /// the scores against it.
    pub fn error(self, class: Class) -> Self {
        let mut error = self.probabilities();
        error[class.index()] -= 1.0;
        Self(error)
    }

    pub fn is_likely_follow_up(self) -> bool {
        self.probabilities()[Class::FOLLOW_UP] > 0.5
    }

    /// `previous` is the type of the turn before.
    pub fn guess(self, previous: Option<QueryType>) -> Guess {
        let probabilities = self.in_conversation(previous);
        // A tie goes to the first, which is `DataQuery`.
        let mut kind = QueryType::DataQuery;
        for other in QueryType::ALL {
            if probabilities[other as usize] > probabilities[kind as usize] {
                kind = other;
            }
        }
        Guess {
            kind,
            confidence: rounded(probabilities[kind as usize]),
            none: rounded(probabilities[Class::NONE]),
            follow_up: rounded(probabilities[Class::FOLLOW_UP]),
        }
    }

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
}

impl Add for Scores {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(std::array::from_fn(|class| self.0[class] + other.0[class]))
    }
}

impl Mul<f32> for Scores {
    type Output = Self;

    fn mul(self, factor: f32) -> Self {
        Self(self.0.map(|score| score * factor))
    }
}

pub(super) fn rounded(value: f32) -> f64 {
    (f64::from(value) * 1000.0).round() / 1000.0
}

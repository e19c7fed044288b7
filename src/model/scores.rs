//! The classes, and a classifier's scores for them.

use std::ops::{Add, Mul};

use crate::question::Label;

pub const CLASSES: usize = 5;

/// What a question is classified as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Label(Label),
    /// Such as 那上海呢, which has whatever type the turn before had.
    FollowUp,
}

impl Class {
    pub(super) const NONE: usize = 3;
    pub(super) const FOLLOW_UP: usize = 4;

    /// The class's index in [`Scores`].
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

impl Scores {
    pub(super) fn is_zero(self) -> bool {
        self.0 == [0.0; CLASSES]
    }

    pub fn probabilities(self) -> [f32; CLASSES] {
        let highest = self.0.into_iter().fold(f32::MIN, f32::max);
        let odds = self.0.map(|score| (score - highest).exp());
        let total: f32 = odds.iter().sum();
        odds.map(|odd| odd / total)
    }

    /// The mixture of two distributions, in which `other` has the weight `share`.
    pub(super) fn mixed_with(self, other: Self, share: f32) -> Self {
        let (own, others) = (self.probabilities(), other.probabilities());
        Self(std::array::from_fn(|class| {
            let probability = own[class] * (1.0 - share) + others[class] * share;
            probability.max(f32::MIN_POSITIVE).ln()
        }))
    }

    pub fn is_likely_follow_up(self) -> bool {
        self.probabilities()[Class::FOLLOW_UP] > 0.5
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

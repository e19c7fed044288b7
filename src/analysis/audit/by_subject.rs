//! What the audits say of each subject, and whether it is ready to be enforced.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use super::{MIN_MARKS, Rate, Score};
use crate::analysis::picks::Picks;
use crate::rules::{Subject, Subjects};

/// The largest share of correct picks that we may overrule in a subject that is ready.
const MAX_OVERRULED: f64 = 0.1;
const SIGNIFICANCE: f64 = 0.05;

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct SubjectAccuracy {
    /// The id is empty for the questions without a subject.
    #[serde(flatten)]
    pub subject: Subject,
    pub marked: usize,
    pub router: Rate,
    pub users_choice: Rate,
    pub picks: Picks,
    pub readiness: Readiness,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub enum Readiness {
    Ready,
    NotReady,
    /// There are too few marks to tell.
    Undecided,
}

impl SubjectAccuracy {
    /// `audits` are newest first. They are never pooled: each subject uses the newest audit with enough marks in that
    /// subject, or else the one with the most.
    pub fn of_each(audits: &[Score], names: &Subjects) -> Vec<Self> {
        let mut chosen = BTreeMap::<&String, Picks>::new();
        for (id, picks) in audits.iter().flat_map(|audit| &audit.by_subject) {
            let best = chosen.entry(id).or_default();
            if best.count() < picks.count().min(MIN_MARKS) {
                *best = *picks;
            }
        }
        let describe = |(id, picks): (&String, Picks)| {
            Some(Self {
                subject: names.describe(Some(id)).unwrap_or_default(),
                marked: picks.count(),
                router: Rate::of(picks.right_with_us(), picks.count())?,
                users_choice: Rate::of(picks.right, picks.count())?,
                picks,
                readiness: Readiness::of(picks),
            })
        };
        let mut all = Vec::from_iter(chosen.into_iter().filter_map(describe));
        all.sort_by_key(|subject| Reverse(subject.marked));
        all
    }
}

impl Readiness {
    fn of(picks: Picks) -> Self {
        let overrules_many = picks
            .share_overruled()
            .is_some_and(|share| share > MAX_OVERRULED);
        if picks.count() < MIN_MARKS {
            Self::Undecided
        } else if overrules_many || picks.overruled > picks.mended {
            Self::NotReady
        } else if sign_test(picks.mended, picks.overruled) < SIGNIFICANCE {
            Self::Ready
        } else {
            Self::Undecided
        }
    }
}

/// A one-sided sign test: the probability of so few losses if a win and a loss were equally likely.
fn sign_test(wins: usize, losses: usize) -> f64 {
    let tosses = wins + losses;
    // An audit has at most 1,000 questions, so this doesn't underflow.
    let mut exactly = 0.5_f64.powi(tosses as i32);
    let mut at_most = exactly;
    for count in 1..=losses {
        exactly *= (tosses - count + 1) as f64 / count as f64;
        at_most += exactly;
    }
    at_most
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sign_test_is_the_binomial_tail() {
        assert_eq!(sign_test(0, 0), 1.0);
        assert_eq!(sign_test(5, 0), 1.0 / 32.0);
        assert_eq!(sign_test(8, 2), 56.0 / 1024.0);
    }
}

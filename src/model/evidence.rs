//! Finds the words that mattered to any classifier, by ablation: it removes each piece and scores the rest.

use std::ops::Range;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::scores::rounded;
use super::{Scores, features};
use crate::protocol::QueryType;
use crate::question::Question;
use crate::text::{clip, trim_end_punctuation};

/// Each costs one more run of the classifier, so a longer question is cut into longer pieces.
const MAX_PIECES: usize = 24;
/// The time limit. Pieces not reached by then are left out.
const MAX_TIME: Duration = Duration::from_secs(3);
const FEATURES_SHOWN: usize = 6;
const MAX_SHOWN_BYTES: usize = 120;

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Feature {
    pub text: String,
    /// How much these words add to the log-odds of the guess. Negative if they count against it.
    pub weight: f64,
}

/// The words that weighed most for or against `kind`, heaviest first. No two overlap.
pub fn evidence(
    question: &Question,
    kind: QueryType,
    previous: Option<QueryType>,
    scores_of: impl Fn(&Question) -> Scores,
) -> Vec<Feature> {
    let whole = scores_of(question);
    let log_odds = |scores: Scores| {
        let probability = scores.in_conversation(previous)[kind as usize].clamp(1e-6, 1.0 - 1e-6);
        (probability / (1.0 - probability)).ln()
    };
    let mut weighed = Vec::new();
    let deadline = Instant::now() + MAX_TIME;
    for piece in pieces(question)
        .into_iter()
        .take_while(|_| Instant::now() < deadline)
    {
        let without = scores_of(&question.without(piece.clone()));
        weighed.push((piece, log_odds(whole) - log_odds(without)));
    }
    weighed.sort_by(|(_, a), (_, b)| b.abs().total_cmp(&a.abs()));

    let mut shown: Vec<Range<usize>> = Vec::new();
    let mut features = Vec::new();
    for (piece, weight) in weighed {
        let overlaps = shown
            .iter()
            .any(|other| piece.start < other.end && other.start < piece.end);
        if !overlaps && features.len() < FEATURES_SHOWN {
            let text = clip(&question.text()[piece.clone()], MAX_SHOWN_BYTES).to_owned();
            features.push(Feature {
                text,
                weight: rounded(weight),
            });
            shown.push(piece);
        }
    }
    features
}

/// The pieces to remove in turn: each English word, each name from the user's data, and each pair of characters.
fn pieces(question: &Question) -> Vec<Range<usize>> {
    let text = trim_end_punctuation(question.text());
    let own_data = question.own_data();
    let mut units: Vec<_> = features::units(text).collect();
    for unit in &mut units {
        let next_name = own_data.get(own_data.partition_point(|name| name.end <= unit.start));
        if let Some(name) = next_name.filter(|name| name.contains(&unit.start)) {
            *unit = name.clone();
        }
    }
    units.dedup();
    if units.len() > MAX_PIECES {
        let runs = units.chunks(units.len().div_ceil(MAX_PIECES));
        return runs
            .map(|run| run[0].start..run[run.len() - 1].end.max(run[0].end))
            .collect();
    }
    let is_character = |unit: &Range<usize>| question.text()[unit.clone()].chars().count() == 1;
    let mut pieces = Vec::new();
    for (index, unit) in units.iter().enumerate() {
        let next = units
            .get(index + 1)
            .filter(|next| is_character(unit) && is_character(next));
        let is_covered = pieces
            .last()
            .is_some_and(|last: &Range<usize>| last.end == unit.end);
        match next {
            Some(next) => pieces.push(unit.start..next.end),
            None if !is_covered => pieces.push(unit.clone()),
            None => {}
        }
    }
    pieces
}

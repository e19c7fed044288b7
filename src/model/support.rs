//! Tells a site's convention from a slip. Both go against the model, but only a convention has other
//! examples with the same rare words and the same label.

use foldhash::{HashMap, HashSet};

use super::linear::Row;
use super::scores::CLASSES;
use super::vocabulary::{FeatureId, Vocabulary};
use super::{Class, Lesson};
use crate::question::Limits;

/// A label that the built-in model gives less than this goes against it.
const UNLIKELY: f32 = 0.1;
/// How much a label's log-probability rises with its support.
const SUPPORT_GAIN: f32 = 25.0;
/// This much support outweighs the surest model.
const AMPLE_SUPPORT: f32 = 0.15;
/// The cosine from which two questions count as alike.
const ALIKE: f32 = 0.2;
const MAX_CONTRADICTED: usize = 3;

/// For each feature, how many rows of each class have it.
type Votes = HashMap<FeatureId, [u32; CLASSES]>;

/// The positions of the rows that go against a sure model and lack support, in order. `groups` has the
/// rows by their limits. A row is supported by those of its own group, and by those with no limits.
pub fn doubtful(
    vocabulary: &Vocabulary,
    rows: &[Row],
    groups: &[(&Limits, Vec<usize>)],
) -> Vec<usize> {
    let is_unlimited = |limits: &Limits| *limits == Limits::default();
    let unlimited = groups.iter().find(|(limits, _)| is_unlimited(limits));
    let general_votes = unlimited.map(|(_, positions)| count_votes(rows, positions));
    let mut doubtful = Vec::new();
    for (limits, positions) in groups {
        let own_votes = (!is_unlimited(limits)).then(|| count_votes(rows, positions));
        for position in positions {
            let row = &rows[*position];
            let probability = probability_of_label(row, limits);
            if probability >= UNLIKELY {
                continue;
            }
            // A narrower mark is an exception to the general ones, so they can't count against it.
            let support = match (&own_votes, &general_votes) {
                (Some(own), Some(general)) => {
                    support(vocabulary, row, own, 1) + support(vocabulary, row, general, 0).max(0.0)
                }
                (Some(votes), None) | (None, Some(votes)) => support(vocabulary, row, votes, 1),
                (None, None) => 0.0,
            };
            let is_supported = support >= AMPLE_SUPPORT
                || probability * (SUPPORT_GAIN * support).exp() >= UNLIKELY;
            if !is_supported {
                doubtful.push(*position);
            }
        }
    }
    doubtful.sort_unstable();
    doubtful
}

fn probability_of_label(row: &Row, limits: &Limits) -> f32 {
    if row.class == Class::FollowUp {
        return row.built_in.probabilities()[Class::FOLLOW_UP];
    }
    row.built_in.in_conversation(limits.previous)[row.class.index()]
}

fn count_votes(rows: &[Row], positions: &[usize]) -> Votes {
    let mut votes = Votes::default();
    for row in positions.iter().map(|position| &rows[*position]) {
        for feature in &row.features {
            votes.entry(*feature).or_default()[row.class.index()] += 1;
        }
    }
    votes
}

/// From -1 to 1: how far the other rows with each of this row's features share its class, with the
/// rare features counting most. `own_votes` is 1 if the row is itself among the votes.
fn support(vocabulary: &Vocabulary, row: &Row, votes: &Votes, own_votes: u32) -> f32 {
    let mut weighted = 0.0;
    let mut total_weight = f32::MIN_POSITIVE;
    for feature in &row.features {
        let weight = vocabulary.rarity(*feature).powi(2);
        total_weight += weight;
        let Some(by_class) = votes.get(feature) else {
            continue;
        };
        let others = (by_class.iter().sum::<u32>() - own_votes) as f32;
        let agreeing = (by_class[row.class.index()] - own_votes) as f32;
        // Add-one smoothing, so that one other row counts for half of what many do.
        weighted += weight * (2.0 * agreeing - others) / (others + 1.0);
    }
    weighted / total_weight
}

/// For each of these lessons, the positions of the likest that have another class.
pub fn contradicted(lessons: &[Lesson<'_>], positions: &[usize]) -> Vec<Vec<usize>> {
    let mut vocabulary = Vocabulary::default();
    let features: Vec<_> = lessons
        .iter()
        .map(|lesson| vocabulary.add(lesson.folded))
        .collect();
    let weight = |feature: &FeatureId| vocabulary.rarity(*feature).powi(2);
    let length = |features: &Vec<FeatureId>| features.iter().map(weight).sum::<f32>().sqrt();
    let lengths: Vec<_> = features.iter().map(length).collect();

    let of_one = |position: &usize| {
        let lesson = &lessons[*position];
        let own: HashSet<_> = features[*position].iter().collect();
        let mut alike = Vec::new();
        for (other, other_lesson) in lessons.iter().enumerate() {
            if other_lesson.class == lesson.class || !other_lesson.limits.overlap(&lesson.limits) {
                continue;
            }
            let shared = features[other]
                .iter()
                .filter(|feature| own.contains(feature));
            let cosine = shared.map(weight).sum::<f32>() / (lengths[*position] * lengths[other]);
            if cosine >= ALIKE {
                alike.push((cosine, other));
            }
        }
        alike.sort_by(|(one, _), (other, _)| other.total_cmp(one));
        alike
            .into_iter()
            .take(MAX_CONTRADICTED)
            .map(|(_, other)| other)
            .collect()
    };
    positions.iter().map(of_one).collect()
}

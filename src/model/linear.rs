//! A linear model on top of the built-in one, over the features of a site's examples.
//!
//! It is fitted by the passive-aggressive algorithm: each example changes the weights by the least
//! that gives its label a margin. That falls mostly on rare features, such as the site's own terms,
//! so an example moves the questions that are like it, and little else.

use foldhash::{HashMap, HashMapExt};

use super::scores::CLASSES;
use super::vocabulary::{FeatureId, Vocabulary};
use super::{Class, Scores};

/// The margin in log-odds, interpolated from one example to [`MANY_EXAMPLES`]. A few examples say little beyond their
/// own words, while many show how the site's questions differ from the training data.
const LEAST_MARGIN: f32 = 7.0;
const MOST_MARGIN: f32 = 12.0;
const MANY_EXAMPLES: f32 = 300.0;
/// The floor of the L2 norm that features are divided by. It keeps each word of a short example from weighing as much
/// as a whole long example.
const MIN_LENGTH: f32 = 40.0;

pub struct Row {
    pub features: Vec<FeatureId>,
    /// The built-in model's scores for the example.
    pub built_in: Scores,
    pub class: Class,
    /// The fraction of a full update that the example makes, up to 1.
    pub weight: f32,
}

#[derive(Default)]
pub struct LinearModel {
    /// Each weight is already multiplied by its feature's rarity.
    weights: HashMap<FeatureId, Scores>,
}

impl LinearModel {
    /// Makes one pass over the rows, in order. `table` is scratch space, all zeros before and after.
    pub fn fit(vocabulary: &Vocabulary, rows: &[&Row], table: &mut [Scores]) -> Self {
        let share_of_many = (rows.len() as f32 / MANY_EXAMPLES).min(1.0);
        let margin = LEAST_MARGIN + (MOST_MARGIN - LEAST_MARGIN) * share_of_many;
        let mut changed = Vec::new();
        for row in rows {
            let squared_rarity = |feature: &FeatureId| vocabulary.rarity(*feature).powi(2);
            let squared_length = row.features.iter().map(squared_rarity).sum();
            let known = row.features.iter().map(|feature| &table[*feature as usize]);
            let scores = row.start() + scaled_sum(known, squared_length);
            let step =
                least_step(scores, row.class, margin) * (row.weight / length(squared_length));
            if step.is_zero() {
                continue;
            }
            for feature in &row.features {
                let weights = &mut table[*feature as usize];
                if weights.is_zero() {
                    changed.push(*feature);
                }
                *weights = *weights + step * squared_rarity(feature);
            }
        }
        let mut weights = HashMap::with_capacity(changed.len());
        for feature in changed {
            weights
                .entry(feature)
                .or_insert(std::mem::take(&mut table[feature as usize]));
        }
        Self { weights }
    }

    /// `squared_length` is the sum of the squared rarities of all the question's features.
    pub fn scores(&self, features: &[FeatureId], squared_length: f32) -> Scores {
        let known = features
            .iter()
            .filter_map(|feature| self.weights.get(feature));
        scaled_sum(known, squared_length)
    }
}

impl Row {
    /// The scores that the update starts from. Where the built-in model is wrong, the correction must outweigh it.
    /// Where it is right, start from zero, so that the example still teaches the site's words.
    fn start(&self) -> Scores {
        let own = self.built_in.0[self.class.index()];
        if self.built_in.0.iter().any(|score| *score > own) {
            self.built_in
        } else {
            Scores::default()
        }
    }
}

fn scaled_sum<'w>(weights: impl Iterator<Item = &'w Scores>, squared_length: f32) -> Scores {
    let sum = weights.fold(Scores::default(), |sum, weights| sum + *weights);
    sum * (1.0 / length(squared_length))
}

/// The smallest change to `scores` that puts `class` ahead of every other by `margin`.
fn least_step(scores: Scores, class: Class, margin: f32) -> Scores {
    let own = class.index();
    let mut shortfalls = scores.0.map(|score| score + margin - scores.0[own]);
    shortfalls[own] = 0.0;
    let mut largest_first = shortfalls;
    largest_first.sort_by(|a, b| b.total_cmp(a));
    // The class rises by as much as its rivals fall in total.
    let mut rise = 0.0;
    for rivals in 1..CLASSES {
        if largest_first[rivals - 1] > rise {
            rise = largest_first[..rivals].iter().sum::<f32>() / (rivals + 1) as f32;
        }
    }
    let mut step = shortfalls.map(|shortfall| -(shortfall - rise).max(0.0));
    step[own] = rise;
    Scores(step)
}

/// The norm to divide by, so that a long question doesn't get more confident scores than a short one.
fn length(squared_length: f32) -> f32 {
    squared_length.sqrt().max(MIN_LENGTH)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_just_reaches_the_margin_and_moves_only_the_rivals() {
        let mut chance = fastrand::Rng::with_seed(0);
        for _ in 0..1000 {
            let scores = Scores(std::array::from_fn(|_| chance.f32() * 30.0 - 15.0));
            let lead = |scores: Scores| {
                let (own, others) = scores.0.split_last().unwrap();
                own - others.iter().copied().fold(f32::MIN, f32::max)
            };
            let step = least_step(scores, Class::FollowUp, 7.0);
            assert!((lead(scores + step) - lead(scores).max(7.0)).abs() < 1e-3);
            assert!(step.0.iter().sum::<f32>().abs() < 1e-3);
        }
    }
}

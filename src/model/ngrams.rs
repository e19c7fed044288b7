//! Multinomial logistic regression over [`features`]. The same examples always give the same model.
//!
//! A question is the set of its features, each valued by its rarity among the examples, and the
//! whole scaled to length 1 so that a long question is no surer than a short one.

use std::collections::BTreeMap;
use std::f32::consts::SQRT_2;

use foldhash::{HashMap, HashSet};

use super::{Classifier, Feature, Guess, features};
use crate::protocol::QueryType;

const EPOCHS: usize = 30;
const LEARNING_RATE: f32 = 2.0;
/// The bias is in every example, so it moves in smaller steps.
const BIAS_RATE: f32 = 0.01;
/// How many times a data example counts, since to take such a question away is the costliest error.
const DATA_WEIGHT: f32 = 1.5;
const FEATURES_SHOWN: usize = 8;

/// One number for each type.
type Scores = [f32; 3];

#[derive(Clone, Copy, Debug, Default)]
struct Weights {
    rarity: f32,
    by_type: Scores,
}

#[derive(Debug)]
pub struct NgramModel {
    /// By a feature's key.
    weights: HashMap<u64, Weights>,
    bias: Scores,
}

impl NgramModel {
    /// Fits folded questions by stochastic gradient descent. Each step sees a random half of an
    /// example's features, so that the model can't lean on a few words or learn rows by heart.
    pub fn fit(examples: &[(&str, QueryType)]) -> Self {
        // Features go by number while they are fitted, which saves hashing them at each step.
        let mut numbers = HashMap::<u64, u32>::default();
        let mut number = |key| {
            let next = numbers.len() as u32;
            *numbers.entry(key).or_insert(next)
        };
        let mut rows: Vec<(Vec<u32>, QueryType)> = examples
            .iter()
            .map(|(question, kind)| {
                (
                    features::keys(question)
                        .iter()
                        .map(|key| number(*key))
                        .collect(),
                    *kind,
                )
            })
            .collect();
        let mut counts = vec![0.0_f32; numbers.len()];
        rows.iter()
            .flat_map(|(row, _)| row)
            .for_each(|number| counts[*number as usize] += 1.0);
        let rarity = |count: f32| 1.0 + (examples.len() as f32 / count).ln();
        let mut weights: Vec<_> = counts
            .into_iter()
            .map(|count| Weights {
                rarity: rarity(count),
                ..Weights::default()
            })
            .collect();

        let (mut chance, mut half, mut bias) =
            (fastrand::Rng::with_seed(0), Vec::new(), Scores::default());
        for epoch in 0..EPOCHS {
            let rate = LEARNING_RATE * (1.0 - epoch as f32 / EPOCHS as f32);
            chance.shuffle(&mut rows);
            for (row, kind) in &rows {
                half.clone_from(row);
                drop_half(&mut half, &mut chance);
                learn(&mut weights, &mut bias, &half, *kind, rate);
            }
        }
        drop(rows);
        // All of a question's features add up to √2 times what half of them did.
        weights
            .iter_mut()
            .for_each(|weights| weights.by_type = weights.by_type.map(|weight| weight / SQRT_2));
        Self {
            weights: numbers
                .into_iter()
                .map(|(key, number)| (key, weights[number as usize]))
                .collect(),
            bias,
        }
    }
}

impl Classifier for NgramModel {
    fn guess(&self, folded: &str) -> Guess {
        let Weighed { probabilities, .. } = self.weigh(folded);
        let [kind, ..] = ranked(probabilities);
        Guess {
            kind,
            confidence: rounded(probabilities[kind as usize]),
        }
    }

    fn evidence(&self, folded: &str) -> Vec<Feature> {
        let Weighed {
            probabilities,
            length,
        } = self.weigh(folded);
        let [best, second, _] = ranked(probabilities);
        let mut seen = HashSet::default();
        // A word, its stem and its place at either end are one thing to a reader.
        let mut by_text = BTreeMap::<&str, f32>::new();
        features::each(folded, |key, range| {
            if let Some(Weights { rarity, by_type }) =
                self.weights.get(&key).filter(|_| seen.insert(key))
            {
                *by_text.entry(&folded[range]).or_default() +=
                    (by_type[best as usize] - by_type[second as usize]) * rarity / length;
            }
        });
        let mut features: Vec<_> = by_text
            .into_iter()
            .map(|(text, weight)| Feature {
                text: text.to_owned(),
                weight: rounded(weight),
            })
            .collect();
        features.sort_by(|a, b| b.weight.abs().total_cmp(&a.weight.abs()));
        features.truncate(FEATURES_SHOWN);
        features
    }
}

impl NgramModel {
    /// A feature that no example has counts for nothing.
    fn weigh(&self, folded: &str) -> Weighed {
        Weighed::new(
            features::keys(folded)
                .iter()
                .filter_map(|key| self.weights.get(key)),
            self.bias,
        )
    }
}

/// What the features of one question add up to.
struct Weighed {
    probabilities: Scores,
    length: f32,
}

impl Weighed {
    fn new<'w>(features: impl Iterator<Item = &'w Weights>, bias: Scores) -> Self {
        let (mut sums, mut squares) = (Scores::default(), 0.0_f32);
        for Weights { rarity, by_type } in features {
            sums.iter_mut()
                .zip(by_type)
                .for_each(|(sum, weight)| *sum += rarity * weight);
            squares += rarity * rarity;
        }
        let length = squares.sqrt().max(1.0);
        let scores: Scores = std::array::from_fn(|kind| bias[kind] + sums[kind] / length);
        let highest = scores.into_iter().fold(f32::MIN, f32::max);
        let odds = scores.map(|score| (score - highest).exp());
        let total: f32 = odds.iter().sum();
        Self {
            probabilities: odds.map(|odd| odd / total),
            length,
        }
    }
}

/// One step of descent, on an example that has the features of these numbers.
fn learn(weights: &mut [Weights], bias: &mut Scores, numbers: &[u32], kind: QueryType, rate: f32) {
    let Weighed {
        probabilities: mut error,
        length,
    } = Weighed::new(
        numbers.iter().map(|number| &weights[*number as usize]),
        *bias,
    );
    error[kind as usize] -= 1.0;
    let rate = if kind == QueryType::DataQuery {
        rate * DATA_WEIGHT
    } else {
        rate
    };
    let descend = |scores: &mut Scores, step: f32| {
        scores
            .iter_mut()
            .zip(error)
            .for_each(|(score, e)| *score -= step * e)
    };
    for number in numbers {
        let Weights { rarity, by_type } = &mut weights[*number as usize];
        descend(by_type, rate / length * *rarity);
    }
    descend(bias, rate * BIAS_RATE);
}

/// Like `retain`, without a branch that no processor could predict.
fn drop_half(numbers: &mut Vec<u32>, chance: &mut fastrand::Rng) {
    let mut kept = 0;
    for at in 0..numbers.len() {
        numbers[kept] = numbers[at];
        kept += usize::from(chance.bool());
    }
    numbers.truncate(kept);
}

/// The likeliest first. A tie goes to `DataQuery`.
fn ranked(probabilities: Scores) -> [QueryType; 3] {
    let mut kinds = QueryType::ALL;
    kinds.sort_by(|a, b| probabilities[*b as usize].total_cmp(&probabilities[*a as usize]));
    kinds
}

fn rounded(value: f32) -> f64 {
    (f64::from(value) * 1000.0).round() / 1000.0
}

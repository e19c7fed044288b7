//! Multinomial logistic regression over [`features`]. The same examples always give the same model.
//!
//! A question is the set of its features, each valued by its rarity among the examples, and the
//! whole scaled to length 1 so that a long question is no surer than a short one.

use foldhash::HashMap;
use serde::Serialize;

use super::features;
use crate::protocol::QueryType;

const EPOCHS: usize = 30;
const LEARNING_RATE: f32 = 2.0;
/// How many times a data example counts, since to take such a question away is the costliest error.
const DATA_WEIGHT: f32 = 1.5;
const FEATURES_SHOWN: usize = 8;

/// One number for each type.
type Scores = [f32; 3];

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Guess {
    #[serde(rename = "type")]
    pub kind: QueryType,
    /// The probability that the model gives the type, to three places.
    pub confidence: f64,
}

#[derive(Debug, Serialize)]
pub struct Feature {
    pub text: String,
    /// For the guess and against the runner-up, in log-odds.
    pub weight: f64,
}

#[derive(Clone, Copy, Debug, Default)]
struct Weights {
    rarity: f32,
    by_type: Scores,
}

#[derive(Debug)]
pub struct Model {
    /// From a feature's key to its place in `weights`.
    index: HashMap<u64, u32>,
    weights: Vec<Weights>,
    bias: Scores,
}

impl Model {
    /// Fits folded questions by stochastic gradient descent. Each step sees a random half of an
    /// example's features, so that the model can't lean on a few words or learn rows by heart.
    pub fn fit(examples: &[(String, QueryType)]) -> Self {
        let mut model = Self { index: HashMap::default(), weights: Vec::new(), bias: Scores::default() };
        for (question, _) in examples {
            features::each(question, |key, _| {
                let next = model.index.len() as u32;
                model.index.entry(key).or_insert(next);
            });
        }
        let mut rows: Vec<_> =
            examples.iter().map(|(question, kind)| (model.known(question), *kind)).collect();
        let mut counts = vec![0.0_f32; model.index.len()];
        rows.iter().flat_map(|(known, _)| known).for_each(|id| counts[*id as usize] += 1.0);
        let rarity = |count: f32| 1.0 + (examples.len() as f32 / count).ln();
        model.weights =
            counts.into_iter().map(|count| Weights { rarity: rarity(count), ..Weights::default() }).collect();

        let (mut chance, mut half) = (fastrand::Rng::with_seed(0), Vec::new());
        for epoch in 0..EPOCHS {
            let rate = LEARNING_RATE * (1.0 - epoch as f32 / EPOCHS as f32);
            chance.shuffle(&mut rows);
            for (known, kind) in &rows {
                half.clone_from(known);
                drop_half(&mut half, &mut chance);
                let weight = if *kind == QueryType::DataQuery { DATA_WEIGHT } else { 1.0 };
                model.learn(&half, *kind, rate * weight);
            }
        }
        model
    }

    fn learn(&mut self, known: &[u32], kind: QueryType, rate: f32) {
        /// The bias is in every example, so it moves in smaller steps.
        const BIAS_RATE: f32 = 0.01;
        let mut error = self.probabilities(known);
        error[kind as usize] -= 1.0;
        let descend = |scores: &mut Scores, step: f32| {
            scores.iter_mut().zip(error).for_each(|(score, e)| *score -= step * e)
        };
        let step = rate / self.length(known);
        for id in known {
            let Weights { rarity, by_type } = &mut self.weights[*id as usize];
            descend(by_type, step * *rarity);
        }
        descend(&mut self.bias, rate * BIAS_RATE);
    }

    pub fn guess(&self, folded: &str) -> Guess {
        let probabilities = self.probabilities(&self.known(folded));
        let [kind, ..] = ranked(probabilities);
        Guess { kind, confidence: rounded(probabilities[kind as usize]) }
    }

    pub fn evidence(&self, folded: &str) -> Vec<Feature> {
        let known = self.known(folded);
        let ([best, second, _], length) = (ranked(self.probabilities(&known)), self.length(&known));
        let mut unseen: foldhash::HashSet<_> = known.into_iter().collect();
        // A word, its stem and its place at either end are one thing to a reader.
        let mut by_text = std::collections::BTreeMap::<&str, f32>::new();
        features::each(folded, |key, range| {
            if let Some(id) = self.index.get(&key).filter(|id| unseen.remove(id)) {
                let Weights { rarity, by_type } = self.weights[*id as usize];
                *by_text.entry(&folded[range]).or_default() +=
                    (by_type[best as usize] - by_type[second as usize]) * rarity / length;
            }
        });
        let mut features: Vec<_> = by_text
            .into_iter()
            .map(|(text, weight)| Feature { text: text.to_owned(), weight: rounded(weight) })
            .collect();
        features.sort_by(|a, b| b.weight.abs().total_cmp(&a.weight.abs()));
        features.truncate(FEATURES_SHOWN);
        features
    }

    /// The question's features that some example has, once each.
    fn known(&self, folded: &str) -> Vec<u32> {
        let mut known = Vec::with_capacity(folded.len().min(256));
        features::each(folded, |key, _| known.extend(self.index.get(&key)));
        known.sort_unstable();
        known.dedup();
        known
    }

    fn length(&self, known: &[u32]) -> f32 {
        known.iter().map(|id| self.weights[*id as usize].rarity.powi(2)).sum::<f32>().sqrt().max(1.0)
    }

    fn probabilities(&self, known: &[u32]) -> Scores {
        let mut sums = Scores::default();
        for Weights { rarity, by_type } in known.iter().map(|id| self.weights[*id as usize]) {
            sums.iter_mut().zip(by_type).for_each(|(sum, weight)| *sum += rarity * weight);
        }
        let length = self.length(known);
        let scores: Scores = std::array::from_fn(|kind| self.bias[kind] + sums[kind] / length);
        let highest = scores.into_iter().fold(f32::MIN, f32::max);
        let odds = scores.map(|score| (score - highest).exp());
        let total: f32 = odds.iter().sum();
        odds.map(|odd| odd / total)
    }
}

/// Like `retain`, without a branch that no processor could predict.
fn drop_half(ids: &mut Vec<u32>, chance: &mut fastrand::Rng) {
    let mut kept = 0;
    for at in 0..ids.len() {
        ids[kept] = ids[at];
        kept += usize::from(chance.bool());
    }
    ids.truncate(kept);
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

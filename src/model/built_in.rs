//! The model that is built into the binary. `training/train_built_in.py` makes it.
//!
//! It is the sum of two parts that read the same [`features`]. One is a logistic regression. The
//! other gives each position a short vector, pools those over the question, and has one hidden
//! layer, so that it can weigh words together and by where they stand.

use std::sync::LazyLock;

use anyhow::Result;
use foldhash::HashMap;
use safetensors::SafeTensors;

use super::scores::CLASSES;
use super::tensors::{dot, floats};
use super::{Classifier, Scores, features};
use crate::question::Question;

const FILE: &[u8] = include_bytes!("../../models/built-in.safetensors");
const WIDTH: usize = 16;
/// Three poolings: the largest value, the sum, and the sum weighted from first to last.
const POOLED: usize = 3 * WIDTH;
/// A feature's row: its vector, its weight for each class, and its rarity.
const ROW: usize = WIDTH + CLASSES + 1;

pub struct BuiltIn {
    /// By the lower half of a feature's key, as signed bytes.
    rows: HashMap<u32, &'static [u8; ROW]>,
    /// What each column's bytes are multiplied by.
    scales: Vec<f32>,
    hidden: Layer,
    /// It reads the pooled vector, and then the hidden layer.
    output: Layer,
}

struct Layer {
    /// One row for each output.
    weights: Vec<f32>,
    biases: Vec<f32>,
}

impl BuiltIn {
    pub fn get() -> &'static Self {
        static MODEL: LazyLock<BuiltIn> =
            LazyLock::new(|| BuiltIn::read().expect("the built-in model is whole"));
        &MODEL
    }

    fn read() -> Result<Self> {
        let file = SafeTensors::deserialize(FILE)?;
        let (keys, _) = file.tensor("keys")?.data().as_chunks();
        let (rows, _) = file.tensor("rows")?.data().as_chunks();
        let keys = keys.iter().map(|key| u32::from_le_bytes(*key));
        let layer = |name: &str| -> Result<Layer> {
            Ok(Layer {
                weights: floats(&file, &format!("{name}.weight"))?,
                biases: floats(&file, &format!("{name}.bias"))?,
            })
        };
        Ok(Self {
            rows: keys.zip(rows).collect(),
            scales: floats(&file, "scales")?,
            hidden: layer("hidden")?,
            output: layer("output")?,
        })
    }

    /// How rare a feature is among the shipped examples, if the model knows it.
    pub(super) fn rarity(&self, key: u64) -> Option<f32> {
        Some(self.row(key)?[ROW - 1])
    }

    fn row(&self, key: u64) -> Option<[f32; ROW]> {
        let bytes = self.rows.get(&(key as u32))?;
        let scales = &self.scales[..ROW];
        Some(std::array::from_fn(|column| {
            f32::from(bytes[column] as i8) * scales[column]
        }))
    }

    pub fn scores_of_text(&self, generic: &str) -> Scores {
        let positions = features::positions(generic);
        let count = positions.len() as f32;
        let mut pooled = [0.0; POOLED];
        pooled[..WIDTH].fill(f32::MIN);
        let mut linear = Scores::default();
        let mut squared_rarities = 0.0_f32;
        for (index, position) in positions.iter().enumerate() {
            let mut vector = [0.0; WIDTH];
            for row in position.iter().flatten().filter_map(|key| self.row(*key)) {
                for (sum, value) in vector.iter_mut().zip(row) {
                    *sum += value;
                }
                let rarity = row[ROW - 1];
                linear = linear + Scores(std::array::from_fn(|class| row[WIDTH + class])) * rarity;
                squared_rarities += rarity * rarity;
            }
            let from_first_to_last = 2.0 * index as f32 / (count - 1.0).max(1.0) - 1.0;
            for (column, value) in vector.into_iter().enumerate() {
                pooled[column] = pooled[column].max(value);
                pooled[WIDTH + column] += value / count.sqrt();
                pooled[2 * WIDTH + column] += value * from_first_to_last / count.sqrt();
            }
        }

        let mut inputs = pooled.to_vec();
        inputs.extend(self.hidden.apply(&pooled).map(|value| value.max(0.0)));
        let mut scores = linear * (1.0 / squared_rarities.sqrt().max(1.0));
        for (score, value) in scores.0.iter_mut().zip(self.output.apply(&inputs)) {
            *score += value;
        }
        scores
    }
}

impl Classifier for BuiltIn {
    fn scores(&self, question: &Question) -> Scores {
        self.scores_of_text(question.generic())
    }
}

impl Layer {
    fn apply<'a>(&'a self, inputs: &'a [f32]) -> impl Iterator<Item = f32> {
        let rows = self.weights.chunks_exact(inputs.len());
        rows.zip(&self.biases)
            .map(move |(row, bias)| dot(row, inputs) + bias)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::{ChatRequest, QueryType};

    #[test]
    fn it_agrees_with_the_training_code() {
        #[derive(serde::Deserialize)]
        struct Reference {
            query: String,
            scores: [f32; CLASSES],
        }

        let lines = include_str!("../../tests/fixtures/built-in-scores.jsonl").lines();
        assert!(lines.clone().count() > 50);
        for line in lines {
            let Reference { query, scores } = serde_json::from_str(line).unwrap();
            let question = ChatRequest::new(&query, QueryType::DataQuery).into();
            let ours = BuiltIn::get().scores(&question);
            for (ours, theirs) in ours.0.into_iter().zip(scores) {
                assert!((ours - theirs).abs() < 0.01, "{query}: {ours} and {theirs}");
            }
        }
    }
}

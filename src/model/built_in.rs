//! The model that is built into the binary. `training/train_built_in.py` trains it.
//!
//! Its scores are the sum of two parts that read the same [`features`]. One is a logistic regression. The other pools a
//! short embedding for each position and has one hidden layer, so that it can use combinations and order of words.

use std::sync::LazyLock;

use anyhow::Result;
use safetensors::SafeTensors;

use super::index::Index;
use super::scores::CLASSES;
use super::tensors::{dot, floats};
use super::{Scores, features};

const FILE: &[u8] = include_bytes!("../../models/built-in.safetensors");
const WIDTH: usize = 16;
/// Three poolings: the maximum, the sum, and the sum weighted by position.
const POOLED: usize = 3 * WIDTH;
/// A feature's row: its embedding, its weight for each class, and its rarity (inverse document frequency).
const ROW: usize = WIDTH + CLASSES + 1;
/// The rarity of a feature that the training examples lack.
const UNKNOWN_RARITY: f32 = 11.0;

pub struct BuiltIn {
    /// Quantised to signed bytes.
    rows: &'static [[u8; ROW]],
    /// Maps the lower 32 bits of a feature's key to its row.
    index: Index,
    /// The dequantisation scale of each column.
    scales: Vec<f32>,
    hidden: Layer,
    /// Its input is the pooled vector followed by the hidden layer's output.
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
        let layer = |name: &str| -> Result<Layer> {
            Ok(Layer {
                weights: floats(&file, &format!("{name}.weight"))?,
                biases: floats(&file, &format!("{name}.bias"))?,
            })
        };
        Ok(Self {
            rows,
            index: Index::new(keys)?,
            scales: floats(&file, "scales")?,
            hidden: layer("hidden")?,
            output: layer("output")?,
        })
    }

    /// How rare a feature is among the training examples.
    pub(super) fn rarity(&self, key: u64) -> f32 {
        match self.index.place(key as u32) {
            Some(place) => f32::from(self.rows[place][ROW - 1] as i8) * self.scales[ROW - 1],
            None => UNKNOWN_RARITY,
        }
    }

    /// Four rows for each position. A feature that the model doesn't know is all zeros.
    fn rows_of(&self, generic: &str) -> Vec<[u8; ROW]> {
        // Look up all rows before copying any, so that the cache misses overlap.
        let positions = features::positions(generic);
        let find = |key: &Option<u64>| {
            let place = key.and_then(|key| self.index.place(key as u32));
            place.map_or(&[0; ROW], |place| &self.rows[place])
        };
        let found: Vec<_> = positions.as_flattened().iter().map(find).collect();
        found.into_iter().copied().collect()
    }

    /// Takes a question's [generic text](super::generic_text).
    pub fn scores(&self, generic: &str) -> Scores {
        let rows = self.rows_of(generic);
        let (positions, _) = rows.as_chunks::<4>();
        let scales = &self.scales[..ROW];
        let count = positions.len() as f32;
        let share = 1.0 / count.sqrt();
        let mut pooled = [0.0; POOLED];
        pooled[..WIDTH].fill(f32::MIN);
        // Sum the quantised values, and scale once at the end.
        let mut linear = [0_i32; CLASSES];
        let mut squared_rarities = 0;
        for (index, rows) in positions.iter().enumerate() {
            let mut vector = [0_i16; WIDTH];
            for row in rows {
                for column in 0..WIDTH {
                    vector[column] += i16::from(row[column] as i8);
                }
                let rarity = i32::from(row[ROW - 1] as i8);
                for class in 0..CLASSES {
                    linear[class] += i32::from(row[WIDTH + class] as i8) * rarity;
                }
                squared_rarities += rarity * rarity;
            }
            let from_first_to_last = 2.0 * index as f32 / (count - 1.0).max(1.0) - 1.0;
            for column in 0..WIDTH {
                let value = f32::from(vector[column]) * scales[column];
                pooled[column] = pooled[column].max(value);
                pooled[WIDTH + column] += value * share;
                pooled[2 * WIDTH + column] += value * from_first_to_last * share;
            }
        }
        let rarity_scale = scales[ROW - 1];
        let norm = ((squared_rarities as f32).sqrt() * rarity_scale).max(1.0);
        let linear = std::array::from_fn(|class| linear[class] as f32 * scales[WIDTH + class]);

        let mut inputs = pooled.to_vec();
        inputs.extend(self.hidden.apply(&pooled).map(|value| value.max(0.0)));
        let mut scores = Scores(linear) * (rarity_scale / norm);
        for (score, value) in scores.0.iter_mut().zip(self.output.apply(&inputs)) {
            *score += value;
        }
        scores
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
    use crate::text::fold;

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
            let ours = BuiltIn::get().scores(&fold(query.trim()));
            for (ours, theirs) in ours.0.into_iter().zip(scores) {
                assert!((ours - theirs).abs() < 0.01, "{query}: {ours} and {theirs}");
            }
        }
    }
}

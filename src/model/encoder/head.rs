//! What a site's own examples teach the encoder: each corrects the scores of the questions near it.
//!
//! A linear layer would be the usual head. But the encoder puts all the questions of a type close
//! together, so with one a single wrong label moves the whole type.

use std::sync::Arc;

use super::Reading;
use crate::model::tensors::dot;
use crate::model::{Class, Scores};

/// How fast an example's say falls off with distance. At a cosine of 0.9, an eighth is left.
const SHARPNESS: f32 = 20.0;
/// The most that examples can move a score, in log-odds.
const STRENGTH: f32 = 8.0;
/// The encoder's own opinion has as much say as this many examples of the very same question.
const OWN_SAY: f32 = 4.0;

#[derive(Default)]
pub struct Head {
    /// Each example, with how far the encoder was from its label.
    examples: Vec<(Arc<Reading>, Scores)>,
}

impl Head {
    pub fn new(examples: impl Iterator<Item = (Arc<Reading>, Class)>) -> Self {
        let with_error = |(reading, class): (Arc<Reading>, Class)| {
            let error = reading.scores.error(class);
            (reading, error)
        };
        Self {
            examples: examples.map(with_error).collect(),
        }
    }

    pub fn scores(&self, reading: &Reading) -> Scores {
        let mut errors = Scores::default();
        let mut total_say = OWN_SAY;
        for (example, error) in &self.examples {
            let cosine = dot(&example.embedding, &reading.embedding);
            let say = (SHARPNESS * (cosine - 1.0)).exp();
            errors = errors + *error * say;
            total_say += say;
        }
        reading.scores + errors * (-STRENGTH / total_say)
    }
}

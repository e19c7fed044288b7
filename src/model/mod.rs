//! Classifiers: they guess a question's type from its wording, and say what weighed most.

mod features;
mod ngrams;

use serde::Serialize;

pub use self::features::less_end_punctuation;
pub use self::ngrams::NgramModel;
use crate::protocol::QueryType;

pub trait Classifier: Send + Sync {
    fn guess(&self, folded_wording: &str) -> Guess;

    /// What weighed most for and against the guess, heaviest first.
    fn evidence(&self, folded_wording: &str) -> Vec<Feature>;
}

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

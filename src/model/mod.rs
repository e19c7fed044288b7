//! Classifiers: they guess a question's type, and say which words mattered.
//!
//! | Classifier | Learnt from | Where it runs |
//! |---|---|---|
//! | [`BuiltIn`] | The training examples, ahead of time | With the rules, in microseconds |
//! | [`encoder`] | Pretraining, and the training examples | On threads of its own, where the built-in model is unsure |
//! | [`Corrections`] | A site's own examples, at each load | With the rules |
//!
//! Their [`Scores`] are added up, and with the question's [`Situation`] become a [`Guess`].

mod built_in;
mod corrections;
pub mod encoder;
mod evidence;
mod features;
mod guess;
mod index;
mod linear;
mod scores;
mod support;
mod tensors;
mod vocabulary;

pub use self::built_in::BuiltIn;
pub use self::corrections::{Corrections, Lesson};
pub use self::evidence::{Feature, evidence};
pub use self::guess::{Guess, Pick, Retry, Situation};
pub use self::scores::{Class, Scores};
pub use self::support::contradicted;
use crate::protocol::QueryType;
use crate::question::Question;

/// In log-odds. To take a plain data question away from 问数据 is the costliest error.
const LEAN_TOWARDS_DATA: f32 = 0.5;

/// How the models are weighed in one language.
struct Blend {
    /// From this sureness up, the built-in model answers alone.
    sure: f64,
    /// The encoder's part in the scores. The two make different mistakes, so together they beat either.
    encoder_share: f32,
}

const CHINESE: Blend = Blend {
    sure: 0.95,
    encoder_share: 0.7,
};
/// The built-in model knows English less well, and the encoder reads it sooner.
const ENGLISH: Blend = Blend {
    sure: 0.99,
    encoder_share: 0.7,
};

/// What the built-in model makes of a question.
pub struct Reading {
    scores: Scores,
    blend: Blend,
}

impl Reading {
    pub fn new(question: &Question) -> Self {
        let text = question.generic();
        Self {
            scores: BuiltIn::get().scores(text),
            blend: if has_chinese(text) { CHINESE } else { ENGLISH },
        }
    }

    /// Whether the encoder is worth asking. A site's examples have no part in this, so a past decision
    /// has the encoder's answer wherever other examples would need it.
    pub fn is_unsure(&self, situation: &Situation) -> bool {
        Guess::new(self.with_encoder(None), situation).sureness() < self.blend.sure
    }

    /// `encoder` is what the encoder made of the question, if it was asked and answered.
    pub fn with_encoder(&self, encoder: Option<Scores>) -> Scores {
        let share = self.blend.encoder_share;
        let mut scores = match encoder {
            Some(encoder) => encoder * share + self.scores * (1.0 - share),
            None => self.scores,
        };
        scores.0[QueryType::DataQuery as usize] += LEAN_TOWARDS_DATA;
        scores
    }
}

fn has_chinese(text: &str) -> bool {
    text.chars().any(|c| ('一'..='鿿').contains(&c))
}

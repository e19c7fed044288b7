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
mod similarity;
mod support;
mod tensors;
mod vocabulary;

pub use self::built_in::BuiltIn;
pub use self::corrections::{Corrections, ExampleFeatures, SiteExample};
pub use self::evidence::{Feature, evidence};
pub use self::guess::{Guess, Pick, Retry, Situation};
pub use self::scores::{Class, Scores};
pub use self::similarity::SimilarityIndex;
use crate::protocol::QueryType;
use crate::question::Question;

/// A bias in log-odds, since routing a plain data question away from 问数据 is the costliest error.
const LEAN_TOWARDS_DATA: f32 = 0.5;
/// From this probability up, a question is classified as typed, without replacing any column's name.
const SURE_AS_TYPED: f32 = 0.9;
/// Below [`SURE_AS_TYPED`], the probability that a column's name such as 流失原因 was meant literally. It is too small
/// to decide alone, but large enough that a pick which agrees with the literal reading stands.
const MEANT_AS_WORDS: f32 = 0.04;

/// The ensemble's thresholds and weights for one language.
struct Blend {
    /// From this confidence up, the built-in model answers alone.
    sure: f64,
    /// The threshold for a guess that overrules a pick. It is lower, since the pick's prior is already counted in.
    sure_against_pick: f64,
    /// The weights of the two models' scores when both answer. They sum to more than 1: the models make different
    /// mistakes, so the ensemble beats either and can be a little more confident.
    encoder: f32,
    built_in: f32,
}

const CHINESE: Blend = Blend {
    sure: 0.95,
    sure_against_pick: 0.7,
    encoder: 0.66,
    built_in: 0.44,
};
/// The built-in model is weaker in English, so the encoder is asked more often.
const ENGLISH: Blend = Blend {
    sure: 0.99,
    sure_against_pick: 0.95,
    encoder: 0.55,
    built_in: 0.55,
};

/// The built-in model's scores for a question.
pub struct BuiltInScores {
    scores: Scores,
    /// The scores of the question as typed, if `scores` are for a text with a name replaced.
    as_typed: Option<Scores>,
    blend: Blend,
}

impl BuiltInScores {
    pub fn new(question: &Question) -> Self {
        let (text, typed) = (generic_text(question), question.folded());
        Self {
            scores: BuiltIn::get().scores(text),
            as_typed: (typed != text).then(|| BuiltIn::get().scores(typed)),
            blend: if has_chinese(text) { CHINESE } else { ENGLISH },
        }
    }

    /// Whether the encoder is worth asking. This ignores the site's examples, so that a past decision has recorded the
    /// encoder's answer whenever a replay with other examples needs it.
    pub fn is_unsure(&self, situation: &Situation) -> bool {
        let guess = Guess::new(self.with_encoder(None), situation);
        if guess.overrules(situation.pick) {
            return guess.confidence < self.blend.sure_against_pick;
        }
        guess.top_probability() < self.blend.sure
    }

    /// The final scores, blended with the encoder's if it was asked and answered.
    pub fn with_encoder(&self, encoder: Option<Scores>) -> Scores {
        let mut scores = match encoder {
            Some(encoder) => encoder * self.blend.encoder + self.scores * self.blend.built_in,
            None => self.scores,
        };
        if let Some(as_typed) = self.as_typed {
            scores = scores.mixed_with(as_typed, MEANT_AS_WORDS);
        }
        leaning(scores)
    }
}

fn leaning(mut scores: Scores) -> Scores {
    scores.0[QueryType::DataQuery as usize] += LEAN_TOWARDS_DATA;
    scores
}

/// The text that the trained models read: the folded question, with a stand-in for any column's name that
/// contains a cue word. Stand-ins are used only if the model is unsure without them: 下降的根本原因是什么 is a
/// "why" question even if 根本原因 is a column.
pub fn generic_text(question: &Question) -> &str {
    let is_in_doubt = || {
        let probabilities = leaning(BuiltIn::get().scores(question.folded())).probabilities();
        probabilities.iter().all(|one| *one < SURE_AS_TYPED)
    };
    match question.with_stand_ins() {
        Some(text) if is_in_doubt() => text,
        _ => question.folded(),
    }
}

fn has_chinese(text: &str) -> bool {
    text.chars().any(|c| ('一'..='鿿').contains(&c))
}

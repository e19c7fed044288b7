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
pub use self::corrections::{Corrections, Lesson, LessonText};
pub use self::evidence::{Feature, evidence};
pub use self::guess::{Guess, Pick, Retry, Situation};
pub use self::scores::{Class, Scores};
pub use self::similarity::SimilarityIndex;
use crate::protocol::QueryType;
use crate::question::Question;

/// In log-odds. To take a plain data question away from 问数据 is the costliest error.
const LEAN_TOWARDS_DATA: f32 = 0.5;
/// From this probability up, a question is read as it was typed, whatever its tokens.
const SURE_AS_TYPED: f32 = 0.9;
/// Under that, the chance that a column's name such as 流失原因 was meant as its words. It is too small to decide by
/// itself, and large enough that a pick which agrees with those words stands.
const MEANT_AS_WORDS: f32 = 0.04;

/// How the models are weighed in one language.
struct Blend {
    /// From this sureness up, the built-in model answers alone.
    sure: f64,
    /// The same where it overrules a pick. The pick has been weighed, so the words are far surer than this.
    sure_against_pick: f64,
    /// What each model's scores are multiplied by where both answer. They make different mistakes, so
    /// together they beat either, and may be a little surer: the weights add up to more than 1.
    encoder: f32,
    built_in: f32,
}

const CHINESE: Blend = Blend {
    sure: 0.95,
    sure_against_pick: 0.7,
    encoder: 0.66,
    built_in: 0.44,
};
/// The built-in model knows English less well, and the encoder reads it sooner.
const ENGLISH: Blend = Blend {
    sure: 0.99,
    sure_against_pick: 0.95,
    encoder: 0.55,
    built_in: 0.55,
};

/// What the built-in model makes of a question.
pub struct Reading {
    scores: Scores,
    /// Of the question as it was typed, if a name in it was replaced.
    as_typed: Option<Scores>,
    blend: Blend,
}

impl Reading {
    pub fn new(question: &Question) -> Self {
        let (text, typed) = (generic_text(question), question.folded());
        Self {
            scores: BuiltIn::get().scores(text),
            as_typed: (typed != text).then(|| BuiltIn::get().scores(typed)),
            blend: if has_chinese(text) { CHINESE } else { ENGLISH },
        }
    }

    /// Whether the encoder is worth asking. A site's examples have no part in this, so a past decision
    /// has the encoder's answer wherever other examples would need it.
    pub fn is_unsure(&self, situation: &Situation) -> bool {
        let guess = Guess::new(self.with_encoder(None), situation);
        if guess.overrules(situation.pick) {
            return guess.confidence < self.blend.sure_against_pick;
        }
        guess.sureness() < self.blend.sure
    }

    /// `encoder` is what the encoder made of the question, if it was asked and answered.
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

/// What the trained models read. Tokens change it only where a column's name holds a cue word, and
/// the words alone leave doubt: 下降的根本原因是什么 is a "why" even if 根本原因 is a column.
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

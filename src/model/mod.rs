//! Classifiers: they guess a question's type, and say which words mattered.
//!
//! | Classifier | Learnt from | Where it runs |
//! |---|---|---|
//! | [`BuiltIn`] | The shipped examples, ahead of time | With the rules, in microseconds |
//! | [`SiteModel`] | A site's own examples, at each load | The same. It corrects the built-in one |
//! | [`encoder`] | Pretraining, the shipped examples, and a site's own | On threads of its own, if installed |
//!
//! [`Models`] adds up their [`Scores`], which become a [`Guess`].

mod built_in;
pub mod encoder;
mod evidence;
mod features;
mod index;
mod scores;
mod site;
mod tensors;

pub use self::built_in::BuiltIn;
pub use self::evidence::{Feature, evidence};
pub use self::scores::{Class, Guess, Scores};
use self::site::SiteModel;
use crate::protocol::QueryType;
use crate::question::Question;

/// The encoder's part in a verdict, beside the built-in model's. They make different mistakes, so
/// together they beat either.
const ENCODER_SHARE: f32 = 0.6;
/// The encoder's base model knows little English.
const ENCODER_SHARE_WITHOUT_CHINESE: f32 = 0.3;
/// In log-odds. To take a plain data question away from 问数据 is the costliest error.
const LEAN_TOWARDS_DATA: f32 = 0.5;

pub trait Classifier {
    fn scores(&self, question: &Question) -> Scores;
}

/// One of a site's own examples, as models learn from it.
pub struct Lesson<'a> {
    pub folded: &'a str,
    pub folded_wording: &'a str,
    pub generic: &'a str,
    pub class: Class,
}

/// The classifiers of one rule set.
pub struct Models {
    built_in: Option<&'static BuiltIn>,
    site: Option<SiteModel>,
}

impl Models {
    /// Nothing if there is neither the built-in model nor anything to learn from.
    pub fn fit(built_in: Option<&'static BuiltIn>, lessons: &[Lesson<'_>]) -> Option<Self> {
        let site = (!lessons.is_empty()).then(|| SiteModel::fit(lessons, built_in));
        (built_in.is_some() || site.is_some()).then_some(Self { built_in, site })
    }

    /// `encoder` is what the encoder made of this question, if it was asked and answered.
    pub fn scores(&self, question: &Question, encoder: Option<Scores>) -> Scores {
        let mut scores = self
            .built_in
            .map(|model| model.scores(question))
            .unwrap_or_default();
        if let Some(encoder) = encoder {
            let has_chinese = question
                .generic()
                .chars()
                .any(|c| ('一'..='鿿').contains(&c));
            let share = if has_chinese {
                ENCODER_SHARE
            } else {
                ENCODER_SHARE_WITHOUT_CHINESE
            };
            scores = encoder * share + scores * (1.0 - share);
        }
        if self.built_in.is_some() {
            scores.0[QueryType::DataQuery as usize] += LEAN_TOWARDS_DATA;
        }
        match &self.site {
            Some(site) => scores + site.scores(question),
            None => scores,
        }
    }
}

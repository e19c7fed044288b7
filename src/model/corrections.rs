//! Corrections to the models' scores, fitted to a site's own examples. Fitting is deterministic.

use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::features;
use super::linear::{LinearModel, Row};
use super::vocabulary::Vocabulary;
use super::{BuiltIn, Class, Guess, Pick, Scores, Situation, support};
use crate::question::{Circumstances, Label, Limits, Question};

/// The weight of a label from the LLM, where a person's weighs 1.
const LLM_WEIGHT: f32 = 0.75;

/// An example's features and built-in scores. They are computed once, and reused by every fit.
pub struct ExampleFeatures {
    /// From the folded text and not the generic one, since a correction is often about the site's own names.
    pub(super) features: Box<[u64]>,
    built_in: Scores,
    /// Hashes of the folded text, and of its letters and digits alone.
    hash: u64,
    pub(super) letters_hash: u64,
}

impl ExampleFeatures {
    pub fn new(folded: &str, generic: &str) -> Self {
        let letters = folded.replace(|c: char| !c.is_alphanumeric(), "");
        Self {
            features: features::keys(folded).into(),
            built_in: BuiltIn::get().scores(generic),
            hash: xxh3_64(folded.as_bytes()),
            letters_hash: xxh3_64(letters.as_bytes()),
        }
    }
}

/// One of a site's examples, as input to fitting.
pub struct SiteExample<'a> {
    pub text: &'a ExampleFeatures,
    pub is_bare_term: bool,
    pub class: Class,
    pub by_llm: bool,
    /// The example affects only requests within these limits.
    pub limits: Limits,
}

#[derive(Default)]
pub struct Corrections {
    vocabulary: Vocabulary,
    /// One model for each distinct set of limits. The scores of all whose limits admit a request are summed.
    models: Vec<(Limits, LinearModel)>,
    /// The positions of the lessons that were left out as doubtful, in ascending order.
    doubtful: Vec<usize>,
}

impl SiteExample<'_> {
    pub fn guess_without_examples(&self) -> Label {
        let guess = self.guess(self.text.built_in);
        // A follow-up without an earlier turn keeps the user's pick too.
        if guess.none.max(guess.follow_up) > guess.confidence {
            return Label::None;
        }
        Label::Type(guess.kind)
    }

    fn guess(&self, built_in: Scores) -> Guess {
        let pick = match self.limits.incoming {
            Some(pick) if self.is_bare_term => Pick::WithBareTerm(pick),
            Some(pick) => Pick::Standing(pick),
            None => Pick::Default,
        };
        let situation = Situation {
            previous: self.limits.previous,
            pick,
            retry: None,
        };
        Guess::new(built_in, &situation)
    }

    /// The probability that the built-in model gives this example's class, for a request within its limits.
    pub(super) fn probability(&self, built_in: Scores) -> f32 {
        if self.class == Class::FollowUp {
            return built_in.probabilities()[Class::FOLLOW_UP];
        }
        let by_words = built_in.in_conversation(self.limits.previous)[self.class.index()];
        let guess = self.guess(built_in);
        if guess.keeps_pick {
            return by_words.max(guess.confidence as f32);
        }
        by_words
    }
}

impl Corrections {
    pub fn fit(lessons: &[SiteExample<'_>]) -> Self {
        let mut vocabulary = Vocabulary::default();
        let mut rows = Vec::with_capacity(lessons.len());
        for lesson in lessons {
            rows.push(Row {
                features: vocabulary.add(&lesson.text.features),
                built_in: lesson.text.built_in,
                class: lesson.class,
                weight: if lesson.by_llm { LLM_WEIGHT } else { 1.0 },
            });
        }

        let mut groups: Vec<(&Limits, Vec<usize>)> = Vec::new();
        let mut group_of = HashMap::default();
        for (position, lesson) in lessons.iter().enumerate() {
            let group = *group_of.entry(&lesson.limits).or_insert_with(|| {
                groups.push((&lesson.limits, Vec::new()));
                groups.len() - 1
            });
            groups[group].1.push(position);
        }

        let mut doubtful = support::doubtful(&vocabulary, lessons, &rows, &groups);
        if lessons.iter().any(|lesson| lesson.by_llm) {
            // Judge people's labels without the LLM's, which may neither support them nor put them in doubt.
            let mut of_people = groups.clone();
            for (_, positions) in &mut of_people {
                positions.retain(|position| !lessons[*position].by_llm);
            }
            doubtful.retain(|position| lessons[*position].by_llm);
            doubtful.extend(support::doubtful(&vocabulary, lessons, &rows, &of_people));
            doubtful.sort_unstable();
        }
        let mut models = Vec::new();
        let mut table = vocabulary.table();
        for (limits, mut positions) in groups {
            positions.retain(|position| doubtful.binary_search(position).is_err());
            // Order by hash, since a table is often sorted by label. Unlike a shuffle, this is stable when a row is
            // added. Later rows correct earlier ones, so people's labels go last.
            positions.sort_by_key(|position| {
                let lesson = &lessons[*position];
                (!lesson.by_llm, lesson.text.hash)
            });
            let trusted: Vec<_> = positions.iter().map(|position| &rows[*position]).collect();
            if !trusted.is_empty() {
                models.push((
                    limits.clone(),
                    LinearModel::fit(&vocabulary, &trusted, &mut table),
                ));
            }
        }
        Self {
            vocabulary,
            models,
            doubtful,
        }
    }

    /// What to add to the other models' scores.
    pub fn scores(&self, question: &Question, asked: &Circumstances<'_>) -> Scores {
        let mut admitting = self
            .models
            .iter()
            .filter(|(limits, _)| limits.admit(asked))
            .peekable();
        if admitting.peek().is_none() {
            return Scores::default();
        }
        let mut known = Vec::new();
        // Normalise by all the question's features, so that one shared word among many has little effect.
        let mut squared_length = 0.0;
        for key in features::keys(question.folded()) {
            let feature = self.vocabulary.find(key);
            known.extend(feature);
            let rarity = feature.map_or_else(
                || BuiltIn::get().rarity(key),
                |feature| self.vocabulary.rarity(feature),
            );
            squared_length += rarity * rarity;
        }
        admitting.fold(Scores::default(), |sum, (_, model)| {
            sum + model.scores(&known, squared_length)
        })
    }

    /// The positions of the lessons that contradict a confident model, and that no others support.
    pub fn doubtful(&self) -> &[usize] {
        &self.doubtful
    }
}

//! What a site's own examples teach about other questions. The same examples always teach the same.

use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::features;
use super::linear::{LinearModel, Row};
use super::vocabulary::Vocabulary;
use super::{BuiltIn, Class, Guess, Pick, Scores, Situation, support};
use crate::question::{Circumstances, Label, Limits, Question};

/// What a label of the LLM's weighs, where a person's weighs 1.
const LLM_WEIGHT: f32 = 0.75;

/// What the models make of an example's words. It is worked out once, however often they are fitted.
pub struct LessonText {
    /// Of the folded text: a correction reads the site's own names, which are often what it is about.
    pub(super) features: Box<[u64]>,
    built_in: Scores,
    /// Of the folded text, and of its letters alone.
    hash: u64,
    pub(super) letters_hash: u64,
}

impl LessonText {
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

/// One of a site's own examples, as it is learnt from.
pub struct Lesson<'a> {
    pub text: &'a LessonText,
    pub is_bare_term: bool,
    pub class: Class,
    pub by_llm: bool,
    /// It teaches only within these.
    pub limits: Limits,
}

#[derive(Default)]
pub struct Corrections {
    vocabulary: Vocabulary,
    /// One for each set of limits that some lesson has. Those that admit a question add up.
    models: Vec<(Limits, LinearModel)>,
    /// The positions of the lessons that were left out, in order.
    doubtful: Vec<usize>,
}

impl Lesson<'_> {
    pub fn guess_without_examples(&self) -> Label {
        let guess = self.guess(self.text.built_in);
        // A follow-up with nothing to follow is left alone too.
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

    /// The probability that the built-in model gives its class, where it would teach.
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
    pub fn fit(lessons: &[Lesson<'_>]) -> Self {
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
            // The LLM's labels neither support a person's, nor put it in doubt.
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
            // A table is often sorted by label. Unlike a shuffle, this keeps the order when a row is added.
            // Later rows correct earlier ones, so people have the last word.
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
        // A question that shares one word with an example, and has many others, is little like it.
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

    /// The positions of the lessons that go against a sure model, and that no others support.
    pub fn doubtful(&self) -> &[usize] {
        &self.doubtful
    }
}

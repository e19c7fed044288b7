//! Finds examples to show to a person, or to the LLM.

use serde::Serialize;

use super::Examples;
use crate::model::{ExampleFeatures, SimilarityIndex, generic_text};
use crate::question::{Label, Limits, Question};
use crate::rules::Location;

#[derive(Serialize)]
pub struct Quoted<'e> {
    #[serde(flatten)]
    pub location: Location,
    pub question: &'e str,
    pub expected: Label,
    #[serde(skip)]
    pub key: u64,
    #[serde(skip)]
    pub limits: &'e Limits,
    #[serde(skip)]
    pub by_llm: bool,
    /// For a mark, the hash that it is stored under.
    #[serde(skip)]
    pub mark: Option<u128>,
}

impl Examples {
    /// The examples that people labelled, with the marks first.
    pub fn of_people(&self) -> impl Iterator<Item = Quoted<'_>> {
        let all = (0..self.count()).map(|position| self.quote(position));
        all.take_while(|example| !example.by_llm)
    }

    /// Those with at least this cosine similarity to the question, the most similar first.
    pub fn similar_to(&self, question: &Question, least: f32) -> impl Iterator<Item = Quoted<'_>> {
        let text = ExampleFeatures::new(question.folded(), generic_text(question));
        let similar = self.similarity().find(&text, least);
        similar.into_iter().map(|position| self.quote(position))
    }

    pub(super) fn similarity(&self) -> &SimilarityIndex {
        let texts = self.counted.iter().map(|place| &self.at(*place).text);
        self.similarity.get_or_init(|| SimilarityIndex::new(texts))
    }

    pub(super) fn quote(&self, position: usize) -> Quoted<'_> {
        let place = self.counted[position];
        let example = self.at(place);
        let marks = &self.tables[place.table as usize].marks;
        Quoted {
            location: self.location(place),
            question: &example.question,
            expected: example.label,
            key: example.key,
            limits: &example.limits,
            by_llm: example.by_llm,
            mark: marks.get(place.row as usize).copied(),
        }
    }
}

//! Finds people's examples that may be mislabelled: the doubtful ones, and those that contradict each other.

use serde::Serialize;

use super::{Examples, Quoted};
use crate::model::SiteExample;
use crate::question::Label;

/// The cosine from which two questions count as similar, and as much the same.
const SIMILAR: f32 = 0.2;
const MUCH_THE_SAME: f32 = 0.5;
const MAX_CONTRADICTED: usize = 3;

#[derive(Serialize)]
pub struct Doubt<'e> {
    #[serde(flatten)]
    pub example: Quoted<'e>,
    /// What the model says without the site's examples.
    pub guess: Label,
    /// Examples that are similar and have another label, the most similar first.
    pub contradicts: Vec<Quoted<'e>>,
}

impl Examples {
    pub fn doubtful_count(&self) -> usize {
        self.doubtful_of_people().count()
    }

    /// The doubtful examples: they contradict a confident model, and no other example supports them.
    pub fn doubts(&self) -> impl Iterator<Item = Doubt<'_>> {
        self.doubtful_of_people()
            .map(|position| self.doubt(position, SIMILAR, |_| true))
    }

    /// The marks that aren't doubtful, but whose label differs from that of a nearly identical question, where neither
    /// the wording nor a limit explains the difference.
    pub fn contradicted_marks(&self) -> impl Iterator<Item = Doubt<'_>> {
        let is_persons_mark = |position: &usize| {
            let place = self.counted[*position];
            place.table == 0 && !self.at(place).by_llm
        };
        let describe = |position: usize| {
            let own = self.lesson(position);
            let guess = own.guess_without_examples();
            self.doubt(position, MUCH_THE_SAME, |other| {
                other.limits == own.limits && other.guess_without_examples() == guess
            })
        };
        (0..self.count())
            .take_while(is_persons_mark)
            .filter(|position| !self.is_doubtful(*position))
            .map(describe)
            .filter(|doubt| !doubt.contradicts.is_empty())
    }

    fn doubtful_of_people(&self) -> impl Iterator<Item = usize> {
        let doubtful = self.corrections.doubtful().iter().copied();
        doubtful.filter(|position| !self.at(self.counted[*position]).by_llm)
    }

    fn doubt(
        &self,
        position: usize,
        least_cosine: f32,
        counts: impl Fn(&SiteExample<'_>) -> bool,
    ) -> Doubt<'_> {
        let own = self.lesson(position);
        let contradicts = |other: &usize| {
            let other = self.lesson(*other);
            other.class != own.class
                && !other.by_llm
                && other.limits.overlap(&own.limits)
                && counts(&other)
        };
        let similar = self.similarity().find(own.text, least_cosine).into_iter();
        let others = similar.filter(contradicts).take(MAX_CONTRADICTED);
        Doubt {
            example: self.quote(position),
            guess: own.guess_without_examples(),
            contradicts: others.map(|other| self.quote(other)).collect(),
        }
    }

    fn lesson(&self, position: usize) -> SiteExample<'_> {
        self.at(self.counted[position]).lesson()
    }
}

//! Describes the examples that are doubtful, for a person to look at again.

use serde::Serialize;

use super::Examples;
use crate::model::contradicted;
use crate::question::Label;
use crate::rules::Location;

#[derive(Serialize)]
pub struct Doubt<'e> {
    #[serde(flatten)]
    pub example: Quoted<'e>,
    /// What the model says without the site's examples.
    pub guess: Label,
    /// Examples that are like it and have another label, the likest first.
    pub contradicts: Vec<Quoted<'e>>,
}

#[derive(Serialize)]
pub struct Quoted<'e> {
    #[serde(flatten)]
    pub location: Location,
    pub question: &'e str,
    pub expected: Label,
}

impl Examples {
    pub fn doubtful_count(&self) -> usize {
        self.corrections.doubtful().len()
    }

    /// The first few, since each is compared with every other example.
    pub fn doubts(&self, most: usize) -> Vec<Doubt<'_>> {
        let lessons = self.lessons();
        let listed = &self.corrections.doubtful()[..most.min(self.doubtful_count())];
        let describe = |(position, others): (&usize, Vec<usize>)| Doubt {
            example: self.quote(*position),
            guess: lessons[*position].guess_without_examples(),
            contradicts: others.into_iter().map(|other| self.quote(other)).collect(),
        };
        listed
            .iter()
            .zip(contradicted(&lessons, listed))
            .map(describe)
            .collect()
    }

    fn quote(&self, position: usize) -> Quoted<'_> {
        let place = self.counted[position];
        let example = self.at(place);
        Quoted {
            location: self.location(place),
            question: &example.question,
            expected: example.label,
        }
    }
}

//! What `examples/` teaches: the labels of the very questions, and a model for all others.

mod features;
mod model;

use std::collections::hash_map::Entry;
use std::sync::Arc;

use foldhash::HashMap;

use self::model::Model;
pub use self::model::{Feature, Guess};
use super::files::{Role, Snapshot, hash_of};
use super::table::Table;
use super::{Location, codes};
use crate::protocol::QueryType;
use crate::template::{Diagnostic, Diagnostics, fold};

#[derive(Debug)]
pub struct Examples {
    pub count: usize,
    pub(super) diagnostics: Diagnostics,
    files_hash: u64,
    by_question: HashMap<Box<str>, Example>,
    model: Option<Model>,
}

#[derive(Debug)]
pub struct Example {
    pub kind: QueryType,
    pub location: Location,
}

impl Examples {
    pub(super) fn fit(snapshot: &Snapshot) -> Self {
        let mut diagnostics = Diagnostics::default();
        let mut by_question: HashMap<Box<str>, Example> = HashMap::default();
        let mut labelled = Vec::new();
        for file in snapshot.files(Role::Example) {
            let path: Arc<str> = file.path.as_str().into();
            Table::new(&path).read(&file.bytes[..], &mut diagnostics, |row, diagnostics| {
                let request = row.request();
                let example = Example {
                    kind: row.expected,
                    location: Location {
                        file: path.clone(),
                        line: row.place.row,
                    },
                };
                match by_question.entry(key(&request.query).into()) {
                    Entry::Vacant(entry) => {
                        labelled.push((fold(&request.wording()), example.kind));
                        entry.insert(example);
                    }
                    Entry::Occupied(first) if first.get().kind != example.kind => {
                        diagnostics.push(disagreement(&request.query, first.get(), &example));
                    }
                    Entry::Occupied(_) => {}
                }
            });
        }
        let model =
            (!labelled.is_empty() && diagnostics.errors() == 0).then(|| Model::fit(&labelled));
        Self {
            count: labelled.len(),
            diagnostics,
            files_hash: hash_of(snapshot.files(Role::Example)),
            by_question,
            model,
        }
    }

    pub(super) fn are_from(&self, snapshot: &Snapshot) -> bool {
        self.files_hash == hash_of(snapshot.files(Role::Example))
    }

    /// The example with this very question.
    pub fn exact(&self, question: &str) -> Option<&Example> {
        self.by_question.get(key(question).as_str())
    }

    pub fn guess(&self, wording: &str) -> Option<Guess> {
        Some(self.model.as_ref()?.guess(&fold(wording)))
    }

    /// The features that weighed most towards the guess, heaviest first.
    pub fn evidence(&self, wording: &str) -> Vec<Feature> {
        self.model
            .as_ref()
            .map_or_else(Vec::new, |model| model.evidence(&fold(wording)))
    }
}

fn key(question: &str) -> String {
    let mut folded = fold(question.trim_start());
    folded.truncate(features::less_end_punctuation(&folded).len());
    folded
}

fn disagreement(question: &str, first: &Example, later: &Example) -> Diagnostic {
    let message = format!(
        "\"{question}\" is {} here, but {} at {}",
        later.kind, first.kind, first.location
    );
    Diagnostic::in_file(codes::EXAMPLES_DISAGREE, &later.location.file, message)
        .on_line(later.location.line)
        .warning()
        .help("the first in load order counts, so this row does nothing; delete the wrong one")
}

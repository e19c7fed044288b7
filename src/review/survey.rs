//! What the rules would do with a table of questions that nobody has labelled yet.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashMap;
use serde::Serialize;

use super::export::{Cells, MAX_BYTES, MAX_ROWS, cells};
use crate::protocol::QueryType;
use crate::question::{Context, Label, Question};
use crate::rules::{Location, Outcome, QuestionScope, RuleSet, Subject};
use crate::tables::Export;

const MAX_SUBJECTS: usize = 1000;

#[derive(Default)]
pub struct Survey {
    pub all: Counts,
    pub subjects: BTreeMap<Subject, Counts>,
    /// By their text and the type that they get.
    questions: HashMap<(String, QueryType), Routed>,
    bytes: usize,
    /// Rows that are counted, but whose questions there was no room to list.
    pub unlisted: usize,
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct Counts {
    pub rows: usize,
    pub rerouted: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Routed {
    question: String,
    count: usize,
    #[serde(rename = "type")]
    kind: QueryType,
    /// Of the model, if the rules read it.
    confidence: Option<f64>,
    decided_by: Option<Location>,
    /// The first label that the table has for it.
    expected: Option<Label>,
    #[serde(skip)]
    cells: Cells,
}

impl Survey {
    pub fn add(
        &mut self,
        rules: &RuleSet,
        question: &Question,
        context: &Context,
        outcome: &Outcome,
        expected: Option<Label>,
    ) {
        let scope = QuestionScope::new(rules, question, context);
        let is_rerouted = outcome.kind != question.request().incoming_type();
        self.all.add(is_rerouted);
        if let Some(subject) = rules.subjects.describe(scope.subject_id())
            && (self.subjects.len() < MAX_SUBJECTS || self.subjects.contains_key(&subject))
        {
            self.subjects.entry(subject).or_default().add(is_rerouted);
        }

        let key = (question.text().to_owned(), outcome.kind);
        if let Some(seen) = self.questions.get_mut(&key) {
            seen.count += 1;
            seen.expected = seen.expected.or(expected);
            return;
        }
        if self.questions.len() == MAX_ROWS || self.bytes >= MAX_BYTES {
            self.unlisted += 1;
            return;
        }
        let mut cells = cells(question.request(), context);
        if let Some(id) = scope.subject_id() {
            cells.push(("sentence.subjectId".to_owned(), id.to_owned()));
        }
        self.bytes += cells.iter().map(|(_, cell)| cell.len()).sum::<usize>();
        let guess = scope
            .guess()
            .unwrap_or_default()
            .filter(|_| outcome.read_guess);
        let routed = Routed {
            question: question.text().to_owned(),
            count: 1,
            kind: outcome.kind,
            confidence: guess.map(|guess| guess.confidence),
            decided_by: outcome.site.map(|site| rules.locate(site)),
            expected,
            cells,
        };
        self.questions.insert(key, routed);
    }

    /// Those whose labels would teach most come first: the frequent ones that the model is unsure of.
    pub fn questions(&self) -> Vec<&Routed> {
        let mut questions: Vec<_> = self.questions.values().collect();
        questions.sort_by_key(|routed| {
            let likely_misses = routed.count as f64 * (1.0 - routed.confidence.unwrap_or(1.0));
            (
                Reverse((likely_misses * 1e6) as u64),
                Reverse(routed.count),
                &routed.question,
                routed.kind,
            )
        });
        questions
    }

    /// Our answer has a column of its own, so that a sheet that nobody has read can't pass for labelled.
    pub fn export(&self) -> Export {
        let mut table = Export::new(&[
            "query",
            "expected",
            "routedTo",
            "confidence",
            "count",
            "decidedBy",
            "incoming",
        ]);
        for routed in self.questions() {
            let own = [
                (
                    "expected",
                    routed.expected.map(|label| label.name().to_owned()),
                ),
                ("routedTo", Some(routed.kind.to_string())),
                (
                    "confidence",
                    routed.confidence.map(|confidence| confidence.to_string()),
                ),
                ("count", Some(routed.count.to_string())),
                (
                    "decidedBy",
                    routed.decided_by.as_ref().map(Location::to_string),
                ),
            ];
            let own = own.map(|(header, cell)| (header.to_owned(), cell.unwrap_or_default()));
            table.push(routed.cells.iter().cloned().chain(own));
        }
        table
    }
}

impl Counts {
    fn add(&mut self, is_rerouted: bool) {
        self.rows += 1;
        self.rerouted += usize::from(is_rerouted);
    }
}

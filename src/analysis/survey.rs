//! What the rules would do with questions that nobody has labelled yet: a table's, or past ones.

use std::collections::BTreeMap;

use foldhash::HashMap;
use serde::Serialize;

use super::export::{Cells, MAX_BYTES, MAX_ROWS, cells};
use super::queue;
use crate::protocol::QueryType;
use crate::question::{Context, Label, Question, Turn};
use crate::rules::{Location, Mark, Outcome, QuestionScope, RuleSet, Subject};
use crate::tables::Export;

const QUEUE_LENGTH: usize = 50;
const MAX_SUBJECTS: usize = 1000;

#[derive(Default)]
pub struct Survey {
    pub all: RowCounts,
    pub subjects: BTreeMap<Subject, RowCounts>,
    /// By their text and the type that they get.
    questions: HashMap<(String, QueryType), Routed>,
    bytes: usize,
    /// Rows that are counted, but whose questions there was no room to list.
    pub unlisted: usize,
}

#[derive(Clone, Copy, Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct RowCounts {
    pub rows: usize,
    pub rerouted: usize,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct SubjectRows {
    #[serde(flatten)]
    subject: Subject,
    #[serde(flatten)]
    counts: RowCounts,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct QueueItem {
    #[serde(flatten)]
    routed: Routed,
    subject: Option<Subject>,
    previous: Option<Turn>,
    cells: BTreeMap<String, String>,
}

#[derive(Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Routed {
    question: String,
    count: usize,
    /// How often a user asked it again after it was rerouted.
    asked_again: usize,
    #[serde(rename = "type")]
    kind: QueryType,
    /// Whether the user's choice would have stood, whichever it was.
    is_left_alone: bool,
    /// Of the model, if the rules read it.
    confidence: Option<f64>,
    decided_by: Option<Location>,
    /// The first label that the table has for it.
    expected: Option<Label>,
    #[serde(skip)]
    cells: Cells,
    #[serde(skip)]
    subject: Option<Subject>,
    #[serde(skip)]
    previous: Option<Turn>,
    /// Whether the site has an example of it.
    #[serde(skip)]
    is_taught: bool,
    /// Missing if it was asked with several.
    #[serde(skip)]
    only_pick: Option<QueryType>,
    #[serde(skip)]
    is_as_labelled: bool,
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
        let incoming = question.request().incoming_type();
        let is_rerouted = outcome.kind != incoming;
        self.all.add(is_rerouted);
        if let Some(subject) = scope.subject()
            && (self.subjects.len() < MAX_SUBJECTS || self.subjects.contains_key(&subject))
        {
            self.subjects.entry(subject).or_default().add(is_rerouted);
        }

        let asked_again = usize::from(context.is_asked_again());
        let is_as_labelled = expected.is_some_and(|label| outcome.satisfies(label));
        let key = (question.text().to_owned(), outcome.kind);
        if let Some(seen) = self.questions.get_mut(&key) {
            seen.count += 1;
            seen.asked_again += asked_again;
            seen.only_pick.take_if(|pick| *pick != incoming);
            if seen.expected.is_none() {
                seen.expected = expected;
                seen.is_as_labelled = is_as_labelled;
            }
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
        if let Some(name) = scope.subject().and_then(|subject| subject.name) {
            cells.push(("subject.name".to_owned(), name));
        }
        self.bytes += cells.iter().map(|(_, cell)| cell.len()).sum::<usize>();
        let routed = Routed {
            question: question.text().to_owned(),
            count: 1,
            asked_again,
            kind: outcome.kind,
            is_left_alone: outcome.is_left_alone,
            confidence: outcome.confidence,
            decided_by: outcome.site.map(|site| rules.locate(site)),
            expected,
            cells,
            subject: scope.subject(),
            previous: context.history.first().cloned(),
            is_as_labelled,
            is_taught: scope.example().is_some(),
            only_pick: Some(incoming)
                .filter(|_| !context.repeat.is_some_and(|repeat| repeat.new_mode)),
        };
        self.questions.insert(key, routed);
    }

    /// Those whose labels would teach most come first.
    pub fn questions(&self) -> Vec<&Routed> {
        let mut ranked: Vec<_> = self
            .questions
            .values()
            .map(|one| (one.worth(), one))
            .collect();
        ranked.sort_by(|(worth, one), (other_worth, other)| {
            let by_text = || (&one.question, one.kind).cmp(&(&other.question, other.kind));
            other_worth.total_cmp(worth).then_with(by_text)
        });
        queue::spread(ranked, |routed| &routed.question)
    }

    /// The first of those that still want a label, for the workbench.
    pub fn queue(&self) -> Vec<QueueItem> {
        let open = self
            .questions()
            .into_iter()
            .filter(|routed| routed.wants_a_label());
        open.take(QUEUE_LENGTH)
            .map(Routed::with_circumstances)
            .collect()
    }

    /// The questions that came with a label, and whether each is routed as that says.
    pub fn labelled(&self) -> impl Iterator<Item = (Mark, bool)> {
        self.questions().into_iter().filter_map(|routed| {
            let mark = Mark {
                cells: routed.cells.iter().cloned().collect(),
                expected: routed.expected?,
                marked_by: None,
                marked_at: None,
            };
            Some((mark, routed.is_as_labelled))
        })
    }

    pub fn by_subject(&self) -> Vec<SubjectRows> {
        let describe = |(subject, counts): (&Subject, &RowCounts)| SubjectRows {
            subject: subject.clone(),
            counts: *counts,
        };
        self.subjects.iter().map(describe).collect()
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

impl Routed {
    fn wants_a_label(&self) -> bool {
        self.expected.is_none() && !self.is_taught && !self.question.trim().is_empty()
    }

    fn worth(&self) -> f64 {
        if !self.wants_a_label() {
            return 0.0;
        }
        queue::worth(self.count, self.asked_again, self.confidence)
    }

    fn with_circumstances(&self) -> QueueItem {
        let mut cells: BTreeMap<_, _> = self.cells.iter().cloned().collect();
        // With a pick, a mark might only confirm it, and would leave the other askings as they are.
        if self.only_pick.is_none() {
            cells.remove("incoming");
        }
        QueueItem {
            routed: self.clone(),
            subject: self.subject.clone(),
            previous: self.previous.clone(),
            cells,
        }
    }
}

impl RowCounts {
    fn add(&mut self, is_rerouted: bool) {
        self.rows += 1;
        self.rerouted += usize::from(is_rerouted);
    }
}

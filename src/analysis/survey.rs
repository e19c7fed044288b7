//! What the rules would do with questions that nobody has labelled yet: a table's, or past ones.

use std::collections::BTreeMap;
use std::collections::hash_map::Entry;

use foldhash::{HashMap, HashSet};
use serde::Serialize;

use super::export::{Cells, MAX_BYTES, MAX_ROWS, cells};
use super::ranking;
use crate::protocol::{Incoming, QueryType};
use crate::question::{Context, Label, Question, Turn};
use crate::rules::{
    Location, Mark, Outcome, QuestionScope, RuleSet, Subject, label_key, question_key,
};
use crate::store::{LlmLabel, SavedQuestion};
use crate::tables::Export;

const MAX_SUBJECTS: usize = 1000;

#[derive(Default)]
pub struct Survey {
    pub all: RowCounts,
    pub subjects: BTreeMap<Subject, RowCounts>,
    /// By [`label_key`] and the type that the question gets.
    questions: HashMap<(u64, QueryType), Routed>,
    /// By a [`label_key`].
    pub(super) opinions: HashMap<u64, Opinions>,
    bytes: usize,
    /// Rows that are counted, but whose questions there was no room to list.
    pub unlisted: usize,
}

/// The labels for a question from sources other than the rules.
#[derive(Default)]
pub(super) struct Opinions {
    pub table: Vec<LabelCount>,
    pub llm: Option<Label>,
    /// The mode that a user picked when asking the question again.
    pub user: Option<QueryType>,
}

#[derive(Clone, Copy, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct LabelCount {
    label: Label,
    count: usize,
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

#[derive(Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Routed {
    question: String,
    count: usize,
    /// How often a user asked the question again after a reroute, or with a new pick.
    asked_again: usize,
    #[serde(rename = "type")]
    pub(super) kind: QueryType,
    /// Whether the rules defer to the user's pick, whatever it is.
    is_left_alone: bool,
    /// The model's confidence, if the rules read its guess.
    confidence: Option<f64>,
    decided_by: Option<Location>,
    /// The table's label for the question, unless the table has several.
    expected: Option<Label>,
    #[serde(skip)]
    pub(super) label_key: u64,
    #[serde(skip)]
    pub(super) question_key: u64,
    #[serde(skip)]
    cells: Cells,
    #[serde(skip)]
    pub(super) subject: Option<Subject>,
    #[serde(skip)]
    pub(super) previous: Option<Turn>,
    /// The label of the person's example that applies to the question.
    #[serde(skip)]
    taught: Option<Label>,
    /// The pick that the question was first asked with.
    #[serde(skip)]
    pick: QueryType,
    #[serde(skip)]
    has_several_picks: bool,
    /// Whether the LLM's label has been accepted for it.
    #[serde(skip)]
    pub(super) has_llm_mark: bool,
}

pub struct Labelled {
    pub mark: Mark,
    /// Whether the rules route it as its label says.
    pub is_agreed: bool,
    pub is_published: bool,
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
        self.count(&scope, outcome, 1);
        self.list(rules, &scope, outcome, expected, 1);
    }

    pub fn add_saved(&mut self, rules: &RuleSet, mut saved: SavedQuestion) {
        let outcome = rules.decide_offline(&saved.question, &mut saved.context);
        let scope = QuestionScope::new(rules, &saved.question, &saved.context);
        self.count(&scope, &outcome, saved.count);
        self.list(rules, &scope, &outcome, saved.expected, saved.count);
    }

    /// Notes the LLM's label, and lists its question if that isn't listed yet.
    pub fn add_llm_label(
        &mut self,
        rules: &RuleSet,
        LlmLabel {
            label_key,
            mut saved,
            label,
        }: LlmLabel,
    ) {
        if !self.opinions.contains_key(&label_key) {
            let outcome = rules.decide_offline(&saved.question, &mut saved.context);
            let scope = QuestionScope::new(rules, &saved.question, &saved.context);
            self.list(rules, &scope, &outcome, None, saved.count);
        }
        self.note_llm_label(label_key, label);
    }

    /// Notes the LLM's label, if its question is listed.
    pub fn note_llm_label(&mut self, label_key: u64, label: Label) {
        if let Some(opinions) = self.opinions.get_mut(&label_key) {
            opinions.llm = Some(label);
        }
    }

    fn count(&mut self, scope: &QuestionScope<'_>, outcome: &Outcome, rows: usize) {
        let is_rerouted = outcome.kind != scope.question.request().incoming_type();
        self.all.add(rows, is_rerouted);
        if let Some(subject) = scope.subject()
            && (self.subjects.len() < MAX_SUBJECTS || self.subjects.contains_key(&subject))
        {
            self.subjects
                .entry(subject)
                .or_default()
                .add(rows, is_rerouted);
        }
    }

    fn list(
        &mut self,
        rules: &RuleSet,
        scope: &QuestionScope<'_>,
        outcome: &Outcome,
        expected: Option<Label>,
        rows: usize,
    ) {
        let (question, context) = (scope.question, scope.context);
        // Use the context of the first attempt, since a mark must fix that and not just the repeat.
        let first_context = context.before_repeats(question.text());
        let label_key = label_key(question, &first_context);
        // A pick that was changed is obeyed, so list what the question gets without it.
        let has_new_mode = context.repeat.is_some_and(|repeat| repeat.new_mode);
        let without_pick =
            has_new_mode.then(|| decide_without_pick(rules, question, &first_context));
        let outcome = without_pick.as_ref().unwrap_or(outcome);
        let is_full = self.questions.len() == MAX_ROWS || self.bytes >= MAX_BYTES;
        let routed = match self.questions.entry((label_key, outcome.kind)) {
            Entry::Occupied(listed) => listed.into_mut(),
            Entry::Vacant(_) if is_full => return self.unlisted += rows,
            Entry::Vacant(place) => {
                let scope = QuestionScope::new(rules, question, &first_context);
                let routed = Routed::new(rules, &scope, outcome, label_key);
                self.bytes += routed
                    .cells
                    .iter()
                    .map(|(_, cell)| cell.len())
                    .sum::<usize>();
                place.insert(routed)
            }
        };
        let pick = question.request().incoming_type();
        routed.count += rows;
        routed.asked_again += if context.is_asked_again() { rows } else { 0 };
        routed.has_several_picks |= has_new_mode || pick != routed.pick;

        let opinions = self.opinions.entry(label_key).or_default();
        if has_new_mode && context.is_asked_again() {
            opinions.user.get_or_insert(pick);
        }
        if let Some(label) = expected {
            match opinions.table.iter_mut().find(|known| known.label == label) {
                Some(known) => known.count += rows,
                None => opinions.table.push(LabelCount { label, count: rows }),
            }
        }
    }

    /// The questions, with those whose labels would teach most first.
    pub fn questions(&self) -> Vec<Routed> {
        let with_label = |routed: &Routed| Routed {
            expected: self.opinions[&routed.label_key].only_label(),
            ..routed.clone()
        };
        self.ranked().into_iter().map(with_label).collect()
    }

    pub(super) fn ranked(&self) -> Vec<&Routed> {
        let with_worth = |routed| (self.worth(routed), routed);
        let mut ranked = Vec::from_iter(self.questions.values().map(with_worth));
        ranked.sort_by(|(worth, one), (other_worth, other)| {
            let by_text = || {
                (&one.question, one.kind, one.label_key).cmp(&(
                    &other.question,
                    other.kind,
                    other.label_key,
                ))
            };
            other_worth.total_cmp(worth).then_with(by_text)
        });
        ranking::spread(ranked, |routed| &routed.question)
    }

    pub(super) fn wants_a_label(&self, routed: &Routed) -> bool {
        self.opinions[&routed.label_key].only_label().is_none()
            && routed.taught.is_none()
            && !routed.question.trim().is_empty()
    }

    fn worth(&self, routed: &Routed) -> f64 {
        if !self.wants_a_label(routed) {
            return 0.0;
        }
        ranking::worth(routed.count, routed.asked_again, routed.confidence)
    }

    /// The questions for which the table has just one label.
    pub fn labelled(&self) -> Vec<Labelled> {
        let mut seen = HashSet::default();
        let mut labelled = Vec::new();
        for routed in self.ranked() {
            if let Some(label) = self.opinions[&routed.label_key].only_label()
                && seen.insert(routed.label_key)
            {
                labelled.push(Labelled {
                    mark: Mark::new(routed.cells.iter().cloned().collect(), label),
                    is_agreed: label == Label::Type(routed.kind)
                        || (label == Label::None && routed.is_left_alone),
                    is_published: routed.taught == Some(label),
                });
            }
        }
        labelled
    }

    /// How many questions the table has several labels for.
    pub fn conflicting(&self) -> usize {
        self.opinions
            .values()
            .filter(|opinions| opinions.is_conflict())
            .count()
    }

    pub fn by_subject(&self) -> Vec<SubjectRows> {
        let describe = |(subject, counts): (&Subject, &RowCounts)| SubjectRows {
            subject: subject.clone(),
            counts: *counts,
        };
        self.subjects.iter().map(describe).collect()
    }

    /// Our type goes in `routedTo` and not in `expected`, so that an unreviewed sheet can't pass for labelled.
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

impl Opinions {
    fn only_label(&self) -> Option<Label> {
        match self.table[..] {
            [only] => Some(only.label),
            _ => None,
        }
    }

    pub fn is_conflict(&self) -> bool {
        self.table.len() > 1
    }
}

impl Routed {
    /// A question with zero counts.
    fn new(rules: &RuleSet, scope: &QuestionScope<'_>, outcome: &Outcome, label_key: u64) -> Self {
        let example = scope.example();
        Self {
            question: scope.question.text().to_owned(),
            count: 0,
            asked_again: 0,
            kind: outcome.kind,
            is_left_alone: outcome.is_left_alone,
            confidence: outcome.confidence,
            decided_by: outcome.site.map(|site| rules.locate(site)),
            expected: None,
            label_key,
            question_key: question_key(scope.question),
            cells: cells_with_subject(scope),
            subject: scope.subject(),
            previous: scope.context.history.first().cloned(),
            taught: example.map(|example| example.label),
            pick: scope.question.request().incoming_type(),
            has_several_picks: false,
            has_llm_mark: rules.examples.has(scope.question)
                && !rules.examples.has_from_a_person(scope.question),
        }
    }

    pub(super) fn differs_from(&self, label: Label) -> bool {
        label.or(self.pick) != self.kind
    }

    /// The cells for a mark on this question.
    pub(super) fn mark_cells(&self) -> BTreeMap<String, String> {
        let mut cells: BTreeMap<_, _> = self.cells.iter().cloned().collect();
        // Leave the pick out: the mark might only confirm that pick, and miss the requests with other picks.
        if self.has_several_picks {
            cells.remove("incoming");
        }
        cells
    }
}

fn decide_without_pick(rules: &RuleSet, question: &Question, context: &Context) -> Outcome {
    let mut request = question.request().clone();
    request.incoming = Incoming::Absent;
    let mut context = Context {
        pick_changed: false,
        ..context.clone()
    };
    rules.decide_offline(&request.into(), &mut context)
}

/// The question's cells, plus its subject, which a table's row can give outside the request.
pub fn cells_with_subject(scope: &QuestionScope<'_>) -> Cells {
    let mut cells = cells(scope.question.request(), scope.context);
    if let Some(id) = scope.subject_id() {
        cells.push(("sentence.subjectId".to_owned(), id.to_owned()));
    }
    if let Some(name) = scope.subject().and_then(|subject| subject.name) {
        cells.push(("subject.name".to_owned(), name));
    }
    cells
}

impl RowCounts {
    fn add(&mut self, rows: usize, is_rerouted: bool) {
        self.rows += rows;
        self.rerouted += if is_rerouted { rows } else { 0 };
    }
}

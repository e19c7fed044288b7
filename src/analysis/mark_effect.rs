//! What a mark does to its own question, which isn't always what its author expects.

use std::sync::Arc;

use serde::Serialize;

use crate::model::{BuiltIn, generic_text};
use crate::protocol::QueryType;
use crate::question::{Label, Limits, Question, Trial};
use crate::rules::{Location, Mark, QuestionScope, RuleSet};
use crate::text::Masker;

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct MarkEffect {
    question: String,
    expected: Label,
    gets: QueryType,
    /// A rule that runs ahead of the marks, or after them, can overrule one.
    holds: bool,
    limits: Option<Limits>,
    is_doubtful: bool,
    previous: Option<QueryType>,
    is_follow_up: bool,
    /// A mark on what reads as a follow-up, made with no turn before, keeps it from ever following that turn.
    pins_follow_up: bool,
    decided_by: Option<Location>,
}

impl MarkEffect {
    /// `rules` have the mark. Nothing if it is no valid one.
    pub fn of(mark: &Mark, rules: &RuleSet, masker: &Arc<Masker>) -> Option<Self> {
        let Trial {
            request,
            mut context,
        } = mark.row().ok()?.trial;
        let question = Question::masked(request, masker);
        let outcome = rules.decide_offline(&question, &mut context);
        let scope = QuestionScope::new(rules, &question, &context);
        let example = scope.example();
        let scores = BuiltIn::get().scores(generic_text(&question));
        let is_question = mark.expected != Label::None;
        let previous = scope.previous();
        Some(Self {
            question: question.text().to_owned(),
            expected: mark.expected,
            gets: outcome.kind,
            holds: outcome.satisfies(mark.expected),
            limits: example.map(|example| example.limits.clone()),
            is_doubtful: example.is_some_and(|example| example.is_doubtful),
            previous,
            is_follow_up: is_question && previous.is_some_and(|previous| scores.follows(previous)),
            pins_follow_up: is_question
                && example.is_some_and(|example| example.limits.previous.is_none())
                && scores.is_likely_follow_up(),
            decided_by: outcome.site.map(|site| rules.locate(site)),
        })
    }
}

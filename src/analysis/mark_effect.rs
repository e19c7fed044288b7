//! What a mark does to its own question, which isn't always what its author expects.

use std::sync::Arc;

use serde::Serialize;

use crate::model::{BuiltIn, generic_text};
use crate::protocol::QueryType;
use crate::question::{Label, Limits, OfflineQuestion, Question};
use crate::rules::{Location, Mark, QuestionScope, RuleSet};
use crate::text::Masker;

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct MarkEffect {
    question: String,
    expected: Label,
    gets: QueryType,
    /// Whether the question gets the mark's label. A rule that runs before or after the marks can overrule it.
    holds: bool,
    limits: Option<Limits>,
    is_doubtful: bool,
    previous: Option<QueryType>,
    is_follow_up: bool,
    /// Whether the mark is on a follow-up but has no previous turn, so that it overrides every previous turn's type.
    pins_follow_up: bool,
    decided_by: Option<Location>,
}

impl MarkEffect {
    /// `rules` must include the mark. Returns `None` if the mark is invalid.
    pub fn of(mark: &Mark, rules: &RuleSet, masker: &Arc<Masker>) -> Option<Self> {
        let OfflineQuestion {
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

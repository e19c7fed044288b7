//! What the LLM's labels come to under the live rules, and the marks that accepting them makes.

use jiff::Timestamp;
use serde::Serialize;

use crate::analysis::cells_with_subject;
use crate::rules::{Mark, QuestionScope, RuleSet};
use crate::store::{Agreement, LlmLabel};

#[derive(Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct LlmLabels {
    pub acceptable: usize,
    /// Those of them that differ from what the rules do.
    pub disagreements: usize,
    /// On the questions that people have marked since.
    settled: Agreement,
}

impl LlmLabels {
    pub fn count(labels: Vec<LlmLabel>, rules: &RuleSet) -> Self {
        let mut counts = Self::default();
        for LlmLabel {
            mut saved, label, ..
        } in labels
        {
            let outcome = rules.decide_offline(&saved.question, &mut saved.context);
            let scope = QuestionScope::new(rules, &saved.question, &saved.context);
            if let Some(example) = scope.example().filter(|example| !example.by_llm) {
                counts.settled.asked += 1;
                counts.settled.agreed += usize::from(example.label == label);
            } else if is_acceptable(&scope, rules) {
                counts.acceptable += 1;
                let pick = saved.question.request().incoming_type();
                counts.disagreements += usize::from(label.or(pick) != outcome.kind);
            }
        }
        counts
    }
}

/// A question that has any example is left out, even if that is for other circumstances.
fn is_acceptable(scope: &QuestionScope<'_>, rules: &RuleSet) -> bool {
    !rules.examples.has(scope.question)
}

pub fn marks_to_accept(labels: Vec<LlmLabel>, rules: &RuleSet, editor: &str) -> Vec<Mark> {
    let now = format!("{:.0}", Timestamp::now());
    let as_mark = |LlmLabel { saved, label, .. }| {
        let scope = QuestionScope::new(rules, &saved.question, &saved.context);
        let cells = cells_with_subject(&scope).into_iter();
        let mark = Mark {
            marked_by: Some(editor.to_owned()),
            marked_at: Some(now.clone()),
            by_llm: true,
            ..Mark::new(
                cells.filter(|(header, _)| Mark::reads(header)).collect(),
                label,
            )
        };
        (is_acceptable(&scope, rules) && mark.row().is_ok()).then_some(mark)
    };
    labels.into_iter().filter_map(as_mark).collect()
}

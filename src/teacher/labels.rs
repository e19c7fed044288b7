//! What the LLM's labels come to under the live rules, and the marks that accepting them makes.

use foldhash::HashSet;
use jiff::Timestamp;
use serde::Serialize;

use crate::analysis::cells_with_subject;
use crate::question::Question;
use crate::rules::{Mark, QuestionScope, RuleSet, question_key};
use crate::store::{self, Agreement, LlmLabel, Store};

/// The labels that the LLM has given.
pub struct Proposals {
    labels: Vec<LlmLabel>,
    /// The keys of the questions from which an analyst has removed a mark, or for which one has drafted a mark.
    left_out: HashSet<u64>,
}

#[derive(Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct LlmLabels {
    pub acceptable: usize,
    /// Those of them that differ from what the rules do.
    pub disagreements: usize,
    /// On the questions that people have marked since.
    settled: Agreement,
}

impl Proposals {
    /// `questions` is where the labels are, which is in memory if `store.keep_days` is 0.
    pub fn read(store: &Store, questions: &store::Database) -> store::Result<Self> {
        let (removed, drafted) = store
            .read(|transaction| Ok((transaction.removed_marks()?, transaction.drafted_marks()?)))?;
        let removed = removed.iter().filter_map(|key| Mark::question_in_key(key));
        let drafted = drafted.iter().map(|(_, _, mark)| mark.question_key());
        Ok(Self {
            labels: questions.read(|transaction| transaction.llm_labels())?,
            left_out: removed.chain(drafted).collect(),
        })
    }

    pub fn count(self, rules: &RuleSet) -> LlmLabels {
        let mut counts = LlmLabels::default();
        for LlmLabel {
            mut saved, label, ..
        } in self.labels
        {
            let outcome = rules.decide_offline(&saved.question, &mut saved.context);
            let scope = QuestionScope::new(rules, &saved.question, &saved.context);
            if let Some(example) = scope.example() {
                counts.settled.asked += 1;
                counts.settled.agreed += usize::from(example.label == label);
            } else if is_acceptable(&saved.question, rules, &self.left_out) {
                counts.acceptable += 1;
                let pick = saved.question.request().incoming_type();
                counts.disagreements += usize::from(label.or(pick) != outcome.kind);
            }
        }
        counts
    }

    pub fn into_marks(self, rules: &RuleSet, editor: &str) -> Vec<Mark> {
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
            (is_acceptable(&saved.question, rules, &self.left_out) && mark.row().is_ok())
                .then_some(mark)
        };
        self.labels.into_iter().filter_map(as_mark).collect()
    }
}

/// A question with any example is left out too, even if that is for other circumstances.
fn is_acceptable(question: &Question, rules: &RuleSet, left_out: &HashSet<u64>) -> bool {
    !rules.examples.has(question) && !left_out.contains(&question_key(question))
}

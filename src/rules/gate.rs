//! Runs `tests/` against freshly compiled rules, and notes the branches that no test takes.

use std::time::{Duration, Instant};

use foldhash::HashSet;

use super::files::{Role, Snapshot};
use super::{Options, Outcome, QuestionScope, RuleSet};
use crate::diagnostics::{Diagnostic, Diagnostics, codes, messages};
use crate::protocol::QueryType;
use crate::question::{LlmAnswer, Question, Trial};
use crate::tables::{Row, Table};
use crate::template::{Event, Site};

/// For all the tests together. Later edits wait while they run.
const MAX_TIME: Duration = Duration::from_secs(60);

#[derive(Debug, Default)]
pub struct Coverage {
    pub tests: usize,
    pub failed: usize,
    /// Among the first directory's branches, since only its tests run.
    pub unreached: Vec<Site>,
}

pub fn run(
    rules: &RuleSet,
    snapshot: &Snapshot,
    options: &Options,
    diagnostics: &mut Diagnostics,
) -> Coverage {
    let deadline = Instant::now() + MAX_TIME;
    let mut gate = Gate {
        rules,
        options,
        has_own_examples: !rules.examples.lessons().is_empty(),
        coverage: Coverage::default(),
        taken: HashSet::default(),
    };
    for file in snapshot.files(Role::Test) {
        let table = Table {
            warn_of_ignored_columns: true,
            ..Table::new(&file.path)
        };
        table.read(&file.bytes[..], diagnostics, |row, diagnostics| {
            if Instant::now() < deadline {
                gate.test(&file.path, row, diagnostics);
            }
        });
        if Instant::now() >= deadline {
            let message = messages::tests_too_slow(MAX_TIME.as_secs());
            let error = Diagnostic::in_file(codes::TOO_LARGE, &file.path, message);
            diagnostics.push(error.help(messages::remove_some()));
            break;
        }
    }

    let own_files = snapshot
        .files(Role::Rule)
        .filter(|file| file.layer == 0)
        .count();
    rules.program().visit(|site, output| {
        let is_own_branch = output.is_none() && site.file < own_files;
        if is_own_branch && !gate.taken.contains(&site) {
            gate.coverage.unreached.push(site);
        }
    });
    gate.coverage
}

struct Gate<'a> {
    rules: &'a RuleSet,
    options: &'a Options,
    has_own_examples: bool,
    coverage: Coverage,
    /// The branches that some test has taken.
    taken: HashSet<Site>,
}

impl Gate<'_> {
    fn test(&mut self, path: &str, row: Row, diagnostics: &mut Diagnostics) {
        let Trial {
            request,
            mut context,
        } = row.trial;
        context.llm = Some(LlmAnswer::OFF);
        context.engine_code.clone_from(&self.options.engine_code);
        let question = Question::from(request);
        let scope = QuestionScope::new(self.rules, &question, &context);
        let outcome = self.rules.trace(&scope, &QueryType::ALL, |event| {
            if let Event::Branched(site, true) = event {
                self.taken.insert(site);
            }
        });
        self.coverage.tests += 1;
        if outcome.satisfies(row.expected) {
            return;
        }
        self.coverage.failed += 1;
        let message = messages::test_failed(&row.place, row.expected, outcome.kind);
        let failure = Diagnostic::in_file(codes::TEST_FAILED, path, message)
            .on_line(row.place.row)
            .note(messages::the_question_is(question.text()));
        diagnostics.push(self.with_cause_and_help(failure, &outcome));
    }

    fn with_cause_and_help(&self, failure: Diagnostic, outcome: &Outcome) -> Diagnostic {
        let cause = match outcome.site {
            Some(site) => {
                let place = self.rules.locate(site).to_string();
                messages::decided_by_writing(place, self.rules.quote(site))
            }
            None => messages::incoming_type_stood(),
        };
        let mut failure = failure.note(cause);
        if outcome.read_guess && self.has_own_examples {
            failure = failure.note(messages::an_example_may_be_the_cause());
        }
        if self.options.require_tests {
            failure.help(messages::mend_rule_or_allow_failures())
        } else {
            failure.help(messages::mend_rule_or_be_refused()).warning()
        }
    }
}

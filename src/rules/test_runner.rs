//! Runs `tests/` against freshly compiled rules, and notes the branches that no test takes.

use std::time::{Duration, Instant};

use foldhash::{HashMap, HashSet};

use super::culprits::published_cause;
use super::examples::key;
use super::files::{File, Role, Snapshot};
use super::{Options, Outcome, QuestionScope, RuleSet};
use crate::diagnostics::{Diagnostic, Diagnostics, Message, codes, messages};
use crate::protocol::QueryType;
use crate::question::{Context, LlmAnswer, OfflineQuestion, Question, TableConversations};
use crate::tables::{Row, Table};
use crate::template::{Event, Site};

/// For all the tests together. Later edits wait while they run.
const MAX_TIME: Duration = Duration::from_secs(60);

/// Identifies a test by its question's key and the name of its expected label.
pub type TestId = (u64, &'static str);

/// The tests whose failure is a warning and not an error.
#[derive(Default)]
pub struct ToleratedFailures {
    pub failing: HashSet<TestId>,
    pub shipped: bool,
}

#[derive(Debug, Default)]
pub struct Coverage {
    pub tests: usize,
    pub failed: usize,
    pub(super) failing: HashSet<TestId>,
    /// The branches in the site's own rule files that no test takes.
    pub unreached: Vec<Site>,
}

/// Runs every test table. `rule_files` is indexed like the program's sources.
pub fn run(
    rules: &RuleSet,
    snapshot: &Snapshot,
    rule_files: &[&File],
    options: &Options,
    excuses: &ToleratedFailures,
    diagnostics: &mut Diagnostics,
) -> Coverage {
    let deadline = Instant::now() + MAX_TIME;
    let mut runner = TestRunner {
        rules,
        options,
        excuses,
        coverage: Coverage::default(),
        taken: HashSet::default(),
        tested_in_layer: HashMap::default(),
        conversations: TableConversations::default(),
    };
    for file in snapshot.files(Role::Test) {
        let table = Table {
            warn_of_ignored_columns: true,
            ..options.table(file)
        };
        let mut faults = Diagnostics::default();
        runner.conversations = TableConversations::default();
        table.read(&file.bytes[..], &mut faults, |row, faults| {
            if Instant::now() < deadline {
                runner.test(file, row, faults);
            }
        });
        let is_late = Instant::now() >= deadline;
        if is_late {
            let message = messages::tests_too_slow(MAX_TIME.as_secs());
            let error = Diagnostic::in_file(codes::TOO_LARGE, &file.path, message);
            faults.push(error.help(messages::remove_some()));
        }
        if !file.is_own() || (excuses.shipped && file.is_as_shipped()) {
            faults.make_warnings();
        }
        diagnostics.extend(&faults);
        if is_late {
            break;
        }
    }

    rules.program().visit(|site, output| {
        let is_own_branch = output.is_none() && rule_files[site.file].is_own();
        if is_own_branch && !runner.taken.contains(&site) && !names_an_empty_list(rules, site) {
            runner.coverage.unreached.push(site);
        }
    });
    runner.coverage
}

/// Whether the branch uses an empty list, such as an unfilled glossary, so that no test could take it.
fn names_an_empty_list(rules: &RuleSet, site: Site) -> bool {
    let mut empty_lists = rules.lists.iter().filter(|(_, items)| items.is_empty());
    empty_lists.any(|(name, _)| {
        rules
            .quote(site)
            .to_lowercase()
            .contains(&format!("{{list.{name}}}"))
    })
}

struct TestRunner<'a> {
    rules: &'a RuleSet,
    options: &'a Options,
    excuses: &'a ToleratedFailures,
    coverage: Coverage,
    /// The branches that some test has taken.
    taken: HashSet<Site>,
    /// By a question's key, the first directory that has a test of it.
    tested_in_layer: HashMap<u64, usize>,
    /// The conversations in the test file being read.
    conversations: TableConversations,
}

impl TestRunner<'_> {
    fn test(&mut self, file: &File, row: Row, diagnostics: &mut Diagnostics) {
        let OfflineQuestion {
            request,
            mut context,
        } = row.trial;
        context.llm = Some(LlmAnswer::OFF);
        context.engine_code.clone_from(&self.options.engine_code);
        let question = Question::masked(request, &self.options.masker);
        let first_layer = *self
            .tested_in_layer
            .entry(key(&question))
            .or_insert(file.layer);
        if !file.is_own()
            && (first_layer != file.layer || self.rules.examples.has_from_a_person(&question))
        {
            return;
        }

        let mut in_conversation = context.clone();
        let has_earlier_rows = self.conversations.recall(&question, &mut in_conversation);
        let outcome = self.decide(&question, &in_conversation);
        self.conversations.remember(&question, outcome.turn());
        self.coverage.tests += 1;
        if outcome.satisfies(row.expected) {
            return;
        }

        self.coverage.failed += 1;
        let message = messages::test_failed(&row.place, row.expected, outcome.kind);
        let mut failure = Diagnostic::in_file(codes::TEST_FAILED, &file.path, message)
            .on_line(row.place.row)
            .note(messages::the_question_is(question.text()));
        // An earlier release ran each row without its conversation. Rules that passed there must still load.
        if has_earlier_rows && self.decide(&question, &context).satisfies(row.expected) {
            failure = failure.note(messages::passes_without_history()).warning();
        }
        let scope = QuestionScope::new(self.rules, &question, &in_conversation);
        let is_reported = !diagnostics.is_full_of_warnings();
        let published_cause = is_reported.then(|| published_cause(self.rules, &scope, &outcome));
        let example = scope
            .example()
            .filter(|example| example.label != row.expected);
        let failure = match (published_cause.flatten(), example) {
            (Some(cause), _) => self.with_help_for_analysts(failure.note(cause), file),
            (None, Some(example)) => {
                let place = example.location.to_string();
                self.with_help(failure, messages::example_against_test(place))
            }
            (None, None) => self.with_cause_and_help(failure, file, &outcome),
        };
        let id = (key(&question), row.expected.name());
        self.coverage.failing.insert(id);
        diagnostics.push(failure.warning_if(self.excuses.failing.contains(&id)));
    }

    fn with_help_for_analysts(&self, failure: Diagnostic, file: &File) -> Diagnostic {
        if !file.is_own() || (self.excuses.shipped && file.is_as_shipped()) {
            return failure.help(messages::narrow_it_or_go_on()).warning();
        }
        failure
            .help(messages::narrow_it_or_mend_the_test())
            .warning_if(!self.options.require_tests)
    }

    fn decide(&mut self, question: &Question, context: &Context) -> Outcome {
        let scope = QuestionScope::new(self.rules, question, context);
        self.rules.trace(&scope, &QueryType::ALL, |event| {
            if let Event::Branched(site, true) = event {
                self.taken.insert(site);
            }
        })
    }

    fn with_cause_and_help(
        &self,
        failure: Diagnostic,
        file: &File,
        outcome: &Outcome,
    ) -> Diagnostic {
        let place = outcome.site.map(|site| self.rules.locate(site).to_string());
        let (cause, remedy) = match place.as_ref().zip(outcome.site) {
            Some((place, site)) => (
                messages::decided_by_writing(place, self.rules.quote(site)),
                messages::mend_deciding_rule(place),
            ),
            None => (
                messages::incoming_type_stood(),
                messages::add_deciding_rule(),
            ),
        };
        let mut failure = failure.note(cause);
        if outcome.read_guess && self.rules.examples.count() > 0 {
            failure = failure.note(messages::an_example_may_be_the_cause());
        }
        if !file.is_own() {
            let mut help = messages::override_shipped_test();
            if let Some(place) = place {
                help = messages::check_deciding_rule(place, help);
            }
            failure.help(help).warning()
        } else {
            self.with_help(failure, remedy)
        }
    }

    fn with_help(&self, failure: Diagnostic, remedy: Message) -> Diagnostic {
        if self.options.require_tests {
            failure.help(messages::or_allow_failures(remedy))
        } else {
            failure.help(messages::or_be_refused(remedy)).warning()
        }
    }
}

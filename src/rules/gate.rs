//! Runs `tests/` against freshly compiled rules, and notes the branches that no test takes.

use foldhash::HashSet;

use super::files::{Role, Snapshot};
use super::table::{Row, Table};
use super::{LlmAnswer, Location, Options, RequestScope, RuleSet, codes};
use crate::protocol::QueryType;
use crate::template::{Diagnostic, Diagnostics, Event, Site};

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
    let mut coverage = Coverage::default();
    let mut taken = HashSet::default();
    for file in snapshot.files(Role::Test) {
        let table = Table {
            warn_of_ignored_columns: true,
            ..Table::new(&file.path)
        };
        table.read(&file.bytes[..], diagnostics, |mut row, diagnostics| {
            row.context.llm = Some(LlmAnswer::OFF);
            row.context.engine_code.clone_from(&options.engine_code);
            let request = row.request();
            let scope = RequestScope::new(rules, &request, &row.context);
            let outcome = rules.observe(&scope, &QueryType::ALL, |event| {
                if let Event::Branched(site, true) = event {
                    taken.insert(site);
                }
            });
            coverage.tests += 1;
            if let Some(outcome) = outcome.ok().filter(|outcome| outcome.kind != row.expected) {
                coverage.failed += 1;
                let decided_by = outcome
                    .site
                    .map(|site| (rules.locate(site), rules.quote(site)));
                let error = failure(
                    &file.path,
                    &row,
                    outcome.kind,
                    decided_by,
                    options.require_tests,
                );
                diagnostics.push(error.warning_if(!options.require_tests));
            }
        });
    }
    let own_files = snapshot
        .files(Role::Rule)
        .filter(|file| file.layer == 0)
        .count();
    rules.program().visit(|site, output| {
        if output.is_none() && site.file < own_files && !taken.contains(&site) {
            coverage.unreached.push(site);
        }
    });
    coverage
}

fn failure(
    path: &str,
    row: &Row,
    got: QueryType,
    decided_by: Option<(Location, String)>,
    gates: bool,
) -> Diagnostic {
    let message = format!(
        "test failed in {}: expected {}, but the rules give {got}",
        row.place, row.expected
    );
    let error = Diagnostic::in_file(codes::TEST_FAILED, path, message)
        .on_line(row.place.row)
        .note(format!("the question is \"{}\"", row.request().query))
        .note(match decided_by {
            Some((location, written)) => format!("decided by {location}, which writes `{written}`"),
            None => "no rule wrote a type, so the incoming one stood".to_owned(),
        });
    error.help(if gates {
        "mend the rule or the row, or set `rules.require_tests = false` to load in spite of failing tests"
    } else {
        "mend the rule or the row; a server refuses these rules unless `rules.require_tests = false`"
    })
}

//! Compiles a snapshot of the files into a [`RuleSet`], or returns all of its diagnostics.

use std::path::PathBuf;
use std::sync::Arc;

use encoding_rs::Encoding;
use foldhash::HashMap;

use super::examples::Examples;
use super::files::{File, Role, Snapshot, TextReader};
use super::vocabulary::{FileKind, Names};
use super::{Output, RuleSet, Subjects, lists, test_runner};
use crate::diagnostics::{Diagnostic, Diagnostics, codes, messages};
use crate::protocol::QueryType;
use crate::question::Name;
use crate::tables::Table;
use crate::template::{Prompt, Rules, SearchCache, Stage};
use crate::text::Masker;

/// The settings that bear on loading.
#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    /// The rules directories, in the order that they run. If empty, the shipped rules are used.
    pub dirs: Vec<PathBuf>,
    pub modes: Vec<QueryType>,
    pub require_tests: bool,
    /// The names that `[headers]` maps.
    pub headers: Vec<String>,
    pub has_llm: bool,
    pub engine_code: Option<Arc<str>>,
    /// The encoding of CSV and TSV files without a byte-order mark.
    pub table_encoding: &'static Encoding,
    pub masker: Arc<Masker>,
}

impl Options {
    pub(super) fn table<'f>(&self, file: &'f File) -> Table<'f> {
        Table {
            encoding: self.table_encoding,
            ..Table::new(&file.path)
        }
    }
}

/// Caches the expensive parts of the last compilation, so that a reload is incremental.
#[derive(Default)]
pub struct Loader {
    examples: Arc<Examples>,
    searches: SearchCache,
    excuses: test_runner::ToleratedFailures,
}

impl Loader {
    /// Downgrades to warnings the tests that already fail under `rules`, as after an upgrade, so that they don't block
    /// the next change.
    pub fn excuse_failures_of(&mut self, rules: &RuleSet) {
        self.excuses.failing.clone_from(&rules.coverage.failing);
    }

    /// Sets whether failing shipped tests only warn, in any directory. Analysts can't edit those tests, so they must
    /// not block an analyst's change.
    pub fn excuse_shipped_tests(&mut self, is_excused: bool) {
        self.excuses.shipped = is_excused;
    }

    pub fn compile(
        &mut self,
        snapshot: &Snapshot,
        options: &Options,
    ) -> Result<RuleSet, Diagnostics> {
        let mut diagnostics = snapshot.diagnostics.clone();
        if diagnostics.errors() == 0 && snapshot.files(Role::Rule).next().is_none() {
            let dirs = Snapshot::describe(&options.dirs);
            let error = Diagnostic::in_file(codes::NO_RULE_FILE, &dirs, messages::no_rule_file());
            diagnostics.push(error.help(messages::add_a_rule_file()));
        }
        if diagnostics.errors() > 0 {
            return Err(diagnostics);
        }

        let mut texts = TextReader::default();
        let lists = lists::read(snapshot, options, &mut texts, &mut diagnostics);
        let subjects = Subjects::read(snapshot, options, &mut diagnostics);
        let names = Names {
            lists: &lists,
            headers: &options.headers,
            subjects: &subjects,
            file: FileKind::Rule,
        };

        let mut rule_files = snapshot.rule_files();
        let mut sources = Vec::new();
        for file in &rule_files {
            sources.extend(texts.read(file, &mut diagnostics));
        }
        let mut stages = vec![Stage {
            sources,
            vocabulary: &names,
        }];
        let names_after = Names {
            file: FileKind::After,
            ..names
        };
        for file in snapshot.after_files() {
            rule_files.push(file);
            let sources = texts.read(file, &mut diagnostics).into_iter().collect();
            stages.push(Stage {
                sources,
                vocabulary: &names_after,
            });
        }
        let rules = Rules::compile(stages, &mut self.searches, &mut diagnostics);

        let mut prompt = None;
        if let Some(file) = snapshot.files(Role::Prompt).next() {
            if let Some(source) = texts.read(file, &mut diagnostics) {
                let names = Names {
                    file: FileKind::Prompt,
                    ..names
                };
                prompt = Prompt::compile(source, &names, &mut diagnostics);
            }
        } else if options.has_llm && rules.as_ref().is_some_and(reads_llm) {
            let error = Diagnostic::in_file(codes::NO_PROMPT, "llm.prompt", messages::no_prompt());
            diagnostics.push(error.help(messages::add_prompt()));
        }

        self.examples = Examples::load(snapshot, options, &self.examples);
        diagnostics.extend(&self.examples.diagnostics);
        self.examples
            .check_subject_names(&subjects, &mut diagnostics);

        let Some(rules) = rules.filter(|_| diagnostics.errors() == 0) else {
            return Err(diagnostics);
        };
        let mut rule_set = RuleSet {
            revision: snapshot.revision().into(),
            loaded_at: jiff::Timestamp::now(),
            warnings: Diagnostics::default(),
            coverage: test_runner::Coverage::default(),
            examples: self.examples.clone(),
            modes: options.modes.clone(),
            rules,
            file_names: short_names(&rule_files),
            prompt,
            lists,
            subjects,
        };
        rule_set.coverage = test_runner::run(
            &rule_set,
            snapshot,
            &rule_files,
            options,
            &self.excuses,
            &mut diagnostics,
        );
        if diagnostics.errors() > 0 {
            return Err(diagnostics);
        }
        rule_set.warnings = diagnostics;
        Ok(rule_set)
    }
}

/// Each file's name, or its whole path where two directories have that name.
fn short_names(files: &[&File]) -> Vec<Arc<str>> {
    let mut counts = HashMap::<&str, usize>::default();
    for file in files {
        *counts.entry(&file.name).or_default() += 1;
    }
    let mut names = Vec::new();
    for file in files {
        let is_unique = counts[file.name.as_str()] == 1;
        let name = if is_unique { &file.name } else { &file.path };
        names.push(name.as_str().into());
    }
    names
}

fn reads_llm(rules: &Rules<Name, Output>) -> bool {
    let program = rules.program();
    let mut reads = program.names().any(|name| *name == Name::LlmType);
    program.visit(|_, output| reads |= matches!(output, Some(Output::Marker(Name::LlmType))));
    reads
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bounds::Heartbeat;

    #[test]
    fn the_model_is_refitted_only_when_examples_change() {
        let dir = tempfile::tempdir().unwrap();
        std::fs::create_dir(dir.path().join("examples")).unwrap();
        let options = Options {
            dirs: vec![dir.path().into()],
            ..crate::settings::Settings::default().rule_options()
        };
        let mut loader = Loader::default();
        let mut load = |rule: &str, row: &str| {
            std::fs::write(dir.path().join("1.rule"), rule).unwrap();
            let table = format!("query,expected\n{row}");
            std::fs::write(dir.path().join("examples/a.csv"), table).unwrap();
            let snapshot = Snapshot::take(&options.dirs, &Heartbeat::default());
            loader.compile(&snapshot, &options).unwrap().examples
        };
        let first = load("DataQuery", "a,Knowledge");
        assert!(Arc::ptr_eq(&first, &load("Knowledge", "a,Knowledge")));
        assert!(!Arc::ptr_eq(&first, &load("Knowledge", "b,Knowledge")));
    }
}

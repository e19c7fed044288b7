//! Compiles a snapshot of the files into a [`RuleSet`], or says all that is wrong with it.

use std::path::PathBuf;
use std::sync::Arc;

use super::examples::Examples;
use super::files::{File, Role, Snapshot};
use super::names::Names;
use super::{Name, Output, RuleSet, codes, gate, lists};
use crate::protocol::QueryType;
use crate::template::{Diagnostic, Diagnostics, Prompt, Rules};

/// The settings that bear on loading.
#[derive(Clone, Debug)]
pub struct Options {
    /// In the order that they run. With none, the shipped rules serve.
    pub dirs: Vec<PathBuf>,
    pub modes: Vec<QueryType>,
    pub require_tests: bool,
    /// The names that `[headers]` maps.
    pub headers: Vec<String>,
    pub has_llm: bool,
    pub engine_code: Option<Arc<str>>,
}

pub struct Loader {
    pub(super) options: Options,
    /// Kept so that an edit to a rule doesn't refit the model.
    examples: Option<Arc<Examples>>,
}

impl Loader {
    pub fn new(options: Options) -> Self {
        Self {
            options,
            examples: None,
        }
    }

    pub fn load(&mut self) -> Result<RuleSet, Diagnostics> {
        self.compile(&self.scan())
    }

    pub(super) fn scan(&self) -> Snapshot {
        Snapshot::take(&self.options.dirs)
    }

    pub(super) fn compile(&mut self, snapshot: &Snapshot) -> Result<RuleSet, Diagnostics> {
        let mut diagnostics = snapshot.diagnostics.clone();
        if diagnostics.errors() > 0 {
            return Err(diagnostics);
        }
        let lists = lists::read(snapshot, &mut diagnostics);
        let names = Names {
            lists: &lists,
            headers: &self.options.headers,
            in_prompt: false,
        };
        let files: Vec<_> = snapshot.files(Role::Rule).collect();
        let sources = files
            .iter()
            .filter_map(|file| file.source(&mut diagnostics))
            .collect();
        let rules = Rules::compile(sources, &names, &mut diagnostics);
        let prompt = snapshot.files(Role::Prompt).next().and_then(|file| {
            let source = file.source(&mut diagnostics)?;
            Prompt::compile(
                source,
                &Names {
                    in_prompt: true,
                    ..names
                },
                &mut diagnostics,
            )
        });
        if self.options.has_llm && snapshot.files(Role::Prompt).next().is_none() {
            rules
                .iter()
                .for_each(|rules| require_no_llm(rules, &mut diagnostics));
        }
        let examples = self.examples(snapshot);
        diagnostics.extend(&examples.diagnostics);

        let Some(rules) = rules.filter(|_| diagnostics.errors() == 0) else {
            return Err(diagnostics);
        };
        let mut rule_set = RuleSet {
            revision: snapshot.revision().into(),
            loaded_at: jiff::Timestamp::now(),
            warnings: Diagnostics::default(),
            coverage: gate::Coverage::default(),
            examples,
            modes: self.options.modes.clone(),
            rules,
            file_names: files.iter().map(|file| short_name(file, &files)).collect(),
            prompt,
            lists,
        };
        rule_set.coverage = gate::run(&rule_set, snapshot, &self.options, &mut diagnostics);
        if diagnostics.errors() > 0 {
            return Err(diagnostics);
        }
        rule_set.warnings = diagnostics;
        Ok(rule_set)
    }

    fn examples(&mut self, snapshot: &Snapshot) -> Arc<Examples> {
        let unchanged = self
            .examples
            .take()
            .filter(|examples| examples.are_from(snapshot));
        self.examples
            .insert(unchanged.unwrap_or_else(|| Arc::new(Examples::fit(snapshot))))
            .clone()
    }
}

fn short_name(file: &File, all: &[&File]) -> Arc<str> {
    let is_unique = all.iter().filter(|other| other.name == file.name).count() == 1;
    if is_unique {
        file.name.as_str().into()
    } else {
        file.path.as_str().into()
    }
}

fn require_no_llm(rules: &Rules<Name, Output>, diagnostics: &mut Diagnostics) {
    let program = rules.program();
    let mut asks = program.names().any(|name| *name == Name::LlmType);
    program.visit(|_, output| asks |= matches!(output, Some(Output::Marker(Name::LlmType))));
    if asks {
        let message = "the rules read `llm.type` and `llm.url` is set, but there is no prompt";
        let help =
            "add llm.prompt to the rules directory; `intentgate init` writes one to start from";
        diagnostics.push(Diagnostic::in_file(codes::NO_PROMPT, "llm.prompt", message).help(help));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_model_is_refitted_only_when_examples_change() {
        let dir = tempfile::tempdir().unwrap();
        std::fs::create_dir(dir.path().join("examples")).unwrap();
        let mut loader = Loader::new(Options {
            dirs: vec![dir.path().into()],
            ..crate::settings::Settings::default().rule_options()
        });
        let mut load = |rule: &str, row: &str| {
            std::fs::write(dir.path().join("1.rule"), rule).unwrap();
            std::fs::write(
                dir.path().join("examples/a.csv"),
                format!("query,expected\n{row}"),
            )
            .unwrap();
            loader.load().unwrap().examples
        };
        let first = load("DataQuery", "a,Knowledge");
        assert!(Arc::ptr_eq(&first, &load("Knowledge", "a,Knowledge")));
        assert!(!Arc::ptr_eq(&first, &load("Knowledge", "b,Knowledge")));
    }
}

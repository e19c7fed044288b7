//! A site's marks and `examples/`: labels for exact matches, and corrections to the model for similar questions.

mod doubt;
mod mark;
mod parsed;
mod quoted;
mod released;
mod table;

use std::cmp::Reverse;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;

pub use self::doubt::Doubt;
pub use self::mark::{MARKS_FILE, Mark, StoredMark};
pub use self::parsed::{ParsedExample, key, label_key};
pub use self::quoted::Quoted;
use self::table::{Example, ExampleTable, MAX_ROWS, MAX_TEXT_BYTES};
use super::files::{Role, Snapshot};
use super::{Location, Options, Subjects};
use crate::diagnostics::{Diagnostic, Diagnostics, codes, messages};
use crate::model::{Corrections, SimilarityIndex, SiteExample};
use crate::question::{Circumstances, Label, Limits, Question};

#[derive(Default)]
pub struct Examples {
    pub(super) diagnostics: Diagnostics,
    /// The first table holds the marks, so that a mark overrides a row of any file.
    tables: Vec<Arc<ExampleTable>>,
    /// The rows in effect, in load order with the LLM's last. A row that repeats an earlier row's question and limits
    /// is left out.
    counted: Vec<Place>,
    /// By a question's [`key`], its rows' positions in `counted`.
    by_question: HashMap<u64, Vec<u32>>,
    /// Fitted to the rows in `counted`, and indexed like it.
    pub corrections: Corrections,
    /// Indexed like `counted`. Built on first use, since routing never needs it.
    similarity: OnceLock<SimilarityIndex>,
}

/// The example that applies to a question.
pub struct MatchedExample<'e> {
    pub label: Label,
    pub limits: &'e Limits,
    pub location: Location,
    pub is_doubtful: bool,
    pub is_mark: bool,
}

#[derive(Clone, Copy)]
struct Place {
    table: u32,
    row: u32,
}

impl Examples {
    /// Reuses as much of `earlier` as the files allow.
    pub(super) fn load(snapshot: &Snapshot, options: &Options, earlier: &Arc<Self>) -> Arc<Self> {
        let files: Vec<_> = snapshot.files(Role::Example).collect();
        let marks =
            ExampleTable::of_marks(&snapshot.marks, &options.masker, earlier.tables.first());
        if let Some((earlier_marks, tables)) = earlier.tables.split_first()
            && Arc::ptr_eq(earlier_marks, &marks)
            && files.len() == tables.len()
            && files
                .iter()
                .zip(tables)
                .all(|(file, table)| table.is_from(file, options))
        {
            return earlier.clone();
        }

        let known: HashMap<&str, _> = earlier.tables.iter().map(|one| (&*one.path, one)).collect();

        let mut examples = Self::default();
        let mut size = marks.size;
        examples.add(marks);
        for file in files {
            let table = match known.get(file.path.as_str()) {
                Some(&table) if table.is_from(file, options) => table.clone(),
                _ => Arc::new(ExampleTable::read(file, options)),
            };
            size.add(table.size);
            if size.is_over_limit() {
                let message = messages::too_many_examples(MAX_ROWS, MAX_TEXT_BYTES >> 20);
                let error = Diagnostic::in_file(codes::TOO_LARGE, &file.path, message);
                examples
                    .diagnostics
                    .push(error.help(messages::remove_some()));
                break;
            }
            examples.add(table);
        }
        examples.add_llm_labels();
        if examples.diagnostics.errors() == 0 {
            examples.corrections = Corrections::fit(&examples.lessons());
        }
        Arc::new(examples)
    }

    fn add(&mut self, table: Arc<ExampleTable>) {
        self.diagnostics.extend(&table.diagnostics);
        let table_index = self.tables.len() as u32;
        self.tables.push(table.clone());
        for (row, later) in (0..).zip(&table.rows).filter(|(_, row)| !row.by_llm) {
            let place = Place {
                table: table_index,
                row,
            };
            let first = self
                .rows_of(later.key)
                .find(|(_, first)| first.limits == later.limits);
            match first.map(|(position, first)| (position, first.class)) {
                Some((_, class)) if class == later.class => {}
                // No warning: a mark is meant to override a row.
                Some((first, _)) if self.counted[first].table == 0 => {}
                Some((first, _)) => {
                    self.warn_of_disagreement(&later.question, self.counted[first], place)
                }
                None => self.count_row(place),
            }
        }
    }

    /// Adds the LLM's labels, except where a person's label in any table covers the same question.
    fn add_llm_labels(&mut self) {
        for (table, rows) in (0..).zip(self.tables.clone()) {
            for (row, label) in (0..).zip(&rows.rows).filter(|(_, row)| row.by_llm) {
                let is_overruled = self.rows_of(label.key).any(|(_, other)| {
                    other.limits == label.limits
                        || (!other.by_llm && other.limits.cover(&label.limits))
                });
                if !is_overruled {
                    self.count_row(Place { table, row });
                }
            }
        }
    }

    fn count_row(&mut self, place: Place) {
        let positions = self.by_question.entry(self.at(place).key).or_default();
        positions.push(self.counted.len() as u32);
        self.counted.push(place);
    }

    fn warn_of_disagreement(&mut self, question: &str, first: Place, later: Place) {
        if self.diagnostics.is_full_of_warnings() {
            return;
        }
        let first_location = self.location(first).to_string();
        let message = messages::examples_disagree(
            question,
            self.at(later).label,
            self.at(first).label,
            first_location,
        );
        let Location { file, line } = self.location(later);
        let warning = Diagnostic::in_file(codes::EXAMPLES_DISAGREE, &file, message)
            .on_line(line)
            .warning()
            .help(messages::first_example_counts());
        self.diagnostics.push(warning);
    }

    /// Reports a row that is limited to an unknown subject name, since it could never apply.
    pub(super) fn check_subject_names(&self, subjects: &Subjects, diagnostics: &mut Diagnostics) {
        for place in &self.counted {
            let example = self.at(*place);
            let name = example.limits.subject.as_deref();
            let Some(name) = name.filter(|_| example.names_its_subject) else {
                continue;
            };
            if let Some(help) = subjects.help_with_unknown_name(name) {
                let Location { file, line } = self.location(*place);
                let message = messages::never_equal("subject.name", name);
                let error = Diagnostic::in_file(codes::IMPOSSIBLE_LITERAL, &file, message);
                diagnostics.push(error.on_line(line).help(help));
                return;
            }
        }
    }

    fn lessons(&self) -> Vec<SiteExample<'_>> {
        let rows = self.counted.iter().map(|place| self.at(*place));
        rows.map(Example::lesson).collect()
    }

    pub fn count(&self) -> usize {
        self.counted.len()
    }

    /// The example with exactly this question whose limits admit the request: the narrowest, and then the first.
    /// The LLM's labels only teach the model, so that they can't overrule a person's word route, term or rule.
    pub fn find(
        &self,
        question: &Question,
        asked: &Circumstances<'_>,
    ) -> Option<MatchedExample<'_>> {
        let (position, example) = self
            .rows_of(key(question))
            .filter(|(_, example)| !example.by_llm && example.limits.admit(asked))
            .min_by_key(|(_, example)| Reverse(example.limits.narrowness()))?;
        Some(MatchedExample {
            label: example.label,
            limits: &example.limits,
            location: self.location(self.counted[position]),
            is_mark: self.counted[position].table == 0,
            is_doubtful: self.is_doubtful(position),
        })
    }

    fn is_doubtful(&self, position: usize) -> bool {
        self.corrections.doubtful().binary_search(&position).is_ok()
    }

    /// Whether an example has exactly this question, whatever its limits.
    pub fn has(&self, question: &Question) -> bool {
        self.by_question.contains_key(&key(question))
    }

    /// Whether a person has labelled exactly this question, whatever the limits.
    pub fn has_from_a_person(&self, question: &Question) -> bool {
        self.rows_of(key(question))
            .any(|(_, example)| !example.by_llm)
    }

    /// The examples with this question key, each with its position in `counted`.
    fn rows_of(&self, key: u64) -> impl Iterator<Item = (usize, &Example)> {
        let positions = self.by_question.get(&key).into_iter().flatten();
        positions.map(|position| {
            (
                *position as usize,
                self.at(self.counted[*position as usize]),
            )
        })
    }

    fn at(&self, place: Place) -> &Example {
        &self.tables[place.table as usize].rows[place.row as usize]
    }

    fn location(&self, place: Place) -> Location {
        self.tables[place.table as usize].locate(place.row as usize)
    }
}

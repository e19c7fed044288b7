//! What `examples/` teaches: the labels of the very questions, and a model for all others.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::Location;
use super::files::{File, Role, Snapshot};
use crate::diagnostics::{Diagnostic, Diagnostics, codes, messages};
use crate::model::{Classifier, NgramModel, less_end_punctuation};
use crate::protocol::QueryType;
use crate::question::Question;
use crate::tables::Table;

const MAX_ROWS: usize = 500_000;
const MAX_TEXT_BYTES: usize = 32 << 20;

#[derive(Default)]
pub struct Examples {
    pub(super) diagnostics: Diagnostics,
    tables: Vec<Arc<ExampleTable>>,
    /// By a question's [`key`], the first row that has it: an index into `tables`, and one into
    /// that table's rows.
    by_question: HashMap<u64, (u32, u32)>,
    model: Option<NgramModel>,
}

/// One file. It is kept, so that an edit to another doesn't read it again.
struct ExampleTable {
    path: Arc<str>,
    content_hash: u64,
    rows: Vec<Example>,
    diagnostics: Diagnostics,
}

struct Example {
    key: u64,
    question: Box<str>,
    folded_wording: Box<str>,
    kind: QueryType,
    line: usize,
}

impl Examples {
    /// Reuses as much of `earlier` as the files allow.
    pub(super) fn load(snapshot: &Snapshot, earlier: &Arc<Self>) -> Arc<Self> {
        let files: Vec<_> = snapshot.files(Role::Example).collect();
        let mut pairs = files.iter().zip(&earlier.tables);
        if files.len() == earlier.tables.len() && pairs.all(|(file, table)| table.is_from(file)) {
            return earlier.clone();
        }
        let known: HashMap<&str, _> = earlier.tables.iter().map(|one| (&*one.path, one)).collect();

        let mut examples = Self::default();
        let mut size = Size::default();
        for file in files {
            let table = match known.get(file.path.as_str()) {
                Some(&table) if table.is_from(file) => table.clone(),
                _ => Arc::new(ExampleTable::read(file)),
            };
            for row in &table.rows {
                size.add(row);
            }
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
        if examples.count() > 0 && examples.diagnostics.errors() == 0 {
            examples.model = Some(examples.fit());
        }
        Arc::new(examples)
    }

    fn add(&mut self, table: Arc<ExampleTable>) {
        self.diagnostics.extend(&table.diagnostics);
        let table_index = self.tables.len() as u32;
        self.tables.push(table.clone());
        for (row_index, row) in (0..).zip(&table.rows) {
            match self.by_question.entry(row.key) {
                Entry::Vacant(entry) => _ = entry.insert((table_index, row_index)),
                Entry::Occupied(_) => self.warn_if_it_disagrees(&table, row),
            }
        }
    }

    fn warn_if_it_disagrees(&mut self, table: &ExampleTable, later: &Example) {
        let Some((first_table, first)) = self.find(later.key) else {
            return;
        };
        if first.kind == later.kind || self.diagnostics.is_full_of_warnings() {
            return;
        }
        let first_place = first_table.locate(first).to_string();
        let message =
            messages::examples_disagree(&*later.question, later.kind, first.kind, first_place);
        let warning = Diagnostic::in_file(codes::EXAMPLES_DISAGREE, &table.path, message)
            .on_line(later.line)
            .warning()
            .help(messages::first_example_counts());
        self.diagnostics.push(warning);
    }

    fn fit(&self) -> NgramModel {
        let mut places: Vec<_> = self.by_question.values().collect();
        places.sort_unstable();
        let mut labelled = Vec::new();
        for (table, row) in places {
            let example = &self.tables[*table as usize].rows[*row as usize];
            labelled.push((&*example.folded_wording, example.kind));
        }
        NgramModel::fit(&labelled)
    }

    /// How many distinct questions there are.
    pub fn count(&self) -> usize {
        self.by_question.len()
    }

    /// The type of the example with this very question.
    pub fn type_of(&self, question: &Question) -> Option<QueryType> {
        let (_, example) = self.find(key(question))?;
        Some(example.kind)
    }

    pub fn locate(&self, question: &Question) -> Option<Location> {
        let (table, example) = self.find(key(question))?;
        Some(table.locate(example))
    }

    /// Missing if there are no examples.
    pub fn classifier(&self) -> Option<&dyn Classifier> {
        Some(self.model.as_ref()?)
    }

    fn find(&self, key: u64) -> Option<(&ExampleTable, &Example)> {
        let (table, row) = self.by_question.get(&key)?;
        let table = &self.tables[*table as usize];
        Some((table, &table.rows[*row as usize]))
    }
}

impl ExampleTable {
    /// Stops keeping rows once this file alone is past the limit.
    fn read(file: &File) -> Self {
        let mut rows = Vec::new();
        let mut size = Size::default();
        let mut diagnostics = Diagnostics::default();
        Table::new(&file.path).read(&file.bytes[..], &mut diagnostics, |row, _| {
            if size.is_over_limit() {
                return;
            }
            let question = Question::from(row.trial.request);
            let example = Example {
                key: key(&question),
                question: question.text().into(),
                folded_wording: question.folded_wording().into(),
                kind: row.expected,
                line: row.place.row,
            };
            size.add(&example);
            rows.push(example);
        });
        rows.shrink_to_fit();
        Self {
            path: file.path.as_str().into(),
            content_hash: file.hash,
            rows,
            diagnostics,
        }
    }

    fn is_from(&self, file: &File) -> bool {
        *self.path == file.path && self.content_hash == file.hash
    }

    fn locate(&self, example: &Example) -> Location {
        Location {
            file: self.path.clone(),
            line: example.line,
        }
    }
}

#[derive(Default)]
struct Size {
    rows: usize,
    text_bytes: usize,
}

impl Size {
    fn add(&mut self, example: &Example) {
        self.rows += 1;
        self.text_bytes += example.question.len().max(example.folded_wording.len());
    }

    fn is_over_limit(&self) -> bool {
        self.rows > MAX_ROWS || self.text_bytes > MAX_TEXT_BYTES
    }
}

/// The same for questions that differ only in what folding removes, or in end punctuation.
fn key(question: &Question) -> u64 {
    xxh3_64(less_end_punctuation(question.folded()).as_bytes())
}

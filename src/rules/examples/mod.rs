//! What `examples/` teaches: the labels of the very questions, and models for all others.

mod table;

use std::collections::hash_map::Entry;
use std::sync::Arc;

use foldhash::HashMap;

pub use self::table::key;
use self::table::{Example, ExampleTable, MAX_ROWS, MAX_TEXT_BYTES, Size};
use super::files::{Role, Snapshot, Tolerated};
use super::{Location, Options};
use crate::diagnostics::{Diagnostic, Diagnostics, codes, messages};
use crate::model::{BuiltIn, Class, Lesson, Models};
use crate::question::Question;

/// The built-in model stands for the shipped examples, and so serves where there are this many.
/// Fewer are likelier a site's own that happen to be the same.
const MIN_SHIPPED_ROWS: usize = 100;

#[derive(Default)]
pub struct Examples {
    pub(super) diagnostics: Diagnostics,
    pub(super) tolerated: Tolerated,
    tables: Vec<Arc<ExampleTable>>,
    /// By a question's [`key`], the row that counts.
    by_question: HashMap<u64, Place>,
    has_encoder: bool,
    models: Option<Models>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    table: u32,
    row: u32,
}

impl Examples {
    /// Reuses as much of `earlier` as the files allow.
    pub(super) fn load(snapshot: &Snapshot, options: &Options, earlier: &Arc<Self>) -> Arc<Self> {
        let has_encoder = options.has_encoder;
        let files: Vec<_> = snapshot.files(Role::Example).collect();
        let mut pairs = files.iter().zip(&earlier.tables);
        let has_same_files = files.len() == earlier.tables.len()
            && pairs.all(|(file, table)| table.is_from(file, options));
        if has_same_files && has_encoder == earlier.has_encoder {
            return earlier.clone();
        }
        let known: HashMap<&str, _> = earlier.tables.iter().map(|one| (&*one.path, one)).collect();

        let mut examples = Self {
            has_encoder,
            ..Self::default()
        };
        let mut size = Size::default();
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
            examples
                .tolerated
                .report(file, &table.diagnostics, &mut examples.diagnostics);
            examples.add(table);
        }
        if examples.diagnostics.errors() == 0 {
            examples.fit();
        }
        Arc::new(examples)
    }

    fn add(&mut self, table: Arc<ExampleTable>) {
        let table_index = self.tables.len() as u32;
        self.tables.push(table.clone());
        for (row, later) in (0..).zip(&table.rows) {
            let place = Place {
                table: table_index,
                row,
            };
            let first_place = match self.by_question.entry(later.key) {
                Entry::Vacant(entry) => {
                    entry.insert(place);
                    continue;
                }
                Entry::Occupied(entry) => *entry.get(),
            };
            let first = self.at(first_place);
            // A site's own row overrules a shipped one wherever it stands, and that is no fault.
            match (&first.own, &later.own) {
                (None, Some(_)) => _ = self.by_question.insert(later.key, place),
                (Some(_), Some(text)) if first.class != later.class => {
                    self.warn_of_disagreement(&text.question, first_place, place);
                }
                _ => {}
            }
        }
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

    fn fit(&mut self) {
        let lessons = self.lessons();
        let shipped_rows = self.count() - lessons.len();
        let uses_built_in = self.has_encoder || shipped_rows >= MIN_SHIPPED_ROWS;
        self.models = Models::fit(uses_built_in.then(BuiltIn::get), &lessons);
    }

    /// The site's own examples, in load order.
    pub fn lessons(&self) -> Vec<Lesson<'_>> {
        let mut places: Vec<_> = self.by_question.values().copied().collect();
        places.retain(|place| self.at(*place).own.is_some());
        places.sort_unstable();
        places
            .into_iter()
            .filter_map(|place| self.at(place).lesson())
            .collect()
    }

    /// How many distinct questions there are.
    pub fn count(&self) -> usize {
        self.by_question.len()
    }

    /// The class of the example with this very question.
    pub fn class_of(&self, question: &Question) -> Option<Class> {
        let place = self.by_question.get(&key(question))?;
        Some(self.at(*place).class)
    }

    /// Whether the site has an example of its own with this very question.
    pub fn has_own(&self, question: &Question) -> bool {
        let place = self.by_question.get(&key(question));
        place.is_some_and(|place| self.at(*place).own.is_some())
    }

    pub fn locate(&self, question: &Question) -> Option<Location> {
        let place = self.by_question.get(&key(question))?;
        Some(self.location(*place))
    }

    /// Missing if there is nothing to guess from.
    pub fn models(&self) -> Option<&Models> {
        self.models.as_ref()
    }

    fn at(&self, place: Place) -> &Example {
        &self.tables[place.table as usize].rows[place.row as usize]
    }

    fn location(&self, place: Place) -> Location {
        self.tables[place.table as usize].locate(self.at(place))
    }
}

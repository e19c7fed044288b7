//! One file of examples, with each row known as one of ours or one of the site's.

use std::sync::{Arc, LazyLock};

use encoding_rs::Encoding;
use foldhash::HashSet;
use xxhash_rust::xxh3::xxh3_64;

use crate::diagnostics::{Diagnostic, Diagnostics, codes, messages};
use crate::model::{BuiltIn, Class, Classifier, Lesson};
use crate::question::{Dialogues, Label, Question};
use crate::rules::files::{File, shipped_files};
use crate::rules::{Location, Options};
use crate::tables::{Row, Table};
use crate::text::less_end_punctuation;

pub const MAX_ROWS: usize = 500_000;
pub const MAX_TEXT_BYTES: usize = 32 << 20;

/// Examples that earlier releases shipped. A directory that `init` wrote then still has them, and
/// they are not the site's own.
const RETIRED: &[u8] = include_bytes!("../../../models/retired-examples.csv");

/// It is kept between loads, so that an edit to another file doesn't read it again.
pub struct ExampleTable {
    pub path: Arc<str>,
    content_hash: u64,
    encoding: &'static Encoding,
    pub rows: Vec<Example>,
    pub size: Size,
    pub diagnostics: Diagnostics,
}

pub struct Example {
    pub key: u64,
    pub class: Class,
    pub label: Label,
    pub line: u32,
    /// Missing for a shipped example, which the built-in model has learnt already.
    pub own: Option<Box<OwnText>>,
}

pub struct OwnText {
    pub question: Box<str>,
    /// These three are missing where they are the same as the one before, as they mostly are.
    folded: Option<Box<str>>,
    folded_wording: Option<Box<str>>,
    generic: Option<Box<str>>,
}

#[derive(Clone, Copy, Default)]
pub struct Size {
    rows: usize,
    text_bytes: usize,
}

impl Size {
    pub fn add(&mut self, other: Self) {
        self.rows += other.rows;
        self.text_bytes += other.text_bytes;
    }

    pub fn is_over_limit(self) -> bool {
        self.rows > MAX_ROWS || self.text_bytes > MAX_TEXT_BYTES
    }
}

impl ExampleTable {
    /// Stops keeping rows once this file alone is past the limit.
    pub fn read(file: &File, options: &Options) -> Self {
        // Most files are either wholly ours or small, so the rows are seldom looked up.
        let is_shipped = shipped_tables().any(|bytes| bytes == file.bytes);
        let mut rows = Vec::new();
        let mut size = Size::default();
        let mut diagnostics = Diagnostics::default();
        let mut dialogues = Dialogues::default();
        options
            .table(file)
            .read(&file.bytes[..], &mut diagnostics, |row, diagnostics| {
                if has_lost_characters(&row) && !diagnostics.is_full_of_warnings() {
                    let message = messages::lost_characters(&row.place, &row.trial.request.query);
                    let warning = Diagnostic::in_file(codes::LOST_CHARACTERS, &file.path, message)
                        .on_line(row.place.row);
                    diagnostics.push(warning.help(messages::save_the_original_again()).warning());
                }
                if !size.is_over_limit() {
                    let (example, text_bytes) = Example::new(row, is_shipped, &mut dialogues);
                    size.add(Size {
                        rows: 1,
                        text_bytes,
                    });
                    rows.push(example);
                }
            });
        if diagnostics.errors() > 0 {
            rows.clear();
        }
        rows.shrink_to_fit();
        Self {
            path: file.path.as_str().into(),
            content_hash: file.hash,
            encoding: options.table_encoding,
            rows,
            size,
            diagnostics,
        }
    }

    pub fn is_from(&self, file: &File, options: &Options) -> bool {
        *self.path == file.path
            && self.content_hash == file.hash
            && self.encoding == options.table_encoding
    }

    pub fn locate(&self, example: &Example) -> Location {
        Location {
            file: self.path.clone(),
            line: example.line as usize,
        }
    }
}

impl Example {
    /// Also gives the length of its text.
    fn new(mut row: Row, is_in_shipped_file: bool, dialogues: &mut Dialogues) -> (Self, usize) {
        let question = Question::from(row.trial.request);
        dialogues.recall(&question, &mut row.trial.context);
        if let Label::Type(kind) = row.expected {
            dialogues.remember(&question, kind);
        }
        let previous = row.trial.context.history.first().map(|turn| turn.kind);
        let key = key(&question);
        // 那上海呢 after an analysis teaches "as before", and not "analysis".
        let is_follow_up = previous.map(Label::Type) == Some(row.expected)
            && BuiltIn::get().scores(&question).is_likely_follow_up();
        let is_shipped = is_in_shipped_file || SHIPPED_ROWS.contains(&(key, row.expected));
        let example = Self {
            key,
            class: if is_follow_up {
                Class::FollowUp
            } else {
                Class::Label(row.expected)
            },
            label: row.expected,
            line: row.place.row as u32,
            own: (!is_shipped).then(|| Box::new(OwnText::new(&question))),
        };
        (example, question.text().len().max(question.folded().len()))
    }

    pub fn lesson(&self) -> Option<Lesson<'_>> {
        let own = self.own.as_ref()?;
        let folded = own.folded.as_deref().unwrap_or(&own.question);
        let folded_wording = own.folded_wording.as_deref().unwrap_or(folded);
        let generic = own.generic.as_deref().unwrap_or(folded_wording);
        Some(Lesson {
            folded,
            folded_wording,
            generic,
            class: self.class,
        })
    }
}

impl OwnText {
    fn new(question: &Question) -> Self {
        let if_other = |text: &str, before: &str| (text != before).then(|| text.into());
        Self {
            question: question.text().into(),
            folded: if_other(question.folded(), question.text()),
            folded_wording: if_other(question.folded_wording(), question.folded()),
            generic: if_other(question.generic(), question.folded_wording()),
        }
    }
}

/// An encoding that lacks a character writes `?` for it.
fn has_lost_characters(row: &Row) -> bool {
    let text = &row.trial.request.query;
    let ends_an_english_question =
        text.trim_end_matches('?').contains(' ') && !text.trim_end_matches('?').contains('?');
    row.expected != Label::None
        && text.is_ascii()
        && text.contains("???")
        && !ends_an_english_question
}

/// The same for questions that differ only in what folding removes, or in end punctuation.
pub fn key(question: &Question) -> u64 {
    xxh3_64(less_end_punctuation(question.folded()).as_bytes())
}

fn shipped_tables() -> impl Iterator<Item = &'static [u8]> {
    let files = shipped_files().into_iter();
    files
        .filter(|(name, _)| name.starts_with("examples/"))
        .map(|(_, bytes)| bytes)
}

static SHIPPED_ROWS: LazyLock<HashSet<(u64, Label)>> = LazyLock::new(|| {
    let mut rows = HashSet::default();
    for bytes in shipped_tables().chain([RETIRED]) {
        Table::new("shipped.csv").read(bytes, &mut Diagnostics::default(), |row, _| {
            rows.insert((key(&row.trial.request.into()), row.expected));
        });
    }
    rows
});

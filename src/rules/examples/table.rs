//! One file of a site's examples, or its marks.

use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8};
use foldhash::HashMap;

use super::{MARKS_FILE, ParsedExample, StoredMark, released};
use crate::diagnostics::{Diagnostic, Diagnostics, codes, messages};
use crate::model::{Class, ExampleFeatures, SiteExample, generic_text};
use crate::protocol::{ChatRequest, QueryType};
use crate::question::{Label, Limits, TableConversations};
use crate::rules::files::{File, PUBLISHED_DIR};
use crate::rules::{Location, Options};
use crate::tables::Row;
use crate::text::Masker;

pub const MAX_ROWS: usize = 500_000;
pub const MAX_TEXT_BYTES: usize = 32 << 20;

/// Cached between loads, so that editing one file doesn't parse the others again.
pub struct ExampleTable {
    pub path: Arc<str>,
    content_hash: u64,
    encoding: &'static Encoding,
    masker: Arc<Masker>,
    pub rows: Vec<Arc<Example>>,
    /// For the marks, the hash of each.
    pub marks: Vec<u128>,
    pub size: Size,
    pub diagnostics: Diagnostics,
}

pub struct Example {
    pub key: u64,
    pub class: Class,
    pub label: Label,
    /// `None` for a mark, which has no file.
    line: Option<u32>,
    pub limits: Limits,
    /// Whether the subject in `limits` is a name, and not an id.
    pub names_its_subject: bool,
    is_bare_term: bool,
    pub by_llm: bool,
    pub question: Box<str>,
    pub text: ExampleFeatures,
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
        let mut rows = Vec::new();
        let mut size = Size::default();
        let mut diagnostics = Diagnostics::default();
        let mut conversations = TableConversations::default();
        options
            .table(file)
            .read(&file.bytes[..], &mut diagnostics, |mut row, diagnostics| {
                if has_lost_characters(&row) && !diagnostics.is_full_of_warnings() {
                    let message = messages::lost_characters(&row.place, &row.trial.request.query);
                    let warning = Diagnostic::in_file(codes::LOST_CHARACTERS, &file.path, message)
                        .on_line(row.place.row);
                    diagnostics.push(warning.help(messages::save_the_original_again()).warning());
                }
                if size.is_over_limit() {
                    return;
                }
                recall_earlier_rows(&mut row, &mut conversations);
                let line = row.place.row as u32;
                let example = Example::new(row, Some(line), &options.masker);
                size.add(Size {
                    rows: 1,
                    text_bytes: example.question.len(),
                });
                rows.push(Arc::new(example));
            });
        if diagnostics.errors() > 0 {
            rows.clear();
        }
        let is_released = |example: &Example| released::has_row(&example.question, example.label);
        let released_rows = rows.iter().filter(|example| is_released(example)).count();
        if released::is_copy(&file.name, released_rows, rows.len()) {
            rows.retain(|example| !is_released(example));
        }
        rows.shrink_to_fit();
        Self {
            path: file.path.as_str().into(),
            content_hash: file.hash,
            encoding: options.table_encoding,
            masker: options.masker.clone(),
            rows,
            marks: Vec::new(),
            size,
            diagnostics,
        }
    }

    /// Reads only the marks that `earlier` lacks.
    pub fn of_marks(
        marks: &[StoredMark],
        masker: &Arc<Masker>,
        earlier: Option<&Arc<Self>>,
    ) -> Arc<Self> {
        let earlier = earlier.filter(|earlier| earlier.masker == *masker);
        let hashes: Vec<_> = marks.iter().map(|mark| mark.hash).collect();
        if let Some(same) = earlier.filter(|earlier| earlier.marks == hashes) {
            return same.clone();
        }
        let known = earlier
            .iter()
            .flat_map(|one| one.marks.iter().zip(&one.rows));
        let known: HashMap<_, _> = known.collect();
        let mut table = Self {
            path: format!("{PUBLISHED_DIR}/{MARKS_FILE}").into(),
            content_hash: 0,
            encoding: UTF_8,
            masker: masker.clone(),
            rows: Vec::new(),
            marks: Vec::new(),
            size: Size::default(),
            diagnostics: Diagnostics::default(),
        };
        for mark in marks {
            let example = match known.get(&mark.hash) {
                Some(&example) => Ok(example.clone()),
                None => mark
                    .row()
                    .map(|row| Arc::new(Example::new(row, None, masker))),
            };
            match example {
                Ok(example) => {
                    table.size.rows += 1;
                    table.size.text_bytes += example.question.len();
                    table.rows.push(example);
                    table.marks.push(mark.hash);
                }
                Err(cause) => {
                    let error = Diagnostic::in_file(codes::BAD_ROW, &table.path, cause);
                    table.diagnostics.push(error);
                }
            }
        }
        Arc::new(table)
    }

    pub fn is_from(&self, file: &File, options: &Options) -> bool {
        *self.path == file.path
            && self.content_hash == file.hash
            && self.encoding == options.table_encoding
            && self.masker == options.masker
    }

    /// A mark is located at the line that it would have in an export, counting the header.
    pub fn locate(&self, row: usize) -> Location {
        Location {
            file: self.path.clone(),
            line: self.rows[row].line.map_or(row + 2, |line| line as usize),
        }
    }
}

impl Example {
    fn new(row: Row, line: Option<u32>, masker: &Arc<Masker>) -> Self {
        let by_llm = row.by_llm;
        let parsed = ParsedExample::new(row, masker);
        let question = &parsed.question;
        Self {
            key: parsed.key,
            class: parsed.class,
            label: parsed.label,
            line,
            by_llm,
            names_its_subject: parsed.names_its_subject(),
            is_bare_term: question.is_bare_term(),
            question: question.text().into(),
            text: ExampleFeatures::new(question.folded(), generic_text(question)),
            limits: parsed.limits,
        }
    }

    pub fn lesson(&self) -> SiteExample<'_> {
        let mut limits = self.limits.clone();
        // The default pick carries no signal, so a mark that confirms it teaches about the words alone.
        limits
            .incoming
            .take_if(|pick| *pick == QueryType::default());
        limits.previous.take_if(|_| self.class == Class::FollowUp);
        SiteExample {
            text: &self.text,
            is_bare_term: self.is_bare_term,
            class: self.class,
            by_llm: self.by_llm,
            limits,
        }
    }
}

/// Gives a row the earlier rows of its conversation as turns, and records it as a turn for later rows.
fn recall_earlier_rows(row: &mut Row, conversations: &mut TableConversations) {
    let request = &row.trial.request;
    if request.session_id.is_none() {
        return;
    }
    let mut turn = ChatRequest::new(&request.query, request.incoming_type());
    turn.session_id.clone_from(&request.session_id);
    turn.isolated = request.isolated;
    let question = turn.into();
    conversations.recall(&question, &mut row.trial.context);
    if let Label::Type(kind) = row.expected {
        conversations.remember(&question, Some(kind));
    }
}

/// Detects text that was saved in an encoding without its characters, each of which becomes `?`.
fn has_lost_characters(row: &Row) -> bool {
    let text = &row.trial.request.query;
    let ends_an_english_question =
        text.trim_end_matches('?').contains(' ') && !text.trim_end_matches('?').contains('?');
    row.expected != Label::None
        && text.is_ascii()
        && text.contains("???")
        && !ends_an_english_question
}

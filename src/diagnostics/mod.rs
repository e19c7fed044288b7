//! Errors and warnings as data: a [code](codes), a place, and [`messages`] in both languages.

pub mod codes;
mod language;
pub mod messages;
mod render;

use std::io;
use std::ops::Range;

use serde::Serialize;

pub use self::codes::Code;
pub use self::language::{Language, Localize, Message};
pub use self::render::DiagnosticJson;
use crate::text::{NotText, Source, Span};

/// The most errors, and the most warnings, that one run reports.
const MAX_REPORTED: usize = 50;
/// A longer source line is pointed at without being quoted.
const MAX_QUOTED_LINE_BYTES: usize = 4096;
/// Messages quote the user's text, which can be of any length.
const MAX_MESSAGE_CHARS: usize = 400;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
enum Severity {
    Error,
    Warning,
}

/// One fault: what is wrong, where, and what to do about it. It is boxed to keep results small.
#[derive(Clone, Debug)]
pub struct Diagnostic(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    severity: Severity,
    code: Code,
    message: Message,
    file: String,
    line: Option<usize>,
    column: Option<usize>,
    notes: Vec<Message>,
    help: Option<Message>,
    excerpt: Option<Excerpt>,
}

#[derive(Clone, Debug)]
struct Excerpt {
    line: String,
    /// Bytes of `line`.
    underlined: Range<usize>,
}

impl Diagnostic {
    /// An error about a file as a whole.
    pub fn in_file(code: Code, file: &str, message: Message) -> Self {
        Self(Box::new(Details {
            severity: Severity::Error,
            code,
            message: tidy(&message),
            file: one_line(file),
            line: None,
            column: None,
            notes: Vec::new(),
            help: None,
            excerpt: None,
        }))
    }

    /// An error that underlines a span, or as much of it as lies on its first line.
    pub fn at(code: Code, source: &Source, span: Span, message: Message) -> Self {
        let mut this = Self::in_file(code, &source.path, message).on_line(source.line(span.start));
        this.0.column = Some(source.column(span.start));
        let line = source.line_around(span.start);
        if line.end - line.start <= MAX_QUOTED_LINE_BYTES {
            let within_line = |offset: usize| offset.min(line.end) - line.start;
            this.0.excerpt = Some(Excerpt {
                line: source.slice(line).to_owned(),
                underlined: within_line(span.start)..within_line(span.end),
            });
        }
        this
    }

    /// A file that can't be read, or isn't text.
    pub fn unreadable(file: &str, error: &io::Error) -> Self {
        let Some(NotText { line, encoding }) = NotText::behind(error) else {
            let message = messages::unreadable(error);
            return Self::in_file(codes::UNREADABLE, file, message).help(messages::check_access());
        };
        let message = messages::not_text(line, encoding.name());
        Self::in_file(codes::NOT_TEXT, file, message)
            .on_line(*line)
            .help(messages::save_as_utf8())
    }

    pub fn empty_file(file: &str) -> Self {
        Self::in_file(codes::EMPTY_FILE, file, messages::empty_file()).help(messages::save_again())
    }

    pub fn on_line(mut self, line: usize) -> Self {
        self.0.line = Some(line);
        self
    }

    pub fn note(mut self, note: Message) -> Self {
        self.0.notes.push(tidy(&note));
        self
    }

    pub fn help(mut self, help: Message) -> Self {
        self.0.help = Some(tidy(&help));
        self
    }

    /// Makes this a warning.
    pub fn warning(self) -> Self {
        self.warning_if(true)
    }

    pub fn warning_if(mut self, tolerated: bool) -> Self {
        if tolerated {
            self.0.severity = Severity::Warning;
        }
        self
    }

    pub fn message(&self) -> &Message {
        &self.0.message
    }

    pub fn is_error(&self) -> bool {
        self.0.severity == Severity::Error
    }
}

fn tidy(message: &Message) -> Message {
    Message::new(|language| one_line(message.text(language)))
}

/// Truncates and escapes quoted text, against broken layout and log injection.
fn one_line(text: &str) -> String {
    let mut line = String::new();
    for (count, c) in text.chars().enumerate() {
        if count == MAX_MESSAGE_CHARS {
            line.push('…');
            break;
        }
        if c.is_control() {
            line.extend(c.escape_default());
        } else {
            line.push(c);
        }
    }
    line
}

/// The faults that one run found, in the order found.
#[derive(Clone, Debug, Default)]
pub struct Diagnostics {
    reported: Vec<Diagnostic>,
    /// `errors` and `warnings` also count those beyond [`MAX_REPORTED`].
    errors: usize,
    warnings: usize,
}

impl Diagnostics {
    pub fn push(&mut self, diagnostic: Diagnostic) {
        let count = if diagnostic.is_error() {
            &mut self.errors
        } else {
            &mut self.warnings
        };
        *count += 1;
        if *count <= MAX_REPORTED {
            self.reported.push(diagnostic);
        }
    }

    pub fn extend(&mut self, other: &Self) {
        let errors = self.errors + other.errors;
        let warnings = self.warnings + other.warnings;
        for diagnostic in &other.reported {
            self.push(diagnostic.clone());
        }
        self.errors = errors;
        self.warnings = warnings;
    }

    /// A copy with the parts that can quote a table's question redacted.
    pub fn without_questions(&self) -> Self {
        use codes::{
            BAD_HEADER, BAD_ROW, EXAMPLES_DISAGREE, LOST_CHARACTERS, PASSED_OVER, TEST_FAILED,
        };

        let mut reduced = self.clone();
        for Diagnostic(details) in &mut reduced.reported {
            if [BAD_ROW, PASSED_OVER, EXAMPLES_DISAGREE, LOST_CHARACTERS].contains(&details.code) {
                details.message = messages::details_are_hidden();
            } else if [BAD_HEADER, TEST_FAILED].contains(&details.code) {
                details.notes = vec![messages::details_are_hidden()];
            }
        }
        reduced
    }

    pub fn has_error_in(&self, file: &str) -> bool {
        self.reported
            .iter()
            .any(|one| one.is_error() && one.0.file == file)
    }

    pub fn make_warnings(&mut self) {
        for diagnostic in &mut self.reported {
            diagnostic.0.severity = Severity::Warning;
        }
        self.reported.truncate(MAX_REPORTED);
        self.warnings += std::mem::take(&mut self.errors);
    }

    pub fn errors(&self) -> usize {
        self.errors
    }

    pub fn warnings(&self) -> usize {
        self.warnings
    }

    pub fn is_empty(&self) -> bool {
        self.reported.is_empty()
    }

    /// Whether further errors would go unreported, so that looking for them is wasted.
    pub fn is_full(&self) -> bool {
        self.errors > MAX_REPORTED
    }

    /// Whether further warnings would go unreported.
    pub fn is_full_of_warnings(&self) -> bool {
        self.warnings > MAX_REPORTED
    }
}

impl std::error::Error for Diagnostics {}

impl From<Diagnostic> for Diagnostics {
    fn from(diagnostic: Diagnostic) -> Self {
        let mut all = Self::default();
        all.push(diagnostic);
        all
    }
}

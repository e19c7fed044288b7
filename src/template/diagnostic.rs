//! Errors and warnings as data, and the one place that renders them.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use serde::Serialize;

use super::{Source, Span};

/// The most errors, and the most warnings, that one run reports.
const MAX_REPORTED: usize = 50;
/// A longer source line is pointed at without being quoted.
const MAX_QUOTED_LINE_BYTES: usize = 4096;
/// Messages quote the user's text, which can be of any length.
const MAX_MESSAGE_CHARS: usize = 400;

/// Names one kind of fault for good.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Code(pub &'static str);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Severity {
    Error,
    Warning,
}

/// One fault: what is wrong, where, and what to do about it.
#[derive(Clone, Debug, Serialize)]
#[serde(transparent)]
pub struct Diagnostic(Box<Details>);

#[derive(Clone, Debug, Serialize)]
struct Details {
    severity: Severity,
    code: Code,
    message: String,
    file: String,
    line: Option<usize>,
    column: Option<usize>,
    notes: Vec<String>,
    help: Option<String>,
    #[serde(skip)]
    excerpt: Option<(String, Range<usize>)>,
}

impl Diagnostic {
    /// An error about a file as a whole.
    pub fn in_file(code: Code, file: &str, message: impl AsRef<str>) -> Self {
        Self(Box::new(Details {
            severity: Severity::Error,
            code,
            message: one_line(message.as_ref()),
            file: one_line(file),
            line: None,
            column: None,
            notes: Vec::new(),
            help: None,
            excerpt: None,
        }))
    }

    /// An error that underlines a span, or as much of it as lies on its first line.
    pub fn at(code: Code, source: &Source, span: Span, message: impl AsRef<str>) -> Self {
        let mut this = Self::in_file(code, &source.path, message).on_line(source.line(span.start));
        this.0.column = Some(source.column(span.start));
        let line = source.line_around(span.start);
        if line.end - line.start <= MAX_QUOTED_LINE_BYTES {
            let within = |offset: usize| offset.min(line.end) - line.start;
            let underlined = within(span.start)..within(span.end);
            this.0.excerpt = Some((source.slice(line).to_owned(), underlined));
        }
        this
    }

    pub fn on_line(mut self, line: usize) -> Self {
        self.0.line = Some(line);
        self
    }

    pub fn note(mut self, note: impl AsRef<str>) -> Self {
        self.0.notes.push(one_line(note.as_ref()));
        self
    }

    pub fn help(mut self, help: impl AsRef<str>) -> Self {
        self.0.help = Some(one_line(help.as_ref()));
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

    pub fn is_error(&self) -> bool {
        self.0.severity == Severity::Error
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let details = &*self.0;
        let level = if self.is_error() {
            Level::ERROR
        } else {
            Level::WARNING
        };
        let title = Group::with_title(level.primary_title(&details.message).id(details.code.0));
        let located = match (&details.excerpt, details.line) {
            (Some((text, underlined)), Some(line)) => title.element(
                Snippet::source(text)
                    .path(&details.file)
                    .line_start(line)
                    .annotation(AnnotationKind::Primary.span(underlined.clone())),
            ),
            _ => {
                let mut origin = Origin::path(&details.file);
                if let Some(line) = details.line {
                    origin = origin.line(line);
                }
                if let Some(column) = details.column {
                    origin = origin.char_column(column);
                }
                title.element(origin)
            }
        };
        let group = located
            .elements(details.notes.iter().map(|note| Level::NOTE.message(note)))
            .elements(details.help.iter().map(|help| Level::HELP.message(help)));
        f.write_str(&Renderer::plain().render(&[group]))
    }
}

/// Keeps quoted text from breaking the layout, or from passing for a log line of its own.
fn one_line(text: &str) -> String {
    let mut line = String::new();
    for (count, c) in text.chars().enumerate() {
        match c {
            _ if count == MAX_MESSAGE_CHARS => return line + "…",
            _ if c.is_control() => line.extend(c.escape_default()),
            _ => line.push(c),
        }
    }
    line
}

/// The faults that one run found, in the order found.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(transparent)]
pub struct Diagnostics {
    reported: Vec<Diagnostic>,
    #[serde(skip)]
    errors: usize,
    #[serde(skip)]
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
        let (errors, warnings) = (self.errors + other.errors, self.warnings + other.warnings);
        other
            .reported
            .iter()
            .for_each(|diagnostic| self.push(diagnostic.clone()));
        (self.errors, self.warnings) = (errors, warnings);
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

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut blocks: Vec<_> = self.reported.iter().map(ToString::to_string).collect();
        if self.is_full() || self.is_full_of_warnings() {
            blocks.push(format!(
                "Only the first {MAX_REPORTED} errors and warnings are shown."
            ));
        }
        f.write_str(&blocks.join("\n\n"))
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

/// The candidate that `typed` is most likely a slip for, if any is close.
pub fn closest<S: AsRef<str>>(typed: &str, candidates: impl IntoIterator<Item = S>) -> Option<S> {
    const LONGEST_COMPARED: usize = 64;
    let length = typed.chars().take(LONGEST_COMPARED + 1).count();
    if length > LONGEST_COMPARED {
        return None;
    }
    let typed = super::fold(typed);
    candidates
        .into_iter()
        .map(|candidate| {
            (
                strsim::osa_distance(&typed, &super::fold(candidate.as_ref())),
                candidate,
            )
        })
        .filter(|(distance, _)| *distance <= (length / 3).clamp(1, 3))
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}

//! The one place where diagnostics become text or JSON.

use std::fmt;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use serde::Serialize;

use super::{
    Code, Details, Diagnostics, Excerpt, Language, Localize, MAX_REPORTED, Severity, messages,
};

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct DiagnosticJson {
    severity: Severity,
    #[cfg_attr(test, ts(type = "string"))]
    code: Code,
    message: String,
    pub file: String,
    /// The file's name alone, if it is an analyst's.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub name: Option<String>,
    line: Option<usize>,
    column: Option<usize>,
    notes: Vec<String>,
    help: Option<String>,
    excerpt: Option<ExcerptJson>,
}

/// In three parts, so that a page can mark the middle one without counting columns.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ExcerptJson {
    before: String,
    marked: String,
    after: String,
}

impl Diagnostics {
    pub fn to_text(&self, language: Language) -> String {
        let mut blocks = Vec::new();
        for diagnostic in &self.reported {
            blocks.push(diagnostic.0.to_text(language));
        }
        if self.is_full() || self.is_full_of_warnings() {
            let notice = messages::only_the_first(MAX_REPORTED);
            blocks.push(notice.text(language).to_owned());
        }
        blocks.join("\n\n")
    }

    pub fn to_json(&self, language: Language) -> Vec<DiagnosticJson> {
        let all = self.reported.iter();
        all.map(|one| one.0.to_json(language)).collect()
    }
}

/// In English.
impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.to_text(Language::English))
    }
}

impl Details {
    fn to_text(&self, language: Language) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR.with_name(messages::level_error().localize(language)),
            Severity::Warning => {
                Level::WARNING.with_name(messages::level_warning().localize(language))
            }
        };
        let title = level.primary_title(self.message.text(language));
        let mut group = Group::with_title(title.id(self.code.0));
        if let (Some(excerpt), Some(line)) = (&self.excerpt, self.line) {
            let underline = AnnotationKind::Primary.span(excerpt.underlined.clone());
            let snippet = Snippet::source(&excerpt.line).path(&self.file);
            group = group.element(snippet.line_start(line).annotation(underline));
        } else {
            group = group.element(self.origin());
        }
        for note in &self.notes {
            let level = Level::NOTE.with_name(messages::level_note().localize(language));
            group = group.element(level.message(note.text(language)));
        }
        if let Some(help) = &self.help {
            let level = Level::HELP.with_name(messages::level_help().localize(language));
            group = group.element(level.message(help.text(language)));
        }
        Renderer::plain().render(&[group])
    }

    fn origin(&self) -> Origin<'_> {
        let mut origin = Origin::path(&self.file);
        if let Some(line) = self.line {
            origin = origin.line(line);
        }
        if let Some(column) = self.column {
            origin = origin.char_column(column);
        }
        origin
    }

    fn to_json(&self, language: Language) -> DiagnosticJson {
        DiagnosticJson {
            severity: self.severity,
            code: self.code,
            message: self.message.localize(language),
            file: self.file.clone(),
            name: None,
            line: self.line,
            column: self.column,
            notes: self
                .notes
                .iter()
                .map(|note| note.localize(language))
                .collect(),
            help: self.help.as_ref().map(|help| help.localize(language)),
            excerpt: self.excerpt.as_ref().and_then(Excerpt::to_json),
        }
    }
}

impl Excerpt {
    fn to_json(&self) -> Option<ExcerptJson> {
        Some(ExcerptJson {
            before: self.line.get(..self.underlined.start)?.to_owned(),
            marked: self.line.get(self.underlined.clone())?.to_owned(),
            after: self.line.get(self.underlined.end..)?.to_owned(),
        })
    }
}

//! Compiles one argument of `matches(…)`.

use std::ops::Range;

use super::Checker;
use crate::diagnostics::{Diagnostic, codes, messages};
use crate::template::Vocabulary;
use crate::template::ast::Literal;
use crate::template::list_pattern::{ListPattern, MAX_LISTS};
use crate::template::patterns::{MAX_TOTAL_COMPILED_BYTES, PatternError};
use crate::template::program::Regex;
use crate::text::Span;

impl<V: Vocabulary> Checker<'_, V> {
    /// On failure, reports the error and returns `None`.
    pub(super) fn regex(&mut self, subject: usize, argument: &Literal) -> Option<Regex> {
        let compiled = self.compile_regex(subject, argument);
        let (regex, bytes) = match compiled {
            Ok(compiled) => compiled,
            Err(cause) => {
                let error = self.regex_error(argument, cause);
                self.diagnostics.push(error);
                return None;
            }
        };
        self.pattern_bytes += bytes;
        if self.pattern_bytes > MAX_TOTAL_COMPILED_BYTES {
            let error = self.error(
                codes::SEARCH_TOO_LARGE,
                argument.span,
                messages::regexes_too_large(),
            );
            self.diagnostics
                .push(error.help(messages::use_smaller_regexes()));
            return None;
        }
        let has_word_boundary = match &regex {
            Regex::Plain(pattern) => pattern.has_word_boundary,
            Regex::WithLists(pattern, _) => pattern.has_word_boundary,
        };
        if has_word_boundary {
            self.warn(
                codes::ODD_LITERAL,
                argument.span,
                messages::word_boundary(),
                messages::use_contains_for_words(),
            );
        }
        Some(regex)
    }

    /// Returns the regex and its compiled size in bytes.
    fn compile_regex(
        &mut self,
        subject: usize,
        argument: &Literal,
    ) -> Result<(Regex, usize), PatternError> {
        let Some(pattern) = ListPattern::new(&argument.text)? else {
            let pattern = self
                .cache
                .pattern(&argument.text, self.pattern_cache_bytes)?;
            let bytes = pattern.compiled_bytes();
            return Ok((Regex::Plain(pattern), bytes));
        };
        let mut scans = Vec::new();
        for list in &pattern.lists {
            let span = self.span_within(argument, list.typed_at.clone());
            let Some(items) = self.vocabulary.list(&list.name) else {
                self.unknown_list(span);
                continue;
            };
            let site = self.site(span);
            scans.push(
                self.scans
                    .add_list(subject, list.name.clone(), items, site)
                    .scan,
            );
        }
        let bytes = pattern.compiled_bytes();
        Ok((Regex::WithLists(Box::new(pattern), scans), bytes))
    }

    fn regex_error(&self, argument: &Literal, cause: PatternError) -> Diagnostic {
        let message = match cause {
            PatternError::Syntax(cause, part) => {
                let span = self.span_within(argument, part);
                let error = self.error(codes::BAD_REGEX, span, messages::bad_regex(cause));
                return error.help(messages::escape_regex_marks());
            }
            PatternError::TooLarge => messages::regex_too_large(),
            PatternError::TooManyLists => messages::too_many_lists(MAX_LISTS),
        };
        self.error(codes::SEARCH_TOO_LARGE, argument.span, message)
            .help(messages::use_smaller_regexes())
    }

    /// Offsets into a literal are offsets into the source only if it had no escapes.
    fn span_within(&self, literal: &Literal, part: Range<usize>) -> Span {
        let Some(at) = self.source().slice(literal.span).find(&literal.text) else {
            return literal.span;
        };
        let start = literal.span.start + at;
        Span::new(start + part.start, start + part.end)
    }
}

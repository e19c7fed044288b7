//! Checks a call such as `contains(…)`, and collects what it looks for.

use super::Checker;
use crate::diagnostics::{codes, messages};
use crate::template::ast::{Call, Literal};
use crate::template::functions::{Arguments, FUNCTIONS, FunctionSet};
use crate::template::odd_keyword::odd_argument;
use crate::template::patterns::MAX_TOTAL_COMPILED_BYTES;
use crate::template::program::{Check, KeywordGroup, Regex};
use crate::template::{Test, Vocabulary};
use crate::text::{Span, closest};

/// The lower-cased `NAME` of `list.NAME`.
pub fn list_name(typed: &str) -> Option<String> {
    let (prefix, name) = typed.split_once('.')?;
    prefix
        .eq_ignore_ascii_case("list")
        .then(|| name.to_lowercase())
}

impl<V: Vocabulary> Checker<'_, V> {
    pub(super) fn call(&mut self, call: &Call) -> Option<Test> {
        let typed = self.source().slice(call.function);
        let Some((function, as_set)) = FunctionSet::named(typed) else {
            self.unknown_function(call.function);
            return None;
        };
        let subject = self.subject(call.name);
        let check = match function.takes {
            Arguments::Keywords(_) => {
                Check::Keywords(as_set, self.keyword_arguments(subject, call))
            }
            Arguments::Regexes => Check::Patterns(self.regex_arguments(subject, call)),
        };
        Some(Test {
            site: self.site(call.span),
            subject,
            check,
        })
    }

    fn unknown_function(&mut self, span: Span) {
        let typed = self.source().slice(span);
        let names: Vec<_> = FUNCTIONS.iter().map(|function| function.name).collect();
        let help = match closest(typed, &names) {
            Some(name) => messages::did_you_mean(name),
            None => messages::the_functions_are(names.join(", ")),
        };
        let error = self.error(
            codes::UNKNOWN_FUNCTION,
            span,
            messages::unknown_function(typed),
        );
        self.diagnostics.push(error.help(help));
    }

    fn keyword_arguments(&mut self, subject: usize, call: &Call) -> Vec<KeywordGroup> {
        let site = self.site(call.span);
        let mut own_keywords = Vec::new();
        let mut groups = Vec::new();
        for argument in &call.arguments {
            if self.diagnostics.is_full() {
                break;
            }
            if let Some(name) = list_name(&argument.text).filter(|_| !argument.quoted) {
                match self.vocabulary.list(&name) {
                    Some(keywords) => {
                        groups.push(self.scans.add_list(subject, name, keywords, site))
                    }
                    None => self.unknown_list(argument.span),
                }
            } else if self.is_usable_text(argument) {
                if self.is_misspelt_list(argument) {
                    self.unknown_list(argument.span);
                } else {
                    self.warn_if_odd(argument);
                    own_keywords.push(argument.text.as_str());
                }
            }
        }
        if !own_keywords.is_empty() {
            groups.insert(0, self.scans.add_keywords(subject, &own_keywords, site));
        }
        groups
    }

    fn warn_if_odd(&mut self, keyword: &Literal) {
        if let Some(help) = odd_argument(&keyword.text, keyword.quoted) {
            let message = messages::searched_as_it_stands(&keyword.text);
            self.warn(codes::ODD_LITERAL, keyword.span, message, help);
        }
    }

    fn regex_arguments(&mut self, subject: usize, call: &Call) -> Vec<Regex> {
        let mut patterns = Vec::new();
        for argument in &call.arguments {
            // Past the size limit, the error has already been reported.
            if self.diagnostics.is_full() || self.pattern_bytes > MAX_TOTAL_COMPILED_BYTES {
                break;
            }
            if self.is_usable_text(argument) {
                self.warn_of_false_quotes(argument);
                patterns.extend(self.regex(subject, argument));
            }
        }
        patterns
    }

    /// Returns false, with a diagnostic, if the argument is empty or was meant as a name.
    fn is_usable_text(&mut self, argument: &Literal) -> bool {
        if argument.text.is_empty() {
            let error = self.error(
                codes::EMPTY_KEYWORD,
                argument.span,
                messages::empty_keyword(),
            );
            self.diagnostics
                .push(error.help(messages::remove_it_and_its_comma()));
            return false;
        }
        !self.mistakes_name_for_literal(argument)
    }

    /// Whether a bare keyword such as `lists.why` was meant as a list.
    fn is_misspelt_list(&self, argument: &Literal) -> bool {
        let Some((prefix, name)) = argument.text.split_once(['.', '。', '．']) else {
            return false;
        };
        !argument.quoted
            && closest(prefix, ["list"]).is_some()
            && self.vocabulary.list(&name.to_lowercase()).is_some()
    }

    pub(super) fn unknown_list(&mut self, span: Span) {
        let typed = self.source().slice(span);
        let mut lists = self.vocabulary.suggestions();
        lists.retain(|name| list_name(name).is_some());
        let help = match closest(typed, lists) {
            Some(list) => messages::did_you_mean(list),
            None => messages::create_list(list_name(typed).unwrap_or_default()),
        };
        let error = self.error(codes::UNKNOWN_LIST, span, messages::unknown_list(typed));
        self.diagnostics.push(error.help(help));
    }
}

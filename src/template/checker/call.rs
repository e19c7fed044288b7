//! Checks `contains`, `startsWith`, `endsWith` and `matches`, and collects what they look for.

use super::Checker;
use crate::template::ast::{Call, Literal};
use crate::template::keywords::{Keyword, Position};
use crate::template::patterns::{MAX_TOTAL_COMPILED_BYTES, Pattern, PatternError};
use crate::template::program::Check;
use crate::template::{Span, Test, Vocabulary, closest, codes};

/// `matches` is the one that takes no keywords.
const FUNCTIONS: [(&str, Option<Position>); 4] = [
    ("contains", Some(Position::Anywhere)),
    ("startsWith", Some(Position::Start)),
    ("endsWith", Some(Position::End)),
    ("matches", None),
];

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
        let Some((_, position)) = FUNCTIONS
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(typed))
        else {
            let help = match closest(typed, FUNCTIONS.map(|(name, _)| name)) {
                Some(name) => format!("did you mean `{name}`?"),
                None => "the functions are contains, startsWith, endsWith, matches and length"
                    .to_owned(),
            };
            let error = self.error(
                codes::UNKNOWN_FUNCTION,
                call.function,
                format!("unknown function `{typed}`"),
            );
            self.diagnostics.push(error.help(help));
            return None;
        };
        let subject = self.subject(call.name);
        let own_slot = self.slot(None);
        let mut slots = vec![own_slot];
        for argument in &call.arguments {
            let list = list_name(&argument.text).filter(|_| !argument.quoted);
            match (position, list) {
                _ if self.diagnostics.is_full() => break,
                _ if argument.text.is_empty() => {
                    let error = self.error(
                        codes::EMPTY_KEYWORD,
                        argument.span,
                        "an empty keyword would match every question",
                    );
                    self.diagnostics
                        .push(error.help("remove it, along with its comma"));
                }
                (Some(_), Some(list)) => slots.extend(self.list(subject, list, argument.span)),
                _ if self.mistakes_name_for_literal(argument) => {}
                (Some(_), None) if self.is_misspelt_list(argument) => {
                    self.unknown_list(argument.span)
                }
                (Some(_), None) => {
                    let keyword = Keyword {
                        typed: argument.text.clone(),
                        slot: own_slot,
                    };
                    self.subjects[subject].keywords.push(keyword);
                }
                (None, _) => self.pattern(subject, argument, own_slot),
            }
        }
        let check = position.map_or(Check::Patterns(own_slot), |position| {
            Check::Keywords(position, slots)
        });
        Some(Test {
            site: self.site(call.span),
            subject,
            check,
        })
    }

    fn slot(&mut self, list: Option<String>) -> usize {
        self.slots.push(list);
        self.slots.len() - 1
    }

    /// The slot of a list. Its keywords join a subject's search once, however often it is named.
    fn list(&mut self, subject: usize, name: String, span: Span) -> Option<usize> {
        if let Some(slot) = self.subjects[subject].list_slots.get(&name) {
            return Some(*slot);
        }
        let Some(keywords) = self.vocabulary.list(&name) else {
            self.unknown_list(span);
            return None;
        };
        let slot = self.slot(Some(name.clone()));
        let draft = &mut self.subjects[subject];
        draft.keywords.extend(keywords.iter().map(|typed| Keyword {
            typed: typed.clone(),
            slot,
        }));
        draft.list_slots.insert(name, slot);
        Some(slot)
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
        let lists = self
            .vocabulary
            .suggestions()
            .into_iter()
            .filter(|name| list_name(name).is_some());
        let help = match closest(typed, lists) {
            Some(list) => format!("did you mean `{list}`?"),
            None => {
                format!(
                    "create lists/{}.txt, with one keyword a line",
                    list_name(typed).unwrap_or_default()
                )
            }
        };
        self.diagnostics.push(
            self.error(codes::UNKNOWN_LIST, span, format!("unknown list `{typed}`"))
                .help(help),
        );
    }

    fn pattern(&mut self, subject: usize, argument: &Literal, slot: usize) {
        // Past the limit, the load has been refused already.
        if self.pattern_bytes > MAX_TOTAL_COMPILED_BYTES {
            return;
        }
        let too_large = |this: &Self, message| {
            this.error(codes::SEARCH_TOO_LARGE, argument.span, message)
                .help("use smaller counts in {…}, and keep long runs of words in a list")
        };
        let error = match Pattern::new(&argument.text, slot) {
            Ok(pattern) => {
                self.pattern_bytes += pattern.compiled_bytes();
                self.subjects[subject].patterns.push(pattern);
                if self.pattern_bytes <= MAX_TOTAL_COMPILED_BYTES {
                    return;
                }
                too_large(self, "with this one, the regexes are too large together")
            }
            Err(PatternError::TooLarge) => too_large(self, "this regex is too large"),
            Err(PatternError::Syntax(what, part)) => {
                // Offsets into the regex are offsets into the source only if it had no escapes.
                let start = self
                    .source()
                    .slice(argument.span)
                    .find(&argument.text)
                    .map(|at| argument.span.start + at);
                let span = start.map_or(argument.span, |start| {
                    Span::new(start + part.start, start + part.end)
                });
                self.error(codes::BAD_REGEX, span, format!("bad regex: {what}"))
                    .help("to match one of ( ) [ ] { } ? * + . | as it is, put \\ before it")
            }
        };
        self.diagnostics.push(error);
    }
}

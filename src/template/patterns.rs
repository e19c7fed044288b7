//! Regexes, folded like the text that they search.
//!
//! Each regex runs separately. Combined into one they would need memory quadratic in their number, and a search could
//! not be stopped part-way.

use std::ops::Range;

use regex_automata::meta::Regex;
use regex_automata::nfa::thompson::WhichCaptures;
use regex_syntax::ast::{self, Ast, ClassSet, ClassSetItem};
use regex_syntax::hir::Hir;
use regex_syntax::hir::translate::TranslatorBuilder;

use crate::text::fold;

use crate::diagnostics::{Language, Message, messages};

/// Checked before parsing, which expands each `\w` to hundreds of ranges.
pub const MAX_TYPED_BYTES: usize = 16 << 10;
pub const MAX_COMPILED_BYTES: usize = 2 << 20;
/// The fixed overhead of a regex, which its `memory_usage` leaves out.
pub const MIN_COMPILED_BYTES: usize = 2 << 10;
/// For all the regexes of a program together.
pub const MAX_TOTAL_COMPILED_BYTES: usize = 48 << 20;
/// The total size of the lazy DFA caches of a program's regexes, on each thread that runs them.
const TOTAL_CACHE_BYTES: usize = 8 << 20;

/// Each regex's share of [`TOTAL_CACHE_BYTES`]. The count is rounded up to a power of two, so that adding a regex
/// seldom forces the others to be recompiled.
pub fn cache_bytes_for_each(regexes: usize) -> usize {
    TOTAL_CACHE_BYTES / regexes.max(8).next_power_of_two()
}

pub enum PatternError {
    /// The error, and the byte range of the regex that it points at.
    Syntax(Message, Range<usize>),
    TooLarge,
    TooManyLists,
}

impl PatternError {
    pub fn syntax(kind: &ast::ErrorKind, at: &ast::Span) -> Self {
        use ast::ErrorKind::*;

        let cause = match kind {
            GroupUnclosed => messages::regex_group_unclosed(),
            GroupUnopened => messages::regex_group_unopened(),
            ClassUnclosed => messages::regex_class_unclosed(),
            ClassRangeInvalid | ClassRangeLiteral => messages::regex_bad_range(),
            RepetitionMissing => messages::regex_nothing_to_repeat(),
            RepetitionCountInvalid | RepetitionCountDecimalEmpty | RepetitionCountUnclosed => {
                messages::regex_bad_count()
            }
            EscapeUnrecognized | EscapeUnexpectedEof | ClassEscapeInvalid => {
                messages::regex_bad_escape()
            }
            UnsupportedLookAround => messages::regex_look_around(),
            UnsupportedBackreference => messages::regex_backreference(),
            rare => return Self::rare(rare, at),
        };
        Self::Syntax(cause, at.start.offset..at.end.offset)
    }

    /// An uncommon error. English uses the regex library's own text, and Chinese a generic one.
    fn rare(cause: &impl ToString, at: &ast::Span) -> Self {
        let chinese = messages::regex_not_understood()
            .text(Language::Chinese)
            .to_owned();
        Self::Syntax(
            Message::in_both(cause.to_string(), chinese),
            at.start.offset..at.end.offset,
        )
    }
}

#[derive(Debug)]
pub struct Pattern {
    pub typed: String,
    pub has_word_boundary: bool,
    regex: Regex,
    compiled_bytes: usize,
}

impl Pattern {
    pub fn new(typed: &str, cache_bytes: usize) -> Result<Self, PatternError> {
        if typed.len() > MAX_TYPED_BYTES {
            return Err(PatternError::TooLarge);
        }
        let parsed = ast::parse::Parser::new().parse(typed);
        let tree = parsed.map_err(|error| PatternError::syntax(error.kind(), error.span()))?;
        let hir = translate_folded(typed, tree)?;

        let config = Regex::config()
            .nfa_size_limit(Some(MAX_COMPILED_BYTES))
            .which_captures(WhichCaptures::Implicit)
            .hybrid_cache_capacity(cache_bytes)
            // These two engines take memory that no setting here would bound.
            .backtrack(false)
            .onepass(false);
        let built = Regex::builder().configure(config).build_from_hir(&hir);
        let regex = built.map_err(|_| PatternError::TooLarge)?;
        Ok(Self {
            typed: typed.to_owned(),
            has_word_boundary: has_word_boundary(&hir),
            compiled_bytes: regex.memory_usage().max(MIN_COMPILED_BYTES),
            regex,
        })
    }

    pub fn compiled_bytes(&self) -> usize {
        self.compiled_bytes
    }

    /// The most [units of work](super::work) that a search can take.
    pub fn cost(&self, folded: &str) -> u64 {
        (folded.len() as u64 + 1) * self.compiled_bytes as u64
    }

    pub fn is_match(&self, folded: &str) -> bool {
        self.regex.is_match(folded)
    }

    pub fn find(&self, folded: &str) -> Option<Range<usize>> {
        self.regex.find(folded).map(|found| found.range())
    }
}

pub fn translate_folded(typed: &str, mut tree: Ast) -> Result<Hir, PatternError> {
    fold_literals(&mut tree);
    // Ranges aren't folded, so this is what lets `[A-Z]` find lower-cased text.
    let mut translator = TranslatorBuilder::new().case_insensitive(true).build();
    let translated = translator.translate(typed, &tree);
    translated.map_err(|error| PatternError::rare(error.kind(), error.span()))
}

/// Whether the regex has a Unicode `\b`, which treats Chinese characters as letters.
pub fn has_word_boundary(hir: &Hir) -> bool {
    hir.properties().look_set().contains_word_unicode()
}

/// The parser bounds the depth of the tree, and so of this recursion.
fn fold_literals(tree: &mut Ast) {
    match tree {
        Ast::Literal(literal) => {
            let asts = folded(&literal.c.to_string(), literal.span)
                .map(Ast::literal)
                .collect();
            *tree = ast::Concat {
                span: literal.span,
                asts,
            }
            .into_ast();
        }
        Ast::ClassBracketed(class) => fold_class(&mut class.kind),
        Ast::Repetition(repetition) => fold_literals(&mut repetition.ast),
        Ast::Group(group) => fold_literals(&mut group.ast),
        Ast::Alternation(alternation) => alternation.asts.iter_mut().for_each(fold_literals),
        Ast::Concat(concat) => fold_sequence(concat),
        _ => {}
    }
}

/// Folds each run of literals as a whole, since neighbours can combine: two spaces, or a letter and its accent.
fn fold_sequence(sequence: &mut ast::Concat) {
    let mut run = String::new();
    for mut part in std::mem::take(&mut sequence.asts) {
        if let Ast::Literal(literal) = &part {
            run.push(literal.c);
            continue;
        }
        sequence
            .asts
            .extend(folded(&run, sequence.span).map(Ast::literal));
        run.clear();
        fold_literals(&mut part);
        sequence.asts.push(part);
    }
    sequence
        .asts
        .extend(folded(&run, sequence.span).map(Ast::literal));
}

fn fold_class(class: &mut ClassSet) {
    match class {
        ClassSet::Item(item) => fold_class_item(item),
        ClassSet::BinaryOp(operation) => {
            fold_class(&mut operation.lhs);
            fold_class(&mut operation.rhs);
        }
    }
}

fn fold_class_item(item: &mut ClassSetItem) {
    match item {
        ClassSetItem::Literal(literal) => {
            let items = folded(&literal.c.to_string(), literal.span)
                .map(ClassSetItem::Literal)
                .collect();
            *item = ast::ClassSetUnion {
                span: literal.span,
                items,
            }
            .into_item();
        }
        ClassSetItem::Bracketed(class) => fold_class(&mut class.kind),
        ClassSetItem::Union(union) => union.items.iter_mut().for_each(fold_class_item),
        _ => {}
    }
}

fn folded(text: &str, span: ast::Span) -> impl Iterator<Item = ast::Literal> + use<> {
    let mut chars: Vec<_> = fold(text).chars().collect();
    if chars.is_empty() {
        // Invisible characters alone should match nowhere, and not everywhere.
        chars.extend(text.chars());
    }
    chars.into_iter().map(move |c| ast::Literal {
        span,
        kind: ast::LiteralKind::Verbatim,
        c,
    })
}

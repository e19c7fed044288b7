//! Regexes: folded like the text that they search, and run together in one pass.

use std::ops::Range;

use regex_automata::meta::Regex;
use regex_automata::nfa::thompson::WhichCaptures;
use regex_automata::{Input, MatchKind, PatternSet};
use regex_syntax::ast::{self, Ast, ClassSet, ClassSetItem};
use regex_syntax::hir::{Hir, translate::TranslatorBuilder};

use super::fold;

/// Parsing expands `\w` to hundreds of ranges, so length is refused before anything else.
const MAX_TYPED_BYTES: usize = 16 << 10;
const MAX_COMPILED_BYTES: usize = 2 << 20;
/// For all the regexes of a program together.
pub const MAX_TOTAL_COMPILED_BYTES: usize = 32 << 20;

pub enum PatternError {
    /// What is wrong, and the part of the regex that it is wrong with.
    Syntax(String, Range<usize>),
    TooLarge,
}

/// One regex, and the slot of the call that it belongs to.
#[derive(Debug)]
pub struct Pattern {
    pub typed: String,
    pub slot: usize,
    hir: Hir,
    alone: Regex,
}

impl Pattern {
    pub fn new(typed: &str, slot: usize) -> Result<Self, PatternError> {
        if typed.len() > MAX_TYPED_BYTES {
            return Err(PatternError::TooLarge);
        }
        let syntax = |what: String, at: &ast::Span| {
            PatternError::Syntax(what, at.start.offset..at.end.offset)
        };
        let mut tree = ast::parse::Parser::new()
            .parse(typed)
            .map_err(|error| syntax(error.kind().to_string(), error.span()))?;
        fold_literals(&mut tree);
        // Ranges aren't folded, so this is what lets `[A-Z]` find lower-cased text.
        let hir = TranslatorBuilder::new()
            .case_insensitive(true)
            .build()
            .translate(typed, &tree)
            .map_err(|error| syntax(error.kind().to_string(), error.span()))?;
        let alone = compile(&[&hir], MatchKind::LeftmostFirst, MAX_COMPILED_BYTES)?;
        Ok(Self {
            typed: typed.to_owned(),
            slot,
            hir,
            alone,
        })
    }

    pub fn compiled_bytes(&self) -> usize {
        self.alone.memory_usage()
    }

    pub fn find(&self, folded: &str) -> Option<Range<usize>> {
        self.alone.find(folded).map(|found| found.range())
    }
}

#[derive(Debug)]
pub struct Patterns {
    together: Regex,
    pub each: Vec<Pattern>,
}

impl Patterns {
    pub fn new(each: Vec<Pattern>) -> Result<Self, PatternError> {
        let trees: Vec<_> = each.iter().map(|pattern| &pattern.hir).collect();
        Ok(Self {
            together: compile(&trees, MatchKind::All, MAX_TOTAL_COMPILED_BYTES)?,
            each,
        })
    }

    /// Reports the slot of each regex that matches a folded text.
    pub fn scan(&self, folded: &str, mut matched: impl FnMut(usize)) {
        let mut set = PatternSet::new(self.each.len());
        self.together
            .which_overlapping_matches(&Input::new(folded), &mut set);
        set.iter()
            .for_each(|pattern| matched(self.each[pattern].slot));
    }
}

fn compile(trees: &[&Hir], kind: MatchKind, limit: usize) -> Result<Regex, PatternError> {
    let config = Regex::config()
        .match_kind(kind)
        .nfa_size_limit(Some(limit))
        .which_captures(WhichCaptures::Implicit)
        // On text as short as a question, a prefilter costs more to start than it saves.
        .auto_prefilter(false);
    Regex::builder()
        .configure(config)
        .build_many_from_hir(trees)
        .map_err(|_| PatternError::TooLarge)
}

/// The parser bounds the depth of the tree, and so of this recursion.
fn fold_literals(tree: &mut Ast) {
    match tree {
        Ast::Literal(literal) => {
            let asts = folded(literal).map(Ast::literal).collect();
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
        Ast::Concat(concat) => concat.asts.iter_mut().for_each(fold_literals),
        _ => {}
    }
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
            let items = folded(literal).map(ClassSetItem::Literal).collect();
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

fn folded(literal: &ast::Literal) -> impl Iterator<Item = ast::Literal> {
    let chars: Vec<_> = fold(literal.c.encode_utf8(&mut [0; 4])).chars().collect();
    chars.into_iter().map(|c| ast::Literal {
        span: literal.span,
        kind: ast::LiteralKind::Verbatim,
        c,
    })
}

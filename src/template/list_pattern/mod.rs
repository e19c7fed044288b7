//! Regexes in which `{list.NAME}` stands for any item of a list.
//!
//! The items are not compiled into the regex, so its size doesn't depend on them. Each list becomes one placeholder
//! byte that is invalid in UTF-8. At match time, the list's keyword search finds the items in the text, and [`search`]
//! lets the placeholder consume any one of them.

mod search;

use std::ops::Range;

use regex_automata::nfa::thompson::{self, NFA, WhichCaptures};
use regex_syntax::ast::{self, Ast};
use regex_syntax::hir::{Hir, HirKind, Repetition};

use self::search::Item;
use super::Stop;
use super::keywords::Keywords;
use super::patterns::{
    self, MAX_COMPILED_BYTES, MAX_TYPED_BYTES, MIN_COMPILED_BYTES, PatternError,
};
use super::work::{self, Meter};

const OPENER: &str = "{list.";
/// UTF-8 never has this byte or the ones above it.
const FIRST_LIST_BYTE: u8 = 0xf8;
pub const MAX_LISTS: usize = 8;
/// Overlapping items can produce far more matches than the text has bytes.
const MAX_ITEMS_FOUND: usize = 100_000;

#[derive(Debug)]
pub struct ListPattern {
    pub typed: String,
    pub has_word_boundary: bool,
    pub lists: Vec<ListUse>,
    nfa: NFA,
    /// Whether every match must contain a list item, as is usual. A text without one is then rejected early.
    needs_an_item: bool,
}

#[derive(Debug)]
pub struct ListUse {
    /// Lower-cased.
    pub name: String,
    /// The bytes of `list.NAME` in the regex.
    pub typed_at: Range<usize>,
}

impl ListPattern {
    /// Returns `None` if the regex names no list.
    pub fn new(typed: &str) -> Result<Option<Self>, PatternError> {
        if typed.len() > MAX_TYPED_BYTES || !typed.to_ascii_lowercase().contains(OPENER) {
            return Ok(None);
        }
        let (tree, lists) = parse(typed)?;
        if lists.is_empty() {
            return Ok(None);
        }
        let hir = with_list_bytes(patterns::translate_folded(typed, tree)?);
        let config = thompson::Config::new()
            .utf8(false)
            .which_captures(WhichCaptures::None)
            .nfa_size_limit(Some(MAX_COMPILED_BYTES));
        let built = NFA::compiler().configure(config).build_from_hir(&hir);
        Ok(Some(Self {
            typed: typed.to_owned(),
            has_word_boundary: patterns::has_word_boundary(&hir),
            lists,
            nfa: built.map_err(|_| PatternError::TooLarge)?,
            needs_an_item: needs_an_item(&hir),
        }))
    }

    pub fn compiled_bytes(&self) -> usize {
        self.nfa.memory_usage().max(MIN_COMPILED_BYTES)
    }

    /// The leftmost-longest match. `lists` must be in the order of [`Self::lists`].
    pub fn find<'k>(
        &self,
        folded: &str,
        lists: impl Iterator<Item = &'k Keywords>,
        meter: &mut Meter,
    ) -> Result<Option<Range<usize>>, Stop> {
        let mut items = Vec::new();
        for (byte, list) in (FIRST_LIST_BYTE..=u8::MAX).zip(lists) {
            if list.is_empty() {
                continue;
            }
            meter.spend(folded.len() as u64 * work::PLAIN_STEP)?;
            for found in list.occurrences(folded) {
                if items.len() == MAX_ITEMS_FOUND {
                    return Err(Stop::TooCostly);
                }
                meter.spend(work::TEST)?;
                items.push(Item {
                    byte,
                    range: found.range,
                });
            }
        }
        if items.is_empty() && self.needs_an_item {
            return Ok(None);
        }
        items.sort_by_key(|item| item.range.start);
        search::find(&self.nfa, folded, &items, meter)
    }
}

/// Parses with each list replaced by a named group of the same length, so that error offsets stay right. Lists are
/// found through the parser's errors, which an escaped brace doesn't cause.
fn parse(typed: &str) -> Result<(Ast, Vec<ListUse>), PatternError> {
    let mut text = typed.to_owned();
    let mut lists = Vec::new();
    loop {
        let error = match ast::parse::Parser::new().parse(&text) {
            Ok(tree) => return Ok((tree, lists)),
            Err(error) => error,
        };
        let Some(braces) = list_near(&text, error.span().start.offset) else {
            return Err(PatternError::syntax(error.kind(), error.span()));
        };
        if lists.len() == MAX_LISTS {
            return Err(PatternError::TooManyLists);
        }
        let group = format!(
            "(?<_{}>{})",
            lists.len(),
            "x".repeat(braces.len() - "(?<_0>)".len())
        );
        lists.push(ListUse {
            name: text[braces.start + OPENER.len()..braces.end - 1].to_lowercase(),
            typed_at: braces.start + 1..braces.end - 1,
        });
        text.replace_range(braces, &group);
    }
}

/// The bytes of the `{list.NAME}` that a parser's error at this offset is about.
fn list_near(text: &str, offset: usize) -> Option<Range<usize>> {
    let start = text[..text.ceil_char_boundary(offset + 1)].rfind('{')?;
    let rest = &text[start..];
    let is_list =
        offset <= start + OPENER.len() && rest.get(..OPENER.len())?.eq_ignore_ascii_case(OPENER);
    let length = rest.find('}').filter(|_| is_list)? + 1;
    Some(start..start + length)
}

/// The parser bounds the depth of the tree, and so of this recursion.
fn with_list_bytes(hir: Hir) -> Hir {
    let each = |parts: Vec<Hir>| parts.into_iter().map(with_list_bytes).collect();
    match hir.into_kind() {
        HirKind::Capture(group) => match group.name.as_deref().and_then(list_byte) {
            Some(byte) => Hir::literal([byte]),
            None => with_list_bytes(*group.sub),
        },
        HirKind::Repetition(repetition) => Hir::repetition(Repetition {
            sub: Box::new(with_list_bytes(*repetition.sub)),
            ..repetition
        }),
        HirKind::Concat(parts) => Hir::concat(each(parts)),
        HirKind::Alternation(parts) => Hir::alternation(each(parts)),
        HirKind::Literal(literal) => Hir::literal(literal.0),
        HirKind::Class(class) => Hir::class(class),
        HirKind::Look(look) => Hir::look(look),
        HirKind::Empty => Hir::empty(),
    }
}

fn list_byte(group_name: &str) -> Option<u8> {
    FIRST_LIST_BYTE.checked_add(group_name.strip_prefix('_')?.parse().ok()?)
}

fn needs_an_item(hir: &Hir) -> bool {
    match hir.kind() {
        HirKind::Literal(literal) => literal.0.iter().any(|byte| *byte >= FIRST_LIST_BYTE),
        HirKind::Repetition(repetition) => repetition.min > 0 && needs_an_item(&repetition.sub),
        HirKind::Concat(parts) => parts.iter().any(needs_an_item),
        HirKind::Alternation(parts) => parts.iter().all(needs_an_item),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::template::WorkLimit;
    use crate::template::keywords::Keyword;
    use crate::template::patterns::Pattern;

    proptest! {
        #[test]
        fn a_list_matches_as_its_items_spelt_out_would(
            regex in r"\^?((a|销|\.|\[a销\]|L|\(L\|b\))(\?|\*|\+|\{2\})?\|?){0,3}L(a|销|L){0,2}\$?",
            items in prop::collection::vec("[ab销.]{1,3}", 1..4),
            text in "[ab销.]{0,8}",
        ) {
            let escaped: Vec<_> = items.iter().map(|item| regex_syntax::escape(item)).collect();
            let spelt_out = regex.replace('L', &format!("({})", escaped.join("|")));
            let expected = Pattern::new(&spelt_out, 1 << 20).ok().unwrap().find(&text);

            let keywords = items.into_iter().map(|typed| Keyword { typed, group: 0 });
            let list = Keywords::new(keywords.collect()).unwrap();
            let pattern = ListPattern::new(&regex.replace('L', "{list.a}")).ok().unwrap().unwrap();
            let lists = pattern.lists.iter().map(|_| &list);
            let found = pattern.find(&text, lists, &mut Meter::new(WorkLimit::FULL)).unwrap();
            prop_assert_eq!(found.map(|found| found.start), expected.map(|found| found.start));
        }
    }
}

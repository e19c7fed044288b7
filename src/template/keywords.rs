//! Finds any number of keywords in one pass over a text, with Aho-Corasick.

use std::ops::Range;

use aho_corasick::{AhoCorasick, BuildError};

use crate::text::fold;

/// A keyword as typed. Keywords of one call, or of one list, are a group.
#[derive(Debug, Hash)]
pub struct Keyword {
    pub typed: String,
    pub group: usize,
}

#[derive(Debug)]
pub struct Keywords {
    automaton: AhoCorasick,
    /// Sorted, so that keywords with the same folded form are adjacent.
    keywords: Vec<Keyword>,
    /// The automaton's pattern `n` is what `keywords[starts[n]..starts[n + 1]]` fold to.
    starts: Vec<usize>,
}

impl Keywords {
    pub fn new(all: Vec<Keyword>) -> Result<Self, BuildError> {
        let mut by_folded: Vec<_> = all.into_iter().map(|one| (fold(&one.typed), one)).collect();
        // A keyword of only invisible characters folds to nothing, and would match everywhere.
        by_folded.retain(|(folded, _)| !folded.is_empty());
        by_folded.sort_by(|(a, _), (b, _)| a.cmp(b));
        // The same keyword twice in a group would only be found twice.
        by_folded.dedup_by(|(a, one), (b, other)| a == b && one.group == other.group);

        let mut patterns: Vec<String> = Vec::new();
        let mut keywords = Vec::with_capacity(by_folded.len());
        let mut starts = Vec::new();
        for (folded, keyword) in by_folded {
            if patterns.last() != Some(&folded) {
                patterns.push(folded);
                starts.push(keywords.len());
            }
            keywords.push(keyword);
        }
        starts.push(keywords.len());

        let mut builder = AhoCorasick::builder();
        // For a few keywords the crate defaults to a DFA, which takes a full table row for each keyword byte.
        let bytes: usize = patterns.iter().map(String::len).sum();
        if bytes > MAX_TABLE_BYTES {
            builder.kind(Some(aho_corasick::AhoCorasickKind::ContiguousNFA));
        }
        Ok(Self {
            automaton: builder.dense_depth(1).build(patterns)?,
            keywords,
            starts,
        })
    }

    pub fn is_empty(&self) -> bool {
        self.keywords.is_empty()
    }

    /// Every match in a folded text, including overlapping ones and those inside an English word.
    pub fn occurrences<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Occurrence<'a>> {
        self.automaton
            .find_overlapping_iter(text)
            .map(move |found| {
                let pattern = found.pattern().as_usize();
                let splits_a_word =
                    is_inside_word(text, found.start()) || is_inside_word(text, found.end());
                let keywords = if splits_a_word {
                    &[]
                } else {
                    &self.keywords[self.starts[pattern]..self.starts[pattern + 1]]
                };
                Occurrence {
                    keywords,
                    range: found.range(),
                }
            })
    }
}

/// The most bytes of keywords that get the fastest and largest kind of automaton.
const MAX_TABLE_BYTES: usize = 128;

pub struct Occurrence<'a> {
    /// Empty if the match is inside an English word, where keywords don't count.
    pub keywords: &'a [Keyword],
    pub range: Range<usize>,
}

fn is_inside_word(text: &str, at: usize) -> bool {
    let is_letter = |at: usize| text.as_bytes().get(at).is_some_and(u8::is_ascii_alphabetic);
    at > 0 && is_letter(at - 1) && is_letter(at)
}

//! Finds every keyword that any condition asks about, in one pass over the text.

use std::ops::Range;

use aho_corasick::{AhoCorasick, BuildError};
use foldhash::HashMap;

use super::fold;

/// Where in the text a keyword must stand. Each is a bit, since one hit can be all three.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    Anywhere = 1,
    Start = 2,
    End = 4,
}

/// A keyword as typed, and the slot of the list or the call that it belongs to.
#[derive(Debug)]
pub struct Keyword {
    pub typed: String,
    pub slot: usize,
}

pub struct Hit<'a> {
    pub keyword: &'a Keyword,
    pub range: Range<usize>,
    /// The [`Position`]s that this hit satisfies.
    pub positions: u8,
}

#[derive(Debug)]
pub struct Keywords {
    automaton: AhoCorasick,
    /// By the automaton's pattern: the keywords that fold to it.
    keywords: Vec<Vec<Keyword>>,
}

impl Keywords {
    pub fn new(all: Vec<Keyword>) -> Result<Self, BuildError> {
        let mut by_folded: HashMap<String, Vec<Keyword>> = HashMap::default();
        for keyword in all {
            by_folded
                .entry(fold(&keyword.typed))
                .or_default()
                .push(keyword);
        }
        let (folded, keywords): (Vec<_>, Vec<_>) = by_folded.into_iter().unzip();
        Ok(Self {
            automaton: AhoCorasick::new(folded)?,
            keywords,
        })
    }

    /// Every hit in a folded text.
    pub fn hits<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Hit<'a>> {
        let inside_word = |at: usize| {
            let is_letter =
                |at: usize| text.as_bytes().get(at).is_some_and(u8::is_ascii_alphabetic);
            at > 0 && is_letter(at - 1) && is_letter(at)
        };
        self.automaton
            .find_overlapping_iter(text)
            .filter(move |found| !inside_word(found.start()) && !inside_word(found.end()))
            .flat_map(move |found| {
                let positions = Position::Anywhere as u8
                    | if found.start() == 0 {
                        Position::Start as u8
                    } else {
                        0
                    }
                    | if found.end() == text.len() {
                        Position::End as u8
                    } else {
                        0
                    };
                self.keywords[found.pattern()]
                    .iter()
                    .map(move |keyword| Hit {
                        keyword,
                        range: found.range(),
                        positions,
                    })
            })
    }
}

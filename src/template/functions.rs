//! The functions that a condition can call.
//!
//! To add one, add a row to [`FUNCTIONS`]. Checking, running, `explain` and the help after a typo
//! all read this table.

use std::ops::Range;

pub struct Function {
    pub name: &'static str,
    pub takes: Arguments,
}

pub enum Arguments {
    /// Keywords and lists. The call is true if a keyword is found and this predicate accepts the match, given the
    /// folded text and the match's byte range.
    Keywords(fn(text: &str, found: &Range<usize>) -> bool),
    /// Regexes. The call is true if one of them matches.
    Regexes,
}

pub const FUNCTIONS: &[Function] = &[
    Function {
        name: "contains",
        takes: Arguments::Keywords(|_, _| true),
    },
    Function {
        name: "startsWith",
        takes: Arguments::Keywords(|_, found| found.start == 0),
    },
    Function {
        name: "endsWith",
        takes: Arguments::Keywords(|text, found| found.end == text.len()),
    },
    Function {
        name: "matches",
        takes: Arguments::Regexes,
    },
];

/// A bit set over [`FUNCTIONS`].
#[derive(Clone, Copy, Debug, Default)]
pub struct FunctionSet(u32);

impl FunctionSet {
    /// The function of this name, in any letter case, and the set that contains only that function.
    pub fn named(name: &str) -> Option<(&'static Function, Self)> {
        let is_meant = |function: &Function| function.name.eq_ignore_ascii_case(name);
        let index = FUNCTIONS.iter().position(is_meant)?;
        Some((&FUNCTIONS[index], Self(1 << index)))
    }

    /// The functions that a keyword in this place makes true.
    pub fn accepting(text: &str, found: &Range<usize>) -> Self {
        let mut set = Self::default();
        for (index, function) in FUNCTIONS.iter().enumerate() {
            if let Arguments::Keywords(accepts) = function.takes
                && accepts(text, found)
            {
                set.0 |= 1 << index;
            }
        }
        set
    }

    pub fn add(&mut self, other: Self) {
        self.0 |= other.0;
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

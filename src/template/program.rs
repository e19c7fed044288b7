//! A checked template: names resolved, keywords and regexes compiled, `@switch` made into `@if`.

use std::ops::Range;

use serde::Serialize;

use super::fold::{fold, unfold};
use super::keywords::{Keywords, Position};
use super::patterns::Patterns;
use super::value::Comparison;
use super::{Source, Span, Value};

/// One or more files that run in order. `N` is a resolved name, and `L` what a file writes.
#[derive(Debug)]
pub struct Program<N, L> {
    pub(super) sources: Vec<Source>,
    pub(super) nodes: Vec<Node<L>>,
    pub(super) subjects: Vec<Subject<N>>,
    /// A slot stands for one set of keywords or regexes. Each holds its list's name, if it is one.
    pub(super) slots: Vec<Option<String>>,
}

/// A place in a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    /// An index into [`Program::sources`].
    pub file: usize,
    pub span: Span,
}

#[derive(Debug)]
pub enum Node<L> {
    Write(L, Site),
    /// Runs the first branch whose condition holds.
    Choose(Vec<Branch<L>>),
}

#[derive(Debug)]
pub struct Branch<L> {
    pub condition: Option<Condition>,
    pub site: Site,
    pub body: Vec<Node<L>>,
}

#[derive(Debug)]
pub enum Condition {
    Any(Vec<Condition>),
    All(Vec<Condition>),
    Not(Box<Condition>),
    Test(Test),
}

/// One comparison or call.
#[derive(Debug)]
pub struct Test {
    pub site: Site,
    /// An index into [`Program::subjects`].
    pub(super) subject: usize,
    pub(super) check: Check,
}

#[derive(Debug)]
pub enum Check {
    Value(Comparison),
    Length(Comparison),
    Keywords(Position, Vec<usize>),
    Patterns(usize),
}

/// A name that conditions read, with all that they look for in it.
#[derive(Debug)]
pub struct Subject<N> {
    /// Missing for an unknown name that a prompt tolerates as null.
    pub name: Option<N>,
    pub keywords: Option<Keywords>,
    pub patterns: Option<Patterns>,
}

/// What made a call true.
#[derive(Clone, Debug, Serialize)]
pub struct Match {
    /// The keyword or regex, as the rule or its list has it.
    pub keyword: String,
    pub list: Option<String>,
    /// The words that it found, as the user typed them.
    pub text: String,
}

impl<N, L> Program<N, L> {
    pub fn sources(&self) -> &[Source] {
        &self.sources
    }

    /// The name that a test reads.
    pub fn name(&self, test: &Test) -> Option<&N> {
        self.subjects[test.subject].name.as_ref()
    }

    /// Every name that a condition reads.
    pub fn names(&self) -> impl Iterator<Item = &N> {
        self.subjects
            .iter()
            .filter_map(|subject| subject.name.as_ref())
    }

    /// Visits every branch and every write, in source order.
    pub fn visit(&self, mut visitor: impl FnMut(Site, Option<&L>)) {
        fn walk<L>(nodes: &[Node<L>], visitor: &mut impl FnMut(Site, Option<&L>)) {
            for node in nodes {
                match node {
                    Node::Write(leaf, site) => visitor(*site, Some(leaf)),
                    Node::Choose(branches) => branches.iter().for_each(|branch| {
                        visitor(branch.site, None);
                        walk(&branch.body, visitor);
                    }),
                }
            }
        }
        walk(&self.nodes, &mut visitor);
    }

    /// What a test compares, given the value of its name.
    pub fn operand<'v>(&self, test: &Test, value: Value<'v>) -> Value<'v> {
        if matches!(test.check, Check::Length(_)) {
            value.length()
        } else {
            value
        }
    }

    /// What a call finds in a value. This is the slow way round, for explaining.
    pub fn find(&self, test: &Test, value: &Value<'_>) -> Option<Match> {
        let mut first = None;
        value.any(|text| {
            let text = text.trim();
            first = self
                .find_folded(test, &fold(text))
                .map(|(keyword, slot, range)| Match {
                    keyword: keyword.to_owned(),
                    list: self.slots[slot].clone(),
                    text: unfold(text, range).to_owned(),
                });
            first.is_some()
        });
        first
    }

    fn find_folded<'a>(
        &'a self,
        test: &Test,
        folded: &'a str,
    ) -> Option<(&'a str, usize, Range<usize>)> {
        let subject = &self.subjects[test.subject];
        match &test.check {
            Check::Value(_) | Check::Length(_) => None,
            Check::Keywords(position, slots) => {
                let hit = subject.keywords.as_ref()?.hits(folded).find(|hit| {
                    hit.positions & *position as u8 != 0 && slots.contains(&hit.keyword.slot)
                })?;
                Some((&hit.keyword.typed, hit.keyword.slot, hit.range))
            }
            Check::Patterns(slot) => {
                let mut patterns = subject
                    .patterns
                    .as_ref()?
                    .each
                    .iter()
                    .filter(|p| p.slot == *slot);
                patterns.find_map(|pattern| {
                    Some((pattern.typed.as_str(), *slot, pattern.find(folded)?))
                })
            }
        }
    }
}

//! A checked template: names resolved, keywords and regexes compiled, `@switch` lowered to `@if`.

use std::ops::Range;
use std::sync::Arc;

use serde::Serialize;

use super::functions::FunctionSet;
use super::keywords::Keywords;
use super::list_pattern::ListPattern;
use super::patterns::Pattern;
use super::value::Comparison;
use super::work::Meter;
use super::{Kind, Value, WorkLimit};
use crate::text::{Source, Span, fold, unfold};

/// One or more files that run in order. `N` is a resolved name, and `L` what a file writes.
#[derive(Debug)]
pub struct Program<N, L> {
    pub(super) sources: Vec<Source>,
    /// Each stage is evaluated separately.
    pub(super) stages: Vec<Vec<Node<L>>>,
    pub(super) subjects: Vec<TestedName<N>>,
    pub(super) scans: Vec<Scan>,
    /// The number of groups of keywords in all the scans.
    pub(super) group_count: usize,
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
    Keywords(FunctionSet, Vec<KeywordGroup>),
    Patterns(Vec<Regex>),
}

#[derive(Debug)]
pub enum Regex {
    Plain(Arc<Pattern>),
    /// With the index into [`Program::scans`] of each list that it names.
    WithLists(Box<ListPattern>, Vec<usize>),
}

/// A name that conditions read.
#[derive(Debug)]
pub struct TestedName<N> {
    /// `None` for an unknown name, which a prompt treats as null.
    pub name: Option<N>,
    pub kind: Kind,
}

/// One keyword search over one name's value, shared by all the calls whose keywords it includes.
#[derive(Debug)]
pub struct Scan {
    pub keywords: Arc<Keywords>,
    /// The list's name. `None` if the keywords are written inline in calls.
    pub list: Option<String>,
    /// How many groups the scans before this one have.
    pub first_group: usize,
}

/// The keywords of one call, or of one list.
#[derive(Clone, Copy, Debug)]
pub struct KeywordGroup {
    /// An index into [`Program::scans`].
    pub scan: usize,
    /// Counted within that scan.
    pub group: usize,
}

/// What made a call true.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Match {
    /// The keyword or regex, as the rule or its list has it.
    pub keyword: String,
    pub list: Option<String>,
    /// The words that it found, as the user typed them.
    pub text: String,
    /// The byte range of `text` in the value, or in the list's item.
    #[serde(skip)]
    pub range: Range<usize>,
}

/// A match in a folded text.
struct Found<'p> {
    keyword: &'p str,
    list: Option<&'p str>,
    range: Range<usize>,
}

impl Condition {
    pub const NEVER: Self = Self::Any(Vec::new());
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
                    Node::Choose(branches) => {
                        for branch in branches {
                            visitor(branch.site, None);
                            walk(&branch.body, visitor);
                        }
                    }
                }
            }
        }
        for nodes in &self.stages {
            walk(nodes, &mut visitor);
        }
    }

    /// What a test compares, given the value of its name.
    pub fn operand<'v>(&self, test: &Test, value: Value<'v>) -> Value<'v> {
        if matches!(test.check, Check::Length(_)) {
            value.length()
        } else {
            value
        }
    }

    /// What a call matches in a value. This is a slow path, used only for explanations.
    pub fn find(&self, test: &Test, value: &Value<'_>) -> Option<Match> {
        if matches!(test.check, Check::Value(_) | Check::Length(_)) {
            return None;
        }
        for text in value.texts() {
            let indent = text.len() - text.trim_start().len();
            let trimmed = text.trim();
            let folded = fold(trimmed);
            if let Some(found) = self.find_folded(test, &folded) {
                let range = unfold(trimmed, found.range);
                return Some(Match {
                    keyword: found.keyword.to_owned(),
                    list: found.list.map(str::to_owned),
                    text: trimmed[range.clone()].to_owned(),
                    range: indent + range.start..indent + range.end,
                });
            }
        }
        None
    }

    fn find_folded<'a>(&'a self, test: &'a Test, folded: &'a str) -> Option<Found<'a>> {
        match &test.check {
            Check::Value(_) | Check::Length(_) => None,
            Check::Keywords(function, groups) => {
                let each = groups
                    .iter()
                    .filter_map(|group| self.find_keyword(*function, *group, folded));
                each.min_by_key(|found| found.range.end)
            }
            Check::Patterns(regexes) => regexes
                .iter()
                .find_map(|regex| self.find_regex(regex, folded)),
        }
    }

    fn find_regex<'a>(&'a self, regex: &'a Regex, folded: &str) -> Option<Found<'a>> {
        let (typed, range) = match regex {
            Regex::Plain(pattern) => (&pattern.typed, pattern.find(folded)?),
            Regex::WithLists(pattern, scans) => {
                let mut meter = Meter::new(WorkLimit::FULL);
                let found = pattern.find(folded, self.lists(scans), &mut meter);
                (&pattern.typed, found.ok()??)
            }
        };
        Some(Found {
            keyword: typed,
            list: None,
            range,
        })
    }

    pub(super) fn lists<'a>(&'a self, scans: &'a [usize]) -> impl Iterator<Item = &'a Keywords> {
        scans.iter().map(|scan| &*self.scans[*scan].keywords)
    }

    fn find_keyword<'a>(
        &'a self,
        function: FunctionSet,
        wanted: KeywordGroup,
        folded: &'a str,
    ) -> Option<Found<'a>> {
        // Overlapping keywords can produce far more matches than the text has bytes.
        const MAX_OCCURRENCES: usize = 100_000;

        let scan = &self.scans[wanted.scan];
        for found in scan.keywords.occurrences(folded).take(MAX_OCCURRENCES) {
            let keyword = found.keywords.iter().find(|one| one.group == wanted.group);
            if let Some(keyword) = keyword
                && FunctionSet::accepting(folded, &found.range).overlaps(function)
            {
                return Some(Found {
                    keyword: &keyword.typed,
                    list: scan.list.as_deref(),
                    range: found.range,
                });
            }
        }
        None
    }
}

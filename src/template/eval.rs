//! Runs a checked program. Evaluation is pure, and its only ways to end early are the two [`Stop`]s.

use super::functions::FunctionSet;
use super::program::{Branch, Check, Condition, KeywordGroup, Node, Regex};
use super::work::{self, Meter};
use super::{Program, Site, Test, Value};
use crate::text::fold;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// Evaluation reached a name whose value the caller has yet to fetch.
    NeedsValue,
    /// Continuing would exceed the [`WorkLimit`](super::WorkLimit).
    TooCostly,
}

/// Supplies the values of names.
pub trait Scope<N> {
    fn value(&self, name: &N) -> Result<Value<'_>, Stop>;

    /// The trimmed and folded value, if the scope has it cached.
    fn folded(&self, _name: &N) -> Option<&str> {
        None
    }
}

/// A step of evaluation. An observer that ignores these compiles to nothing.
pub enum Event<'p, L> {
    Tested(&'p Test, bool),
    /// Comes before and after the tests that a `not` covers.
    Not,
    /// A branch was tried, and taken or not.
    Branched(Site, bool),
    Reached(Site, &'p L),
}

impl<N, L> Program<N, L> {
    /// Passes each write that is reached to `write`, until that returns a result.
    pub(super) fn run<'p, T>(
        &'p self,
        stage: usize,
        scope: &impl Scope<N>,
        meter: &mut Meter,
        observer: impl FnMut(Event<'p, L>),
        mut write: impl FnMut(&'p L) -> Result<Option<T>, Stop>,
    ) -> Result<Option<(T, Site)>, Stop> {
        let mut run = Run {
            program: self,
            scope,
            observer,
            meter,
            is_scanned: vec![false; self.scans.len()],
            satisfied: vec![FunctionSet::default(); self.group_count],
        };
        run.nodes(&self.stages[stage], &mut write)
    }
}

struct Run<'p, 's, N, L, S, O> {
    program: &'p Program<N, L>,
    scope: &'s S,
    observer: O,
    meter: &'s mut Meter,
    /// For each of the program's scans, whether it has run.
    is_scanned: Vec<bool>,
    /// For each group of keywords, the functions that the scans so far have made true.
    satisfied: Vec<FunctionSet>,
}

impl<'p, 's, N, L, S: Scope<N>, O: FnMut(Event<'p, L>)> Run<'p, 's, N, L, S, O> {
    fn nodes<T>(
        &mut self,
        nodes: &'p [Node<L>],
        write: &mut impl FnMut(&'p L) -> Result<Option<T>, Stop>,
    ) -> Result<Option<(T, Site)>, Stop> {
        for node in nodes {
            self.meter.spend(work::TEST)?;
            let written = match node {
                Node::Write(leaf, site) => {
                    (self.observer)(Event::Reached(*site, leaf));
                    write(leaf)?.map(|result| (result, *site))
                }
                Node::Choose(branches) => match self.choose(branches)? {
                    Some(branch) => self.nodes(&branch.body, write)?,
                    None => None,
                },
            };
            if written.is_some() {
                return Ok(written);
            }
        }
        Ok(None)
    }

    fn choose(&mut self, branches: &'p [Branch<L>]) -> Result<Option<&'p Branch<L>>, Stop> {
        for branch in branches {
            let is_taken = match &branch.condition {
                Some(condition) => self.holds(condition)?,
                None => true,
            };
            (self.observer)(Event::Branched(branch.site, is_taken));
            if is_taken {
                return Ok(Some(branch));
            }
        }
        Ok(None)
    }

    fn holds(&mut self, condition: &'p Condition) -> Result<bool, Stop> {
        match condition {
            Condition::Any(links) => {
                for link in links {
                    if self.holds(link)? {
                        return Ok(true);
                    }
                }
                Ok(false)
            }
            Condition::All(links) => {
                for link in links {
                    if !self.holds(link)? {
                        return Ok(false);
                    }
                }
                Ok(true)
            }
            Condition::Not(inner) => {
                (self.observer)(Event::Not);
                let held = self.holds(inner)?;
                (self.observer)(Event::Not);
                Ok(!held)
            }
            Condition::Test(test) => {
                let held = self.test(test)?;
                (self.observer)(Event::Tested(test, held));
                Ok(held)
            }
        }
    }

    fn test(&mut self, test: &Test) -> Result<bool, Stop> {
        self.meter.spend(work::TEST)?;
        match &test.check {
            Check::Value(comparison) => Ok(comparison.holds(&self.value(test)?)),
            Check::Length(comparison) => Ok(comparison.holds(&self.value(test)?.length())),
            Check::Keywords(function, groups) => self.finds_keyword(test, *function, groups),
            Check::Patterns(regexes) => self.matches_any(test, regexes),
        }
    }

    fn value(&mut self, test: &Test) -> Result<Value<'s>, Stop> {
        let Some(name) = self.program.name(test) else {
            return Ok(Value::NULL);
        };
        let value = self.scope.value(name)?;
        self.meter.spend(value.bytes() as u64 * work::PLAIN_STEP)?;
        Ok(value)
    }

    fn finds_keyword(
        &mut self,
        test: &Test,
        function: FunctionSet,
        groups: &[KeywordGroup],
    ) -> Result<bool, Stop> {
        for KeywordGroup { scan, group } in groups {
            if !self.is_scanned[*scan] {
                self.scan(test, *scan)?;
            }
            let first_group = self.program.scans[*scan].first_group;
            if self.satisfied[first_group + group].overlaps(function) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Runs one scan, and caches the results for every call that shares it.
    fn scan(&mut self, test: &Test, index: usize) -> Result<(), Stop> {
        self.is_scanned[index] = true;
        let scan = &self.program.scans[index];
        self.any_folded(test, |this, text| {
            this.meter.spend(text.len() as u64 * work::PLAIN_STEP)?;
            for found in scan.keywords.occurrences(text) {
                this.meter
                    .spend((1 + found.keywords.len() as u64) * work::PLAIN_STEP)?;
                let functions = FunctionSet::accepting(text, &found.range);
                for keyword in found.keywords {
                    this.satisfied[scan.first_group + keyword.group].add(functions);
                }
            }
            Ok(false)
        })?;
        Ok(())
    }

    fn matches_any(&mut self, test: &Test, regexes: &[Regex]) -> Result<bool, Stop> {
        self.any_folded(test, |this, text| {
            for regex in regexes {
                if this.matches(regex, text)? {
                    return Ok(true);
                }
            }
            Ok(false)
        })
    }

    fn matches(&mut self, regex: &Regex, folded: &str) -> Result<bool, Stop> {
        match regex {
            Regex::Plain(pattern) => {
                self.meter.spend(pattern.cost(folded))?;
                Ok(pattern.is_match(folded))
            }
            Regex::WithLists(pattern, scans) => {
                let found = pattern.find(folded, self.program.lists(scans), self.meter)?;
                Ok(found.is_some())
            }
        }
    }

    /// Whether `holds` for the folded value of the test's name, or for any item of a list.
    fn any_folded(
        &mut self,
        test: &Test,
        mut holds: impl FnMut(&mut Self, &str) -> Result<bool, Stop>,
    ) -> Result<bool, Stop> {
        let scope = self.scope;
        if let Some(folded) = self.program.name(test).and_then(|name| scope.folded(name)) {
            return holds(self, folded);
        }
        for text in self.value(test)?.texts() {
            if holds(self, &fold(text.trim()))? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

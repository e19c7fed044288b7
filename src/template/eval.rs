//! Runs a checked program. Evaluation is pure, and its only way to stop short is [`Suspended`].

use super::keywords::Position;
use super::program::{Check, Condition, Node};
use super::{Program, Site, Test, Value, fold};

/// Evaluation reached a name whose value the caller has yet to fetch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Suspended;

/// Supplies the values of names.
pub trait Scope<N> {
    fn value(&self, name: &N) -> Result<Value<'_>, Suspended>;
}

/// A step of evaluation. An observer that ignores these compiles to nothing.
pub enum Event<'p, L> {
    Tested(&'p Test, bool),
    /// A branch was tried, and taken or not.
    Branched(Site, bool),
    Reached(Site, &'p L),
}

impl<N, L> Program<N, L> {
    /// Passes each write that is reached to `write`, until that returns a result.
    pub(super) fn run<'p, T>(
        &'p self,
        scope: &impl Scope<N>,
        observer: impl FnMut(Event<'p, L>),
        mut write: impl FnMut(&'p L) -> Result<Option<T>, Suspended>,
    ) -> Result<Option<(T, Site)>, Suspended> {
        let marks = vec![0; self.slots.len() + self.subjects.len()];
        Run {
            program: self,
            scope,
            observer,
            marks,
        }
        .nodes(&self.nodes, &mut write)
    }
}

const KEYWORDS_SCANNED: u8 = 1;
const PATTERNS_SCANNED: u8 = 2;

struct Run<'p, 's, N, L, S, O> {
    program: &'p Program<N, L>,
    scope: &'s S,
    observer: O,
    /// For each slot the [`Position`]s that it was found in, then for each subject the scans done.
    marks: Vec<u8>,
}

impl<'p, 's, N, L, S: Scope<N>, O: FnMut(Event<'p, L>)> Run<'p, 's, N, L, S, O> {
    fn nodes<T>(
        &mut self,
        nodes: &'p [Node<L>],
        write: &mut impl FnMut(&'p L) -> Result<Option<T>, Suspended>,
    ) -> Result<Option<(T, Site)>, Suspended> {
        for node in nodes {
            let mut written = None;
            match node {
                Node::Write(leaf, site) => {
                    (self.observer)(Event::Reached(*site, leaf));
                    written = write(leaf)?.map(|result| (result, *site));
                }
                Node::Choose(branches) => {
                    for branch in branches {
                        let taken = branch
                            .condition
                            .as_ref()
                            .map_or(Ok(true), |c| self.holds(c))?;
                        (self.observer)(Event::Branched(branch.site, taken));
                        if taken {
                            written = self.nodes(&branch.body, write)?;
                            break;
                        }
                    }
                }
            }
            if written.is_some() {
                return Ok(written);
            }
        }
        Ok(None)
    }

    fn holds(&mut self, condition: &'p Condition) -> Result<bool, Suspended> {
        let (links, decisive) = match condition {
            Condition::Any(links) => (links, true),
            Condition::All(links) => (links, false),
            Condition::Not(inner) => return Ok(!self.holds(inner)?),
            Condition::Test(test) => {
                let held = self.test(test)?;
                (self.observer)(Event::Tested(test, held));
                return Ok(held);
            }
        };
        for link in links {
            if self.holds(link)? == decisive {
                return Ok(decisive);
            }
        }
        Ok(!decisive)
    }

    fn test(&mut self, test: &Test) -> Result<bool, Suspended> {
        Ok(match &test.check {
            Check::Value(comparison) => comparison.holds(&self.value(test)?),
            Check::Length(comparison) => comparison.holds(&self.value(test)?.length()),
            Check::Keywords(position, slots) => {
                self.scan(test, KEYWORDS_SCANNED)?;
                slots
                    .iter()
                    .any(|slot| self.marks[*slot] & *position as u8 != 0)
            }
            Check::Patterns(slot) => {
                self.scan(test, PATTERNS_SCANNED)?;
                self.marks[*slot] != 0
            }
        })
    }

    fn value(&self, test: &Test) -> Result<Value<'s>, Suspended> {
        self.program
            .name(test)
            .map_or(Ok(Value::NULL), |name| self.scope.value(name))
    }

    /// Answers every call of one kind on this test's subject, the first time that one is asked.
    fn scan(&mut self, test: &Test, kind: u8) -> Result<(), Suspended> {
        let scans = self.program.slots.len() + test.subject;
        if self.marks[scans] & kind != 0 {
            return Ok(());
        }
        self.marks[scans] |= kind;
        let subject = &self.program.subjects[test.subject];
        self.value(test)?.any(|text| {
            let folded = fold(text.trim());
            match (kind, &subject.keywords, &subject.patterns) {
                (KEYWORDS_SCANNED, Some(keywords), _) => {
                    keywords
                        .hits(&folded)
                        .for_each(|hit| self.marks[hit.keyword.slot] |= hit.positions);
                }
                (PATTERNS_SCANNED, _, Some(patterns)) => {
                    patterns.scan(&folded, |slot| self.marks[slot] = Position::Anywhere as u8);
                }
                _ => {}
            }
            false
        });
        Ok(())
    }
}

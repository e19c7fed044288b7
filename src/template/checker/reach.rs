//! Reachability analysis: warns of branches and writes that can never run. It detects only the simple cases.

use foldhash::HashSet;

use super::Checker;
use super::compare::LENGTH;
use crate::diagnostics::{Diagnostic, Message, codes, messages};
use crate::template::ast::Operator;
use crate::template::program::{Branch, Check, Condition, Node};
use crate::template::value::Comparison;
use crate::template::{Kind, Site, Test, Value, Vocabulary};

pub fn warn_of_unreachable<V: Vocabulary, L>(
    checker: &mut Checker<'_, V>,
    nodes: &[Node<L>],
    is_final: fn(&L) -> bool,
) {
    Reach {
        checker,
        is_final,
        known_false: HashSet::default(),
    }
    .nodes(nodes);
}

/// Why something is unreachable. The message is built only if it is reported.
type Reason = fn() -> Message;

/// Identifies a test, so that a repeat of it is recognised.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Key {
    Compare {
        subject: usize,
        length: bool,
        operator: Operator,
        literal: String,
    },
    Call(String),
    Not(Box<Key>),
    All(Vec<Key>),
    Any(Vec<Key>),
}

struct Reach<'c, 'a, V: Vocabulary, L> {
    checker: &'c mut Checker<'a, V>,
    is_final: fn(&L) -> bool,
    /// Conditions that must have failed for evaluation to have come this far.
    known_false: HashSet<Key>,
}

impl<V: Vocabulary, L> Reach<'_, '_, V, L> {
    /// Returns whether these nodes always end evaluation.
    fn nodes(&mut self, nodes: &[Node<L>]) -> bool {
        let mut learnt = Vec::new();
        let mut ends = false;
        for node in nodes {
            if ends {
                if let Some(site) = first_site(node) {
                    self.warn(site, messages::always_written_before);
                    break;
                }
                continue;
            }
            ends = match node {
                Node::Write(leaf, _) => (self.is_final)(leaf),
                Node::Choose(branches) => self.choose(branches, &mut learnt),
            };
        }
        self.forget(learnt);
        ends
    }

    /// Returns whether the block always ends evaluation. Adds to `learnt` the conditions known to be false after it.
    fn choose(&mut self, branches: &[Branch<L>], learnt: &mut Vec<Key>) -> bool {
        let mut all_end = true;
        let mut within_block = Vec::new();
        for branch in branches {
            if let Some(reason) = branch.condition.as_ref().and_then(|c| self.never(c)) {
                self.warn(branch.site, reason);
                continue;
            }
            all_end &= self.nodes(&branch.body);
            if let Some(condition) = &branch.condition {
                self.rule_out(condition, if all_end { learnt } else { &mut within_block });
            }
        }
        self.forget(within_block);
        all_end && branches.last().is_some_and(|last| last.condition.is_none())
    }

    fn rule_out(&mut self, condition: &Condition, added: &mut Vec<Key>) {
        if let Condition::Any(links) = condition {
            for link in links {
                self.rule_out(link, added);
            }
            return;
        }
        let key = self.key(condition);
        if self.known_false.insert(key.clone()) {
            added.push(key);
        }
    }

    fn forget(&mut self, keys: Vec<Key>) {
        for key in keys {
            self.known_false.remove(&key);
        }
    }

    /// Why a condition can't hold here, if it can't.
    fn never(&self, condition: &Condition) -> Option<Reason> {
        if self.known_false.contains(&self.key(condition)) {
            return Some(messages::earlier_branch_takes_all);
        }
        match condition {
            Condition::Any(links) => {
                let mut reason = None;
                for link in links {
                    reason = Some(self.never(link)?);
                }
                reason
            }
            Condition::All(links) if self.contradict(links) => Some(messages::two_values_at_once),
            Condition::All(links) => links.iter().find_map(|link| self.never(link)),
            Condition::Test(test) if self.is_out_of_range(test) => {
                Some(messages::never_such_a_value)
            }
            Condition::Test(_) | Condition::Not(_) => None,
        }
    }

    /// Whether two of these need one name to equal different values.
    fn contradict(&self, links: &[Condition]) -> bool {
        let mut required = foldhash::HashMap::default();
        for link in links {
            let Condition::Test(Test {
                subject,
                check: Check::Value(comparison),
                ..
            }) = link
            else {
                continue;
            };
            let is_list = self.checker.subjects[*subject].kind == Kind::List;
            if comparison.operator != Operator::Equal || is_list {
                continue;
            }
            let value = canonical(comparison);
            if *required.entry(*subject).or_insert(value) != value {
                return true;
            }
        }
        false
    }

    fn is_out_of_range(&self, test: &Test) -> bool {
        let (comparison, kind) = match &test.check {
            Check::Value(comparison) => (comparison, self.checker.subjects[test.subject].kind),
            Check::Length(comparison) => (comparison, LENGTH),
            _ => return false,
        };
        let extremes = match kind {
            Kind::Count(most) => vec![Value::Number(0.0), Value::Number(most.into())],
            Kind::Fraction => vec![Value::Number(0.0), Value::Number(1.0), Value::NULL],
            _ => return false,
        };
        comparison.is_ordering() && !extremes.iter().any(|value| comparison.holds(value))
    }

    fn key(&self, condition: &Condition) -> Key {
        let keys = |links: &[Condition]| links.iter().map(|link| self.key(link)).collect();
        match condition {
            Condition::Any(links) => Key::Any(keys(links)),
            Condition::All(links) => Key::All(keys(links)),
            Condition::Not(inner) => Key::Not(Box::new(self.key(inner))),
            Condition::Test(Test {
                subject,
                check,
                site,
            }) => match check {
                Check::Value(comparison) | Check::Length(comparison) => Key::Compare {
                    subject: *subject,
                    length: matches!(check, Check::Length(_)),
                    operator: comparison.operator,
                    literal: canonical(comparison).to_owned(),
                },
                _ => Key::Call(self.checker.sources[site.file].slice(site.span).to_owned()),
            },
        }
    }

    fn warn(&mut self, site: Site, reason: Reason) {
        if self.checker.diagnostics.is_full_of_warnings() {
            return;
        }
        let source = &self.checker.sources[site.file];
        let warning = Diagnostic::at(
            codes::UNREACHABLE,
            source,
            site.span,
            messages::unreachable(),
        )
        .warning()
        .note(reason())
        .help(messages::change_move_or_remove());
        self.checker.diagnostics.push(warning);
    }
}

/// The same text for both spellings of an equality's literal.
fn canonical(comparison: &Comparison) -> &str {
    let synonym = comparison
        .synonym
        .as_deref()
        .filter(|_| !comparison.is_ordering());
    synonym.map_or(&comparison.literal, |synonym| {
        synonym.min(&comparison.literal)
    })
}

fn first_site<L>(node: &Node<L>) -> Option<Site> {
    match node {
        Node::Write(_, site) => Some(*site),
        Node::Choose(branches) => branches.first().map(|branch| branch.site),
    }
}

//! An NFA simulation (a Pike VM) in which a list's placeholder byte consumes a whole item of that list.

use std::collections::BTreeMap;
use std::ops::Range;

use regex_automata::nfa::thompson::{NFA, State};
use regex_automata::util::primitives::StateID;

use crate::template::Stop;
use crate::template::work::{self, Meter};

/// Where an item of a list stands in the text, and the byte that stands for that list in the regex.
pub struct Item {
    pub byte: u8,
    pub range: Range<usize>,
}

/// One thread of the simulation: a partial match.
#[derive(Clone, Copy)]
struct Attempt {
    started_at: usize,
    state: StateID,
}

/// The leftmost-longest match. `items` must be sorted by their start.
pub fn find(
    nfa: &NFA,
    text: &str,
    items: &[Item],
    meter: &mut Meter,
) -> Result<Option<Range<usize>>, Stop> {
    meter.spend(nfa.states().len() as u64)?;
    let mut search = Search {
        nfa,
        text: text.as_bytes(),
        waiting: BTreeMap::new(),
        visited_at: vec![usize::MAX; nfa.states().len()],
        best: None,
    };
    let mut items = items;
    for at in 0..=text.len() {
        let may_start = search.best.is_none() && (at == 0 || !nfa.is_always_start_anchored());
        if !may_start && search.waiting.is_empty() {
            break;
        }
        let mut attempts = search.waiting.remove(&at).unwrap_or_default();
        if may_start && text.is_char_boundary(at) {
            attempts.push(Attempt {
                started_at: at,
                state: nfa.start_anchored(),
            });
        }
        let (items_here, later) =
            items.split_at(items.partition_point(|item| item.range.start == at));
        items = later;
        search.advance(at, attempts, items_here, meter)?;
    }
    Ok(search.best)
}

struct Search<'a> {
    nfa: &'a NFA,
    text: &'a [u8],
    /// Pending attempts, by the text offset at which they resume.
    waiting: BTreeMap<usize, Vec<Attempt>>,
    /// For each state, the last text offset at which an attempt visited it.
    visited_at: Vec<usize>,
    best: Option<Range<usize>>,
}

impl Search<'_> {
    /// Advances each attempt over the byte at `at`, and over each item that starts there.
    fn advance(
        &mut self,
        at: usize,
        mut attempts: Vec<Attempt>,
        items: &[Item],
        meter: &mut Meter,
    ) -> Result<(), Stop> {
        // The attempt that started earliest is popped first, so it wins any state that several reach.
        attempts.sort_by_key(|attempt| std::cmp::Reverse(attempt.started_at));
        while let Some(attempt) = attempts.pop() {
            meter.spend((1 + items.len() as u64) * work::PLAIN_STEP)?;
            if std::mem::replace(&mut self.visited_at[attempt.state], at) == at {
                continue;
            }
            let mut go_to = |state: &StateID| {
                attempts.push(Attempt {
                    state: *state,
                    ..attempt
                })
            };
            match self.nfa.state(attempt.state) {
                State::Union { alternates } => alternates.iter().for_each(go_to),
                State::BinaryUnion { alt1, alt2 } => {
                    go_to(alt1);
                    go_to(alt2);
                }
                State::Capture { next, .. } => go_to(next),
                State::Look { look, next } => {
                    if self.nfa.look_matcher().matches(*look, self.text, at) {
                        go_to(next);
                    }
                }
                State::Match { .. } => {
                    if self
                        .best
                        .as_ref()
                        .is_none_or(|best| attempt.started_at <= best.start)
                    {
                        self.best = Some(attempt.started_at..at);
                    }
                }
                _ => {
                    if let Some(byte) = self.text.get(at) {
                        self.consume(attempt, *byte, at + 1);
                    }
                    for item in items {
                        self.consume(attempt, item.byte, item.range.end);
                    }
                }
            }
        }
        Ok(())
    }

    fn consume(&mut self, attempt: Attempt, byte: u8, end: usize) {
        let next = match self.nfa.state(attempt.state) {
            State::ByteRange { trans } => trans.matches_byte(byte).then_some(trans.next),
            State::Sparse(transitions) => transitions.matches_byte(byte),
            State::Dense(transitions) => transitions.matches_byte(byte),
            _ => None,
        };
        if let Some(state) = next {
            self.waiting
                .entry(end)
                .or_default()
                .push(Attempt { state, ..attempt });
        }
    }
}

//! The recent questions that an edit is tried on.
//!
//! A question that is asked again in the same circumstances is kept once, so that a probe or a
//! favourite can't push out all the others.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use lru::LruCache;
use parking_lot::Mutex;
use xxhash_rust::xxh3::Xxh3Default;

use crate::engine::Record;
use crate::protocol::ChatRequest;
use crate::question::{DecisionId, Turn};

const MAX_BYTES_A_QUESTION: usize = 64 << 10;
/// On average.
const BYTES_A_QUESTION: usize = 4 << 10;
/// A follow-up can be tied to a turn that is among this many of the latest decisions.
const ALIASES: usize = 16_384;

pub struct Traffic(Mutex<Kept>);

struct Kept {
    samples: LruCache<DecisionId, Sample>,
    aliases: Aliases,
    bytes: usize,
    added: u64,
}

/// Pairs of a decision's own id and that of the sample that stands for it. Decisions are numbered
/// in order, so each takes the place of the oldest.
struct Aliases(Vec<(DecisionId, DecisionId)>);

impl Aliases {
    fn set(&mut self, decision: DecisionId, sample: DecisionId) {
        self.0[decision.0 as usize % ALIASES] = (decision, sample);
    }

    /// The decision's own id, if no sample is known to stand for it.
    fn get(&self, decision: DecisionId) -> DecisionId {
        let (known, sample) = self.0[decision.0 as usize % ALIASES];
        if known == decision { sample } else { decision }
    }
}

#[derive(Clone)]
pub struct Sample {
    /// A hash of the question and its circumstances.
    pub id: DecisionId,
    /// The ids of the samples that stand for the record's earlier turns.
    pub earlier: Vec<DecisionId>,
    pub record: Arc<Record>,
    order: u64,
}

impl Default for Traffic {
    fn default() -> Self {
        Self(Mutex::new(Kept {
            samples: LruCache::unbounded(),
            aliases: Aliases(vec![(DecisionId(0), DecisionId(0)); ALIASES]),
            bytes: 0,
            added: 0,
        }))
    }
}

impl Traffic {
    pub fn push(&self, record: &Arc<Record>, request: &ChatRequest, capacity: usize) {
        if capacity == 0 || record.weight() > MAX_BYTES_A_QUESTION || !request.is_routable() {
            return;
        }
        let context = &record.context;
        let mut hasher = Xxh3Default::new();
        let repeat = context
            .repeat
            .map(|repeat| (repeat.new_mode, repeat.rerouted, repeat.tries));
        (
            &request.query,
            &request.subject_id,
            record.incoming,
            &context.headers,
            repeat,
            context.pick_changed,
        )
            .hash(&mut hasher);

        let mut kept = self.0.lock();
        let alias = |turn: &Turn| kept.aliases.get(turn.id);
        let earlier: Vec<_> = context.history.iter().map(alias).collect();
        earlier.hash(&mut hasher);
        let id = DecisionId(hasher.finish());
        if request.session_id.is_some() {
            kept.aliases.set(record.id, id);
        }
        if kept.samples.promote(&id) {
            return;
        }
        kept.added += 1;
        kept.bytes += record.weight();
        let order = kept.added;
        kept.samples.put(
            id,
            Sample {
                id,
                earlier,
                record: record.clone(),
                order,
            },
        );
        kept.shrink_to(capacity);
    }

    pub fn shrink_to(&self, capacity: usize) {
        self.0.lock().shrink_to(capacity);
    }

    /// Rises with each question that is new.
    pub fn added(&self) -> u64 {
        self.0.lock().added
    }

    /// Oldest first, so that a turn comes before its follow-ups.
    pub fn samples(&self) -> Vec<Sample> {
        let mut samples: Vec<_> = self
            .0
            .lock()
            .samples
            .iter()
            .map(|(_, sample)| sample.clone())
            .collect();
        samples.sort_by_key(|sample| sample.order);
        samples
    }
}

impl Kept {
    fn shrink_to(&mut self, capacity: usize) {
        while (self.samples.len() > capacity || self.bytes > capacity * BYTES_A_QUESTION)
            && let Some((_, oldest)) = self.samples.pop_lru()
        {
            self.bytes -= oldest.record.weight();
        }
    }
}

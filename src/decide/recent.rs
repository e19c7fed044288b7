//! The latest decisions and subjects, kept in memory for the workbench.

use std::collections::VecDeque;
use std::num::NonZeroUsize;
use std::sync::Arc;

use lru::LruCache;
use parking_lot::Mutex;
use serde::Serialize;

use super::Record;
use crate::protocol::ChatRequest;
use crate::text::clip;

const MAX_BYTES: usize = 8 << 20;
const MAX_SUBJECTS: NonZeroUsize = NonZeroUsize::new(100).unwrap();
const MAX_SUBJECT_ID_BYTES: usize = 128;
const MAX_SAMPLE_BYTES: usize = 300;

#[derive(Clone, Debug, Serialize)]
pub struct Subject {
    pub id: String,
    /// The first question that was seen on it.
    pub sample: String,
    pub count: u64,
}

pub struct Recent {
    capacity: usize,
    kept: Mutex<Kept>,
}

struct Kept {
    records: VecDeque<Arc<Record>>,
    bytes: usize,
    subjects: LruCache<String, Subject>,
}

impl Recent {
    /// A capacity of 0 keeps nothing.
    pub fn new(capacity: usize) -> Self {
        let kept = Kept {
            records: VecDeque::new(),
            bytes: 0,
            subjects: LruCache::new(MAX_SUBJECTS),
        };
        Self {
            capacity,
            kept: Mutex::new(kept),
        }
    }

    pub fn is_on(&self) -> bool {
        self.capacity > 0
    }

    pub(super) fn push(&self, record: Arc<Record>, request: &ChatRequest<'_>) {
        let Some(mut kept) = self.is_on().then(|| self.kept.lock()) else {
            return;
        };
        kept.bytes += record.weight();
        kept.records.push_front(record);
        while kept.records.len() > self.capacity || kept.bytes > MAX_BYTES {
            kept.bytes -= kept.records.pop_back().map_or(0, |oldest| oldest.weight());
        }
        if let Some(id) = request
            .subject_id
            .as_deref()
            .filter(|id| (1..=MAX_SUBJECT_ID_BYTES).contains(&id.len()))
        {
            let first = || Subject {
                id: id.to_owned(),
                sample: clip(&request.query, MAX_SAMPLE_BYTES).to_owned(),
                count: 0,
            };
            kept.subjects.get_or_insert_mut_ref(id, first).count += 1;
        }
    }

    /// Newest first.
    pub fn records(&self) -> Vec<Arc<Record>> {
        self.kept.lock().records.iter().cloned().collect()
    }

    /// The most lately seen first.
    pub fn subjects(&self) -> Vec<Subject> {
        self.kept
            .lock()
            .subjects
            .iter()
            .map(|(_, subject)| subject.clone())
            .collect()
    }
}

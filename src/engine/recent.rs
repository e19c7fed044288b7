//! The latest decisions, subjects and chat paths, kept in memory for the workbench.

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
const MAX_CHAT_PATHS: NonZeroUsize = NonZeroUsize::new(50).unwrap();
const MAX_SUBJECT_ID_BYTES: usize = 128;
const MAX_SAMPLE_WEIGHT: usize = 16 << 10;
const MAX_SAMPLE_BYTES: usize = 300;

#[derive(Clone, Debug)]
pub struct Subject {
    pub id: String,
    /// The first question that was seen on it.
    pub sample: String,
    pub count: u64,
    /// The decision of that question, unless it is too large to keep.
    pub first: Option<Arc<Record>>,
}

/// A path that has carried chat requests.
#[derive(Serialize)]
pub struct ChatPath {
    path: String,
    count: u64,
}

pub struct Recent {
    kept: Mutex<Kept>,
    chat_paths: Mutex<LruCache<String, u64>>,
}

struct Kept {
    /// Newest first.
    records: VecDeque<Arc<Record>>,
    /// The weight of all the records.
    bytes: usize,
    subjects: LruCache<String, Subject>,
}

impl Default for Recent {
    fn default() -> Self {
        let kept = Kept {
            records: VecDeque::new(),
            bytes: 0,
            subjects: LruCache::new(MAX_SUBJECTS),
        };
        Self {
            kept: Mutex::new(kept),
            chat_paths: Mutex::new(LruCache::new(MAX_CHAT_PATHS)),
        }
    }
}

impl Kept {
    fn shrink_to(&mut self, capacity: usize) {
        while (self.records.len() > capacity || self.bytes > MAX_BYTES)
            && let Some(oldest) = self.records.pop_back()
        {
            self.bytes -= oldest.weight();
        }
        if capacity == 0 {
            self.subjects.clear();
        }
    }
}

impl Recent {
    /// A capacity of 0 keeps nothing.
    pub(super) fn push(&self, record: Arc<Record>, request: &ChatRequest, capacity: usize) {
        if capacity == 0 {
            return;
        }
        let mut kept = self.kept.lock();
        kept.bytes += record.weight();
        kept.records.push_front(record.clone());
        kept.shrink_to(capacity);

        if record.is_echo {
            return;
        }
        let id = request.subject_id.as_deref().unwrap_or_default();
        if (1..=MAX_SUBJECT_ID_BYTES).contains(&id.len()) {
            let first = || Subject {
                id: id.to_owned(),
                sample: clip(&request.query, MAX_SAMPLE_BYTES).to_owned(),
                count: 0,
                first: Some(record).filter(|record| record.weight() <= MAX_SAMPLE_WEIGHT),
            };
            kept.subjects.get_or_insert_mut_ref(id, first).count += 1;
        }
    }

    pub(super) fn shrink_to(&self, capacity: usize) {
        self.kept.lock().shrink_to(capacity);
    }

    /// Newest first, and with the echoes, since a follow-up may lean on one.
    pub fn records(&self) -> Vec<Arc<Record>> {
        self.kept.lock().records.iter().cloned().collect()
    }

    pub fn saw_chat_path(&self, path: &str) {
        *self.chat_paths.lock().get_or_insert_mut_ref(path, || 0) += 1;
    }

    /// The most lately seen first.
    pub fn chat_paths(&self) -> Vec<ChatPath> {
        let mut paths = Vec::new();
        for (path, count) in self.chat_paths.lock().iter() {
            paths.push(ChatPath {
                path: path.clone(),
                count: *count,
            });
        }
        paths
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

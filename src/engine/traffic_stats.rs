//! What the listener has seen of its callers, which shows whether the settings fit them.

use std::num::NonZeroUsize;
use std::sync::atomic::AtomicU64;

use lru::LruCache;
use parking_lot::Mutex;
use serde::Serialize;

const MAX_CHAT_PATHS: NonZeroUsize = NonZeroUsize::new(50).unwrap();

pub struct TrafficStats {
    chat_paths: Mutex<LruCache<String, u64>>,
    /// Calls that the preprocessing URL has let in.
    pub admitted_calls: AtomicU64,
    /// Calls that were meant for it, and had the wrong path or address.
    pub refused_calls: AtomicU64,
}

/// A path that has carried chat requests.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ChatPath {
    path: String,
    count: u64,
}

impl Default for TrafficStats {
    fn default() -> Self {
        Self {
            chat_paths: Mutex::new(LruCache::new(MAX_CHAT_PATHS)),
            admitted_calls: AtomicU64::new(0),
            refused_calls: AtomicU64::new(0),
        }
    }
}

impl TrafficStats {
    pub fn saw_chat_path(&self, path: &str) {
        *self.chat_paths.lock().get_or_insert_mut_ref(path, || 0) += 1;
    }

    /// The most lately seen first.
    pub fn chat_paths(&self) -> Vec<ChatPath> {
        let describe = |(path, count): (&String, &u64)| ChatPath {
            path: path.clone(),
            count: *count,
        };
        self.chat_paths.lock().iter().map(describe).collect()
    }
}

//! History that one process keeps to itself.

use std::num::NonZeroUsize;

use lru::LruCache;
use parking_lot::Mutex;

use super::{Key, Stored};
use crate::settings;

pub struct Memory {
    conversations: Mutex<LruCache<Key, Stored>>,
    ttl_millis: u64,
}

impl Memory {
    pub fn new(settings: &settings::History) -> Self {
        let capacity = NonZeroUsize::new(settings.max_conversations).unwrap_or(NonZeroUsize::MIN);
        Self {
            conversations: Mutex::new(LruCache::sparse(capacity)),
            ttl_millis: settings.ttl_ms.get().as_millis() as u64,
        }
    }

    pub(super) fn get(&self, key: Key, now_millis: i64) -> Stored {
        let conversations = self.conversations.lock();
        let fresh = conversations
            .peek(&key)
            .filter(|stored| now_millis.abs_diff(stored.last_millis) <= self.ttl_millis);
        fresh.cloned().unwrap_or_default()
    }

    pub(super) fn put(&self, key: Key, stored: Stored) {
        self.conversations.lock().put(key, stored);
    }
}

//! History that one process keeps to itself.

use lru::LruCache;
use parking_lot::{Mutex, MutexGuard};

use super::{Key, Stored};
use crate::settings;

pub struct Memory {
    conversations: Mutex<LruCache<Key, Stored>>,
}

impl Default for Memory {
    fn default() -> Self {
        // The bound is a setting, and can change.
        Self {
            conversations: Mutex::new(LruCache::unbounded()),
        }
    }
}

impl Memory {
    pub(super) fn get(&self, key: Key, now_millis: i64, settings: &settings::History) -> Stored {
        let ttl_millis = settings.ttl_ms.get().as_millis() as u64;
        match self.conversations.lock().peek(&key) {
            Some(stored) if now_millis.abs_diff(stored.last_millis) <= ttl_millis => stored.clone(),
            _ => Stored::default(),
        }
    }

    pub(super) fn put(&self, key: Key, stored: Stored, settings: &settings::History) {
        let mut conversations = self.conversations.lock();
        conversations.put(key, stored);
        if conversations.len() > settings.max_conversations {
            conversations.pop_lru();
        }
    }

    pub(super) fn shrink_to(&self, max_conversations: usize) {
        let mut conversations = self.conversations.lock();
        while conversations.len() > max_conversations {
            conversations.pop_lru();
            // Lets in any request that is waiting.
            MutexGuard::bump(&mut conversations);
        }
    }
}

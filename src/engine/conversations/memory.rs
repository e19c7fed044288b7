//! History that one process keeps to itself.

use std::sync::Arc;

use lru::LruCache;
use parking_lot::{Mutex, MutexGuard};

use super::{Key, StoredConversation};
use crate::question::Update;
use crate::settings;

/// The least recently used is the longest silent, since only a new turn counts as a use.
pub struct Memory(Mutex<LruCache<Key, StoredConversation>>);

impl Default for Memory {
    fn default() -> Self {
        Self(Mutex::new(LruCache::unbounded()))
    }
}

/// A conversation in [`Memory`] that has a turn which the store lacks.
pub struct ChangedConversation {
    pub key: Key,
    memory: Arc<Memory>,
}

impl ChangedConversation {
    /// The conversation as it now is. Returns `None` if it has been forgotten meanwhile.
    pub fn read(&self) -> Option<StoredConversation> {
        self.memory.0.lock().peek(&self.key).cloned()
    }
}

pub(super) fn is_alive(
    stored: &StoredConversation,
    now_millis: i64,
    settings: &settings::History,
) -> bool {
    now_millis.abs_diff(stored.last_millis) <= settings.ttl_ms.get().as_millis() as u64
}

impl Memory {
    pub(super) fn get(
        &self,
        key: Key,
        now_millis: i64,
        settings: &settings::History,
    ) -> StoredConversation {
        let conversations = self.0.lock();
        let found = conversations.peek(&key);
        let alive = found.filter(|stored| is_alive(stored, now_millis, settings));
        alive.cloned().unwrap_or_default()
    }

    /// Keeps any turn that came since the conversation was read.
    pub(super) fn put(
        self: &Arc<Self>,
        key: Key,
        mut update: Update,
        settings: &settings::History,
    ) -> ChangedConversation {
        let mut conversations = self.0.lock();
        if let Some(found) = conversations.peek(&key)
            && is_alive(found, update.stored.last_millis, settings)
        {
            update.merge_concurrent_turns(found);
        }
        insert(&mut conversations, key, update.stored, settings);
        ChangedConversation {
            key,
            memory: self.clone(),
        }
    }

    /// Takes a conversation from another process, unless it has gone as far here.
    pub(super) fn adopt(&self, key: Key, stored: StoredConversation, settings: &settings::History) {
        let mut conversations = self.0.lock();
        let is_behind =
            |own: &StoredConversation| own.turns.is_empty() || own.last_millis < stored.last_millis;
        if conversations.peek(&key).is_none_or(is_behind) {
            insert(&mut conversations, key, stored, settings);
        }
    }

    /// It looks at one at a time, so that no request waits long for the lock.
    pub(super) fn forget(&self, is_forgotten: impl Fn(Key, &StoredConversation) -> bool) {
        let keys: Vec<_> = self.0.lock().iter().map(|(key, _)| *key).collect();
        for key in keys {
            let mut conversations = self.0.lock();
            if conversations
                .peek(&key)
                .is_some_and(|stored| is_forgotten(key, stored))
            {
                conversations.pop(&key);
            }
        }
    }

    pub(super) fn shrink_to(&self, max_conversations: usize) {
        let mut conversations = self.0.lock();
        while conversations.len() > max_conversations {
            conversations.pop_lru();
            // Lets in any request that is waiting.
            MutexGuard::bump(&mut conversations);
        }
    }
}

fn insert(
    conversations: &mut LruCache<Key, StoredConversation>,
    key: Key,
    stored: StoredConversation,
    settings: &settings::History,
) {
    conversations.put(key, stored);
    if conversations.len() > settings.max_conversations {
        conversations.pop_lru();
    }
}

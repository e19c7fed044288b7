//! History that one process keeps to itself.

use std::sync::Arc;

use arc_swap::ArcSwapOption;
use parking_lot::{Mutex, MutexGuard};

use super::blocks::Blocks;
use super::{Key, Stored};
use crate::bounds::Spool;
use crate::question::{Packed, Update};
use crate::settings;

#[derive(Default)]
pub struct Memory {
    /// Each is [`Packed`].
    conversations: Mutex<Blocks>,
    /// Where each new turn goes too, while another process is taking over.
    successor: ArcSwapOption<Spool<(Key, Stored)>>,
}

pub fn is_alive(last_millis: i64, now_millis: i64, settings: &settings::History) -> bool {
    now_millis.abs_diff(last_millis) <= settings.ttl_ms.get().as_millis() as u64
}

impl Memory {
    pub(super) fn get(&self, key: Key, now_millis: i64, settings: &settings::History) -> Stored {
        let conversations = self.conversations.lock();
        let alive = conversations
            .get(key)
            .map(Packed)
            .filter(|packed| is_alive(packed.last_millis(), now_millis, settings));
        alive.map(Packed::unpack).unwrap_or_default()
    }

    pub(super) fn put(&self, key: Key, mut update: Update, settings: &settings::History) {
        let mut conversations = self.conversations.lock();
        if let Some(found) = conversations.get(key).map(Packed)
            && !update.has_seen(found)
            && is_alive(found.last_millis(), update.stored.last_millis, settings)
        {
            update.take_in(&found.unpack());
        }
        if let Some(successor) = &*self.successor.load() {
            // A successor that has stopped reading misses a turn, and holds up no request.
            _ = successor.push((key, update.stored.clone()), 1);
        }
        insert(&mut conversations, key, &update.stored, settings);
    }

    /// Takes a conversation from another process, unless it has gone further here.
    pub(super) fn adopt(&self, key: Key, stored: Stored, settings: &settings::History) {
        let mut conversations = self.conversations.lock();
        let is_behind =
            |own: Packed<'_>| own.newest_id().is_none() || own.last_millis() <= stored.last_millis;
        if conversations.get(key).map(Packed).is_none_or(is_behind) {
            insert(&mut conversations, key, &stored, settings);
        }
    }

    /// The longest silent first. The lock is taken for one at a time, so requests go on meanwhile.
    pub(super) fn all(&self) -> impl Iterator<Item = (Key, Stored)> {
        let keys: Vec<_> = self.conversations.lock().keys().collect();
        keys.into_iter()
            .filter_map(|key| Some((key, Packed(self.conversations.lock().get(key)?).unpack())))
    }

    pub(super) fn set_successor(
        &self,
        successor: Option<Spool<(Key, Stored)>>,
    ) -> Option<Arc<Spool<(Key, Stored)>>> {
        self.successor.swap(successor.map(Arc::new))
    }

    pub(super) fn shrink_to(&self, max_conversations: usize) {
        let mut conversations = self.conversations.lock();
        while conversations.len() > max_conversations {
            conversations.remove_oldest();
            // Lets in any request that is waiting.
            MutexGuard::bump(&mut conversations);
        }
    }
}

fn insert(conversations: &mut Blocks, key: Key, stored: &Stored, settings: &settings::History) {
    conversations.put(key, &Packed::bytes_of(stored));
    if conversations.len() > settings.max_conversations {
        conversations.remove_oldest();
    }
}

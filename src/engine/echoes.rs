//! Where both ways in are in use, a question reaches us inline and then again at the endpoint.
//! The second is its echo, which the workbench and reports leave out.

use std::hash::{Hash, Hasher};
use std::num::NonZeroUsize;

use jiff::{SignedDuration, Timestamp};
use lru::LruCache;
use xxhash_rust::xxh3::Xxh3Default;

use crate::protocol::ChatRequest;
use crate::question::Entry;
use crate::text::clip;

const MAX_DELAY: SignedDuration = SignedDuration::from_secs(2);
const MAX_AWAITED: NonZeroUsize = NonZeroUsize::new(4096).unwrap();
const MAX_HASHED_BYTES: usize = 512;

/// When each of the last questions passed inline.
pub struct Echoes(LruCache<u64, Timestamp>);

impl Default for Echoes {
    fn default() -> Self {
        Self(LruCache::sparse(MAX_AWAITED))
    }
}

impl Echoes {
    /// Takes each decision in the order that they were made.
    pub fn is_echo(&mut self, entry: Entry, request: &ChatRequest, time: Timestamp) -> bool {
        let session = request.session_id.as_deref().unwrap_or_default();
        let mut hasher = Xxh3Default::new();
        clip(&request.query, MAX_HASHED_BYTES).hash(&mut hasher);
        clip(session, MAX_HASHED_BYTES).hash(&mut hasher);
        if entry == Entry::Gateway {
            self.0.put(hasher.finish(), time);
            return false;
        }
        let inline = self.0.pop(&hasher.finish());
        inline.is_some_and(|inline| time.duration_since(inline) <= MAX_DELAY)
    }
}

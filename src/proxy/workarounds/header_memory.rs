//! Bounds the memory that large request headers take together. Pingora lets each grow to 1 MiB.

use pingora::http::RequestHeader;
use prometheus_client::metrics::counter::Counter;

use crate::bounds::{Budget, Share};

/// A header this small isn't counted, so that large ones can't keep questions out.
const UNCOUNTED_BYTES: usize = 16 << 10;
const MAX_TOTAL_BYTES: usize = 32 << 20;

#[derive(Clone, Debug)]
pub struct HeaderMemory {
    budget: Budget,
    refusals: Counter,
}

impl HeaderMemory {
    pub fn new(refusals: Counter) -> Self {
        Self {
            budget: Budget::default(),
            refusals,
        }
    }

    /// Reserves memory for an HTTP/2 header, which we see only when complete. Returns `None` if over the budget.
    pub fn admit(&self, request: &RequestHeader) -> Option<Share> {
        let fields = request.headers.iter();
        let field_bytes: usize = fields
            .map(|(name, value)| name.as_str().len() + value.len())
            .sum();
        let mut share = Share::default();
        self.grow(&mut share, request.raw_path().len() + field_bytes)
            .then_some(share)
    }

    /// Grows `share` to cover a header of this length, and returns whether there was room.
    pub fn grow(&self, share: &mut Share, bytes: usize) -> bool {
        let has_room = bytes <= UNCOUNTED_BYTES || self.budget.grow(share, bytes, MAX_TOTAL_BYTES);
        if !has_room {
            self.refusals.inc();
        }
        has_room
    }
}

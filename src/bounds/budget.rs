//! A memory budget that concurrent requests share.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

/// The limit is given with each request for more, since settings can change it.
#[derive(Clone, Debug, Default)]
pub struct Budget {
    used: Arc<AtomicUsize>,
}

/// One request's reservation in a [`Budget`], released on drop.
#[derive(Debug, Default)]
pub struct Share {
    /// `None` while `bytes` is 0.
    budget: Option<Budget>,
    bytes: usize,
}

impl Budget {
    /// Grows `share` to `bytes`, unless that would take the total over `limit`.
    #[must_use]
    pub fn grow(&self, share: &mut Share, bytes: usize, limit: usize) -> bool {
        let more = bytes.saturating_sub(share.bytes);
        if more == 0 {
            return true;
        }
        let add_if_it_fits = |used: usize| (used + more <= limit).then_some(used + more);
        if self
            .used
            .fetch_update(Relaxed, Relaxed, add_if_it_fits)
            .is_err()
        {
            return false;
        }
        share.budget.get_or_insert_with(|| self.clone());
        share.bytes = bytes;
        true
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        if let Some(budget) = &self.budget {
            budget.used.fetch_sub(self.bytes, Relaxed);
        }
    }
}

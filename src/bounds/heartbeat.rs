//! A watchdog that distinguishes a thread stuck in a system call from a slow or idle one.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// One step of work, such as reading one file, counts as hung after this long.
pub const STALL_TIMEOUT: Duration = Duration::from_secs(3);

/// The worker thread calls [`Self::beat`], and any other thread may call [`Self::is_stalled`].
#[derive(Clone, Debug, Default)]
pub struct Heartbeat {
    /// `None` while the worker is idle.
    step_started: Arc<Mutex<Option<Instant>>>,
}

impl Heartbeat {
    /// Says that a step of work starts now.
    pub fn beat(&self) {
        *self.step_started.lock() = Some(Instant::now());
    }

    /// Runs `work`, which must [beat](Self::beat) between its steps if it has many.
    pub fn during<T>(&self, work: impl FnOnce() -> T) -> T {
        self.beat();
        let result = work();
        *self.step_started.lock() = None;
        result
    }

    pub fn is_stalled(&self) -> bool {
        let started = *self.step_started.lock();
        started.is_some_and(|started| started.elapsed() > STALL_TIMEOUT)
    }
}

//! Tells a thread that is stuck in a system call from one that is slow or idle.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// One step of work, such as reading one file, counts as hung after this long.
pub const STALL_TIMEOUT: Duration = Duration::from_secs(3);

/// The working thread beats, and any other may look.
#[derive(Clone, Debug, Default)]
pub struct Heartbeat {
    /// Missing while the thread is idle.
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

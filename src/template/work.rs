//! Bounds the work of one evaluation, whatever the rules and the question.
//!
//! Work is counted in units: searching one byte of text with one byte of compiled regex is one
//! unit, and takes a tenth of a nanosecond at worst.

use std::time::{Duration, Instant};

use super::Stop;

/// Any plain pass over one byte, such as folding it, or over one keyword that was found.
pub const PLAIN_STEP: u64 = 100;
/// The least that a test costs.
pub const TEST: u64 = 1_000;

#[derive(Clone, Copy, Debug)]
pub struct WorkLimit {
    time: Duration,
    /// The clock is read once in this many units, so an ordinary question never reads it.
    clock_interval: u64,
    /// A step can't be interrupted, so one that costs more units than this is never started.
    largest_step: u64,
    /// The most that a prompt may write.
    pub(super) output_bytes: usize,
}

impl WorkLimit {
    /// For a thread that has other requests to serve.
    pub const QUICK: Self = Self {
        time: Duration::from_millis(2),
        clock_interval: 10_000_000,
        largest_step: 100_000_000,
        output_bytes: 64 << 10,
    };

    /// For any other thread. If this is exceeded, the request is left unchanged.
    pub const FULL: Self = Self {
        time: Duration::from_secs(1),
        clock_interval: 50_000,
        largest_step: 50_000_000_000,
        output_bytes: 32 << 20,
    };
}

pub struct Meter {
    limit: WorkLimit,
    units_since_clock: u64,
    /// Set at the first reading of the clock.
    deadline: Option<Instant>,
}

impl Meter {
    pub fn new(limit: WorkLimit) -> Self {
        Self {
            limit,
            units_since_clock: 0,
            deadline: None,
        }
    }

    /// Call this before a step that costs this many units.
    #[inline]
    pub fn spend(&mut self, units: u64) -> Result<(), Stop> {
        self.units_since_clock += units;
        if self.units_since_clock < self.limit.clock_interval {
            return Ok(());
        }
        self.units_since_clock = 0;
        let now = Instant::now();
        let deadline = *self.deadline.get_or_insert(now + self.limit.time);
        if units > self.limit.largest_step || now > deadline {
            return Err(Stop::TooCostly);
        }
        Ok(())
    }
}

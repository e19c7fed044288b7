//! Admission control: a job is refused at once if it couldn't be done by its deadline.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// How many jobs the moving average of their time mostly rests on.
const JOBS_AVERAGED: u32 = 8;
/// Job times vary, so a job is admitted only if it would meet its deadline at this multiple of the average.
const SAFETY_FACTOR: u32 = 2;

pub struct Backlog {
    jobs_at_once: usize,
    max_waiting: usize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Running and waiting jobs together.
    jobs: usize,
    /// A moving average. `None` until a job has run.
    average_time: Option<Duration>,
}

/// A job's place in the backlog, until this is dropped.
pub struct Ticket(Arc<Backlog>);

impl Backlog {
    pub fn new(jobs_at_once: usize, max_waiting: usize) -> Self {
        Self {
            jobs_at_once,
            max_waiting,
            state: Mutex::default(),
        }
    }

    /// A job that needn't wait is always admitted, so that the average recovers from a slow spell.
    pub fn join(self: &Arc<Self>, timeout: Duration) -> Option<Ticket> {
        let mut state = self.state.lock();
        if let Some(waiting) = state.jobs.checked_sub(self.jobs_at_once) {
            let rounds = (state.jobs / self.jobs_at_once + 1) as u32;
            let expected = state.average_time.unwrap_or_default() * rounds;
            if waiting >= self.max_waiting || expected * SAFETY_FACTOR > timeout {
                return None;
            }
        }
        state.jobs += 1;
        Some(Ticket(self.clone()))
    }

    fn note_time(&self, time: Duration) {
        let mut state = self.state.lock();
        let average = state.average_time.unwrap_or(time);
        state.average_time = Some((average * (JOBS_AVERAGED - 1) + time) / JOBS_AVERAGED);
    }
}

impl Ticket {
    pub fn run<T>(self, job: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        let result = job();
        self.0.note_time(started.elapsed());
        result
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.0.state.lock().jobs -= 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TIMEOUT: Duration = Duration::from_secs(1);

    fn admitted(backlog: &Arc<Backlog>) -> usize {
        let tickets: Vec<_> = (0..100).map_while(|_| backlog.join(TIMEOUT)).collect();
        tickets.len()
    }

    #[test]
    fn only_as_many_wait_as_can_be_served_in_time() {
        let backlog = Arc::new(Backlog::new(1, 20));
        assert_eq!(admitted(&backlog), 21);
        backlog.note_time(Duration::from_millis(100));
        assert_eq!(admitted(&backlog), 5);
    }

    #[test]
    fn it_recovers_from_a_slow_spell() {
        let backlog = Arc::new(Backlog::new(2, 20));
        backlog.note_time(Duration::from_secs(30));
        assert_eq!(admitted(&backlog), 2);
        for _ in 0..100 {
            backlog.note_time(Duration::from_millis(10));
        }
        assert_eq!(admitted(&backlog), 22);
    }
}

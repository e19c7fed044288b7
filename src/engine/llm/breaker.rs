//! Stops calling a server that keeps failing, and lets one call through now and then to try it.

use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

const FAILURES_TO_OPEN: u32 = 5;
const PAUSE: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Breaker(Mutex<State>);

#[derive(Default)]
struct State {
    failures_in_a_row: u32,
    open_until: Option<Instant>,
}

impl Breaker {
    pub fn admits(&self, now: Instant) -> bool {
        match &mut self.0.lock().open_until {
            None => true,
            Some(until) if now < *until => false,
            Some(until) => {
                *until = now + PAUSE;
                true
            }
        }
    }

    pub fn record(&self, has_failed: bool, now: Instant) {
        let mut state = self.0.lock();
        if !has_failed {
            *state = State::default();
            return;
        }
        state.failures_in_a_row = state.failures_in_a_row.saturating_add(1);
        if state.failures_in_a_row >= FAILURES_TO_OPEN {
            state.open_until = Some(now + PAUSE);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_open_breaker_admits_one_trial_after_the_pause_and_closes_on_its_success() {
        let (breaker, start) = (Breaker::default(), Instant::now());
        for _ in 0..FAILURES_TO_OPEN {
            assert!(breaker.admits(start));
            breaker.record(true, start);
        }
        assert!(!breaker.admits(start + PAUSE / 2));
        assert!(breaker.admits(start + PAUSE));
        assert!(!breaker.admits(start + PAUSE));
        breaker.record(false, start + PAUSE);
        assert!(breaker.admits(start + PAUSE));
    }
}

//! How the LLM's last calls went, for the status and the log.

use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tracing::warn;

use super::Failure;
use crate::engine::ServerState;

const FAILURES_TO_ALERT: u32 = 5;
/// Metrics count every failure; the log needn't.
const WARNING_INTERVAL: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Condition(Mutex<Calls>);

#[derive(Default)]
struct Calls {
    has_been_called: bool,
    failures_in_a_row: u32,
    /// Since the last success.
    last_failure: Option<Failure>,
    /// The one that made them too many, which stays the same so that it is announced once.
    lasting_failure: Option<Failure>,
    last_warning: Option<Instant>,
}

impl Condition {
    pub fn record(&self, failure: Option<&Failure>) {
        let mut calls = self.0.lock();
        calls.has_been_called = true;
        calls.last_failure = failure.cloned();
        let Some(failure) = failure else {
            calls.failures_in_a_row = 0;
            calls.lasting_failure = None;
            return;
        };
        calls.failures_in_a_row = calls.failures_in_a_row.saturating_add(1);
        if calls.failures_in_a_row == FAILURES_TO_ALERT {
            calls.lasting_failure = Some(failure.clone());
        }
        if calls
            .last_warning
            .is_none_or(|last| last.elapsed() > WARNING_INTERVAL)
        {
            calls.last_warning = Some(Instant::now());
            warn!(
                cause = failure.to_string(),
                "a call to the LLM gave no type"
            );
        }
    }

    pub fn last_failure(&self) -> Option<Failure> {
        self.0.lock().last_failure.clone()
    }

    pub fn lasting_failure(&self) -> Option<Failure> {
        self.0.lock().lasting_failure.clone()
    }

    pub fn state(&self) -> ServerState {
        let calls = self.0.lock();
        match &calls.last_failure {
            Some(failure) => ServerState::Failing {
                cause: failure.to_string(),
            },
            None if calls.has_been_called => ServerState::Ok,
            None => ServerState::Untried,
        }
    }
}

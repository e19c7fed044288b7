//! Works out the alerts afresh from how each part stands, so that none can outlast its cause.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use jiff::{SignedDuration, Timestamp};

use super::Reloader;
use crate::diagnostics::messages;
use crate::monitoring::{Alert, AlertKind, log};

/// How long the alert about slow rules stands after the last question that they cost.
const SLOW_RULES_ALERT: Duration = Duration::from_secs(60);
/// How long the alert about a large change stands, unless another edit follows.
const LARGE_CHANGE_ALERT: SignedDuration = SignedDuration::from_hours(1);

#[derive(Default)]
pub struct SlowQuestions {
    count: u64,
    last_seen: Option<Instant>,
}

impl SlowQuestions {
    fn were_recent(&mut self, count: u64) -> bool {
        if count != self.count {
            self.count = count;
            self.last_seen = Some(Instant::now());
        }
        self.last_seen
            .is_some_and(|seen| seen.elapsed() < SLOW_RULES_ALERT)
    }
}

impl Reloader {
    pub(super) fn alerts(&mut self) -> Vec<Alert> {
        let mut alerts = self.runtime.alerts();
        if let Some(cause) = &self.status.settings_refusal {
            alerts.push(AlertKind::SettingsRefused.saying(messages::settings_refused(cause)));
        }
        if !self.status.pending_restart.is_empty() {
            let settings = self.status.pending_restart.join(", ");
            alerts.push(AlertKind::RestartPending.saying(messages::restart_pending(settings)));
        }
        if let Some(fault) = self.rules.keeper.as_ref().and_then(|keeper| keeper.fault()) {
            alerts.push(AlertKind::StateDir.saying(fault));
        }
        if let Some(review) = &self.rules.review
            && review.is_large_and_unchecked
            && Timestamp::now().duration_since(review.time) < LARGE_CHANGE_ALERT
        {
            alerts.push(AlertKind::LargeChange.saying(messages::large_change(
                &*review.revision,
                review.trial.summary(),
            )));
        }
        if log::is_stalled() {
            alerts.push(AlertKind::Log.saying(messages::log_stalled()));
        }
        if self
            .slow_questions
            .were_recent(self.engine.too_costly.load(Relaxed))
        {
            alerts.push(AlertKind::SlowRules.saying(messages::questions_left_alone()));
        }
        alerts
    }
}

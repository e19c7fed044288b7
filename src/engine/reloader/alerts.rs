//! Works out the alerts afresh from how each part stands, so that none can outlast its cause.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use jiff::{SignedDuration, Timestamp};

use super::Reloader;
use crate::bounds::open_files;
use crate::diagnostics::messages;
use crate::monitoring::{Alert, AlertKind, log};
use crate::rules::Snapshot;

/// How long an alert about something that is counted stands after the count last rose.
const COUNT_ALERT: Duration = Duration::from_secs(60);
/// How long the alert about a large change stands, unless another edit follows.
const LARGE_CHANGE_ALERT: SignedDuration = SignedDuration::from_hours(1);

#[derive(Default)]
pub struct WatchedCount {
    count: u64,
    last_seen: Option<Instant>,
}

impl WatchedCount {
    fn rose_lately(&mut self, count: u64) -> bool {
        if count != self.count {
            self.count = count;
            self.last_seen = Some(Instant::now());
        }
        self.last_seen
            .is_some_and(|seen| seen.elapsed() < COUNT_ALERT)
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
        if self
            .refused_connections
            .rose_lately(self.engine.metrics.connections_refused.get())
        {
            alerts.push(AlertKind::OpenFiles.saying(messages::out_of_files(open_files::limit())));
        }
        if let Some(fault) = self.engine.hand_over_fault.lock().clone() {
            alerts.push(AlertKind::HandOver.saying(fault));
        }
        if !self.rules.dirs_left_out.is_empty() {
            alerts.push(AlertKind::PartialRules.saying(messages::partial_rules(
                Snapshot::describe(&self.rules.dirs_left_out),
            )));
        }
        if log::is_stalled() {
            alerts.push(AlertKind::Log.saying(messages::log_stalled()));
        }
        if self
            .slow_questions
            .rose_lately(self.engine.too_costly.load(Relaxed))
        {
            alerts.push(AlertKind::SlowRules.saying(messages::questions_left_alone()));
        }
        if self
            .encoder_overloads
            .rose_lately(self.engine.encoder_overloads.load(Relaxed))
        {
            alerts.push(AlertKind::EncoderOverloaded.saying(messages::encoder_overloaded()));
        }
        alerts
    }
}

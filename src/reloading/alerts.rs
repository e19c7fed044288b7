//! Recomputes every alert from the current state of each component, so that none can outlast its cause.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::Service;
use super::service::SettingsStatus;
use crate::bounds::open_files;
use crate::diagnostics::{Message, messages};
use crate::monitoring::{Alert, AlertKind, log};

/// How long an alert on a counter stays active after the counter last rose.
const COUNT_ALERT: Duration = Duration::from_secs(60);

#[derive(Default)]
struct WatchedCount {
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

#[derive(Default)]
pub struct AlertCounters {
    slow_questions: WatchedCount,
    encoder_overloads: WatchedCount,
    refused_connections: WatchedCount,
    dropped_decisions: WatchedCount,
    missed_conversations: WatchedCount,
    refused_calls: WatchedCount,
    admitted_calls: WatchedCount,
}

impl AlertCounters {
    pub fn alerts(&mut self, service: &Service, status: &SettingsStatus) -> Vec<Alert> {
        let engine = &service.engine;
        let mut alerts = engine.runtime().alerts();
        if let Some(cause) = &status.refusal {
            alerts.push(AlertKind::SettingsRefused.saying(messages::settings_refused(cause)));
        }
        if !status.pending_restart.is_empty() {
            let settings = status.pending_restart.join(", ");
            alerts.push(AlertKind::RestartPending.saying(messages::restart_pending(settings)));
        }
        if let Some(cause) = self.store_fault(service) {
            let location = service.store.database.location();
            let mut message = messages::store_failing(location, cause);
            if service.rules_status().content.0.is_empty() && service.store.database.is_shared() {
                message = messages::no_revision_serves(message);
            }
            alerts.push(AlertKind::StateDir.saying(message));
        }
        if self
            .missed_conversations
            .rose_lately(engine.metrics.store_calls_missed())
        {
            alerts.push(AlertKind::History.saying(messages::conversations_missed()));
        }
        if let Some(lag) = service.replicas.load().lag.clone() {
            alerts.push(AlertKind::RevisionsDiffer.saying(lag));
        }
        if self.are_all_calls_refused(service, status) {
            alerts.push(AlertKind::CallsRefused.saying(messages::calls_refused()));
        }
        if self
            .refused_connections
            .rose_lately(engine.metrics.connections_refused.get())
        {
            alerts.push(AlertKind::OpenFiles.saying(messages::out_of_files(open_files::limit())));
        }
        if let Some(fault) = service.hand_over_fault.lock().clone() {
            alerts.push(AlertKind::HandOver.saying(fault));
        }
        if let Some(fault) = service.expiry_fault.lock().clone() {
            alerts.push(AlertKind::Expiry.saying(fault));
        }
        if let Some(fault) = service.labelling_fault.lock().clone() {
            alerts.push(AlertKind::Labelling.saying(fault));
        }
        if let Some(decline) = service.decline.lock().clone() {
            alerts.push(AlertKind::Quality.saying(decline));
        }
        if log::is_stalled() {
            alerts.push(AlertKind::Log.saying(messages::log_stalled()));
        }
        if self
            .slow_questions
            .rose_lately(engine.too_costly.load(Relaxed))
        {
            alerts.push(AlertKind::SlowRules.saying(messages::questions_left_alone()));
        }
        if self
            .encoder_overloads
            .rose_lately(engine.encoder_overloads.load(Relaxed))
        {
            alerts.push(AlertKind::EncoderOverloaded.saying(messages::encoder_overloaded()));
        }
        alerts
    }

    fn store_fault(&mut self, service: &Service) -> Option<Message> {
        let has_dropped = self
            .dropped_decisions
            .rose_lately(service.engine.metrics.dropped_decisions());
        let fault = service.store.database.fault().map(|fault| fault.cause());
        let stall = service
            .engine
            .recorder
            .is_stalled()
            .then(messages::store_does_not_answer);
        fault
            .or(stall)
            .or(has_dropped.then(messages::store_too_slow))
    }

    /// Whether recent calls were refused and none admitted. Calls from before the settings last changed are ignored.
    fn are_all_calls_refused(&mut self, service: &Service, status: &SettingsStatus) -> bool {
        let traffic_stats = &service.engine.traffic_stats;
        let admitted = traffic_stats.admitted_calls.load(Relaxed);
        if status.loaded_at != service.settings_status.load().loaded_at {
            self.refused_calls.last_seen = None;
            self.admitted_calls = WatchedCount {
                count: admitted,
                last_seen: None,
            };
        }
        let is_refusing = self
            .refused_calls
            .rose_lately(traffic_stats.refused_calls.load(Relaxed));
        !self.admitted_calls.rose_lately(admitted) && is_refusing
    }
}

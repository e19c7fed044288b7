//! Expires questions from the files outside the store: at startup, when the settings change, and every ten minutes.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::{PeriodicTask, Service};
use crate::diagnostics::{Message, messages};
use crate::retention;

const INTERVAL: Duration = Duration::from_secs(600);
const RETRY_INTERVAL: Duration = Duration::from_secs(5);

pub struct ExpiryTask {
    service: Arc<Service>,
    /// When the next run is due, and the `store.keep_days` and `log.decisions` of the last. A change runs it at once.
    next: Option<(Instant, u16, Option<PathBuf>)>,
}

impl ExpiryTask {
    pub fn new(service: Arc<Service>) -> Self {
        Self {
            service,
            next: None,
        }
    }
}

impl PeriodicTask for ExpiryTask {
    fn step(&mut self, read_again: bool) {
        let configuration = self.service.engine.runtime().configuration.clone();
        let settings = &configuration.settings;
        let (keep_days, log) = (settings.store.keep_days, &settings.log.decisions);
        let can_wait = self.next.as_ref().is_some_and(|(due, days, dir)| {
            Instant::now() < *due && (*days, dir) == (keep_days, log)
        });
        // Skip the run if the store is failing, which raises its own alert.
        if (can_wait && !read_again) || self.service.store.database.fault().is_some() {
            return;
        }
        let expired = retention::expire_files(&self.service.store, settings);
        let pause = match expired {
            Ok(true) => INTERVAL,
            Ok(false) | Err(_) => RETRY_INTERVAL,
        };
        self.next = Some((Instant::now() + pause, keep_days, log.clone()));
        *self.service.expiry_fault.lock() = expired
            .err()
            .map(|cause| messages::expiry_failing(Message::of_error(&cause)));
    }
}

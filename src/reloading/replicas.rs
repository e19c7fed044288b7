//! Reports this replica's revision through the store, and detects replicas that lag.

use std::collections::HashMap;
use std::os::unix::ffi::OsStrExt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use xxhash_rust::xxh3::xxh3_64;

use super::{PeriodicTask, Service};
use crate::diagnostics::{Message, messages};
use crate::store::{self, Replica};

const REPORT_INTERVAL: Duration = Duration::from_secs(1);

/// The replicas, as last read from the store.
#[derive(Default)]
pub struct Replicas {
    pub all: Vec<Replica>,
    /// Names the replicas that have served an outdated revision for longer than the grace period.
    pub lag: Option<Message>,
}

pub struct ReplicaReporter {
    service: Arc<Service>,
    /// This replica's last report, and when it was made.
    own: Option<(Replica, Instant)>,
    /// For each lagging replica's id, the revision that it serves and when it was first seen lagging.
    lagging: HashMap<String, (String, Instant)>,
}

impl ReplicaReporter {
    pub fn new(service: Arc<Service>) -> Self {
        Self {
            service,
            own: None,
            lagging: HashMap::new(),
        }
    }

    fn describe_self(&self) -> Replica {
        let runtime = self.service.engine.runtime();
        let host = rustix::system::uname()
            .nodename()
            .to_string_lossy()
            .into_owned();
        let state_dir = std::path::absolute(&runtime.settings().state.dir).unwrap_or_default();
        let place = [host.as_bytes(), state_dir.as_os_str().as_bytes()].concat();
        Replica {
            id: format!("{:012x}", xxh3_64(&place) >> 16),
            host,
            pid: std::process::id(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            revision: runtime.rules.revision.to_string(),
            silent_seconds: 0,
        }
    }

    fn report(&mut self, own: &Replica) -> store::Result<()> {
        let (all, newest) = self
            .service
            .store
            .database
            .write_in_background(|transaction| {
                transaction.report_replica(own)?;
                Ok((
                    transaction.replicas()?,
                    transaction.live_change_before(i64::MAX)?,
                ))
            })?;
        let lag = newest.and_then(|newest| self.lag(&all, &newest.revision));
        self.service.replicas.store(Arc::new(Replicas { all, lag }));
        Ok(())
    }

    fn lag(&mut self, all: &[Replica], revision: &str) -> Option<Message> {
        let grace = self
            .service
            .engine
            .runtime()
            .settings()
            .history
            .revision_grace_ms
            .get();
        let mut before = std::mem::take(&mut self.lagging);
        let mut overdue = Vec::new();
        for replica in all.iter().filter(|replica| replica.revision != revision) {
            let unchanged = before
                .remove(&replica.id)
                .filter(|(served, _)| *served == replica.revision);
            let since = unchanged.map_or_else(Instant::now, |(_, since)| since);
            self.lagging
                .insert(replica.id.clone(), (replica.revision.clone(), since));
            if since.elapsed() > grace {
                overdue.push(format!("{} ({})", replica.host, replica.revision));
            }
        }
        (!overdue.is_empty()).then(|| messages::revisions_differ(revision, overdue.join(", ")))
    }
}

impl PeriodicTask for ReplicaReporter {
    fn step(&mut self, _: bool) {
        let database = &self.service.store.database;
        if !database.is_shared() {
            return;
        }
        // Don't report while the store is failing: a write this small can succeed on a full disk, and clear the alert.
        if database.fault().is_some() {
            self.lagging.clear();
            return self.service.replicas.store(Arc::default());
        }
        let own = self.describe_self();
        let is_fresh =
            |(last, time): &(Replica, Instant)| *last == own && time.elapsed() < REPORT_INTERVAL;
        if !self.own.as_ref().is_some_and(is_fresh) && self.report(&own).is_ok() {
            self.own = Some((own, Instant::now()));
        }
    }
}

impl Drop for ReplicaReporter {
    fn drop(&mut self) {
        let database = &self.service.store.database;
        if let Some((own, _)) = self.own.as_ref().filter(|_| database.fault().is_none()) {
            // Deregister, or this replica stays listed for a few more minutes.
            _ = database.write_in_background(|transaction| transaction.remove_replica(own));
        }
    }
}

//! Hot-reloads the settings after an edit to them, or to a file that they name.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow, bail, ensure};
use jiff::Timestamp;
use tracing::info;
use xxhash_rust::xxh3::xxh3_64;

use super::alerts::AlertCounters;
use super::service::{RulesState, SettingsStatus};
use super::upstream_check::UpstreamCheck;
use super::watch::{Content, Reading, Wake, Watched};
use super::{PeriodicTask, Service, check_listeners};
use crate::bounds::{BlockingTask, Heartbeat, STALL_TIMEOUT};
use crate::diagnostics::{Diagnostics, Message, messages};
use crate::engine::Runtime;
use crate::monitoring::{announce, log};
use crate::rules::Snapshot;
use crate::settings::{Configuration, Purpose, Settings, Sources};
use crate::store::HistoryVersion;

/// How long settings that affect the rules wait for a change that is being judged.
const MAX_WAIT: Duration = Duration::from_secs(10);

/// The settings as they are on disk, or why they can't be read.
type Saved = Result<Configuration, String>;

impl Content for Saved {
    fn fingerprint(&self) -> u64 {
        match self {
            Ok(configuration) => configuration.fingerprint(),
            Err(cause) => xxh3_64(cause.as_bytes()),
        }
    }
}

pub struct SettingsFiles {
    file: Option<String>,
    watched: Watched<Saved>,
    reading: Reading<Saved>,
}

impl SettingsFiles {
    /// Polls, without file system events: the files are few and small, and certificates can be anywhere and are often
    /// replaced through symlinks.
    pub fn start(
        mut sources: Sources,
        purpose: Purpose,
        wake: Wake,
    ) -> Result<(Self, Configuration)> {
        let file = sources.file.as_ref().map(|path| path.display().to_string());
        let read = move |_: &Heartbeat| -> Saved {
            Configuration::read(&mut sources, purpose).map_err(|error| format!("{error:#}"))
        };
        let watched = Watched::start(Vec::new(), wake, read)?;
        let this = Self {
            file,
            reading: watched.latest(),
            watched,
        };
        let configuration = this.configuration()?;
        Ok((this, configuration))
    }

    /// Takes the latest reading, and returns whether it differs from the previous one.
    fn has_changed(&mut self) -> bool {
        let before = std::mem::replace(&mut self.reading, self.watched.latest());
        !before.is_same_as(&self.reading)
    }

    fn configuration(&self) -> Result<Configuration> {
        let Reading::Settled(saved) = &self.reading else {
            let cause = messages::no_answer_from_disk(STALL_TIMEOUT.as_secs());
            bail!("the settings, or a file that they name: {cause}");
        };
        Saved::clone(saved).map_err(|cause| anyhow!(cause))
    }
}

pub struct SettingsReloader {
    service: Arc<Service>,
    files: SettingsFiles,
    status: SettingsStatus,
    /// Whether an operator forced this reload. That confirms it, even if it drops a safeguard or a healthy upstream.
    is_asked_for: bool,
    upstream_trial: Option<UpstreamCheck>,
    /// The history's version at the last attempt. Refused settings are retried when it changes.
    tried_at: Option<HistoryVersion>,
    watches: AlertCounters,
}

impl PeriodicTask for SettingsReloader {
    fn step(&mut self, read_again: bool) {
        if read_again {
            self.service.engine.runtime().reopen_logs();
            self.is_asked_for = true;
            self.files.watched.read_again();
        }
        let has_changed = self.files.has_changed();
        let has_healthy_upstream = self
            .upstream_trial
            .as_mut()
            .is_some_and(|trial| trial.fault().is_none());
        let may_fit_now =
            self.status.refusal.is_some() && self.service.rules_status().version != self.tried_at;
        if has_changed || has_healthy_upstream || may_fit_now {
            let is_asked_for = has_changed && std::mem::take(&mut self.is_asked_for);
            let applied = catch_unwind(AssertUnwindSafe(|| self.apply(is_asked_for)));
            let applied = applied.unwrap_or_else(|_| Err(messages::loading_crashed().into()));
            self.service
                .engine
                .metrics
                .settings_reloaded(applied.is_ok());
            self.status.refusal = applied.err().map(|error| format!("{error:#}"));
            self.tried_at = self.service.rules_status().version;
        }
        self.publish_status();
        self.service.engine.free_retired_runtimes();
    }
}

impl SettingsReloader {
    pub fn new(service: Arc<Service>, files: SettingsFiles) -> Self {
        let mut this = Self {
            status: SettingsStatus {
                file: files.file.clone(),
                loaded_at: Timestamp::now(),
                ..SettingsStatus::default()
            },
            service,
            files,
            is_asked_for: false,
            upstream_trial: None,
            tried_at: None,
            watches: AlertCounters::default(),
        };
        this.publish_status();
        this
    }

    /// Applies the settings on disk, all or nothing.
    fn apply(&mut self, is_asked_for: bool) -> Result<()> {
        let trial = self.upstream_trial.take();
        let mut configuration = self.files.configuration()?;
        let engine = self.service.engine.clone();
        let running = engine.runtime();
        let dropped = configuration.dropped_from(&running.configuration);
        ensure!(
            is_asked_for || dropped.is_empty(),
            messages::settings_dropped(dropped.join(", "))
        );

        let build = |configuration: Configuration| {
            check_listeners(&configuration)?;
            Runtime::build(
                configuration,
                running.rules.clone(),
                Some(&running),
                &engine.metrics,
            )
        };
        let as_saved = configuration.clone();
        let pending = configuration.keep_fixed_settings_of(&running.configuration);
        if !pending.is_empty() {
            // Also validate the settings as saved, since the pending restart will use them.
            build(as_saved)?;
        }
        let next = build(configuration)?;
        if !is_asked_for && UpstreamCheck::is_needed(&running, &next)? {
            let trial = trial.filter(|trial| trial.settings == next.settings().gateway);
            let mut trial = trial.map_or_else(|| UpstreamCheck::start(&next), Ok)?;
            if let Some(cause) = trial.fault().cloned() {
                self.upstream_trial = Some(trial);
                bail!(messages::no_new_upstream_is_healthy(cause));
            }
        }

        let take_effect = || -> Result<()> {
            next.start()?;
            log::configure(&next.settings().log);
            engine.replace_runtime(|current| next.with_rules(&current.rules));
            Ok(())
        };
        if next.settings().rule_options() == running.settings().rule_options() {
            take_effect()?;
        } else {
            self.service.update_and_swap(MAX_WAIT, |state| {
                let done = compile_under(next.settings(), state).and_then(|()| take_effect());
                state.revisions.configure(engine.runtime().settings());
                done
            })??;
        }
        self.status.pending_restart = pending;
        self.status.loaded_at = Timestamp::now();
        info!("settings loaded");
        Ok(())
    }

    fn publish_status(&mut self) {
        let runtime = self.service.engine.runtime();
        let metrics = &self.service.engine.metrics;
        for (listener, identity) in [
            ("server", &runtime.identity),
            ("admin", &runtime.admin_identity),
        ] {
            if let Some(identity) = identity {
                metrics.certificate_expires(listener, identity.expires);
            }
        }
        let alerts = self.watches.alerts(&self.service, &self.status);
        announce(&self.status.alerts, &alerts, metrics);
        self.status.alerts = alerts;
        if **self.service.settings_status.load() != self.status {
            // Flush first, so that anyone who sees the new status finds its cause in the log.
            log::flush();
            self.service
                .settings_status
                .store(Arc::new(self.status.clone()));
        }
    }
}

/// Compiles the live rules under new settings. If that fails, proposes the files, which may have been edited to match.
fn compile_under(settings: &Settings, state: &mut RulesState) -> Result<()> {
    let revisions = &mut state.revisions;
    revisions.configure(settings);
    if revisions.rules().is_err() {
        let dirs = settings.rules.dir.clone();
        let on_disk = BlockingTask::default().run(STALL_TIMEOUT, move || {
            Snapshot::take(&dirs, &Heartbeat::default())
        });
        if let Some(on_disk) = on_disk.filter(|on_disk| on_disk.diagnostics.errors() == 0) {
            revisions.propose_files(&on_disk)?;
        }
    }
    let refused = |faults: &Diagnostics| {
        messages::rules_refused(Message::new(|language| faults.to_text(language)))
    };
    Ok(revisions.rules().map(drop).map_err(refused)?)
}

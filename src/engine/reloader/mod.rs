//! Builds the first runtime, and a new one after each edit to the settings or the rules.
//!
//! One thread does this, so edits apply in order. It reads no file of the site's itself: it takes
//! the latest reading from each [`Watched`], and so can report one that hangs.

mod alerts;
mod rules;
mod settings;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use tracing::info;

use self::alerts::WatchedCount;
use self::rules::{RuleFiles, RulesLoading};
use self::settings::SettingsFiles;
use super::{Engine, Live, Review, Runtime};
use crate::bounds::STALL_TIMEOUT;
use crate::diagnostics::{Diagnostic, Diagnostics, codes, messages};
use crate::monitoring::{Alert, Metrics, log};
use crate::revisions::Wake;
use crate::settings::{Purpose, Sources};

/// How often alerts are worked out, when no edit wakes the thread sooner.
const TICK: Duration = Duration::from_millis(500);
/// How long a start or a stop waits for `state.dir`, if it is slow but working.
const KEEP_TIMEOUT: Duration = Duration::from_secs(5);

/// How the runtime that serves stands to the files on disk.
#[derive(Clone)]
pub struct Status {
    /// Why the rules on disk aren't the ones that are serving.
    pub rules_refusal: Option<Diagnostics>,
    /// Whether the rules came from `state.dir`.
    pub is_restored: bool,
    /// Whether they are those of only some of the directories.
    pub is_partial: bool,
    /// Of the last edit that loaded, whether it went live or is held.
    pub review: Option<Arc<Review>>,
    pub settings_file: Option<String>,
    pub settings_loaded_at: Timestamp,
    /// Why the settings on disk aren't the ones that are serving.
    pub settings_refusal: Option<String>,
    /// The settings that have changed on disk, but take a restart.
    pub pending_restart: Vec<&'static str>,
    pub alerts: Vec<Alert>,
}

/// Edits load for as long as this is kept.
pub struct Reloads {
    commands: Sender<Command>,
    wake: Wake,
}

enum Command {
    ReadAgain,
    /// The sender is dropped when the thread has finished.
    Finish(Sender<()>),
}

impl Reloads {
    /// Loads the settings and the rules now, even if they haven't changed.
    pub fn read_again(&self) {
        self.send(Command::ReadAgain);
    }

    /// Waits, but not for long, until the rules that serve are in `state.dir`.
    pub fn finish(&self) {
        let (running, finished) = mpsc::channel();
        self.send(Command::Finish(running));
        _ = finished.recv_timeout(KEEP_TIMEOUT);
    }

    fn send(&self, command: Command) {
        // This fails only after `finish`.
        _ = self.commands.send(command);
        self.wake.send();
    }
}

impl Engine {
    /// Fails with [`Diagnostics`] if it is the rules that are at fault.
    pub fn start(sources: Sources, purpose: Purpose) -> Result<(Arc<Self>, Reloads)> {
        let (wake, woken) = Wake::channel();
        let reloader = Reloader::new(sources, purpose, wake.clone())?;
        let engine = reloader.engine.clone();
        let (commands, received) = mpsc::channel();
        let thread = std::thread::Builder::new().name("reload".into());
        thread.spawn(move || reloader.run(&woken, &received))?;
        Ok((engine, Reloads { commands, wake }))
    }
}

struct Reloader {
    engine: Arc<Engine>,
    /// These two become the engine's at each `publish`.
    runtime: Arc<Runtime>,
    status: Status,
    settings: SettingsFiles,
    rules: RulesLoading,
    /// The rules directories that refused settings name, if they are other ones. An edit there may
    /// be all that those settings need.
    wanted_rules: Option<RuleFiles>,
    /// Runtimes that requests may still use. Freeing large rules takes too long for a traffic
    /// thread, so this thread lets go of them last.
    retired: Vec<Arc<Runtime>>,
    slow_questions: WatchedCount,
    encoder_overloads: WatchedCount,
    refused_connections: WatchedCount,
    wake: Wake,
}

impl Reloader {
    fn new(sources: Sources, purpose: Purpose, wake: Wake) -> Result<Self> {
        let settings_file = sources.file.as_ref().map(|path| path.display().to_string());
        let (settings, configuration) = SettingsFiles::start(sources, purpose, wake.clone())?;
        log::configure(&configuration.settings.log);

        let metrics = Arc::new(Metrics::default());
        let (rules, refusal) = RulesLoading::start(&configuration.settings, wake.clone())?;
        let runtime = Arc::new(Runtime::build(
            configuration,
            rules.serving.rules.clone(),
            None,
            &metrics,
        )?);
        runtime.start()?;
        let status = Status {
            is_restored: refusal.is_some(),
            rules_refusal: refusal,
            review: None,
            is_partial: false,
            settings_file,
            settings_loaded_at: Timestamp::now(),
            settings_refusal: None,
            pending_restart: Vec::new(),
            alerts: Vec::new(),
        };
        let live = Live {
            runtime: runtime.clone(),
            status: status.clone(),
        };
        let mut this = Self {
            engine: Arc::new(Engine::new(live, metrics, &rules.guard)),
            runtime,
            status,
            settings,
            rules,
            wanted_rules: None,
            retired: Vec::new(),
            slow_questions: WatchedCount::default(),
            encoder_overloads: WatchedCount::default(),
            refused_connections: WatchedCount::default(),
            wake,
        };
        if !this.status.is_restored {
            this.rules.accept(KEEP_TIMEOUT);
        }
        this.publish();
        Ok(this)
    }

    fn run(mut self, woken: &Receiver<()>, commands: &Receiver<Command>) {
        while woken.recv_timeout(TICK) != Err(RecvTimeoutError::Disconnected) {
            match commands.try_recv() {
                Ok(Command::ReadAgain) => {
                    info!("reading the settings and the rules again");
                    self.runtime.reopen_logs();
                    self.settings.read_again();
                    self.rules.files.read_again();
                    self.wake.send();
                }
                Ok(Command::Finish(_running)) => {
                    self.rules.guard.save_at_stop(self.runtime.settings());
                    return self.rules.wait_until_kept(KEEP_TIMEOUT);
                }
                Err(mpsc::TryRecvError::Disconnected) => return,
                Err(mpsc::TryRecvError::Empty) => {}
            }
            self.step();
        }
    }

    fn step(&mut self) {
        let has_new_rules = self.rules.files.has_changed() || self.is_held_edit_approved();
        if has_new_rules {
            self.reload_rules();
            self.publish();
        }
        let has_new_wanted_rules = self
            .wanted_rules
            .as_mut()
            .is_some_and(RuleFiles::has_changed);
        let is_worth_retrying =
            self.status.settings_refusal.is_some() && (has_new_rules || has_new_wanted_rules);
        if self.settings.has_changed() || is_worth_retrying {
            let max_change = self.runtime.settings().rules.max_change;
            self.reload_settings();
            if self.rules.held().is_some() && self.runtime.settings().rules.max_change != max_change
            {
                self.reload_rules();
            }
            self.publish();
        }
        if self.alerts() != self.status.alerts {
            self.publish();
        }
        self.rules.guard.save_now_and_then(self.runtime.settings());
        self.retired
            .retain(|runtime| Arc::strong_count(runtime) > 1);
    }

    fn replace_runtime(&mut self, runtime: Runtime) {
        let old = std::mem::replace(&mut self.runtime, Arc::new(runtime));
        self.retired.push(old);
    }

    fn publish(&mut self) {
        let alerts = self.alerts();
        let metrics = &self.engine.metrics;
        crate::monitoring::announce(&self.status.alerts, &alerts, metrics);
        self.status.alerts = alerts;
        metrics.serving(
            &self.runtime.rules.revision,
            self.status.rules_refusal.is_some(),
        );
        self.runtime.history.announce(&self.runtime.rules.revision);
        metrics.held.set(self.rules.held().is_some().into());
        self.status.is_partial = !self.rules.dirs_left_out.is_empty();
        self.status.review = self.rules.review.clone().map(Arc::new);
        if let Some(Review { trial, .. }) = &self.rules.review {
            let changes = trial
                .changes
                .iter()
                .map(|((from, to), count)| (from.name(), to.name(), *count));
            metrics.edit_tried(trial.questions, trial.share(), changes);
        }
        for (listener, identity) in [
            ("server", &self.runtime.identity),
            ("admin", &self.runtime.admin_identity),
        ] {
            if let Some(identity) = identity {
                metrics.certificate_expires(listener, identity.expires);
            }
        }
        // Whoever sees the new status should find its cause in the log.
        log::flush();
        let live = Live {
            runtime: self.runtime.clone(),
            status: self.status.clone(),
        };
        self.engine.live.store(Arc::new(live));
    }
}

fn stalled(file: &str) -> Diagnostic {
    let message = messages::no_answer_from_disk(STALL_TIMEOUT.as_secs());
    Diagnostic::in_file(codes::UNREADABLE, file, message).help(messages::check_the_mount())
}

/// A parser that panics on a damaged file mustn't end all later reloads.
fn unless_it_panics<T>(load: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(load)).ok()
}

//! Proposes the operators' saves as changes, and picks up the changes that other processes have stored.

use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use anyhow::Result;
use tracing::{error, info, warn};

use super::service::RulesState;
use super::watch::{self, Reading, Wake, Watched};
use super::{PeriodicTask, Service, TICK};
use crate::bounds::{BlockingTask, Heartbeat, STALL_TIMEOUT};
use crate::diagnostics::{Diagnostic, codes, messages};
use crate::engine::{Engine, LogReader};
use crate::migration;
use crate::revisions::{self, Content, Revisions, Verdict, compile, last_good};
use crate::rules::{Loader, Options, RuleSet, Snapshot, is_shipped_dir};
use crate::settings::Settings;
use crate::store::Store;

/// How long startup waits for the store to open, before serving without it.
const OPEN_TIMEOUT: Duration = Duration::from_secs(15);
/// A rule file that decides nothing, so that every question keeps the user's pick.
const IDLE_RULE: &str = "@# The store can't be read yet.\n";
const RETRY_INTERVAL: Duration = Duration::from_secs(1);

impl watch::Content for Snapshot {
    fn fingerprint(&self) -> u64 {
        Snapshot::fingerprint(self)
    }
}

/// The watched rules directories, and their latest snapshot.
struct RuleFiles {
    dirs: Vec<PathBuf>,
    watched: Watched<Snapshot>,
    reading: Reading<Snapshot>,
    wake: Wake,
}

impl RuleFiles {
    fn start(dirs: &[PathBuf], wake: Wake) -> std::io::Result<Self> {
        if dirs.is_empty() {
            info!("no rules directory is named, so the shipped rules built into the binary serve");
        }
        let to_read = dirs.to_vec();
        let read = move |heartbeat: &Heartbeat| Snapshot::take(&to_read, heartbeat);
        let on_disk = dirs.iter().filter(|dir| !is_shipped_dir(dir));
        let watched = Watched::start(on_disk.cloned().collect(), wake.clone(), read)?;
        Ok(Self {
            dirs: dirs.to_vec(),
            reading: watched.latest(),
            watched,
            wake,
        })
    }

    /// Takes the latest reading, and returns whether it differs from the previous one.
    fn has_changed(&mut self) -> bool {
        let before = std::mem::replace(&mut self.reading, self.watched.latest());
        !before.is_same_as(&self.reading)
    }

    fn snapshot(&self) -> Arc<Snapshot> {
        if let Reading::Settled(snapshot) = &self.reading {
            return snapshot.clone();
        }
        let message = messages::no_answer_from_disk(STALL_TIMEOUT.as_secs());
        let stalled =
            Diagnostic::in_file(codes::UNREADABLE, &Snapshot::describe(&self.dirs), message);
        let mut snapshot = Snapshot::default();
        snapshot
            .diagnostics
            .push(stalled.help(messages::check_the_mount()));
        Arc::new(snapshot)
    }
}

/// The rules' state during startup, before there is an engine.
pub struct Start {
    files: RuleFiles,
    revisions: Revisions,
    options: Options,
    has_store: bool,
    is_shared: bool,
}

impl Start {
    pub fn new(store: &Arc<Store>, settings: &Settings, wake: Wake) -> Result<Self> {
        let files = RuleFiles::start(&settings.rules.dir, wake)?;
        let mut revisions = Revisions::new(store.clone(), settings);
        let opening = store.clone();
        let mut has_store = BlockingTask::default()
            .run(OPEN_TIMEOUT, move || opening.read(|_| Ok(())).is_ok())
            == Some(true);
        if has_store {
            match migration::start_history(store, settings, &files.snapshot()) {
                Ok(started) => has_store = started.map(|()| revisions.catch_up().is_ok())?,
                Err(_) => has_store = false,
            }
        }
        let dir = settings.state.dir.clone();
        if !has_store
            && let Some(content) = BlockingTask::default()
                .run(STALL_TIMEOUT, move || last_good::read(&dir))
                .flatten()
        {
            warn!("the store can't be read, so the last good revision in state.dir serves");
            revisions.assume(content);
        }
        Ok(Self {
            files,
            revisions,
            options: settings.rule_options(),
            has_store,
            is_shared: store.database.is_shared(),
        })
    }

    pub fn first_rules(&mut self) -> Result<Arc<RuleSet>> {
        let on_disk = self.files.snapshot();
        if self.revisions.content().0.is_empty() {
            // Don't serve the files: with the shared store unreadable, we can't know if they were held or reverted.
            if self.is_shared {
                let idle = (0, "waiting-for-the-store.rule".to_owned(), IDLE_RULE.into());
                return Ok(compile(
                    &mut Loader::default(),
                    &Snapshot::assemble(&[], [idle], Vec::new()),
                    &self.options,
                )?);
            }
            // No revision has ever been live here, and none can be stored yet, so serve the files directly.
            return Ok(compile(&mut Loader::default(), &on_disk, &self.options)?);
        }
        // The live revision doesn't compile. The settings and files may have changed together while no server ran.
        if self.revisions.rules().is_err() && self.has_store && on_disk.diagnostics.errors() == 0 {
            self.revisions.propose_files(&on_disk)?;
            if let (Err(_), Some(faults)) = (self.revisions.rules(), self.revisions.disk_fault()?) {
                return Err(faults.into());
            }
        }
        Ok(self.revisions.rules().map_err(Clone::clone)?.clone())
    }
}

pub struct RuleReloader {
    pub service: Arc<Service>,
    files: RuleFiles,
    /// The options and live content at the last proposal. `None` while the files have yet to be proposed.
    proposed: Option<(Options, Weak<Content>)>,
    /// When the store last failed.
    failed_at: Option<Instant>,
    /// The name of the revision that is saved as the last good one.
    saved: Option<Arc<str>>,
    has_proposed: bool,
    log_reader: Option<LogReader>,
}

impl RuleReloader {
    /// Judges any files saved while no server ran, like any other change, before the first question is served.
    pub fn new(start: Start, engine: Arc<Engine>, store: Arc<Store>) -> Self {
        let mut this = Self {
            service: Arc::new(Service::new(engine, store, start.revisions)),
            files: start.files,
            proposed: None,
            failed_at: None,
            saved: None,
            has_proposed: false,
            log_reader: Some(LogReader::default()),
        };
        _ = this
            .service
            .clone()
            .update_and_swap(TICK, |state| start.has_store && this.follow(state).is_ok());
        if start.has_store {
            this.save_last_good();
        }
        this
    }

    fn follow(&mut self, state: &mut RulesState) -> revisions::Result<()> {
        let runtime = self.service.engine.runtime();
        let settings = runtime.settings();
        let on_disk = self.files.snapshot();
        if state.revisions.version().is_none()
            && let Err(faults) = migration::start_history(&self.service.store, settings, &on_disk)?
        {
            return Err(revisions::Error::Invalid(messages::rules_refused(
                faults.to_string(),
            )));
        }
        state.revisions.catch_up()?;

        // Retry a refused save when the settings or the live revision change, since it may pass now.
        let options = settings.rule_options();
        let is_settled = self
            .proposed
            .as_ref()
            .is_some_and(|(earlier_options, content)| {
                let has_same_content =
                    std::ptr::eq(content.as_ptr(), Arc::as_ptr(state.revisions.content()));
                *earlier_options == options
                    && (has_same_content || !state.revisions.has_refused_saves())
            });
        if is_settled || self.files.dirs != options.dirs {
            return Ok(());
        }
        state.scan = on_disk.diagnostics.clone();
        state.is_status_stale = true;
        let mut is_accepted = state.scan.errors() == 0;
        if is_accepted {
            revisions::note_servers_dirs(&self.service.store, settings)?;
            self.service.flush_questions();
            let verdict = state
                .revisions
                .propose_files(&on_disk)?
                .map(|judgement| judgement.verdict);
            is_accepted = verdict.map_or(!state.revisions.has_refused_saves(), |verdict| {
                matches!(verdict, Verdict::Live)
            });
        } else {
            error!(
                "the files can't be read, so the last good rules serve on\n{}",
                state.scan
            );
        }
        if std::mem::replace(&mut self.has_proposed, true) {
            self.service.engine.metrics.rules_reloaded(is_accepted);
        } else if let Some(faults) = state.revisions.disk_fault()? {
            error!(
                "the files are broken or held, so the last good rules in the store serve\n{faults}"
            );
        }
        self.proposed = Some((options, Arc::downgrade(state.revisions.content())));
        Ok(())
    }

    fn save_last_good(&mut self) {
        let status = self.service.rules_status();
        let revision = &status.rules.revision;
        if status.version.is_none() || self.saved.as_ref() == Some(revision) {
            return;
        }
        let dir = self.service.engine.runtime().settings().state.dir.clone();
        match last_good::write(&dir, revision, &status.content) {
            Ok(()) => self.saved = Some(revision.clone()),
            Err(cause) if self.failed_at.replace(Instant::now()).is_none() => {
                warn!(
                    "the revision that serves can't be copied to state.dir; this is being retried: {cause:#}"
                );
            }
            Err(_) => {}
        }
    }

    /// Imports one batch of the old decision logs, so that saves are still handled between batches.
    fn import_logs(&mut self) -> revisions::Result<()> {
        let Some(reader) = &mut self.log_reader else {
            return Ok(());
        };
        if migration::import_logs(
            &self.service.store,
            self.service.engine.runtime().settings(),
            reader,
        )? {
            self.files.wake.send();
        } else {
            self.log_reader = None;
        }
        Ok(())
    }
}

impl PeriodicTask for RuleReloader {
    fn step(&mut self, read_again: bool) {
        let dirs = self.service.engine.runtime().settings().rules.dir.clone();
        if read_again {
            self.files.watched.read_again();
        }
        if dirs != self.files.dirs
            && let Ok(files) = RuleFiles::start(&dirs, self.files.wake.clone())
        {
            self.files = files;
        }
        if self.files.has_changed() {
            self.proposed = None;
        }
        if self
            .failed_at
            .is_some_and(|time| time.elapsed() < RETRY_INTERVAL)
        {
            return;
        }
        // If another caller holds the lock, skip this step: that caller catches up with the store itself.
        let Ok(followed) = self
            .service
            .clone()
            .update_and_swap(TICK, |state| self.follow(state))
        else {
            return;
        };
        // The store's own alert reports the cause.
        if followed.and_then(|()| self.import_logs()).is_err() {
            self.failed_at = Some(Instant::now());
        }
        self.save_last_good();
    }
}

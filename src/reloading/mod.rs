//! Starts the engine, and hot-reloads it as the settings, the rule files and the store change.
//!
//! One thread follows the [`settings`] and computes the [`alerts`]. Another follows the [`rule_files`] and the store.
//! Both take the site's files from a [`watch`] thread, so they can report a read that hangs. A third thread runs the
//! [`expiry`] of files, and a fourth reports to the other [`replicas`].

mod alerts;
mod events;
mod expiry;
mod listeners;
mod replicas;
mod rule_files;
mod service;
mod settings;
mod upstream_check;
mod watch;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use anyhow::Result;
use tracing::info;

use self::expiry::ExpiryTask;
pub use self::listeners::check_listeners;
use self::replicas::ReplicaReporter;
use self::rule_files::RuleReloader;
pub use self::service::{ListedChange, RulesStatus, Service};
use self::settings::{SettingsFiles, SettingsReloader};
use self::watch::Wake;
use crate::engine::{Engine, Runtime};
use crate::migration;
use crate::monitoring::{Metrics, log};
use crate::settings::{Purpose, Sources};

/// How often each thread polls, unless an edit wakes it sooner.
const TICK: Duration = Duration::from_millis(250);
/// How long a shutdown waits for a change that is being stored.
const FINISH_TIMEOUT: Duration = Duration::from_secs(5);

/// The handle of the background threads. They run until it is dropped.
pub struct BackgroundThreads {
    threads: Vec<Arc<Signals>>,
    /// Each thread holds a clone of this sender. Ours is dropped when they are told to stop.
    running: parking_lot::Mutex<Option<mpsc::Sender<()>>>,
    /// Disconnects once all the threads have ended.
    ended: parking_lot::Mutex<Receiver<()>>,
}

struct Signals {
    wake: Wake,
    read_again: AtomicBool,
    stop: AtomicBool,
}

/// The periodic task of one background thread.
pub trait PeriodicTask: Send + 'static {
    /// Runs once. `read_again` means that an operator has forced a reload, even of unchanged files.
    fn step(&mut self, read_again: bool);
}

impl Service {
    /// Starts the engine and the background threads. Bad rules fail with
    /// [`Diagnostics`](crate::diagnostics::Diagnostics).
    pub fn start(sources: Sources, purpose: Purpose) -> Result<(Arc<Self>, BackgroundThreads)> {
        let [
            (settings_wake, settings_woken),
            (rules_wake, rules_woken),
            (expiry_wake, expiry_woken),
            (replicas_wake, replicas_woken),
        ] = [(); 4].map(|()| Wake::channel());
        let (settings_files, configuration) =
            SettingsFiles::start(sources, purpose, settings_wake.clone())?;
        log::configure(&configuration.settings.log);
        let store = Arc::new(migration::open_store(&configuration.settings));
        let mut rules =
            rule_files::Start::new(&store, &configuration.settings, rules_wake.clone())?;
        check_listeners(&configuration)?;

        let metrics = Arc::new(Metrics::default());
        let runtime = Runtime::build(configuration, rules.first_rules()?, None, &metrics)?;
        let engine = Arc::new(Engine::start(runtime, store.clone(), metrics)?);
        let rules = RuleReloader::new(rules, engine, store);
        let service = rules.service.clone();
        let settings = SettingsReloader::new(service.clone(), settings_files);

        let (running, ended) = mpsc::channel();
        let threads = vec![
            follow(
                "reload",
                settings,
                settings_wake,
                settings_woken,
                running.clone(),
            )?,
            follow(
                "expiry",
                ExpiryTask::new(service.clone()),
                expiry_wake,
                expiry_woken,
                running.clone(),
            )?,
            follow(
                "replicas",
                ReplicaReporter::new(service.clone()),
                replicas_wake,
                replicas_woken,
                running.clone(),
            )?,
            follow("revisions", rules, rules_wake, rules_woken, running.clone())?,
        ];
        Ok((
            service,
            BackgroundThreads {
                threads,
                running: Some(running).into(),
                ended: ended.into(),
            },
        ))
    }
}

fn follow(
    name: &str,
    mut task: impl PeriodicTask,
    wake: Wake,
    woken: Receiver<()>,
    running: mpsc::Sender<()>,
) -> std::io::Result<Arc<Signals>> {
    let signals = Arc::new(Signals {
        wake,
        read_again: false.into(),
        stop: false.into(),
    });
    let received = signals.clone();
    std::thread::Builder::new()
        .name(name.into())
        .spawn(move || {
            let _running = running;
            while !received.stop.load(SeqCst) {
                task.step(received.read_again.swap(false, SeqCst));
                _ = woken.recv_timeout(TICK);
            }
            // Drop it before `_running`, so that a shutdown waits for its cleanup.
            drop(task);
        })?;
    Ok(signals)
}

impl BackgroundThreads {
    /// Runs another task on its own thread, which stops with the others.
    pub fn add(&mut self, name: &str, task: impl PeriodicTask) -> std::io::Result<()> {
        if let Some(running) = self.running.get_mut().clone() {
            let (wake, woken) = Wake::channel();
            self.threads.push(follow(name, task, wake, woken, running)?);
        }
        Ok(())
    }

    /// Loads the settings and the rules now, even if they haven't changed.
    pub fn read_again(&self) {
        info!("reading the settings and the rules again");
        self.signal(|signals| &signals.read_again);
    }

    /// Stops the threads, and waits up to [`FINISH_TIMEOUT`] for them.
    pub fn finish(&self) {
        self.signal(|signals| &signals.stop);
        self.running.lock().take();
        _ = self.ended.lock().recv_timeout(FINISH_TIMEOUT);
    }

    fn signal(&self, flag: impl Fn(&Signals) -> &AtomicBool) {
        for signals in &self.threads {
            flag(signals).store(true, SeqCst);
            signals.wake.send();
        }
    }
}

impl Drop for BackgroundThreads {
    fn drop(&mut self) {
        self.signal(|signals| &signals.stop);
    }
}

//! Starts the engine, and keeps it in step with the settings, the rule files and the store.
//!
//! One thread follows the [`settings`] and works out the [`alerts`]. Another follows the [`rule_files`] and the
//! store. Neither reads a file of the site's itself: each takes the latest reading from a [`watch`], and so can
//! report one that hangs. A third sees to the [`expiry`] of files, and a fourth reports to the other [`replicas`].

mod alerts;
mod events;
mod expiry;
mod listeners;
mod replicas;
mod rule_files;
mod service;
mod settings;
mod upstream_trial;
mod watch;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use anyhow::Result;
use tracing::info;

use self::expiry::ExpiryFollower;
pub use self::listeners::check_listeners;
use self::replicas::ReplicaFollower;
use self::rule_files::RuleFollower;
pub use self::service::{ListedChange, RulesStatus, Service};
use self::settings::{SettingsFiles, SettingsFollower};
use self::watch::Wake;
use crate::engine::{Engine, Runtime};
use crate::migration;
use crate::monitoring::{Metrics, log};
use crate::settings::{Purpose, Sources};

/// How often each thread looks, when no edit wakes it sooner.
const TICK: Duration = Duration::from_millis(250);
/// How long a stop waits for a change that is being stored.
const FINISH_TIMEOUT: Duration = Duration::from_secs(5);

/// Edits load for as long as this is kept.
pub struct Reloads {
    threads: Vec<Arc<Signals>>,
    /// Each thread holds a copy. This one goes when they are told to end.
    running: parking_lot::Mutex<Option<mpsc::Sender<()>>>,
    /// Disconnected once all have ended.
    ended: parking_lot::Mutex<Receiver<()>>,
}

struct Signals {
    wake: Wake,
    read_again: AtomicBool,
    stop: AtomicBool,
}

/// What one of the threads does.
pub trait Follower: Send + 'static {
    /// With `read_again`, an operator has asked for the files to load even if they haven't changed.
    fn step(&mut self, read_again: bool);
}

impl Service {
    /// Fails with [`Diagnostics`](crate::diagnostics::Diagnostics) if it is the rules that are at fault.
    pub fn start(sources: Sources, purpose: Purpose) -> Result<(Arc<Self>, Reloads)> {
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
        let rules = RuleFollower::new(rules, engine, store);
        let service = rules.service.clone();
        let settings = SettingsFollower::new(service.clone(), settings_files);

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
                ExpiryFollower::new(service.clone()),
                expiry_wake,
                expiry_woken,
                running.clone(),
            )?,
            follow(
                "replicas",
                ReplicaFollower::new(service.clone()),
                replicas_wake,
                replicas_woken,
                running.clone(),
            )?,
            follow("revisions", rules, rules_wake, rules_woken, running.clone())?,
        ];
        Ok((
            service,
            Reloads {
                threads,
                running: Some(running).into(),
                ended: ended.into(),
            },
        ))
    }
}

fn follow(
    name: &str,
    mut follower: impl Follower,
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
                follower.step(received.read_again.swap(false, SeqCst));
                _ = woken.recv_timeout(TICK);
            }
            // While it still counts as running.
            drop(follower);
        })?;
    Ok(signals)
}

impl Reloads {
    /// Gives more work a thread, which ends with the others.
    pub fn add(&mut self, name: &str, follower: impl Follower) -> std::io::Result<()> {
        if let Some(running) = self.running.get_mut().clone() {
            let (wake, woken) = Wake::channel();
            self.threads
                .push(follow(name, follower, wake, woken, running)?);
        }
        Ok(())
    }

    /// Loads the settings and the rules now, even if they haven't changed.
    pub fn read_again(&self) {
        info!("reading the settings and the rules again");
        self.signal(|signals| &signals.read_again);
    }

    /// Waits, but not for long, until the threads have ended.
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

impl Drop for Reloads {
    fn drop(&mut self) {
        self.signal(|signals| &signals.stop);
    }
}

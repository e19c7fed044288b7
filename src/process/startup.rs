//! The blocking part of startup: building the engine, opening the listeners, and taking over an earlier process's
//! state.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use tracing::warn;

use super::erase_socket;
use super::hand_over::predecessor::Predecessor;
use super::hand_over::successor::ListenerOffer;
use super::hand_over::{self, Inherited, PrivateDir, systemd};
use super::listener::Listener;
use crate::admin::SetupLink;
use crate::bounds::{BlockingTask, STALL_TIMEOUT};
use crate::diagnostics::messages;
use crate::engine::Engine;
use crate::reloading::{BackgroundThreads, Service};
use crate::revisions::{has_servers_dirs, last_good};
use crate::settings::{Purpose, Settings, Sources};
use crate::store::Store;

/// Long enough for a save that was under way at the start to be seen whole.
const SETTLING_TIME: Duration = Duration::from_millis(500);
/// The timeout of the check for another server. If the disk is slower, the next read reports the stall.
const RIVAL_TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, PartialEq)]
pub enum Start {
    Afresh,
    TakingOver,
}

pub struct Started {
    pub service: Arc<Service>,
    pub reloads: BackgroundThreads,
    pub listeners: Listeners,
    pub setup_link: Option<SetupLink>,
    pub private_dir: PrivateDir,
    /// The old process, and the time up to which its conversations have been read.
    pub predecessor: Option<(Predecessor, Timestamp)>,
}

pub struct Listeners {
    pub public: Listener,
    pub admin: Listener,
}

impl Listeners {
    /// The settings that hold the two addresses. They double as the names in systemd's file descriptor store.
    pub const SETTINGS: [&str; 2] = ["server.listen", "admin.listen"];

    pub fn open(engine: &Arc<Engine>, mut inherited: Vec<Inherited>) -> Result<Self> {
        let runtime = engine.runtime();
        let settings = runtime.settings();
        let [public, admin] = Self::SETTINGS;
        Ok(Self {
            public: Listener::open(public, &settings.server.listen, &mut inherited)?
                .with_tls(engine, |runtime| runtime.identity.as_ref())?
                .with_http2(settings.server.http2),
            admin: Listener::open(admin, &settings.admin.listen, &mut inherited)?
                .with_tls(engine, |runtime| runtime.admin_identity.as_ref())?,
        })
    }

    pub fn copies(&self) -> std::io::Result<Vec<Inherited>> {
        Ok(vec![self.public.copy()?, self.admin.copy()?])
    }
}

/// The ports are opened last, so that a client never connects to a server that can't answer yet.
pub fn start(sources: Sources, start: Start, mut inherited: Vec<Inherited>) -> Result<Started> {
    // Unreadable settings are ignored here, and reported by `Service::start` below.
    if start == Start::Afresh {
        let mut sources = sources.clone();
        let look = move || {
            sources
                .read()
                .map_or(Ok(()), |settings| require_no_rival(&settings))
        };
        BlockingTask::default()
            .run(RIVAL_TIMEOUT, look)
            .transpose()?;
    }
    let (service, mut reloads) = Service::start(sources, Purpose::Server)?;
    super::background::start(&service, &mut reloads)?;
    let engine = service.engine.clone();
    let private_dir = PrivateDir::in_state_dir(&engine.runtime().settings().state.dir);
    let mut predecessor = None;
    if start == Start::TakingOver {
        wait_until_fully_ready(&engine);
        let asked = Predecessor::ask(&private_dir, &service)
            .with_context(|| format!("can't take over through {private_dir}"))?;
        if let Some((old, listeners)) = asked {
            predecessor = Some((old, Timestamp::now()));
            inherited.extend(listeners);
        }
    }

    let runtime = engine.runtime();
    let settings = runtime.settings();
    let store = service.store.clone();
    let make_link = move || SetupLink::new(&store);
    let has_store = service.rules_status().version.is_some();
    let setup_link = has_store.then(|| BlockingTask::default().run(STALL_TIMEOUT, make_link));
    let listeners = Listeners::open(&engine, inherited)?;
    if predecessor.is_some() || settings.history.keep_across_restarts {
        let service = service.clone();
        let adopt = move || service.adopt_conversations(Timestamp::MIN);
        if BlockingTask::default().run(STALL_TIMEOUT, adopt).is_none() {
            warn!("the store is slow, so this start is without some earlier conversations");
        }
    }
    Ok(Started {
        service,
        reloads,
        listeners,
        setup_link: setup_link.flatten().flatten(),
        private_dir,
        predecessor,
    })
}

fn is_served(settings: &Settings) -> bool {
    let connected = PrivateDir::in_state_dir(&settings.state.dir).connect(hand_over::SOCKET);
    connected.is_ok_and(|stream| stream.is_some())
}

/// Refuses to create a store while a release without one is serving: the store would miss that server's later writes.
pub fn require_no_old_server(settings: &Settings) -> Result<()> {
    ensure!(
        !is_served(settings)
            || last_good::exists(&settings.state.dir)
            || Store::existing(settings).is_some(),
        messages::server_without_store(settings.state.dir.display().to_string())
    );
    Ok(())
}

/// Refuses to start beside a server with other rules directories. Servers that share a store serve the same rules, so
/// our files would replace that server's.
fn require_no_rival(settings: &Settings) -> Result<()> {
    require_no_old_server(settings)?;
    if is_served(settings)
        && let Some(store) = Store::existing(settings)
    {
        ensure!(
            has_servers_dirs(&store, settings).unwrap_or(true),
            messages::server_with_other_dirs(settings.state.dir.display().to_string())
        );
    }
    Ok(())
}

/// Waits for the files to settle and the encoder to load. Only a take-over waits, since the old process still serves.
fn wait_until_fully_ready(engine: &Engine) {
    std::thread::sleep(SETTLING_TIME);
    if let Some(encoder) = &engine.runtime().evaluator.encoder {
        encoder.wait_until_loaded();
    }
}

/// What is needed to notify systemd and the predecessor, and to open the control sockets, once both listeners accept.
pub struct Announcement {
    pub service: Arc<Service>,
    pub listeners: Vec<Inherited>,
    pub predecessor: Option<(Predecessor, Timestamp)>,
    pub offer: ListenerOffer,
    pub private_dir: PrivateDir,
}

impl Announcement {
    pub fn make(self) {
        for (setting, listener) in Listeners::SETTINGS.into_iter().zip(self.listeners) {
            systemd::store(setting, &listener.socket);
        }
        // This must precede the old process's exit, or systemd would consider the service stopped.
        systemd::claim_service();
        let has_taken_over = self.predecessor.is_some();
        if let Some((predecessor, since)) = self.predecessor
            && let Err(cause) = predecessor.confirm_take_over(self.service.clone(), since)
        {
            warn!(%cause, "the old process's last turns can't be taken in");
        }
        let (offer, dir) = (self.offer, self.private_dir);
        let service = self.service.clone();
        let open = move || {
            offer.open(&dir, has_taken_over)?;
            erase_socket::listen(&dir, service)
        };
        let fault = match BlockingTask::default().run(STALL_TIMEOUT, open) {
            Some(opened) => opened
                .err()
                .map(|cause| messages::no_hand_over(format!("{cause:#}"))),
            None => Some(messages::no_hand_over(messages::disk_does_not_answer())),
        };
        if fault.is_some() {
            *self.service.hand_over_fault.lock() = fault;
        }
    }
}

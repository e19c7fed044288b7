//! All that blocks at a start: the engine, the listeners, and what an earlier process leaves.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use tracing::warn;

use super::hand_over::predecessor::Predecessor;
use super::hand_over::successor::Offer;
use super::hand_over::{Inherited, PrivateDir, systemd};
use super::listener::Listener;
use crate::bounds::{Errand, STALL_TIMEOUT};
use crate::diagnostics::messages;
use crate::engine::{Engine, Reloads};
use crate::settings::{Purpose, Sources};

/// Long enough for a save that was under way at the start to be seen whole.
const SETTLING_TIME: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, PartialEq)]
pub enum Start {
    Afresh,
    TakingOver,
}

pub struct Started {
    pub engine: Arc<Engine>,
    pub reloads: Reloads,
    pub public: Listener,
    pub admin: Listener,
    /// In the `state.dir` that the process started with.
    pub private_dir: Option<PrivateDir>,
    pub predecessor: Option<Predecessor>,
}

/// The ports are opened last, so that they are never open and mute.
pub fn start(sources: Sources, start: Start, mut inherited: Vec<Inherited>) -> Result<Started> {
    let (engine, reloads) = Engine::start(sources, Purpose::Server)?;
    let private_dir = engine
        .runtime()
        .settings()
        .state
        .dir
        .as_deref()
        .map(PrivateDir::in_state_dir);
    let mut predecessor = None;
    if start == Start::TakingOver {
        let dir = private_dir
            .as_ref()
            .context("--take-over needs the state.dir of the running process")?;
        wait_until_fully_ready(&engine);
        let asked = Predecessor::ask(dir, &engine)
            .with_context(|| format!("can't take over through {dir}"))?;
        if let Some((old, listeners)) = asked {
            predecessor = Some(old);
            inherited.extend(listeners);
        }
    }

    let runtime = engine.runtime();
    let settings = runtime.settings();
    let public = Listener::open("server.listen", &settings.server.listen, &mut inherited)?
        .with_tls(&engine, |runtime| runtime.identity.as_ref())?
        .with_http2(settings.server.http2);
    let admin = Listener::open("admin.listen", &settings.admin.listen, &mut inherited)?
        .with_tls(&engine, |runtime| runtime.admin_identity.as_ref())?;
    if let Some(dir) = private_dir.clone() {
        let engine = engine.clone();
        match Errand::default().run(STALL_TIMEOUT, move || dir.restore_conversations(&engine)) {
            Some(Ok(())) => {}
            Some(Err(cause)) => warn!(%cause, "the conversations in state.dir can't be read"),
            None => {
                warn!("state.dir doesn't answer, so this start is without earlier conversations")
            }
        }
    }
    Ok(Started {
        engine,
        reloads,
        public,
        admin,
        private_dir,
        predecessor,
    })
}

/// An ordinary start serves as soon as it can. While another process serves, there is no hurry.
fn wait_until_fully_ready(engine: &Engine) {
    std::thread::sleep(SETTLING_TIME);
    if let Some(encoder) = &engine.runtime().evaluator.encoder {
        encoder.wait_until_loaded();
    }
}

/// Whom to tell, once both listeners are accepting.
pub struct Announcement {
    pub engine: Arc<Engine>,
    /// Each with its setting's name.
    pub listeners: [(&'static str, Inherited); 2],
    pub predecessor: Option<Predecessor>,
    pub offer: Option<(Offer, PrivateDir)>,
}

impl Announcement {
    pub fn make(self) {
        for (setting, listener) in self.listeners {
            systemd::store(setting, &listener.socket);
        }
        // Before the old process can exit, or systemd would take that for the service's end.
        systemd::claim_service();
        let has_taken_over = self.predecessor.is_some();
        if let Some(predecessor) = self.predecessor
            && let Err(cause) = predecessor.relieve(&self.engine)
        {
            warn!(%cause, "the old process's last turns can't be taken in");
        }
        let Some((offer, dir)) = self.offer else {
            return;
        };
        let fault =
            match Errand::default().run(STALL_TIMEOUT, move || offer.open(&dir, has_taken_over)) {
                Some(opened) => opened
                    .err()
                    .map(|cause| messages::no_hand_over(format!("{cause:#}"))),
                None => Some(messages::no_hand_over(messages::disk_does_not_answer())),
            };
        *self.engine.hand_over_fault.lock() = fault;
    }
}

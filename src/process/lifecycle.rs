//! Starts the server, and stops it or hands it over without dropping a request.
//!
//! This takes the place of Pingora's `Server`, which sleeps out its whole grace period and dies on
//! SIGHUP. Traffic has a runtime to itself. The main thread has only signals and the admin
//! listener's sockets, so that those answer however busy the rest is.

use std::io::Write;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use pingora::server::configuration::ServerConf;
use pingora::time::fast_timeout::set_fast_timeout_to_tokio_threshold;
use prometheus_client::metrics::gauge::Gauge;
use tokio::runtime::Builder;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::{mpsc, oneshot, watch};
use tokio::task::{JoinHandle, spawn_blocking};
use tokio::time::{sleep, timeout};
use tracing::{info, warn};

use super::hand_over::successor::{self, ListenerOffer, Successor};
use super::hand_over::{Inherited, systemd};
use super::listener::wait_for_empty_backlog;
use super::startup::{self, Listeners, Start, Started};
use super::threads::{run_on_own_thread, traffic_runtime};
use crate::admin::{Admin, SetupLink};
use crate::bounds::open_files;
use crate::engine::Engine;
use crate::monitoring::log;
use crate::proxy::{Connections, Gateway};
use crate::reloading::Service;
use crate::settings::Sources;
use crate::upstreams::NO_ROOTS;

/// How long a connection that was just accepted may take to show, as during a TLS handshake.
const LATE_CONNECTION_GRACE: Duration = Duration::from_millis(300);
/// Once no request is in flight, how long connections get to send their last bytes and close.
const CLOSING_GRACE: Duration = Duration::from_millis(900);
const CHECKPOINT_TIMEOUT: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(20);
const UPSTREAM_POOL_SIZE: usize = 1024;

pub fn serve(sources: Sources, start: Start) -> Result<()> {
    open_files::raise_limit();
    // Pingora's own timers need a thread that wakes a hundred times a second, even when idle.
    set_fast_timeout_to_tokio_threshold(Some(Duration::ZERO));
    let inherited = systemd::listeners()?;
    let runtime = Builder::new_current_thread().enable_all().build()?;
    let served = runtime.block_on(run(sources, start, inherited));
    // Dropping the runtime would block on any task that hangs.
    runtime.shutdown_background();
    served
}

struct StopSignals([Signal; 3]);

impl StopSignals {
    fn new() -> std::io::Result<Self> {
        Ok(Self([
            signal(SignalKind::terminate())?,
            signal(SignalKind::interrupt())?,
            signal(SignalKind::quit())?,
        ]))
    }

    async fn recv(&mut self) {
        let [terminate, interrupt, quit] = &mut self.0;
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
            _ = quit.recv() => {}
        }
    }
}

/// The two listeners while they accept.
struct Serving {
    engine: Arc<Engine>,
    offer: ListenerOffer,
    /// A duplicate of the public socket, used to check that its accept backlog is empty before it closes.
    public: Option<Inherited>,
    stop_public: watch::Sender<bool>,
    stop_admin: watch::Sender<bool>,
    fail_readiness: watch::Sender<bool>,
    public_connections: Gauge,
    admin_connections: Gauge,
    successors: mpsc::UnboundedReceiver<Successor>,
    traffic_ended: oneshot::Receiver<()>,
}

async fn run(sources: Sources, start: Start, inherited: Vec<Inherited>) -> Result<()> {
    let mut hangup = signal(SignalKind::hangup())?;
    let mut upgrade = signal(SignalKind::user_defined2())?;
    let mut stop_signals = StopSignals::new()?;
    let started = tokio::select! {
        started = spawn_blocking(move || startup::start(sources, start, inherited)) => started?,
        () = stop_signals.recv() => return Ok(()),
    };
    if started.is_err() && start == Start::Afresh {
        // Otherwise systemd would keep the ports open through every failed restart, and clients would hang.
        Listeners::SETTINGS.into_iter().for_each(systemd::forget);
    }
    let Started {
        service,
        reloads,
        mut listeners,
        setup_link,
        private_dir,
        mut predecessor,
    } = started?;
    let mut greeting = greeting(&listeners, setup_link.as_ref());
    if service.store.database.is_shared() && service.rules_status().version.is_none() {
        tokio::spawn(print_link_later(service.clone(), listeners.admin.url()));
    }

    // The loop repeats only if a successor dies during its probation.
    let (serving, has_successor) = loop {
        let (copies, for_systemd) = (listeners.copies()?, listeners.copies()?);
        let mut serving = Serving::start(&service, listeners, setup_link.clone())?;
        let announcement = startup::Announcement {
            service: service.clone(),
            listeners: for_systemd,
            predecessor: predecessor.take(),
            offer: serving.offer.clone(),
            private_dir: private_dir.clone(),
        };
        let greeting = std::mem::take(&mut greeting);
        spawn_blocking(move || {
            announcement.make();
            log::flush();
            // Serve even if standard output is closed or full.
            _ = std::io::stdout().write_all(greeting.as_bytes());
        });

        let mut own_successor: Option<JoinHandle<()>> = None;
        let successor = loop {
            tokio::select! {
                _ = hangup.recv() => reloads.read_again(),
                _ = upgrade.recv() => {
                    if own_successor.as_ref().is_none_or(JoinHandle::is_finished) {
                        let service = service.clone();
                        own_successor = Some(spawn_blocking(move || successor::start_own(&service)));
                    }
                }
                Some(successor) = serving.successors.recv() => break Some(successor),
                () = stop_signals.recv() => break None,
                _ = &mut serving.traffic_ended => bail!("the listener has stopped"),
            }
        };
        let Some(successor) = successor else {
            break (serving, false);
        };
        serving.leave_to(successor.pid).await;
        let watched = service.clone();
        tokio::select! {
            survives = spawn_blocking(move || successor.survives(&watched)) => if survives? {
                break (serving, true);
            },
            () = stop_signals.recv() => break (serving, false),
        }
        warn!("the new process has ended, so this one takes the listeners back");
        let engine = service.engine.clone();
        listeners = spawn_blocking(move || Listeners::open(&engine, copies)).await??;
    };
    // From here on, watching the files is the next process's job.
    let reloads_ended = spawn_blocking(move || reloads.finish());
    if has_successor {
        serving.wait_for_connections(&mut stop_signals).await;
    } else {
        serving.stop().await;
    }
    let engine = service.engine.clone();
    spawn_blocking(move || engine.flush()).await?;
    if let lost @ 1.. = service.engine.recorder.pending() {
        warn!(
            decisions = lost,
            "the store can't be written, so the decisions that wait for it are lost"
        );
    }
    let checkpoint = spawn_blocking(move || service.store.database.checkpoint());
    _ = timeout(CHECKPOINT_TIMEOUT, checkpoint).await;
    Ok(reloads_ended.await?)
}

/// The startup lines for standard output.
fn greeting(Listeners { public, admin }: &Listeners, setup_link: Option<&SetupLink>) -> String {
    let mut lines = format!("listening on {}\nadmin on {}\n", public.url(), admin.url());
    lines.extend(setup_link.map(|link| invitation(link, &admin.url())));
    lines
}

fn invitation(link: &SetupLink, admin_url: &str) -> String {
    format!("make the first editor at {}\n", link.url(admin_url))
}

/// Prints the setup link once the store is reachable. On a first installation, replicas often start before PostgreSQL.
async fn print_link_later(service: Arc<Service>, admin_url: String) {
    while service.rules_status().version.is_none() {
        sleep(POLL).await;
    }
    spawn_blocking(move || {
        if let Some(link) = SetupLink::new(&service.store) {
            _ = std::io::stdout().write_all(invitation(&link, &admin_url).as_bytes());
        }
    });
}

impl Serving {
    fn start(
        service: &Arc<Service>,
        listeners: Listeners,
        setup_link: Option<SetupLink>,
    ) -> Result<Self> {
        let engine = &service.engine;
        let (taken_by, successors) = mpsc::unbounded_channel();
        let offer = ListenerOffer::new(listeners.copies()?, service, taken_by);
        let Listeners { public, admin } = listeners;
        let [stop_public, stop_admin, fail_readiness] = [(); 3].map(|()| watch::Sender::new(false));
        let gateway = Gateway::new(engine.clone(), stop_public.subscribe());
        let proxy = Connections::new(
            pingora_proxy::http_proxy(&pingora_settings(), gateway),
            engine,
        );
        let routes = Admin::new(
            service.clone(),
            admin.address,
            setup_link,
            fail_readiness.subscribe(),
        );
        let routes = Connections::of_admin(routes, engine);
        let (public_connections, admin_connections) = (proxy.open.clone(), routes.open.clone());

        let copy = public.copy()?;
        let runtime = traffic_runtime(engine.runtime().settings().server.threads)?;
        let traffic_ended =
            run_on_own_thread(runtime, public.serve(proxy, stop_public.subscribe()))?;
        tokio::spawn(admin.serve(routes, stop_admin.subscribe()));
        Ok(Self {
            engine: engine.clone(),
            offer,
            public: Some(copy),
            stop_public,
            stop_admin,
            fail_readiness,
            public_connections,
            admin_connections,
            successors,
            traffic_ended,
        })
    }

    async fn stop(mut self) {
        self.fail_readiness.send_replace(true);
        self.offer.withdraw();
        let engine = self.engine.clone();
        // Flush before closing the port, for a process that starts as soon as it is free. `run` flushes again at the
        // end.
        _ = spawn_blocking(move || engine.recorder.flush(CLOSING_GRACE)).await;
        self.close_public().await;
        drain(&self.public_connections, &self.engine).await;
    }

    async fn leave_to(&mut self, pid: u32) {
        let connections = self.public_connections.get();
        info!(pid, connections, "a new process has taken over");
        self.offer.withdraw();
        self.stop_admin.send_replace(true);
        self.close_public().await;
    }

    /// After a hand-over, waits for all connections to close and for the last decisions to be stored. Unlike [`drain`],
    /// it waits for WebSockets too, since the successor is already serving.
    async fn wait_for_connections(self, stop_signals: &mut StopSignals) {
        let connections = &self.public_connections;
        let all_closed = async {
            while connections.get() + self.admin_connections.get() > 0
                || self.engine.recorder.pending() > 0
            {
                sleep(POLL).await;
            }
        };
        let longest = self
            .engine
            .runtime()
            .settings()
            .server
            .handover_timeout_ms
            .get();
        tokio::select! {
            closed = timeout(longest, all_closed) => {
                if closed.is_err() {
                    warn!(connections = connections.get(), "server.handover_timeout_ms has passed, so connections are cut off");
                }
            }
            () = stop_signals.recv() => drain(connections, &self.engine).await,
        }
    }

    async fn close_public(&mut self) {
        if let Some(public) = self.public.take() {
            wait_for_empty_backlog(&public.socket).await;
        }
        self.stop_public.send_replace(true);
    }
}

async fn drain(connections: &Gauge, engine: &Engine) {
    let in_flight = &engine.metrics.in_flight;
    info!(in_flight = in_flight.get(), "stopping");
    let longest = engine.runtime().settings().server.drain_timeout_ms.get();
    let started = Instant::now();
    let mut last_busy = started;
    sleep(LATE_CONNECTION_GRACE).await;
    while connections.get() > 0 {
        if in_flight.get() > 0 {
            last_busy = Instant::now();
        }
        if last_busy.elapsed() > CLOSING_GRACE {
            return;
        }
        if started.elapsed() > longest {
            warn!(
                in_flight = in_flight.get(),
                "server.drain_timeout_ms has passed, so requests are cut off"
            );
            return;
        }
        sleep(POLL).await;
    }
}

fn pingora_settings() -> Arc<ServerConf> {
    Arc::new(ServerConf {
        ca_file: Some(NO_ROOTS.to_owned()),
        upstream_keepalive_pool_size: UPSTREAM_POOL_SIZE,
        ..ServerConf::default()
    })
}

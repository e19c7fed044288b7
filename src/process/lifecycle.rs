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
use tokio::sync::{mpsc, watch};
use tokio::task::{JoinHandle, spawn_blocking};
use tokio::time::{sleep, timeout};
use tracing::{info, warn};

use super::hand_over::successor::{self, Offer};
use super::hand_over::{Inherited, systemd};
use super::listener::wait_for_empty_backlog;
use super::startup::{self, Start, Started};
use super::threads::{run_on_own_thread, traffic_runtime};
use crate::admin::Admin;
use crate::bounds::open_files;
use crate::engine::Engine;
use crate::monitoring::log;
use crate::proxy::{Connections, Gateway};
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
    // Dropping it would wait for any work that hangs.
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

/// The two listeners while they serve.
struct Serving {
    engine: Arc<Engine>,
    offer: Offer,
    /// A copy, to see its queue by, until it closes.
    public: Option<Inherited>,
    stop_public: watch::Sender<bool>,
    stop_admin: watch::Sender<bool>,
    fail_readiness: watch::Sender<bool>,
    public_connections: Gauge,
    admin_connections: Gauge,
}

async fn run(sources: Sources, start: Start, inherited: Vec<Inherited>) -> Result<()> {
    let mut hangup = signal(SignalKind::hangup())?;
    let mut upgrade = signal(SignalKind::user_defined2())?;
    let mut stop_signals = StopSignals::new()?;
    // Once a package has replaced the file, this would name the deleted one.
    // Where /proc isn't mounted, only an upgrade by signal should fail, and name this path.
    let program = std::env::current_exe().unwrap_or_else(|_| "/proc/self/exe".into());
    let Started {
        service,
        reloads,
        public,
        admin,
        private_dir,
        predecessor,
    } = tokio::select! {
        started = spawn_blocking(move || startup::start(sources, start, inherited)) => started??,
        () = stop_signals.recv() => return Ok(()),
    };
    let engine = service.engine.clone();
    let addresses = format!("listening on {}\nadmin on {}\n", public.url(), admin.url());

    let (taken_by, mut successors) = mpsc::unbounded_channel();
    let [stop_public, stop_admin, fail_readiness] = [(); 3].map(|()| watch::Sender::new(false));
    let gateway = Gateway::new(engine.clone(), stop_public.subscribe());
    let proxy = Connections::new(
        pingora_proxy::http_proxy(&pingora_settings(), gateway),
        &engine,
    );
    let routes = Connections::of_admin(
        Admin::new(service.clone(), admin.address, fail_readiness.subscribe()),
        &engine,
    );
    let serving = Serving {
        engine: engine.clone(),
        offer: Offer::new(vec![public.copy()?, admin.copy()?], &service, taken_by),
        public: Some(public.copy()?),
        stop_public,
        stop_admin,
        fail_readiness,
        public_connections: proxy.open.clone(),
        admin_connections: routes.open.clone(),
    };
    let listeners = [
        ("server.listen", public.copy()?),
        ("admin.listen", admin.copy()?),
    ];
    let runtime = traffic_runtime(engine.runtime().settings().server.threads)?;
    let mut traffic_ended = run_on_own_thread(
        runtime,
        public.serve(proxy, serving.stop_public.subscribe()),
    )?;
    tokio::spawn(admin.serve(routes, serving.stop_admin.subscribe()));

    let announce = startup::Announcement {
        service: service.clone(),
        listeners,
        predecessor,
        offer: serving.offer.clone(),
        private_dir,
    };
    spawn_blocking(move || {
        announce.make();
        log::flush();
        // A standard output that is closed or full is no reason not to serve.
        _ = std::io::stdout().write_all(addresses.as_bytes());
    });

    let mut own_successor: Option<JoinHandle<()>> = None;
    let successor = loop {
        tokio::select! {
            _ = hangup.recv() => reloads.read_again(),
            _ = upgrade.recv() => {
                if own_successor.as_ref().is_none_or(JoinHandle::is_finished) {
                    let (program, service) = (program.clone(), service.clone());
                    own_successor = Some(spawn_blocking(move || successor::start_own(&program, &service)));
                }
            }
            Some(pid) = successors.recv() => break Some(pid),
            () = stop_signals.recv() => break None,
            _ = &mut traffic_ended => bail!("the listener has stopped"),
        }
    };
    // From here on, watching the files is the next process's job.
    let reloads_ended = spawn_blocking(move || reloads.finish());
    match successor {
        Some(pid) => serving.leave_to(pid, &mut stop_signals).await,
        None => serving.stop().await,
    }
    spawn_blocking(move || engine.flush()).await?;
    let checkpoint = spawn_blocking(move || service.store.database.checkpoint());
    _ = timeout(CHECKPOINT_TIMEOUT, checkpoint).await;
    Ok(reloads_ended.await?)
}

impl Serving {
    async fn stop(mut self) {
        self.fail_readiness.send_replace(true);
        self.offer.withdraw();
        let engine = self.engine.clone();
        // Now, for a process that starts as soon as the port is free, and again at the end.
        _ = spawn_blocking(move || engine.recorder.flush(CLOSING_GRACE)).await;
        let connections = self.close_public().await;
        drain(&connections, &self.engine).await;
    }

    /// Waits for WebSockets too, since nothing waits for this process to end.
    async fn leave_to(mut self, pid: u32, stop_signals: &mut StopSignals) {
        let engine = self.engine.clone();
        info!(
            pid,
            connections = self.public_connections.get(),
            "a new process has taken over"
        );
        self.offer.withdraw();
        self.stop_admin.send_replace(true);
        let admin_connections = self.admin_connections.clone();
        let connections = self.close_public().await;
        let all_closed = async {
            sleep(LATE_CONNECTION_GRACE).await;
            while connections.get() + admin_connections.get() > 0 {
                sleep(POLL).await;
            }
        };
        let longest = engine.runtime().settings().server.handover_timeout_ms.get();
        tokio::select! {
            closed = timeout(longest, all_closed) => {
                if closed.is_err() {
                    warn!(connections = connections.get(), "server.handover_timeout_ms has passed, so connections are cut off");
                }
            }
            () = stop_signals.recv() => drain(&connections, &engine).await,
        }
    }

    /// Returns the count of the connections that are still open.
    async fn close_public(&mut self) -> Gauge {
        if let Some(public) = self.public.take() {
            wait_for_empty_backlog(&public.socket).await;
        }
        self.stop_public.send_replace(true);
        self.public_connections.clone()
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

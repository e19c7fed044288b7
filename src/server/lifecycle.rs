//! Starts the server, and stops it without dropping a request.
//!
//! This takes the place of Pingora's `Server`, which sleeps out its whole grace period and dies on
//! SIGHUP. Traffic has a runtime to itself. The main thread has only signals and the admin
//! listener's sockets, so that those answer however busy the rest is.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use pingora::server::configuration::ServerConf;
use pingora::time::fast_timeout::set_fast_timeout_to_tokio_threshold;
use prometheus_client::metrics::gauge::Gauge;
use tokio::runtime::{Builder, Runtime};
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::{oneshot, watch};
use tokio::task::spawn_blocking;
use tracing::{info, warn};

use super::admin::Admin;
use super::connection::{Connections, LATE_REQUEST_GRACE};
use super::gateway::Gateway;
use super::listener::Listener;
use crate::engine::{Engine, Reloads};
use crate::monitoring::log;
use crate::settings::{Purpose, Sources};
use crate::upstreams::NO_ROOTS;

/// Once no request is in flight, how long connections get to send their last bytes and close.
const CLOSING_GRACE: Duration = LATE_REQUEST_GRACE.saturating_mul(3);
const HEAVY_WORK_THREAD: &str = "heavy-work";
const UPSTREAM_POOL_SIZE: usize = 1024;

pub fn serve(sources: Sources) -> Result<()> {
    // Pingora's own timers need a thread that wakes a hundred times a second, even when idle.
    set_fast_timeout_to_tokio_threshold(Some(Duration::ZERO));
    let runtime = Builder::new_current_thread().enable_all().build()?;
    let served = runtime.block_on(run(sources));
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

struct Started {
    engine: Arc<Engine>,
    reloads: Reloads,
    public: Listener,
    admin: Listener,
}

/// The ports are bound last, so that they are never open and mute.
fn start(sources: Sources) -> Result<Started> {
    let (engine, reloads) = Engine::start(sources, Purpose::Server)?;
    let runtime = engine.runtime();
    let settings = runtime.settings();
    let public = Listener::bind("server.listen", &settings.server.listen)?.with_tls(&engine)?;
    let admin = Listener::bind("admin.listen", &settings.admin.listen)?;
    Ok(Started {
        engine,
        reloads,
        public,
        admin,
    })
}

async fn run(sources: Sources) -> Result<()> {
    let mut hangup = signal(SignalKind::hangup())?;
    let mut stop_signals = StopSignals::new()?;
    let Started {
        engine,
        reloads,
        public,
        admin,
    } = tokio::select! {
        started = spawn_blocking(|| start(sources)) => started??,
        () = stop_signals.recv() => return Ok(()),
    };
    let addresses = format!("listening on {}\nadmin on {}\n", public.url(), admin.url());

    let (stop, stopping) = watch::channel(false);
    let proxy = pingora_proxy::http_proxy(&pingora_settings(), Gateway::new(engine.clone()));
    let connections = Connections::new(proxy, &engine);
    let open_connections = connections.open.clone();
    let runtime = traffic_runtime(engine.runtime().settings().server.threads)?;
    let mut traffic_ended =
        run_on_own_thread(runtime, public.serve(connections, stopping.clone()))?;

    let (_keep_admin_open, never) = watch::channel(false);
    let routes = Admin::new(engine.clone(), admin.address, stopping);
    tokio::spawn(admin.serve(Connections::new(routes, &engine), never));
    // A standard output that is closed or full is no reason not to serve.
    spawn_blocking(move || {
        log::flush();
        _ = std::io::stdout().write_all(addresses.as_bytes());
    });

    loop {
        tokio::select! {
            _ = hangup.recv() => reloads.read_again(),
            () = stop_signals.recv() => break,
            _ = &mut traffic_ended => bail!("the listener has stopped"),
        }
    }
    stop.send_replace(true);
    let timeout = engine.runtime().settings().server.drain_timeout_ms.get();
    drain(&open_connections, &engine.metrics.in_flight, timeout).await;
    let finish = move || {
        engine.flush();
        reloads.finish();
    };
    Ok(spawn_blocking(finish).await?)
}

fn pingora_settings() -> Arc<ServerConf> {
    Arc::new(ServerConf {
        ca_file: Some(NO_ROOTS.to_owned()),
        upstream_keepalive_pool_size: UPSTREAM_POOL_SIZE,
        ..ServerConf::default()
    })
}

fn traffic_runtime(threads: usize) -> std::io::Result<Runtime> {
    let cores = || std::thread::available_parallelism().map_or(1, usize::from);
    let threads = if threads == 0 { cores() } else { threads };
    if threads == 1 {
        return Builder::new_current_thread()
            .thread_name(HEAVY_WORK_THREAD)
            .enable_all()
            .build();
    }
    // Tokio starts its workers first. Any later thread is one that a lane's job runs on.
    let started = AtomicUsize::new(0);
    let name = move || {
        let is_worker = started.fetch_add(1, Relaxed) < threads;
        let name = if is_worker {
            "traffic"
        } else {
            HEAVY_WORK_THREAD
        };
        name.to_owned()
    };
    Builder::new_multi_thread()
        .worker_threads(threads)
        .thread_name_fn(name)
        .enable_all()
        .build()
}

/// The result resolves when `work` has ended, however it did. What it spawned runs on.
fn run_on_own_thread(
    runtime: Runtime,
    work: impl Future<Output = ()> + Send + 'static,
) -> Result<oneshot::Receiver<()>> {
    let (running, ended) = oneshot::channel();
    std::thread::Builder::new()
        .name("traffic".into())
        .spawn(move || {
            runtime.block_on(async {
                work.await;
                drop(running);
                std::future::pending::<()>().await;
            });
        })?;
    Ok(ended)
}

async fn drain(connections: &Gauge, in_flight: &Gauge, timeout: Duration) {
    info!(in_flight = in_flight.get(), "stopping");
    let started = Instant::now();
    let mut last_busy = started;
    loop {
        tokio::time::sleep(Duration::from_millis(20)).await;
        if in_flight.get() > 0 {
            last_busy = Instant::now();
        }
        if connections.get() == 0 || last_busy.elapsed() > CLOSING_GRACE {
            return;
        }
        if started.elapsed() > timeout {
            warn!(
                in_flight = in_flight.get(),
                "server.drain_timeout_ms has passed, so requests are cut off"
            );
            return;
        }
    }
}

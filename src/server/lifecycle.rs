//! Starts the server, and stops it without dropping a request.
//!
//! This takes the place of Pingora's `Server`, which sleeps out its whole grace period and dies on
//! SIGHUP. Traffic has a runtime to itself; signals, health checks and the admin listener share
//! the main thread, so they answer however busy that is.

use std::io::Write;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use pingora::server::configuration::ServerConf;
use pingora::time::fast_timeout::set_fast_timeout_to_tokio_threshold;
use prometheus_client::metrics::gauge::Gauge;
use tokio::runtime::{Builder, Runtime};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::{oneshot, watch};
use tracing::{info, warn};

use super::admin::{Access, Admin};
use super::connection::{Connections, LAST_CALL};
use super::gateway::Gateway;
use super::listener::Listener;
use super::router::Router;
use super::upstreams::Upstreams;
use crate::settings::Settings;

/// Once no request is in flight, how long connections get to send their last bytes and close.
const LAST_BYTES: Duration = LAST_CALL.saturating_mul(3);
const UPSTREAM_POOL_SIZE: usize = 1024;

pub fn serve(settings: &Settings) -> Result<()> {
    // Pingora's own timers need a thread that wakes a hundred times a second, even when idle.
    set_fast_timeout_to_tokio_threshold(Some(Duration::ZERO));
    let runtime = Builder::new_current_thread().enable_all().build()?;
    let served = runtime.block_on(run(settings));
    // Dropping it would wait for any DNS lookup that hangs.
    runtime.shutdown_background();
    served
}

async fn run(settings: &Settings) -> Result<()> {
    let mut hangup = signal(SignalKind::hangup())?;
    let (mut terminate, mut interrupt, mut quit) = (
        signal(SignalKind::terminate())?,
        signal(SignalKind::interrupt())?,
        signal(SignalKind::quit())?,
    );

    let public =
        Listener::bind("server.listen", &settings.server.listen)?.with_tls(&settings.server)?;
    let private = Listener::bind("admin.listen", &settings.admin.listen)?;
    let access = Access::new(&settings.admin, private.address)?;
    let router = Arc::new(Router::new(settings)?);
    let upstreams = Upstreams::start(&settings.gateway, &router.decider.metrics).await?;
    let addresses = format!(
        "listening on {}\nadmin on {}\n",
        public.url(),
        private.url()
    );

    let (stop, stopping) = watch::channel(false);
    let (open, client_timeout) = (Gauge::default(), settings.server.client_timeout_ms.get());
    let gateway = Gateway::new(settings, router.clone(), upstreams.clone());
    let app = Arc::new(pingora_proxy::http_proxy(
        &pingora_settings(settings),
        gateway,
    ));
    let traffic = public.serve(
        Connections {
            app,
            client_timeout,
            open: open.clone(),
        },
        stopping.clone(),
    );
    let mut traffic_ended = run_on_own_thread(traffic_runtime(settings.server.threads)?, traffic)?;

    let (_keep_admin_open, never) = watch::channel(false);
    let app = Arc::new(Admin {
        access,
        router: router.clone(),
        upstreams,
        stopping,
    });
    tokio::spawn(private.serve(
        Connections {
            app,
            client_timeout,
            open: Gauge::default(),
        },
        never,
    ));
    // A closed standard output is no reason not to serve.
    _ = std::io::stdout().write_all(addresses.as_bytes());

    loop {
        tokio::select! {
            _ = hangup.recv() => router.decider.rules.rescan(),
            _ = terminate.recv() => break,
            _ = interrupt.recv() => break,
            _ = quit.recv() => break,
            _ = &mut traffic_ended => bail!("the listener has stopped"),
        }
    }
    stop.send_replace(true);
    drain(
        &open,
        &router.decider.metrics.in_flight,
        settings.server.drain_timeout_ms.get(),
    )
    .await;
    router.decider.flush();
    Ok(())
}

fn pingora_settings(settings: &Settings) -> Arc<ServerConf> {
    Arc::new(ServerConf {
        ca_file: settings
            .gateway
            .ca_file
            .as_ref()
            .map(|path| path.to_string_lossy().into_owned()),
        upstream_keepalive_pool_size: UPSTREAM_POOL_SIZE,
        ..ServerConf::default()
    })
}

fn traffic_runtime(threads: usize) -> std::io::Result<Runtime> {
    let cores = || std::thread::available_parallelism().map_or(1, usize::from);
    match if threads == 0 { cores() } else { threads } {
        1 => Builder::new_current_thread().enable_all().build(),
        threads => Builder::new_multi_thread()
            .worker_threads(threads)
            .thread_name("traffic")
            .enable_all()
            .build(),
    }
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
        if connections.get() == 0 || last_busy.elapsed() > LAST_BYTES {
            return;
        }
        if started.elapsed() > timeout {
            return warn!(
                in_flight = in_flight.get(),
                "server.drain_timeout_ms has passed, so requests are cut off"
            );
        }
    }
}

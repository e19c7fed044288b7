//! The backends: which addresses they have, which are healthy, and which one a client gets.

mod cause;
mod discovery;
mod health;

use std::net::IpAddr;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use anyhow::Context;
use futures_util::future::join_all;
use parking_lot::Mutex;
use pingora::lb::selection::Consistent;
use pingora::lb::{Backend, Backends, LoadBalancer};
use pingora::protocols::TcpKeepalive;
use pingora::protocols::l4::socket::SocketAddr;
use pingora::upstreams::peer::HttpPeer;
use serde::Serialize;
use tokio::sync::oneshot;
use tokio::time::{sleep, timeout};

pub use self::cause::cause;
use self::discovery::{Resolver, Target, Upstream};
use self::health::Probe;
use crate::diagnostics::Message;
use crate::settings::tls::Roots;
use crate::settings::{self, Configuration};

/// Pingora's connectors panic if the system's certificates can't be read, even where nothing uses
/// TLS. So they get this empty file as their roots, and each peer carries the real ones.
pub const NO_ROOTS: &str = "/dev/null";
/// How many points of the consistent hash ring to try in search of a usable upstream.
const MAX_RING_STEPS: usize = 1024;
/// A slow name server delays a start or a reload by no more than this.
const FIRST_LOOKUP_TIMEOUT: Duration = Duration::from_secs(1);
const TRIAL_LOOKUP_TIMEOUT: Duration = Duration::from_secs(10);

/// The upstreams. A thread resolves and health-checks them, from [`start`](Self::start) until this is dropped.
pub struct Upstreams {
    pool: Arc<Pool>,
    /// Dropping the sender stops the thread. `None` until the thread starts.
    running: Mutex<Option<oneshot::Sender<()>>>,
}

struct Pool {
    balancer: LoadBalancer<Consistent>,
    upstreams: Vec<Arc<Upstream>>,
    settings: settings::Gateway,
    roots: Roots,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct UpstreamStatus {
    pub upstream: String,
    /// `None` while the name doesn't resolve.
    pub address: Option<String>,
    pub healthy: bool,
    /// Why its last check or lookup failed, if it did.
    #[cfg_attr(test, ts(type = "string | null"))]
    pub cause: Option<Message>,
}

/// TCP keep-alive that detects a dead peer within two minutes, and keeps a firewall from dropping an idle connection.
pub fn tcp_keepalive() -> TcpKeepalive {
    TcpKeepalive {
        idle: Duration::from_secs(60),
        interval: Duration::from_secs(15),
        count: 4,
        #[cfg(target_os = "linux")]
        user_timeout: Duration::ZERO,
    }
}

impl Upstreams {
    /// Returns `None` if there are no upstreams. One that is also in `earlier` keeps its addresses and their health.
    pub fn new(
        configuration: &Configuration,
        earlier: Option<&Arc<Self>>,
    ) -> anyhow::Result<Option<Arc<Self>>> {
        let settings = &configuration.settings.gateway;
        let urls = settings.upstream_urls()?;
        let uses_https = urls.iter().any(|url| url.scheme() == "https");
        let roots = Roots::new(configuration.gateway_ca.as_ref(), uses_https)
            .context("gateway.upstreams")?;
        if urls.is_empty() {
            return Ok(None);
        }
        if let Some(earlier) = earlier
            && earlier.pool.settings == *settings
            && earlier.pool.roots == roots
        {
            return Ok(Some(earlier.clone()));
        }
        let known = earlier
            .map(|earlier| earlier.pool.targets())
            .unwrap_or_default();
        let resolver = Resolver::new(urls, settings, &roots, &known);
        let pool = Pool {
            upstreams: resolver.upstreams.clone(),
            balancer: LoadBalancer::from_backends(Backends::new(Box::new(resolver))),
            settings: settings.clone(),
            roots,
        };
        Ok(Some(Arc::new(Self {
            pool: Arc::new(pool),
            running: Mutex::new(None),
        })))
    }

    /// Starts the thread if it isn't running, and waits briefly for the first lookups.
    pub fn start(&self) -> std::io::Result<()> {
        let mut running = self.running.lock();
        if running.is_some() {
            return Ok(());
        }
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        let (stop, stopped) = oneshot::channel();
        let (resolved, first_lookup) = mpsc::channel();
        let pool = self.pool.clone();
        let watch_over = move || {
            runtime.block_on(async {
                tokio::select! {
                    _ = stopped => {}
                    () = pool.keep_resolving(resolved) => {}
                    () = pool.keep_checking() => {}
                }
            });
            // Dropping the runtime would block on any DNS lookup that hangs.
            runtime.shutdown_background();
        };
        std::thread::Builder::new()
            .name("upstreams".into())
            .spawn(watch_over)?;
        *running = Some(stop);
        _ = first_lookup.recv_timeout(FIRST_LOOKUP_TIMEOUT);
        Ok(())
    }

    /// Resolves and health-checks each upstream once, without starting the thread.
    pub async fn try_each(&self) -> Vec<UpstreamStatus> {
        let pool = &self.pool;
        join_all(
            pool.upstreams
                .iter()
                .map(|upstream| timeout(TRIAL_LOOKUP_TIMEOUT, pool.resolve(upstream))),
        )
        .await;
        pool.check(&Probe::new(&pool.settings)).await;
        pool.status()
    }

    /// The upstream's name, as in [`UpstreamStatus`].
    pub fn name_of(url: &url::Url) -> String {
        discovery::name(url)
    }

    pub fn roots(&self) -> &Roots {
        &self.pool.roots
    }

    /// Picks the client's upstream by consistent hashing, skipping unhealthy and `unreachable` ones. If none is healthy
    /// it fails open and tries the rest, since the health check itself may be wrong.
    pub fn pick(&self, client: IpAddr, unreachable: &[SocketAddr]) -> Option<Box<HttpPeer>> {
        let key = match client {
            IpAddr::V4(address) => address.to_ipv6_mapped().octets(),
            IpAddr::V6(address) => address.octets(),
        };
        let select = |must_be_healthy: bool| {
            let will_do = |backend: &Backend, _| {
                let is_healthy = Target::of(backend).is_some_and(|target| target.health.is_good());
                (is_healthy || !must_be_healthy) && !unreachable.contains(&backend.addr)
            };
            self.pool
                .balancer
                .select_with(&key, MAX_RING_STEPS, will_do)
        };
        let backend = select(true).or_else(|| select(false))?;
        Some(Box::new(Target::of(&backend)?.peer.clone()))
    }

    pub fn status(&self) -> Vec<UpstreamStatus> {
        self.pool.status()
    }
}

impl Pool {
    /// Each name has its own loop, so that one hung lookup doesn't delay the others. `resolved` is dropped once every
    /// name has been looked up.
    async fn keep_resolving(&self, resolved: mpsc::Sender<()>) {
        // First publish the addresses inherited from earlier settings. The resolver never fails.
        _ = self.balancer.update().await;
        let loops: Vec<_> = self
            .upstreams
            .iter()
            .map(|upstream| self.keep_resolving_one(upstream, resolved.clone()))
            .collect();
        drop(resolved);
        join_all(loops).await;
    }

    async fn keep_resolving_one(&self, upstream: &Upstream, resolved: mpsc::Sender<()>) {
        let interval = self.settings.resolve_interval_ms.get();
        let retry_interval = interval.min(self.settings.health_interval_ms.get());
        self.resolve(upstream).await;
        drop(resolved);
        loop {
            sleep(if upstream.has_address() {
                interval
            } else {
                retry_interval
            })
            .await;
            self.resolve(upstream).await;
        }
    }

    async fn resolve(&self, upstream: &Upstream) {
        upstream.look_up().await;
        _ = self.balancer.update().await;
    }

    async fn check(&self, probe: &Probe) {
        join_all(self.targets().iter().map(|target| probe.check(target))).await;
    }

    async fn keep_checking(&self) {
        let probe = Probe::new(&self.settings);
        loop {
            sleep(self.settings.health_interval_ms.get()).await;
            self.check(&probe).await;
        }
    }

    fn targets(&self) -> Vec<Arc<Target>> {
        let backends = self.balancer.backends().get_backend();
        backends.iter().filter_map(Target::of).cloned().collect()
    }

    fn status(&self) -> Vec<UpstreamStatus> {
        let mut all = Vec::new();
        for target in self.targets() {
            all.push(UpstreamStatus {
                upstream: target.name.clone(),
                address: Some(target.address.to_string()),
                healthy: target.health.is_good(),
                cause: target.health.cause(),
            });
        }
        for upstream in &self.upstreams {
            let name = discovery::name(&upstream.url);
            if !all.iter().any(|status| status.upstream == name) {
                all.push(UpstreamStatus {
                    upstream: name,
                    cause: Some(upstream.fault()),
                    address: None,
                    healthy: false,
                });
            }
        }
        all
    }
}

//! The backends: which addresses they have, which are healthy, and which one a client gets.

mod discovery;
mod health;

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use pingora::lb::selection::Consistent;
use pingora::lb::{Backend, Backends, LoadBalancer};
use pingora::protocols::l4::socket::SocketAddr;
use pingora::upstreams::peer::HttpPeer;
use serde::Serialize;
use tokio::time::{Instant, sleep, timeout};

use self::discovery::{Resolver, Target};
use self::health::Probe;
use crate::metrics::Metrics;
use crate::settings;

/// Points of the hash ring to walk in search of an upstream that will do.
const MAX_RING_STEPS: usize = 1024;
/// A slow name server delays the start by no more than this.
const FIRST_LOOKUP: Duration = Duration::from_millis(500);

pub struct Upstreams {
    balancer: LoadBalancer<Consistent>,
    names: Vec<String>,
}

#[derive(Serialize)]
pub struct UpstreamStatus {
    upstream: String,
    /// Missing while the name doesn't resolve.
    address: Option<String>,
    healthy: bool,
}

impl Upstreams {
    /// Keeps resolving and checking the upstreams on the current runtime, if there are any.
    pub async fn start(
        settings: &settings::Gateway,
        metrics: &Arc<Metrics>,
    ) -> anyhow::Result<Option<Arc<Self>>> {
        settings
            .ca_file
            .as_deref()
            .map(crate::tls::read_roots)
            .transpose()
            .context("gateway.ca_file")?;
        let urls = settings.upstream_urls()?;
        if urls.is_empty() {
            return Ok(None);
        }
        let names = urls.iter().map(discovery::name).collect();
        let mut balancer =
            LoadBalancer::from_backends(Backends::new(Box::new(Resolver::new(urls, settings))));
        balancer.set_health_check(Box::new(Probe::new(settings)));
        let upstreams = Arc::new(Self { balancer, names });
        _ = timeout(FIRST_LOOKUP, upstreams.balancer.update()).await;

        let (check_every, resolve_every) = (
            settings.health_interval_ms.get(),
            settings.resolve_interval_ms.get(),
        );
        tokio::spawn(
            upstreams
                .clone()
                .keep_resolving(resolve_every, check_every.min(resolve_every)),
        );
        tokio::spawn(
            upstreams
                .clone()
                .keep_checking(check_every, metrics.clone()),
        );
        Ok(Some(upstreams))
    }

    async fn keep_resolving(self: Arc<Self>, every: Duration, while_unresolved: Duration) {
        let mut due = Instant::now() + every;
        loop {
            if Instant::now() >= due || self.status().iter().any(|status| status.address.is_none())
            {
                // The resolver reports its own failures, and never returns one.
                _ = self.balancer.update().await;
                due = Instant::now() + every;
            }
            sleep(while_unresolved).await;
        }
    }

    async fn keep_checking(self: Arc<Self>, every: Duration, metrics: Arc<Metrics>) {
        loop {
            let all = self.status();
            metrics.upstreams(all.iter().map(|one| {
                (
                    one.upstream.as_str(),
                    one.address.as_deref().unwrap_or_default(),
                    one.healthy,
                )
            }));
            sleep(every).await;
            self.balancer.backends().run_health_check(true).await;
        }
    }

    /// The client's own upstream, or the next on the ring if that is unhealthy or `unreachable`.
    /// With none healthy it tries the rest, since the health check may be what is wrong.
    pub fn pick(&self, client: IpAddr, unreachable: &[SocketAddr]) -> Option<Box<HttpPeer>> {
        let key = match client {
            IpAddr::V4(address) => address.to_ipv6_mapped().octets(),
            IpAddr::V6(address) => address.octets(),
        };
        let select = |must_be_healthy: bool| {
            let will_do = |backend: &Backend, healthy| {
                (healthy || !must_be_healthy) && !unreachable.contains(&backend.addr)
            };
            self.balancer.select_with(&key, MAX_RING_STEPS, will_do)
        };
        let backend = select(true).or_else(|| select(false))?;
        Some(Box::new(Target::of(&backend)?.peer.clone()))
    }

    pub fn status(&self) -> Vec<UpstreamStatus> {
        let backends = self.balancer.backends();
        let status = |backend: &Backend| {
            let upstream = Target::of(backend)?.name.clone();
            Some(UpstreamStatus {
                upstream,
                address: Some(backend.addr.to_string()),
                healthy: backends.ready(backend),
            })
        };
        let mut all: Vec<_> = backends.get_backend().iter().filter_map(status).collect();
        for name in &self.names {
            if !all.iter().any(|status| status.upstream == *name) {
                all.push(UpstreamStatus {
                    upstream: name.clone(),
                    address: None,
                    healthy: false,
                });
            }
        }
        all
    }
}

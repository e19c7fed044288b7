//! Resolves the upstreams' URLs to addresses by DNS, off the request path.

use std::collections::{BTreeSet, HashMap};
use std::net::SocketAddr;
use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;
use pingora::lb::Backend;
use pingora::lb::discovery::ServiceDiscovery;
use pingora::upstreams::peer::HttpPeer;
use pingora::utils::tls::{WrappedX509, parse_x509};
use tracing::warn;
use url::Url;
use xxhash_rust::xxh3::Xxh3;

use super::health::Health;
use super::tcp_keepalive;
use crate::diagnostics::{Message, messages};
use crate::settings;
use crate::settings::tls::Roots;

/// One address of one upstream. Each [`Backend`] carries its own.
pub struct Target {
    pub name: String,
    pub authority: String,
    pub address: SocketAddr,
    pub peer: HttpPeer,
    pub health: Health,
}

impl Target {
    pub fn of(backend: &Backend) -> Option<&Arc<Self>> {
        backend.ext.get()
    }
}

pub fn name(url: &Url) -> String {
    url.origin().ascii_serialization()
}

/// Gives the load balancer each upstream's current addresses.
pub struct Resolver {
    pub upstreams: Vec<Arc<Upstream>>,
    settings: settings::Gateway,
    roots: Arc<[WrappedX509]>,
    /// Part of the connection pool's key, so that a connection verified under other roots is never reused.
    roots_hash: u64,
}

pub struct Upstream {
    pub url: Url,
    /// From the last successful lookup, so that a DNS outage doesn't take the backend down.
    addresses: Mutex<Vec<(SocketAddr, Health)>>,
    /// Why the last lookup failed, if it did.
    fault: Mutex<Option<String>>,
}

impl Resolver {
    pub fn new(
        urls: Vec<Url>,
        settings: &settings::Gateway,
        roots: &Roots,
        known: &[Arc<Target>],
    ) -> Self {
        let mut hasher = Xxh3::new();
        let mut wrapped = Vec::new();
        for root in &roots.certificates {
            hasher.update(root);
            wrapped.push(WrappedX509::new(root.to_vec(), parse_x509));
        }
        Self {
            upstreams: urls
                .into_iter()
                .map(|url| Arc::new(Upstream::new(url, known)))
                .collect(),
            settings: settings.clone(),
            roots: wrapped.into(),
            roots_hash: hasher.digest(),
        }
    }

    fn backend(&self, upstream: &Upstream, address: SocketAddr, health: Health) -> Backend {
        let uses_tls = upstream.url.scheme() == "https";
        let mut peer = HttpPeer::new(address, uses_tls, upstream.host().to_owned());
        if uses_tls {
            peer.options.ca = Some(self.roots.clone());
            peer.group_key = self.roots_hash;
        }
        peer.options.total_connection_timeout = Some(self.settings.connect_timeout_ms.get());
        peer.options.write_timeout = Some(self.settings.send_timeout_ms.get());
        peer.options.read_timeout = Some(self.settings.read_timeout_ms.get());
        peer.options.idle_timeout = Some(self.settings.idle_timeout_ms.get());
        peer.options.tcp_keepalive = Some(tcp_keepalive());
        let mut ext = http::Extensions::new();
        ext.insert(Arc::new(Target {
            name: name(&upstream.url),
            authority: upstream.url.authority().to_owned(),
            address,
            peer,
            health,
        }));
        Backend {
            addr: address.into(),
            weight: 1,
            ext,
        }
    }
}

impl Upstream {
    fn new(url: Url, known: &[Arc<Target>]) -> Self {
        let own_name = name(&url);
        let own = known.iter().filter(|target| target.name == own_name);
        let addresses = own.map(|target| (target.address, target.health.clone()));
        Self {
            url,
            addresses: Mutex::new(addresses.collect()),
            fault: Mutex::new(None),
        }
    }

    fn host(&self) -> &str {
        self.url
            .host_str()
            .unwrap_or_default()
            .trim_matches(['[', ']'])
    }

    pub fn has_address(&self) -> bool {
        !self.addresses.lock().is_empty()
    }

    pub fn fault(&self) -> Message {
        match &*self.fault.lock() {
            Some(cause) => messages::name_does_not_resolve(cause),
            None => messages::name_is_being_looked_up(),
        }
    }

    pub async fn look_up(&self) {
        let port = self.url.port_or_known_default().unwrap_or_default();
        let found = tokio::net::lookup_host((self.host(), port)).await;
        let was_failing = std::mem::replace(
            &mut *self.fault.lock(),
            found.as_ref().err().map(ToString::to_string),
        )
        .is_some();
        match found {
            Ok(found) => {
                let mut addresses = self.addresses.lock();
                let mut earlier: HashMap<_, _> = addresses.drain(..).collect();
                for address in found {
                    addresses.push((address, earlier.remove(&address).unwrap_or_default()));
                }
            }
            Err(_) if was_failing => {}
            Err(cause) => {
                warn!(upstream = name(&self.url), %cause, "an upstream's name doesn't resolve")
            }
        }
    }
}

#[async_trait]
impl ServiceDiscovery for Resolver {
    async fn discover(&self) -> pingora::Result<(BTreeSet<Backend>, HashMap<u64, bool>)> {
        let mut backends = BTreeSet::new();
        for upstream in &self.upstreams {
            for (address, health) in upstream.addresses.lock().iter() {
                backends.insert(self.backend(upstream, *address, health.clone()));
            }
        }
        Ok((backends, HashMap::new()))
    }
}

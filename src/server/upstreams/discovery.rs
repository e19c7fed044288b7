//! Turns upstream URLs into addresses, off the request path.

use std::collections::{BTreeSet, HashMap};
use std::net::SocketAddr;
use std::sync::Arc;

use async_trait::async_trait;
use futures_util::future::join_all;
use parking_lot::Mutex;
use pingora::lb::Backend;
use pingora::lb::discovery::ServiceDiscovery;
use pingora::upstreams::peer::HttpPeer;
use tracing::warn;
use url::Url;

use crate::server::listener::tcp_keepalive;
use crate::settings;

/// One address of one upstream. Each [`Backend`] carries its own.
pub struct Target {
    pub name: String,
    pub authority: String,
    pub peer: HttpPeer,
}

impl Target {
    pub fn of(backend: &Backend) -> Option<&Self> {
        backend.ext.get::<Arc<Self>>().map(Arc::as_ref)
    }
}

pub fn name(url: &Url) -> String {
    url.origin().ascii_serialization()
}

pub struct Resolver {
    upstreams: Vec<Upstream>,
    settings: settings::Gateway,
}

struct Upstream {
    url: Url,
    last: Mutex<Lookup>,
}

#[derive(Default)]
struct Lookup {
    /// From the last lookup that worked: a name server's outage isn't the backend's.
    addresses: Vec<SocketAddr>,
    failed: bool,
}

impl Resolver {
    pub fn new(urls: Vec<Url>, settings: &settings::Gateway) -> Self {
        let upstreams = urls
            .into_iter()
            .map(|url| Upstream {
                url,
                last: Mutex::default(),
            })
            .collect();
        Self {
            upstreams,
            settings: settings.clone(),
        }
    }

    fn backend(&self, upstream: &Upstream, address: SocketAddr) -> Backend {
        let mut peer = HttpPeer::new(
            address,
            upstream.url.scheme() == "https",
            upstream.host().to_owned(),
        );
        peer.options.total_connection_timeout = Some(self.settings.connect_timeout_ms.get());
        peer.options.write_timeout = Some(self.settings.send_timeout_ms.get());
        peer.options.read_timeout = Some(self.settings.read_timeout_ms.get());
        peer.options.idle_timeout = Some(self.settings.idle_timeout_ms.get());
        peer.options.tcp_keepalive = Some(tcp_keepalive());
        let mut ext = http::Extensions::new();
        ext.insert(Arc::new(Target {
            name: name(&upstream.url),
            authority: upstream.url.authority().to_owned(),
            peer,
        }));
        Backend {
            addr: address.into(),
            weight: 1,
            ext,
        }
    }
}

impl Upstream {
    fn host(&self) -> &str {
        self.url
            .host_str()
            .unwrap_or_default()
            .trim_matches(['[', ']'])
    }

    async fn addresses(&self) -> Vec<SocketAddr> {
        let found = tokio::net::lookup_host((
            self.host(),
            self.url.port_or_known_default().unwrap_or_default(),
        ))
        .await;
        let mut last = self.last.lock();
        match found {
            Ok(addresses) => {
                *last = Lookup {
                    addresses: addresses.collect(),
                    failed: false,
                }
            }
            Err(_) if last.failed => {}
            Err(cause) => {
                warn!(upstream = name(&self.url), %cause, "an upstream's name doesn't resolve");
                last.failed = true;
            }
        }
        last.addresses.clone()
    }
}

#[async_trait]
impl ServiceDiscovery for Resolver {
    async fn discover(&self) -> pingora::Result<(BTreeSet<Backend>, HashMap<u64, bool>)> {
        let found = join_all(self.upstreams.iter().map(Upstream::addresses)).await;
        let backends = self
            .upstreams
            .iter()
            .zip(found)
            .flat_map(|(upstream, addresses)| {
                addresses
                    .into_iter()
                    .map(|address| self.backend(upstream, address))
            });
        Ok((backends.collect(), HashMap::new()))
    }
}

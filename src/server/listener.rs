//! A socket that we bind ourselves and then hand to Pingora.
//!
//! Left to itself, Pingora retries a taken port for 30 s and then lives on without it, and has no
//! way to tell which port it got for 0.

use std::net::{SocketAddr, TcpListener};
use std::os::fd::IntoRawFd;
use std::sync::Arc;

use anyhow::{Context, Result};
use pingora::apps::ServerApp;
use pingora::listeners::tls::TlsSettings;
use pingora::listeners::{ListenerConfig, TcpSocketOptions};
use pingora::protocols::l4::stream::L4BufferSettings;
use pingora::server::{Fds, ShutdownWatch};
use pingora::services::Service as _;
use pingora::services::listening::Service;
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;

use crate::engine::Engine;
use crate::upstreams::tcp_keepalive;

pub struct Listener {
    socket: TcpListener,
    pub address: SocketAddr,
    tls: Option<TlsSettings>,
}

/// Gives each handshake the certificate of the runtime that is serving then.
struct LiveCertificate(Arc<Engine>);

impl ResolvesServerCert for LiveCertificate {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        Some(self.0.live().runtime.identity.as_ref()?.key.clone())
    }
}

impl std::fmt::Debug for LiveCertificate {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("LiveCertificate")
    }
}

impl Listener {
    pub fn bind(setting: &str, address: &str) -> Result<Self> {
        let socket = TcpListener::bind(address)
            .with_context(|| format!("{setting}: can't listen on {address}"))?;
        socket.set_nonblocking(true)?;
        Ok(Self {
            address: socket.local_addr()?,
            socket,
            tls: None,
        })
    }

    /// Turns on TLS and HTTP/2, if the settings have a certificate.
    pub fn with_tls(mut self, engine: &Arc<Engine>) -> Result<Self> {
        if engine.runtime().identity.is_some() {
            // Pingora reads no file once it has a resolver.
            let mut tls = TlsSettings::intermediate("", "")?;
            tls.set_cert_resolver(Arc::new(LiveCertificate(engine.clone())));
            tls.enable_h2();
            self.tls = Some(tls);
        }
        Ok(self)
    }

    pub fn url(&self) -> String {
        format!(
            "{}://{}",
            if self.tls.is_some() { "https" } else { "http" },
            self.address
        )
    }

    /// Accepts connections until `stop` turns true. Those that are open live on in the runtime.
    pub async fn serve(self, app: impl ServerApp + Send + Sync + 'static, stop: ShutdownWatch) {
        let address = self.address.to_string();
        let mut options = TcpSocketOptions::default();
        options.tcp_keepalive = Some(tcp_keepalive());
        let mut service = Service::new(address.clone(), app);
        let listener = ListenerConfig::tcp(&address).tcp_socket_options(options);
        service.endpoints().add_listener(match self.tls {
            Some(tls) => listener.tls(tls),
            // HTTP/1 reads into buffers of its own, so another 64 KiB a connection only adds a copy.
            None => listener.l4_buffer(L4BufferSettings::default().read(0)),
        });
        let mut inherited = Fds::new();
        inherited.add(address, self.socket.into_raw_fd());
        service
            .start_service(Some(Arc::new(inherited.into())), stop, 1)
            .await;
    }
}

//! A socket that we bind ourselves and then hand to Pingora.
//!
//! Left to itself, Pingora retries a taken port for 30 s and then lives on without it, and has no
//! way to tell which port it got for 0.

use std::net::{SocketAddr, TcpListener, ToSocketAddrs};
use std::os::fd::{AsRawFd, IntoRawFd};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use async_trait::async_trait;
use pingora::apps::ServerApp;
use pingora::listeners::tls::TlsSettings;
use pingora::listeners::{ListenerConfig, PreTlsProcess, TcpSocketOptions};
use pingora::protocols::l4::stream::{L4BufferSettings, Stream};
use pingora::server::{Fds, ShutdownWatch};
use pingora::services::Service as _;
use pingora::services::listening::Service;
use prometheus_client::metrics::counter::Counter;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;

use super::hand_over::{Inherited, systemd};
use crate::bounds::open_files;
use crate::engine::{Engine, Runtime};
use crate::settings::tls::Identity;
use crate::upstreams::tcp_keepalive;

/// How long systemd may take to let go of a listener that is no longer wanted.
const RELEASE_TIME: Duration = Duration::from_secs(1);
/// At shutdown, the longest that we wait for the accept backlog to empty.
const MAX_BACKLOG_TIME: Duration = Duration::from_secs(1);

pub struct Listener {
    socket: TcpListener,
    /// The address as written in the settings.
    named: String,
    refusals: Counter,
    pub address: SocketAddr,
    tls: Option<TlsSettings>,
}

/// Refuses a TLS handshake when file descriptors run low. A handshake can hold one for a minute before the
/// per-connection check sees it.
struct DescriptorCheck(Counter);

#[async_trait]
impl PreTlsProcess for DescriptorCheck {
    async fn process(&self, stream: &mut Stream) -> pingora::Result<()> {
        if open_files::is_reserved(stream.as_raw_fd()) {
            self.0.inc();
            return Err(pingora::Error::new(pingora::ErrorType::AcceptError));
        }
        Ok(())
    }
}

/// Resolves the certificate from the live runtime at each handshake, so that certificates reload.
struct LiveCertificate(Arc<Engine>, IdentityIn);

/// Picks one listener's certificate.
pub type IdentityIn = fn(&Runtime) -> Option<&Identity>;

impl ResolvesServerCert for LiveCertificate {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        Some(self.1(&self.0.live())?.key.clone())
    }
}

impl std::fmt::Debug for LiveCertificate {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("LiveCertificate")
    }
}

impl Listener {
    /// Reuses the inherited socket for this address, or else binds a new one.
    pub fn open(setting: &str, address: &str, inherited: &mut Vec<Inherited>) -> Result<Self> {
        let failure = || format!("{setting}: can't listen on {address}");
        let wanted: Vec<_> = address.to_socket_addrs().with_context(failure)?.collect();
        let is_wanted = |one: &Inherited| {
            one.address.as_deref() == Some(address)
                || one
                    .socket
                    .local_addr()
                    .is_ok_and(|own| wanted.contains(&own))
        };
        let socket = match inherited.iter().position(is_wanted) {
            Some(index) => inherited.remove(index).socket,
            None => bind_in_place_of(setting, &wanted, inherited).with_context(failure)?,
        };
        socket.set_nonblocking(true)?;
        Ok(Self {
            address: socket.local_addr()?,
            socket,
            named: address.to_owned(),
            refusals: Counter::default(),
            tls: None,
        })
    }

    /// Duplicates the socket. The port stays open for as long as the duplicate does.
    pub fn copy(&self) -> std::io::Result<Inherited> {
        Ok(Inherited {
            socket: self.socket.try_clone()?,
            address: Some(self.named.clone()),
        })
    }

    /// Turns on TLS, if the settings have a certificate.
    pub fn with_tls(mut self, engine: &Arc<Engine>, identity: IdentityIn) -> Result<Self> {
        if identity(&engine.runtime()).is_some() {
            // Pingora ignores the certificate paths once it has a resolver.
            let mut tls = TlsSettings::intermediate("", "")?;
            tls.set_cert_resolver(Arc::new(LiveCertificate(engine.clone(), identity)));
            self.tls = Some(tls);
            self.refusals = engine.metrics.connections_refused.clone();
        }
        Ok(self)
    }

    /// HTTP/2 is offered only over TLS.
    pub fn with_http2(mut self, is_wanted: bool) -> Self {
        if is_wanted && let Some(tls) = &mut self.tls {
            tls.enable_h2();
        }
        self
    }

    pub fn url(&self) -> String {
        format!(
            "{}://{}",
            if self.tls.is_some() { "https" } else { "http" },
            self.address
        )
    }

    /// Accepts connections until `stop` turns true. Open connections keep running on the Tokio runtime.
    pub async fn serve(self, app: impl ServerApp + Send + Sync + 'static, stop: ShutdownWatch) {
        let address = self.address.to_string();
        let mut options = TcpSocketOptions::default();
        options.tcp_keepalive = Some(tcp_keepalive());
        let mut service = Service::new(address.clone(), app);
        service
            .endpoints()
            .set_pre_tls_callback(Arc::new(DescriptorCheck(self.refusals)));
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

/// Binds `wanted`, after releasing any socket from systemd that has the same port on another address.
fn bind_in_place_of(
    setting: &str,
    wanted: &[SocketAddr],
    inherited: &mut Vec<Inherited>,
) -> std::io::Result<TcpListener> {
    let is_in_the_way = |one: &mut Inherited| {
        let own_port = one.socket.local_addr().map(|own| own.port()).ok();
        one.address.is_none()
            && wanted
                .iter()
                .any(|address| Some(address.port()) == own_port)
    };
    if inherited.extract_if(.., is_in_the_way).count() == 0 {
        return TcpListener::bind(wanted);
    }
    systemd::forget(setting);
    let deadline = Instant::now() + RELEASE_TIME;
    loop {
        match TcpListener::bind(wanted) {
            Err(_) if Instant::now() < deadline => std::thread::sleep(RELEASE_TIME / 20),
            bound => return bound,
        }
    }
}

/// Closing a listener resets the connections in its accept backlog, so wait for that to empty first.
pub async fn wait_for_empty_backlog(socket: &TcpListener) {
    let deadline = Instant::now() + MAX_BACKLOG_TIME;
    let has_backlog = || {
        poll(
            &mut [PollFd::new(socket, PollFlags::IN)],
            Some(&Timespec::default()),
        ) == Ok(1)
    };
    while has_backlog() && Instant::now() < deadline {
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
}

//! Delays a WebSocket handshake with `TCP_CORK`, to avoid a race in Pingora.
//!
//! After writing the handshake, Pingora handles two events in random order: the backend's response, and the end of the
//! handshake's empty body. If a quick backend's 101 is first, Pingora mistakes the end of the body for the end of the
//! WebSocket, and closes it. So the socket stays corked until the task next yields, when Pingora has handled the end of
//! the body. In a site's own proxy we don't run the task, and the kernel uncorks after 200 ms.

use std::future::poll_fn;
use std::os::fd::{AsFd, OwnedFd};
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use http::header::UPGRADE;
use parking_lot::Mutex;
use pingora::http::RequestHeader;
use pingora::upstreams::peer::HttpPeer;
use pingora::{ErrorType, OrErr, Result};
use rustix::net::sockopt::set_tcp_cork;

/// Other requests' connections are pooled under 0.
const POOL: u64 = 1;

/// Whether this is a WebSocket upgrade, the only kind that Pingora forwards.
pub fn is_handshake(request: &RequestHeader) -> bool {
    let protocol = request.headers.get(UPGRADE);
    protocol.is_some_and(|name| name.as_bytes().eq_ignore_ascii_case(b"websocket"))
}

/// The socket that a handshake will be written to.
#[derive(Clone, Debug)]
pub struct Handshake(Arc<Mutex<Option<OwnedFd>>>);

impl Handshake {
    /// Forces `peer` to open a new connection, since Pingora exposes the socket only then.
    pub fn to(peer: &mut HttpPeer) -> Self {
        peer.group_key = POOL;
        peer.options.idle_timeout = Some(Duration::ZERO);
        // A WebSocket may be silent for hours. TCP keep-alive notices a dead one.
        peer.options.read_timeout = None;
        let slot = Arc::new(Mutex::new(None));
        let handshake = Self(slot.clone());
        peer.options.upstream_tcp_sock_tweak_hook = Some(Arc::new(move |socket| {
            let copy = socket.as_fd().try_clone_to_owned();
            *slot.lock() = Some(copy.or_err(ErrorType::SocketError, "copying the socket")?);
            Ok(())
        }));
        handshake
    }

    /// Corks the socket. Call it after connecting, before the handshake is written.
    pub fn hold(&self) -> Result<()> {
        let socket = self.0.lock();
        let Some(socket) = &*socket else {
            return Ok(());
        };
        set_tcp_cork(socket, true).or_err(ErrorType::SocketError, "corking the socket")?;
        Ok(())
    }

    /// Uncorks the socket and closes our duplicate, which would otherwise keep the connection open.
    pub fn release(&self) {
        if let Some(socket) = self.0.lock().take() {
            // It fails only on a broken socket, which Pingora's next read reports.
            _ = set_tcp_cork(socket, false);
        }
    }
}

/// Uncorks a connection's handshake when its task next yields.
#[derive(Default)]
pub struct Uncorker(Mutex<Option<Handshake>>);

impl Uncorker {
    pub fn release_at_next_yield(&self, handshake: Handshake) {
        *self.0.lock() = Some(handshake);
    }

    pub async fn run<T>(&self, request: impl Future<Output = T>) -> T {
        let mut request = pin!(request);
        poll_fn(|context| {
            let progress = request.as_mut().poll(context);
            if let Some(handshake) = self.0.lock().take() {
                handshake.release();
            }
            progress
        })
        .await
    }
}

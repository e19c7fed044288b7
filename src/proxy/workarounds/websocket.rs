//! Holds a WebSocket's handshake back until Pingora is ready for the answer.
//!
//! Pingora writes the handshake, and then takes two things in a random order: the backend's answer,
//! and the end of the handshake's empty body. If a quick backend's 101 is first, Pingora mistakes
//! that end for the WebSocket's, and closes it. So the socket stays corked until the task next
//! waits, by when Pingora has taken the end. In someone else's proxy we don't run the task, and the kernel
//! lets the handshake go after 200 ms.

use std::cell::Cell;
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

tokio::task_local! {
    static CORKED: Cell<Option<Handshake>>;
}

/// Pingora passes no other upgrade on.
pub fn is_handshake(request: &RequestHeader) -> bool {
    let protocol = request.headers.get(UPGRADE);
    protocol.is_some_and(|name| name.as_bytes().eq_ignore_ascii_case(b"websocket"))
}

/// The socket that a handshake will be written to.
#[derive(Clone, Debug)]
pub struct Handshake(Arc<Mutex<Option<OwnedFd>>>);

impl Handshake {
    /// Has `peer` make a new connection, since only then does Pingora lend its socket.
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

    /// Call it once connected, before the handshake is written.
    pub fn hold(&self) -> Result<()> {
        let socket = self.0.lock();
        let Some(socket) = &*socket else {
            return Ok(());
        };
        set_tcp_cork(socket, true).or_err(ErrorType::SocketError, "corking the socket")?;
        _ = CORKED.try_with(|corked| corked.set(Some(self.clone())));
        Ok(())
    }

    /// Also closes our copy of the socket, which would keep the connection open.
    pub fn release(&self) {
        if let Some(socket) = self.0.lock().take() {
            // It fails only on a broken socket, which Pingora's next read reports.
            _ = set_tcp_cork(socket, false);
        }
    }
}

/// Runs a connection, and lets a held handshake go whenever the connection waits.
pub async fn releasing<T>(connection: impl Future<Output = T>) -> T {
    let mut connection = pin!(connection);
    let step = poll_fn(|context| {
        let progress = connection.as_mut().poll(context);
        if let Some(handshake) = CORKED.with(Cell::take) {
            handshake.release();
        }
        progress
    });
    CORKED.scope(Cell::default(), step).await
}

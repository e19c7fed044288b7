//! systemd integration: socket activation, the file descriptor store, and `sd_notify`. Outside systemd, all of it is a
//! no-op.

use std::io;
use std::net::TcpListener;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::time::Duration;

use listenfd::ListenFd;
use tracing::warn;

use super::{Inherited, descriptors};

const TIMEOUT: Duration = Duration::from_secs(1);

/// The listeners from socket activation, or those that an earlier process left in the file descriptor store.
pub fn listeners() -> io::Result<Vec<Inherited>> {
    let mut passed = ListenFd::from_env();
    let mut listeners = Vec::new();
    for index in 0..passed.len() {
        if let Some(socket) = passed.take_tcp_listener(index)? {
            listeners.push(Inherited {
                socket,
                address: None,
            });
        }
    }
    Ok(listeners)
}

/// Puts a listener in systemd's file descriptor store, so that connections queue during a restart and aren't refused.
pub fn store(name: &str, socket: &TcpListener) {
    forget(name);
    notify(&format!("FDSTORE=1\nFDNAME={name}"), &[socket.as_fd()]);
}

pub fn forget(name: &str) {
    notify(&format!("FDSTOREREMOVE=1\nFDNAME={name}"), &[]);
}

pub fn claim_service() {
    notify(&format!("MAINPID={}\nREADY=1", std::process::id()), &[]);
}

fn notify(message: &str, attached: &[BorrowedFd<'_>]) {
    let Some(path) = std::env::var_os("NOTIFY_SOCKET") else {
        return;
    };
    let send = || {
        let address = match path.as_bytes().strip_prefix(b"@") {
            Some(name) => SocketAddr::from_abstract_name(name)?,
            None => SocketAddr::from_pathname(&path)?,
        };
        let socket = UnixDatagram::unbound()?;
        socket.set_write_timeout(Some(TIMEOUT))?;
        socket.connect_addr(&address)?;
        descriptors::send(&socket, message.as_bytes(), attached)
    };
    if let Err(cause) = send() {
        warn!(%cause, "systemd can't be told of this process");
    }
}

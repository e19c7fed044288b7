//! Zero-downtime upgrades: passes the listeners from one process to the next. Conversations go through the store.
//!
//! The new process requests the listeners from its [`predecessor`], and the old one waits for a [`successor`]:
//!
//! 1. The new one, fully ready, connects to the socket in [`private_dir`] and sends a [`Greeting`].
//! 2. The old one replies with its greeting and both listeners, then an empty line once its conversations are stored.
//! 3. The new one starts to accept too, and sends [`SERVING`]. If it never does, the old one keeps serving.
//! 4. The old one stops accepting. Until it exits, the new one reads the turns that it still stores.
//! 5. If the new one dies during a short probation, the old one accepts again.
//!
//! Pingora's own graceful upgrade doesn't fit: its old process gives up the listeners without confirmation that the new
//! one serves, and its socket is open to every user.
//!
//! Across a plain restart, [`systemd`] keeps the listeners.

mod descriptors;
pub mod predecessor;
mod private_dir;
pub mod successor;
pub mod systemd;

use std::net::TcpListener;

use serde::{Deserialize, Serialize};

pub use self::private_dir::PrivateDir;

pub const SOCKET: &str = "hand-over.sock";
const FORMAT: u32 = 1;
const SERVING: &[u8] = b"serving\n";

/// The first message that each side sends, as one line of JSON. Later versions may add fields.
#[derive(Serialize, Deserialize)]
struct Greeting {
    version: u32,
    pid: u32,
    /// The configured address of each listener that is passed with this message.
    addresses: Vec<String>,
    #[serde(default)]
    has_store: bool,
}

impl Greeting {
    fn line(addresses: Vec<String>) -> std::io::Result<Vec<u8>> {
        let mut line = serde_json::to_vec(&Self {
            version: FORMAT,
            pid: std::process::id(),
            addresses,
            has_store: true,
        })?;
        line.push(b'\n');
        Ok(line)
    }
}

/// A listener that passes between processes.
pub struct Inherited {
    pub socket: TcpListener,
    /// The address as configured in the process that bound the socket. `None` for a socket from systemd.
    pub address: Option<String>,
}

//! The new process's side of a hand-over.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use anyhow::{Result, ensure};
use tracing::info;

use super::{Greeting, Inherited, PrivateDir, SERVING, descriptors};
use crate::engine::Engine;

/// For each answer of the old process.
const TIMEOUT: Duration = Duration::from_secs(30);

/// A process that has lent us its listeners, and goes on accepting until it is relieved.
pub struct Predecessor {
    link: BufReader<UnixStream>,
    pid: u32,
}

impl Predecessor {
    /// Takes its conversations into the engine. Nothing if no process is serving.
    pub fn ask(dir: &PrivateDir, engine: &Engine) -> Result<Option<(Self, Vec<Inherited>)>> {
        let Some(mut stream) = dir.connect()? else {
            return Ok(None);
        };
        stream.set_read_timeout(Some(TIMEOUT))?;
        stream.write_all(&Greeting::line(Vec::new())?)?;
        // A process that is stopping has no listeners left, and hangs up.
        let Some((first_byte, sockets)) = descriptors::receive(&stream)? else {
            return Ok(None);
        };
        let mut link = BufReader::new(stream);
        let mut line = vec![first_byte];
        link.read_until(b'\n', &mut line)?;
        let greeting: Greeting = serde_json::from_slice(&line)?;
        ensure!(
            sockets.len() == greeting.addresses.len(),
            "its listeners didn't arrive"
        );
        // If it dies half-way, we have its listeners, and serving is all the more needed.
        engine.runtime().history.read_batch(&mut link)?;

        let mut listeners = Vec::new();
        for (socket, address) in sockets.into_iter().zip(greeting.addresses) {
            listeners.push(Inherited {
                socket: socket.into(),
                address: Some(address),
            });
        }
        Ok(Some((
            Self {
                link,
                pid: greeting.pid,
            },
            listeners,
        )))
    }

    /// Says that we are serving, and takes in its last turns until it exits.
    pub fn relieve(mut self, engine: &Engine) -> std::io::Result<()> {
        info!(pid = self.pid, "took over from the running process");
        self.link.get_ref().set_read_timeout(None)?;
        // This fails only if it has gone already.
        _ = self.link.get_mut().write_all(SERVING);
        let history = engine.runtime().history.clone();
        let take_in = move || while history.read_batch(&mut self.link).unwrap_or(false) {};
        std::thread::Builder::new()
            .name("hand-over".into())
            .spawn(take_in)?;
        Ok(())
    }
}

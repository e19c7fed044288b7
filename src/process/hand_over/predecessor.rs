//! The new process's side of a hand-over.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use jiff::Timestamp;
use tracing::{info, warn};

use super::{Greeting, Inherited, PrivateDir, SERVING, SOCKET, descriptors};
use crate::engine::LogReader;
use crate::reloading::Service;
use crate::{migration, store};

/// For each answer of the old process.
const TIMEOUT: Duration = Duration::from_secs(30);
const POLL: Duration = Duration::from_millis(100);
/// How far back to re-read turns. A turn is stamped when its transaction begins, and is visible only after the commit.
const MAX_WRITE_TIME: Duration = Duration::from_secs(1);

/// The old process. It has shared its listeners with us, and keeps accepting until [`Self::confirm_take_over`] is called.
pub struct Predecessor {
    link: BufReader<UnixStream>,
    pid: u32,
    has_store: bool,
}

impl Predecessor {
    /// Requests the running process's listeners. Returns `None` if no process is serving.
    pub fn ask(dir: &PrivateDir, service: &Service) -> Result<Option<(Self, Vec<Inherited>)>> {
        let Some(mut stream) = dir.connect(SOCKET)? else {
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
        // If the old process dies part-way through, carry on: we have its listeners, and nobody else is serving.
        adopt_batch(&mut link, service)?;
        if !greeting.has_store {
            // A failed store write raises its own alert.
            _ = migration::catch_up(&service.store, service.engine.runtime().settings());
        }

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
                has_store: greeting.has_store,
            },
            listeners,
        )))
    }

    /// Tells the old process that we are serving. Until it exits, loads the turns that it stores after `since`.
    pub fn confirm_take_over(
        mut self,
        service: Arc<Service>,
        mut since: Timestamp,
    ) -> std::io::Result<()> {
        info!(pid = self.pid, "took over from the running process");
        self.link.get_ref().set_read_timeout(None)?;
        // The write fails only if the old process has already exited.
        _ = self.link.get_mut().write_all(SERVING);
        let thread = || std::thread::Builder::new().name("hand-over".into());
        let reader = service.clone();
        let link = thread()
            .spawn(move || while adopt_batch(&mut self.link, &reader).unwrap_or(false) {})?;
        thread().spawn(move || {
            loop {
                let has_exited = link.is_finished();
                let now = Timestamp::now();
                service.adopt_conversations(since - MAX_WRITE_TIME);
                if has_exited {
                    break;
                }
                since = now;
                std::thread::sleep(POLL);
            }
            if !self.has_store
                && let Err(cause) = import_last_decisions(&service)
            {
                warn!(%cause, "the old process's last decisions can't be imported");
            }
        })?;
        Ok(())
    }
}

fn import_last_decisions(service: &Service) -> store::Result<()> {
    let runtime = service.engine.runtime();
    migration::catch_up(&service.store, runtime.settings())?;
    // Flush first, so that the import finds this process's own log lines in the store and skips them.
    service.flush_questions();
    let mut reader = LogReader::default();
    while migration::import_logs(&service.store, runtime.settings(), &mut reader)? {}
    Ok(())
}

/// Reads the conversations that a release without a store sends over the link. Returns whether the link is still open.
fn adopt_batch(link: &mut impl BufRead, service: &Service) -> std::io::Result<bool> {
    let history = service.engine.runtime().conversations.clone();
    migration::read_conversations(link, |key, turns| history.adopt(key, turns))
}

//! The running process's side of a hand-over.

use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use parking_lot::Mutex;
use tokio::sync::mpsc::UnboundedSender;
use tracing::info;

use super::{Greeting, Inherited, PrivateDir, SERVING, SOCKET, descriptors, systemd};
use crate::diagnostics::messages;
use crate::reloading::Service;

/// For each step of the new process. Meanwhile this one serves as ever.
const TIMEOUT: Duration = Duration::from_secs(60);
/// For this long after a hand-over, the old process can take the listeners back.
const PROBATION: Duration = Duration::from_secs(2);
const MAX_GREETING_BYTES: u64 = 64 << 10;
const TAKE_OVER: &str = "--take-over";

/// Duplicates of the listening sockets, ready to pass to a successor.
#[derive(Clone)]
pub struct ListenerOffer {
    listeners: Arc<Mutex<Vec<Inherited>>>,
    service: Arc<Service>,
    taken: UnboundedSender<Successor>,
}

/// A new process that has confirmed that it is serving.
pub struct Successor {
    pub pid: u32,
    link: UnixStream,
}

impl Successor {
    /// Returns whether the successor is still alive after [`PROBATION`], and raises an alert if it isn't.
    pub fn survives(mut self, service: &Service) -> bool {
        _ = self.link.set_read_timeout(Some(PROBATION));
        // The successor sends nothing more, so the read ends only when it exits or on the timeout.
        let read = self.link.read_to_end(&mut Vec::new());
        if read.is_err_and(|error| error.kind() == ErrorKind::WouldBlock) {
            // Leak the link so that it closes when this process exits. That is how the successor detects the exit.
            std::mem::forget(self.link);
            return true;
        }
        report_failure(
            service,
            &format!("process {} ended just after it took over", self.pid),
        );
        false
    }
}

impl ListenerOffer {
    pub fn new(
        listeners: Vec<Inherited>,
        service: &Arc<Service>,
        taken: UnboundedSender<Successor>,
    ) -> Self {
        Self {
            listeners: Arc::new(Mutex::new(listeners)),
            service: service.clone(),
            taken,
        }
    }

    /// Waits for a successor on a thread of its own.
    pub fn open(self, dir: &PrivateDir, has_taken_over: bool) -> Result<()> {
        if !has_taken_over && dir.connect(SOCKET)?.is_some() {
            bail!("another process is using this state.dir");
        }
        let socket = dir.listen(SOCKET)?;
        std::thread::Builder::new()
            .name("hand-over".into())
            .spawn(move || self.wait(&socket))?;
        Ok(())
    }

    /// Closes the duplicate sockets, which would otherwise keep the ports open.
    pub fn withdraw(&self) {
        self.listeners.lock().clear();
    }

    fn wait(&self, socket: &UnixListener) {
        for stream in socket.incoming() {
            let Ok(stream) = stream else {
                std::thread::sleep(Duration::from_secs(1));
                continue;
            };
            match self.hand_over(stream) {
                Ok(None) => {}
                Ok(Some(successor)) => {
                    _ = self.taken.send(successor);
                    return;
                }
                Err(cause) => {
                    systemd::claim_service();
                    report_failure(&self.service, &format!("{cause:#}"));
                }
            }
        }
    }

    /// Returns `None` if the peer was only probing for a running server, or if we are shutting down.
    fn hand_over(&self, mut stream: UnixStream) -> Result<Option<Successor>> {
        stream.set_read_timeout(Some(TIMEOUT))?;
        stream.set_write_timeout(Some(TIMEOUT))?;
        let mut lines = BufReader::new(stream.try_clone()?.take(MAX_GREETING_BYTES));
        let mut line = Vec::new();
        if lines.read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
        let greeting: Greeting = serde_json::from_slice(&line)?;
        {
            let listeners = self.listeners.lock();
            if listeners.is_empty() {
                return Ok(None);
            }
            let addresses = listeners
                .iter()
                .filter_map(|listener| listener.address.clone())
                .collect();
            let sockets: Vec<_> = listeners
                .iter()
                .map(|listener| listener.socket.as_fd())
                .collect();
            descriptors::send(&stream, &Greeting::line(addresses)?, &sockets)?;
        }
        self.service.engine.flush();
        stream.write_all(b"\n")?;
        // No timeout: the successor now has the listeners, so its confirmation holds however late it comes.
        lines.get_ref().get_ref().set_read_timeout(None)?;
        line.clear();
        lines.read_until(b'\n', &mut line)?;
        ensure!(
            line == SERVING,
            "process {} ended before it served",
            greeting.pid
        );
        Ok(Some(Successor {
            pid: greeting.pid,
            link: stream,
        }))
    }
}

/// Starts a successor with our own command line plus `--take-over`. As our child, it belongs to the same service under
/// a service manager.
pub fn start_own(service: &Service) {
    info!("starting a new process to take over");
    let mut arguments = std::env::args_os().filter(|argument| argument != TAKE_OVER);
    // Use `argv[0]` and not `current_exe`: a symlink in that path may point to a new version by now.
    let program = arguments.next().unwrap_or_default();
    // A successful successor outlives this process, so `status` returns only on failure.
    match Command::new(&program)
        .args(arguments)
        .arg(TAKE_OVER)
        .status()
    {
        Ok(status) => report_failure(service, &status.to_string()),
        Err(cause) => report_failure(service, &format!("{}: {cause}", program.display())),
    }
}

fn report_failure(service: &Service, cause: &str) {
    *service.hand_over_fault.lock() = Some(messages::successor_failed(cause));
}

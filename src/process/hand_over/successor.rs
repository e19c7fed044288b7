//! The running process's side of a hand-over.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use parking_lot::Mutex;
use tokio::sync::mpsc::UnboundedSender;
use tracing::info;

use super::{Greeting, Inherited, PrivateDir, SERVING, descriptors, systemd};
use crate::diagnostics::messages;
use crate::reloading::Service;

/// For each step of the new process. Meanwhile this one serves as ever.
const TIMEOUT: Duration = Duration::from_secs(60);
const MAX_GREETING_BYTES: u64 = 64 << 10;
const TAKE_OVER: &str = "--take-over";

/// Copies of the listeners, for whoever takes over.
#[derive(Clone)]
pub struct Offer {
    listeners: Arc<Mutex<Vec<Inherited>>>,
    service: Arc<Service>,
    /// Gets the id of the process that has taken over.
    taken: UnboundedSender<u32>,
}

impl Offer {
    pub fn new(
        listeners: Vec<Inherited>,
        service: &Arc<Service>,
        taken: UnboundedSender<u32>,
    ) -> Self {
        Self {
            listeners: Arc::new(Mutex::new(listeners)),
            service: service.clone(),
            taken,
        }
    }

    /// Waits for a successor on a thread of its own.
    pub fn open(self, dir: &PrivateDir, has_taken_over: bool) -> Result<()> {
        if !has_taken_over && dir.connect()?.is_some() {
            bail!("another process is using this state.dir");
        }
        let socket = dir.listen()?;
        std::thread::Builder::new()
            .name("hand-over".into())
            .spawn(move || self.wait(&socket))?;
        Ok(())
    }

    /// Closes the copies, so that the ports can close.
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
                Ok(Some(pid)) => {
                    _ = self.taken.send(pid);
                    return;
                }
                Err(cause) => {
                    systemd::claim_service();
                    report_failure(&self.service, &format!("{cause:#}"));
                }
            }
        }
    }

    /// Nothing if the other end only looked whether anyone is here, or if we are stopping.
    fn hand_over(&self, mut stream: UnixStream) -> Result<Option<u32>> {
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
        // It has the listeners, so whenever it says that it serves, that is true.
        lines.get_ref().get_ref().set_read_timeout(None)?;
        line.clear();
        lines.read_until(b'\n', &mut line)?;
        ensure!(
            line == SERVING,
            "process {} ended before it served",
            greeting.pid
        );
        // The link stays open until this process ends, which is how the other knows of that.
        std::mem::forget(stream);
        Ok(Some(greeting.pid))
    }
}

/// Runs the program at our own path, as we were run, to take over from us. Under a service manager
/// this is the way to a successor that belongs to the service.
pub fn start_own(program: &Path, service: &Service) {
    info!("starting a new process to take over");
    let arguments = std::env::args_os()
        .skip(1)
        .filter(|argument| argument != TAKE_OVER);
    // One that succeeds outlives us, so this returns only for one that fails.
    match Command::new(program)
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

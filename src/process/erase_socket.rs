//! The Unix socket through which `intentgate erase` erases what a running server holds only in memory.
//!
//! The command sends one line of JSON: an [`Erasure`], or null for a plain flush. The server replies with one line,
//! after it has erased the matching data and stored every queued decision.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use tracing::warn;

use super::hand_over::PrivateDir;
use crate::diagnostics::messages;
use crate::reloading::Service;
use crate::settings::Settings;
use crate::store::Erasure;

const SOCKET: &str = "erase.sock";
const TIMEOUT: Duration = Duration::from_secs(90);

/// The number of erased decisions that were only in memory, or the error that prevented the erasure.
type Answer = Result<usize, String>;

pub fn listen(dir: &PrivateDir, service: Arc<Service>) -> Result<()> {
    let socket = dir.listen(SOCKET)?;
    let serve = move || {
        for stream in socket.incoming() {
            if let Err(cause) = stream
                .map_err(Into::into)
                .and_then(|stream| answer(&stream, &service))
            {
                warn!("an erasure has failed: {cause:#}");
                std::thread::sleep(Duration::from_secs(1));
            }
        }
    };
    std::thread::Builder::new()
        .name("erase".into())
        .spawn(serve)?;
    Ok(())
}

fn answer(stream: &UnixStream, service: &Service) -> Result<()> {
    let done = match serde_json::from_str(&read_line(stream)?)? {
        Some(mut erasure) => service.forget(&mut erasure),
        None => service.flush_all().map(|()| 0),
    };
    let answer: Answer = done.map_err(|cause| cause.message().to_string());
    write_line(stream, &answer)
}

/// Returns how many decisions the server had only in memory, which is 0 if none is running.
pub fn tell_server_to_forget(settings: &Settings, erasure: &Erasure) -> Result<usize> {
    tell_server(settings, Some(erasure))
}

pub fn tell_server_to_flush(settings: &Settings) -> Result<()> {
    tell_server(settings, None).map(drop)
}

fn tell_server(settings: &Settings, erasure: Option<&Erasure>) -> Result<usize> {
    let tell = || {
        let Some(stream) = PrivateDir::in_state_dir(&settings.state.dir).connect(SOCKET)? else {
            return Ok(0);
        };
        write_line(&stream, &erasure)?;
        serde_json::from_str::<Answer>(&read_line(&stream)?)?.map_err(|cause| anyhow!(cause))
    };
    tell().context(messages::server_did_not_forget())
}

fn read_line(stream: &UnixStream) -> Result<String> {
    stream.set_read_timeout(Some(TIMEOUT))?;
    let mut line = String::new();
    BufReader::new(stream).read_line(&mut line)?;
    Ok(line)
}

fn write_line(mut stream: &UnixStream, value: &impl serde::Serialize) -> Result<()> {
    stream.set_write_timeout(Some(TIMEOUT))?;
    Ok(writeln!(stream, "{}", serde_json::to_string(value)?)?)
}

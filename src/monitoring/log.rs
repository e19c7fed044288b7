//! The server's own log, on standard error.
//!
//! A background thread writes it. If the reader stalls, lines are dropped and counted, and no other thread blocks. A
//! program that uses us as a library keeps its own log.

use std::io::{self, IsTerminal, Write};
use std::sync::{LazyLock, OnceLock};
use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use tracing::error;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;
use tracing_subscriber::{Layer, Registry, reload};

use crate::bounds::{Spool, SpoolLimits};
use crate::settings::{self, LogFormat};

const QUEUE: SpoolLimits = SpoolLimits {
    items: 1024,
    bytes: 1 << 20,
};
/// The longest that a stalled reader can delay startup or shutdown.
const FLUSH_TIMEOUT: Duration = Duration::from_millis(500);

type Format = Box<dyn Layer<Registry> + Send + Sync>;

struct Log {
    lines: Spool<Vec<u8>>,
    format: reload::Handle<Format, Registry>,
}

static LOG: OnceLock<Log> = OnceLock::new();
pub(super) static DROPPED_LINES: LazyLock<Counter> = LazyLock::new(Counter::default);

/// Starts the log with the default settings.
pub fn start() -> anyhow::Result<()> {
    let write = |lines: Vec<Vec<u8>>| {
        if io::stderr().write_all(&lines.concat()).is_err() {
            DROPPED_LINES.inc_by(lines.len() as u64);
        }
    };
    let lines = Spool::start("log", &QUEUE, write)?;
    let (layer, format) = reload::Layer::new(format(&settings::Log::default()));
    LOG.get_or_init(|| Log { lines, format });
    tracing::subscriber::set_global_default(Registry::default().with(layer))?;
    // A panic's message can quote a question, so only its place is logged.
    std::panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(ToString::to_string);
        error!(at = place, "a bug caused a panic");
    }));
    Ok(())
}

pub fn configure(settings: &settings::Log) {
    if let Some(log) = LOG.get() {
        // This fails only if the subscriber is gone, and the global one never is.
        _ = log.format.reload(format(settings));
    }
}

/// Writes text verbatim, after any lines that are queued.
pub fn write(text: Vec<u8>) {
    let Some(log) = LOG.get() else {
        // Only a server starts the log thread. A command can afford to block on its reader.
        _ = io::stderr().write_all(&text);
        return;
    };
    let bytes = text.len();
    if !log.lines.push(text, bytes) {
        DROPPED_LINES.inc();
    }
}

pub fn is_stalled() -> bool {
    LOG.get().is_some_and(|log| log.lines.is_stalled())
}

/// Waits up to [`FLUSH_TIMEOUT`] for the queued lines to be written.
pub fn flush() {
    if let Some(log) = LOG.get() {
        log.lines.flush(FLUSH_TIMEOUT);
    }
}

fn format(settings: &settings::Log) -> Format {
    // Only our own events: Pingora's quote URLs and headers, and report a client's disconnect as an error.
    let ours = Targets::new().with_target(env!("CARGO_CRATE_NAME"), settings.level());
    let layer = tracing_subscriber::fmt::layer()
        .with_writer(|| EventWriter)
        .with_target(false)
        .log_internal_errors(false);
    match settings.format {
        LogFormat::Text => layer
            .with_ansi(io::stderr().is_terminal())
            .and_then(ours)
            .boxed(),
        LogFormat::Json => layer.json().flatten_event(true).and_then(ours).boxed(),
    }
}

/// The formatter writes each event in one piece.
struct EventWriter;

impl Write for EventWriter {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        write(event.to_vec());
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

//! The server's own log, on standard error.

use std::io::{self, IsTerminal};

use tracing::{Level, error};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::settings::{self, LogFormat};

pub fn start(settings: &settings::Log) -> anyhow::Result<()> {
    // Only our own events: Pingora's quote URLs and headers, and call a client's leaving an error.
    let ours =
        Targets::new().with_target(env!("CARGO_CRATE_NAME"), settings.level.parse::<Level>()?);
    let layer = tracing_subscriber::fmt::layer()
        .with_writer(io::stderr)
        .with_target(false)
        .log_internal_errors(false);
    let layer = match settings.format {
        LogFormat::Text => layer.with_ansi(io::stderr().is_terminal()).boxed(),
        LogFormat::Json => layer.json().flatten_event(true).boxed(),
    };
    tracing::subscriber::set_global_default(tracing_subscriber::registry().with(layer).with(ours))?;
    // A panic's message can quote a question, so only its place is logged.
    std::panic::set_hook(Box::new(|panic| {
        error!(
            at = panic.location().map(ToString::to_string),
            "a bug caused a panic"
        )
    }));
    Ok(())
}

//! `intentgate trail`

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use jiff::tz::TimeZone;

use super::{Common, output, site};
use crate::store::{TrailAction, TrailFilter};

#[derive(clap::Args)]
pub struct Args {
    /// Only this user's entries
    #[arg(long, value_name = "NAME")]
    who: Option<String>,
    /// Only this action, such as signIn, search or change
    #[arg(long, value_parser = action)]
    action: Option<TrailAction>,
    /// Only the last N entries
    #[arg(long, value_name = "N")]
    last: Option<u32>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

fn action(name: &str) -> serde_json::Result<TrailAction> {
    serde_json::from_value(name.into())
}

/// Prints the entries oldest first, like a log.
pub fn run(args: &Args, common: &Common) -> Result<ExitCode> {
    let filter = TrailFilter {
        before: None,
        who: args.who.clone(),
        action: args.action,
    };
    let most = args.last.map_or(i64::MAX, i64::from);
    let store = site::existing_store(&common.settings()?)?;
    let mut entries = store.read(|transaction| transaction.trail(&filter, most))?;
    entries.reverse();
    if args.json {
        output::json(&entries)?;
        return Ok(ExitCode::SUCCESS);
    }
    let mut out = output::stdout();
    let zone = TimeZone::system();
    for entry in entries {
        let time = entry.time.to_zoned_datetime(zone.clone());
        let action = serde_json::to_value(entry.action)?;
        let columns = [
            &time.strftime("%F %T %:z").to_string(),
            entry.who.as_deref().unwrap_or("-"),
            &entry.source,
            action.as_str().unwrap_or_default(),
            &entry.detail,
            entry.quoted.as_deref().unwrap_or_default(),
        ];
        writeln!(out, "{}", columns.join("\t").trim_end())?;
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

//! `intentgate revisions`

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use jiff::tz::TimeZone;
use serde_json::json;

use super::{Common, output};
use crate::diagnostics::{Language, messages};
use crate::review::{Entry, Standing, Timeline};
use crate::revisions::{Action, FileChange};

#[derive(clap::Args)]
pub struct Args {
    /// Show only this revision, with its diff
    revision: Option<String>,
    /// Show the diff of every revision
    #[arg(long)]
    diff: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, common: &Common) -> Result<ExitCode> {
    let timeline = Timeline::read(&common.settings()?).map_err(|why| common.error(&why))?;
    let mut entries = timeline.entries();
    if let Some(name) = &args.revision {
        entries.retain(|entry| entry.revision.starts_with(name));
        if entries.is_empty() {
            return Err(common.error(&messages::no_such_revision(name)));
        }
    }
    let with_diffs = args.diff || args.revision.is_some();
    if args.json {
        let revisions: Vec<_> = entries
            .iter()
            .map(|entry| entry.to_json(with_diffs))
            .collect();
        output::json(&json!({ "revisions": revisions }))?;
        return Ok(ExitCode::SUCCESS);
    }
    let mut out = output::stdout();
    for entry in &entries {
        write(entry, &mut out, with_diffs, common.lang)?;
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

fn write(
    entry: &Entry,
    out: &mut impl Write,
    with_diffs: bool,
    language: Language,
) -> io::Result<()> {
    let mut parts = vec![entry.revision.clone()];
    if let Some(time) = entry.time {
        parts.push(
            time.to_zoned_datetime(TimeZone::system())
                .strftime("%F %T %:z")
                .to_string(),
        );
    }
    let standing = match entry.standing {
        Standing::Held => Some(messages::standing_held()),
        Standing::NotLive => Some(messages::standing_not_live()),
        Standing::Current => Some(messages::standing_current()),
        Standing::SetAside => Some(messages::standing_set_aside()),
        Standing::Earlier => None,
    };
    let action = entry.approval.as_ref().map(|approval| {
        let by = approval
            .by
            .as_deref()
            .unwrap_or("?")
            .escape_debug()
            .to_string();
        match approval.action {
            Action::Approved => messages::approved_by(by),
            Action::RolledBack => messages::rolled_back_by(by),
        }
    });
    let author = entry
        .author
        .as_ref()
        .map(|author| messages::published_by(author.escape_debug().to_string()));
    parts.extend(
        [standing, author, action]
            .iter()
            .flatten()
            .map(|message| message.text(language).to_owned()),
    );
    writeln!(out, "{}", parts.join("  "))?;

    let Some(files) = &entry.files else {
        return writeln!(
            out,
            "    {}",
            messages::nothing_to_compare_with().text(language)
        );
    };
    if !with_diffs {
        return writeln!(out, "    {}", FileChange::list(files));
    }
    for file in files {
        let diff = file
            .diff()
            .unwrap_or_else(|| format!("{}\n", messages::no_diff().text(language)));
        // A rule file is no place for a terminal's control codes to come from.
        let diff = diff.replace(
            |c: char| c.is_control() && c != '\n' && c != '\t',
            "\u{fffd}",
        );
        write!(out, "\n=== {file}\n{diff}")?;
    }
    writeln!(out)
}

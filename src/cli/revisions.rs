//! `intentgate revisions`

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use jiff::tz::TimeZone;
use serde_json::json;

use super::site::Site;
use super::{Common, output};
use crate::diagnostics::{Language, Message, messages};
use crate::revisions::{Action, FileChange, Route, Standing, SubjectName, Summary, find_change};
use crate::rules::Mark;
use crate::store::{self, Blob, Edit, Kind, Origin, State};

#[derive(clap::Args)]
pub struct Args {
    /// Show only this change, with its diff: its number, or its revision's name
    revision: Option<String>,
    /// Show the diff of every revision
    #[arg(long)]
    diff: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, common: &Common) -> Result<ExitCode> {
    let site = Site::existing(common)?;
    let with_diffs = args.diff || args.revision.is_some();
    let changes = match &args.revision {
        Some(name) => vec![
            site.store
                .read(|transaction| Ok(find_change(transaction, name, |_| true)))??,
        ],
        None => site
            .store
            .read(|transaction| transaction.changes_before(i64::MAX, i64::MAX))?,
    };
    let summaries = site.store.read(|transaction| {
        let summaries = changes
            .iter()
            .map(|change| Summary::read(transaction, change, with_diffs, common.lang));
        summaries.collect::<store::Result<Vec<_>>>()
    })?;

    if args.json {
        output::json(&json!({ "revisions": summaries }))?;
        return Ok(ExitCode::SUCCESS);
    }
    let mut out = output::stdout();
    for summary in &summaries {
        let mut edits = Vec::new();
        if with_diffs {
            edits = site
                .store
                .read(|transaction| transaction.edits(summary.id))?;
        }
        write(summary, &edits, &mut out, with_diffs, common.lang)?;
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

fn remarks(change: &Summary) -> impl Iterator<Item = Message> {
    let [author, by] = [&change.author, &change.by]
        .map(|name| name.as_ref().map(|name| name.escape_debug().to_string()));
    let standing = match change.state {
        State::Live if change.standing == Standing::Current => Some(messages::standing_current()),
        State::Live => change.is_reverted.then(messages::standing_reverted),
        State::Held => Some(messages::standing_held()),
        State::Refused => Some(messages::standing_refused()),
        State::Dropped => Some(
            by.as_ref()
                .map_or_else(messages::standing_replaced, messages::standing_dropped),
        ),
        State::Replaced => Some(messages::standing_replaced()),
    };
    let origin = match change.origin {
        Origin::Workbench => author.map(messages::published_by),
        Origin::Import => author.map(messages::imported_by),
        Origin::Revert => change
            .target
            .zip(author)
            .map(|(target, author)| messages::reverts(target, author)),
        Origin::Restore => author.map(messages::rolled_back_by),
        Origin::Upgrade => Some(messages::moved_to_the_store()),
        Origin::Disk => None,
    };
    let approval = by
        .filter(|_| matches!(change.action, Some(Action::Approved)))
        .map(messages::approved_by);
    [standing, origin, approval].into_iter().flatten()
}

/// One line that describes a published item. `None` for a file.
fn describe_item(kind: Kind, blob: &Blob) -> Option<String> {
    match kind {
        Kind::Mark => {
            let mark: Mark = serde_json::from_slice(&blob.bytes).ok()?;
            let limits = mark.cells.get("only").map(|only| format!(" ({only})"));
            Some(format!(
                "{}{} → {}",
                mark.cells.get("query")?,
                limits.unwrap_or_default(),
                mark.expected.name()
            ))
        }
        Kind::Route => {
            let route: Route = serde_json::from_slice(&blob.bytes).ok()?;
            let subject = route.subject.map(|id| format!(" ({id})"));
            Some(format!(
                "*{}*{} → {}",
                route.words.join("*, *"),
                subject.unwrap_or_default(),
                route.kind
            ))
        }
        Kind::Subject => {
            let SubjectName { id, name, .. } = serde_json::from_slice(&blob.bytes).ok()?;
            Some(format!("{id} = {name}"))
        }
        Kind::Directory(_) | Kind::File => None,
    }
}

fn write(
    change: &Summary,
    edits: &[Edit],
    out: &mut impl Write,
    with_diffs: bool,
    language: Language,
) -> io::Result<()> {
    let time = change.time.to_zoned_datetime(TimeZone::system());
    write!(
        out,
        "{}  #{}  {}",
        change.revision,
        change.id,
        time.strftime("%F %T %:z")
    )?;
    for remark in remarks(change) {
        write!(out, "  {}", remark.text(language))?;
    }
    writeln!(out)?;
    if change.marks + change.routes + change.subjects > 0 {
        let items = messages::items_changed(change.marks, change.routes, change.subjects);
        writeln!(out, "    {}", items.text(language))?;
    }
    for Edit { key, old, new } in edits {
        for (sign, blob) in [('-', old), ('+', new)] {
            if let Some(item) = blob.as_ref().and_then(|blob| describe_item(key.kind, blob)) {
                writeln!(
                    out,
                    "    {sign} {}",
                    item.replace(char::is_control, "\u{fffd}")
                )?;
            }
        }
    }
    let files = &change.files;
    if !files.is_empty() && !with_diffs {
        return writeln!(out, "    {}", FileChange::list(files));
    }
    if !with_diffs {
        return Ok(());
    }
    if let Some(reason) = &change.reason {
        writeln!(out, "\n{reason}")?;
    }
    for file in files {
        let diff = file
            .diff
            .clone()
            .unwrap_or_else(|| format!("{}\n", messages::no_diff().text(language)));
        // Replace control characters, so that a rule file can't inject terminal escape sequences.
        let diff = diff.replace(
            |c: char| c.is_control() && c != '\n' && c != '\t',
            "\u{fffd}",
        );
        write!(out, "\n=== {file}\n{diff}")?;
    }
    writeln!(out)
}

//! `intentgate revisions`

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::{Value, json};

use super::{Common, output};
use crate::diagnostics::{Language, messages};
use crate::review::Timeline;
use crate::revisions::{Action, Approval, FileChange, changed_files};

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

struct Entry {
    revision: String,
    standing: Standing,
    time: Option<Timestamp>,
    approval: Option<Approval>,
    /// Missing where the revision before it isn't kept.
    files: Option<Vec<FileChange>>,
}

#[derive(Clone, Copy, serde::Serialize)]
#[serde(rename_all = "camelCase")]
enum Standing {
    Held,
    /// On disk, and refused or not yet seen by a server.
    NotLive,
    Current,
    Earlier,
    SetAside,
}

pub fn run(args: &Args, common: &Common) -> Result<ExitCode> {
    let timeline = Timeline::read(&common.settings()?).map_err(|why| common.error(&why))?;
    let mut entries = entries(&timeline);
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
        entry.write(&mut out, with_diffs, common.lang)?;
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

/// Newest first. What hasn't served is compared with what served last.
fn entries(timeline: &Timeline) -> Vec<Entry> {
    let mut entries = Vec::new();
    let mut newer = timeline.served_at(0);
    if let Some(revision) = timeline.pending() {
        entries.push(Entry {
            revision,
            standing: if timeline.is_held() {
                Standing::Held
            } else {
                Standing::NotLive
            },
            time: None,
            approval: None,
            files: newer
                .as_ref()
                .map(|current| changed_files(current, &timeline.on_disk)),
        });
    }
    let mut set_aside = Vec::new();
    for kept in timeline.set_aside.list() {
        let snapshot = timeline.set_aside.read(&kept);
        set_aside.push(Entry {
            standing: Standing::SetAside,
            time: Some(kept.note().time),
            approval: None,
            files: newer
                .as_ref()
                .zip(snapshot)
                .map(|(current, snapshot)| changed_files(current, &snapshot)),
            revision: kept.revision,
        });
    }
    for (age, kept) in timeline.served.iter().enumerate() {
        let older = timeline.served_at(age + 1);
        let note = kept.note();
        entries.push(Entry {
            revision: kept.revision.clone(),
            standing: if age == 0 {
                Standing::Current
            } else {
                Standing::Earlier
            },
            time: Some(note.time),
            approval: note.approval,
            files: older
                .as_ref()
                .zip(newer)
                .map(|(older, newer)| changed_files(older, &newer)),
        });
        newer = older;
    }
    entries.extend(set_aside);
    entries
}

impl Entry {
    fn to_json(&self, with_diffs: bool) -> Value {
        let describe = |file: &FileChange| {
            let mut described = json!(file);
            if with_diffs {
                described["diff"] = file.diff().into();
            }
            described
        };
        json!({
            "revision": self.revision,
            "standing": self.standing,
            "time": self.time,
            "action": self.approval.as_ref().map(|approval| approval.action),
            "by": self.approval.as_ref().and_then(|approval| approval.by.as_ref()),
            "files": self.files.as_ref().map(|files| files.iter().map(describe).collect::<Value>()),
        })
    }

    fn write(&self, out: &mut impl Write, with_diffs: bool, language: Language) -> io::Result<()> {
        let mut parts = vec![self.revision.clone()];
        if let Some(time) = self.time {
            parts.push(
                time.to_zoned_datetime(TimeZone::system())
                    .strftime("%F %T %:z")
                    .to_string(),
            );
        }
        let standing = match self.standing {
            Standing::Held => Some(messages::standing_held()),
            Standing::NotLive => Some(messages::standing_not_live()),
            Standing::Current => Some(messages::standing_current()),
            Standing::SetAside => Some(messages::standing_set_aside()),
            Standing::Earlier => None,
        };
        let action = self.approval.as_ref().map(|approval| {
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
        parts.extend(
            [standing, action]
                .iter()
                .flatten()
                .map(|message| message.text(language).to_owned()),
        );
        writeln!(out, "{}", parts.join("  "))?;

        let Some(files) = &self.files else {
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
}

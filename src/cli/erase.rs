//! `intentgate erase`

use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use super::Common;
use super::site::{self, Site};
use crate::diagnostics::{Message, messages};
use crate::engine::delete_conversations_in_redis;
use crate::question::header_name;
use crate::settings::Settings;
use crate::store::{Erased, Erasure, Target, TrailAction};
use crate::text::fold;
use crate::{process, retention};

/// One character would be in most questions.
const MIN_TEXT_CHARS: usize = 2;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: TargetArgs,
    /// Only say how many questions would go
    #[arg(long)]
    dry_run: bool,
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
struct TargetArgs {
    /// Every question that has this text, in any case, width or script
    #[arg(long)]
    text: Option<String>,
    /// Every question of the conversation with this sessionId
    #[arg(long, value_name = "ID")]
    conversation: Option<String>,
    /// Every question of this user, by the header that is mapped to author.id, author.name or rollout.user
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
}

pub fn run(args: &Args, common: &Common) -> Result<ExitCode> {
    let site = Site::existing(common)?;
    let (store, settings) = (&site.store, &site.settings);
    let (by, target) = args.target.read(settings)?;
    let mut erasure = Erasure::new(target.clone());
    process::tell_server_to_flush(settings)?;
    retention::survey(store, settings, &mut erasure)?;
    if let Target::User { headers, .. } = &target {
        let is_mapped = settings
            .mapped_headers()?
            .iter()
            .any(|(name, _)| headers.contains(name));
        ensure!(
            is_mapped || erasure.decision_count() > 0,
            messages::users_are_unknown()
        );
    }
    if args.dry_run {
        common.say(&messages::would_erase(
            erasure.decision_count(),
            erasure.conversations().len(),
        ))?;
        return Ok(ExitCode::SUCCESS);
    }

    let entry = site::trail_entry(TrailAction::Erasure).with("by", by);
    let entry = entry.with("questions", erasure.decision_count());
    site.add_to_trail(&entry)?;
    // Before the disk, or a follow-up would bring its earlier turns back there.
    let in_redis = delete_conversations_in_redis(settings, erasure.conversations())
        .context(messages::redis_did_not_forget())?;
    let in_memory = process::tell_server_to_forget(settings, &erasure)?;
    let (mut erased, log_lines) = retention::erase(store, settings, &mut erasure)?;
    site.save_last_good()?;
    erased.decisions += in_memory;
    erased.conversations += in_redis;
    for line in describe(&erased, log_lines) {
        common.say(&line)?;
    }
    Ok(ExitCode::SUCCESS)
}

impl TargetArgs {
    /// With the name of its flag.
    fn read(&self, settings: &Settings) -> Result<(&'static str, Target)> {
        if let Some(text) = &self.text {
            let text = fold(text.trim());
            ensure!(
                text.chars().count() >= MIN_TEXT_CHARS,
                messages::text_too_short(MIN_TEXT_CHARS)
            );
            return Ok(("text", Target::Text(text)));
        }
        let value = self.conversation.iter().chain(&self.user).next();
        let value = value.filter(|value| !value.trim().is_empty());
        let value = value.ok_or_else(messages::nothing_named_to_erase)?;
        if self.conversation.is_some() {
            return Ok(("conversation", Target::Conversation(value.clone())));
        }
        let headers = ["author.id", "author.name", &settings.rollout.user];
        let user = Target::User {
            name: value.trim().to_owned(),
            headers: headers.into_iter().filter_map(header_name).collect(),
        };
        Ok(("user", user))
    }
}

fn describe(erased: &Erased, log_lines: usize) -> Vec<Message> {
    let counts: [(usize, fn(usize) -> Message); 7] = [
        (erased.quoting_decisions, messages::erased_earlier_turns),
        (erased.samples, messages::erased_samples),
        (erased.conversations, messages::erased_conversations),
        (erased.audit_questions, messages::erased_audit_questions),
        (erased.marks, messages::erased_marks),
        (erased.searches, messages::erased_searches),
        (log_lines, messages::erased_log_lines),
    ];
    let mut lines = vec![messages::erased_decisions(erased.decisions)];
    let counts = counts.into_iter().filter(|(count, _)| *count > 0);
    lines.extend(counts.map(|(count, describe)| describe(count)));
    for mark in &erased.marks_left {
        let author = mark.marked_by.as_deref().unwrap_or("?");
        lines.push(messages::left_mark(
            mark.question(),
            author.escape_debug().to_string(),
        ));
    }
    lines.extend(erased.others_left.iter().cloned());
    lines
}

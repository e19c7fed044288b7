//! `intentgate erase`

use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use super::site::{self, Site};
use super::{Common, output};
use crate::diagnostics::{Message, messages};
use crate::engine::delete_conversations_in_redis;
use crate::process;
use crate::question::header_name;
use crate::retention::{self, Outcome};
use crate::settings::Settings;
use crate::store::{Erasure, Target, TrailAction};
use crate::text::fold;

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
    if args
        .target
        .text
        .as_ref()
        .is_some_and(|text| settings.masking.would_mask(text))
    {
        output::warn_that(&messages::text_is_masked(), common.lang);
    }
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
    // Erase Redis and memory before the disk, or a follow-up would write its earlier turns back to it.
    let in_redis = delete_conversations_in_redis(settings, erasure.conversations())
        .context(messages::redis_did_not_forget())?;
    let in_memory = process::tell_server_to_forget(settings, &erasure)?;
    let mut outcome = retention::erase(store, settings, &mut erasure)?;
    site.save_last_good()?;
    outcome.erased.decisions += in_memory;
    outcome.erased.conversations += in_redis;
    for line in describe(&outcome) {
        common.say(&line)?;
    }
    Ok(ExitCode::SUCCESS)
}

impl TargetArgs {
    /// The target, and the name of the flag that gave it.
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

fn describe(outcome: &Outcome) -> Vec<Message> {
    let erased = &outcome.erased;
    let unless_zero =
        |count: usize, describe: fn(usize) -> Message| (count > 0).then(|| describe(count));
    let copies = [
        unless_zero(erased.quoting_decisions, messages::erased_earlier_turns),
        unless_zero(erased.samples, messages::erased_samples),
        unless_zero(erased.conversations, messages::erased_conversations),
        unless_zero(erased.audit_questions, messages::erased_audit_questions),
        unless_zero(erased.saved_questions, messages::erased_saved_questions),
        unless_zero(erased.marks, messages::erased_marks),
        unless_zero(erased.searches, messages::erased_searches),
        unless_zero(outcome.log_lines, messages::erased_log_lines),
    ];
    let mut lines = vec![messages::erased_decisions(erased.decisions)];
    lines.extend(copies.into_iter().flatten());
    for (file, count) in outcome
        .earlier_stores
        .iter()
        .filter(|(_, count)| *count > 0)
    {
        lines.push(messages::erased_in_earlier_store(file, count));
    }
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

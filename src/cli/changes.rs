//! `intentgate approve`, `drop` and `revert`

use std::process::ExitCode;

use anyhow::Result;

use super::Common;
use super::site::{Site, load_rules, report};
use crate::diagnostics::messages;
use crate::revisions::Verdict;
use crate::store::State;

#[derive(clap::Args)]
pub struct Args {
    /// Its number, or its revision's name, as `revisions`, the log and the workbench give them
    change: String,
}

pub fn approve(args: &Args, common: &Common) -> Result<ExitCode> {
    let mut site = Site::open(common)?;
    site.load_encoder()?;
    // A deployment can approve the revision that `check` has named, before any server has seen its files.
    let on_disk = load_rules(&site.settings, &site.settings.rule_options());
    if on_disk.is_ok_and(|rules| *rules.revision == args.change) {
        site.require_servers_dirs()?;
        if let Some(judgement) = site.revisions.propose_files(&site.on_disk)?
            && !matches!(judgement.verdict, Verdict::Held(_))
        {
            return report(&judgement, common);
        }
    }
    let change = site.find(&args.change, State::Held)?;
    if change.state == State::Live {
        common.say(&messages::change_is_live(change.id, change.revision))?;
        return Ok(ExitCode::SUCCESS);
    }
    report(&site.revisions.approve(change.id, &site.user)?, common)
}

pub fn drop(args: &Args, common: &Common) -> Result<ExitCode> {
    let mut site = Site::existing(common)?;
    let change = site.find(&args.change, State::Held)?;
    site.revisions.drop_change(change.id, &site.user)?;
    common.say(&messages::change_is_dropped(change.id))?;
    Ok(ExitCode::SUCCESS)
}

pub fn revert(args: &Args, common: &Common) -> Result<ExitCode> {
    let mut site = Site::existing(common)?;
    site.load_encoder()?;
    let change = site.find(&args.change, State::Live)?;
    report(&site.revisions.revert(change.id, &site.user)?, common)
}

//! `intentgate export` and `import`

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};

use super::Common;
use super::site::{self, Site, report};
use crate::bounds::Heartbeat;
use crate::diagnostics::messages;
use crate::revisions::{
    self, Content, FileChange, ITEMS_FILE, compile, exported_names, read_items,
};
use crate::rules::{Loader, Options, Snapshot};
use crate::store::{Kind, State, TrailAction, check_writable, write_whole};

#[derive(clap::Args)]
pub struct Export {
    /// A new or empty directory, or an earlier export
    dir: PathBuf,
    /// One that `revisions` lists [default: the one that serves]
    #[arg(long)]
    revision: Option<String>,
}

#[derive(clap::Args)]
pub struct Import {
    /// An export, or any directory that has examples/marks.csv
    dir: PathBuf,
}

pub fn export(args: &Export, common: &Common) -> Result<ExitCode> {
    let site = Site::open(common)?;
    let mut position = i64::MAX;
    if let Some(name) = &args.revision {
        let change = site.find(name, State::Live)?;
        position = change
            .position
            .ok_or_else(|| messages::never_live(change.id))?;
    }
    let content = site
        .store
        .read(|transaction| Content::at(transaction, position))?;
    let options = Options {
        require_tests: false,
        ..site.settings.rule_options()
    };
    let rules = compile(
        &mut Loader::default(),
        &content.snapshot(&options.dirs),
        &options,
    )?;
    let files = revisions::export(&content, &rules)?;

    let shown = args.dir.display().to_string();
    let absolute = args
        .dir
        .canonicalize()
        .or_else(|_| std::path::absolute(&args.dir))?;
    let is_served = options
        .dirs
        .iter()
        .flat_map(fs::canonicalize)
        .any(|served| absolute.starts_with(served));
    ensure!(!is_served, messages::export_into_rules(&shown));
    fs::create_dir_all(&args.dir).context(shown.clone())?;
    let earlier = Snapshot::take(std::slice::from_ref(&args.dir), &Heartbeat::default()).all;
    let exported = exported_names(&args.dir);
    if let Some(other) = earlier.iter().find(|file| !exported.contains(&file.name)) {
        bail!(messages::export_over_other_rules(&shown, &other.name));
    }

    for name in files.keys().chain(earlier.iter().map(|file| &file.name)) {
        check_writable(&args.dir, name)?;
    }
    let entry = site::trail_entry(TrailAction::Download).with("what", "export");
    site.add_to_trail(&entry.with("file", absolute.display()))?;
    // Remove stale files, write the manifest, then write the rest. The manifest then always lists every file, so an
    // interrupted export can be run again.
    for stale in earlier
        .iter()
        .filter(|file| !files.contains_key(&file.name))
    {
        fs::remove_file(&stale.path).with_context(|| stale.path.clone())?;
    }
    let (items, others): (Vec<_>, Vec<_>) = files.iter().partition(|(name, _)| *name == ITEMS_FILE);
    for (name, bytes) in items.into_iter().chain(others) {
        write_whole(&args.dir.join(name), bytes).with_context(|| name.clone())?;
    }
    let marks = content.named(Kind::Mark, "").count();
    common.say(&messages::exported(
        &*rules.revision,
        shown,
        files.len(),
        marks,
    ))?;
    Ok(ExitCode::SUCCESS)
}

pub fn import(args: &Import, common: &Common) -> Result<ExitCode> {
    let mut site = Site::open(common)?;
    let draft = read_items(&args.dir, site.settings.rule_options().table_encoding)?;
    site.load_encoder()?;
    let judgement = site.revisions.import(&draft, &site.user)?;
    let count = |kind| {
        judgement
            .edits
            .iter()
            .filter(|edit| edit.key.kind == kind)
            .count()
    };
    common.say(&messages::items_changed(
        count(Kind::Mark),
        count(Kind::Route),
        count(Kind::Subject),
    ))?;
    let files = judgement.files(false);
    if !files.is_empty() {
        common.say(&messages::edited_files(FileChange::list(&files)))?;
    }
    report(&judgement, common)
}

//! `intentgate backup` and `restore`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use super::Common;
use super::site::{self, Site};
use crate::bounds::Heartbeat;
use crate::diagnostics::messages;
use crate::engine::LogReader;
use crate::revisions::files_of;
use crate::rules::Snapshot;
use crate::store::{Database, Kind, StoreError, TrailAction};
use crate::{migration, process};

#[derive(clap::Args)]
pub struct Args {
    /// The backup
    file: PathBuf,
}

pub fn back_up(args: &Args, common: &Common) -> Result<ExitCode> {
    let site = Site::existing(common)?;
    let database = &site.store.database;
    // Import any logs from before the store first, since a host that restores the backup won't have them.
    let mut reader = LogReader::default();
    while migration::import_logs(&site.store, &site.settings, &mut reader)? {}
    let shown = args.file.display().to_string();
    database
        .back_up(&args.file)
        .map_err(|error| messages::caused_by(&shown, error.cause()))?;
    let file = args.file.canonicalize()?;
    site.add_to_trail(&site::trail_entry(TrailAction::Backup).with("file", file.display()))?;
    common.say(&messages::backed_up(shown))?;
    Ok(ExitCode::SUCCESS)
}

pub fn restore(args: &Args, common: &Common) -> Result<ExitCode> {
    let settings = common.settings()?;
    let shown = args.file.display().to_string();
    ensure!(
        args.file.metadata().context(shown.clone())?.is_file(),
        messages::is_a_folder(&shown)
    );
    let database = Database::of_site(&settings, None);
    ensure!(
        args.file.canonicalize().ok() != database.path().and_then(|path| path.canonicalize().ok()),
        messages::not_a_backup(&shown, messages::is_the_store())
    );
    process::require_no_old_server(&settings)?;
    let on_disk = Snapshot::take(&settings.rules.dir, &Heartbeat::default());
    let mut has_other_files = false;
    // Record the files on disk as seen, or a server would at once propose them over the backup's rules.
    let earlier = database.restore(&args.file, |transaction| {
        let files = files_of(&on_disk, &settings.rule_options(), transaction)?;
        let seen = transaction.seen_files()?;
        let is_own = |kind| kind == Kind::Directory(0) && !settings.rules.dir.is_empty();
        for key in seen
            .keys()
            .chain(files.0.keys())
            .filter(|key| is_own(key.kind))
        {
            let hash = files.get(key).map(|blob| blob.hash);
            has_other_files |= seen.get(key).copied() != hash;
            // In a shared store each replica has its own files, so only register this version as known.
            if !database.is_shared() {
                transaction.set_seen_file(key, hash, false)?;
            } else if files.get(key).is_some() {
                transaction.add_version(key, hash)?;
            }
        }
        transaction.add_to_trail(
            &site::trail_entry(TrailAction::Restore)
                .with("file", args.file.canonicalize()?.display()),
        )
    });
    let earlier = earlier.map_err(|error| match error {
        StoreError::Other(cause) => cause,
        other => other.message(),
    })?;
    Site::open(common)?.save_last_good()?;
    common.say(&messages::restored(shown))?;
    if let Some(earlier) = earlier {
        common.say(&messages::earlier_store_kept(earlier.display().to_string()))?;
    }
    if has_other_files {
        common.say(&messages::restored_other_files(common.as_flags()))?;
    }
    Ok(ExitCode::SUCCESS)
}

//! Opens a site's store and revisions for a command. No server needs to be running.

use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Result, ensure};

use super::{Common, output};
use crate::bounds::Heartbeat;
use crate::diagnostics::{Diagnostic, Diagnostics, Message, codes, messages};
use crate::engine::EncoderService;
use crate::revisions::{
    Content, Judgement, Revisions, Verdict, files_of, find_change, has_servers_dirs, last_good,
};
use crate::rules::{Loader, Options, RuleSet, Snapshot, Subjects};
use crate::settings::{Flags, Settings};
use crate::store::{Change, Database, HistoryVersion, Kind, State, Store, TrailAction, TrailEntry};
use crate::{migration, process};

pub struct Site {
    pub settings: Settings,
    pub store: Arc<Store>,
    pub revisions: Revisions,
    pub on_disk: Snapshot,
    /// The name of the system user who runs the command.
    pub user: String,
    first_version: Option<HistoryVersion>,
}

impl Site {
    /// Opens a site, but fails if it has never served.
    pub fn existing(common: &Common) -> Result<Self> {
        let settings = common.settings()?;
        // A site with a last good revision has had a store. If its PostgreSQL schema is mistyped, don't create another.
        let is_elsewhere =
            settings.store.postgres.is_some() && last_good::exists(&settings.state.dir);
        let may_exist =
            (settings.state.dir.exists() && !is_elsewhere) || Store::existing(&settings).is_some();
        ensure!(may_exist, no_revisions(&settings));
        Self::open(common)
    }

    /// Opens a site, and creates the store and its first revision if no server has.
    pub fn open(common: &Common) -> Result<Self> {
        let settings = common.settings()?;
        let store = Arc::new(open_store(&settings, common)?);
        let on_disk = Snapshot::take(&settings.rules.dir, &Heartbeat::default());
        migration::start_history(&store, &settings, &on_disk)??;
        let mut revisions = Revisions::new(store.clone(), &settings);
        revisions.catch_up()?;
        Ok(Self {
            first_version: revisions.version(),
            settings,
            store,
            revisions,
            on_disk,
            user: system_user(),
        })
    }

    /// Loads the encoder, so that the guard's dry run gives the same result as in the server.
    pub fn load_encoder(&mut self) -> Result<()> {
        if let Some(dir) = self.settings.model.dir_in_use() {
            let encoder = EncoderService::new(&dir, &self.settings.model)?;
            encoder.wait_until_loaded();
            self.revisions.encoder = Some(Arc::new(encoder));
        }
        Ok(())
    }

    /// Fails unless the rules directories are the server's. Call it before proposing the files on disk.
    pub fn require_servers_dirs(&self) -> Result<()> {
        ensure!(
            has_servers_dirs(&self.store, &self.settings)?,
            messages::other_dirs()
        );
        Ok(())
    }

    pub fn add_to_trail(&self, entry: &TrailEntry) -> Result<()> {
        Ok(self
            .store
            .write(|transaction| transaction.add_to_trail(entry))?)
    }

    pub fn save_last_good(&self) -> Result<()> {
        // A command can reach PostgreSQL from a host where no server has run.
        if !self.settings.state.dir.exists() {
            return Ok(());
        }
        let content = self.revisions.content();
        last_good::write(
            &self.settings.state.dir,
            &content.snapshot(&[]).revision(),
            content,
        )
    }

    /// Finds a change by its number or its revision's name. If several match, prefers one in `state`.
    pub fn find(&self, name: &str, state: State) -> Result<Change> {
        Ok(self.store.read(|transaction| {
            Ok(find_change(transaction, name, |change| {
                change.state == state
            }))
        })??)
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        if self.revisions.version() != self.first_version && self.revisions.catch_up().is_ok() {
            // A failure is harmless: the change is stored, and the server's next start writes this copy too.
            _ = self.save_last_good();
        }
    }
}

pub fn system_user() -> String {
    let named = |variable| std::env::var(variable).ok().filter(|user| !user.is_empty());
    let user = ["SUDO_USER", "USER", "LOGNAME"].into_iter().find_map(named);
    user.unwrap_or_else(|| format!("uid {}", rustix::process::getuid().as_raw()))
}

pub fn trail_entry(action: TrailAction) -> TrailEntry {
    TrailEntry::new(Some(&system_user()), TrailEntry::COMMAND, action)
}

/// The subjects' names, whether or not the rules' tests pass.
pub fn subjects(settings: &Settings) -> Result<Subjects, Diagnostics> {
    let options = Options {
        require_tests: false,
        ..settings.rule_options()
    };
    Ok(load_rules(settings, &options)?.subjects)
}

/// Whether no site is configured and none exists here, as when a command is run in the wrong folder.
fn is_stray(settings: &Settings, common: &Common) -> bool {
    common.sources(Flags::default()).file.is_none()
        && settings.rules.dir.is_empty()
        && settings.store.postgres.is_none()
        && settings.state.dir == Settings::default().state.dir
        && !settings.state.dir.exists()
}

/// Opens the store, and creates it if there is none.
pub fn open_store(settings: &Settings, common: &Common) -> Result<Store> {
    ensure!(!is_stray(settings, common), messages::no_site_here());
    process::require_no_old_server(settings)?;
    Ok(migration::open_store(settings))
}

fn no_revisions(settings: &Settings) -> Message {
    messages::no_revisions(Database::of_site(settings, None).location())
}

/// Prints a change's verdict. A held change isn't a failure.
pub fn report(judgement: &Judgement, common: &Common) -> Result<ExitCode> {
    let Change { id, revision, .. } = &judgement.change;
    if let Some(comparison) = &judgement.comparison {
        common.say(&comparison.summary())?;
    }
    if judgement.skipped > 0 {
        common.say(&messages::items_skipped(judgement.skipped))?;
    }
    match &judgement.verdict {
        Verdict::Unchanged => common.say(&messages::nothing_changes())?,
        Verdict::Live => common.say(&messages::change_is_live(id, revision))?,
        Verdict::Held(why) => common.say(&messages::change_is_held(id, why, common.as_flags()))?,
        Verdict::Refused(faults) => {
            output::warn(faults, common.lang);
            return Err(common.error(&messages::change_has_errors()));
        }
    }
    Ok(ExitCode::SUCCESS)
}

pub fn existing_store(settings: &Settings) -> Result<Store> {
    Ok(Store::existing(settings).ok_or_else(|| no_revisions(settings))?)
}

/// Compiles the files on disk with the published items, as a server would propose them. It never creates a store.
pub fn load_rules(settings: &Settings, options: &Options) -> Result<RuleSet, Diagnostics> {
    let on_disk = Snapshot::take(&options.dirs, &Heartbeat::default());
    let mut loader = Loader::default();
    let Some(store) = Store::existing(settings) else {
        return loader.compile(&on_disk, options);
    };
    let read = store.read(|transaction| {
        Ok((
            Content::at(transaction, i64::MAX)?,
            files_of(&on_disk, options, transaction)?,
        ))
    });
    let path = store.database.location();
    let (serving, mut proposed) =
        read.map_err(|error| Diagnostic::in_file(codes::UNREADABLE, &path, error.message()))?;
    let published = serving
        .0
        .iter()
        .filter(|(key, _)| !matches!(key.kind, Kind::Directory(_)));
    proposed
        .0
        .extend(published.map(|(key, blob)| (key.clone(), blob.clone())));

    let as_accepted = Options {
        require_tests: false,
        ..options.clone()
    };
    if options.require_tests
        && let Ok(rules) = loader.compile(&serving.snapshot(&options.dirs), &as_accepted)
    {
        loader.excuse_failures_of(&rules);
    }
    let mut snapshot = proposed.snapshot(&options.dirs);
    snapshot.diagnostics = on_disk.diagnostics;
    loader.compile(&snapshot, options)
}

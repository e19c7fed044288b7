//! What follows an edit to the rules.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use tracing::{error, info, warn};

use super::{Reloader, stalled, unless_it_panics};
use crate::bounds::Heartbeat;
use crate::diagnostics::{Diagnostic, Diagnostics, codes, messages};
use crate::engine::Runtime;
use crate::engine::guard::{Compiled, Guard, Review};
use crate::revisions::{Content, FileChange, Keeper, Note, Reading, Wake, Watched, changed_files};
use crate::rules::{Loader, Options, Snapshot, is_shipped_dir};
use crate::settings::Settings;

/// A revision is kept before it serves, so that a crash doesn't go back past one that did. But a
/// slow `state.dir` holds up an edit for no longer than this.
const KEEP_BEFORE_SERVING: Duration = Duration::from_millis(200);

impl Content for Snapshot {
    fn fingerprint(&self) -> u64 {
        Snapshot::fingerprint(self)
    }
}

/// Some rules directories, and what they last held.
pub struct RuleFiles {
    pub dirs: Vec<PathBuf>,
    /// Missing for the rules that are built in, which never change.
    watched: Option<Watched<Snapshot>>,
    reading: Reading<Snapshot>,
}

impl RuleFiles {
    pub fn start(dirs: &[PathBuf], wake: Wake) -> std::io::Result<Self> {
        let dirs = dirs.to_vec();
        if dirs.is_empty() {
            info!("no rules directory is named, so the shipped rules built into the binary serve");
            let shipped = Snapshot::take(&dirs, &Heartbeat::default());
            return Ok(Self {
                dirs,
                watched: None,
                reading: Reading::Settled(Arc::new(shipped)),
            });
        }
        let to_read = dirs.clone();
        let read = move |heartbeat: &Heartbeat| Snapshot::take(&to_read, heartbeat);
        let on_disk = dirs.iter().filter(|dir| !is_shipped_dir(dir));
        let watched = Watched::start(on_disk.cloned().collect(), wake, read)?;
        Ok(Self {
            dirs,
            reading: watched.latest(),
            watched: Some(watched),
        })
    }

    /// Takes the latest reading, and returns whether it is another than before.
    pub fn has_changed(&mut self) -> bool {
        let Some(watched) = &self.watched else {
            return false;
        };
        let before = std::mem::replace(&mut self.reading, watched.latest());
        !before.is_same_as(&self.reading)
    }

    pub fn read_again(&self) {
        if let Some(watched) = &self.watched {
            watched.read_again();
        }
    }

    pub fn snapshot(&self) -> Result<Arc<Snapshot>, Diagnostics> {
        match &self.reading {
            Reading::Settled(snapshot) => Ok(snapshot.clone()),
            Reading::Stalled => Err(stalled(&Snapshot::describe(&self.dirs)).into()),
        }
    }
}

pub struct RulesLoading {
    pub files: RuleFiles,
    pub loader: Loader,
    /// The rules that serve, with their files, to compile again if the settings change.
    pub serving: Compiled,
    pub keeper: Option<Keeper>,
    pub guard: Guard,
    /// Of the last edit that loaded, whether or not it went live.
    pub review: Option<Review>,
    /// The directories that the start had to do without, until the rules are mended.
    pub dirs_left_out: Vec<PathBuf>,
}

impl RulesLoading {
    /// Also returns why the rules are from `state.dir`, if they are.
    pub fn start(settings: &Settings, wake: Wake) -> Result<(Self, Option<Diagnostics>)> {
        let options = settings.rule_options();
        let files = RuleFiles::start(&options.dirs, wake)?;
        let keeper = settings
            .state
            .dir
            .as_deref()
            .map(Keeper::start)
            .transpose()?;
        let mut loader = Loader::default();
        let on_disk = files
            .snapshot()
            .and_then(|snapshot| compile(&mut loader, snapshot, &options));

        // A revision that has served may fail its tests under a later release's model, and must still start.
        let as_accepted = Options {
            require_tests: false,
            ..options.clone()
        };
        let last_good = keeper
            .as_ref()
            .filter(|_| !options.dirs.is_empty())
            .and_then(|keeper| {
                keeper.restore(|snapshot, note| match &on_disk {
                    Ok(same) if *same.rules.revision == snapshot.revision() => {
                        Some((same.clone(), note))
                    }
                    _ => Some((
                        compile(&mut loader, Arc::new(snapshot), &as_accepted).ok()?,
                        note,
                    )),
                })
            });
        let mut dirs_left_out = Vec::new();
        let (serving, note) = match (last_good, &on_disk) {
            (Some(last_good), _) => last_good,
            (None, Ok(compiled)) => (compiled.clone(), Note::new(&options.dirs, None)),
            (None, Err(refusal)) => {
                let may_go_without =
                    settings.rules.start_on_usable_dirs && files.snapshot().is_ok();
                let usable = may_go_without.then(|| usable_dirs(&mut loader, &options));
                let (compiled, left_out) = usable.flatten().ok_or_else(|| refusal.clone())?;
                dirs_left_out = left_out;
                (compiled, Note::new(&options.dirs, None))
            }
        };
        let mut this = Self {
            files,
            loader,
            serving,
            keeper,
            guard: Guard::start(settings),
            review: None,
            dirs_left_out,
        };
        this.guard.serving_since = note.time;
        let has_same_dirs = this.serving.snapshot.layers == options.dirs.len()
            && (note.dirs.is_empty() || note.dirs == Note::new(&options.dirs, None).dirs);

        // What was saved while no server ran is an edit like any other.
        match on_disk.and_then(|edit| this.admit(edit, has_same_dirs, settings)) {
            Ok(edit) => {
                this.replace(edit);
                Ok((this, None))
            }
            Err(refusal) => {
                let revision = &*this.serving.rules.revision;
                if !this.dirs_left_out.is_empty() {
                    error!(
                        revision,
                        "the rules are broken, so only some directories serve\n{refusal}"
                    );
                    return Ok((this, Some(refusal)));
                }
                error!(
                    revision,
                    "the rules are broken or held, so the last good ones in state.dir serve\n{refusal}"
                );
                Ok((this, Some(refusal)))
            }
        }
    }

    /// Passes on an edit that may go live.
    pub fn admit(
        &mut self,
        edit: Compiled,
        has_same_dirs: bool,
        settings: &Settings,
    ) -> Result<Compiled, Diagnostics> {
        self.forget_hold();
        // Partial rules are no measure for the mended ones.
        if edit.rules.revision == self.serving.rules.revision || !self.dirs_left_out.is_empty() {
            return Ok(edit);
        }
        let broken = edit
            .rules
            .newly_broken(&self.serving.rules, &self.serving.snapshot);
        if broken.errors() > 0 {
            return Err(broken);
        }
        let review = self
            .guard
            .review(&self.serving, &edit, has_same_dirs, settings);
        info!(
            revision = &*review.revision,
            files = FileChange::list(&review.files),
            "the edit was tried: {}",
            review.trial.summary()
        );
        let refusal = review.refusal(&Snapshot::describe(&settings.rules.dir));
        self.review = Some(review);
        let Some(refusal) = refusal else {
            return Ok(edit);
        };
        if let Some(keeper) = &self.keeper {
            keeper.set_holds(&self.guard.holds);
            keeper.wait(KEEP_BEFORE_SERVING);
        }
        Err(refusal.into())
    }

    /// The files on disk are no longer the ones that were held, so there is nothing to approve.
    fn forget_hold(&mut self) {
        self.review.take_if(|review| review.hold.is_some());
    }

    pub fn held(&self) -> Option<&Review> {
        self.review.as_ref().filter(|review| review.hold.is_some())
    }

    fn replace(&mut self, edit: Compiled) {
        if edit.rules.revision != self.serving.rules.revision {
            self.guard.serving_since = Timestamp::now();
        }
        self.guard.holds.release(&edit.rules.revision);
        self.dirs_left_out.clear();
        self.serving = edit;
    }

    /// Keeps and logs the rules that are about to serve.
    pub fn accept(&self, keep_timeout: Duration) {
        let rules = &self.serving.rules;
        let review = self
            .review
            .as_ref()
            .filter(|review| review.revision == rules.revision);
        let approval = review.and_then(|review| review.approval.clone());
        let author = review.and_then(|review| review.author.clone());
        if let Some(keeper) = &self.keeper {
            let mut note = Note::new(&self.files.dirs, approval.clone());
            note.author.clone_from(&author);
            keeper.keep(self.serving.snapshot.clone(), note);
            keeper.set_holds(&self.guard.holds);
            keeper.wait(keep_timeout);
        }
        if !rules.warnings.is_empty() {
            warn!("the rules have warnings\n{}", rules.warnings);
        }
        info!(
            revision = &*rules.revision,
            tests = rules.coverage.tests,
            examples = rules.examples.count(),
            by = approval.and_then(|approval| approval.by),
            author,
            "rules loaded"
        );
    }

    pub fn wait_until_kept(&self, longest: Duration) {
        if let Some(keeper) = &self.keeper {
            keeper.wait(longest);
        }
    }

    pub fn state_dir(&self) -> Option<&Path> {
        self.keeper.as_ref().map(Keeper::dir)
    }
}

/// The rules less one directory, or else less the first few, with the directories that are left out.
/// Less all of them, they are the built-in rules.
fn usable_dirs(loader: &mut Loader, options: &Options) -> Option<(Compiled, Vec<PathBuf>)> {
    let count = options.dirs.len();
    let each_one = (0..count).map(|index| index..index + 1);
    let first_few = (2..=count).map(|end| 0..end);
    each_one.chain(first_few).find_map(|range| {
        let mut dirs = options.dirs.clone();
        let left_out = dirs.drain(range).collect();
        let snapshot = Arc::new(Snapshot::take(&dirs, &Heartbeat::default()));
        Some((compile(loader, snapshot, options).ok()?, left_out))
    })
}

pub fn compile(
    loader: &mut Loader,
    snapshot: Arc<Snapshot>,
    options: &Options,
) -> Result<Compiled, Diagnostics> {
    let Some(compiled) = unless_it_panics(|| loader.compile(&snapshot, options)) else {
        let dirs = Snapshot::describe(&options.dirs);
        return Err(
            Diagnostic::in_file(codes::UNREADABLE, &dirs, messages::loading_crashed()).into(),
        );
    };
    Ok(Compiled {
        rules: Arc::new(compiled?),
        snapshot,
    })
}

impl Reloader {
    pub(super) fn reload_rules(&mut self) {
        let settings = self.runtime.settings();
        let loading = &mut self.rules;
        loading.forget_hold();
        let on_disk = loading.files.snapshot();
        let compiled = on_disk
            .clone()
            .and_then(|snapshot| compile(&mut loading.loader, snapshot, &settings.rule_options()));
        let admitted = compiled.and_then(|edit| loading.admit(edit, true, settings));
        self.engine.metrics.rules_reloaded(admitted.is_ok());
        match admitted {
            Ok(edit) => {
                let rules = edit.rules.clone();
                self.serve_from_disk(edit);
                self.replace_runtime(Runtime {
                    rules,
                    ..Runtime::clone(&self.runtime)
                });
            }
            Err(refusal) => {
                let changes =
                    on_disk.map(|snapshot| changed_files(&loading.serving.snapshot, &snapshot));
                error!(
                    revision = &*self.runtime.rules.revision,
                    files = FileChange::list(&changes.unwrap_or_default()),
                    "the edit is refused, and the last good rules serve on\n{refusal}"
                );
                self.status.rules_refusal = Some(refusal);
            }
        }
    }

    pub(super) fn serve_from_disk(&mut self, edit: Compiled) {
        self.rules.replace(edit);
        self.rules.accept(KEEP_BEFORE_SERVING);
        self.status.rules_refusal = None;
        self.status.is_restored = false;
    }

    /// Whether the edit that is held has been approved.
    pub(super) fn is_held_edit_approved(&mut self) -> bool {
        let Some(revision) = self.rules.held().map(|review| review.revision.clone()) else {
            return false;
        };
        self.rules
            .guard
            .approval_of(&revision, self.runtime.settings())
            .is_some()
    }
}

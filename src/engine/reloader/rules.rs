//! What follows an edit to the rules.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use tracing::{error, info, warn};

use super::{Reloader, stalled, unless_it_panics};
use crate::bounds::Heartbeat;
use crate::diagnostics::{Diagnostic, Diagnostics, codes, messages};
use crate::engine::Runtime;
use crate::revisions::{Content, Keeper, Reading, Wake, Watched};
use crate::rules::{Loader, Options, RuleSet, Snapshot};
use crate::settings::Settings;

/// A revision is kept before it serves, so that a crash doesn't go back past one that did. But a
/// slow `state.dir` holds up an edit for no longer than this.
pub const KEEP_BEFORE_SERVING: Duration = Duration::from_millis(200);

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
        let watched = Watched::start(dirs.clone(), wake, read)?;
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

/// Rules with the files that they were compiled from.
pub struct Compiled {
    pub rules: Arc<RuleSet>,
    pub snapshot: Arc<Snapshot>,
}

pub struct RulesLoading {
    pub files: RuleFiles,
    pub loader: Loader,
    /// The files of the rules that serve, to compile again if the settings change.
    pub serving: Arc<Snapshot>,
    pub keeper: Option<Keeper>,
}

/// The rules to start with.
pub struct FirstRules {
    pub loading: RulesLoading,
    pub rules: Arc<RuleSet>,
    /// Why they are from `state.dir`, if they are.
    pub refusal: Option<Diagnostics>,
}

impl RulesLoading {
    pub fn start(settings: &Settings, wake: Wake) -> Result<FirstRules> {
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
        let (compiled, refusal) = match on_disk {
            Ok(compiled) => (compiled, None),
            Err(refusal) => {
                let accept = |snapshot| compile(&mut loader, Arc::new(snapshot), &options).ok();
                let Some(compiled) = keeper.as_ref().and_then(|keeper| keeper.restore(accept))
                else {
                    return Err(refusal.into());
                };
                let revision = &*compiled.rules.revision;
                error!(
                    revision,
                    "the rules are broken, so the last good ones in state.dir serve\n{refusal}"
                );
                (compiled, Some(refusal))
            }
        };
        let loading = Self {
            files,
            loader,
            serving: compiled.snapshot,
            keeper,
        };
        Ok(FirstRules {
            loading,
            rules: compiled.rules,
            refusal,
        })
    }

    /// Keeps and logs the rules that are about to serve.
    pub fn accept(&self, rules: &RuleSet, keep_timeout: Duration) {
        if let Some(keeper) = &self.keeper {
            keeper.keep(self.serving.clone());
            keeper.wait(keep_timeout);
        }
        if !rules.warnings.is_empty() {
            warn!("the rules have warnings\n{}", rules.warnings);
        }
        info!(
            revision = &*rules.revision,
            tests = rules.coverage.tests,
            examples = rules.examples.count(),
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
        let options = self.runtime.settings().rule_options();
        let snapshot = self.rules.files.snapshot();
        let compiled =
            snapshot.and_then(|snapshot| compile(&mut self.rules.loader, snapshot, &options));
        self.engine.metrics.rules_reloaded(compiled.is_ok());
        match compiled {
            Ok(Compiled { rules, snapshot }) => {
                self.rules.serving = snapshot;
                self.rules.accept(&rules, KEEP_BEFORE_SERVING);
                self.status.rules_refusal = None;
                self.status.is_restored = false;
                self.replace_runtime(Runtime {
                    rules,
                    ..Runtime::clone(&self.runtime)
                });
            }
            Err(refusal) => {
                let revision = &*self.runtime.rules.revision;
                error!(
                    revision,
                    "the edit is refused, and the last good rules serve on\n{refusal}"
                );
                self.status.rules_refusal = Some(refusal);
            }
        }
    }
}

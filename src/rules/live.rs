//! The rule set that is serving, and the thread that replaces it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use arc_swap::{ArcSwap, Guard};
use tracing::{error, info, warn};

use super::files::Snapshot;
use super::state::State;
use super::watch::{Hints, Watch};
use super::{Loader, Options, RuleSet};
use crate::metrics::Metrics;
use crate::template::Diagnostics;

/// Replaced as a whole, so that a reader never sees a mix.
pub struct Current {
    pub rules: Arc<RuleSet>,
    /// Why the files on disk aren't the rules that are serving.
    pub refusal: Option<Diagnostics>,
    /// Whether the rules came from `state.dir`.
    pub restored: bool,
}

pub struct LiveRules {
    pub dirs: Vec<PathBuf>,
    current: ArcSwap<Current>,
    hints: Hints,
}

impl LiveRules {
    /// Loads the rules, and reloads them after each edit until the result is dropped.
    pub fn start(
        options: Options,
        state_dir: Option<&Path>,
        metrics: Arc<Metrics>,
    ) -> anyhow::Result<Arc<Self>> {
        let dirs = options.dirs.clone();
        let watch = Watch::new(&dirs);
        let mut reloader = Reloader {
            loader: Loader::new(options),
            state: state_dir.map(State::new),
            metrics,
        };
        let snapshot = reloader.loader.scan();
        let first = reloader.first(&snapshot)?;
        reloader
            .metrics
            .serving(&first.rules.revision, first.refusal.is_some());
        let live = Arc::new(Self {
            dirs,
            current: ArcSwap::from_pointee(first),
            hints: watch.hints(),
        });
        if live.dirs.is_empty() {
            info!("no rules directory is named, so the shipped rules built into the binary serve");
        } else {
            let (weak, seen) = (Arc::downgrade(&live), snapshot.fingerprint());
            std::thread::Builder::new()
                .name("reload".into())
                .spawn(move || reloader.run(watch, seen, &weak))?;
        }
        Ok(live)
    }

    pub fn current(&self) -> Guard<Arc<Current>> {
        self.current.load()
    }

    pub fn rules(&self) -> Arc<RuleSet> {
        self.current().rules.clone()
    }

    /// Looks at the files now, rather than at the next event or timer.
    pub fn rescan(&self) {
        self.hints.send();
    }
}

struct Reloader {
    loader: Loader,
    state: Option<State>,
    metrics: Arc<Metrics>,
}

impl Reloader {
    fn first(&mut self, snapshot: &Snapshot) -> Result<Current, Diagnostics> {
        let refusal = match self.accept(snapshot) {
            Ok(current) => return Ok(current),
            Err(refusal) => refusal,
        };
        let mut kept = self.state.iter().flat_map(State::snapshots);
        let Some(rules) = kept.find_map(|snapshot| self.loader.compile(&snapshot).ok()) else {
            return Err(refusal);
        };
        error!(
            revision = &*rules.revision,
            "the rules are broken, so the last good ones in state.dir serve\n{refusal}"
        );
        Ok(Current {
            rules: Arc::new(rules),
            refusal: Some(refusal),
            restored: true,
        })
    }

    /// A revision is kept before it serves, so that a crash never goes back past one that did.
    fn accept(&mut self, snapshot: &Snapshot) -> Result<Current, Diagnostics> {
        let rules = self.loader.compile(snapshot)?;
        if let Some(Err(cause)) = self.state.as_ref().map(|state| state.keep(snapshot)) {
            warn!(%cause, "this revision could not be kept in state.dir");
        }
        if !rules.warnings.is_empty() {
            warn!("the rules have warnings\n{}", rules.warnings);
        }
        info!(
            revision = &*rules.revision,
            tests = rules.coverage.tests,
            examples = rules.examples.count,
            "rules loaded"
        );
        Ok(Current {
            rules: Arc::new(rules),
            refusal: None,
            restored: false,
        })
    }

    fn run(mut self, mut watch: Watch, mut seen: (u64, u64), live: &Weak<LiveRules>) {
        loop {
            let changed = watch.next_change(seen, || self.loader.scan());
            let Some(live) = live.upgrade() else { return };
            if let Some(snapshot) = changed {
                seen = snapshot.fingerprint();
                self.reload(&snapshot, &live);
            }
        }
    }

    fn reload(&mut self, snapshot: &Snapshot, live: &LiveRules) {
        // A parser that panics on a damaged file mustn't end all later reloads.
        let accepted =
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| self.accept(snapshot)));
        let crashed = || {
            super::files::unreadable(
                "rules",
                &std::io::Error::other("loading crashed; the log says where"),
            )
        };
        let next = accepted
            .unwrap_or_else(|_| Err(crashed().into()))
            .unwrap_or_else(|refusal| {
                let old = live.current();
                error!(
                    revision = &*old.rules.revision,
                    "the edit is refused, and the last good rules serve on\n{refusal}"
                );
                Current {
                    rules: old.rules.clone(),
                    refusal: Some(refusal),
                    restored: old.restored,
                }
            });
        self.metrics
            .reloaded(&next.rules.revision, next.refusal.is_some());
        live.current.store(Arc::new(next));
    }
}

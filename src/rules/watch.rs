//! Notices that the files have changed and come to rest.
//!
//! Events only say when to look: a watch dies with its directory, and network file systems send
//! none. What counts is the content.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::time::{Duration, Instant};

use notify::{Config, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use super::files::Snapshot;

/// How long the files must stay the same before they count as saved.
const SETTLE: Duration = Duration::from_millis(250);
/// One save is a burst of events. This also bounds the work that a busy directory causes.
const BURST: Duration = Duration::from_millis(30);
const RESCAN: Duration = Duration::from_secs(3);
/// While a directory can't be watched, as when it is missing.
const RESCAN_UNWATCHED: Duration = Duration::from_millis(400);

#[derive(Clone)]
pub struct Hints(SyncSender<()>);

impl Hints {
    pub fn send(&self) {
        // If the channel is full, a look is due already.
        _ = self.0.try_send(());
    }
}

pub struct Watch {
    dirs: Vec<PathBuf>,
    hints: Hints,
    hinted: Receiver<()>,
    watcher: Option<RecommendedWatcher>,
}

impl Watch {
    pub fn new(dirs: &[PathBuf]) -> Self {
        let (sender, hinted) = mpsc::sync_channel(1);
        let dirs = dirs
            .iter()
            .map(|dir| std::path::absolute(dir).unwrap_or_else(|_| dir.clone()))
            .collect();
        let mut watch = Self {
            dirs,
            hints: Hints(sender),
            hinted,
            watcher: None,
        };
        watch.rearm();
        watch
    }

    pub fn hints(&self) -> Hints {
        self.hints.clone()
    }

    /// Waits for an event or the timer. Returns the files if they have settled in a state other
    /// than `seen`.
    pub fn next_change(
        &mut self,
        seen: (u64, u64),
        scan: impl Fn() -> Snapshot,
    ) -> Option<Snapshot> {
        let hinted = self.wait(if self.watcher.is_some() {
            RESCAN
        } else {
            RESCAN_UNWATCHED
        });
        if hinted || self.watcher.is_none() {
            self.rearm();
        }
        let mut candidate = scan().fingerprint();
        let mut since = Instant::now();
        while candidate != seen {
            self.wait(SETTLE.saturating_sub(since.elapsed()));
            let started = Instant::now();
            let snapshot = scan();
            if snapshot.fingerprint() != candidate {
                (candidate, since) = (snapshot.fingerprint(), Instant::now());
                self.rearm();
            } else if started >= since + SETTLE {
                return Some(snapshot);
            }
        }
        None
    }

    fn wait(&self, longest: Duration) -> bool {
        let hinted = self.hinted.recv_timeout(longest).is_ok();
        if hinted {
            std::thread::sleep(BURST);
            _ = self.hinted.try_recv();
        }
        hinted
    }

    /// Watches what the paths lead to now, which may not be what they led to before.
    fn rearm(&mut self) {
        self.watcher = (!self.dirs.is_empty())
            .then(|| self.watcher().ok())
            .flatten();
    }

    fn watcher(&self) -> notify::Result<RecommendedWatcher> {
        let (hints, dirs) = (self.hints(), self.dirs.clone());
        let is_ours = move |path: &Path| dirs.iter().any(|dir| path.starts_with(dir));
        let handler = move |event: notify::Result<Event>| {
            if event.map_or(true, |event| {
                event.need_rescan() || event.paths.iter().any(|path| is_ours(path))
            }) {
                hints.send();
            }
        };
        // By default opens are reported too, and each scan would cause the next.
        let mut watcher = RecommendedWatcher::new(
            handler,
            Config::default().with_event_kinds(EventKindMask::CORE),
        )?;
        for dir in &self.dirs {
            // The parent sees the directory being replaced. The timer covers one that can't be watched.
            _ = dir
                .parent()
                .map(|parent| watcher.watch(parent, RecursiveMode::NonRecursive));
            watcher.watch(dir, RecursiveMode::Recursive)?;
        }
        Ok(watcher)
    }
}

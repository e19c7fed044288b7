//! File system events (inotify), used as hints of when to rescan.
//!
//! They are only hints: a watch dies with its directory, and network file systems send no events.

use std::path::PathBuf;

use notify::{Config, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use super::watch::Wake;

/// Signals `wake` on each change under these directories, as they resolve now, until the watcher is dropped.
pub fn subscribe(dirs: &[PathBuf], wake: Wake) -> notify::Result<RecommendedWatcher> {
    let dirs: Vec<_> = dirs
        .iter()
        .map(std::path::absolute)
        .collect::<Result<_, _>>()?;
    let ours = dirs.clone();
    let handler = move |event: notify::Result<Event>| {
        let Ok(event) = event else {
            return wake.send();
        };
        let is_ours = |path: &PathBuf| ours.iter().any(|dir| path.starts_with(dir));
        if event.need_rescan() || event.paths.iter().any(is_ours) {
            wake.send();
        }
    };
    // By default opens are reported too, so each scan would trigger the next.
    let config = Config::default().with_event_kinds(EventKindMask::CORE);
    let mut watcher = RecommendedWatcher::new(handler, config)?;
    for dir in &dirs {
        // Watch the parent to see the directory being replaced. If that fails, the periodic rescan covers it.
        if let Some(parent) = dir.parent() {
            _ = watcher.watch(parent, RecursiveMode::NonRecursive);
        }
        watcher.watch(dir, RecursiveMode::Recursive)?;
    }
    Ok(watcher)
}

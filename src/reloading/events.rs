//! File system events, as hints of when to look.
//!
//! They are no more than hints: a watch dies with its directory, and network file systems send none.

use std::path::PathBuf;

use notify::{Config, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use super::watch::Wake;

/// Wakes `wake` at each change under what these paths lead to now, until the result is dropped.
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
    // By default opens are reported too, and each scan would cause the next.
    let config = Config::default().with_event_kinds(EventKindMask::CORE);
    let mut watcher = RecommendedWatcher::new(handler, config)?;
    for dir in &dirs {
        // The parent sees the directory being replaced. The timer covers one that can't be watched.
        if let Some(parent) = dir.parent() {
            _ = watcher.watch(parent, RecursiveMode::NonRecursive);
        }
        watcher.watch(dir, RecursiveMode::Recursive)?;
    }
    Ok(watcher)
}

//! Keeps each accepted revision as plain files, to start from and to roll back to.
//!
//! A revision is `revisions/<sequence>-<revision>/<n>/…`, where `n` counts the rules directories
//! from 1. It is written and synced under another name first, so it is whole or absent.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::files::Snapshot;

const REVISIONS_KEPT: usize = 20;
const UNFINISHED: &str = ".unfinished";

pub struct State {
    revisions: PathBuf,
}

impl State {
    pub fn new(dir: &Path) -> Self {
        Self {
            revisions: dir.join("revisions"),
        }
    }

    /// The kept revisions, newest first.
    pub fn snapshots(&self) -> impl Iterator<Item = Snapshot> {
        self.kept().into_iter().filter_map(|(_, revision, dir)| {
            let layers: Vec<_> = (1..)
                .map(|n| dir.join(n.to_string()))
                .take_while(|layer| layer.is_dir())
                .collect();
            // One that was edited or damaged since is no longer a revision that was accepted.
            Some(Snapshot::take(&layers))
                .filter(|snapshot| !layers.is_empty() && snapshot.revision() == revision)
        })
    }

    /// Also finishes the tidying that a kill cut short, even if this revision is kept already.
    pub fn keep(&self, snapshot: &Snapshot) -> io::Result<()> {
        let unfinished = self.revisions.join(UNFINISHED);
        if unfinished.exists() {
            fs::remove_dir_all(&unfinished)?;
        }
        let (revision, newest) = (snapshot.revision(), self.kept().into_iter().next());
        if newest
            .as_ref()
            .is_none_or(|(_, newest, _)| *newest != revision)
        {
            write_synced(snapshot, &unfinished)?;
            let sequence = newest.map_or(1, |(sequence, ..)| sequence + 1);
            fs::rename(
                &unfinished,
                self.revisions.join(format!("{sequence:06}-{revision}")),
            )?;
            fs::File::open(&self.revisions)?.sync_all()?;
        }
        for (.., old) in self.kept().iter().skip(REVISIONS_KEPT) {
            // Renamed first, so that a half-deleted revision never passes for a whole one.
            fs::rename(old, &unfinished)?;
            fs::remove_dir_all(&unfinished)?;
        }
        Ok(())
    }

    fn kept(&self) -> Vec<(u64, String, PathBuf)> {
        let parse = |entry: fs::DirEntry| {
            let name = entry.file_name().into_string().ok()?;
            let (sequence, revision) = name.split_once('-')?;
            Some((sequence.parse().ok()?, revision.to_owned(), entry.path()))
        };
        let mut kept: Vec<_> = fs::read_dir(&self.revisions)
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(parse)
            .collect();
        kept.sort_by(|a, b| b.cmp(a));
        kept
    }
}

fn write_synced(snapshot: &Snapshot, root: &Path) -> io::Result<()> {
    let layer_dir = |layer: usize| root.join((layer + 1).to_string());
    (0..snapshot.layers).try_for_each(|layer| fs::create_dir_all(layer_dir(layer)))?;
    for file in &snapshot.all {
        let path = layer_dir(file.layer).join(&file.name);
        path.parent().map(fs::create_dir_all).transpose()?;
        fs::File::create(path)?.write_all(&file.bytes)?;
    }
    walkdir::WalkDir::new(root)
        .into_iter()
        .try_for_each(|entry| fs::File::open(entry?.path())?.sync_all())
}

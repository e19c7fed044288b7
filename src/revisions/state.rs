//! Keeps each accepted revision as plain files, to start from and to roll back to.
//!
//! A revision is `revisions/<sequence>-<revision>/<n>/…`, where `n` counts the rules directories
//! from 1. It is written and synced under another name first, so it is whole or absent. Its
//! [`Note`] stands beside the numbered folders.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::Approval;
use super::rewrite::write_whole;
use crate::bounds::Heartbeat;
use crate::rules::{SHIPPED_DIR, Snapshot, is_shipped_dir};

const REVISIONS_KEPT: usize = 20;
const UNFINISHED: &str = ".unfinished";
const NOTE: &str = "revision.json";
const HOLD: &str = "held.json";
/// Of the note and of the hold.
const FORMAT: u32 = 1;

pub struct State {
    revisions: PathBuf,
    heartbeat: Heartbeat,
}

/// A revision's folder.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Kept {
    pub sequence: u64,
    pub revision: String,
    dir: PathBuf,
}

/// What is known of how a revision came to serve.
#[derive(Clone, Serialize, Deserialize)]
pub struct Note {
    version: u32,
    pub time: Timestamp,
    /// The rules directories, as absolute paths. Empty where they aren't known.
    pub dirs: Vec<String>,
    pub approval: Option<Approval>,
    /// Who published it on the workbench.
    #[serde(default)]
    pub author: Option<String>,
}

/// The edits that have been held, so that neither a restart nor a second save lets one through.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Holds {
    /// The last that was held, until some edit is accepted.
    #[serde(rename = "revision")]
    pub waiting: Option<String>,
    /// Those that were held and have not served since, oldest first.
    #[serde(default)]
    unapproved: Vec<String>,
}

#[derive(Serialize)]
struct HoldsFile<'a> {
    version: u32,
    #[serde(flatten)]
    holds: &'a Holds,
}

impl Holds {
    pub fn has(&self, revision: &str) -> bool {
        self.unapproved.iter().any(|held| held == revision)
    }

    pub fn hold(&mut self, revision: &str) {
        self.release(revision);
        if self.unapproved.len() >= REVISIONS_KEPT {
            self.unapproved.remove(0);
        }
        self.unapproved.push(revision.to_owned());
        self.waiting = Some(revision.to_owned());
    }

    /// This revision serves from now on.
    pub fn release(&mut self, revision: &str) {
        self.unapproved.retain(|held| held != revision);
        self.waiting = None;
    }
}

impl Note {
    pub fn new(dirs: &[PathBuf], approval: Option<Approval>) -> Self {
        let absolute = |dir: &PathBuf| {
            if is_shipped_dir(dir) {
                return SHIPPED_DIR.to_owned();
            }
            std::path::absolute(dir)
                .unwrap_or_default()
                .display()
                .to_string()
        };
        Self {
            version: FORMAT,
            time: Timestamp::now(),
            dirs: dirs.iter().map(absolute).collect(),
            approval,
            author: None,
        }
    }
}

impl State {
    pub fn new(dir: &Path, heartbeat: Heartbeat) -> Self {
        Self {
            revisions: dir.join("revisions"),
            heartbeat,
        }
    }

    /// Where a rollback saves files that never served, before it writes over them.
    pub fn set_aside(dir: &Path) -> Self {
        Self {
            revisions: dir.join("set-aside"),
            heartbeat: Heartbeat::default(),
        }
    }

    pub fn holds(&self) -> Holds {
        let json = fs::read(self.revisions.join(HOLD)).unwrap_or_default();
        serde_json::from_slice(&json).unwrap_or_default()
    }

    pub fn set_holds(&self, holds: &Holds) -> io::Result<()> {
        let path = self.revisions.join(HOLD);
        self.heartbeat.during(|| {
            if *holds != Holds::default() {
                let file = HoldsFile {
                    version: FORMAT,
                    holds,
                };
                return write_whole(&path, &serde_json::to_vec(&file)?);
            }
            if path.exists() {
                fs::remove_file(&path)?;
            }
            Ok(())
        })
    }

    /// Passes on the kept revisions, newest first, for as long as `each` returns true.
    pub fn each_snapshot(&self, mut each: impl FnMut(Snapshot, Note) -> bool) {
        for kept in self.heartbeat.during(|| self.list()) {
            if let Some(snapshot) = self.heartbeat.during(|| self.read(&kept))
                && !each(snapshot, self.heartbeat.during(|| kept.note()))
            {
                return;
            }
        }
    }

    /// Nothing if it has been edited or damaged, since it is then no revision that was accepted.
    pub fn read(&self, kept: &Kept) -> Option<Snapshot> {
        let numbered = (1..).map(|layer| kept.dir.join(layer.to_string()));
        let layers: Vec<_> = numbered.take_while(|layer| layer.is_dir()).collect();
        if layers.is_empty() {
            return None;
        }
        let snapshot = Snapshot::take(&layers, &self.heartbeat);
        (snapshot.revision() == kept.revision).then_some(snapshot)
    }

    /// Also finishes the tidying that a kill cut short, even if this revision is kept already.
    pub fn keep(&self, snapshot: &Snapshot, note: &Note) -> io::Result<()> {
        self.heartbeat.during(|| {
            self.remove_unfinished()?;
            let added = self.add(snapshot, note);
            // On a full disk, half a revision would only keep it full.
            self.remove_unfinished()?;
            added?;
            self.remove_oldest()
        })
    }

    fn add(&self, snapshot: &Snapshot, note: &Note) -> io::Result<()> {
        let revision = snapshot.revision();
        let sequence = match self.list().first() {
            Some(newest) if newest.revision == revision => return Ok(()),
            Some(newest) => newest.sequence.saturating_add(1),
            None => 1,
        };
        let unfinished = self.revisions.join(UNFINISHED);
        fs::create_dir_all(&unfinished)?;
        fs::write(unfinished.join(NOTE), serde_json::to_vec(note)?)?;
        self.write_synced(snapshot, &unfinished)?;
        fs::rename(
            &unfinished,
            self.revisions.join(format!("{sequence:06}-{revision}")),
        )?;
        fs::File::open(&self.revisions)?.sync_all()
    }

    fn write_synced(&self, snapshot: &Snapshot, root: &Path) -> io::Result<()> {
        let layer_dir = |layer: usize| root.join((layer + 1).to_string());
        for layer in 0..snapshot.layers {
            fs::create_dir_all(layer_dir(layer))?;
        }
        for file in &snapshot.all {
            self.heartbeat.beat();
            let path = layer_dir(file.layer).join(&file.name);
            if let Some(folder) = path.parent() {
                fs::create_dir_all(folder)?;
            }
            fs::write(path, &file.bytes)?;
        }
        for entry in WalkDir::new(root) {
            self.heartbeat.beat();
            fs::File::open(entry?.path())?.sync_all()?;
        }
        Ok(())
    }

    fn remove_oldest(&self) -> io::Result<()> {
        for old in self.list().iter().skip(REVISIONS_KEPT) {
            // Renamed first, so that a half-deleted revision never passes for a whole one.
            fs::rename(&old.dir, self.revisions.join(UNFINISHED))?;
            self.remove_unfinished()?;
        }
        Ok(())
    }

    fn remove_unfinished(&self) -> io::Result<()> {
        self.heartbeat.beat();
        let unfinished = self.revisions.join(UNFINISHED);
        if unfinished.exists() {
            fs::remove_dir_all(&unfinished)?;
        }
        Ok(())
    }

    /// Newest first.
    pub fn list(&self) -> Vec<Kept> {
        let entries = fs::read_dir(&self.revisions)
            .into_iter()
            .flatten()
            .flatten();
        let mut all: Vec<_> = entries.filter_map(|entry| Kept::at(entry.path())).collect();
        all.sort_by(|a, b| b.cmp(a));
        all
    }
}

impl Kept {
    /// A revision that an earlier release kept has no note, and only its time can be told.
    pub fn note(&self) -> Note {
        let json = fs::read(self.dir.join(NOTE)).unwrap_or_default();
        serde_json::from_slice(&json).unwrap_or_else(|_| {
            let written = self.dir.metadata().and_then(|about| about.modified());
            let time = written
                .ok()
                .and_then(|time| time.try_into().ok())
                .unwrap_or_default();
            Note {
                time,
                ..Note::new(&[], None)
            }
        })
    }

    fn at(dir: PathBuf) -> Option<Self> {
        let (sequence, revision) = dir.file_name()?.to_str()?.split_once('-')?;
        Some(Self {
            sequence: sequence.parse().ok()?,
            revision: revision.to_owned(),
            dir,
        })
    }
}

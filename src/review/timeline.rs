//! The revisions that `state.dir` has, beside the files as they are now.

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::bounds::Heartbeat;
use crate::diagnostics::{Message, messages};
use crate::revisions::{Action, Approval, FileChange, Kept, State, changed_files};
use crate::rules::Snapshot;
use crate::settings::Settings;

/// A revision can be named by this much of its start.
const MIN_NAME_CHARS: usize = 4;

pub struct Timeline {
    state: State,
    /// Those that have served, newest first.
    pub served: Vec<Kept>,
    pub set_aside: State,
    pub on_disk: Snapshot,
}

pub struct Found {
    pub snapshot: Snapshot,
    /// Its place in [`Timeline::served`], if it has served.
    pub age: Option<usize>,
}

/// One revision, as `intentgate revisions` and the workbench list it.
pub struct Entry {
    pub revision: String,
    pub standing: Standing,
    pub time: Option<Timestamp>,
    pub approval: Option<Approval>,
    /// Who published it on the workbench.
    pub author: Option<String>,
    /// Missing where the revision before it isn't kept.
    pub files: Option<Vec<FileChange>>,
}

#[derive(Clone, Copy, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Standing {
    Held,
    /// On disk, and refused or not yet seen by a server.
    NotLive,
    Current,
    Earlier,
    SetAside,
}

impl Timeline {
    pub fn read(settings: &Settings) -> Result<Self, Message> {
        let dir = settings
            .state
            .dir
            .as_deref()
            .ok_or_else(messages::no_state_dir)?;
        let state = State::new(dir, Heartbeat::default());
        let served = state.list();
        if served.is_empty() {
            let cause = std::fs::read_dir(dir)
                .err()
                .filter(|cause| cause.kind() != std::io::ErrorKind::NotFound);
            return Err(match cause {
                Some(cause) => {
                    messages::state_unreadable(dir.display().to_string(), cause.to_string())
                }
                None => messages::no_revisions(dir.display().to_string()),
            });
        }
        Ok(Self {
            state,
            served,
            set_aside: State::set_aside(dir),
            on_disk: Snapshot::take(&settings.rules.dir, &Heartbeat::default()),
        })
    }

    /// Nothing past the oldest, or for one that has been damaged.
    pub fn served_at(&self, age: usize) -> Option<Snapshot> {
        self.state.read(self.served.get(age)?)
    }

    /// The revision on disk, unless it is the one that served last.
    pub fn pending(&self) -> Option<String> {
        Some(self.on_disk.revision()).filter(|revision| *revision != self.served[0].revision)
    }

    pub fn is_held(&self) -> bool {
        self.state.holds().waiting == Some(self.on_disk.revision())
    }

    /// Newest first. What hasn't served is compared with what served last.
    pub fn entries(&self) -> Vec<Entry> {
        let mut entries = Vec::new();
        let mut newer = self.served_at(0);
        if let Some(revision) = self.pending() {
            entries.push(Entry {
                revision,
                standing: if self.is_held() {
                    Standing::Held
                } else {
                    Standing::NotLive
                },
                time: None,
                approval: None,
                author: None,
                files: newer
                    .as_ref()
                    .map(|current| changed_files(current, &self.on_disk)),
            });
        }
        let mut set_aside = Vec::new();
        for kept in self.set_aside.list() {
            let snapshot = self.set_aside.read(&kept);
            set_aside.push(Entry {
                standing: Standing::SetAside,
                time: Some(kept.note().time),
                approval: None,
                author: None,
                files: newer
                    .as_ref()
                    .zip(snapshot)
                    .map(|(current, snapshot)| changed_files(current, &snapshot)),
                revision: kept.revision,
            });
        }
        for (age, kept) in self.served.iter().enumerate() {
            let older = self.served_at(age + 1);
            let note = kept.note();
            entries.push(Entry {
                revision: kept.revision.clone(),
                standing: if age == 0 {
                    Standing::Current
                } else {
                    Standing::Earlier
                },
                time: Some(note.time),
                approval: note.approval,
                author: note.author,
                files: older
                    .as_ref()
                    .zip(newer)
                    .map(|(older, newer)| changed_files(older, &newer)),
            });
            newer = older;
        }
        entries.extend(set_aside);
        entries
    }

    /// The newest revision whose name starts so.
    pub fn find(&self, name: &str) -> Result<Found, Message> {
        let set_aside = self.set_aside.list();
        let is_meant =
            |kept: &&Kept| name.len() >= MIN_NAME_CHARS && kept.revision.starts_with(name);
        let mut candidates = self.served.iter().chain(&set_aside).filter(is_meant);
        let kept = candidates
            .next()
            .ok_or_else(|| messages::no_such_revision(name))?;
        if candidates.any(|other| other.revision != kept.revision) {
            return Err(messages::ambiguous_revision(name));
        }
        Ok(Found {
            snapshot: self
                .state
                .read(kept)
                .ok_or_else(|| messages::damaged_revision(&kept.revision))?,
            age: self.served.iter().position(|served| served == kept),
        })
    }

    /// The newest revision that has served with other files in the site's own directory than it has now.
    /// Those that were rolled back from are passed over, so that each rollback goes further back.
    pub fn previous(&self) -> Result<Found, Message> {
        let on_disk = self.on_disk.revision();
        let mut going_back_to = None;
        for (age, kept) in self.served.iter().enumerate() {
            if going_back_to.is_some_and(|revision| revision != &kept.revision) {
                continue;
            }
            let action = kept.note().approval.map(|approval| approval.action);
            going_back_to = (action == Some(Action::RolledBack)).then_some(&kept.revision);
            if let Some(snapshot) = self.served_at(age)
                && self.on_disk.with_first_layer_of(&snapshot).revision() != on_disk
            {
                return Ok(Found {
                    snapshot,
                    age: Some(age),
                });
            }
        }
        Err(messages::nothing_to_go_back_to())
    }
}

impl Entry {
    pub fn to_json(&self, with_diffs: bool) -> Value {
        let describe = |file: &FileChange| file.to_json(with_diffs);
        json!({
            "revision": self.revision,
            "standing": self.standing,
            "time": self.time,
            "author": self.author,
            "action": self.approval.as_ref().map(|approval| approval.action),
            "by": self.approval.as_ref().and_then(|approval| approval.by.as_ref()),
            "files": self.files.as_ref().map(|files| files.iter().map(describe).collect::<Value>()),
        })
    }
}

//! The revisions that `state.dir` has, beside the files as they are now.

use crate::bounds::Heartbeat;
use crate::diagnostics::{Message, messages};
use crate::revisions::{Kept, State};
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
        self.state.held() == Some(self.on_disk.revision())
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
    pub fn previous(&self) -> Result<Found, Message> {
        let on_disk = self.on_disk.revision();
        for age in 0..self.served.len() {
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

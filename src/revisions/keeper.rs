//! Saves the rules that serve in `state.dir`, and tries again until that works.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::Wake;
use super::state::State;
use crate::bounds::Heartbeat;
use crate::diagnostics::{Message, messages};
use crate::rules::Snapshot;

const RETRY: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(1);

/// Its thread ends when this is dropped.
pub struct Keeper {
    dir: PathBuf,
    progress: Arc<Mutex<Progress>>,
    heartbeat: Heartbeat,
    wake: Wake,
}

#[derive(Default)]
struct Progress {
    /// The newest revision, until it is kept.
    waiting: Option<Arc<Snapshot>>,
    /// Why the last attempt failed, if it did.
    fault: Option<String>,
}

impl Keeper {
    pub fn start(dir: &Path) -> std::io::Result<Self> {
        let (wake, woken) = Wake::channel();
        let keeper = Self {
            dir: dir.to_owned(),
            progress: Arc::default(),
            heartbeat: Heartbeat::default(),
            wake,
        };
        let state = State::new(dir, keeper.heartbeat.clone());
        let progress = keeper.progress.clone();
        let thread = std::thread::Builder::new().name("state".into());
        thread.spawn(move || keep_trying(&state, &progress, &woken))?;
        Ok(keeper)
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub fn keep(&self, snapshot: Arc<Snapshot>) {
        self.progress.lock().waiting = Some(snapshot);
        self.wake.send();
    }

    /// Waits until the newest revision is kept, keeping it fails, or the time is up.
    pub fn wait(&self, longest: Duration) {
        let deadline = Instant::now() + longest;
        while self.progress.lock().waiting.is_some() && Instant::now() < deadline {
            if self.fault().is_some() {
                return;
            }
            std::thread::sleep(POLL);
        }
    }

    pub fn fault(&self) -> Option<Message> {
        let cause = if self.heartbeat.is_stalled() {
            messages::disk_does_not_answer()
        } else {
            Message::verbatim(self.progress.lock().fault.as_ref()?)
        };
        Some(messages::state_not_kept(
            self.dir.display().to_string(),
            cause,
        ))
    }

    /// Offers the kept revisions to `accept`, newest first, until it takes one or the disk stalls.
    pub fn restore<T>(&self, mut accept: impl FnMut(Snapshot) -> Option<T>) -> Option<T> {
        let heartbeat = Heartbeat::default();
        let state = State::new(&self.dir, heartbeat.clone());
        let (sender, snapshots) = mpsc::sync_channel(0);
        let read = move || state.each_snapshot(|snapshot| sender.send(snapshot).is_ok());
        std::thread::Builder::new()
            .name("state".into())
            .spawn(read)
            .ok()?;
        loop {
            match snapshots.recv_timeout(RETRY / 10) {
                Ok(snapshot) => {
                    if let Some(accepted) = accept(snapshot) {
                        return Some(accepted);
                    }
                }
                Err(RecvTimeoutError::Timeout) if !heartbeat.is_stalled() => {}
                Err(_) => return None,
            }
        }
    }
}

fn keep_trying(state: &State, progress: &Mutex<Progress>, woken: &Receiver<()>) {
    while woken.recv_timeout(RETRY) != Err(RecvTimeoutError::Disconnected) {
        let Some(snapshot) = progress.lock().waiting.clone() else {
            continue;
        };
        let kept = state.keep(&snapshot);
        let mut progress = progress.lock();
        if kept.is_ok() {
            // A newer one may have come meanwhile.
            progress
                .waiting
                .take_if(|newest| Arc::ptr_eq(newest, &snapshot));
        }
        progress.fault = kept.err().map(|cause| cause.to_string());
    }
}

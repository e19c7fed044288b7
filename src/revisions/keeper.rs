//! Saves the rules that serve in `state.dir`, and tries again until that works.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::Wake;
use super::state::{Holds, Note, State};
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
    waiting: Option<(Arc<Snapshot>, Note)>,
    /// The newest holds, until they are written.
    holds: Option<Holds>,
    /// Why the last attempt failed, if it did.
    fault: Option<String>,
}

impl Progress {
    fn has_work(&self) -> bool {
        self.waiting.is_some() || self.holds.is_some()
    }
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

    pub fn set_holds(&self, holds: &Holds) {
        self.progress.lock().holds = Some(holds.clone());
        self.wake.send();
    }

    pub fn keep(&self, snapshot: Arc<Snapshot>, note: Note) {
        self.progress.lock().waiting = Some((snapshot, note));
        self.wake.send();
    }

    /// Waits until the newest revision is kept, keeping it fails, or the time is up.
    pub fn wait(&self, longest: Duration) {
        let deadline = Instant::now() + longest;
        while self.progress.lock().has_work() && Instant::now() < deadline {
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
    pub fn restore<T>(&self, mut accept: impl FnMut(Snapshot, Note) -> Option<T>) -> Option<T> {
        let heartbeat = Heartbeat::default();
        let state = State::new(&self.dir, heartbeat.clone());
        let (sender, snapshots) = mpsc::sync_channel(0);
        let read =
            move || state.each_snapshot(|snapshot, note| sender.send((snapshot, note)).is_ok());
        std::thread::Builder::new()
            .name("state".into())
            .spawn(read)
            .ok()?;
        loop {
            match snapshots.recv_timeout(RETRY / 10) {
                Ok((snapshot, note)) => {
                    if let Some(accepted) = accept(snapshot, note) {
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
        if progress.lock().has_work() {
            let written = write_what_waits(state, progress);
            progress.lock().fault = written.err().map(|cause| cause.to_string());
        }
    }
}

/// Something newer may come meanwhile, and then goes on waiting.
fn write_what_waits(state: &State, progress: &Mutex<Progress>) -> std::io::Result<()> {
    let waiting = progress.lock().waiting.clone();
    if let Some((snapshot, note)) = waiting {
        state.keep(&snapshot, &note)?;
        progress
            .lock()
            .waiting
            .take_if(|(newest, _)| Arc::ptr_eq(newest, &snapshot));
    }
    let holds = progress.lock().holds.clone();
    if let Some(holds) = holds {
        state.set_holds(&holds)?;
        progress.lock().holds.take_if(|newest| *newest == holds);
    }
    Ok(())
}

//! A file watcher that reports a change once it has settled (debouncing). It compares content, and not mtimes.

use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use arc_swap::ArcSwapOption;
use notify::RecommendedWatcher;

use super::events;
use crate::bounds::Heartbeat;

/// The debounce time: how long the files must stay the same before they count as saved.
const SETTLE: Duration = Duration::from_millis(250);
/// Events are coalesced for this long, since one save causes a burst. This also bounds a busy directory's cost.
const BURST: Duration = Duration::from_millis(30);
const RESCAN_WITH_EVENTS: Duration = Duration::from_secs(3);
const RESCAN_WITHOUT_EVENTS: Duration = Duration::from_millis(400);

/// Wakes a waiting thread. If it isn't waiting, its next wait returns at once.
#[derive(Clone)]
pub struct Wake(SyncSender<()>);

impl Wake {
    pub fn channel() -> (Self, Receiver<()>) {
        let (sender, receiver) = mpsc::sync_channel(1);
        (Self(sender), receiver)
    }

    pub fn send(&self) {
        // If the channel is full, the thread will wake anyway.
        _ = self.0.try_send(());
    }
}

/// A snapshot of some files.
pub trait Content: Send + Sync + 'static {
    /// A hash that changes whenever the content does.
    fn fingerprint(&self) -> u64;
}

pub enum Reading<T> {
    /// This is the same `Arc` for as long as there is nothing new to load.
    Settled(Arc<T>),
    /// The disk hasn't answered for some time.
    Stalled,
}

impl<T> Clone for Reading<T> {
    fn clone(&self) -> Self {
        match self {
            Self::Settled(content) => Self::Settled(content.clone()),
            Self::Stalled => Self::Stalled,
        }
    }
}

impl<T> Reading<T> {
    pub fn is_same_as(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Settled(one), Self::Settled(other)) => Arc::ptr_eq(one, other),
            (Self::Stalled, Self::Stalled) => true,
            _ => false,
        }
    }
}

/// Files that a background thread keeps reading, until this is dropped.
pub struct Watched<T> {
    shared: Arc<Shared<T>>,
    heartbeat: Heartbeat,
    look_now: Wake,
}

struct Shared<T> {
    latest: ArcSwapOption<T>,
    /// Whether the next reading counts as new even if nothing has changed.
    is_forced: AtomicBool,
}

impl<T: Content> Watched<T> {
    /// Changes under `dirs` are noticed by events, and any others by polling. `on_change` is woken after each new
    /// reading.
    pub fn start(
        dirs: Vec<PathBuf>,
        on_change: Wake,
        read: impl FnMut(&Heartbeat) -> T + Send + 'static,
    ) -> std::io::Result<Self> {
        let (look_now, hints) = Wake::channel();
        let shared = Arc::new(Shared {
            latest: ArcSwapOption::empty(),
            is_forced: AtomicBool::new(false),
        });
        let heartbeat = Heartbeat::default();
        let reader = Reader {
            read,
            dirs,
            heartbeat: heartbeat.clone(),
            look_now: look_now.clone(),
            hints,
            events: None,
        };
        let weak = Arc::downgrade(&shared);
        let thread = std::thread::Builder::new().name("watch".into());
        thread.spawn(move || reader.run(&weak, &on_change))?;
        Ok(Self {
            shared,
            heartbeat,
            look_now,
        })
    }

    /// The latest reading. It blocks only for the first, and returns early if the disk is stalled.
    pub fn latest(&self) -> Reading<T> {
        loop {
            if self.heartbeat.is_stalled() {
                return Reading::Stalled;
            }
            if let Some(content) = self.shared.latest.load_full() {
                return Reading::Settled(content);
            }
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    /// Reads the files now, and counts the result as new even if it isn't.
    pub fn read_again(&self) {
        self.shared.is_forced.store(true, SeqCst);
        self.look_now.send();
    }
}

struct Reader<F> {
    read: F,
    dirs: Vec<PathBuf>,
    heartbeat: Heartbeat,
    look_now: Wake,
    hints: Receiver<()>,
    /// `None` while a directory can't be watched, as when it doesn't exist.
    events: Option<RecommendedWatcher>,
}

impl<T: Content, F: FnMut(&Heartbeat) -> T> Reader<F> {
    fn run(mut self, shared: &Weak<Shared<T>>, on_change: &Wake) {
        self.subscribe();
        let first = self.read();
        let mut known = first.fingerprint();
        let mut news = Some(first);
        while let Some(shared) = shared.upgrade() {
            if let Some(content) = news {
                known = content.fingerprint();
                shared.latest.store(Some(Arc::new(content)));
                on_change.send();
            }
            self.wait_for_a_reason_to_look();
            let is_forced = shared.is_forced.swap(false, SeqCst);
            news = self.next_change(known, is_forced);
        }
    }

    fn wait_for_a_reason_to_look(&mut self) {
        let has_events = self.events.is_some();
        let interval = if has_events {
            RESCAN_WITH_EVENTS
        } else {
            RESCAN_WITHOUT_EVENTS
        };
        if self.wait(interval) || !has_events {
            self.subscribe();
        }
    }

    /// The content, once it has settled in a state other than the `known` one.
    fn next_change(&mut self, known: u64, is_forced: bool) -> Option<T> {
        let mut content = self.read();
        let mut candidate = content.fingerprint();
        let mut since = Instant::now();
        while candidate != known {
            // Dropped first, so that two large readings are never held at once.
            drop(content);
            self.wait(SETTLE.saturating_sub(since.elapsed()));
            let started = Instant::now();
            content = self.read();
            let fingerprint = content.fingerprint();
            if fingerprint != candidate {
                candidate = fingerprint;
                since = Instant::now();
                self.subscribe();
            } else if started >= since + SETTLE {
                return Some(content);
            }
        }
        is_forced.then_some(content)
    }

    fn read(&mut self) -> T {
        self.heartbeat.during(|| (self.read)(&self.heartbeat))
    }

    /// Returns whether an event ended the wait.
    fn wait(&self, longest: Duration) -> bool {
        let is_hinted = self.hints.recv_timeout(longest).is_ok();
        if is_hinted {
            std::thread::sleep(BURST);
            _ = self.hints.try_recv();
        }
        is_hinted
    }

    /// Subscribes again, since a directory may have been replaced or a symlink retargeted.
    fn subscribe(&mut self) {
        if !self.dirs.is_empty() {
            let subscribe = || events::subscribe(&self.dirs, self.look_now.clone());
            self.events = self.heartbeat.during(subscribe).ok();
        }
    }
}

//! A bounded queue with a writer thread. Pushing never blocks: when the queue is full, the item is dropped.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::{self, SyncSender};
use std::time::{Duration, Instant};

use super::Heartbeat;

const MAX_BATCH_ITEMS: usize = 256;
const MAX_BATCH_BYTES: usize = 64 << 10;

pub struct SpoolLimits {
    pub items: usize,
    pub bytes: usize,
}

/// When this is dropped, its thread writes what is queued and then ends.
pub struct Spool<T> {
    /// Each item with its size.
    queue: SyncSender<(T, usize)>,
    /// The size of all that has been added and not yet written.
    pending_bytes: Arc<AtomicUsize>,
    max_bytes: usize,
    heartbeat: Heartbeat,
}

impl<T: Send + 'static> Spool<T> {
    /// `write` gets the items in order, several at a time when they come quickly.
    pub fn start(
        name: &str,
        limits: &SpoolLimits,
        mut write: impl FnMut(Vec<T>) + Send + 'static,
    ) -> std::io::Result<Self> {
        let (queue, queued) = mpsc::sync_channel(limits.items);
        let spool = Self {
            queue,
            pending_bytes: Arc::default(),
            max_bytes: limits.bytes,
            heartbeat: Heartbeat::default(),
        };
        let pending_bytes = spool.pending_bytes.clone();
        let heartbeat = spool.heartbeat.clone();
        let drain = move || {
            while let Ok((first, mut bytes)) = queued.recv() {
                let mut batch = vec![first];
                while batch.len() < MAX_BATCH_ITEMS
                    && bytes < MAX_BATCH_BYTES
                    && let Ok((item, size)) = queued.try_recv()
                {
                    batch.push(item);
                    bytes += size;
                }
                heartbeat.during(|| write(batch));
                pending_bytes.fetch_sub(bytes, SeqCst);
            }
        };
        std::thread::Builder::new().name(name.into()).spawn(drain)?;
        Ok(spool)
    }

    /// Returns false if there was no room, in which case the item is lost.
    #[must_use]
    pub fn push(&self, item: T, bytes: usize) -> bool {
        let has_room = self.pending_bytes.fetch_add(bytes, SeqCst) + bytes <= self.max_bytes;
        let is_queued = has_room && self.queue.try_send((item, bytes)).is_ok();
        if !is_queued {
            self.pending_bytes.fetch_sub(bytes, SeqCst);
        }
        is_queued
    }

    pub fn is_stalled(&self) -> bool {
        self.heartbeat.is_stalled()
    }

    /// Waits until all is written, the writer proves stalled, or the time is up.
    pub fn flush(&self, timeout: Duration) {
        let deadline = Instant::now() + timeout;
        while self.pending_bytes.load(SeqCst) > 0 && !self.is_stalled() && Instant::now() < deadline
        {
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}

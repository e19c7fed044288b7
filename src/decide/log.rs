//! The decision log. A thread of its own does the writing; what it can't keep up with is dropped.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::time::{Duration, Instant};

use anyhow::Context;
use tracing::{info, warn};

use super::Record;
use crate::metrics::Metrics;
use crate::settings;

const MAX_QUEUED_LINES: usize = 8192;
const MAX_QUEUED_BYTES: usize = 32 << 20;
const BATCH_BYTES: u64 = 64 << 10;
/// A stalled disk mustn't hold up a stop for longer.
const FLUSH_TIMEOUT: Duration = Duration::from_secs(5);

/// Whether this is a file that the log wrote. Such names sort oldest first.
pub fn is_log_file(path: &Path) -> bool {
    path.file_name()
        .and_then(|name| name.to_str())
        .is_some_and(|name| name.starts_with("decisions-") && name.ends_with(".jsonl"))
}

pub struct DecisionLog {
    queue: SyncSender<Arc<Record>>,
    /// The weight of the records that have been queued and not yet written or dropped.
    pending: Arc<AtomicUsize>,
    metrics: Arc<Metrics>,
}

impl DecisionLog {
    pub fn start(settings: &settings::Log, metrics: &Arc<Metrics>) -> anyhow::Result<Option<Self>> {
        let Some(dir) = settings.decisions.clone() else {
            return Ok(None);
        };
        create_private_dir(&dir).with_context(|| format!("log.decisions: {}", dir.display()))?;
        let files = Files {
            dir,
            max_file: settings.max_file_bytes,
            max_total: settings.max_total_bytes,
            open: None,
        };
        let (queue, queued) = mpsc::sync_channel(MAX_QUEUED_LINES);
        let log = Self {
            queue,
            pending: Arc::default(),
            metrics: metrics.clone(),
        };
        let (pending, metrics) = (log.pending.clone(), metrics.clone());
        std::thread::Builder::new()
            .name("decision-log".into())
            .spawn(move || drain(&queued, files, &pending, &metrics))?;
        Ok(Some(log))
    }

    pub fn write(&self, record: &Arc<Record>) {
        let has_room = self.pending.fetch_add(record.weight(), SeqCst) < MAX_QUEUED_BYTES;
        if !has_room || self.queue.try_send(record.clone()).is_err() {
            self.pending.fetch_sub(record.weight(), SeqCst);
            self.metrics.log_lines("dropped", 1);
        }
    }

    pub fn flush(&self) {
        let deadline = Instant::now() + FLUSH_TIMEOUT;
        while self.pending.load(SeqCst) > 0 && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(5));
        }
    }
}

fn drain(
    queued: &Receiver<Arc<Record>>,
    mut files: Files,
    pending: &AtomicUsize,
    metrics: &Metrics,
) {
    let mut failing = false;
    while let Ok(first) = queued.recv() {
        let (mut batch, mut lines, mut weight) = (Vec::new(), 0, 0);
        let mut appended = Ok(());
        for record in std::iter::once(first).chain(queued.try_iter()) {
            appended = appended.and(
                serde_json::to_writer(&mut batch, &record.log_line()).map_err(io::Error::from),
            );
            batch.push(b'\n');
            (lines, weight) = (lines + 1, weight + record.weight());
            if batch.len() as u64 >= BATCH_BYTES.min(files.max_file / 4) {
                break;
            }
        }
        let appended = appended.and_then(|()| files.append(&batch));
        match (&appended, failing) {
            (Err(cause), false) => {
                warn!(%cause, "the decision log can't be written, so its lines are being dropped")
            }
            (Ok(()), true) => info!("the decision log is being written again"),
            _ => {}
        }
        failing = appended.is_err();
        metrics.log_lines(if failing { "dropped" } else { "written" }, lines);
        pending.fetch_sub(weight, SeqCst);
    }
}

struct Files {
    dir: PathBuf,
    max_file: u64,
    max_total: u64,
    open: Option<File>,
}

impl Files {
    /// Writes all of `lines` or none of it.
    fn append(&mut self, lines: &[u8]) -> io::Result<()> {
        let length = lines.len() as u64;
        // A file that an operator has deleted has no links left.
        let fits = |about: fs::Metadata| {
            about.nlink() > 0 && (about.len() == 0 || about.len() + length <= self.max_file)
        };
        let file = match self
            .open
            .take()
            .filter(|file| file.metadata().is_ok_and(fits))
        {
            Some(file) => file,
            None => self.rotate(length)?,
        };
        let file = self.open.insert(file);
        let before = file.metadata()?.len();
        file.write_all(lines)
            .inspect_err(|_| _ = file.set_len(before))
    }

    /// Starts a new file, after deleting the oldest to make room for all of it.
    fn rotate(&self, first_write: u64) -> io::Result<File> {
        create_private_dir(&self.dir)?;
        let mut old: Vec<_> = fs::read_dir(&self.dir)?
            .flatten()
            .map(|entry| entry.path())
            .filter(|path| is_log_file(path))
            .collect();
        old.sort();
        let mut total = self.max_file.max(first_write);
        for path in old.iter().rev() {
            total += path.metadata().map_or(0, |about| about.len());
            if total > self.max_total {
                fs::remove_file(path)?;
            }
        }
        let name = format!(
            "decisions-{}.jsonl",
            jiff::Timestamp::now().strftime("%Y%m%dT%H%M%S%.6fZ")
        );
        OpenOptions::new()
            .append(true)
            .create_new(true)
            .mode(0o600)
            .open(self.dir.join(name))
    }
}

fn create_private_dir(dir: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(dir)
}

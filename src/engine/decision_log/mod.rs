//! The decision log. A thread of its own does the writing; what it can't keep up with is dropped.

mod files;
mod read;

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tracing::info;

use self::files::Files;
pub use self::files::{LOG_FILE_SPAN, log_file_start};
pub use self::read::{LogReader, Skipped, log_files};
use crate::bounds::{Spool, SpoolLimits};
use crate::diagnostics::{Message, messages};
use crate::monitoring::Metrics;
use crate::settings;
use crate::store::Record;

const QUEUE: SpoolLimits = SpoolLimits {
    items: 8192,
    bytes: 32 << 20,
};
/// A slow disk mustn't hold up a stop for longer.
const FLUSH_TIMEOUT: Duration = Duration::from_secs(5);
/// Nor a start or a reload, for the making of the directory.
const OPEN_TIMEOUT: Duration = Duration::from_millis(200);

pub struct DecisionLog {
    place: Place,
    queue: Spool<Task>,
    /// Why the last write failed, if it did.
    fault: Arc<Mutex<Option<String>>>,
    metrics: Arc<Metrics>,
}

/// The settings that bear on the decision log.
#[derive(Clone, PartialEq)]
struct Place {
    dir: PathBuf,
    max_file_bytes: u64,
    max_total_bytes: u64,
}

enum Task {
    /// Makes the directory, so that a fault shows before the first question.
    Prepare,
    Close,
    Write(Arc<Record>),
}

impl DecisionLog {
    /// Goes on with `earlier` if its settings are the same.
    pub fn new(
        settings: &settings::Log,
        earlier: Option<&Arc<Self>>,
        metrics: &Arc<Metrics>,
    ) -> io::Result<Option<Arc<Self>>> {
        let Some(dir) = settings.decisions.clone() else {
            return Ok(None);
        };
        let place = Place {
            dir,
            max_file_bytes: settings.max_file_bytes,
            max_total_bytes: settings.max_total_bytes,
        };
        if let Some(earlier) = earlier.filter(|earlier| earlier.place == place) {
            return Ok(Some(earlier.clone()));
        }
        let fault = Arc::<Mutex<_>>::default();
        let mut writer = Writer {
            files: Files::new(place.clone()),
            fault: fault.clone(),
            metrics: metrics.clone(),
        };
        let queue = Spool::start("decision-log", &QUEUE, move |tasks| writer.run(tasks))?;
        Ok(Some(Arc::new(Self {
            place,
            queue,
            fault,
            metrics: metrics.clone(),
        })))
    }

    pub fn start(&self) {
        if self.queue.push(Task::Prepare, 1) {
            self.queue.flush(OPEN_TIMEOUT);
        }
    }

    /// Closes the file, so that the next line starts a new one.
    pub fn reopen(&self) {
        _ = self.queue.push(Task::Close, 1);
    }

    /// Finds out whether the directory could be written, without making it.
    pub fn probe(&self) {
        let probed = files::probe(&self.place.dir);
        *self.fault.lock() = probed.err().map(|cause| cause.to_string());
    }

    pub fn write(&self, record: &Arc<Record>) {
        if !self
            .queue
            .push(Task::Write(record.clone()), record.weight())
        {
            self.metrics.log_lines("dropped", 1);
        }
    }

    pub fn flush(&self) {
        self.queue.flush(FLUSH_TIMEOUT);
    }

    pub fn fault(&self) -> Option<Message> {
        let cause = if self.queue.is_stalled() {
            messages::disk_does_not_answer()
        } else {
            Message::verbatim(self.fault.lock().as_ref()?)
        };
        Some(messages::decision_log_unwritable(
            self.place.dir.display().to_string(),
            cause,
        ))
    }
}

struct Writer {
    files: Files,
    fault: Arc<Mutex<Option<String>>>,
    metrics: Arc<Metrics>,
}

impl Writer {
    fn run(&mut self, tasks: Vec<Task>) {
        let mut lines = Vec::new();
        let mut count = 0;
        for task in tasks {
            let record = match task {
                Task::Write(record) => record,
                Task::Close => {
                    self.files.close();
                    continue;
                }
                Task::Prepare => {
                    if let Err(cause) = self.files.prepare() {
                        *self.fault.lock() = Some(cause.to_string());
                    }
                    continue;
                }
            };
            let Ok(line) = record.to_line(&record.request()) else {
                self.metrics.log_lines("dropped", 1);
                continue;
            };
            lines.extend_from_slice(line.as_bytes());
            lines.push(b'\n');
            count += 1;
            if self.files.is_a_full_write(lines.len()) {
                self.append(&lines, count);
                lines.clear();
                count = 0;
            }
        }
        if count > 0 {
            self.append(&lines, count);
        }
    }

    fn append(&mut self, lines: &[u8], count: usize) {
        let fault = self.files.append(lines).err();
        let result = if fault.is_some() {
            "dropped"
        } else {
            "written"
        };
        let mut known_fault = self.fault.lock();
        if known_fault.is_some() && fault.is_none() {
            info!("the decision log is being written again");
        }
        *known_fault = fault.map(|cause| cause.to_string());
        self.metrics.log_lines(result, count);
    }
}

//! The access log. A background thread writes it, and entries are dropped if that falls behind.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::net::IpAddr;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use parking_lot::Mutex;
use serde::Serialize;

use super::Metrics;
use crate::bounds::{Spool, SpoolLimits};
use crate::diagnostics::{Message, messages};
use crate::question::DecisionId;
use crate::settings::{self, AccessFormat};

pub const ACCESS_FORMAT: u32 = 1;
const QUEUE: SpoolLimits = SpoolLimits {
    items: 8192,
    bytes: 16 << 20,
};
/// The size that an entry counts for in the queue. Every field is short or truncated.
const BYTES_AN_ENTRY: usize = 1 << 10;
const FLUSH_TIMEOUT: Duration = Duration::from_secs(2);

/// One request. No field has a query string or the secret path.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Access {
    pub version: u32,
    /// When the request's header had been read.
    pub time: Timestamp,
    pub client: IpAddr,
    pub method: String,
    pub path: Option<String>,
    pub protocol: &'static str,
    pub status: u16,
    pub bytes_received: usize,
    pub bytes_sent: usize,
    pub referer: Option<String>,
    pub user_agent: Option<String>,
    pub seconds: f64,
    pub upstream: Option<String>,
    /// From choosing the upstream to its response's header.
    pub upstream_seconds: Option<f64>,
    pub decision: Option<DecisionId>,
}

pub struct AccessLog {
    path: PathBuf,
    format: AccessFormat,
    /// A `None` item only makes the writer open the file.
    queue: Spool<Option<Access>>,
    fault: Arc<Mutex<Option<String>>>,
    metrics: Arc<Metrics>,
}

impl AccessLog {
    /// Reuses `earlier` if its settings are the same.
    pub fn new(
        settings: &settings::Log,
        earlier: Option<&Arc<Self>>,
        metrics: &Arc<Metrics>,
    ) -> io::Result<Option<Arc<Self>>> {
        let Some(path) = settings.access.clone() else {
            return Ok(None);
        };
        let format = settings.access_format;
        if let Some(earlier) =
            earlier.filter(|earlier| earlier.path == path && earlier.format == format)
        {
            return Ok(Some(earlier.clone()));
        }
        let fault = Arc::<Mutex<_>>::default();
        let mut writer = Writer {
            path: path.clone(),
            format,
            file: None,
            fault: fault.clone(),
            metrics: metrics.clone(),
        };
        let queue = Spool::start("access-log", &QUEUE, move |entries| writer.run(entries))?;
        Ok(Some(Arc::new(Self {
            path,
            format,
            queue,
            fault,
            metrics: metrics.clone(),
        })))
    }

    /// Opens the file, or reopens it after log rotation, without waiting for a request.
    pub fn open(&self) {
        _ = self.queue.push(None, 1);
    }

    /// Checks that the file could be written, without creating it.
    pub fn probe(&self) {
        let probed = match OpenOptions::new().append(true).open(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                std::path::absolute(&self.path)
                    .and_then(|path| tempfile::tempfile_in(path.parent().unwrap_or(&path)))
            }
            opened => opened,
        };
        *self.fault.lock() = probed.err().map(|cause| cause.to_string());
    }

    pub fn write(&self, access: Access) {
        if !self.queue.push(Some(access), BYTES_AN_ENTRY) {
            self.metrics.access_lines("dropped", 1);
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
        Some(messages::access_log_unwritable(
            self.path.display().to_string(),
            cause,
        ))
    }
}

/// Whether `path` still names this open file, which it doesn't after log rotation.
pub fn is_still_at(file: &File, path: &Path) -> bool {
    let identity = |about: std::fs::Metadata| (about.dev(), about.ino());
    let here = path.metadata().map(identity).ok();
    here.is_some() && here == file.metadata().map(identity).ok()
}

struct Writer {
    path: PathBuf,
    format: AccessFormat,
    file: Option<File>,
    fault: Arc<Mutex<Option<String>>>,
    metrics: Arc<Metrics>,
}

impl Writer {
    fn run(&mut self, entries: Vec<Option<Access>>) {
        let count = entries.iter().flatten().count();
        let fault = self.append(entries.iter().flatten()).err();
        self.metrics.access_lines(
            if fault.is_some() {
                "dropped"
            } else {
                "written"
            },
            count,
        );
        *self.fault.lock() = fault.map(|cause| cause.to_string());
    }

    fn append<'a>(&mut self, entries: impl Iterator<Item = &'a Access>) -> io::Result<()> {
        let mut lines = Vec::new();
        for access in entries {
            match self.format {
                AccessFormat::Json => serde_json::to_writer(&mut lines, access)?,
                AccessFormat::Combined => access.write_combined(&mut lines)?,
            }
            lines.push(b'\n');
        }
        let file = match self.file.take() {
            Some(file) if is_still_at(&file, &self.path) => file,
            _ => OpenOptions::new()
                .append(true)
                .create(true)
                .mode(0o640)
                .open(&self.path)?,
        };
        self.file.insert(file).write_all(&lines)
    }
}

impl Access {
    /// nginx's `combined` format, followed by our own fields.
    fn write_combined(&self, out: &mut Vec<u8>) -> io::Result<()> {
        let Self {
            client,
            protocol,
            status,
            bytes_sent,
            seconds,
            ..
        } = self;
        let time = self.time.to_zoned_datetime(TimeZone::system());
        let time = time.strftime("%d/%b/%Y:%H:%M:%S %z");
        let method = escaped(Some(&self.method));
        let [path, referer, agent, upstream] =
            [&self.path, &self.referer, &self.user_agent, &self.upstream]
                .map(|field| escaped(field.as_ref()));
        let upstream_seconds = self
            .upstream_seconds
            .map_or("-".to_owned(), |seconds| format!("{seconds:.3}"));
        let decision = self.decision.map_or("-".to_owned(), |id| id.to_string());
        write!(
            out,
            "{client} - - [{time}] \"{method} {path} {protocol}\" {status} {bytes_sent} \"{referer}\" \"{agent}\""
        )?;
        write!(
            out,
            " rt={seconds:.3} upstream={upstream} uht={upstream_seconds} decision={decision}"
        )
    }
}

/// Escapes as nginx does, against log injection.
fn escaped(field: Option<&String>) -> String {
    let mut text = String::new();
    for byte in field.map_or("-", String::as_str).bytes() {
        match byte {
            b' '..=b'~' if byte != b'"' && byte != b'\\' => text.push(byte.into()),
            _ => text += &format!("\\x{byte:02X}"),
        }
    }
    text
}

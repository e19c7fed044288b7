//! Streams the lines of decision logs.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde_json::value::RawValue;

use super::files::is_log_file;
use crate::diagnostics::{Message, messages};
use crate::engine::Echoes;
use crate::question::Question;
use crate::store::Record;

/// Far more than a line that the log writes.
const MAX_LINE_BYTES: u64 = 64 << 20;
const MAX_REPORTED: usize = 20;

#[derive(Default, Serialize)]
pub struct Skipped {
    /// Last lines that were cut short, as a crash or a write in progress leaves them.
    pub torn: usize,
    pub damaged: usize,
    /// Decisions whose request was too large to be logged whole, which a replay passes over.
    pub truncated: usize,
}

#[derive(Default)]
pub struct LogReader {
    pub skipped: Skipped,
    /// The first few, each with its file and line.
    pub faults: Vec<Message>,
    /// In format 1, an echo needn't be marked as one.
    echoes: Echoes,
}

/// A log is a file, or a directory whose files are given oldest first.
pub fn log_files(log: &Path) -> Result<Vec<PathBuf>> {
    if !log.is_dir() {
        return Ok(vec![log.to_owned()]);
    }
    let mut files = Vec::new();
    for entry in fs::read_dir(log)? {
        files.push(entry?.path());
    }
    files.retain(|file| is_log_file(file));
    files.sort();
    Ok(files)
}

impl LogReader {
    /// Reads each file once, however often it is named.
    pub fn read_logs(
        &mut self,
        logs: &[PathBuf],
        mut each: impl FnMut(Record, Question),
    ) -> Result<()> {
        let mut known = foldhash::HashSet::default();
        for log in logs {
            let shown = || log.display().to_string();
            let files = log_files(log).with_context(shown)?;
            ensure!(
                !files.is_empty(),
                messages::caused_by(shown(), messages::no_log_file_here())
            );
            for file in files {
                let place = || file.display().to_string();
                if file != *log && !file.exists() {
                    // Rotation deletes the oldest files at any time.
                    self.faults
                        .push(messages::as_warning(messages::log_file_gone(place())));
                } else if known.insert(file.canonicalize().unwrap_or_else(|_| file.clone())) {
                    self.read_part(&file, 0..u64::MAX, &mut each)
                        .with_context(place)?;
                }
            }
        }
        Ok(())
    }

    /// Reads the lines that start within these bytes.
    pub fn read_part(
        &mut self,
        path: &Path,
        part: Range<u64>,
        mut each: impl FnMut(Record, Question),
    ) -> Result<()> {
        let mut reader = BufReader::new(File::open(path)?);
        let mut offset = 0;
        if let Some(before) = part.start.checked_sub(1) {
            reader.seek(SeekFrom::Start(before))?;
            offset = before + reader.skip_until(b'\n')? as u64;
        }
        // Bytes, not text: a line can be torn in the middle of a character.
        let mut bytes = Vec::new();
        for number in 1.. {
            bytes.clear();
            if offset >= part.end
                || reader
                    .by_ref()
                    .take(MAX_LINE_BYTES)
                    .read_until(b'\n', &mut bytes)?
                    == 0
            {
                break;
            }
            offset += bytes.len() as u64;
            let json = bytes
                .strip_prefix("\u{feff}".as_bytes())
                .unwrap_or(&bytes)
                .trim_ascii();
            if json.is_empty() {
                continue;
            }
            let place = || format!("{}:{number}", path.display());
            match Record::from_line(json) {
                Ok((mut record, question)) => {
                    record.is_echo |=
                        self.echoes
                            .is_echo(record.context.entry, question.request(), record.time);
                    each(record, question);
                }
                Err(_) if is_cut_short(json) && reader.fill_buf()?.is_empty() => {
                    self.skipped.torn += 1;
                    self.faults
                        .push(messages::as_warning(messages::log_line_torn(place())));
                }
                Err(cause) => {
                    self.skipped.damaged += 1;
                    if self.skipped.damaged <= MAX_REPORTED {
                        let fault = messages::log_line_damaged(place(), Message::of_error(&cause));
                        self.faults.push(messages::as_error(fault));
                    }
                }
            }
        }
        Ok(())
    }
}

fn is_cut_short(json: &[u8]) -> bool {
    json.starts_with(b"{") && serde_json::from_slice::<&RawValue>(json).is_err()
}

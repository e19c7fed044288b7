//! Streams the lines of decision logs.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use bytes::Bytes;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::files::is_log_file;
use crate::diagnostics::messages;
use crate::engine::record::{LOG_FORMAT, LogLine};
use crate::protocol::ChatRequest;
use crate::question::Question;

/// Far more than a line that the log writes.
const MAX_LINE_BYTES: u64 = 64 << 20;
const MAX_REPORTED: usize = 20;

#[derive(Default, Serialize)]
pub struct Skipped {
    /// Last lines that were cut short, as a crash or a write in progress leaves them.
    pub torn: usize,
    pub damaged: usize,
    /// Decisions whose request was too large to be logged whole.
    pub truncated: usize,
}

/// A line that was skipped, with its file and number.
pub enum LogFault {
    /// A directory's file was deleted before its turn, as rotation does to the oldest.
    Gone {
        place: String,
    },
    Torn {
        place: String,
    },
    Damaged {
        place: String,
        cause: anyhow::Error,
    },
}

/// Passes each decision to `each`, and the first few faults to `report`.
pub fn read_logs(
    paths: &[PathBuf],
    mut each: impl FnMut(LogLine<&RawValue>, &Question),
    mut report: impl FnMut(LogFault),
) -> Result<Skipped> {
    let mut skipped = Skipped::default();
    for path in paths {
        for file in files_at(path).with_context(|| path.display().to_string())? {
            let read = read_file(&file, 0, &mut skipped, &mut each, &mut report);
            if read.is_err() && file != *path && !file.exists() {
                report(LogFault::Gone {
                    place: file.display().to_string(),
                });
                continue;
            }
            read.with_context(|| file.display().to_string())?;
        }
    }
    Ok(skipped)
}

/// Passes on the decisions in the last `max_bytes` of a log's directory, oldest first.
pub fn read_newest(
    dir: &Path,
    max_bytes: u64,
    mut each: impl FnMut(LogLine<&RawValue>, &Question),
) -> Result<()> {
    let mut files = files_at(dir)?;
    let mut starts = Vec::new();
    let mut room = max_bytes;
    while room > 0
        && let Some(file) = files.pop()
    {
        let length = file.metadata()?.len();
        starts.push((file, length.saturating_sub(room)));
        room = room.saturating_sub(length);
    }
    for (file, from_byte) in starts.iter().rev() {
        read_file(
            file,
            *from_byte,
            &mut Skipped::default(),
            &mut each,
            &mut |_| {},
        )?;
    }
    Ok(())
}

pub(super) fn files_at(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut files = fs::read_dir(path)?
        .map(|entry| Ok(entry?.path()))
        .collect::<Result<Vec<_>>>()?;
    files.retain(|file| is_log_file(file));
    files.sort();
    ensure!(!files.is_empty(), messages::no_log_file_here());
    Ok(files)
}

fn read_file(
    path: &Path,
    from_byte: u64,
    skipped: &mut Skipped,
    each: &mut impl FnMut(LogLine<&RawValue>, &Question),
    report: &mut impl FnMut(LogFault),
) -> Result<()> {
    let mut reader = BufReader::new(File::open(path)?);
    if from_byte > 0 {
        reader.seek(SeekFrom::Start(from_byte))?;
        reader.skip_until(b'\n')?;
    }
    let mut bytes = Vec::new();
    for number in 1.. {
        bytes.clear();
        // Bytes, not text: a line can be torn in the middle of a character.
        if reader
            .by_ref()
            .take(MAX_LINE_BYTES)
            .read_until(b'\n', &mut bytes)?
            == 0
        {
            break;
        }
        let json = bytes
            .strip_prefix("\u{feff}".as_bytes())
            .unwrap_or(&bytes)
            .trim_ascii();
        if json.is_empty() {
            continue;
        }
        let place = || format!("{}:{number}", path.display());
        match parse(json) {
            Ok((line, _)) if line.truncated => skipped.truncated += 1,
            Ok((line, request)) => each(line, &request.into()),
            Err(_) if is_cut_short(json) && reader.fill_buf()?.is_empty() => {
                skipped.torn += 1;
                report(LogFault::Torn { place: place() });
            }
            Err(cause) => {
                skipped.damaged += 1;
                if skipped.damaged <= MAX_REPORTED {
                    report(LogFault::Damaged {
                        place: place(),
                        cause,
                    });
                }
            }
        }
    }
    Ok(())
}

pub(super) fn parse(json: &[u8]) -> Result<(LogLine<&RawValue>, ChatRequest)> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }

    let line = serde_json::from_slice::<LogLine<&RawValue>>(json);
    let version = match &line {
        Ok(line) => line.version,
        Err(_) => serde_json::from_slice::<Versioned>(json)?.version,
    };
    ensure!(
        version <= LOG_FORMAT,
        "its format is {version}, which takes a newer intentgate"
    );
    let line = line?;
    let body = Bytes::from(line.request.get().to_owned());
    let request = ChatRequest::parse(&body).map_err(|why| anyhow!(why.message()))?;
    Ok((line, request))
}

fn is_cut_short(json: &[u8]) -> bool {
    json.starts_with(b"{") && serde_json::from_slice::<&RawValue>(json).is_err()
}

//! Takes questions out of the decision log.
//!
//! A line is overwritten with spaces where it stands. So the server can append meanwhile, and a program that
//! follows the file reads nothing twice.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, ErrorKind};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jiff::Timestamp;

use super::modified;
use crate::engine::{LOG_FILE_SPAN, log_file_start, log_files};
use crate::settings::Settings;
use crate::store::{Erasure, Fate, Record};

/// Oldest first.
fn files(settings: &Settings) -> Result<Vec<PathBuf>> {
    match &settings.log.decisions {
        Some(dir) if dir.is_dir() => log_files(dir).with_context(|| dir.display().to_string()),
        _ => Ok(Vec::new()),
    }
}

pub fn survey(settings: &Settings, erasure: &mut Erasure) -> Result<()> {
    for file in files(settings)? {
        rewrite(&file, |line| {
            if let Ok((record, question)) = Record::from_line(line) {
                erasure.note(&record, &question);
            }
            Ok(Fate::Kept)
        })?;
    }
    Ok(())
}

/// Returns how many lines it has changed.
pub fn erase(settings: &Settings, erasure: &mut Erasure) -> Result<usize> {
    let mut changed = 0;
    for file in files(settings)? {
        changed += rewrite(&file, |line| match Record::from_line(line) {
            Ok((record, question)) => Ok(erasure.fate_of(record, &question)?),
            Err(_) if erasure.is_in_damaged_line(&String::from_utf8_lossy(line)) => {
                Ok(Fate::Removed)
            }
            Err(_) => Ok(Fate::Kept),
        })?;
    }
    Ok(changed)
}

/// A file goes whole once its first line has expired. An earlier release let one run on for longer, and such a
/// one loses its expired lines.
pub fn expire(settings: &Settings, cutoff: Timestamp) -> Result<()> {
    for file in files(settings)? {
        let start = log_file_start(&file).unwrap_or(Timestamp::MIN);
        let Some(end) = modified(&file).ok().filter(|_| start < cutoff) else {
            continue;
        };
        if end < cutoff || end.duration_since(start) <= LOG_FILE_SPAN {
            fs::remove_file(&file).with_context(|| file.display().to_string())?;
            continue;
        }
        rewrite(&file, |line| match Record::from_line(line) {
            Ok((record, _)) if record.time < cutoff => Ok(Fate::Removed),
            _ => Ok(Fate::Kept),
        })?;
    }
    Ok(())
}

fn rewrite(path: &Path, mut fate_of: impl FnMut(&[u8]) -> Result<Fate>) -> Result<usize> {
    let mut work = || {
        let file = match File::options().read(true).write(true).open(path) {
            // Rotation deletes the oldest files at any time.
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(0),
            opened => opened?,
        };
        let mut offset = 0;
        let mut changed = 0;
        for line in BufReader::new(&file).split(b'\n') {
            let line = line?;
            let json = line
                .strip_prefix("\u{feff}".as_bytes())
                .unwrap_or(&line)
                .trim_ascii();
            let fate = if json.is_empty() {
                Fate::Kept
            } else {
                fate_of(json)?
            };
            let replacement = match fate {
                Fate::Kept => None,
                Fate::Redacted(shorter) if shorter.len() <= line.len() => {
                    Some(shorter.into_bytes())
                }
                Fate::Redacted(_) | Fate::Removed => Some(Vec::new()),
            };
            if let Some(mut bytes) = replacement {
                bytes.resize(line.len(), b' ');
                file.write_all_at(&bytes, offset)?;
                changed += 1;
            }
            offset += line.len() as u64 + 1;
        }
        if changed > 0 {
            file.sync_all()?;
        }
        anyhow::Ok(changed)
    };
    work().with_context(|| path.display().to_string())
}

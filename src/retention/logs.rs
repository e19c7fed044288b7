//! Erases and expires questions in the decision log.
//!
//! A line is overwritten with spaces in place, so the server can keep appending, and a program that tails the file
//! reads nothing twice.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, ErrorKind};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::modified;
use crate::engine::{LOG_FILE_SPAN, log_file_start, log_files};
use crate::protocol::ChatRequest;
use crate::settings::Settings;
use crate::store::{Erasure, Fate, Record, Store};
use crate::text::Masker;

/// The files of the decision log, including those in any directory that the site used before.
pub fn files(store: &Store, settings: &Settings) -> Result<Vec<PathBuf>> {
    let text_of = |path: &Path| path.canonicalize().map(|path| path.display().to_string());
    // A command can reach PostgreSQL from a host where no server has run.
    if !settings.state.dir.exists() {
        return Ok(Vec::new());
    }
    let state_dir = text_of(&settings.state.dir)?;
    let mut dirs = store.read(|transaction| transaction.log_dirs(&state_dir))?;
    let current = settings
        .log
        .decisions
        .as_deref()
        .and_then(|dir| text_of(dir).ok());
    if let Some(dir) = current.filter(|dir| !dirs.contains(dir)) {
        store.write(|transaction| transaction.add_log_dir(&state_dir, &dir))?;
        dirs.push(dir);
    }
    let mut files = Vec::new();
    for dir in dirs.iter().filter(|dir| Path::new(dir).is_dir()) {
        files.extend(log_files(Path::new(dir)).with_context(|| dir.clone())?);
    }
    Ok(files)
}

/// Masks what a release from before the store has written.
pub fn mask_old_lines(store: &Store, settings: &Settings, own: &[PathBuf]) -> Result<()> {
    for (path, length) in store.read(|transaction| transaction.unmasked_logs())? {
        let file = Path::new(&path).canonicalize().ok();
        if let Some(file) = file.filter(|file| own.contains(file)) {
            rewrite(&file, |line| mask_line(line, &settings.masking))?;
        } else if store.database.is_shared() {
            // The file may be on another replica's disk, so leave it pending.
            continue;
        }
        store.write(|transaction| transaction.set_log_bytes_masked(&path, length))?;
    }
    Ok(())
}

/// Masks one line. It adds no field, so that the result still fits in place.
fn mask_line(line: &[u8], masker: &Arc<Masker>) -> Result<Fate> {
    let Ok((record, question)) = Record::from_line(line) else {
        return Ok(Fate::Kept);
    };
    let texts = |request: &ChatRequest, record: &Record| {
        [
            ("/request/sentence/query", json!(request.query)),
            ("/request/sentence/tokens", json!(request.tokens())),
            ("/history", json!(record.context.history)),
        ]
    };
    let before = texts(question.request(), &record);
    let record = record.masked(masker);
    let after = texts(&record.request(), &record);
    if after == before {
        return Ok(Fate::Kept);
    }
    let mut json: Value = serde_json::from_slice(line)?;
    for (pointer, masked) in after {
        if let Some(field) = json.pointer_mut(pointer) {
            *field = masked;
        }
    }
    Ok(Fate::Redacted(json.to_string()))
}

pub fn survey(files: &[PathBuf], erasure: &mut Erasure) -> Result<()> {
    for file in files {
        rewrite(file, |line| {
            if let Ok((record, question)) = Record::from_line(line) {
                erasure.note(&record, &question);
            }
            Ok(Fate::Kept)
        })?;
    }
    Ok(())
}

/// Returns how many lines it has changed.
pub fn erase(files: &[PathBuf], erasure: &mut Erasure) -> Result<usize> {
    let mut changed = 0;
    for file in files {
        changed += rewrite(file, |line| match Record::from_line(line) {
            Ok((record, question)) => Ok(erasure.fate_of(record, &question)?),
            Err(_) if erasure.is_in_damaged_line(&String::from_utf8_lossy(line)) => {
                Ok(Fate::Removed)
            }
            Err(_) => Ok(Fate::Kept),
        })?;
    }
    Ok(changed)
}

/// Deletes a file once its first line has expired. An earlier release's file can span longer, so it only has its
/// expired lines blanked.
pub fn expire(files: &[PathBuf], cutoff: Timestamp) -> Result<()> {
    for file in files {
        let start = log_file_start(file).unwrap_or(Timestamp::MIN);
        let Some(end) = modified(file).ok().filter(|_| start < cutoff) else {
            continue;
        };
        if end < cutoff || end.duration_since(start) <= LOG_FILE_SPAN {
            fs::remove_file(file).with_context(|| file.display().to_string())?;
            continue;
        }
        rewrite(file, |line| match Record::from_line(line) {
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

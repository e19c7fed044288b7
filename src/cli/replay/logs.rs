//! Streams the lines of decision logs.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::decide::{LogLine, is_log_file};
use crate::protocol::ChatRequest;

/// Far more than a line that the log writes.
const MAX_LINE_BYTES: u64 = 64 << 20;
const MAX_REPORTED: usize = 20;

#[derive(Default, Serialize)]
pub struct Skipped {
    /// Last lines that were cut short, as a crash or a write in progress leaves them.
    pub torn: usize,
    pub damaged: usize,
}

pub fn read(
    paths: &[PathBuf],
    mut each: impl FnMut(LogLine<&RawValue>, &ChatRequest<'_>),
) -> Result<Skipped> {
    let mut skipped = Skipped::default();
    for path in paths {
        for file in files_at(path).with_context(|| path.display().to_string())? {
            read_file(&file, &mut skipped, &mut each)
                .with_context(|| file.display().to_string())?;
        }
    }
    Ok(skipped)
}

fn files_at(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut files = fs::read_dir(path)?
        .map(|entry| Ok(entry?.path()))
        .collect::<Result<Vec<_>>>()?;
    files.retain(|file| is_log_file(file));
    files.sort();
    ensure!(!files.is_empty(), "there is no decisions-*.jsonl here");
    Ok(files)
}

fn read_file(
    path: &Path,
    skipped: &mut Skipped,
    each: &mut impl FnMut(LogLine<&RawValue>, &ChatRequest<'_>),
) -> Result<()> {
    let mut reader = BufReader::new(File::open(path)?);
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
        match parse(json) {
            _ if json.is_empty() => {}
            Ok((line, request)) => each(line, &request),
            Err(_) if is_cut_short(json) && reader.fill_buf()?.is_empty() => {
                skipped.torn += 1;
                eprintln!(
                    "warning: {}:{number}: the last line is torn, and was skipped",
                    path.display()
                );
            }
            Err(cause) => {
                skipped.damaged += 1;
                if skipped.damaged <= MAX_REPORTED {
                    eprintln!(
                        "error: {}:{number}: this is no line of a decision log: {cause}",
                        path.display()
                    );
                }
            }
        }
    }
    Ok(())
}

fn parse(json: &[u8]) -> Result<(LogLine<&RawValue>, ChatRequest<'_>)> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    let line: Result<LogLine<&RawValue>, _> = serde_json::from_slice(json);
    let version = line
        .as_ref()
        .map(|line| line.version)
        .or_else(|_| serde_json::from_slice(json).map(|Versioned { version }| version))?;
    ensure!(
        version <= LogLine::<()>::VERSION,
        "its format is {version}, which takes a newer intentgate"
    );
    let line = line?;
    let request = ChatRequest::parse(line.request.get().as_bytes())?;
    Ok((line, request))
}

fn is_cut_short(json: &[u8]) -> bool {
    json.starts_with(b"{") && serde_json::from_slice::<&RawValue>(json).is_err()
}

//! The decision log as bytes, for a reader that wants few of its lines and so mustn't parse them all.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::ControlFlow;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::{fmt, fs};

use anyhow::{Context, Result};
use jiff::Timestamp;
use memchr::{memchr, memmem, memrchr};

use super::files::is_log_file;
use super::read::{files_at, parse};
use crate::engine::Record;
use crate::question::Question;

/// More than any line that the log writes. A longer one is damage.
const BLOCK_BYTES: u64 = 1 << 20;

/// Where a line starts.
#[derive(Clone, Debug)]
pub struct Position {
    file: String,
    offset: u64,
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.offset)
    }
}

impl FromStr for Position {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let position = text.split_once(':').and_then(|(file, offset)| {
            let is_name = !file.contains('/') && is_log_file(Path::new(file));
            let offset = offset.parse().ok().filter(|_| is_name)?;
            Some(Self {
                file: file.to_owned(),
                offset,
            })
        });
        position.ok_or("expected a place in the decision log")
    }
}

/// Nothing if the line is damaged.
pub fn decision(line: &[u8]) -> Option<(Record, Question)> {
    let (line, request) = parse(line.trim_ascii()).ok()?;
    let question = Question::from(request);
    Some((Record::from_log(line, &question), question))
}

/// Read from the start of the line alone.
pub fn time(line: &[u8]) -> Option<Timestamp> {
    const KEY: &[u8] = b"\"time\":\"";
    let start = memmem::find(line, KEY)? + KEY.len();
    let length = memchr(b'"', &line[start..])?;
    std::str::from_utf8(&line[start..start + length])
        .ok()?
        .parse()
        .ok()
}

pub fn decision_at(dir: &Path, position: &Position) -> Option<(Record, Question)> {
    let mut file = File::open(dir.join(&position.file)).ok()?;
    file.seek(SeekFrom::Start(position.offset)).ok()?;
    let mut line = Vec::new();
    BufReader::new(file.take(BLOCK_BYTES))
        .read_until(b'\n', &mut line)
        .ok()?;
    decision(&line)
}

/// The files that some logs have, each once. A log is a file or a directory.
pub fn files(logs: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    let mut known = foldhash::HashSet::default();
    for log in logs {
        let shown = || log.display().to_string();
        let log = log.canonicalize().with_context(shown)?;
        let found = files_at(&log).with_context(shown)?;
        files.extend(found.into_iter().filter(|file| known.insert(file.clone())));
    }
    Ok(files)
}

/// The files of one log's directory, oldest first. It may have none yet.
pub fn files_in(dir: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(dir)? {
        files.push(entry?.path());
    }
    files.retain(|file| is_log_file(file));
    files.sort();
    Ok(files)
}

/// Passes on a file's lines from the first.
pub fn oldest_first(
    path: &Path,
    mut each: impl FnMut(&[u8]) -> ControlFlow<()>,
) -> io::Result<ControlFlow<()>> {
    let Some(file) = open_unless_gone(path)? else {
        return Ok(ControlFlow::Continue(()));
    };
    let mut reader = BufReader::with_capacity(BLOCK_BYTES as usize, file);
    let mut line = Vec::new();
    while reader
        .by_ref()
        .take(BLOCK_BYTES)
        .read_until(b'\n', &mut line)?
        > 0
    {
        let json = line
            .strip_prefix("\u{feff}".as_bytes())
            .unwrap_or(&line)
            .trim_ascii();
        if !json.is_empty() && each(json).is_break() {
            return Ok(ControlFlow::Break(()));
        }
        line.clear();
    }
    Ok(ControlFlow::Continue(()))
}

/// Passes on a directory's lines from the last, or from the last before `before`. Returns the
/// position of the line at which `each` broke off, if it did.
pub fn newest_first(
    dir: &Path,
    before: Option<&Position>,
    mut each: impl FnMut(&[u8], &Position) -> ControlFlow<()>,
) -> io::Result<Option<Position>> {
    for path in files_in(dir)?.iter().rev() {
        let name = name_of(path);
        if before.is_some_and(|before| name > before.file) {
            continue;
        }
        let Some(file) = open_unless_gone(path)? else {
            continue;
        };
        let mut offset = file.metadata()?.len();
        if let Some(before) = before.filter(|before| before.file == name) {
            offset = offset.min(before.offset);
        }
        let mut position = Position { file: name, offset };
        if read_backwards(&file, &mut position, &mut each)?.is_break() {
            return Ok(Some(position));
        }
    }
    Ok(None)
}

/// The start of the newest files, as far back as each begins after `latest`.
pub fn start_of_files_after(dir: &Path, latest: Timestamp) -> io::Result<Option<Position>> {
    let mut start = None;
    for path in files_in(dir)?.iter().rev() {
        let mut first = None;
        _ = oldest_first(path, |line| {
            first = time(line);
            ControlFlow::Break(())
        })?;
        if first.is_none_or(|first| first <= latest) {
            break;
        }
        start = Some(Position {
            file: name_of(path),
            offset: 0,
        });
    }
    Ok(start)
}

fn name_of(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default();
    name.to_string_lossy().into_owned()
}

/// Moves `position` back a line at a time.
fn read_backwards(
    file: &File,
    position: &mut Position,
    each: &mut impl FnMut(&[u8], &Position) -> ControlFlow<()>,
) -> io::Result<ControlFlow<()>> {
    let mut block = Vec::new();
    while position.offset > 0 {
        let block_start = position.offset.saturating_sub(BLOCK_BYTES);
        block.resize((position.offset - block_start) as usize, 0);
        file.read_exact_at(&mut block, block_start)?;
        let mut rest = block.as_slice();
        while let Some((_, before_last_byte)) = rest.split_last() {
            let start = match memrchr(b'\n', before_last_byte) {
                Some(line_break) => line_break + 1,
                None if block_start == 0 || rest.len() == block.len() => 0,
                // The next block has this line whole.
                None => break,
            };
            position.offset = block_start + start as u64;
            if each(&rest[start..], position).is_break() {
                return Ok(ControlFlow::Break(()));
            }
            rest = &rest[..start];
        }
    }
    Ok(ControlFlow::Continue(()))
}

/// Rotation deletes the oldest files at any time.
fn open_unless_gone(path: &Path) -> io::Result<Option<File>> {
    match File::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        opened => opened.map(Some),
    }
}

//! The decision log's files: their names, their privacy and their rotation.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};

use super::Place;
use crate::monitoring::is_still_at;

const NAME: &str = "decisions-%Y%m%dT%H%M%S%.6fZ.jsonl";
/// No file is written to for longer, so that it can expire whole.
pub const LOG_FILE_SPAN: SignedDuration = SignedDuration::from_hours(24);

/// Whether this is a file that the log wrote. Such names sort oldest first.
pub fn is_log_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with("decisions-") && name.ends_with(".jsonl")
}

/// As its name gives it.
pub fn log_file_start(path: &Path) -> Option<Timestamp> {
    let name = path.file_name()?.to_str()?;
    name.strip_prefix("decisions-")?
        .strip_suffix(".jsonl")?
        .parse()
        .ok()
}

fn is_recent(path: &Path) -> bool {
    log_file_start(path).is_some_and(|start| Timestamp::now().duration_since(start) < LOG_FILE_SPAN)
}

/// Makes a nameless file in the directory, or else in the one that it would be made in.
pub fn probe(dir: &Path) -> io::Result<()> {
    let dir = std::path::absolute(dir)?;
    let nearest = dir.ancestors().find(|path| path.exists());
    tempfile::tempfile_in(nearest.unwrap_or(&dir))?;
    Ok(())
}

pub struct Files {
    place: Place,
    open: Option<(File, PathBuf)>,
}

impl Files {
    pub fn new(place: Place) -> Self {
        Self { place, open: None }
    }

    pub fn prepare(&self) -> io::Result<()> {
        self.create_dir()?;
        probe(&self.place.dir)
    }

    /// The next line starts a new file.
    pub fn close(&mut self) {
        self.open = None;
    }

    /// A write goes into one file, so it should be a small part of one.
    pub fn is_a_full_write(&self, bytes: usize) -> bool {
        bytes as u64 >= self.place.max_file_bytes / 4
    }

    /// Writes all of `lines` or none of it.
    pub fn append(&mut self, lines: &[u8]) -> io::Result<()> {
        let length = lines.len() as u64;
        let open = match self.open.take() {
            Some((file, path))
                if is_still_at(&file, &path)
                    && self.has_room(&file, length)
                    && is_recent(&path) =>
            {
                (file, path)
            }
            _ => self.rotate(length)?,
        };
        let (file, _) = self.open.insert(open);
        let length_before = file.metadata()?.len();
        let written = file.write_all(lines);
        if written.is_err() {
            _ = file.set_len(length_before);
        }
        written
    }

    fn has_room(&self, file: &File, length: u64) -> bool {
        file.metadata().is_ok_and(|about| {
            about.len() == 0 || about.len() + length <= self.place.max_file_bytes
        })
    }

    /// Starts a new file, after deleting the oldest to make room for all of it.
    fn rotate(&self, first_write: u64) -> io::Result<(File, PathBuf)> {
        self.create_dir()?;
        let old = self.list()?;
        let mut total = self.place.max_file_bytes.max(first_write);
        for path in old.iter().rev() {
            total += path.metadata().map_or(0, |about| about.len());
            if total > self.place.max_total_bytes {
                fs::remove_file(path)?;
            }
        }
        // Names must go on rising even if the clock has been put back.
        let newest = old.iter().filter_map(|path| log_file_start(path)).max();
        let after_newest =
            newest.and_then(|time| time.checked_add(SignedDuration::from_micros(1)).ok());
        let time = Timestamp::now().max(after_newest.unwrap_or_default());
        let path = self.place.dir.join(time.strftime(NAME).to_string());
        let file = OpenOptions::new()
            .append(true)
            .create_new(true)
            .mode(0o600)
            .open(&path)?;
        Ok((file, path))
    }

    /// Oldest first.
    fn list(&self) -> io::Result<Vec<PathBuf>> {
        let mut paths: Vec<_> = fs::read_dir(&self.place.dir)?
            .flatten()
            .map(|entry| entry.path())
            .collect();
        paths.retain(|path| is_log_file(path));
        paths.sort();
        Ok(paths)
    }

    fn create_dir(&self) -> io::Result<()> {
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&self.place.dir)
    }
}

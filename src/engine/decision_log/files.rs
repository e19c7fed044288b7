//! The decision log's files: their names, their privacy and their rotation.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::Path;

use super::Place;

/// Whether this is a file that the log wrote. Such names sort oldest first.
pub fn is_log_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with("decisions-") && name.ends_with(".jsonl")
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
    open: Option<File>,
}

impl Files {
    pub fn new(place: Place) -> Self {
        Self { place, open: None }
    }

    pub fn prepare(&self) -> io::Result<()> {
        self.create_dir()?;
        probe(&self.place.dir)
    }

    /// A write goes into one file, so it should be a small part of one.
    pub fn is_a_full_write(&self, bytes: usize) -> bool {
        bytes as u64 >= self.place.max_file_bytes / 4
    }

    /// Writes all of `lines` or none of it.
    pub fn append(&mut self, lines: &[u8]) -> io::Result<()> {
        let length = lines.len() as u64;
        let file = match self.open.take() {
            Some(file) if self.has_room(&file, length) => file,
            _ => self.rotate(length)?,
        };
        let file = self.open.insert(file);
        let length_before = file.metadata()?.len();
        let written = file.write_all(lines);
        if written.is_err() {
            _ = file.set_len(length_before);
        }
        written
    }

    fn has_room(&self, file: &File, length: u64) -> bool {
        let Ok(about) = file.metadata() else {
            return false;
        };
        let is_deleted = about.nlink() == 0;
        let fits = about.len() == 0 || about.len() + length <= self.place.max_file_bytes;
        !is_deleted && fits
    }

    /// Starts a new file, after deleting the oldest to make room for all of it.
    fn rotate(&self, first_write: u64) -> io::Result<File> {
        self.create_dir()?;
        let entries = fs::read_dir(&self.place.dir)?.flatten();
        let mut old: Vec<_> = entries.map(|entry| entry.path()).collect();
        old.retain(|path| is_log_file(path));
        old.sort();
        let mut total = self.place.max_file_bytes.max(first_write);
        for path in old.iter().rev() {
            total += path.metadata().map_or(0, |about| about.len());
            if total > self.place.max_total_bytes {
                fs::remove_file(path)?;
            }
        }
        let time = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%S%.6fZ");
        let path = self.place.dir.join(format!("decisions-{time}.jsonl"));
        OpenOptions::new()
            .append(true)
            .create_new(true)
            .mode(0o600)
            .open(path)
    }

    fn create_dir(&self) -> io::Result<()> {
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&self.place.dir)
    }
}

//! Reads the rules directories into memory at one go, so that all later work sees one state.

mod layout;
mod read;

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use include_dir::{Dir, DirEntry, include_dir};
use walkdir::WalkDir;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

pub use self::layout::Role;
pub use self::read::{TextReader, read_source};
use crate::bounds::Heartbeat;
use crate::diagnostics::{Diagnostic, Diagnostics, codes, messages};

/// The rules that are built into the binary.
static SHIPPED: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/rules");

const MAX_TOTAL_BYTES: usize = 128 << 20;
/// Files and folders in one directory. It stops a scan of what was never a rules directory.
const MAX_ENTRIES: usize = 10_000;

#[derive(Debug)]
pub struct File {
    /// Which of the directories it is in.
    pub layer: usize,
    /// Within that directory.
    pub name: String,
    /// As shown to the operator.
    pub path: String,
    pub role: Role,
    pub bytes: Bytes,
    pub hash: u64,
}

/// The name and content of each file of the shipped rules.
pub fn shipped_files() -> Vec<(String, &'static [u8])> {
    let mut files = Vec::new();
    let mut entries: Vec<_> = SHIPPED.entries().iter().collect();
    while let Some(entry) = entries.pop() {
        let name = entry.path().to_string_lossy().into_owned();
        if layout::is_litter(&name) {
            continue;
        }
        match entry {
            DirEntry::Dir(dir) => entries.extend(dir.entries()),
            DirEntry::File(file) => files.push((name, file.contents())),
        }
    }
    files.sort();
    files
}

/// The files that load, in load order, and what was amiss in finding them.
#[derive(Debug, Default)]
pub struct Snapshot {
    pub all: Vec<File>,
    pub layers: usize,
    pub diagnostics: Diagnostics,
    total_bytes: usize,
}

impl Snapshot {
    /// Reads these directories, or with none the shipped rules.
    pub fn take(dirs: &[PathBuf], heartbeat: &Heartbeat) -> Self {
        let mut snapshot = Self {
            layers: dirs.len().max(1),
            ..Self::default()
        };
        if dirs.is_empty() {
            snapshot.add_shipped();
        }
        for (layer, dir) in dirs.iter().enumerate() {
            if let Err(error) = snapshot.add_directory(layer, dir, heartbeat) {
                snapshot.diagnostics.push(error);
            }
        }
        snapshot.all.sort_by(|a, b| {
            let by_layer = a.layer.cmp(&b.layer);
            by_layer.then_with(|| layout::name_order(&a.name, &b.name))
        });
        if snapshot.diagnostics.errors() == 0 && snapshot.files(Role::Rule).next().is_none() {
            let error = Diagnostic::in_file(
                codes::NO_RULE_FILE,
                &Self::describe(dirs),
                messages::no_rule_file(),
            );
            snapshot
                .diagnostics
                .push(error.help(messages::add_a_rule_file()));
        }
        snapshot
    }

    /// Words for some directories, to stand where a diagnostic names its file.
    pub fn describe(dirs: &[PathBuf]) -> String {
        let shown: Vec<_> = dirs.iter().map(|dir| dir.display().to_string()).collect();
        shown.join(", ")
    }

    pub fn files(&self, role: Role) -> impl Iterator<Item = &File> {
        self.all.iter().filter(move |file| file.role == role)
    }

    pub fn revision(&self) -> String {
        format!("{:012x}", self.hasher().digest() >> 16)
    }

    /// Differs between two snapshots unless loading them would go alike.
    pub fn fingerprint(&self) -> u64 {
        let mut hasher = self.hasher();
        hasher.update(self.diagnostics.to_string().as_bytes());
        hasher.digest()
    }

    /// Covers the files' places, names and contents. Revisions in `state.dir` are known by it, so
    /// it must never change.
    fn hasher(&self) -> Xxh3 {
        let mut hasher = Xxh3::new();
        for file in &self.all {
            hasher.update(format!("{}/{}\0{:x}\0", file.layer, file.name, file.hash).as_bytes());
        }
        hasher
    }

    fn add_shipped(&mut self) {
        for (name, bytes) in shipped_files() {
            let path = format!("(built in)/{name}");
            if let Ok(Some(role)) = layout::classify(&name, &path) {
                self.add(0, name, path, role, bytes.into());
            }
        }
    }

    fn add_directory(
        &mut self,
        layer: usize,
        dir: &Path,
        heartbeat: &Heartbeat,
    ) -> Result<(), Diagnostic> {
        let shown = dir.display().to_string();
        fs::read_dir(dir).map_err(|error| Diagnostic::unreadable(&shown, &error))?;
        let walk = WalkDir::new(dir)
            .min_depth(1)
            .follow_links(true)
            .sort_by_file_name();
        let entries = walk
            .into_iter()
            .filter_entry(|entry| !layout::is_litter(&name_within(dir, entry.path())));
        for (count, entry) in (1..).zip(entries) {
            heartbeat.beat();
            let added = match entry {
                Ok(entry) => self.add_entry(layer, dir, &entry),
                Err(error) => report_unless_harmless(layer, dir, &error),
            };
            if let Err(fault) = added {
                self.diagnostics.push(fault);
            }
            if count > MAX_ENTRIES || self.total_bytes > MAX_TOTAL_BYTES {
                let message = messages::directory_too_large(MAX_ENTRIES, MAX_TOTAL_BYTES >> 20);
                let error = Diagnostic::in_file(codes::TOO_LARGE, &shown, message);
                // Nothing will be loaded, and the next scan would hold as much again.
                self.all.clear();
                return Err(error.help(messages::name_a_rules_directory()));
            }
        }
        Ok(())
    }

    fn add_entry(
        &mut self,
        layer: usize,
        dir: &Path,
        entry: &walkdir::DirEntry,
    ) -> Result<(), Diagnostic> {
        if entry.file_type().is_dir() {
            return Ok(());
        }
        let name = name_within(dir, entry.path());
        let shown = entry.path().display().to_string();
        let Some(role) = layout::classify(&name, &shown)? else {
            return Ok(());
        };
        if !is_read(role, layer) {
            return Ok(());
        }
        if !entry.file_type().is_file() {
            let cause = io::Error::other("it is not a regular file");
            return Err(Diagnostic::unreadable(&shown, &cause));
        }
        let bytes = read::read_limited(entry.path(), &shown)?;
        self.add(layer, name, shown, role, bytes.into());
        Ok(())
    }

    fn add(&mut self, layer: usize, name: String, path: String, role: Role, bytes: Bytes) {
        self.total_bytes += bytes.len();
        self.all.push(File {
            layer,
            name,
            path,
            role,
            hash: xxh3_64(&bytes),
            bytes,
        });
    }
}

/// Only the first directory's tests run.
fn is_read(role: Role, layer: usize) -> bool {
    role != Role::Test || layer == 0
}

fn name_within(dir: &Path, path: &Path) -> String {
    let name = path.strip_prefix(dir).unwrap_or(path);
    name.to_string_lossy().into_owned()
}

/// An entry that can't be read is an error only if something that loads could be missed.
fn report_unless_harmless(
    layer: usize,
    dir: &Path,
    error: &walkdir::Error,
) -> Result<(), Diagnostic> {
    let path = error.path().unwrap_or(dir);
    let name = name_within(dir, path);
    let shown = path.display().to_string();
    let role = layout::classify(&name, &shown);
    let is_needed = match role {
        Ok(Some(role)) => is_read(role, layer),
        _ => layout::is_needed_folder(&name),
    };
    if !is_needed {
        return role.map(|_| ());
    }
    let looped = io::Error::other("it links to itself");
    Err(Diagnostic::unreadable(
        &shown,
        error.io_error().unwrap_or(&looped),
    ))
}

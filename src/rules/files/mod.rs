//! Reads the rules directories into memory at one go, so that all later work sees one state.

mod copies;
mod edited;
mod layout;
mod read;
mod tolerated;

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use include_dir::{Dir, DirEntry, include_dir};
use walkdir::WalkDir;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

pub use self::layout::{AUDITS, Role};
pub use self::read::{TextReader, read_source};
pub use self::tolerated::Tolerated;
use crate::bounds::Heartbeat;
use crate::diagnostics::{Diagnostic, Diagnostics, codes, messages};

/// The rules that are built into the binary.
static SHIPPED: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/rules");

/// Stands for those rules in a list of directories.
pub const SHIPPED_DIR: &str = ":shipped";

const MAX_TOTAL_BYTES: usize = 128 << 20;
/// Files and folders in one directory. It stops a scan of what was never a rules directory.
const MAX_ENTRIES: usize = 10_000;

/// While a directory is being rewritten, this folder in it has all the files that it will have, and
/// is read in its place. So a reader sees the old files or the new, even after a crash.
pub const JOURNAL: &str = ".intentgate-writing";

#[derive(Clone, Debug)]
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

pub fn is_shipped_dir(dir: &Path) -> bool {
    dir.as_os_str() == SHIPPED_DIR
}

/// The name and content of each file of the shipped rules.
fn shipped_files() -> Vec<(String, &'static [u8])> {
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
    /// Whether some file that should load could not be read.
    pub is_partial: bool,
    pub(super) tolerated: Tolerated,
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
            snapshot.add_shipped(0);
        }
        for (layer, dir) in dirs.iter().enumerate() {
            if is_shipped_dir(dir) {
                snapshot.add_shipped(layer);
                continue;
            }
            let mut dir = dir.clone();
            if dir.join(JOURNAL).is_dir() {
                let warning = Diagnostic::in_file(
                    codes::UNFINISHED_WRITE,
                    &dir.display().to_string(),
                    messages::unfinished_write(JOURNAL),
                );
                snapshot
                    .diagnostics
                    .push(warning.help(messages::finish_the_write()).warning());
                dir.push(JOURNAL);
            }
            if let Err(error) = snapshot.add_directory(layer, &dir, heartbeat) {
                snapshot.diagnostics.push(error);
            }
        }
        snapshot.finish(dirs);
        snapshot
    }

    /// Puts the files in load order, and checks them as a set.
    fn finish(&mut self, dirs: &[PathBuf]) {
        self.all.sort_by(|a, b| {
            let by_layer = a.layer.cmp(&b.layer);
            by_layer.then_with(|| layout::name_order(&a.name, &b.name))
        });
        self.is_partial = self.diagnostics.errors() > 0;
        copies::warn_of_copies(&self.all, &mut self.diagnostics);
        if !self.is_partial && self.files(Role::Rule).next().is_none() {
            let error = Diagnostic::in_file(
                codes::NO_RULE_FILE,
                &Self::describe(dirs),
                messages::no_rule_file(),
            );
            self.diagnostics
                .push(error.help(messages::add_a_rule_file()));
        }
    }

    /// The files that are really in one directory, whether or not it has a [`JOURNAL`].
    pub fn files_in(dir: &Path) -> Result<Vec<File>, Diagnostic> {
        let mut snapshot = Self::default();
        snapshot.add_directory(0, dir, &Heartbeat::default())?;
        Ok(snapshot.all)
    }

    /// Words for some directories, to stand where a diagnostic names its file.
    pub fn describe(dirs: &[PathBuf]) -> String {
        let shown: Vec<_> = dirs.iter().map(|dir| dir.display().to_string()).collect();
        shown.join(", ")
    }

    pub fn files(&self, role: Role) -> impl Iterator<Item = &File> {
        self.all.iter().filter(move |file| file.role == role)
    }

    pub fn layer(&self, layer: usize) -> impl Iterator<Item = &File> {
        self.all.iter().filter(move |file| file.layer == layer)
    }

    pub fn find(&self, layer: usize, name: &str) -> Option<&File> {
        self.layer(layer).find(|file| file.name == name)
    }

    /// What a snapshot would be if the first directory held what that of `other` does.
    pub fn with_first_layer_of(&self, other: &Self) -> Self {
        let later_layers = self.all.iter().filter(|file| file.layer > 0);
        Self {
            all: other.layer(0).chain(later_layers).cloned().collect(),
            layers: self.layers,
            ..Self::default()
        }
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

    fn add_shipped(&mut self, layer: usize) {
        for (name, bytes) in shipped_files() {
            let path = format!("(built in)/{name}");
            if let Ok(Some(role)) = layout::classify(&name, &path) {
                self.add(layer, name, path, role, bytes.into());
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
        let read = if entry.file_type().is_file() {
            read::read_limited(entry.path(), &shown)
        } else {
            Err(Diagnostic::unreadable(
                &shown,
                &io::Error::other("it is not a regular file"),
            ))
        };
        match read {
            Ok(bytes) => self.add(layer, name, shown, role, bytes.into()),
            Err(fault) => {
                let file = File {
                    layer,
                    name,
                    path: shown,
                    role,
                    bytes: Bytes::new(),
                    hash: 0,
                };
                self.tolerated
                    .report(&file, &fault.into(), &mut self.diagnostics);
            }
        }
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
        Ok(Some(role)) => !layout::was_once_ignored(role, layer, &name),
        _ => layout::is_needed_folder(&name),
    };
    if !is_needed && !matches!(role, Ok(Some(_))) {
        return role.map(|_| ());
    }
    let looped = io::Error::other("it links to itself");
    Err(Diagnostic::unreadable(&shown, error.io_error().unwrap_or(&looped)).warning_if(!is_needed))
}

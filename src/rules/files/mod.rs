//! Reads the rules directories into an in-memory [`Snapshot`], so that all later steps see one consistent state.

mod copies;
mod layout;
mod read;

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use foldhash::HashSet;
use include_dir::{Dir, DirEntry, include_dir};
use walkdir::WalkDir;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

pub use self::layout::{Role, role_of};
pub use self::read::{TextReader, read_source};
use super::examples::StoredMark;
use crate::bounds::Heartbeat;
use crate::diagnostics::{Diagnostic, Diagnostics, codes, messages};

/// The rules that are built into the binary.
static SHIPPED: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/rules");

/// The placeholder for the shipped rules in a list of directories.
pub const SHIPPED_DIR: &str = ":shipped";
/// The directory shown in the path of a shipped file.
const BUILT_IN_DIR: &str = "(built in)";

const MAX_TOTAL_BYTES: usize = 128 << 20;
/// The most files and folders in one rules directory. This stops the scan if the setting names the wrong directory.
const MAX_ENTRIES: usize = 10_000;

/// The layer of the files that analysts have published, which are in no directory.
pub const PUBLISHED: usize = usize::MAX;
/// The directory shown in the path of a published file.
pub const PUBLISHED_DIR: &str = "(published)";
/// The rule file that gives a marked question its type. The analysts' rules run right after it.
const EXAMPLES_RULE: &str = "05-examples.rule";

#[derive(Clone, Debug)]
pub struct File {
    /// The index of the file's rules directory, or [`PUBLISHED`].
    pub layer: usize,
    /// The path relative to that directory.
    pub name: String,
    /// The path shown to the operator.
    pub path: String,
    pub role: Role,
    pub bytes: Bytes,
    pub hash: u64,
}

impl File {
    /// The `NAME` in `list.NAME`, if this file is a list.
    pub fn list_name(&self) -> String {
        let stem = Path::new(&self.name).file_stem().unwrap_or_default();
        stem.to_string_lossy().to_lowercase()
    }

    pub fn is_as_shipped(&self) -> bool {
        SHIPPED
            .get_file(&self.name)
            .is_some_and(|shipped| shipped.contents() == self.bytes)
    }

    /// Whether the file is the site's own: in the first directory, or published by an analyst.
    pub fn is_own(&self) -> bool {
        self.layer == 0 || self.layer == PUBLISHED
    }
}

pub fn is_shipped_dir(dir: &Path) -> bool {
    dir.as_os_str() == SHIPPED_DIR
}

/// The path for this file name: the flattened one (`lists__why.txt`) if that exists, or else the nested one.
pub fn path_in(dir: &Path, name: &str) -> PathBuf {
    let flat = dir.join(name.replacen('/', layout::FLAT_SEPARATOR, 1));
    if flat.exists() { flat } else { dir.join(name) }
}

/// The name and content of each file of the shipped rules.
fn shipped_files() -> Vec<(String, &'static [u8])> {
    let mut files = Vec::new();
    let mut entries: Vec<_> = SHIPPED.entries().iter().collect();
    while let Some(entry) = entries.pop() {
        let name = entry.path().to_string_lossy().into_owned();
        if layout::is_hidden_or_temporary(&name) {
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

/// The files to load, in load order, and the diagnostics from finding them.
#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    pub all: Vec<File>,
    pub marks: Vec<StoredMark>,
    pub diagnostics: Diagnostics,
    total_bytes: usize,
}

impl Snapshot {
    /// Reads these directories, or the shipped rules if `dirs` is empty.
    pub fn take(dirs: &[PathBuf], heartbeat: &Heartbeat) -> Self {
        let mut snapshot = Self::default();
        if dirs.is_empty() {
            snapshot.add_shipped(0);
        }
        for (layer, dir) in dirs.iter().enumerate() {
            if is_shipped_dir(dir) {
                snapshot.add_shipped(layer);
            } else if let Err(error) = snapshot.add_directory(layer, dir, heartbeat) {
                snapshot.diagnostics.push(error);
            }
        }
        snapshot.sort();
        copies::leave_out_copies(&mut snapshot.all, &mut snapshot.diagnostics);
        snapshot
    }

    /// Builds a snapshot from each file's layer, name and content, without I/O. `dirs` is only for displayed paths.
    pub fn assemble(
        dirs: &[PathBuf],
        files: impl IntoIterator<Item = (usize, String, Bytes)>,
        marks: Vec<StoredMark>,
    ) -> Self {
        let mut snapshot = Self {
            marks,
            ..Self::default()
        };
        for (layer, name, bytes) in files {
            let dir = match dirs.get(layer) {
                Some(dir) if !is_shipped_dir(dir) => dir,
                _ if layer == PUBLISHED => Path::new(PUBLISHED_DIR),
                _ => Path::new(BUILT_IN_DIR),
            };
            let path = dir.join(&name).display().to_string();
            if let Some(role) = role_of(&name) {
                snapshot.add(layer, name, path, role, bytes);
            }
        }
        snapshot.sort();
        snapshot
    }

    /// Sorts into load order. Published files come first, so that an analyst's name for a subject takes precedence.
    fn sort(&mut self) {
        self.all.sort_by(|a, b| {
            let rank = |file: &File| (file.layer != PUBLISHED, file.layer);
            let by_layer = rank(a).cmp(&rank(b));
            by_layer.then_with(|| layout::name_order(&a.name, &b.name))
        });
    }

    /// The rule files outside `after/`, in the order that they run.
    pub fn rule_files(&self) -> Vec<&File> {
        let (published, mut files): (Vec<_>, Vec<_>) = self
            .files(Role::Rule)
            .partition(|file| file.layer == PUBLISHED);
        let examples_rule = files
            .iter()
            .position(|file| file.name.ends_with(EXAMPLES_RULE));
        let at = examples_rule.map_or(files.len(), |position| position + 1);
        files.splice(at..at, published);
        files
    }

    /// The files in `after/`, in the order that they run. The first directory's run last, so that operators can
    /// override everything else. A file shadows one of the same name in a later directory.
    pub fn after_files(&self) -> Vec<&File> {
        let mut names = HashSet::default();
        let mut files: Vec<_> = self.files(Role::After).collect();
        files.retain(|file| file.layer == PUBLISHED || names.insert(&file.name));
        files.sort_by_key(|file| (file.is_own(), std::cmp::Reverse(file.layer)));
        files
    }

    /// The directories as text, for a diagnostic that concerns no single file.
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

    /// A hash that is equal for two snapshots only if they would load with the same result.
    pub fn fingerprint(&self) -> u64 {
        let mut hasher = self.hasher();
        hasher.update(self.diagnostics.to_string().as_bytes());
        hasher.digest()
    }

    /// Covers the files' places, names and contents, and the marks.
    fn hasher(&self) -> Xxh3 {
        let mut hasher = Xxh3::new();
        for file in &self.all {
            hasher.update(format!("{}/{}\0{:x}\0", file.layer, file.name, file.hash).as_bytes());
        }
        for mark in &self.marks {
            hasher.update(&mark.hash.to_be_bytes());
        }
        hasher
    }

    fn add_shipped(&mut self, layer: usize) {
        for (name, bytes) in shipped_files() {
            let path = format!("{BUILT_IN_DIR}/{name}");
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
            .filter_entry(|entry| !layout::is_hidden_or_temporary(&name_within(dir, entry.path())));
        for (count, entry) in (1..).zip(entries) {
            heartbeat.beat();
            let added = match entry {
                Ok(entry) => self.add_entry(layer, dir, &entry),
                Err(error) => report_unless_harmless(dir, &error),
            };
            if let Err(fault) = added {
                self.diagnostics.push(fault);
            }
            if count > MAX_ENTRIES || self.total_bytes > MAX_TOTAL_BYTES {
                let message = messages::directory_too_large(MAX_ENTRIES, MAX_TOTAL_BYTES >> 20);
                let error = Diagnostic::in_file(codes::TOO_LARGE, &shown, message);
                // The load fails anyway, so free the memory before the next scan takes as much again.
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
        let name = layout::unflattened(name_within(dir, entry.path()));
        let shown = entry.path().display().to_string();
        let Some(role) = layout::classify(&name, &shown)? else {
            return Ok(());
        };
        if !entry.file_type().is_file() {
            let cause = io::Error::other("it is not a regular file");
            return Err(Diagnostic::unreadable(&shown, &cause));
        }
        let nested = dir.join(&name);
        if nested != entry.path() && nested.exists() {
            let message = messages::same_file_twice(nested.display().to_string());
            return Err(Diagnostic::in_file(codes::UNREADABLE, &shown, message)
                .help(messages::keep_one_of_them()));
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

fn name_within(dir: &Path, path: &Path) -> String {
    let name = path.strip_prefix(dir).unwrap_or(path);
    name.to_string_lossy().into_owned()
}

/// An unreadable entry is an error only if it is, or could contain, a file that should load.
fn report_unless_harmless(dir: &Path, error: &walkdir::Error) -> Result<(), Diagnostic> {
    let path = error.path().unwrap_or(dir);
    let name = name_within(dir, path);
    let shown = path.display().to_string();
    if !layout::is_needed_folder(&name) && layout::classify(&name, &shown)?.is_none() {
        return Ok(());
    }
    let looped = io::Error::other("it links to itself");
    let cause = error.io_error().unwrap_or(&looped);
    Err(Diagnostic::unreadable(&shown, cause))
}

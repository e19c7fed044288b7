//! Reads the rules directories into memory at one go, so that all later work sees one state.

mod layout;

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use bytes::Bytes;
use include_dir::{Dir, DirEntry, include_dir};
use walkdir::WalkDir;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

pub use self::layout::Role;
use super::codes;
use crate::template::{Diagnostic, Diagnostics, Source};
use crate::text::{self, NotText};

/// The rules that are built into the binary.
static SHIPPED: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/rules");

const MAX_FILE_BYTES: u64 = 16 << 20;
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
    hash: u64,
}

impl File {
    /// The text of a rule, a list or the prompt.
    pub fn source(&self, diagnostics: &mut Diagnostics) -> Option<Source> {
        let source =
            decode(&self.path, &self.bytes).and_then(|source| match source.text.as_str() {
                "" => Err(empty(&self.path)),
                _ => Ok(source),
            });
        source.map_err(|error| diagnostics.push(error)).ok()
    }
}

/// The name and content of each file of the shipped rules.
pub fn shipped_files() -> Vec<(String, &'static [u8])> {
    let mut files = Vec::new();
    let mut entries: Vec<_> = SHIPPED.entries().iter().collect();
    while let Some(entry) = entries.pop() {
        let name = entry.path().to_string_lossy().into_owned();
        match entry {
            _ if layout::is_litter(&name) => {}
            DirEntry::Dir(dir) => entries.extend(dir.entries()),
            DirEntry::File(file) => files.push((name, file.contents())),
        }
    }
    files.sort();
    files
}

/// Reads one template that is named on the command line.
pub fn read_source(path: &Path) -> Result<Source, Diagnostic> {
    let shown = path.display().to_string();
    decode(&shown, &read_limited(path, &shown)?)
}

fn decode(path: &str, bytes: &[u8]) -> Result<Source, Diagnostic> {
    text::read(bytes)
        .map(|text| Source::new(path, text))
        .map_err(|error| unreadable(path, &error))
}

pub fn empty(path: &str) -> Diagnostic {
    Diagnostic::in_file(
        codes::EMPTY_FILE,
        path,
        "this file is empty, as a half-finished save leaves it",
    )
    .help("save it again, or delete it")
}

pub fn unreadable(path: &str, error: &io::Error) -> Diagnostic {
    match NotText::behind(error) {
        Some(cause) => Diagnostic::in_file(codes::NOT_TEXT, path, cause.to_string())
            .on_line(cause.line)
            .help("save the file as UTF-8; from Excel, save a table as \"CSV UTF-8\" or as xlsx"),
        None => Diagnostic::in_file(
            codes::UNREADABLE,
            path,
            format!("this can't be read: {error}"),
        )
        .help("check that it exists, and that intentgate's user may read it"),
    }
}

fn read_limited(path: &Path, shown: &str) -> Result<Vec<u8>, Diagnostic> {
    let mut bytes = Vec::new();
    let size = fs::File::open(path).and_then(|file| match file.metadata()?.len() {
        size if size > MAX_FILE_BYTES => Ok(size),
        size => {
            bytes.reserve(size as usize);
            file.take(MAX_FILE_BYTES + 1)
                .read_to_end(&mut bytes)
                .map(|read| read as u64)
        }
    });
    if size.map_err(|error| unreadable(shown, &error))? > MAX_FILE_BYTES {
        let message = format!("this file is larger than {} MiB", MAX_FILE_BYTES >> 20);
        return Err(
            Diagnostic::in_file(codes::TOO_LARGE, shown, message).help("split it, or take it out")
        );
    }
    Ok(bytes)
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
    pub fn take(dirs: &[PathBuf]) -> Self {
        let mut snapshot = Self {
            layers: dirs.len().max(1),
            ..Self::default()
        };
        if dirs.is_empty() {
            for (name, bytes) in shipped_files() {
                let path = format!("(built in)/{name}");
                if let Ok(Some(role)) = layout::classify(&name, &path) {
                    snapshot.add(0, &name, path, role, bytes.into());
                }
            }
        }
        for (layer, dir) in dirs.iter().enumerate() {
            if let Err(error) = snapshot.add_directory(layer, dir) {
                snapshot.diagnostics.push(error);
            }
        }
        snapshot.all.sort_by(|a, b| {
            a.layer
                .cmp(&b.layer)
                .then_with(|| layout::name_order(&a.name, &b.name))
        });
        if snapshot.diagnostics.errors() == 0 && snapshot.files(Role::Rule).next().is_none() {
            let shown: Vec<_> = dirs.iter().map(|dir| dir.display().to_string()).collect();
            let error = Diagnostic::in_file(
                codes::NO_RULE_FILE,
                &shown.join(", "),
                "there is no .rule file",
            );
            snapshot
                .diagnostics
                .push(error.help("add one; `intentgate init DIR` writes the shipped rules"));
        }
        snapshot
    }

    pub fn files(&self, role: Role) -> impl Iterator<Item = &File> {
        self.all.iter().filter(move |file| file.role == role)
    }

    pub fn revision(&self) -> String {
        format!("{:012x}", hash_of(&self.all) >> 16)
    }

    /// Differs between two snapshots unless loading them would go alike.
    pub fn fingerprint(&self) -> (u64, u64) {
        (
            hash_of(&self.all),
            xxh3_64(self.diagnostics.to_string().as_bytes()),
        )
    }

    fn add_directory(&mut self, layer: usize, dir: &Path) -> Result<(), Diagnostic> {
        let shown = dir.display().to_string();
        fs::read_dir(dir).map_err(|error| unreadable(&shown, &error))?;
        let relative = |path: &Path| {
            path.strip_prefix(dir)
                .unwrap_or(path)
                .to_string_lossy()
                .into_owned()
        };
        let entries = WalkDir::new(dir)
            .min_depth(1)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter();
        for (count, entry) in entries
            .filter_entry(|entry| !layout::is_litter(&relative(entry.path())))
            .enumerate()
        {
            if count == MAX_ENTRIES || self.total_bytes > MAX_TOTAL_BYTES {
                let message = format!(
                    "this holds more than {MAX_ENTRIES} files or {} MiB",
                    MAX_TOTAL_BYTES >> 20
                );
                return Err(Diagnostic::in_file(codes::TOO_LARGE, &shown, message)
                    .help("name a directory that has only rules"));
            }
            let path = entry
                .as_ref()
                .map_or_else(|error| error.path().unwrap_or(dir), |entry| entry.path());
            let (name, shown) = (relative(path), path.display().to_string());
            let added = match (&entry, layout::classify(&name, &shown)) {
                (Ok(entry), _) if entry.file_type().is_dir() => Ok(()),
                (_, Ok(Some(Role::Test))) if layer > 0 => Ok(()),
                (Ok(entry), Ok(Some(role))) if entry.file_type().is_file() => {
                    read_limited(path, &shown)
                        .map(|bytes| self.add(layer, &name, shown, role, bytes.into()))
                }
                (Ok(_), Ok(Some(_))) => Err(unreadable(
                    &shown,
                    &io::Error::other("it is not a regular file"),
                )),
                (Err(error), class)
                    if matches!(class, Ok(Some(_))) || layout::is_needed_folder(&name) =>
                {
                    Err(unreadable(
                        &shown,
                        error
                            .io_error()
                            .unwrap_or(&io::Error::other("it links to itself")),
                    ))
                }
                (_, class) => class.map(|_| ()),
            };
            added.unwrap_or_else(|fault| self.diagnostics.push(fault));
        }
        Ok(())
    }

    fn add(&mut self, layer: usize, name: &str, path: String, role: Role, bytes: Bytes) {
        self.total_bytes += bytes.len();
        self.all.push(File {
            layer,
            name: name.to_owned(),
            path,
            role,
            hash: xxh3_64(&bytes),
            bytes,
        });
    }
}

/// Covers the files' places, names and contents.
pub fn hash_of<'f>(files: impl IntoIterator<Item = &'f File>) -> u64 {
    let mut hasher = Xxh3::new();
    for file in files {
        hasher.update(format!("{}/{}\0{:x}\0", file.layer, file.name, file.hash).as_bytes());
    }
    hasher.digest()
}

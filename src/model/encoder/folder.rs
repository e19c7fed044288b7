//! A model folder: a network's three files, and `model.json` with the format and their checksums.
//!
//! The top level has the Chinese network. From format 2, a subfolder may have an English one in the same layout.

use std::collections::BTreeMap;
use std::fs::{self, File, Permissions};
use std::io::{Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

const FORMAT: u32 = 2;
pub const ENGLISH: &str = "english";
const MANIFEST: &str = "model.json";
pub const GRAPH: &str = "encoder.onnx";
pub const WEIGHTS: &str = "weights.data";
pub const TOKENIZER: &str = "tokenizer.json";
const MAX_FILE_BYTES: u64 = 256 << 20;

pub struct Files {
    pub graph: Vec<u8>,
    pub weights: Vec<u8>,
    pub tokenizer: Vec<u8>,
}

#[derive(Serialize, Deserialize)]
struct Manifest {
    format: u32,
    #[serde(default)]
    base: String,
    /// Whether there is a network in [`ENGLISH`].
    #[serde(default)]
    english: bool,
    /// Each file's checksum, by name.
    #[serde(default)]
    xxh3: BTreeMap<String, String>,
}

/// The default model folder: beside the package's files if installed from a package, or else in the user's data home.
pub fn default_dir() -> Option<PathBuf> {
    let of_the_package = || {
        let program = std::env::current_exe().ok()?;
        Some(program.parent()?.parent()?.join("share/intentgate")).filter(|dir| dir.is_dir())
    };
    let of_the_user = || {
        let named = std::env::var_os("XDG_DATA_HOME").map(PathBuf::from);
        let data_home = named.filter(|dir| dir.is_absolute());
        let data_home = data_home.or_else(|| Some(std::env::home_dir()?.join(".local/share")))?;
        Some(data_home.join("intentgate"))
    };
    Some(of_the_package().or_else(of_the_user)?.join("model"))
}

/// The manifest is written last, so an unfinished install doesn't count.
pub fn is_installed(dir: &Path) -> bool {
    dir.join(MANIFEST).exists()
}

pub fn english_dir(dir: &Path) -> Result<Option<PathBuf>> {
    Ok(read_manifest(dir)?.english.then(|| dir.join(ENGLISH)))
}

fn read_manifest(dir: &Path) -> Result<Manifest> {
    let manifest: Manifest =
        serde_json::from_slice(&read_file(dir, MANIFEST)?).context(MANIFEST)?;
    let format = manifest.format;
    ensure!(
        format <= FORMAT,
        "its format is {format}, which takes a newer intentgate"
    );
    Ok(manifest)
}

pub fn read(dir: &Path) -> Result<Files> {
    let manifest = read_manifest(dir)?;
    let read_checked = |name: &str| {
        let bytes = read_file(dir, name)?;
        let is_whole = manifest.xxh3.get(name) == Some(&checksum(&bytes));
        ensure!(is_whole, "{name} is damaged, or only partly copied");
        Ok(bytes)
    };
    Ok(Files {
        graph: read_checked(GRAPH)?,
        weights: read_checked(WEIGHTS)?,
        tokenizer: read_checked(TOKENIZER)?,
    })
}

/// Replaces each file atomically, and the manifest last.
pub fn write(dir: &Path, base_name: &str, files: &Files, has_english: bool) -> Result<()> {
    let mut manifest = Manifest {
        format: FORMAT,
        base: base_name.to_owned(),
        english: has_english,
        xxh3: BTreeMap::new(),
    };
    create_readable_dir(dir)?;
    for (name, bytes) in [
        (GRAPH, &files.graph),
        (WEIGHTS, &files.weights),
        (TOKENIZER, &files.tokenizer),
    ] {
        replace_file(dir, name, bytes)?;
        manifest.xxh3.insert(name.to_owned(), checksum(bytes));
    }
    replace_file(dir, MANIFEST, &serde_json::to_vec_pretty(&manifest)?)
}

/// A cheap fingerprint of the files' metadata, which changes when any of them is replaced.
pub fn stamp(dir: &Path) -> u64 {
    let about = |path: PathBuf| {
        let file = path.metadata().ok()?;
        Some((file.len(), file.ino(), file.ctime(), file.ctime_nsec()))
    };
    let of_network =
        |dir: &Path| [MANIFEST, GRAPH, WEIGHTS, TOKENIZER].map(|name| about(dir.join(name)));
    let all = [of_network(dir), of_network(&dir.join(ENGLISH))];
    xxh3_64(format!("{all:?}").as_bytes())
}

fn checksum(bytes: &[u8]) -> String {
    format!("{:016x}", xxh3_64(bytes))
}

fn read_file(dir: &Path, name: &str) -> Result<Vec<u8>> {
    let read = || {
        let file = File::open(dir.join(name))?;
        let size = file.metadata()?.len();
        ensure!(size <= MAX_FILE_BYTES, "it is too large");
        let mut bytes = Vec::with_capacity(size as usize);
        file.take(size).read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    read().context(name.to_owned())
}

/// Creates the folder world-readable whatever the umask, since the service seldom runs as the user who installs.
pub fn create_readable_dir(dir: &Path) -> Result<()> {
    if !dir.is_dir() {
        fs::create_dir_all(dir)?;
        fs::set_permissions(dir, Permissions::from_mode(0o755))?;
    }
    Ok(())
}

fn replace_file(dir: &Path, name: &str, bytes: &[u8]) -> Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(dir)?;
    file.write_all(bytes)?;
    file.as_file()
        .set_permissions(Permissions::from_mode(0o644))?;
    file.persist(dir.join(name))?;
    Ok(())
}

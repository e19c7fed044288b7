//! A model folder: three files, and `model.json` with the format and their checksums.

use std::collections::BTreeMap;
use std::fs::{self, File, Permissions};
use std::io::{Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::base;

const FORMAT: u32 = 1;
const MANIFEST: &str = "model.json";
pub const GRAPH: &str = "encoder.onnx";
pub const WEIGHTS: &str = "weights.data";
const TOKENIZER: &str = "tokenizer.json";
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
    /// By file name.
    #[serde(default)]
    xxh3: BTreeMap<String, String>,
}

pub fn read(dir: &Path) -> Result<Files> {
    let manifest: Manifest =
        serde_json::from_slice(&read_file(dir, MANIFEST)?).context(MANIFEST)?;
    let format = manifest.format;
    ensure!(
        format <= FORMAT,
        "its format is {format}, which takes a newer intentgate"
    );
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

/// Each file is replaced whole, and the manifest last.
pub fn write(dir: &Path, files: &Files) -> Result<()> {
    let mut manifest = Manifest {
        format: FORMAT,
        base: base::NAME.to_owned(),
        xxh3: BTreeMap::new(),
    };
    fs::create_dir_all(dir)?;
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

/// Differs once any file of the folder has been replaced, and is quick to work out.
pub fn stamp(dir: &Path) -> u64 {
    let about = |name: &str| {
        let file = dir.join(name).metadata().ok()?;
        Some((file.len(), file.ino(), file.ctime(), file.ctime_nsec()))
    };
    let all = [MANIFEST, GRAPH, WEIGHTS, TOKENIZER].map(about);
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

fn replace_file(dir: &Path, name: &str, bytes: &[u8]) -> Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(dir)?;
    file.write_all(bytes)?;
    // The service's user is seldom the one who installs.
    file.as_file()
        .set_permissions(Permissions::from_mode(0o644))?;
    file.persist(dir.join(name))?;
    Ok(())
}

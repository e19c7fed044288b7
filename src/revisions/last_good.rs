//! A copy of the live revision outside the store. It is read at startup only if the store can't be.

use std::path::{Path, PathBuf};

use anyhow::Result;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};

use super::Content;
use crate::store::{Blob, Key, Kind, write_private};

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct File {
    version: u32,
    /// The revision's name, which is a hash and so doubles as a checksum.
    revision: String,
    /// Each is a kind, a name, and the content in Base64.
    entries: Vec<(Kind, String, String)>,
}

fn path(state_dir: &Path) -> PathBuf {
    state_dir.join("last-good-revision")
}

/// The file exists only at a site that has had a store.
pub fn exists(state_dir: &Path) -> bool {
    path(state_dir).exists()
}

pub fn write(state_dir: &Path, revision: &str, content: &Content) -> Result<()> {
    let entry = |(key, blob): (&Key, &Blob)| {
        (
            key.kind,
            key.name.to_string(),
            BASE64_STANDARD.encode(&blob.bytes),
        )
    };
    let file = File {
        version: FORMAT,
        revision: revision.to_owned(),
        entries: content.0.iter().map(entry).collect(),
    };
    Ok(write_private(
        &path(state_dir),
        &serde_json::to_vec(&file)?,
    )?)
}

pub fn read(state_dir: &Path) -> Option<Content> {
    let file: File = serde_json::from_slice(&std::fs::read(path(state_dir)).ok()?).ok()?;
    let mut content = Content::default();
    for (kind, name, bytes) in file.entries {
        content.set(
            Key::new(kind, &name),
            Some(Blob::new(BASE64_STANDARD.decode(bytes).ok()?)),
        );
    }
    (file.version == FORMAT && content.snapshot(&[]).revision() == file.revision).then_some(content)
}

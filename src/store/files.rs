//! Writes a file whole or not at all.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

use crate::diagnostics::messages;

const PRIVATE: u32 = 0o600;

/// Fails unless a file of this name can be written, and would then lie within `dir`.
pub fn check_writable(dir: &Path, name: &str) -> Result<()> {
    let path = dir.join(name);
    let mut folders = path.ancestors().skip(1);
    let folder = folders
        .find(|folder| folder.symlink_metadata().is_ok())
        .unwrap_or(dir);
    let shown = || folder.display().to_string();
    // A folder that is a link may lead into somebody else's files.
    let real_folder = folder.canonicalize().with_context(shown)?;
    ensure!(
        real_folder.starts_with(dir.canonicalize()?),
        messages::link_leads_out(shown())
    );
    ensure!(!path.is_dir(), messages::is_a_folder(name));
    tempfile::tempfile_in(folder).with_context(shown)?;
    Ok(())
}

/// The file keeps its owner and mode, and a new one has its folder's, so that the server can read what
/// root writes. A link is replaced, and not followed.
pub fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    fill(draft(path, 0o666)?, path, bytes)
}

/// The same for a file that only its owner may read.
pub fn write_private(path: &Path, bytes: &[u8]) -> io::Result<()> {
    fill(private_draft(path)?, path, bytes)
}

/// An empty file that is to take the place of `path`.
pub(super) fn private_draft(path: &Path) -> io::Result<NamedTempFile> {
    draft(path, PRIVATE)
}

fn draft(path: &Path, mode_bits: u32) -> io::Result<NamedTempFile> {
    let path = std::path::absolute(path)?;
    let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    create_folder(folder)?;
    let draft = NamedTempFile::new_in(folder)?;
    let model = fs::metadata(&path).or_else(|_| fs::metadata(folder))?;
    make_like(draft.path(), &model, mode_bits)?;
    Ok(draft)
}

fn fill(mut draft: NamedTempFile, path: &Path, bytes: &[u8]) -> io::Result<()> {
    draft.write_all(bytes)?;
    draft.as_file().sync_all()?;
    let folder = File::open(draft.path().parent().ok_or(io::ErrorKind::InvalidInput)?)?;
    draft.persist(path)?;
    folder.sync_all()
}

fn create_folder(folder: &Path) -> io::Result<()> {
    let Some(parent) = folder.parent().filter(|_| !folder.exists()) else {
        return Ok(());
    };
    create_folder(parent)?;
    fs::create_dir_all(folder)?;
    // A folder in /tmp must not be open to all, as that is.
    make_like(folder, &fs::metadata(parent)?, 0o775)
}

fn make_like(path: &Path, model: &fs::Metadata, mode_bits: u32) -> io::Result<()> {
    // Only root can give a file away, and nobody else needs to.
    _ = chown(path, Some(model.uid()), Some(model.gid()));
    fs::set_permissions(path, Permissions::from_mode(model.mode() & mode_bits))
}

//! Makes a rules directory hold other files, all at once as far as any reader of rules can tell.
//!
//! The directory itself stays, since it may be a mount point or hold a `.git`. The new files are first
//! put whole into its [`JOURNAL`], which readers prefer. The real files follow, and the journal goes.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::diagnostics::Diagnostics;
use crate::rules::{self, JOURNAL, Snapshot};

const SCRATCH: &str = ".intentgate-scratch";

/// Files that don't load, such as a README or a `.bak`, are left as they are.
pub fn rewrite(dir: &Path, files: &[rules::File]) -> Result<()> {
    let lock = File::open(dir)?;
    lock.lock()?;
    let journal = dir.join(JOURNAL);
    let scratch = dir.join(SCRATCH);
    remove_if_there(&scratch)?;
    if journal.exists() {
        finish(dir, &files_in(&journal)?)?;
    }
    for name in differing_names(&files_in(dir)?, files) {
        require_within(dir, name)?;
    }
    create_folder(&scratch)?;
    for file in files {
        write_whole(&scratch.join(&file.name), &file.bytes)?;
    }
    fs::rename(&scratch, &journal)?;
    lock.sync_all()?;
    finish(dir, files)
}

/// Brings the real files into line with the journal, which holds `files`.
fn finish(dir: &Path, files: &[rules::File]) -> Result<()> {
    for name in differing_names(&files_in(dir)?, files) {
        let path = dir.join(name);
        let done = match files.iter().find(|file| file.name == name) {
            Some(file) => write_whole(&path, &file.bytes),
            None => fs::remove_file(&path),
        };
        done.with_context(|| path.display().to_string())?;
    }
    fs::rename(dir.join(JOURNAL), dir.join(SCRATCH))?;
    File::open(dir)?.sync_all()?;
    Ok(remove_if_there(&dir.join(SCRATCH))?)
}

fn files_in(dir: &Path) -> Result<Vec<rules::File>, Diagnostics> {
    Ok(Snapshot::files_in(dir)?)
}

fn differing_names<'f>(old: &'f [rules::File], new: &'f [rules::File]) -> Vec<&'f str> {
    let mut names = Vec::new();
    for (one, other) in [(old, new), (new, old)] {
        let other: foldhash::HashSet<_> =
            other.iter().map(|file| (&file.name, file.hash)).collect();
        let differing = one
            .iter()
            .filter(|file| !other.contains(&(&file.name, file.hash)));
        names.extend(differing.map(|file| file.name.as_str()));
    }
    names.sort_unstable();
    names.dedup();
    names
}

/// A folder that is a link may lead into somebody else's files.
fn require_within(dir: &Path, name: &str) -> Result<()> {
    let path = dir.join(name);
    let folder = path
        .ancestors()
        .skip(1)
        .find(|folder| folder.exists())
        .unwrap_or(dir);
    ensure!(
        folder.canonicalize()?.starts_with(dir.canonicalize()?),
        "{} is a link that leads out of the rules directory, so nothing was written",
        folder.display()
    );
    Ok(())
}

/// Replaces a file whole or not at all. It keeps its owner and mode, and a new one has its folder's,
/// so that the server can read what root writes.
pub fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    create_folder(folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(bytes)?;
    let model = fs::metadata(path).or_else(|_| fs::metadata(folder))?;
    make_like(draft.path(), &model, 0o666)?;
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    File::open(folder)?.sync_all()
}

fn create_folder(folder: &Path) -> io::Result<()> {
    let folder = std::path::absolute(folder)?;
    let Some(parent) = folder.parent().filter(|_| !folder.exists()) else {
        return Ok(());
    };
    create_folder(parent)?;
    fs::create_dir(&folder)?;
    make_like(&folder, &fs::metadata(parent)?, 0o7777)
}

fn make_like(path: &Path, model: &fs::Metadata, mode_bits: u32) -> io::Result<()> {
    // Only root can give a file away, and nobody else needs to.
    _ = chown(path, Some(model.uid()), Some(model.gid()));
    fs::set_permissions(path, Permissions::from_mode(model.mode() & mode_bits))
}

fn remove_if_there(folder: &Path) -> io::Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    Ok(())
}

//! Makes a rules directory hold other files, all at once as far as any reader of rules can tell.
//!
//! The directory itself stays, since it may be a mount point or hold a `.git`. The new files are first
//! put whole into its [`JOURNAL`], which readers prefer. The real files follow, and the journal goes.
//! Files that don't load, such as a README or a `.bak`, are left as they are.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::path::Path;

use anyhow::{Context, Result, bail};

use crate::diagnostics::{Diagnostics, messages};
use crate::rules::{self, JOURNAL, Snapshot};

const SCRATCH: &str = ".intentgate-scratch";

/// One writer's turn at a directory. Others wait until it is dropped.
pub struct Rewrite<'d> {
    dir: &'d Path,
    lock: File,
}

impl<'d> Rewrite<'d> {
    /// Also finishes a rewrite that was cut short.
    pub fn begin(dir: &'d Path) -> Result<Self> {
        let lock = File::open(dir)?;
        lock.lock()?;
        let this = Self { dir, lock };
        remove_if_there(&dir.join(SCRATCH))?;
        if dir.join(JOURNAL).exists() {
            let files = files_in(&dir.join(JOURNAL))?;
            this.finish(&differing_names(&files_in(dir)?, &files), &files)?;
        }
        Ok(this)
    }

    /// Makes the directory hold `new` in place of `old`, and touches only the files that differ.
    /// Returns false, having written nothing, if it no longer holds `old`.
    pub fn replace(self, old: &[rules::File], new: &[rules::File]) -> Result<bool> {
        let names = differing_names(old, new);
        for name in &names {
            check_writable(self.dir, name)?;
        }
        let scratch = self.dir.join(SCRATCH);
        create_folder(&scratch)?;
        for file in new {
            write_whole(&scratch.join(&file.name), &file.bytes)?;
        }
        if !differing_names(&files_in(self.dir)?, old).is_empty() {
            remove_if_there(&scratch)?;
            return Ok(false);
        }
        fs::rename(&scratch, self.dir.join(JOURNAL))?;
        self.lock.sync_all()?;
        self.finish(&names, new)?;
        Ok(true)
    }

    /// Brings the real files of these names into line with the journal, which holds `files`.
    fn finish(&self, names: &[&str], files: &[rules::File]) -> Result<()> {
        for name in names {
            check_writable(self.dir, name)?;
            let path = self.dir.join(name);
            let done = match files.iter().find(|file| file.name == *name) {
                Some(file) => write_whole(&path, &file.bytes),
                None => fs::remove_file(&path),
            };
            done.with_context(|| path.display().to_string())?;
        }
        fs::rename(self.dir.join(JOURNAL), self.dir.join(SCRATCH))?;
        self.lock.sync_all()?;
        Ok(remove_if_there(&self.dir.join(SCRATCH))?)
    }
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

/// Fails unless a file of this name can be written, and would then lie within `dir`.
pub fn check_writable(dir: &Path, name: &str) -> Result<()> {
    let path = dir.join(name);
    let mut folders = path.ancestors().skip(1);
    let folder = folders
        .find(|folder| folder.symlink_metadata().is_ok())
        .unwrap_or(dir);
    let shown = || folder.display().to_string();
    // A folder that is a link may lead into somebody else's files.
    if !folder
        .canonicalize()
        .with_context(shown)?
        .starts_with(dir.canonicalize()?)
    {
        bail!(messages::link_leads_out(shown()));
    }
    if path.is_dir() {
        bail!(messages::is_a_folder(name));
    }
    tempfile::tempfile_in(folder).with_context(shown)?;
    Ok(())
}

/// Replaces a file whole or not at all. It keeps its owner and mode, and a new one has its folder's,
/// so that the server can read what root writes. A link is replaced, and not followed.
pub fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    write_with_at_most(0o666, path, bytes)
}

/// The same for a file that only its owner may read.
pub fn write_private(path: &Path, bytes: &[u8]) -> io::Result<()> {
    write_with_at_most(0o600, path, bytes)
}

fn write_with_at_most(mode_bits: u32, path: &Path, bytes: &[u8]) -> io::Result<()> {
    let path = std::path::absolute(path)?;
    let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    create_folder(folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(bytes)?;
    let model = fs::metadata(&path).or_else(|_| fs::metadata(folder))?;
    make_like(draft.path(), &model, mode_bits)?;
    draft.as_file().sync_all()?;
    draft.persist(&path)?;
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

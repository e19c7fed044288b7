//! `intentgate init`

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};

use super::Common;
use crate::diagnostics::messages;
use crate::rules::shipped_files;

const SETTINGS: &[u8] = include_bytes!("../../conf/intentgate.toml");

#[derive(clap::Args)]
pub struct Args {
    /// Where to write. Files that are there already are kept as they are
    dir: PathBuf,
}

pub fn run(args: &Args, common: &Common) -> Result<ExitCode> {
    let settings = args.dir.join("conf/intentgate.toml");
    let rules = shipped_files()
        .into_iter()
        .map(|(name, bytes)| (args.dir.join("rules").join(name), bytes));
    let mut lines = Vec::new();
    for (path, bytes) in std::iter::once((settings.clone(), SETTINGS)).chain(rules) {
        let shown = path.display().to_string();
        let is_new = write_new(&path, bytes).with_context(|| shown.clone())?;
        lines.push(if is_new {
            messages::wrote_file(shown)
        } else {
            messages::kept_file(shown)
        });
    }
    // Only now, so that a closed output can't leave half a site.
    let mut out = io::stdout().lock();
    for line in lines {
        writeln!(out, "{}", line.text(common.lang))?;
    }
    let next_step = messages::how_to_serve(settings.display().to_string());
    writeln!(out, "\n{}", next_step.text(common.lang))?;
    Ok(ExitCode::SUCCESS)
}

/// Returns whether it wrote the file, which it doesn't if one is there.
fn write_new(path: &Path, bytes: &[u8]) -> io::Result<bool> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    match fs::File::create_new(path) {
        // Half a file would be kept by the next run.
        Ok(mut file) => file
            .write_all(bytes)
            .map(|()| true)
            .inspect_err(|_| _ = fs::remove_file(path)),
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
        Err(error) => Err(error),
    }
}

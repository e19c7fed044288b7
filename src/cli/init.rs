//! `intentgate init`

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};

use super::Common;
use crate::diagnostics::messages;
use crate::rules::SHIPPED_DIR;

const SETTINGS: &str = include_str!("../../conf/intentgate.toml");
/// The line of those settings that names the rules.
const RULES_SETTING: &str = "dir = \"../rules\"";
/// What a site's own directory starts with. The shipped rules stay in the program, so that an upgrade
/// replaces them.
const OWN_FILES: [(&str, &str); 2] = [
    ("rules/README.md", include_str!("../../conf/site-rules.md")),
    (
        "rules/lists/terms.txt",
        include_str!("../../rules/lists/terms.txt"),
    ),
];
const OWN_FOLDERS: [&str; 3] = ["rules/after", "rules/examples", "rules/tests"];

#[derive(clap::Args)]
pub struct Args {
    /// Where to write. Files that are there already are kept as they are
    dir: PathBuf,
}

pub fn run(args: &Args, common: &Common) -> Result<ExitCode> {
    let settings = args.dir.join("conf/intentgate.toml");
    let layered = format!("dir = [\"../rules\", \"{SHIPPED_DIR}\"]");
    let settings_text = SETTINGS.replace(RULES_SETTING, &layered);
    for folder in OWN_FOLDERS.map(|name| args.dir.join(name)) {
        fs::create_dir_all(&folder).with_context(|| folder.display().to_string())?;
    }
    let own_files = OWN_FILES.map(|(name, text)| (args.dir.join(name), text));
    let mut lines = Vec::new();
    for (path, text) in std::iter::once((settings.clone(), &*settings_text)).chain(own_files) {
        let shown = path.display().to_string();
        let is_new = write_new(&path, text.as_bytes()).with_context(|| shown.clone())?;
        lines.push(if is_new {
            messages::wrote_file(shown)
        } else {
            messages::kept_file(shown)
        });
    }
    // Print only after writing, so that a closed output can't leave the site half made.
    let mut out = io::stdout().lock();
    for line in lines {
        writeln!(out, "{}", line.text(common.lang))?;
    }
    let next_step = messages::how_to_serve(settings.display().to_string());
    writeln!(out, "\n{}", next_step.text(common.lang))?;
    Ok(ExitCode::SUCCESS)
}

/// Writes the file unless it exists, and returns whether it did.
fn write_new(path: &Path, bytes: &[u8]) -> io::Result<bool> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    match fs::File::create_new(path) {
        // Remove a partial file, which the next run would keep.
        Ok(mut file) => file
            .write_all(bytes)
            .map(|()| true)
            .inspect_err(|_| _ = fs::remove_file(path)),
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
        Err(error) => Err(error),
    }
}

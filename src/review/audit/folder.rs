//! Audits on disk: one JSON file each, in `audits/` of the site's own rules directory.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::{Audit, FORMAT, Score};
use crate::diagnostics::{Message, messages};
use crate::revisions::{check_writable, write_private};
use crate::rules::AUDITS;
use crate::settings::Settings;
use crate::text::read_text;

/// How many of the newest are read for a list or a report.
const MAX_LISTED: usize = 100;
const MAX_FILE_BYTES: u64 = 16 << 20;

pub struct AuditFolder<'a> {
    rules_dir: &'a Path,
}

impl<'a> AuditFolder<'a> {
    pub fn of(settings: &'a Settings) -> Result<Self, Message> {
        let rules_dir = settings
            .rules
            .dir
            .first()
            .ok_or_else(messages::rules_are_built_in)?;
        Ok(Self { rules_dir })
    }

    /// Newest first. A file that can't be read is passed to `report`.
    pub fn scores(settings: &'a Settings, mut report: impl FnMut(Message)) -> Vec<Score> {
        let Ok(folder) = Self::of(settings) else {
            return Vec::new();
        };
        let entries = fs::read_dir(folder.rules_dir.join(AUDITS))
            .into_iter()
            .flatten()
            .flatten();
        let name_of = |entry: fs::DirEntry| {
            Some(
                entry
                    .file_name()
                    .to_str()?
                    .strip_suffix(".json")?
                    .to_owned(),
            )
        };
        let mut names: Vec<_> = entries
            .filter_map(name_of)
            .filter(|name| is_name(name))
            .collect();
        names.sort();
        let mut scores = Vec::new();
        for name in names.iter().rev().take(MAX_LISTED) {
            match folder.read(name) {
                Ok(audit) => scores.push(Score::of(&audit, name)),
                Err(error) => report(messages::audit_unreadable(Message::of_error(&error))),
            }
        }
        scores
    }

    pub fn read(&self, name: &str) -> Result<Audit> {
        let path = self.rules_dir.join(file_name(name)?);
        let shown = || path.display().to_string();
        let about = match path.metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                bail!(messages::no_such_audit(name))
            }
            about => about.with_context(shown)?,
        };
        ensure!(
            about.is_file() && about.len() <= MAX_FILE_BYTES,
            "{} is no audit",
            shown()
        );
        let text =
            read_text(fs::read(&path).with_context(shown)?.as_slice()).with_context(shown)?;
        let audit: Audit = serde_json::from_str(&text).with_context(shown)?;
        ensure!(
            audit.version <= FORMAT,
            "{}: its format takes a newer intentgate",
            shown()
        );
        Ok(audit)
    }

    /// Returns its name.
    pub fn add(&self, audit: &Audit) -> Result<String> {
        let name = audit.drawn_at.strftime("%Y%m%dT%H%M%S%3fZ").to_string();
        self.write(&name, audit)?;
        Ok(name)
    }

    /// Takes turns with other processes that share the directory.
    pub fn change(
        &self,
        name: &str,
        change: impl FnOnce(&mut Audit) -> Result<(), Message>,
    ) -> Result<Audit> {
        let lock = File::open(self.rules_dir)?;
        lock.lock()?;
        let mut audit = self.read(name)?;
        change(&mut audit)?;
        self.write(name, &audit)?;
        Ok(audit)
    }

    fn write(&self, name: &str, audit: &Audit) -> Result<()> {
        let name = file_name(name)?;
        let json = serde_json::to_vec_pretty(audit)?;
        let written = check_writable(self.rules_dir, &name)
            .and_then(|()| Ok(write_private(&self.rules_dir.join(&name), &json)?));
        Ok(written.map_err(|error| messages::cannot_write(Message::of_error(&error)))?)
    }
}

fn is_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
}

fn file_name(name: &str) -> Result<String> {
    ensure!(is_name(name), messages::no_such_audit(name));
    Ok(format!("{AUDITS}/{name}.json"))
}

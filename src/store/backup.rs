//! A backup is a copy of the database, so its format is the schema and it migrates as a store does.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::Connection;
use rusqlite::backup::{Backup, StepResult};

use super::database::{BEFORE_RESTORE, check, connect, migrate};
use super::{Database, Result, StoreError, TrailFilter, Transaction, files};
use crate::diagnostics::{Message, messages};

impl Database {
    /// Copies one state of it, while others go on writing.
    pub fn back_up(&self, path: &Path) -> Result<()> {
        if path.metadata().is_ok_and(|about| about.len() > 0) && !is_backup(path) {
            return Err(StoreError::Other(messages::is_no_earlier_backup()));
        }
        let draft = files::private_draft(path)?;
        self.with_connection(|source| {
            let mut copy = connect(draft.path())?;
            copy_all(source, &mut copy)?;
            copy.pragma_update(None, "journal_mode", "DELETE")?;
            check(&copy, true)
        })?;
        draft.as_file().sync_all()?;
        draft.persist(path).map_err(|failure| failure.error)?;
        Ok(())
    }

    /// Makes it hold what the backup does, after `prepare`. Returns where what it held before is kept.
    pub fn restore(
        &self,
        backup: &Path,
        prepare: impl FnOnce(&Transaction<'_>) -> Result<()>,
    ) -> Result<Option<PathBuf>> {
        let draft = files::private_draft(self.path())?;
        std::io::copy(&mut fs::File::open(backup)?, &mut draft.as_file())?;
        let unusable = |error| StoreError::not_a_backup(backup, error);
        let mut restored = connect(draft.path()).map_err(unusable)?;
        check(&restored, true).map_err(unusable)?;
        migrate(&mut restored)?;
        Transaction(&restored).start_new_history()?;
        // A site that has had questions doesn't become a new one by going back.
        let of_this_site = self.read(|live| Ok((live.most_variety()?, live.rules_dirs()?)));
        let (variety, dirs) = of_this_site.unwrap_or_default();
        Transaction(&restored).note_variety(variety)?;
        Transaction(&restored).set_rules_dirs(dirs)?;
        let batch = restored.transaction()?;
        self.carry_over_access(&Transaction(&batch))?;
        batch.commit()?;
        prepare(&Transaction(&restored))?;

        let earlier = self.path_for_earlier(BEFORE_RESTORE);
        let kept = match self.back_up(&earlier) {
            Ok(()) => {
                // In place, under SQLite's locks, so that a server reads on throughout.
                self.with_connection(|live| copy_all(&restored, live))?;
                return Ok(Some(earlier));
            }
            Err(StoreError::Gone) => None,
            Err(StoreError::Damaged(_)) => Some(earlier.clone()),
            Err(error) => return Err(error),
        };
        restored.pragma_update(None, "journal_mode", "WAL")?;
        drop(restored);
        self.move_aside(&earlier)?;
        draft
            .persist(self.path())
            .map_err(|failure| failure.error)?;
        Ok(kept)
    }

    /// Going back takes nothing out of the trail, and doesn't open the workbench to guests.
    fn carry_over_access(&self, restored: &Transaction<'_>) -> Result<()> {
        let live = self.read(|live| {
            Ok((
                live.accounts_made()?,
                live.trail(&TrailFilter::default(), i64::MAX)?,
            ))
        });
        let (accounts_made, trail) = live.unwrap_or_default();
        restored.add_accounts_made(accounts_made)?;
        for entry in trail.iter().rev() {
            if !restored.trail_has_like(entry, Duration::ZERO)? {
                restored.add_to_trail(entry)?;
            }
        }
        Ok(())
    }
}

impl StoreError {
    fn not_a_backup(path: &Path, error: Self) -> Self {
        let cause = match error {
            Self::Damaged(detail) => Message::verbatim(&detail),
            other => other.cause(),
        };
        Self::Other(messages::not_a_backup(path.display().to_string(), cause))
    }
}

/// A store that is in use has a write-ahead log, and a backup doesn't.
fn is_backup(path: &Path) -> bool {
    connect(path).is_ok_and(|connection| {
        let mode = connection.pragma_query_value(None, "journal_mode", |row| row.get(0));
        mode.is_ok_and(|mode: String| mode != "wal") && check(&connection, false).is_ok()
    })
}

/// In one step, so that the copy is of one moment and replaces the other whole.
fn copy_all(from: &Connection, to: &mut Connection) -> Result<()> {
    match Backup::new(from, to)?.step(-1)? {
        StepResult::Done => Ok(()),
        _ => Err(StoreError::Locked),
    }
}

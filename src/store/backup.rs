//! A backup is an SQLite copy of either database, so its format is the schema and it migrates as a store does.

use std::fs;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::Connection;
use rusqlite::backup::{Backup, StepResult};
use rusqlite::types::Value;

use super::postgres::ROWS_AT_ONCE;
use super::sqlite::{BEFORE_RESTORE, check, connect, make_tables, migrate};
use super::{Database, Result, StoreError, TrailFilter, Transaction, files};
use crate::diagnostics::{Message, messages};

/// What isn't copied from one kind of database to the other.
const NOT_COPIED: [&str; 4] = ["migrations", "receipts", "replicas", "setup_links"];

impl Database {
    /// Copies one state of it, while others go on writing.
    pub fn back_up(&self, path: &Path) -> Result<()> {
        if path.metadata().is_ok_and(|about| about.len() > 0) && !is_backup(path) {
            return Err(StoreError::Other(messages::is_no_earlier_backup()));
        }
        let draft = files::private_draft(path)?;
        let finish = |copy: Connection| {
            copy.pragma_update(None, "journal_mode", "DELETE")?;
            check(&copy, true)
        };
        if self.is_shared() {
            let mut copy = make_tables(draft.path())?;
            let batch = copy.transaction()?;
            self.read(|live| copy_rows(live, &Transaction::on_sqlite(&batch)))?;
            batch.commit()?;
            finish(copy)?;
        } else {
            self.file.with_connection(|source| {
                let mut copy = connect(draft.path())?;
                copy_all(source, &mut copy)?;
                finish(copy)
            })?;
        }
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
        let draft = files::private_draft(self.file.path())?;
        std::io::copy(&mut fs::File::open(backup)?, &mut draft.as_file())?;
        let unusable = |error| StoreError::not_a_backup(backup, error);
        let mut restored = connect(draft.path()).map_err(unusable)?;
        check(&restored, true).map_err(unusable)?;
        migrate(&mut restored)?;
        Transaction::on_sqlite(&restored).start_new_history()?;
        // A site that has had questions doesn't become a new one by going back.
        let of_this_site = self.read(|live| Ok((live.most_variety()?, live.rules_dirs()?)));
        let (variety, dirs) = of_this_site.unwrap_or_default();
        Transaction::on_sqlite(&restored).note_variety(variety)?;
        Transaction::on_sqlite(&restored).set_rules_dirs(dirs)?;
        let batch = restored.transaction()?;
        // Replicas still have later files, which mustn't pass for new ones.
        let versions = self.read(|live| live.versions()).unwrap_or_default();
        Transaction::on_sqlite(&batch).set_versions(&versions)?;
        self.carry_over_access(&Transaction::on_sqlite(&batch))?;
        batch.commit()?;
        prepare(&Transaction::on_sqlite(&restored))?;

        let earlier = self.file.path_for_earlier(BEFORE_RESTORE);
        if let Some(postgres) = &self.postgres {
            let kept = match self.back_up(&earlier) {
                Ok(()) => Some(earlier),
                Err(StoreError::Gone) => None,
                Err(error) => return Err(error),
            };
            postgres.rewrite(|live| copy_rows(&Transaction::on_sqlite(&restored), live))?;
            return Ok(kept);
        }
        let kept = match self.back_up(&earlier) {
            Ok(()) => {
                // In place, under SQLite's locks, so that a server reads on throughout.
                self.file
                    .with_connection(|live| copy_all(&restored, live))?;
                return Ok(Some(earlier));
            }
            Err(StoreError::Gone) => None,
            Err(StoreError::Damaged(_)) => Some(earlier.clone()),
            Err(error) => return Err(error),
        };
        restored.pragma_update(None, "journal_mode", "WAL")?;
        drop(restored);
        self.file.move_aside(&earlier)?;
        draft
            .persist(self.file.path())
            .map_err(|failure| failure.error)?;
        Ok(kept)
    }

    /// Going back takes nothing out of the trail, signs nobody in again, and doesn't open the workbench to guests.
    fn carry_over_access(&self, restored: &Transaction<'_>) -> Result<()> {
        let live = self.read(|live| {
            Ok((
                live.accounts_made()?,
                live.trail(&TrailFilter::default(), i64::MAX)?,
            ))
        });
        // One that can't be read may have had accounts.
        let (accounts_made, trail) = live.unwrap_or((1, Vec::new()));
        restored.execute("DELETE FROM sessions", [])?;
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

/// Each with its columns. One comes before those that refer to it. A backup's own names aren't trusted in SQL.
fn tables() -> Result<Vec<(String, Vec<String>)>> {
    let mut empty = Connection::open_in_memory()?;
    migrate(&mut empty)?;
    let transaction = Transaction::on_sqlite(&empty);
    let sql = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%' ORDER BY rowid";
    let mut tables = Vec::new();
    for table in transaction.column::<String>(sql, [])? {
        if !NOT_COPIED.contains(&table.as_str()) {
            let columns = transaction.column("SELECT name FROM pragma_table_info(?1)", [&table])?;
            tables.push((table, columns));
        }
    }
    Ok(tables)
}

/// In place of the rows that `to` has.
fn copy_rows(from: &Transaction<'_>, to: &Transaction<'_>) -> Result<()> {
    let tables = tables()?;
    for (table, _) in tables.iter().rev() {
        to.execute(&format!("DELETE FROM {table}"), [])?;
    }
    for (table, columns) in tables {
        let listed = columns.join(", ");
        let into = format!("{table} ({listed})");
        let mut rows: Vec<Vec<Value>> = Vec::new();
        from.scan(&format!("SELECT {listed} FROM {table}"), [], |row| {
            rows.push(
                (0..columns.len())
                    .map(|column| row.get(column))
                    .collect::<Result<_>>()?,
            );
            if rows.len() == ROWS_AT_ONCE {
                to.insert_all(&into, &std::mem::take(&mut rows), "")?;
            }
            Ok(ControlFlow::Continue(()))
        })?;
        to.insert_all(&into, &rows, "")?;
    }
    Ok(())
}

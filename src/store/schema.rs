//! The schema's migrations, which both databases run.

use super::transaction::Connection;
use super::{Result, StoreError, Transaction};

/// Numbered from 1. One that has been released is never edited.
const MIGRATIONS: [&str; 4] = [
    include_str!("migrations/0001_initial.sql"),
    include_str!("migrations/0002_access.sql"),
    include_str!("migrations/0003_replicas.sql"),
    include_str!("migrations/0004_team.sql"),
];
pub const VERSION: i64 = MIGRATIONS.len() as i64;

/// Fails for a version that this release doesn't know.
fn known(version: i64) -> Result<i64> {
    match version {
        ..=VERSION => Ok(version),
        _ => Err(StoreError::TooNew(version)),
    }
}

pub fn require_current(version: i64) -> Result<()> {
    match known(version)? {
        VERSION => Ok(()),
        older => Err(StoreError::TooOld(older)),
    }
}

impl Transaction<'_> {
    pub(super) fn schema_version(&self) -> Result<i64> {
        let version = self.value("SELECT MAX(number) FROM migrations", [])?;
        known(version.unwrap_or(0))
    }

    /// Returns the version that it had, which is 0 if it had no tables.
    pub(super) fn migrate(&self) -> Result<i64> {
        self.define("CREATE TABLE IF NOT EXISTS migrations (number INTEGER PRIMARY KEY)")?;
        let before = self.schema_version()?;
        for (number, migration) in (1_i64..).zip(MIGRATIONS).skip(before as usize) {
            self.define(migration)?;
            self.execute("INSERT INTO migrations (number) VALUES (?1)", [number])?;
        }
        Ok(before)
    }

    fn define(&self, script: &str) -> Result<()> {
        if let Connection::Sqlite(_) = self.0 {
            return self.run_script(script);
        }
        // Values then have the types that SQLite gives them, and text has the same order.
        let script = script
            .replace(" INTEGER", " BIGINT")
            .replace(" BOOLEAN", " BIGINT")
            .replace(" BLOB", " BYTEA")
            .replace(" TEXT", " TEXT COLLATE \"C\"");
        self.run_script(&script)
    }
}

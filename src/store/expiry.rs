//! Deletes the questions that are past `store.keep_days`, and leaves none of their bytes.

use jiff::Timestamp;

use super::transaction::Connection;
use super::{Result, Transaction};

impl Transaction<'_> {
    /// Deletes a little at a time, and returns whether there may be more.
    pub fn expire_questions(&self, cutoff: Timestamp, max_bytes: u64) -> Result<bool> {
        let micros = [cutoff.as_microsecond()];
        if self.execute("DELETE FROM samples WHERE time < ?1", micros)? > 0 {
            self.repack("samples")?;
        }
        let expired = self.audit_items_before(cutoff)?;
        let has_expired = !expired.is_empty();
        for (audit, position, mut item) in expired {
            item.forget_text();
            self.save_audit_item(&audit, position, &item)?;
        }
        if has_expired {
            self.repack("audit_items")?;
        }
        if self.execute("DELETE FROM llm_labels WHERE time < ?1", micros)? > 0 {
            self.repack("llm_labels")?;
        }
        self.expire_uploads(cutoff)?;
        self.execute("DELETE FROM reservations WHERE until < ?1", micros)?;
        self.execute("DELETE FROM trail_quotes WHERE time < ?1", micros)?;
        self.expire_decisions(Some(cutoff), max_bytes)
    }

    /// Where the site has had its decision log. A copy of the store in another `state_dir` has none of them.
    pub fn log_dirs(&self, state_dir: &str) -> Result<Vec<String>> {
        self.column(
            "SELECT path FROM log_dirs WHERE state_dir = ?1 ORDER BY path",
            [state_dir],
        )
    }

    pub fn add_log_dir(&self, state_dir: &str, path: &str) -> Result<()> {
        let sql = "INSERT INTO log_dirs (state_dir, path) VALUES (?1, ?2) ON CONFLICT DO NOTHING";
        self.execute(sql, [state_dir, path]).map(drop)
    }

    pub fn repack_conversations(&self) -> Result<()> {
        self.repack("conversations")
    }

    /// Writes a table's rows to fresh pages. SQLite's `secure_delete` overwrites a row that is deleted, but not
    /// the copy that it left behind when it moved to another page, as rows do where they are updated.
    pub(super) fn repack(&self, table: &str) -> Result<()> {
        if let Connection::Postgres(_) = self.0 {
            return Ok(());
        }
        self.run_script(&format!(
            "CREATE TEMPORARY TABLE repacked AS SELECT * FROM {table};
             DELETE FROM {table};
             INSERT INTO {table} SELECT * FROM repacked;
             DROP TABLE repacked;"
        ))
    }
}

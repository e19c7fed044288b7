//! What the store has taken over from a site's files from before there was one.

use foldhash::HashSet;

use super::{Result, Transaction};

/// A decision log whose first `length` bytes are to be imported.
pub struct UnreadLog {
    pub path: String,
    pub bytes_read: i64,
    pub length: i64,
}

impl Transaction<'_> {
    /// A hash of each row of `examples/marks.csv` that has become a mark.
    pub fn adopted_marks(&self) -> Result<HashSet<i64>> {
        Ok(HashSet::from_iter(
            self.column("SELECT hash FROM adopted_marks", [])?,
        ))
    }

    pub fn adopt_mark(&self, hash: i64) -> Result<()> {
        let sql = "INSERT INTO adopted_marks (hash) VALUES (?1) ON CONFLICT DO NOTHING";
        self.execute(sql, [hash]).map(drop)
    }

    /// The oldest.
    pub fn unread_log(&self) -> Result<Option<UnreadLog>> {
        let sql = "SELECT path, bytes_read, length FROM old_logs WHERE bytes_read < length ORDER BY path LIMIT 1";
        let mut logs = self.all(sql, [], |row| {
            Ok(UnreadLog {
                path: row.get(0)?,
                bytes_read: row.get(1)?,
                length: row.get(2)?,
            })
        })?;
        Ok(logs.pop())
    }

    /// Adds a log, or notes that it has grown.
    pub fn set_log_length(&self, path: &str, length: i64) -> Result<()> {
        let sql = "INSERT INTO old_logs (path, bytes_read, length) VALUES (?1, 0, ?2)
                   ON CONFLICT (path) DO UPDATE SET length = ?2";
        self.execute(sql, (path, length)).map(drop)
    }

    /// Those with lines that may still have personal data, each with its length.
    pub fn unmasked_logs(&self) -> Result<Vec<(String, i64)>> {
        let sql = "SELECT path, length FROM old_logs WHERE bytes_masked < length";
        self.all(sql, [], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    pub fn set_log_bytes_masked(&self, path: &str, bytes_masked: i64) -> Result<()> {
        let sql = "UPDATE old_logs SET bytes_masked = ?2 WHERE path = ?1";
        self.execute(sql, (path, bytes_masked)).map(drop)
    }

    pub fn set_log_bytes_read(&self, path: &str, bytes_read: i64) -> Result<()> {
        let sql = "UPDATE old_logs SET bytes_read = ?2 WHERE path = ?1";
        self.execute(sql, (path, bytes_read)).map(drop)
    }
}

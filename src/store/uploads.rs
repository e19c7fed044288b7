//! The table that each user has uploaded for review.

use jiff::Timestamp;

use super::transaction::time_in;
use super::{Result, SavedQuestion, Transaction};

pub struct Upload {
    pub name: String,
    pub time: Timestamp,
    /// Whether the table had more than was read or kept.
    pub is_partial: bool,
    pub rows: Vec<SavedQuestion>,
}

impl Transaction<'_> {
    /// In place of the account's earlier one.
    pub fn save_upload(&self, account: &str, upload: &Upload) -> Result<()> {
        self.remove_upload(account)?;
        self.execute(
            "INSERT INTO uploads (account, name, time, is_partial) VALUES (?1, ?2, ?3, ?4)",
            (
                account,
                &upload.name,
                upload.time.as_microsecond(),
                upload.is_partial,
            ),
        )?;
        let last: Option<i64> = self.value("SELECT MAX(position) FROM upload_rows", [])?;
        let mut rows = Vec::new();
        for (position, row) in (last.unwrap_or(0) + 1..).zip(&upload.rows) {
            rows.push((position, account, row.to_json()?));
        }
        self.insert_all("upload_rows (position, account, saved)", &rows, "")
    }

    pub fn upload(&self, account: &str) -> Result<Option<Upload>> {
        let sql = "SELECT name, time, is_partial FROM uploads WHERE account = ?1";
        let rows_sql = "SELECT saved FROM upload_rows WHERE account = ?1 ORDER BY position";
        let mut found = self.all(sql, [account], |row| {
            Ok(Upload {
                name: row.get(0)?,
                time: time_in(row, 1)?,
                is_partial: row.get(2)?,
                rows: self.all(rows_sql, [account], |row| SavedQuestion::read(row, 0))?,
            })
        })?;
        Ok(found.pop())
    }

    pub fn remove_upload(&self, account: &str) -> Result<()> {
        self.execute("DELETE FROM upload_rows WHERE account = ?1", [account])?;
        self.execute("DELETE FROM uploads WHERE account = ?1", [account])
            .map(drop)
    }

    pub(super) fn expire_uploads(&self, cutoff: Timestamp) -> Result<()> {
        let sql = "SELECT account FROM uploads WHERE time < ?1";
        let accounts = self.column::<String>(sql, [cutoff.as_microsecond()])?;
        accounts
            .iter()
            .try_for_each(|account| self.remove_upload(account))
    }
}

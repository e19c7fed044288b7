//! What each user has gathered and not yet published. The page decides what an entry holds.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::transaction::{hash_of, hex, text_in};
use super::{Result, Transaction};
use crate::rules::Mark;

#[derive(Deserialize)]
struct MarkEntry {
    mark: Mark,
    /// In milliseconds, by the browser's clock.
    time: i64,
}

impl Transaction<'_> {
    /// The marks in everyone's drafts, each with its account and its time.
    pub fn drafted_marks(&self) -> Result<Vec<(String, Timestamp, Mark)>> {
        let sql = "SELECT account, entry FROM draft_entries WHERE name LIKE 'mark:%'";
        let marks = self.all(sql, [], |row| {
            let Ok(MarkEntry { mark, time }) = serde_json::from_slice(text_in(row, 1)?) else {
                return Ok(None);
            };
            let time = Timestamp::from_millisecond(time).unwrap_or_default();
            Ok(Some((row.get(0)?, time, mark)))
        })?;
        Ok(marks.into_iter().flatten().collect())
    }

    pub fn draft(&self, account: &str) -> Result<BTreeMap<String, Box<RawValue>>> {
        let sql = "SELECT name, entry FROM draft_entries WHERE account = ?1";
        let entries = self.all(sql, [account], |row| {
            Ok((row.get(0)?, RawValue::from_string(row.get(1)?)?))
        })?;
        Ok(entries.into_iter().collect())
    }

    /// How many entries it has, and how many characters in all.
    pub fn draft_size(&self, account: &str) -> Result<(i64, i64)> {
        let sql =
            "SELECT COUNT(*), COALESCE(SUM(LENGTH(name) + LENGTH(entry)), 0) FROM draft_entries
                   WHERE account = ?1";
        let mut size = self.all(sql, [account], |row| Ok((row.get(0)?, row.get(1)?)))?;
        Ok(size.pop().unwrap_or_default())
    }

    pub fn remove_draft(&self, account: &str) -> Result<()> {
        self.execute("DELETE FROM draft_entries WHERE account = ?1", [account])
            .map(drop)
    }

    /// With no entry, removes the one of that name.
    pub fn set_draft_entry(
        &self,
        account: &str,
        name: &str,
        entry: Option<&RawValue>,
    ) -> Result<()> {
        let hash = hex(hash_of(name.as_bytes()));
        match entry {
            Some(entry) => self.execute(
                "INSERT INTO draft_entries (account, hash, name, entry) VALUES (?1, ?2, ?3, ?4)
                 ON CONFLICT (account, hash) DO UPDATE SET entry = ?4",
                (account, hash, name, entry.get()),
            ),
            None => self.execute(
                "DELETE FROM draft_entries WHERE account = ?1 AND hash = ?2",
                (account, hash),
            ),
        }?;
        Ok(())
    }
}

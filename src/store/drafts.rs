//! What each user has gathered and not yet published. The page decides what an entry holds.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::transaction::{hash_of, hex, text_in, time_in};
use super::{Result, Transaction};
use crate::rules::Mark;

/// How long discarded work can be brought back. The page states this too.
const ASIDE_TIME: SignedDuration = SignedDuration::from_hours(7 * 24);

#[derive(Deserialize)]
struct MarkEntry {
    mark: Mark,
}

impl Transaction<'_> {
    /// The marks in everyone's drafts, each with its account and its time.
    pub fn drafted_marks(&self) -> Result<Vec<(String, Timestamp, Mark)>> {
        let sql = "SELECT account, entry, saved_at FROM draft_entries WHERE name LIKE 'mark:%'";
        let marks = self.all(sql, [], |row| {
            let Ok(MarkEntry { mark }) = serde_json::from_slice(text_in(row, 1)?) else {
                return Ok(None);
            };
            Ok(Some((row.get(0)?, time_in(row, 2)?, mark)))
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

    pub fn expire_discarded_work(&self, now: Timestamp) -> Result<()> {
        let sql = "DELETE FROM draft_entries WHERE name LIKE 'aside:%' AND saved_at < ?1";
        if self.execute(sql, [(now - ASIDE_TIME).as_microsecond()])? > 0 {
            self.repack("draft_entries")?;
        }
        Ok(())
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
                "INSERT INTO draft_entries (account, hash, name, entry, saved_at) VALUES (?1, ?2, ?3, ?4, ?5)
                 ON CONFLICT (account, hash) DO UPDATE SET entry = ?4, saved_at = ?5",
                (account, hash, name, entry.get(), Timestamp::now().as_microsecond()),
            ),
            None => self.execute(
                "DELETE FROM draft_entries WHERE account = ?1 AND hash = ?2",
                (account, hash),
            ),
        }?;
        Ok(())
    }
}

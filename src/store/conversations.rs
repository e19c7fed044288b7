//! A copy of the conversations that a process has in memory, for the next process.

use std::ops::ControlFlow;

use jiff::Timestamp;

use super::transaction::{hex, text_in};
use super::{Result, Transaction};
use crate::question::{ConversationKey, StoredConversation};

impl Transaction<'_> {
    pub fn save_conversation(
        &self,
        key: ConversationKey,
        turns: &StoredConversation,
        now: Timestamp,
    ) -> Result<()> {
        self.execute(
            "INSERT INTO conversations (id, written_at, turns) VALUES (?1, ?2, ?3)
             ON CONFLICT (id) DO UPDATE SET written_at = ?2, turns = ?3",
            (
                hex(key),
                now.as_microsecond(),
                serde_json::to_string(turns)?,
            ),
        )?;
        Ok(())
    }

    /// Oldest first. One that can't be read is forgotten.
    pub fn conversations_since(
        &self,
        time: Timestamp,
        mut each: impl FnMut(ConversationKey, StoredConversation),
    ) -> Result<()> {
        let sql = "SELECT id, turns FROM conversations WHERE written_at >= ?1 ORDER BY written_at";
        self.scan(sql, [time.as_microsecond()], |row| {
            let key = ConversationKey::from_str_radix(&row.get::<String>(0)?, 16);
            if let (Ok(key), Ok(turns)) = (key, serde_json::from_slice(text_in(row, 1)?)) {
                each(key, turns);
            }
            Ok(ControlFlow::Continue(()))
        })
    }

    pub fn forget_text_of_conversations(&self) -> Result<()> {
        let ids: Vec<String> = self.column("SELECT id FROM conversations", [])?;
        for id in ids {
            let before: Option<String> =
                self.value("SELECT turns FROM conversations WHERE id = ?1", [&id])?;
            let before = before.unwrap_or_default();
            let Ok(mut turns) = serde_json::from_str::<StoredConversation>(&before) else {
                self.execute("DELETE FROM conversations WHERE id = ?1", [&id])?;
                continue;
            };
            turns.forget_text();
            let after = serde_json::to_string(&turns)?;
            if after != before {
                self.execute(
                    "UPDATE conversations SET turns = ?2 WHERE id = ?1",
                    [&id, &after],
                )?;
            }
        }
        self.repack_conversations()
    }

    pub fn expire_conversations(&self, cutoff: Timestamp, most: usize) -> Result<()> {
        let sql = "SELECT written_at FROM conversations ORDER BY written_at DESC LIMIT 1 OFFSET ?1";
        let last_that_fits = self.value(sql, [most as i64])?.unwrap_or(i64::MIN);
        let sql = "DELETE FROM conversations WHERE written_at < ?1";
        self.execute(sql, [cutoff.as_microsecond().max(last_that_fits)])
            .map(drop)
    }
}

//! Audits: random samples of decisions, and a person's marks on them.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::transaction::{text_in, time_in};
use super::{Result, SubjectScope, Transaction};
use crate::protocol::QueryType;
use crate::question::{DecisionId, Label};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Audit {
    #[serde(default)]
    pub name: String,
    pub drawn_at: Timestamp,
    pub drawn_by: String,
    /// Of the first and the last decision that it was drawn from.
    pub since: Timestamp,
    pub until: Timestamp,
    /// How many there were.
    pub population: usize,
    /// Those that it was drawn from. It says nothing of any other set of subjects.
    #[serde(skip)]
    pub subjects: SubjectScope,
    /// In random order, so that any run from the first is a random sample too.
    pub items: Vec<AuditItem>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AuditItem {
    pub id: DecisionId,
    pub time: Timestamp,
    /// Empty once it has expired or been erased.
    pub question: String,
    pub subject_id: Option<String>,
    /// The questions before it, oldest first.
    pub history: Vec<String>,
    pub incoming: QueryType,
    /// As it was decided at the time.
    #[serde(rename = "type")]
    pub kind: QueryType,
    pub mark: Option<AuditAnswer>,
    pub marked_by: Option<String>,
    pub marked_at: Option<Timestamp>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum AuditAnswer {
    /// The person can't tell either, so it counts neither way.
    Unclear,
    #[serde(untagged)]
    Label(Label),
}

impl AuditItem {
    pub(super) fn forget_text(&mut self) {
        self.question.clear();
        self.history.clear();
    }
}

impl Transaction<'_> {
    pub fn add_audit(&self, audit: &Audit) -> Result<()> {
        let [drawn_at, since, until] =
            [audit.drawn_at, audit.since, audit.until].map(Timestamp::as_microsecond);
        self.execute(
            "INSERT INTO audits (name, drawn_at, drawn_by, since, until, population, subjects)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)",
            (
                &audit.name,
                drawn_at,
                &audit.drawn_by,
                since,
                until,
                audit.population as i64,
                audit.subjects.to_column()?,
            ),
        )?;
        for (position, item) in audit.items.iter().enumerate() {
            self.save_audit_item(&audit.name, position, item)?;
        }
        Ok(())
    }

    pub fn save_audit_item(&self, audit: &str, position: usize, item: &AuditItem) -> Result<()> {
        let can_expire = !item.question.is_empty();
        let expires_from = can_expire.then(|| item.time.as_microsecond());
        self.execute(
            "INSERT INTO audit_items (audit, position, expires_from, item) VALUES (?1, ?2, ?3, ?4)
             ON CONFLICT (audit, position) DO UPDATE SET expires_from = ?3, item = ?4",
            (
                audit,
                position as i64,
                expires_from,
                serde_json::to_string(item)?,
            ),
        )?;
        Ok(())
    }

    /// Each with the subjects that it was drawn from, newest first.
    pub fn audit_names(&self) -> Result<Vec<(String, SubjectScope)>> {
        let sql = "SELECT name, subjects FROM audits ORDER BY drawn_at DESC";
        self.all(sql, [], |row| {
            Ok((row.get(0)?, SubjectScope::from_column(row, 1)?))
        })
    }

    pub fn audit(&self, name: &str) -> Result<Option<Audit>> {
        let sql = "SELECT drawn_at, drawn_by, since, until, population, subjects FROM audits WHERE name = ?1";
        let items_sql = "SELECT item FROM audit_items WHERE audit = ?1 ORDER BY position";
        let mut found = self.all(sql, [name], |row| {
            Ok(Audit {
                name: name.to_owned(),
                drawn_at: time_in(row, 0)?,
                drawn_by: row.get(1)?,
                since: time_in(row, 2)?,
                until: time_in(row, 3)?,
                population: row.get::<i64>(4)? as usize,
                subjects: SubjectScope::from_column(row, 5)?,
                items: self.all(items_sql, [name], |row| {
                    Ok(serde_json::from_slice(text_in(row, 0)?)?)
                })?,
            })
        })?;
        Ok(found.pop())
    }

    /// Those that still have their text, each with its audit and its position.
    pub(super) fn audit_items_before(
        &self,
        time: Timestamp,
    ) -> Result<Vec<(String, usize, AuditItem)>> {
        let sql = "SELECT audit, position, item FROM audit_items WHERE expires_from < ?1";
        self.all(sql, [time.as_microsecond()], |row| {
            let item = serde_json::from_slice(text_in(row, 2)?)?;
            Ok((row.get(0)?, row.get::<i64>(1)? as usize, item))
        })
    }
}

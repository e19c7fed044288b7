//! The audit trail: who did what, when, and from where. Nothing here changes or deletes an entry.

use std::fmt::{Display, Write};
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::row::Params;
use super::transaction::{name_of, time_in, variant_in};
use super::{Account, Result, Transaction};
use crate::text::clip;

const MAX_VALUE_BYTES: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub enum TrailAction {
    SignIn,
    SignInRefused,
    SignOut,
    /// Questions were shown with no search, as the latest ones or the marks are.
    List,
    Search,
    OpenConversation,
    OpenDecision,
    Download,
    Change,
    Approval,
    Drop,
    /// An audit was drawn, or one of its questions marked.
    Audit,
    /// The LLM's labelling was started, stopped or resumed, or its labels discarded.
    Labelling,
    Erasure,
    Account,
    Backup,
    Restore,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct TrailEntry {
    /// 0 until it is stored.
    pub id: i64,
    #[cfg_attr(test, ts(type = "string"))]
    pub time: Timestamp,
    pub who: Option<String>,
    /// An address, [`COMMAND`](Self::COMMAND) or [`DISK`](Self::DISK).
    pub source: String,
    pub action: TrailAction,
    /// `name=value` pairs. It has no question, since it is kept for good.
    pub detail: String,
    /// The words or the conversation that were asked for.
    pub quoted: Option<String>,
}

/// Each part that is set must hold.
#[derive(Default, Deserialize)]
pub struct TrailFilter {
    pub before: Option<i64>,
    pub who: Option<String>,
    pub action: Option<TrailAction>,
}

impl TrailEntry {
    pub const COMMAND: &str = "command";
    pub const DISK: &str = "disk";

    pub fn new(who: Option<&str>, source: &str, action: TrailAction) -> Self {
        Self {
            id: 0,
            time: Timestamp::now(),
            who: who.map(one_line),
            source: source.to_owned(),
            action,
            detail: String::new(),
            quoted: None,
        }
    }

    /// A value that could pass for several pairs is written as a JSON string.
    pub fn with(mut self, name: &str, value: impl Display) -> Self {
        let mut value = one_line(&value.to_string());
        if value.is_empty() || value.contains(|c: char| c.is_whitespace() || "=\"".contains(c)) {
            value = serde_json::Value::from(value).to_string();
        }
        let space = if self.detail.is_empty() { "" } else { " " };
        _ = write!(self.detail, "{space}{name}={value}");
        self
    }

    pub fn with_any(self, name: &str, value: Option<impl Display>) -> Self {
        value
            .into_iter()
            .fold(self, |this, value| this.with(name, value))
    }

    pub fn about_account(self, name: &str, account: &Account) -> Self {
        let subjects = account
            .subjects
            .ids()
            .map(|ids| Vec::from_iter(ids.iter().cloned()).join(","));
        let named = self.with("name", name).with("role", account.role.name());
        named.with_any("subjects", subjects)
    }

    pub fn quoting(self, text: &str) -> Self {
        Self {
            quoted: Some(one_line(text)),
            ..self
        }
    }
}

fn one_line(text: &str) -> String {
    clip(text, MAX_VALUE_BYTES).replace(char::is_control, " ")
}

impl Transaction<'_> {
    pub fn add_to_trail(&self, entry: &TrailEntry) -> Result<()> {
        let id = self.add_to_counter("trail", 1)?;
        let time = entry.time.as_microsecond();
        self.execute(
            "INSERT INTO trail (id, time, who, source, action, detail) VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
            (id, time, &entry.who, &entry.source, name_of(entry.action)?, &entry.detail),
        )?;
        if let Some(quoted) = &entry.quoted {
            let sql = "INSERT INTO trail_quotes (entry, time, quoted) VALUES (?1, ?2, ?3)";
            self.execute(sql, (id, time, quoted))?;
        }
        Ok(())
    }

    /// Whether an entry that says the same was made up to this long before it.
    pub fn trail_has_like(&self, entry: &TrailEntry, within: Duration) -> Result<bool> {
        let [since, until] = [entry.time - within, entry.time].map(Timestamp::as_microsecond);
        let condition =
            "trail.time BETWEEN ?1 AND ?2 AND source = ?3 AND action = ?4 AND detail = ?5";
        let params = (
            since,
            until,
            &entry.source,
            name_of(entry.action)?,
            &entry.detail,
        );
        let alike = self.trail_where(condition, params)?;
        Ok(alike.iter().any(|one| {
            one.who == entry.who && (one.quoted == entry.quoted || one.time == entry.time)
        }))
    }

    /// Newest first.
    pub fn trail(&self, filter: &TrailFilter, most: i64) -> Result<Vec<TrailEntry>> {
        let action = filter.action.map(name_of).transpose()?;
        self.trail_where(
            "id < ?1 AND (?2 = '' OR who = ?2) AND (?3 = '' OR action = ?3) ORDER BY id DESC LIMIT ?4",
            (
                filter.before.unwrap_or(i64::MAX),
                filter.who.as_deref().unwrap_or_default(),
                action.unwrap_or_default(),
                most
            ),
        )
    }

    fn trail_where(&self, condition: &str, params: impl Params) -> Result<Vec<TrailEntry>> {
        let sql = format!(
            "SELECT id, trail.time, who, source, action, detail, quoted
             FROM trail LEFT JOIN trail_quotes ON entry = id WHERE {condition}"
        );
        self.all(&sql, params, |row| {
            Ok(TrailEntry {
                id: row.get(0)?,
                time: time_in(row, 1)?,
                who: row.get(2)?,
                source: row.get(3)?,
                action: variant_in(row, 4)?,
                detail: row.get(5)?,
                quoted: row.get(6)?,
            })
        })
    }
}

//! Changes to the rules, their edits, and the revisions that the live ones make.

use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::row::{Params, Row};
use super::transaction::{hash_of, hex, name_of, time_in, variant_in};
use super::{Result, StoreError, TrailAction, TrailEntry, Transaction};
use crate::diagnostics::{Language, Message};

/// Rises with each write to the history, by a random step. A standby that takes over may lack the last writes,
/// and must not give their numbers to others.
const VERSION: &str = "history_version";
/// Differs between two histories that are not one another's continuation.
const LINEAGE: &str = "history_lineage";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Kind {
    /// An operator's file, in the rules directory with this index.
    Directory(usize),
    /// An analyst's file. All that follow are analysts' too.
    File,
    Mark,
    Route,
    Subject,
}

/// Equal versions mean equal histories.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct HistoryVersion {
    pub lineage: i64,
    pub number: i64,
}

/// Names one file or item.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    pub kind: Kind,
    pub name: Arc<str>,
}

#[derive(Clone, Debug)]
pub struct Blob {
    pub hash: u128,
    pub bytes: Bytes,
}

/// `old` is missing for what is added, and `new` for what is removed.
#[derive(Clone, Debug, PartialEq)]
pub struct Edit {
    pub key: Key,
    pub old: Option<Blob>,
    pub new: Option<Blob>,
}

/// What one change made of a file or an item.
pub struct Version {
    /// Missing if it removed it.
    pub hash: Option<u128>,
    pub author: Option<String>,
    pub time: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum State {
    /// It has made a revision. It stays so even once it is reverted, since that is another change.
    Live,
    Held,
    Refused,
    Dropped,
    /// It was held or refused, and a later save has written over its files.
    Replaced,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    Disk,
    Workbench,
    Import,
    Revert,
    Restore,
    /// The point at which a site moved to the store.
    Upgrade,
}

/// A row of `changes`, where the schema describes each field.
#[derive(Clone, Debug)]
pub struct Change {
    /// 0 until it is stored.
    pub id: i64,
    pub state: State,
    pub origin: Origin,
    pub author: Option<String>,
    pub time: Timestamp,
    pub revision: String,
    pub target: Option<i64>,
    pub decided_by: Option<String>,
    /// Why it was held or refused.
    pub reason: Option<Message>,
    pub comparison: Option<String>,
    pub position: Option<i64>,
    pub baseline: Option<i64>,
}

impl From<Kind> for String {
    fn from(kind: Kind) -> Self {
        match kind {
            Kind::Directory(index) => format!("directory {}", index + 1),
            Kind::File => "file".into(),
            Kind::Mark => "mark".into(),
            Kind::Route => "route".into(),
            Kind::Subject => "subject".into(),
        }
    }
}

impl TryFrom<String> for Kind {
    type Error = String;

    fn try_from(name: String) -> std::result::Result<Self, String> {
        let directory = || {
            name.strip_prefix("directory ")?
                .parse::<usize>()
                .ok()?
                .checked_sub(1)
        };
        match name.as_str() {
            "file" => Ok(Self::File),
            "mark" => Ok(Self::Mark),
            "route" => Ok(Self::Route),
            "subject" => Ok(Self::Subject),
            _ => directory()
                .map(Self::Directory)
                .ok_or_else(|| format!("{name:?} is no kind of item")),
        }
    }
}

impl Key {
    pub fn new(kind: Kind, name: &str) -> Self {
        let name = name.into();
        Self { kind, name }
    }

    pub(super) fn read(row: &Row<'_>) -> Result<Self> {
        Ok(Self::new(variant_in(row, 0)?, &row.get::<String>(1)?))
    }
}

impl Blob {
    pub fn new(bytes: impl Into<Bytes>) -> Self {
        let bytes = bytes.into();
        let hash = hash_of(&bytes);
        Self { hash, bytes }
    }

    /// What a draft knows a file's content by.
    pub fn version(&self) -> String {
        hex(self.hash)
    }
}

impl PartialEq for Blob {
    fn eq(&self, other: &Self) -> bool {
        self.hash == other.hash
    }
}

impl Change {
    /// As it is before it is judged.
    pub fn new(origin: Origin, author: Option<&str>, time: Timestamp) -> Self {
        Self {
            id: 0,
            state: State::Held,
            origin,
            author: author.map(str::to_owned),
            time,
            revision: String::new(),
            target: None,
            decided_by: None,
            reason: None,
            comparison: None,
            position: None,
            baseline: None,
        }
    }

    /// For the step that has just given it its state. `source` is where that was asked for.
    pub fn trail_entry(&self, source: &str) -> TrailEntry {
        let (who, source, action) = match (&self.decided_by, self.state) {
            (Some(by), State::Dropped) => (Some(by), source, TrailAction::Drop),
            (Some(by), _) => (Some(by), source, TrailAction::Approval),
            (None, _) if self.origin == Origin::Disk => {
                (None, TrailEntry::DISK, TrailAction::Change)
            }
            (None, _) => (self.author.as_ref(), source, TrailAction::Change),
        };
        TrailEntry::new(who.map(String::as_str), source, action)
            .with("change", self.id)
            .with_any("state", name_of(self.state).ok())
            .with_any("origin", name_of(self.origin).ok())
    }

    fn read(row: &Row<'_>) -> Result<Self> {
        let reason = Option::<String>::zip(row.get(8)?, row.get::<Option<String>>(9)?);
        Ok(Self {
            id: row.get(0)?,
            state: variant_in(row, 1)?,
            origin: variant_in(row, 2)?,
            author: row.get(3)?,
            time: time_in(row, 4)?,
            revision: row.get(5)?,
            target: row.get(6)?,
            decided_by: row.get(7)?,
            reason: reason.map(|(english, chinese)| Message::in_both(english, chinese)),
            comparison: row.get(10)?,
            position: row.get(11)?,
            baseline: row.get(12)?,
        })
    }
}

impl Transaction<'_> {
    pub fn history_version(&self) -> Result<HistoryVersion> {
        Ok(HistoryVersion {
            lineage: self.counter(LINEAGE)?,
            number: self.counter(VERSION)?,
        })
    }

    /// Starts a write to the history, and returns its next version. Nothing if it is no longer at `version`.
    pub fn advance_history(&self, version: HistoryVersion) -> Result<Option<HistoryVersion>> {
        if self.history_version()? != version {
            return Ok(None);
        }
        let number = self.add_to_counter(VERSION, fastrand::i64(1..1 << 24))?;
        Ok(Some(HistoryVersion { number, ..version }))
    }

    pub(super) fn start_new_history(&self) -> Result<()> {
        self.set_counter(LINEAGE, fastrand::i64(1..))
    }

    fn changes_where(&self, condition: &str, params: impl Params) -> Result<Vec<Change>> {
        let sql = format!(
            "SELECT id, state, origin, author, time, revision, target, decided_by, reason_en, reason_zh,
                    comparison, position, baseline
             FROM changes WHERE {condition}"
        );
        self.all(&sql, params, Change::read)
    }

    pub fn change(&self, id: i64) -> Result<Option<Change>> {
        Ok(self.changes_where("id = ?1", [id])?.pop())
    }

    /// Newest first.
    pub fn changes_before(&self, id: i64, most: i64) -> Result<Vec<Change>> {
        self.changes_where("id < ?1 ORDER BY id DESC LIMIT ?2", [id, most])
    }

    /// The live change that made the last revision before this position.
    pub fn live_change_before(&self, position: i64) -> Result<Option<Change>> {
        let condition = "position < ?1 ORDER BY position DESC LIMIT 1";
        Ok(self.changes_where(condition, [position])?.pop())
    }

    /// Those that are held, and the refused saves that still lie on disk. Oldest first.
    pub fn open_changes(&self) -> Result<Vec<Change>> {
        let condition = "state = 'held' OR (state = 'refused' AND origin = 'disk') ORDER BY id";
        self.changes_where(condition, [])
    }

    /// Those whose revision's name starts so, newest first.
    pub fn changes_named(&self, start: &str) -> Result<Vec<Change>> {
        let condition = "revision >= ?1 AND revision < ?1 || 'z' ORDER BY id DESC";
        self.changes_where(condition, [start])
    }

    /// Whether a revert of it is live, and hasn't itself been reverted.
    pub fn is_reverted(&self, id: i64) -> Result<bool> {
        let sql = "SELECT MAX(id) FROM changes WHERE target = ?1 AND origin = 'revert' AND state = 'live'";
        match self.value(sql, [id])? {
            Some(revert) => Ok(!self.is_reverted(revert)?),
            None => Ok(false),
        }
    }

    /// Adds it, or updates the one with its id. Returns that id.
    pub fn save_change(&self, change: &Change) -> Result<i64> {
        let id = match change.id {
            0 => self.add_to_counter("changes", 1)?,
            id => id,
        };
        let reason = |language| change.reason.as_ref().map(|reason| reason.text(language));
        self.execute(
            "INSERT INTO changes (id, state, origin, author, time, revision, target, decided_by, reason_en,
                                  reason_zh, comparison, position, baseline)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13)
             ON CONFLICT (id) DO UPDATE SET state = ?2, revision = ?6, decided_by = ?8, reason_en = ?9,
                                            reason_zh = ?10, comparison = ?11, position = ?12, baseline = ?13",
            (
                id,
                name_of(change.state)?,
                name_of(change.origin)?,
                &change.author,
                change.time.as_microsecond(),
                &change.revision,
                change.target,
                &change.decided_by,
                reason(Language::English),
                reason(Language::Chinese),
                &change.comparison,
                change.position,
                change.baseline,
            ),
        )?;
        Ok(id)
    }

    /// In place of any that the change had.
    pub fn save_edits(&self, change: i64, edits: &[Edit]) -> Result<()> {
        self.execute("DELETE FROM edits WHERE change = ?1", [change])?;
        for Edit { key, old, new } in edits {
            for blob in old.iter().chain(new) {
                let sql =
                    "INSERT INTO blobs (hash, content) VALUES (?1, ?2) ON CONFLICT DO NOTHING";
                self.execute(sql, (blob.version(), &blob.bytes[..]))?;
            }
            let [old, new] = [old, new].map(|blob| blob.as_ref().map(Blob::version));
            self.execute(
                "INSERT INTO edits (change, kind, name, old_hash, new_hash) VALUES (?1, ?2, ?3, ?4, ?5)",
                (change, String::from(key.kind), &*key.name, old, new),
            )?;
        }
        Ok(())
    }

    /// In the order of their keys.
    pub fn edits(&self, change: i64) -> Result<Vec<Edit>> {
        let mut edits = self.edits_where("change = ?1", [change])?;
        edits.sort_by(|one, other| one.key.cmp(&other.key));
        Ok(edits)
    }

    pub fn edit_of(&self, change: i64, key: &Key) -> Result<Option<Edit>> {
        let params = (change, String::from(key.kind), &*key.name);
        Ok(self
            .edits_where("change = ?1 AND kind = ?2 AND name = ?3", params)?
            .pop())
    }

    fn edits_where(&self, condition: &str, params: impl Params) -> Result<Vec<Edit>> {
        let sql = format!("SELECT kind, name, old_hash, new_hash FROM edits WHERE {condition}");
        self.all(&sql, params, |row| {
            Ok(Edit {
                key: Key::read(row)?,
                old: self.blob(hash_in(row, 2)?)?,
                new: self.blob(hash_in(row, 3)?)?,
            })
        })
    }

    /// Each time that a live change has edited it, oldest first.
    pub fn live_versions(&self, key: &Key) -> Result<Vec<Version>> {
        let sql = "SELECT new_hash, author, time FROM changes JOIN edits ON change = id
                   WHERE position IS NOT NULL AND kind = ?1 AND name = ?2 ORDER BY position";
        self.all(sql, (String::from(key.kind), &*key.name), |row| {
            Ok(Version {
                hash: hash_in(row, 0)?,
                author: row.get(1)?,
                time: time_in(row, 2)?,
            })
        })
    }

    /// The same without their content: each key, and whether there is an old one and a new one.
    pub fn edited_keys(&self, change: i64) -> Result<Vec<(Key, bool, bool)>> {
        let sql = "SELECT kind, name, old_hash IS NOT NULL, new_hash IS NOT NULL FROM edits
                   WHERE change = ?1 ORDER BY kind, name";
        self.all(sql, [change], |row| {
            Ok((Key::read(row)?, row.get(2)?, row.get(3)?))
        })
    }

    /// What has become of each key that was edited after one position, up to another.
    pub fn edited_between(&self, after: i64, up_to: i64) -> Result<Vec<(Key, Option<Blob>)>> {
        let sql = "SELECT kind, name, new_hash FROM changes JOIN edits ON change = id
                   WHERE position > ?1 AND position <= ?2 ORDER BY position";
        let edits = self.all(sql, [after, up_to], |row| {
            Ok((Key::read(row)?, hash_in(row, 2)?))
        })?;
        let latest = BTreeMap::from_iter(edits).into_iter();
        latest
            .map(|(key, hash)| Ok((key, self.blob(hash)?)))
            .collect()
    }

    pub fn blob(&self, hash: Option<u128>) -> Result<Option<Blob>> {
        let Some(hash) = hash else { return Ok(None) };
        let bytes =
            self.value::<Vec<u8>>("SELECT content FROM blobs WHERE hash = ?1", [hex(hash)])?;
        match bytes.map(Blob::new) {
            Some(blob) if blob.hash == hash => Ok(Some(blob)),
            _ => Err(StoreError::Damaged(format!(
                "content {} is not as it was stored",
                hex(hash)
            ))),
        }
    }

    /// For a hash that a client has sent, and that may be of nothing.
    pub fn blob_of_version(&self, version: &str) -> Result<Option<Blob>> {
        let bytes =
            self.value::<Vec<u8>>("SELECT content FROM blobs WHERE hash = ?1", [version])?;
        Ok(bytes.map(Blob::new))
    }
}

pub(super) fn hash_in(row: &Row<'_>, column: usize) -> Result<Option<u128>> {
    let hash: Option<String> = row.get(column)?;
    let parsed = hash.map(|hash| u128::from_str_radix(&hash, 16)).transpose();
    parsed.map_err(|error| StoreError::Damaged(error.to_string()))
}

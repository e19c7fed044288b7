//! All that a site stores, in one database: SQLite in `state.dir`, or PostgreSQL.
//!
//! [`database`] runs transactions on [`sqlite`] or [`postgres`]. Most other files have the queries for one subject, as
//! methods of [`Transaction`]. Each of them can block, so none is called on a traffic thread.

mod accounts;
mod adoption;
mod audits;
mod backup;
mod changes;
mod conversations;
mod counts;
mod database;
mod decisions;
mod drafts;
mod erasing;
mod erasure;
mod error;
mod expiry;
mod files;
mod labelling;
mod postgres;
mod record;
mod replicas;
mod reservations;
mod row;
mod samples;
mod saved_question;
mod schema;
mod search;
mod seen_files;
mod sqlite;
mod subject_scope;
mod trail;
mod transaction;
mod uploads;

use std::sync::OnceLock;

pub use self::accounts::{Account, Permission};
pub use self::adoption::UnreadLog;
pub use self::audits::{Audit, AuditAnswer, AuditItem};
pub use self::changes::{Blob, Change, Edit, HistoryVersion, Key, Kind, Origin, State};
pub use self::counts::{Counts, DailyCounts, Tally};
pub use self::database::{Database, Populate};
pub use self::decisions::{NewDecision, Series, StoredDecision};
pub use self::erasing::Erased;
pub use self::erasure::{Erasure, Fate, Target};
pub use self::error::{Result, StoreError};
pub use self::files::{check_writable, write_private, write_whole};
pub use self::labelling::{Agreement, LabellingRun, LabellingState, LlmLabel, LlmTask};
pub use self::postgres::{Miss, SharedConversations};
pub use self::record::Record;
pub use self::replicas::Replica;
pub use self::reservations::Reservation;
pub use self::samples::{Sample, Variety};
pub use self::saved_question::SavedQuestion;
pub use self::search::Filter;
pub use self::sqlite::files_of as files_of_database;
pub use self::subject_scope::SubjectScope;
pub use self::trail::{TrailAction, TrailEntry, TrailFilter};
pub use self::transaction::Transaction;
pub use self::uploads::Upload;
use crate::settings::Settings;

pub struct Store {
    pub database: Database,
    /// Has the latest questions where none may be written.
    in_memory: OnceLock<Database>,
}

impl Store {
    /// It is opened on first use. If there is none, one is made, and `populate` fills it.
    pub fn new(settings: &Settings, populate: Populate) -> Self {
        Self::over(Database::of_site(settings, Some(populate)))
    }

    /// Nothing where no store has been made yet.
    pub fn existing(settings: &Settings) -> Option<Self> {
        let database = Database::of_site(settings, None);
        let exists = match database.path() {
            Some(path) => path.exists(),
            None => !matches!(database.read(|_| Ok(())), Err(StoreError::Gone)),
        };
        exists.then(|| Self::over(database))
    }

    fn over(database: Database) -> Self {
        Self {
            database,
            in_memory: OnceLock::new(),
        }
    }

    pub fn read<T>(&self, work: impl FnOnce(&Transaction<'_>) -> Result<T>) -> Result<T> {
        self.database.read(work)
    }

    pub fn write<T>(&self, work: impl FnOnce(&Transaction<'_>) -> Result<T>) -> Result<T> {
        self.database.write(work)
    }

    /// Nothing unless some questions have been kept off the disk.
    pub fn in_memory(&self) -> Option<&Database> {
        self.in_memory.get()
    }

    /// Where decisions and samples are.
    pub fn questions(&self, settings: &Settings) -> &Database {
        if settings.store.keep_days > 0 {
            return &self.database;
        }
        self.in_memory.get_or_init(Database::in_memory)
    }
}

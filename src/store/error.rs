//! Why the store couldn't do something.

use std::{fmt, io};

use rusqlite::ErrorCode;
use rusqlite::types::FromSqlError;
use tokio_postgres::error::SqlState;

use crate::diagnostics::{Message, messages};

pub type Result<T> = std::result::Result<T, StoreError>;

#[derive(Clone, Debug)]
pub enum StoreError {
    Full,
    Locked,
    Damaged(String),
    /// Its file or its tables have been deleted, or never made.
    Gone,
    /// A later release has migrated it to this version.
    TooNew(i64),
    /// It has this version, and only a server or a command that changes the site migrates a shared one.
    TooOld(i64),
    Other(Message),
}

impl StoreError {
    pub fn message(&self) -> Message {
        messages::store_unusable(self.cause())
    }

    pub fn cause(&self) -> Message {
        match self {
            Self::Full => messages::store_full(),
            Self::Locked => messages::store_locked(),
            Self::Damaged(detail) => messages::store_damaged(detail),
            Self::Gone => messages::store_gone(),
            Self::TooNew(version) => messages::store_too_new(version),
            Self::TooOld(version) => messages::store_too_old(version),
            Self::Other(cause) => cause.clone(),
        }
    }
}

impl fmt::Display for StoreError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.message().fmt(f)
    }
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DiskFull) => Self::Full,
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => Self::Locked,
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => {
                Self::Damaged(error.to_string())
            }
            _ => Self::Other(Message::verbatim(&error.to_string())),
        }
    }
}

impl From<tokio_postgres::Error> for StoreError {
    fn from(error: tokio_postgres::Error) -> Self {
        let Some(refusal) = error.as_db_error() else {
            return Self::Other(Message::of_error(&error.into()));
        };
        match *refusal.code() {
            SqlState::DISK_FULL => Self::Full,
            SqlState::LOCK_NOT_AVAILABLE => Self::Locked,
            SqlState::UNDEFINED_TABLE => Self::Gone,
            // Its detail can quote a row.
            _ => Self::Other(messages::postgres_says(refusal.message())),
        }
    }
}

impl From<FromSqlError> for StoreError {
    fn from(error: FromSqlError) -> Self {
        anyhow::Error::from(error).into()
    }
}

impl From<io::Error> for StoreError {
    fn from(error: io::Error) -> Self {
        anyhow::Error::from(error).into()
    }
}

impl From<serde_json::Error> for StoreError {
    fn from(error: serde_json::Error) -> Self {
        anyhow::Error::from(error).into()
    }
}

impl From<anyhow::Error> for StoreError {
    fn from(error: anyhow::Error) -> Self {
        Self::Other(Message::of_error(&error))
    }
}

/// As a `Message`, so that a command prints it in the user's language.
impl From<StoreError> for anyhow::Error {
    fn from(error: StoreError) -> Self {
        error.message().into()
    }
}

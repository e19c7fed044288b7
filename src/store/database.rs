//! One database of either kind, and how it has last failed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use parking_lot::Mutex;

use super::postgres::Postgres;
use super::sqlite::Sqlite;
use super::{Result, StoreError, Transaction};
use crate::diagnostics::messages;
use crate::settings::Settings;

/// How long a write waits for another writer.
pub(super) const LOCK_TIMEOUT: Duration = Duration::from_secs(10);
pub(super) const MAX_IDLE_CONNECTIONS: usize = 4;

/// Fills a database that has just been made.
pub type Populate = Box<dyn Fn(&Transaction<'_>) -> Result<()> + Send + Sync>;

pub struct Database {
    /// Beside PostgreSQL it is never opened, and only says where earlier stores lie.
    pub(super) file: Sqlite,
    pub(super) postgres: Option<Postgres>,
    /// Why it last failed, until a write succeeds.
    fault: Mutex<Option<StoreError>>,
}

/// In both databases, writers take turns and readers wait for nobody.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    Read,
    /// On disk when it returns.
    Write,
    /// Survives a kill when it returns, and a power cut soon after.
    BackgroundWrite,
}

type Work<'w> = Box<dyn FnOnce(&Transaction<'_>) -> Result<()> + 'w>;

impl Database {
    /// With `populate`, it is made on first use if there is none.
    pub fn of_site(settings: &Settings, populate: Option<Populate>) -> Self {
        let dir = &settings.state.dir;
        let Some(server) = &settings.store.postgres else {
            return Self::in_file(Sqlite::in_dir(dir, populate));
        };
        let mut this = Self::in_file(Sqlite::in_dir(dir, None));
        let file = this.file.path().to_owned();
        let unless_unmoved = |populate: Populate| -> Populate {
            Box::new(move |transaction| match file.exists() {
                true => Err(StoreError::Other(messages::store_is_not_moved(
                    file.display().to_string(),
                ))),
                false => populate(transaction),
            })
        };
        this.postgres = Some(Postgres::new(server.clone(), populate.map(unless_unmoved)));
        this
    }

    /// The file must exist.
    pub fn at(path: &Path) -> Self {
        Self::in_file(Sqlite::at(path))
    }

    pub(super) fn in_memory() -> Self {
        Self::in_file(Sqlite::in_memory())
    }

    fn in_file(file: Sqlite) -> Self {
        Self {
            file,
            postgres: None,
            fault: Mutex::default(),
        }
    }

    /// Whether replicas on other hosts can use it.
    pub fn is_shared(&self) -> bool {
        self.postgres.is_some()
    }

    /// Nothing for PostgreSQL.
    pub fn path(&self) -> Option<&Path> {
        (!self.is_shared()).then(|| self.file.path())
    }

    /// For a message. It has no password.
    pub fn location(&self) -> String {
        match &self.postgres {
            Some(postgres) => postgres.location(),
            None => self.file.path().display().to_string(),
        }
    }

    pub fn fault(&self) -> Option<StoreError> {
        self.fault.lock().clone()
    }

    /// All its queries see one state.
    pub fn read<T>(&self, work: impl FnOnce(&Transaction<'_>) -> Result<T>) -> Result<T> {
        self.transact(Access::Read, work)
    }

    /// All of it is stored, or none.
    pub fn write<T>(&self, work: impl FnOnce(&Transaction<'_>) -> Result<T>) -> Result<T> {
        self.transact(Access::Write, work)
    }

    /// For what nobody waits for, and is tried again if it fails.
    pub fn write_in_background<T>(
        &self,
        work: impl FnOnce(&Transaction<'_>) -> Result<T>,
    ) -> Result<T> {
        self.transact(Access::BackgroundWrite, work)
    }

    /// Finds out whether a server could use its PostgreSQL, and changes nothing there.
    pub fn try_out(&self) -> Result<()> {
        self.postgres.as_ref().map_or(Ok(()), Postgres::try_out)
    }

    /// Gets deleted text out of SQLite's write-ahead log.
    pub fn checkpoint(&self) -> Result<()> {
        match self.postgres {
            Some(_) => Ok(()),
            None => self.file.checkpoint(),
        }
    }

    /// Writes the tables anew, so that they have no byte of what was deleted. Writers wait meanwhile.
    pub fn vacuum(&self) -> Result<()> {
        match &self.postgres {
            Some(postgres) => postgres.vacuum(),
            None => self.file.vacuum(),
        }
    }

    /// Those in `state.dir` that a restore has kept, and the one from before a move to PostgreSQL.
    pub fn earlier_stores(&self) -> BTreeSet<PathBuf> {
        let mut paths = self.file.earlier_stores();
        if self.is_shared() && self.file.path().exists() {
            paths.insert(self.file.path().to_owned());
        }
        paths
    }

    fn transact<T>(
        &self,
        access: Access,
        work: impl FnOnce(&Transaction<'_>) -> Result<T>,
    ) -> Result<T> {
        let mut value = None;
        self.run_transaction(
            access,
            Box::new(|transaction| work(transaction).map(|done| value = Some(done))),
        )?;
        Ok(value.expect("a transaction that was committed has run its work"))
    }

    /// Not generic, so that it is compiled once, and not for each of its hundreds of callers.
    fn run_transaction(&self, access: Access, work: Work<'_>) -> Result<()> {
        let result = match &self.postgres {
            Some(postgres) => postgres.transact(access, work),
            None => self.file.transact(access, work),
        };
        match (&result, access) {
            (Err(error), _) => *self.fault.lock() = Some(error.clone()),
            (Ok(()), Access::Read) => {}
            (Ok(()), _) => *self.fault.lock() = None,
        }
        result
    }
}

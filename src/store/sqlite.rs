//! A store in an SQLite file: opens it, migrates it, and runs transactions on a pool of connections.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use parking_lot::Mutex;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags, TransactionBehavior};

use super::database::{Access, LOCK_TIMEOUT, MAX_IDLE_CONNECTIONS};
use super::{Populate, Result, StoreError, Transaction, files, schema};
use crate::diagnostics::messages;

const FILE: &str = "intentgate.db";
/// How the names of earlier stores start.
pub(super) const BEFORE_RESTORE: &str = "before-restore";
const LEFT_OVER: &str = "left-over";
const BACKGROUND_LOCK_TIMEOUT: Duration = Duration::from_secs(1);
const VACUUM_LOCK_TIMEOUT: Duration = Duration::from_secs(60);
const CHECKPOINT_TIMEOUT: Duration = Duration::from_millis(50);
/// A file up to this size is checked whole before its first use. In a larger one, that would hold up
/// a start, so damage is found when it is read.
const MAX_CHECKED_BYTES: u64 = 256 << 20;
/// A block of the search index then mostly takes one read from the disk.
const PAGE_BYTES: i64 = 16 << 10;

pub struct Sqlite {
    /// For one in memory, its URI.
    path: PathBuf,
    is_in_memory: bool,
    /// Missing if the file must exist already.
    populate: Option<Populate>,
    /// Held while the file is made, checked or migrated.
    pool: Mutex<Pool>,
}

#[derive(Default)]
struct Pool {
    /// The inode of the file that is open. `restore` can put another in its place.
    inode: Option<u64>,
    idle: Vec<Connection>,
    /// Once this is set, the file is never opened again.
    damage: Option<StoreError>,
    /// A database in memory lasts as long as a connection to it does.
    anchor: Option<Connection>,
}

impl Sqlite {
    pub fn in_dir(dir: &Path, populate: Option<Populate>) -> Self {
        let mut database = Self::at(&dir.join(FILE));
        database.populate = populate;
        database
    }

    /// The file must exist.
    pub fn at(path: &Path) -> Self {
        Self {
            path: path.to_owned(),
            is_in_memory: false,
            populate: None,
            pool: Mutex::default(),
        }
    }

    pub fn in_memory() -> Self {
        Self {
            path: format!("file:/{:x}?vfs=memdb", fastrand::u64(..)).into(),
            is_in_memory: true,
            populate: None,
            pool: Mutex::default(),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Moves the write-ahead log into the file and empties it, so that deleted text is in neither. While
    /// someone is reading, it does what it can.
    pub fn checkpoint(&self) -> Result<()> {
        self.with_connection(|connection| {
            connection.busy_timeout(CHECKPOINT_TIMEOUT)?;
            let done = connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()));
            connection.busy_timeout(LOCK_TIMEOUT)?;
            Ok(done?)
        })
    }

    /// Writes the whole file anew and empties the write-ahead log, so that neither has a byte of what was
    /// deleted. Writers wait meanwhile.
    pub fn vacuum(&self) -> Result<()> {
        let path = std::path::absolute(&self.path)?;
        self.with_connection(|connection| {
            // The copy is as large as the store and as private, so it lies beside it, with no name.
            let dir = path.parent().unwrap_or(&path).to_string_lossy();
            connection.pragma_update(None, "temp_store_directory", dir)?;
            connection.busy_timeout(VACUUM_LOCK_TIMEOUT)?;
            connection
                .execute_batch("PRAGMA temp_store = FILE; VACUUM; PRAGMA temp_store = MEMORY;")?;
            // A checkpoint doesn't wait for another one, which a server may be making.
            let deadline = Instant::now() + VACUUM_LOCK_TIMEOUT;
            while connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))? {
                if Instant::now() > deadline {
                    return Err(StoreError::Other(messages::journal_is_in_use()));
                }
                std::thread::sleep(CHECKPOINT_TIMEOUT);
            }
            Ok(())
        })
    }

    pub fn transact<T>(
        &self,
        access: Access,
        work: impl FnOnce(&Transaction<'_>) -> Result<T>,
    ) -> Result<T> {
        self.with_connection(|connection| run(connection, access, work))
    }

    pub(super) fn with_connection<T>(
        &self,
        work: impl FnOnce(&mut Connection) -> Result<T>,
    ) -> Result<T> {
        let (mut connection, inode) = self.take_connection()?;
        let result = work(&mut connection);
        let mut pool = self.pool.lock();
        if pool.inode == Some(inode) {
            if let Err(damage @ StoreError::Damaged(_)) = &result {
                pool.damage = Some(damage.clone());
            }
            // After any other failure, the next use starts afresh.
            if pool.damage.is_some() || (result.is_ok() && pool.idle.len() < MAX_IDLE_CONNECTIONS) {
                pool.idle.push(connection);
            }
        }
        result
    }

    fn take_connection(&self) -> Result<(Connection, u64)> {
        let mut pool = self.pool.lock();
        if self.is_in_memory {
            if pool.anchor.is_none() {
                let mut anchor = connect(&self.path)?;
                migrate(&mut anchor)?;
                pool.anchor = Some(anchor);
                pool.inode = Some(0);
            }
        } else {
            self.open_file(&mut pool)?;
        }
        if let Some(damage) = &pool.damage {
            return Err(damage.clone());
        }
        let connection = pool
            .idle
            .pop()
            .map_or_else(|| connect_to_live(&self.path), Ok)?;
        Ok((connection, pool.inode.unwrap_or_default()))
    }

    /// Does nothing if the file that is open is still the one at the path.
    fn open_file(&self, pool: &mut Pool) -> Result<()> {
        let about = match fs::metadata(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                // An empty one in place of one that has gone would have no accounts.
                let populate = self.populate.as_ref().filter(|_| pool.inode.is_none());
                self.create(populate.ok_or(StoreError::Gone)?)?;
                fs::metadata(&self.path)?
            }
            about => about?,
        };
        if pool.inode == Some(about.ino()) {
            return Ok(());
        }
        // SQLite would delete the write-ahead log of an empty file.
        let mut connection = match about.len() {
            0 => Err(StoreError::Damaged("it is empty".into())),
            _ => connect_to_live(&self.path),
        };
        let checked = connection.as_mut().map_err(|error| error.clone());
        let checked = checked.and_then(|connection| {
            check(connection, about.len() <= MAX_CHECKED_BYTES)?;
            migrate(connection)
        });
        let damage = match checked {
            Ok(()) => None,
            Err(damage @ StoreError::Damaged(_)) => Some(damage),
            Err(error) => return Err(error),
        };
        *pool = Pool {
            inode: Some(about.ino()),
            idle: connection.into_iter().collect(),
            damage,
            anchor: None,
        };
        Ok(())
    }

    /// It is made under another name, so a file at the path that has no tables is a damaged one.
    fn create(&self, populate: &Populate) -> Result<()> {
        let draft = files::private_draft(&self.path)?;
        let mut connection = make_tables(draft.path())?;
        run(&mut connection, Access::Write, populate)?;
        connection.pragma_update(None, "journal_mode", "WAL")?;
        drop(connection);
        let path = std::path::absolute(&self.path)?;
        let folder = File::open(path.parent().unwrap_or(&path))?;
        folder.lock()?;
        // Otherwise another process has just made one.
        if !self.path.exists() {
            self.move_aside(&self.path_for_earlier(LEFT_OVER))?;
            // Closing any descriptor of a file drops this process's locks on it, so this one goes now.
            drop(draft.persist(&self.path).map_err(|failure| failure.error)?);
        }
        Ok(folder.sync_all()?)
    }

    pub(super) fn path_for_earlier(&self, name: &str) -> PathBuf {
        let time = Timestamp::now().strftime("%Y%m%dT%H%M%S%3fZ");
        self.path.with_file_name(format!("{name}-{time}.db"))
    }

    /// Those that lie beside this one. Of some, only the write-ahead log is left.
    pub fn earlier_stores(&self) -> BTreeSet<PathBuf> {
        let is_earlier = |path: &PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            [BEFORE_RESTORE, LEFT_OVER]
                .iter()
                .any(|start| name.starts_with(start))
                && files_of(path).contains(path)
        };
        let entries = fs::read_dir(self.path.with_file_name("."))
            .into_iter()
            .flatten()
            .flatten();
        let paths = entries.map(|entry| self.path.with_file_name(entry.file_name()));
        paths
            .filter(is_earlier)
            .map(|path| path.with_extension("db"))
            .collect()
    }

    /// With its write-ahead log, which mustn't be applied to another file.
    pub(super) fn move_aside(&self, to: &Path) -> Result<()> {
        for (file, to) in files_of(&self.path).into_iter().zip(files_of(to)) {
            if file.exists() {
                fs::rename(file, to)?;
            }
        }
        Ok(())
    }
}

impl Drop for Sqlite {
    fn drop(&mut self) {
        if !self.is_in_memory && self.pool.get_mut().inode.is_some() {
            _ = self.checkpoint();
        }
    }
}

/// With its write-ahead log.
pub fn files_of(path: &Path) -> [PathBuf; 3] {
    ["db-wal", "db-shm", "db"].map(|ending| path.with_extension(ending))
}

/// Closing it makes no checkpoint, since that would write to a damaged file too.
fn connect_to_live(path: &Path) -> Result<Connection> {
    let flags = OpenFlags::default().difference(OpenFlags::SQLITE_OPEN_CREATE);
    let connection = Connection::open_with_flags(path, flags)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    configure(connection)
}

pub(super) fn connect(path: &Path) -> Result<Connection> {
    let flags = OpenFlags::default().difference(OpenFlags::SQLITE_OPEN_CREATE);
    configure(Connection::open_with_flags(path, flags)?)
}

/// In an empty file. A backup can be restored in place only if its pages have the store's size.
pub(super) fn make_tables(path: &Path) -> Result<Connection> {
    let mut connection = connect(path)?;
    connection.pragma_update(None, "page_size", PAGE_BYTES)?;
    migrate(&mut connection)?;
    Ok(connection)
}

fn configure(connection: Connection) -> Result<Connection> {
    connection.set_prepared_statement_cache_capacity(64);
    connection.busy_timeout(LOCK_TIMEOUT)?;
    // Deleted text is overwritten, and no question goes to a temporary file.
    connection.execute_batch(
        "PRAGMA secure_delete = ON;
         PRAGMA temp_store = MEMORY;
         PRAGMA cache_size = -4096;
         PRAGMA journal_size_limit = 16777216;",
    )?;
    Ok(connection)
}

fn run<T>(
    connection: &mut Connection,
    access: Access,
    work: impl FnOnce(&Transaction<'_>) -> Result<T>,
) -> Result<T> {
    let (behavior, synchronous, timeout) = match access {
        Access::Read => (TransactionBehavior::Deferred, "NORMAL", LOCK_TIMEOUT),
        Access::Write => (TransactionBehavior::Immediate, "FULL", LOCK_TIMEOUT),
        Access::BackgroundWrite => (
            TransactionBehavior::Immediate,
            "NORMAL",
            BACKGROUND_LOCK_TIMEOUT,
        ),
    };
    connection.busy_timeout(timeout)?;
    connection.pragma_update(None, "synchronous", synchronous)?;
    let transaction = connection.transaction_with_behavior(behavior)?;
    let result = work(&Transaction::on_sqlite(&transaction))?;
    transaction.commit()?;
    Ok(result)
}

/// Fails unless this is a store that this release can use.
pub(super) fn check(connection: &Connection, reads_all: bool) -> Result<()> {
    if !connection.table_exists(None, "migrations")? {
        return Err(StoreError::Damaged(
            "it has none of a store's tables".into(),
        ));
    }
    Transaction::on_sqlite(connection).schema_version()?;
    if reads_all {
        let finding: String =
            connection.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
        if finding != "ok" {
            return Err(StoreError::Damaged(finding.replace('\n', " ")));
        }
    }
    Ok(())
}

pub(super) fn migrate(connection: &mut Connection) -> Result<()> {
    if connection.table_exists(None, "migrations")?
        && Transaction::on_sqlite(connection).schema_version()? == schema::VERSION
    {
        return Ok(());
    }
    run(connection, Access::Write, |transaction| {
        transaction.migrate()
    })
    .map(drop)
}

//! A store in one schema of a PostgreSQL database, which replicas share.
//!
//! Nothing outlasts a transaction: no session setting, lock or prepared statement. So a pooler may give each
//! transaction another connection.

mod connection;
mod conversations;
mod values;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use xxhash_rust::xxh3::xxh3_64;

pub use self::connection::Connection;
pub use self::conversations::{Miss, SharedConversations};
pub use self::values::value_in;
use super::database::{Access, LOCK_TIMEOUT, MAX_IDLE_CONNECTIONS};
use super::{Populate, Result, StoreError, Transaction, schema, transaction};
use crate::diagnostics::messages;
use crate::settings::PostgresServer;

/// In one statement, or one fetch from a cursor.
pub const ROWS_AT_ONCE: usize = 100;
/// After so long a silence PostgreSQL ends a writer's transaction, so a replica that hangs can't keep the lock.
const WRITER_SILENCE: Duration = Duration::from_secs(5);
/// A command may be waiting for its output to be read.
const READER_SILENCE: Duration = Duration::from_secs(600);
const OLD_TRANSACTION_WAIT: Duration = Duration::from_secs(60);
/// For what takes longer as the tables grow.
const MAINTENANCE_TIMEOUT: Duration = Duration::from_secs(3600);

pub struct Postgres {
    server: Arc<PostgresServer>,
    /// Missing if the schema must be there, and up to date, already.
    populate: Option<Populate>,
    idle: Mutex<Vec<Connection>>,
    has_seen_tables: AtomicBool,
}

impl Postgres {
    pub fn new(server: Arc<PostgresServer>, populate: Option<Populate>) -> Self {
        Self {
            server,
            populate,
            idle: Mutex::default(),
            has_seen_tables: false.into(),
        }
    }

    pub fn location(&self) -> String {
        self.server.location()
    }

    pub(super) fn transact<T>(
        &self,
        access: Access,
        work: impl FnOnce(&Transaction<'_>) -> Result<T>,
    ) -> Result<T> {
        let result = self.begin(access).and_then(|connection| {
            let result = work(&connection.transaction())?;
            connection.run_script("COMMIT")?;
            let mut idle = self.idle.lock();
            if idle.len() < MAX_IDLE_CONNECTIONS {
                idle.push(connection);
            }
            Ok(result)
        });
        if result.is_err() {
            // Closing a connection rolls back. The others may lead to a server that is no longer the primary.
            self.idle.lock().clear();
        }
        result
    }

    /// Makes and migrates the schema as a server would, and rolls that back.
    pub fn try_out(&self) -> Result<()> {
        let connection = self.begin_migration()?;
        connection.transaction().migrate()?;
        connection.transaction().probe()?;
        connection.run_script("ROLLBACK").map(drop)
    }

    /// For a write that replaces everything. It makes the tables if there are none.
    pub fn rewrite(&self, work: impl FnOnce(&Transaction<'_>) -> Result<()>) -> Result<()> {
        self.migrate(|transaction, _| work(transaction))
    }

    pub fn vacuum(&self) -> Result<()> {
        let connection = Connection::open(&self.server)?.waiting(MAINTENANCE_TIMEOUT);
        wait_for_older_transactions(&connection)?;
        let schema = &self.server.schema;
        let sql = "SELECT quote_ident(tablename) FROM pg_tables WHERE schemaname = ?1";
        for table in connection.transaction().column::<String>(sql, [schema])? {
            connection.run_script(&format!("VACUUM FULL \"{schema}\".{table}"))?;
        }
        Ok(())
    }

    /// Each transaction looks at the schema's version, since another replica may have migrated it.
    fn begin(&self, access: Access) -> Result<Connection> {
        let script = self.opening(access) + "; SELECT MAX(number) FROM migrations";
        let start = |connection: Connection| {
            let version = connection.run_script(&script)?;
            let version = version.and_then(|text| text.parse().ok()).unwrap_or(0);
            self.has_seen_tables.store(true, Relaxed);
            schema::require_current(version).map(|()| connection)
        };
        let idle = self.idle.lock().pop().filter(Connection::is_open);
        let begun = idle.map_or_else(|| Connection::open(&self.server), Ok);
        match (begun.and_then(start), &self.populate) {
            // An empty one in place of one that has gone would have no accounts.
            (Err(StoreError::Gone), _) if self.has_seen_tables.load(Relaxed) => {
                Err(StoreError::Gone)
            }
            (Err(StoreError::Gone | StoreError::TooOld(_)), Some(populate)) => {
                self.migrate(|transaction, is_new| {
                    if is_new {
                        populate(transaction)
                    } else {
                        Ok(())
                    }
                })?;
                start(Connection::open(&self.server)?)
            }
            (begun, _) => begun,
        }
    }

    fn opening(&self, access: Access) -> String {
        let schema = &self.server.schema;
        let begin = |mode: &str, silence: Duration| {
            format!(
                "BEGIN ISOLATION LEVEL {mode};
                 SET LOCAL search_path = \"{schema}\";
                 SET LOCAL lock_timeout = {};
                 SET LOCAL idle_in_transaction_session_timeout = {}",
                LOCK_TIMEOUT.as_millis(),
                silence.as_millis()
            )
        };
        if access == Access::Read {
            return begin("REPEATABLE READ READ ONLY", READER_SILENCE);
        }
        let lock = xxh3_64(format!("intentgate {schema}").as_bytes()) >> 1;
        let begin = begin("READ COMMITTED", WRITER_SILENCE);
        format!("{begin}; SELECT pg_advisory_xact_lock({lock})")
    }

    /// Under the writers' lock, so of two that start together the second finds it done.
    fn migrate(&self, then: impl FnOnce(&Transaction<'_>, bool) -> Result<()>) -> Result<()> {
        let connection = self.begin_migration()?.waiting(MAINTENANCE_TIMEOUT);
        let transaction = connection.transaction();
        let is_new = transaction.migrate()? == 0;
        then(&transaction, is_new)?;
        // The planner's statistics would keep samples of questions, where no erasure reaches them.
        let sql = "SELECT format('ALTER TABLE %I ALTER COLUMN %I SET STATISTICS 0', relname, attname)
                   FROM pg_attribute JOIN pg_class ON pg_class.oid = attrelid
                   JOIN pg_namespace ON pg_namespace.oid = relnamespace
                   WHERE nspname = ?1 AND relkind = 'r' AND atttypid IN ('text'::regtype, 'bytea'::regtype)
                     AND attstattarget IS DISTINCT FROM 0";
        let statements: Vec<String> = transaction.column(sql, [&self.server.schema])?;
        connection.run_script(&statements.join("; "))?;
        connection.run_script("COMMIT").map(drop)
    }

    /// Makes the schema if there is none. A user who is given one needs no right to make it.
    fn begin_migration(&self) -> Result<Connection> {
        let connection = Connection::open(&self.server)?;
        let script = self.opening(Access::Write) + "; SHOW server_encoding";
        let encoding = connection.run_script(&script)?.unwrap_or_default();
        if encoding != "UTF8" {
            return Err(StoreError::Other(messages::database_is_not_utf8(encoding)));
        }
        let schema = &self.server.schema;
        let transaction = connection.transaction();
        let sql =
            "SELECT relname FROM pg_namespace LEFT JOIN pg_class ON relnamespace = pg_namespace.oid
                   WHERE nspname = ?1";
        let relations: Vec<Option<String>> = transaction.column(sql, [schema])?;
        if relations.is_empty() {
            connection.run_script(&format!("CREATE SCHEMA \"{schema}\""))?;
        }
        let names = Vec::from_iter(relations.into_iter().flatten());
        if !names.is_empty() && !names.iter().any(|name| name == "decision_blocks") {
            return Err(StoreError::Other(messages::schema_is_not_ours(schema)));
        }
        Ok(connection)
    }
}

/// A vacuum keeps each deleted row that one of them could still see.
fn wait_for_older_transactions(connection: &Connection) -> Result<()> {
    let now = connection
        .run_script("SELECT txid_current() % 4294967296")?
        .unwrap_or_default();
    let sql = format!(
        "SELECT 1 FROM (
             SELECT backend_xmin AS oldest FROM pg_stat_activity WHERE datname IS NULL OR datname = current_database()
             UNION ALL SELECT xmin FROM pg_replication_slots
         ) AS horizons WHERE age(oldest) > age('{now}'::xid)"
    );
    let deadline = Instant::now() + OLD_TRANSACTION_WAIT;
    while connection.run_script(&sql)?.is_some() {
        if Instant::now() > deadline {
            return Err(StoreError::Other(messages::old_transaction_is_open()));
        }
        std::thread::sleep(Duration::from_millis(100));
    }
    Ok(())
}

impl Connection {
    fn transaction(&self) -> Transaction<'_> {
        Transaction(transaction::Connection::Postgres(self))
    }
}

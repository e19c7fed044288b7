//! The conversations that replicas share, as a question reads and writes them.
//!
//! A few workers each keep a connection of their own ready, so that no question connects, takes the writers' lock
//! or waits behind a batch. A question waits only so long for a worker, and not at all while none is connected.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use rusqlite::types::Value;
use tokio::sync::{Mutex, mpsc, oneshot};
use tokio::time::{sleep, timeout};
use tokio_postgres::Client;
use tracing::debug;

use super::connection::{Connection, runtime, within};
use super::values::Statement;
use crate::question::{ConversationKey, StoredConversation, Update};
use crate::settings::PostgresServer;
use crate::store::transaction::hex;
use crate::store::{Result, schema};

const WORKERS: usize = 4;
const MAX_QUEUED: usize = 1024;
/// Between the checks of an idle connection, and for the answer to any call.
const CHECK_TIME: Duration = Duration::from_secs(2);
const RETRY_INTERVAL: Duration = Duration::from_millis(500);
/// Each write after the first is because another turn came at the same moment.
const MAX_WRITES: usize = 8;

/// When this is dropped, its workers end.
pub struct SharedConversations {
    jobs: mpsc::Sender<Job>,
    shared: Arc<Shared>,
}

struct Shared {
    server: Arc<PostgresServer>,
    jobs: Mutex<mpsc::Receiver<Job>>,
    is_wanted: AtomicBool,
    workers_connected: AtomicUsize,
    has_failed: AtomicBool,
}

struct Job {
    key: ConversationKey,
    /// Missing for a read.
    update: Option<Update>,
    queued_at: Instant,
    reply: oneshot::Sender<StoredConversation>,
}

/// Why a call came to nothing.
#[derive(Clone, Copy)]
pub enum Miss {
    Down,
    Timeout,
    Error,
}

impl SharedConversations {
    pub fn new(server: Arc<PostgresServer>) -> Self {
        let (jobs, waiting) = mpsc::channel(MAX_QUEUED);
        let shared = Arc::new(Shared {
            server,
            jobs: Mutex::new(waiting),
            is_wanted: false.into(),
            workers_connected: 0.into(),
            has_failed: false.into(),
        });
        Self { jobs, shared }
    }

    /// The first time, this waits briefly for a connection, but goes on without one.
    pub fn start(&self) -> Result<()> {
        let runtime = runtime()?;
        if self.shared.is_wanted.swap(true, Relaxed) {
            return Ok(());
        }
        for _ in 0..WORKERS {
            runtime.spawn(self.shared.clone().work());
        }
        let deadline = Instant::now() + CHECK_TIME;
        while !self.is_connected()
            && !self.shared.has_failed.load(Relaxed)
            && Instant::now() < deadline
        {
            std::thread::sleep(Duration::from_millis(5));
        }
        Ok(())
    }

    fn is_connected(&self) -> bool {
        self.shared.workers_connected.load(Relaxed) > 0
    }

    pub async fn get(
        &self,
        key: ConversationKey,
        wait: Duration,
    ) -> std::result::Result<StoredConversation, Miss> {
        self.call(key, None, wait).await
    }

    /// A write that isn't done in time still goes on.
    pub async fn put(
        &self,
        key: ConversationKey,
        update: Update,
        wait: Duration,
    ) -> std::result::Result<(), Miss> {
        self.call(key, Some(update), wait).await.map(drop)
    }

    async fn call(
        &self,
        key: ConversationKey,
        update: Option<Update>,
        wait: Duration,
    ) -> std::result::Result<StoredConversation, Miss> {
        if !self.is_connected() {
            return Err(Miss::Down);
        }
        let (reply, answer) = oneshot::channel();
        let job = Job {
            key,
            update,
            queued_at: Instant::now(),
            reply,
        };
        self.jobs.try_send(job).map_err(|_| Miss::Timeout)?;
        let answer = timeout(wait, answer).await.map_err(|_| Miss::Timeout)?;
        answer.map_err(|_| Miss::Error)
    }
}

impl Drop for SharedConversations {
    fn drop(&mut self) {
        self.shared.is_wanted.store(false, Relaxed);
    }
}

impl Shared {
    async fn work(self: Arc<Self>) {
        while self.is_wanted.load(Relaxed) {
            if let Err(cause) = self.connect_and_serve().await {
                debug!(
                    "a connection for conversations has failed: {}",
                    cause.cause()
                );
                self.has_failed.store(true, Relaxed);
                sleep(RETRY_INTERVAL).await;
            }
        }
    }

    async fn connect_and_serve(&self) -> Result<()> {
        let connection = Connection::connect(self.server.clone()).await?;
        within(CHECK_TIME, self.check(&connection.client)).await?;
        self.workers_connected.fetch_add(1, Relaxed);
        let served = self.serve(&connection.client).await;
        self.workers_connected.fetch_sub(1, Relaxed);
        served
    }

    async fn serve(&self, client: &Client) -> Result<()> {
        loop {
            let next = async { self.jobs.lock().await.recv().await };
            match timeout(CHECK_TIME, next).await {
                Ok(Some(job)) => within(CHECK_TIME, self.run(client, job)).await?,
                Ok(None) => return Ok(()),
                Err(_) => within(CHECK_TIME, self.check(client)).await?,
            }
        }
    }

    /// It writes no row, and still fails on a server that takes no writes.
    async fn check(&self, client: &Client) -> Result<()> {
        let schema = &self.server.schema;
        let sql = format!(
            "WITH nothing AS (DELETE FROM \"{schema}\".conversations WHERE FALSE)
             SELECT MAX(number) FROM \"{schema}\".migrations"
        );
        let row = client.query_typed_one(&sql, &[]).await?;
        schema::require_current(row.try_get(0)?)
    }

    async fn run(&self, client: &Client, job: Job) -> Result<()> {
        let stored = match job.update {
            None if job.reply.is_closed() => return Ok(()),
            None => self.read(client, job.key).await?,
            // After an outage, it would pass for the newest turn.
            Some(_) if job.queued_at.elapsed() > CHECK_TIME => return Ok(()),
            Some(update) => self.write(client, job.key, update).await?,
        };
        _ = job.reply.send(stored);
        Ok(())
    }

    async fn read(&self, client: &Client, key: ConversationKey) -> Result<StoredConversation> {
        let schema = &self.server.schema;
        let sql = format!("SELECT turns, written_at FROM \"{schema}\".conversations WHERE id = ?1");
        let rows = Statement::new(&sql, vec![hex(key).into()])
            .query(client)
            .await?;
        let Some(row) = rows.first() else {
            return Ok(StoredConversation::default());
        };
        let mut stored: StoredConversation =
            serde_json::from_str(row.try_get(0)?).unwrap_or_default();
        stored.written_at = row.try_get(1)?;
        Ok(stored)
    }

    /// Compare and swap. If another turn has come since the read, it writes both. It doesn't wait for the disk, so a
    /// crash of PostgreSQL can forget the last moment's turns.
    async fn write(
        &self,
        client: &Client,
        key: ConversationKey,
        mut update: Update,
    ) -> Result<StoredConversation> {
        let schema = &self.server.schema;
        let sql = format!(
            "INSERT INTO \"{schema}\".conversations AS found (id, written_at, turns)
             SELECT ?1, ?2, ?3 FROM set_config('synchronous_commit', 'off', TRUE)
             WHERE (SELECT MAX(number) FROM \"{schema}\".migrations) = {}
             ON CONFLICT (id) DO UPDATE SET written_at = ?2, turns = ?3 WHERE found.written_at = ?4",
            schema::VERSION
        );
        for _ in 0..MAX_WRITES {
            let as_read = update.stored.written_at;
            let params: [Value; 4] = [
                hex(key).into(),
                Timestamp::now().as_microsecond().max(as_read + 1).into(),
                serde_json::to_string(&update.stored)?.into(),
                as_read.into(),
            ];
            if Statement::new(&sql, params.into()).execute(client).await? > 0 {
                break;
            }
            let found = self.read(client, key).await?;
            if found.written_at == as_read {
                self.check(client).await?;
            }
            update.merge_concurrent_turns(&found);
            update.stored.written_at = found.written_at;
        }
        Ok(update.stored)
    }
}

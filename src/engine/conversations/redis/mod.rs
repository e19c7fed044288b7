//! History that replicas share through Redis or Valkey.
//!
//! The keys and values are the same in every release, so that two can share a server.

mod link;
mod servers;

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use redis::{RedisError, RedisResult};
use tokio::time::timeout;
use xxhash_rust::xxh3::xxh3_64;

use self::link::Link;
use self::servers::{Connection, Servers};
use super::{Key, StoredConversation};
use crate::monitoring::Metrics;
use crate::question::Update;
use crate::settings::{self, Configuration, Settings};

/// Each write after the first is because another turn came at the same moment.
const MAX_WRITES: usize = 4;
const DELETE_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Redis {
    servers: Arc<Servers>,
    keys: Keys,
    is_started: AtomicBool,
    link: Arc<Link>,
    metrics: Arc<Metrics>,
}

/// The names of one site's keys.
struct Keys {
    prefix: String,
}

impl Keys {
    /// Replicas with a store each have nothing that tells their site from another.
    fn of_site(settings: &Settings) -> Self {
        let prefix = match &settings.store.postgres {
            Some(server) => format!("intentgate:{:016x}", xxh3_64(server.location().as_bytes())),
            None => "intentgate".to_owned(),
        };
        Self { prefix }
    }

    fn conversation(&self, key: Key) -> String {
        format!("{}:history:{key:032x}", self.prefix)
    }

    /// A sorted set of the conversations by the time of their last turn, which bounds their number.
    fn index(&self) -> String {
        format!("{}:conversations", self.prefix)
    }
}

impl Redis {
    pub fn new(
        url: &str,
        configuration: &Configuration,
        metrics: Arc<Metrics>,
    ) -> anyhow::Result<Self> {
        settings::tls::install_provider();
        Ok(Self {
            servers: Arc::new(Servers::new(url, configuration)?),
            keys: Keys::of_site(&configuration.settings),
            is_started: false.into(),
            link: Arc::default(),
            metrics,
        })
    }

    /// The first time, this waits briefly for a connection, but goes on without one.
    pub fn start(&self, call_timeout: Duration) -> std::io::Result<()> {
        *self.link.call_timeout.lock() = call_timeout;
        if self.is_started.swap(true, Relaxed) {
            return Ok(());
        }
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        let servers = self.servers.clone();
        let link = Arc::downgrade(&self.link);
        let (tried, first_try) = mpsc::sync_channel(1);
        let thread = std::thread::Builder::new().name("redis".into());
        thread.spawn(move || runtime.block_on(link::supervise(&servers, &link, &tried)))?;
        _ = first_try.recv_timeout(link::RETRY);
        Ok(())
    }

    /// For one that is never started.
    pub async fn try_once(&self) -> Result<(), String> {
        self.servers.connect().await.map(drop)
    }

    /// For one that is never started. Returns how many there were.
    pub(super) async fn delete(
        &self,
        keys: impl IntoIterator<Item = Key>,
    ) -> anyhow::Result<usize> {
        let mut connection = self.servers.connect().await.map_err(anyhow::Error::msg)?;
        let mut deleted = 0;
        for key in keys {
            let mut delete = redis::cmd("DEL");
            delete.arg(self.keys.conversation(key));
            deleted +=
                timeout(DELETE_TIMEOUT, delete.query_async::<usize>(&mut connection)).await??;
        }
        Ok(deleted)
    }

    pub fn fault(&self) -> Option<String> {
        let outage = self.link.outage.lock().clone();
        outage.or_else(|| self.link.refusal.lock().clone())
    }

    pub fn is_connected(&self) -> bool {
        self.link.connection.load().is_some()
    }

    pub(super) async fn get(&self, key: Key) -> Option<StoredConversation> {
        let mut connection = self.connection()?;
        let mut get = redis::cmd("GET");
        get.arg(self.keys.conversation(key));
        let json = self.call(get.query_async(&mut connection)).await?;
        Some(parse(json))
    }

    pub(super) async fn put(&self, key: Key, update: Update, settings: &settings::History) {
        let Some(connection) = self.connection() else {
            return;
        };
        let (key, index) = (self.keys.conversation(key), self.keys.index());
        let now_millis = update.stored.last_millis;
        let both = futures_util::future::try_join(
            write(connection.clone(), &key, update, settings),
            add_to_index(connection, &index, &key, now_millis, settings),
        );
        if self.call(both).await.is_some() {
            *self.link.refusal.lock() = None;
        }
    }

    fn connection(&self) -> Option<Connection> {
        let connection = self.link.connection.load().as_deref().cloned();
        if connection.is_none() {
            self.metrics.redis_called("down");
        }
        connection
    }

    async fn call<T>(&self, call: impl Future<Output = RedisResult<T>>) -> Option<T> {
        let call_timeout = *self.link.call_timeout.lock();
        let outcome = match timeout(call_timeout, call).await {
            Ok(Ok(value)) => {
                self.metrics.redis_called("ok");
                return Some(value);
            }
            Ok(Err(cause)) => {
                self.link
                    .refusal
                    .lock()
                    .get_or_insert_with(|| cause.to_string());
                "error"
            }
            Err(_) => "timeout",
        };
        self.metrics.redis_called(outcome);
        self.link.suspect.notify_one();
        None
    }
}

fn parse(json: Option<Vec<u8>>) -> StoredConversation {
    json.and_then(|json| serde_json::from_slice(&json).ok())
        .unwrap_or_default()
}

/// Reads the value just as it writes over it. If that has a turn that came meanwhile, it writes again
/// with both. This takes no script and no transaction, which an ACL or a proxy may forbid.
async fn write(
    mut connection: Connection,
    key: &str,
    mut update: Update,
    settings: &settings::History,
) -> RedisResult<()> {
    for _ in 0..MAX_WRITES {
        let json = serde_json::to_vec(&update.stored)
            .map_err(|cause| RedisError::from(std::io::Error::from(cause)))?;
        let mut swap = redis::pipe();
        swap.get(key);
        swap.pset_ex(key, json, settings.ttl_ms.get().as_millis() as u64)
            .ignore();
        let (overwritten,) = swap.query_async(&mut connection).await?;
        if !update.merge_concurrent_turns(&parse(overwritten)) {
            break;
        }
    }
    Ok(())
}

async fn add_to_index(
    mut connection: Connection,
    index: &str,
    key: &str,
    now_millis: i64,
    settings: &settings::History,
) -> RedisResult<()> {
    let mut add = redis::pipe();
    add.zadd(index, key, now_millis).ignore();
    add.pexpire(index, settings.ttl_ms.get().as_millis() as i64)
        .ignore();
    let (count,): (usize,) = add.zcard(index).query_async(&mut connection).await?;
    if count > settings.max_conversations {
        let oldest: Vec<String> = redis::cmd("ZPOPMIN")
            .arg(index)
            .query_async(&mut connection)
            .await?;
        if let Some(key) = oldest.first() {
            redis::cmd("DEL")
                .arg(key)
                .exec_async(&mut connection)
                .await?;
        }
    }
    Ok(())
}

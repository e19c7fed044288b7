//! History that replicas share through Redis or Valkey.
//!
//! Requests only ever use a connection that is up. A thread of its own makes that connection, and
//! withdraws it while Redis is dead or slow, so that requests don't each wait to find that out.

use std::sync::{Arc, Weak, mpsc};
use std::time::Duration;

use arc_swap::ArcSwapOption;
use parking_lot::Mutex;
use redis::aio::MultiplexedConnection;
use redis::{AsyncConnectionConfig, Client, Cmd, FromRedisValue, RedisResult};
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};
use tracing::{info, warn};

use super::replicas::Replicas;
use super::{Key, Stored};
use crate::monitoring::Metrics;
use crate::settings;

const PREFIX: &str = "intentgate:history:";
/// A sorted set of the conversations by the time of their last turn, which bounds their number.
const INDEX: &str = "intentgate:conversations";
/// To connect, between pings, and for the answer to one.
const CHECK_TIME: Duration = Duration::from_secs(1);
const RETRY: Duration = Duration::from_millis(250);

/// KEYS: the conversation, the index. ARGV: its JSON, milliseconds to live, now, the most to keep.
const PUT: &str = "
    redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
    redis.call('ZADD', KEYS[2], ARGV[3], KEYS[1])
    redis.call('PEXPIRE', KEYS[2], ARGV[2])
    if redis.call('ZCARD', KEYS[2]) > tonumber(ARGV[4]) then
        redis.call('DEL', redis.call('ZPOPMIN', KEYS[2])[1])
    end";

pub struct Redis {
    /// Taken by the thread that connects, when it starts.
    client: Mutex<Option<Client>>,
    link: Arc<Link>,
    metrics: Arc<Metrics>,
}

#[derive(Default)]
struct Link {
    connection: ArcSwapOption<MultiplexedConnection>,
    /// Told when a call has failed.
    suspect: Notify,
    call_timeout: Mutex<Duration>,
    replicas: Replicas,
}

impl Redis {
    pub fn new(url: &str, metrics: Arc<Metrics>) -> anyhow::Result<Self> {
        settings::tls::install_provider();
        Ok(Self {
            client: Mutex::new(Some(Client::open(url)?)),
            link: Arc::default(),
            metrics,
        })
    }

    /// The first time, this waits briefly for a connection, but goes on without one.
    pub fn start(&self, call_timeout: Duration) -> std::io::Result<()> {
        *self.link.call_timeout.lock() = call_timeout;
        let Some(client) = self.client.lock().take() else {
            return Ok(());
        };
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        let link = Arc::downgrade(&self.link);
        let (tried, first_try) = mpsc::sync_channel(1);
        let thread = std::thread::Builder::new().name("redis".into());
        thread.spawn(move || runtime.block_on(supervise(&client, &link, &tried)))?;
        _ = first_try.recv_timeout(RETRY);
        Ok(())
    }

    pub(super) fn replicas(&self) -> &Replicas {
        &self.link.replicas
    }

    pub(super) async fn get(&self, key: Key) -> Option<Stored> {
        let mut get = redis::cmd("GET");
        get.arg(key_name(key));
        let json: Option<Vec<u8>> = self.call(&get).await?;
        let stored = json.and_then(|json| serde_json::from_slice(&json).ok());
        Some(stored.unwrap_or_default())
    }

    pub(super) async fn put(&self, key: Key, stored: &Stored, settings: &settings::History) {
        let Ok(json) = serde_json::to_vec(stored) else {
            return;
        };
        let mut script = redis::cmd("EVAL");
        script.arg(PUT).arg(2).arg(key_name(key)).arg(INDEX);
        script
            .arg(json)
            .arg(settings.ttl_ms.get().as_millis() as u64)
            .arg(stored.last_millis)
            .arg(settings.max_conversations);
        self.call::<()>(&script).await;
    }

    async fn call<T: FromRedisValue>(&self, command: &Cmd) -> Option<T> {
        let Some(connection) = self.link.connection.load_full() else {
            self.metrics.redis_called("down");
            return None;
        };
        let mut connection = MultiplexedConnection::clone(&connection);
        let call_timeout = *self.link.call_timeout.lock();
        let outcome = match timeout(call_timeout, command.query_async(&mut connection)).await {
            Ok(Ok(value)) => {
                self.metrics.redis_called("ok");
                return Some(value);
            }
            Ok(Err(_)) => "error",
            Err(_) => "timeout",
        };
        self.metrics.redis_called(outcome);
        self.link.suspect.notify_one();
        None
    }
}

fn key_name(key: Key) -> String {
    format!("{PREFIX}{key:032x}")
}

async fn supervise(client: &Client, link: &Weak<Link>, tried: &mpsc::SyncSender<()>) {
    let mut was_failing = false;
    while let Some(link) = link.upgrade() {
        let was_connected = link.connection.load().is_some();
        let checked = check(client, &link).await;
        match (&checked, was_failing) {
            (Ok(()), true) => info!("Redis is back"),
            (Err(cause), false) => {
                warn!(%cause, "Redis is down or slow, so questions are decided without their history");
            }
            _ => {}
        }
        was_failing = checked.is_err();
        if was_failing {
            link.connection.store(None);
            if !was_connected {
                sleep(RETRY).await;
            }
        }
        _ = tried.try_send(());
    }
}

/// Connects if there is no connection. If there is one, waits for a reason to doubt it.
async fn check(client: &Client, link: &Link) -> RedisResult<()> {
    let call_timeout = *link.call_timeout.lock();
    if let Some(connection) = link.connection.load_full() {
        let is_suspected = timeout(CHECK_TIME, link.suspect.notified()).await.is_ok();
        let within = if is_suspected {
            call_timeout
        } else {
            CHECK_TIME
        };
        ping(&connection, within).await?;
        // A Redis that refuses this still keeps conversations, or says so itself.
        _ = timeout(
            CHECK_TIME,
            link.replicas
                .compare(&mut MultiplexedConnection::clone(&connection)),
        )
        .await;
        return Ok(());
    }
    let config = AsyncConnectionConfig::new()
        .set_connection_timeout(Some(CHECK_TIME))
        .set_response_timeout(None);
    let connection = client
        .get_multiplexed_async_connection_with_config(&config)
        .await?;
    ping(&connection, call_timeout).await?;
    link.connection.store(Some(Arc::new(connection)));
    Ok(())
}

async fn ping(connection: &MultiplexedConnection, within: Duration) -> RedisResult<()> {
    let mut connection = connection.clone();
    let answer = timeout(within, redis::cmd("PING").exec_async(&mut connection)).await;
    answer.map_err(std::io::Error::from)?
}

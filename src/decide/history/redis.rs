//! History that replicas share through Redis or Valkey.
//!
//! Requests only ever use a connection that is up. A thread of its own makes that connection, and
//! withdraws it while Redis is dead or slow, so that requests don't each wait to find that out.

use std::sync::{Arc, Weak, mpsc};
use std::time::Duration;

use arc_swap::ArcSwapOption;
use redis::aio::MultiplexedConnection;
use redis::{AsyncConnectionConfig, Client, Cmd, FromRedisValue, RedisResult};
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};
use tracing::{info, warn};

use super::{Key, Stored};
use crate::metrics::Metrics;
use crate::settings;

const PREFIX: &str = "intentgate:history:";
/// A sorted set of the conversations by the time of their last turn, which bounds their number.
const INDEX: &str = "intentgate:conversations";
const PATIENCE: Duration = Duration::from_secs(1);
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
    link: Arc<Link>,
    settings: settings::History,
    metrics: Arc<Metrics>,
}

struct Link {
    connection: ArcSwapOption<MultiplexedConnection>,
    /// Told when a call has failed.
    suspect: Notify,
    call_timeout: Duration,
}

impl Redis {
    /// Waits briefly for a first connection, but starts without one.
    pub fn start(
        url: &str,
        settings: &settings::History,
        metrics: Arc<Metrics>,
    ) -> anyhow::Result<Self> {
        crate::tls::install_provider();
        let client = Client::open(url)?;
        let link = Link {
            connection: ArcSwapOption::empty(),
            suspect: Notify::new(),
            call_timeout: settings.redis_timeout_ms.get(),
        };
        let link = Arc::new(link);
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        let (weak, (tried, first_try)) = (Arc::downgrade(&link), mpsc::sync_channel(1));
        std::thread::Builder::new()
            .name("redis".into())
            .spawn(move || runtime.block_on(supervise(&client, &weak, &tried)))?;
        _ = first_try.recv_timeout(RETRY);
        Ok(Self {
            link,
            settings: settings.clone(),
            metrics,
        })
    }

    pub(super) async fn get(&self, key: Key) -> Option<Stored> {
        let json: Option<Vec<u8>> = self
            .call(redis::cmd("GET").arg(format!("{PREFIX}{key:032x}")))
            .await?;
        Some(
            json.and_then(|json| serde_json::from_slice(&json).ok())
                .unwrap_or_default(),
        )
    }

    pub(super) async fn put(&self, key: Key, stored: &Stored) {
        let Ok(json) = serde_json::to_vec(stored) else {
            return;
        };
        let mut script = redis::cmd("EVAL");
        script
            .arg(PUT)
            .arg(2)
            .arg(format!("{PREFIX}{key:032x}"))
            .arg(INDEX);
        script
            .arg(json)
            .arg(self.settings.ttl_ms.get().as_millis() as u64)
            .arg(stored.last_millis)
            .arg(self.settings.max_conversations);
        self.call::<()>(&script).await;
    }

    async fn call<T: FromRedisValue>(&self, command: &Cmd) -> Option<T> {
        let Some(connection) = self.link.connection.load_full() else {
            self.metrics.redis_called("down");
            return None;
        };
        let result = timeout(
            self.link.call_timeout,
            command.query_async(&mut (*connection).clone()),
        )
        .await;
        let (outcome, value) = match result {
            Ok(Ok(value)) => ("ok", Some(value)),
            Ok(Err(_)) => ("error", None),
            Err(_) => ("timeout", None),
        };
        self.metrics.redis_called(outcome);
        if value.is_none() {
            self.link.suspect.notify_one();
        }
        value
    }
}

async fn supervise(client: &Client, link: &Weak<Link>, tried: &mpsc::SyncSender<()>) {
    let mut reported = false;
    while let Some(link) = link.upgrade() {
        let was_up = link.connection.load().is_some();
        match check(client, &link).await {
            Ok(()) if std::mem::take(&mut reported) => info!("Redis is back"),
            Ok(()) => {}
            Err(cause) => {
                link.connection.store(None);
                if !std::mem::replace(&mut reported, true) {
                    warn!(%cause, "Redis is down or slow, so questions are decided without their history");
                }
                if !was_up {
                    sleep(RETRY).await;
                }
            }
        }
        _ = tried.try_send(());
    }
}

/// Connects if there is no connection. If there is one, waits for a reason to doubt it.
async fn check(client: &Client, link: &Link) -> RedisResult<()> {
    if let Some(connection) = link.connection.load_full() {
        let suspected = timeout(PATIENCE, link.suspect.notified()).await.is_ok();
        return ping(
            (*connection).clone(),
            if suspected {
                link.call_timeout
            } else {
                PATIENCE
            },
        )
        .await;
    }
    let config = AsyncConnectionConfig::new()
        .set_connection_timeout(Some(PATIENCE))
        .set_response_timeout(None);
    let connection = client
        .get_multiplexed_async_connection_with_config(&config)
        .await?;
    ping(connection.clone(), link.call_timeout).await?;
    link.connection.store(Some(Arc::new(connection)));
    Ok(())
}

async fn ping(mut connection: MultiplexedConnection, within: Duration) -> RedisResult<()> {
    timeout(within, redis::cmd("PING").exec_async(&mut connection))
        .await
        .map_err(std::io::Error::from)?
}

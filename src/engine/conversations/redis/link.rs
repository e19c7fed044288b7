//! The connection that requests use, and the thread that looks after it.
//!
//! That thread makes the connection, and withdraws it while Redis is dead, slow or refusing writes, so
//! that requests don't each wait to find that out.

use std::sync::{Arc, Weak, mpsc};
use std::time::{Duration, Instant};

use arc_swap::ArcSwapOption;
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};

use super::servers::{Connection, Servers};

/// Between checks, and for the answer to one.
const CHECK_TIME: Duration = Duration::from_secs(1);
pub const RETRY: Duration = Duration::from_millis(250);
/// While calls to a cluster fail, how often it is asked afresh which node has which keys.
const RELEARN: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Link {
    pub connection: ArcSwapOption<Connection>,
    /// Told when a call has failed.
    pub suspect: Notify,
    pub call_timeout: Mutex<Duration>,
    /// Why there is no connection.
    pub outage: Mutex<Option<String>>,
    /// What Redis said to a turn, until it takes one.
    pub refusal: Mutex<Option<String>>,
}

/// `tried` is told after the first attempt to connect.
pub async fn supervise(servers: &Servers, link: &Weak<Link>, tried: &mpsc::SyncSender<()>) {
    let mut connected_at = Instant::now();
    while let Some(link) = link.upgrade() {
        let checked = match link.connection.load_full() {
            Some(connection) => watch_over(&link, &connection, servers, &mut connected_at).await,
            None => {
                connected_at = Instant::now();
                connect(&link, servers).await
            }
        };
        let has_failed = checked.is_err();
        *link.outage.lock() = checked.err();
        _ = tried.try_send(());
        if has_failed && link.connection.swap(None).is_none() {
            sleep(RETRY).await;
        }
    }
}

async fn connect(link: &Link, servers: &Servers) -> Result<(), String> {
    let connection = servers.connect().await?;
    let call_timeout = *link.call_timeout.lock();
    write_within(&connection, call_timeout).await?;
    link.connection.store(Some(Arc::new(connection)));
    *link.refusal.lock() = None;
    Ok(())
}

/// Waits for a reason to doubt the connection, or for a while, and then tries it.
async fn watch_over(
    link: &Link,
    connection: &Connection,
    servers: &Servers,
    connected_at: &mut Instant,
) -> Result<(), String> {
    let is_suspected = timeout(CHECK_TIME, link.suspect.notified()).await.is_ok();
    if is_suspected
        && matches!(connection, Connection::Cluster(_))
        && connected_at.elapsed() > RELEARN
    {
        *connected_at = Instant::now();
        return connect(link, servers).await;
    }
    let within = if is_suspected {
        *link.call_timeout.lock()
    } else {
        CHECK_TIME
    };
    write_within(connection, within).await
}

async fn write_within(connection: &Connection, within: Duration) -> Result<(), String> {
    match timeout(within, connection.clone().try_a_write()).await {
        Ok(written) => written.map_err(|cause| cause.to_string()),
        Err(_) => Err(format!("no answer within {} ms", within.as_millis())),
    }
}

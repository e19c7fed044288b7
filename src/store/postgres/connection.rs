//! One connection, with a time limit on every call.
//!
//! All sockets belong to the thread `postgres`. A caller that may block hands it a call and waits.

use std::ops::ControlFlow;
use std::sync::{Arc, LazyLock, mpsc};
use std::time::Duration;

use rusqlite::types::Value;
use tokio::runtime::{Builder, Runtime};
use tokio::task::{AbortHandle, spawn_blocking};
use tokio::time::timeout;
use tokio_postgres::{Client, Row, SimpleQueryMessage};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::ROWS_AT_ONCE;
use super::values::Statement;
use crate::diagnostics::{Message, messages};
use crate::settings::PostgresServer;
use crate::store::{Result, StoreError};

/// For each host in the URL, up to the end of the sign-in.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(4);
/// Longer than the wait for the writers' lock.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(12);

static RUNTIME: LazyLock<std::io::Result<Runtime>> = LazyLock::new(|| {
    let mut builder = Builder::new_multi_thread();
    builder.worker_threads(1).thread_name("postgres");
    builder.enable_all().build()
});

pub(super) fn runtime() -> Result<&'static Runtime> {
    let failed = |cause: &std::io::Error| StoreError::Other(Message::verbatim(&cause.to_string()));
    RUNTIME.as_ref().map_err(failed)
}

pub struct Connection {
    pub(super) client: Arc<Client>,
    socket: AbortHandle,
    answer_timeout: Duration,
}

impl Connection {
    pub(super) fn open(server: &Arc<PostgresServer>) -> Result<Self> {
        block_on(Self::connect(server.clone()))
    }

    /// To the first host that will do. The client's own search would wait for ever on one that accepts and is mute.
    pub(super) async fn connect(server: Arc<PostgresServer>) -> Result<Self> {
        let reading = spawn_blocking(move || server.connection_settings());
        let (hosts, tls) = within(CONNECT_TIMEOUT, async {
            reading.await.map_err(anyhow::Error::from)
        })
        .await??;
        let tls = MakeRustlsConnect::new(tls);
        let mut causes = Vec::new();
        for host in &hosts {
            match within(CONNECT_TIMEOUT, host.connect(tls.clone())).await {
                Ok((client, socket)) => {
                    return Ok(Self {
                        client: Arc::new(client),
                        socket: tokio::spawn(socket).abort_handle(),
                        answer_timeout: ANSWER_TIMEOUT,
                    });
                }
                Err(error) => causes.push(error.cause()),
            }
        }
        Err(StoreError::Other(messages::postgres_is_out_of_reach(
            Message::new(|language| {
                Vec::from_iter(causes.iter().map(|cause| cause.text(language))).join("; ")
            }),
        )))
    }

    pub(super) fn waiting(mut self, answer_timeout: Duration) -> Self {
        self.answer_timeout = answer_timeout;
        self
    }

    pub(super) fn is_open(&self) -> bool {
        !self.client.is_closed()
    }

    /// Returns the first value of the last row that any of its statements gives.
    pub fn run_script(&self, script: &str) -> Result<Option<String>> {
        let (client, script) = (self.client.clone(), script.to_owned());
        let messages = self.call(async move { client.simple_query(&script).await })?;
        let last_row = messages.iter().rev().find_map(|message| match message {
            SimpleQueryMessage::Row(row) => Some(row),
            _ => None,
        });
        Ok(last_row.and_then(|row| row.get(0)).map(str::to_owned))
    }

    pub fn execute(&self, sql: &str, params: Vec<Value>) -> Result<usize> {
        let (client, statement) = (self.client.clone(), Statement::new(sql, params));
        Ok(self.call(async move { statement.execute(&client).await })? as usize)
    }

    pub fn query(&self, sql: &str, params: Vec<Value>) -> Result<Vec<Row>> {
        let (client, statement) = (self.client.clone(), Statement::new(sql, params));
        self.call(async move { statement.query(&client).await })
    }

    /// Through a cursor, which closes with the transaction.
    pub fn scan(
        &self,
        sql: &str,
        params: Vec<Value>,
        mut each: impl FnMut(&Row) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let cursor = format!("scan_{:x}", fastrand::u64(..));
        self.execute(
            &format!("DECLARE {cursor} NO SCROLL CURSOR FOR {sql}"),
            params,
        )?;
        loop {
            let rows = self.query(&format!("FETCH {ROWS_AT_ONCE} FROM {cursor}"), Vec::new())?;
            for row in &rows {
                if each(row)?.is_break() {
                    return Ok(());
                }
            }
            if rows.len() < ROWS_AT_ONCE {
                return Ok(());
            }
        }
    }

    fn call<T: Send + 'static>(
        &self,
        call: impl Future<Output = std::result::Result<T, tokio_postgres::Error>> + Send + 'static,
    ) -> Result<T> {
        block_on(within(self.answer_timeout, call))
    }
}

impl Drop for Connection {
    /// An idle one then says goodbye by itself. One that still waits for an answer would never close.
    fn drop(&mut self) {
        let socket = self.socket.clone();
        if let Ok(runtime) = runtime() {
            runtime.spawn(async move {
                tokio::time::sleep(Duration::from_millis(10)).await;
                socket.abort();
            });
        }
    }
}

pub(super) async fn within<T, E: Into<StoreError>>(
    limit: Duration,
    call: impl Future<Output = std::result::Result<T, E>>,
) -> Result<T> {
    match timeout(limit, call).await {
        Ok(answer) => answer.map_err(Into::into),
        Err(_) => Err(StoreError::Other(messages::no_answer_from_postgres(
            limit.as_secs(),
        ))),
    }
}

/// Through a channel, since the caller's thread may be inside another runtime's `block_on`.
fn block_on<T: Send + 'static>(
    call: impl Future<Output = Result<T>> + Send + 'static,
) -> Result<T> {
    let (sender, answer) = mpsc::sync_channel(1);
    runtime()?.spawn(async move { _ = sender.send(call.await) });
    answer.recv().map_err(anyhow::Error::from)?
}

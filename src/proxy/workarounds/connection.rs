//! Counts connections, and drops slow clients (the Slowloris defence).
//!
//! Pingora's timeout is per read, so a header sent byte by byte can take for ever, and it has no timeout for HTTP/2's
//! preface or bodies. Here each task has one deadline, and one timer that enforces it.

use std::cell::Cell;
use std::os::fd::RawFd;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use async_trait::async_trait;
use futures_util::future::BoxFuture;
use pingora::apps::{HttpServerApp, HttpServerOptions, ReusedHttpStream, ServerApp};
use pingora::protocols::Stream;
use pingora::protocols::http::ServerSession;
use pingora::protocols::http::v2::server::{H2Options, default_h2_options};
use pingora::protocols::l4::ext::get_tcp_info;
use pingora::server::ShutdownWatch;
use prometheus_client::metrics::gauge::Gauge;
use tokio::time::{Instant, sleep, sleep_until};
use tracing::info;

use super::header_memory::{self, HeaderMemory};
use super::websocket;
use crate::bounds::open_files;
use crate::engine::Engine;

/// FanRuan's own proxy settings allow this much.
const MAX_HTTP2_HEADER_BYTES: u32 = 512 << 10;
/// The flow-control window of a connection. It exceeds the sum of its 100 streams' windows of 64 KiB, so backpressure
/// on one upload never blocks another request.
const HTTP2_CONNECTION_WINDOW_BYTES: u32 = 8 << 20;
/// After a shutdown or a hand-over, how long an idle connection stays open for one more request. The response to that
/// request closes the connection, which avoids a race with the client reusing it.
const IDLE_GRACE: Duration = Duration::from_secs(2);
const IDLE_POLL: Duration = Duration::from_millis(100);

tokio::task_local! {
    static WAIT: Cell<Wait>;
}

#[derive(Clone, Copy, Default)]
struct Wait {
    deadline: Option<Instant>,
    /// The socket that an HTTP/2 body is being passed on to.
    upstream: Option<RawFd>,
}

impl Wait {
    /// Whether the body has stalled from the backend's backpressure, and so not through the client's fault.
    fn is_for_backend(self, timeout: Duration) -> bool {
        let info = self.upstream.and_then(|socket| get_tcp_info(socket).ok());
        info.is_some_and(|info| {
            let since_last_sent = Duration::from_millis(info.tcpi_last_data_sent.into());
            info.tcpi_notsent_bytes > 0 || since_last_sent < timeout / 10
        })
    }
}

pub fn pass_body_to(upstream: RawFd) {
    _ = WAIT.try_with(|wait| {
        wait.set(Wait {
            upstream: Some(upstream),
            ..wait.get()
        })
    });
}

/// Sets the deadline for the current request's client to send more. `None` clears it.
pub fn set_client_deadline(within: Option<Duration>) {
    let deadline = within.map(|within| Instant::now() + within);
    _ = WAIT.try_with(|wait| {
        wait.set(Wait {
            deadline,
            ..wait.get()
        })
    });
}

/// Adds one to a gauge for as long as it lives.
pub struct Counted(Gauge);

impl Counted {
    pub fn new(gauge: &Gauge) -> Self {
        gauge.inc();
        Self(gauge.clone())
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        self.0.dec();
    }
}

/// Serves `app`, which must call [`header_is_whole`] once it has a header, and [`set_client_deadline`]
/// if it may take long.
///
/// [`header_is_whole`]: header_memory::header_is_whole
pub struct Connections<A> {
    app: Arc<A>,
    engine: Arc<Engine>,
    headers: HeaderMemory,
    /// Whether this listener may use the reserved file descriptors.
    is_admin: bool,
    pub open: Gauge,
}

impl<A> Connections<A> {
    pub fn of_admin(app: A, engine: &Arc<Engine>) -> Self {
        Self {
            is_admin: true,
            ..Self::new(app, engine)
        }
    }

    pub fn new(app: A, engine: &Arc<Engine>) -> Self {
        Self {
            is_admin: false,
            app: Arc::new(app),
            engine: engine.clone(),
            headers: HeaderMemory::new(engine.metrics.headers_refused.clone()),
            open: Gauge::default(),
        }
    }
}

#[async_trait]
impl<A: HttpServerApp + Send + Sync + 'static> ServerApp for Connections<A> {
    async fn process_new(
        self: &Arc<Self>,
        stream: Stream,
        shutdown: &ShutdownWatch,
    ) -> Option<Stream> {
        if !self.is_admin && open_files::is_reserved(stream.id()) {
            self.engine.metrics.connections_refused.inc();
            return None;
        }
        let _open = Counted::new(&self.open);
        let timeout = self
            .engine
            .runtime()
            .settings()
            .server
            .client_timeout_ms
            .get();
        let mut options = HttpServerOptions::default();
        options.h2_idle_timeout = Some(timeout);
        let connection = Arc::new(Connection {
            app: self.app.clone(),
            headers: self.headers.clone(),
            timeout,
            options,
            has_streams: AtomicBool::new(false),
        });
        let serve = async {
            set_client_deadline(Some(timeout));
            let stream = self.headers.meter(stream);
            let until_idle = async {
                tokio::select! {
                    biased;
                    reused = connection.process_new(stream, shutdown) => reused,
                    () = idle_after_stop(shutdown.clone()) => None,
                }
            };
            header_memory::counting(websocket::releasing(until_idle)).await
        };
        // Once HTTP/2 has a stream, its idle timeout and the streams' own deadlines take over.
        watched(serve, timeout, || connection.has_streams.load(Relaxed)).await
    }
}

/// Resolves once shutdown has begun and the connection has been idle for [`IDLE_GRACE`]. Pingora would close it as soon
/// as it is idle, racing with the client's next request.
async fn idle_after_stop(mut stop: ShutdownWatch) {
    _ = stop.wait_for(|is_stopping| *is_stopping).await;
    let mut last_busy = Instant::now();
    while last_busy.elapsed() < IDLE_GRACE {
        sleep(IDLE_POLL).await;
        if !header_memory::is_between_requests() {
            last_busy = Instant::now();
        }
    }
}

struct Connection<A> {
    app: Arc<A>,
    headers: HeaderMemory,
    timeout: Duration,
    options: HttpServerOptions,
    has_streams: AtomicBool,
}

impl<A: HttpServerApp + Send + Sync + 'static> Connection<A> {
    async fn serve_http2_stream(
        &self,
        mut session: ServerSession,
        shutdown: &ShutdownWatch,
    ) -> Option<ReusedHttpStream> {
        let Some(_memory) = self.headers.admit(session.req_header()) else {
            _ = session.respond_error(503).await;
            return None;
        };
        let serve = async {
            self.app.process_new_http(session, shutdown).await;
            Some(())
        };
        if watched(serve, self.timeout, || false).await.is_none() {
            info!(
                "an HTTP/2 request was reset, since its body stopped coming for server.client_timeout_ms"
            );
        }
        None
    }
}

impl<A: HttpServerApp + Send + Sync + 'static> HttpServerApp for Connection<A> {
    /// Written without `async_trait`, which would box each request's future a second time.
    fn process_new_http<'this: 'future, 'shutdown: 'future, 'future>(
        self: &'this Arc<Self>,
        mut session: ServerSession,
        shutdown: &'shutdown ShutdownWatch,
    ) -> BoxFuture<'future, Option<ReusedHttpStream>> {
        if session.is_http2() {
            self.has_streams.store(true, Relaxed);
            return Box::pin(self.serve_http2_stream(session, shutdown));
        }
        // 0 disables Pingora's own timeout for the next header.
        session.set_keepalive(Some(0));
        header_memory::await_header();
        set_client_deadline(Some(self.timeout));
        self.app.process_new_http(session, shutdown)
    }

    fn h2_options(&self) -> Option<H2Options> {
        let mut options = default_h2_options();
        options.max_header_list_size(MAX_HTTP2_HEADER_BYTES);
        options.initial_connection_window_size(HTTP2_CONNECTION_WINDOW_BYTES);
        Some(options)
    }

    fn server_options(&self) -> Option<&HttpServerOptions> {
        Some(&self.options)
    }
}

/// Runs `work`, and cancels it if a deadline set by [`set_client_deadline`] passes. Deadlines are always at least `timeout`
/// ahead, so checking at that interval misses none.
async fn watched<T>(
    work: impl Future<Output = Option<T>>,
    timeout: Duration,
    is_exempt: impl Fn() -> bool,
) -> Option<T> {
    let overdue = async {
        loop {
            let now = Instant::now();
            let wait = WAIT.get().get();
            match wait.deadline.filter(|_| !is_exempt()) {
                Some(deadline) if deadline <= now && wait.is_for_backend(timeout) => {
                    set_client_deadline(Some(timeout))
                }
                Some(deadline) if deadline <= now => return,
                deadline => sleep_until(deadline.unwrap_or(now + timeout)).await,
            }
        }
    };
    let race = async {
        tokio::select! {
            biased;
            result = work => result,
            () = overdue => None,
        }
    };
    WAIT.scope(Cell::default(), race).await
}

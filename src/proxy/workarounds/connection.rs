//! Counts connections, and drops those whose client keeps us waiting.
//!
//! Pingora times each read alone, so a header that drips in can take for ever, and it doesn't time
//! HTTP/2's preface or bodies at all. Here each task has one deadline, and one timer to watch it.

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
/// More than the 100 streams of a connection can have unread, at 64 KiB each. So an upload that the
/// backend is slow to take holds up no other request.
const HTTP2_CONNECTION_WINDOW_BYTES: u32 = 8 << 20;
/// After a stop or a hand-over, how long an idle connection may still bring one more request. Its
/// answer closes the connection, which a client can't race with.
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
    /// Whether we aren't reading the client's body because the backend isn't taking it.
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

/// Sets how long the current request's client may now keep us waiting; `None` if we aren't waiting.
pub fn expect_client(within: Option<Duration>) {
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

/// Serves `app`, which must call [`header_is_whole`] once it has a header, and [`expect_client`]
/// if it may take long.
///
/// [`header_is_whole`]: header_memory::header_is_whole
pub struct Connections<A> {
    app: Arc<A>,
    engine: Arc<Engine>,
    headers: HeaderMemory,
    /// Whether it may use the file descriptors that are kept from the public.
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
            expect_client(Some(timeout));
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

/// Pingora's own way closes a connection the moment it falls idle, just as its client may use it again.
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
    /// What `async_trait` would write, less a second box around the future of each request.
    fn process_new_http<'this: 'future, 'shutdown: 'future, 'future>(
        self: &'this Arc<Self>,
        mut session: ServerSession,
        shutdown: &'shutdown ShutdownWatch,
    ) -> BoxFuture<'future, Option<ReusedHttpStream>> {
        if session.is_http2() {
            self.has_streams.store(true, Relaxed);
            return Box::pin(self.serve_http2_stream(session, shutdown));
        }
        // 0 takes Pingora's own limit off the wait for a header.
        session.set_keepalive(Some(0));
        header_memory::await_header();
        expect_client(Some(self.timeout));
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

/// Runs `work`, and drops it if a deadline that it set passes. No deadline is ever set less than
/// `timeout` ahead, so looking that often misses none.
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
                    expect_client(Some(timeout))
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

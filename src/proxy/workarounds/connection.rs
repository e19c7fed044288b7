//! Serves each connection with the limits that Pingora lacks, and counts the open ones.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use async_trait::async_trait;
use futures_util::future::BoxFuture;
use pingora::apps::{HttpServerApp, HttpServerOptions, ReusedHttpStream, ServerApp};
use pingora::protocols::Stream;
use pingora::protocols::http::ServerSession;
use pingora::protocols::http::v2::server::{H2Options, default_h2_options};
use pingora::server::ShutdownWatch;
use prometheus_client::metrics::gauge::Gauge;
use tokio::time::{Instant, sleep};
use tracing::info;

use super::deadline::Deadline;
use super::header_memory::{HeaderMemory, HeaderMeter};
use super::websocket::Uncorker;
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

/// What an HTTP/1 connection's task shares with the handlers of its requests.
///
/// A handler gets it as the session's user context. An HTTP/2 request has only a [`Deadline`], in its extensions.
pub struct Client {
    pub deadline: Deadline,
    pub uncorker: Uncorker,
    header: Arc<HeaderMeter>,
}

impl Client {
    /// Call this as soon as a request's header has been read, so that its body isn't counted as header.
    pub fn after_header(user_context: Box<dyn Any + Send + Sync>) -> Option<Arc<Self>> {
        let client = *user_context.downcast::<Arc<Self>>().ok()?;
        client.header.stop();
        Some(client)
    }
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

/// Serves `app`, which must call [`Client::after_header`], and clear the deadline if it may take long.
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
        let client = Arc::new(Client {
            deadline: Deadline::new(timeout),
            uncorker: Uncorker::default(),
            header: Arc::new(HeaderMeter::new(self.headers.clone())),
        });
        let connection = Arc::new(Connection {
            app: self.app.clone(),
            client: client.clone(),
            headers: self.headers.clone(),
            timeout,
            options,
            has_streams: AtomicBool::new(false),
        });
        client.deadline.restart();
        let stream = client.header.wrap(stream);
        let until_idle = async {
            tokio::select! {
                biased;
                reused = connection.process_new(stream, shutdown) => reused,
                () = idle_after_stop(shutdown.clone(), &client.header) => None,
            }
        };
        // Once HTTP/2 has a stream, its idle timeout and the streams' own deadlines take over.
        let is_exempt = || connection.has_streams.load(Relaxed);
        let serve = client.uncorker.run(until_idle);
        client.deadline.enforce(serve, is_exempt).await
    }
}

/// Resolves once shutdown has begun and the connection has been idle for [`IDLE_GRACE`]. Pingora would close it as soon
/// as it is idle, racing with the client's next request.
async fn idle_after_stop(mut stop: ShutdownWatch, header: &HeaderMeter) {
    _ = stop.wait_for(|is_stopping| *is_stopping).await;
    let mut last_busy = Instant::now();
    while last_busy.elapsed() < IDLE_GRACE {
        sleep(IDLE_POLL).await;
        if !header.is_between_requests() {
            last_busy = Instant::now();
        }
    }
}

struct Connection<A> {
    app: Arc<A>,
    client: Arc<Client>,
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
        let deadline = Arc::new(Deadline::new(self.timeout));
        let extensions = session.req_header_mut().extensions_mut();
        extensions.insert(deadline.clone());
        let serve = async {
            self.app.process_new_http(session, shutdown).await;
            Some(())
        };
        if deadline.enforce(serve, || false).await.is_none() {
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
        self.client.header.restart();
        self.client.deadline.restart();
        session.set_connection_user_context(Some(Box::new(self.client.clone())));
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

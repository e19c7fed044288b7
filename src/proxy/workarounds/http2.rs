//! Serves an HTTP/2 connection, with a deadline for its preface and one for each request's body.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use async_trait::async_trait;
use pingora::apps::{HttpServerApp, HttpServerOptions, ReusedHttpStream, ServerApp};
use pingora::protocols::Stream;
use pingora::protocols::http::ServerSession;
use pingora::protocols::http::v2::server::{H2Options, default_h2_options};
use pingora::server::ShutdownWatch;
use tokio::time::timeout;
use tracing::info;

use super::deadline::Deadline;
use super::header_memory::HeaderMemory;

/// FanRuan's own proxy settings allow this much.
const MAX_HEADER_BYTES: u32 = 512 << 10;
/// The flow-control window of a connection. It exceeds the sum of its 100 streams' windows of 64 KiB, so backpressure
/// on one upload never blocks another request.
const CONNECTION_WINDOW_BYTES: u32 = 8 << 20;

pub struct Http2<A> {
    app: Arc<A>,
    headers: HeaderMemory,
    timeout: Duration,
    options: HttpServerOptions,
    has_streams: AtomicBool,
}

impl<A: HttpServerApp + Send + Sync + 'static> Http2<A> {
    pub fn new(app: Arc<A>, headers: HeaderMemory, timeout: Duration) -> Arc<Self> {
        let mut options = HttpServerOptions::default();
        options.h2_idle_timeout = Some(timeout);
        Arc::new(Self {
            app,
            headers,
            timeout,
            options,
            has_streams: AtomicBool::new(false),
        })
    }

    pub async fn serve(self: &Arc<Self>, stream: Stream, shutdown: &ShutdownWatch) {
        let mut serving = self.process_new(stream, shutdown);
        let has_ended = timeout(self.timeout, &mut serving).await.is_ok();
        // Once there is a stream, the idle timeout and the streams' own deadlines take over.
        if !has_ended && self.has_streams.load(Relaxed) {
            serving.await;
        }
    }
}

#[async_trait]
impl<A: HttpServerApp + Send + Sync + 'static> HttpServerApp for Http2<A> {
    /// Runs for each stream. The app finds the stream's [`Deadline`] in the request's extensions.
    async fn process_new_http(
        self: &Arc<Self>,
        mut session: ServerSession,
        shutdown: &ShutdownWatch,
    ) -> Option<ReusedHttpStream> {
        self.has_streams.store(true, Relaxed);
        let Some(_memory) = self.headers.admit(session.req_header()) else {
            _ = session.respond_error(503).await;
            return None;
        };
        let deadline = Arc::new(Deadline::new(self.timeout));
        let extensions = session.req_header_mut().extensions_mut();
        extensions.insert(deadline.clone());
        tokio::select! {
            biased;
            _ = self.app.process_new_http(session, shutdown) => {}
            () = deadline.passed() => {
                info!("an HTTP/2 request was reset, since its body stopped coming for server.client_timeout_ms");
            }
        }
        None
    }

    fn h2_options(&self) -> Option<H2Options> {
        let mut options = default_h2_options();
        options.max_header_list_size(MAX_HEADER_BYTES);
        options.initial_connection_window_size(CONNECTION_WINDOW_BYTES);
        Some(options)
    }

    fn server_options(&self) -> Option<&HttpServerOptions> {
        Some(&self.options)
    }
}

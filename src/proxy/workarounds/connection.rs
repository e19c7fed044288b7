//! Admits each connection, counts the open ones, and serves them with the limits that Pingora lacks.

use std::sync::Arc;

use async_trait::async_trait;
use pingora::apps::{HttpServerApp, ServerApp};
use pingora::protocols::{ALPN, Stream};
use pingora::server::ShutdownWatch;
use prometheus_client::metrics::gauge::Gauge;

use super::header_memory::HeaderMemory;
use super::http1::Http1;
use super::http2::Http2;
use crate::bounds::open_files;
use crate::engine::Engine;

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

/// The connections of one listener, whose requests `app` answers.
pub struct Connections<A> {
    app: Arc<A>,
    engine: Arc<Engine>,
    headers: HeaderMemory,
    /// The admin listener may use the reserved file descriptors, and never streams a response.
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
        let timeout = self.engine.live().settings().server.client_timeout_ms.get();
        if stream.selected_alpn_proto() == Some(ALPN::H2) {
            let connection = Http2::new(self.app.clone(), self.headers.clone(), timeout);
            connection.serve(stream, shutdown).await;
        } else {
            let connection = Http1 {
                app: &self.app,
                headers: &self.headers,
                shutdown,
                header_timeout: timeout,
                response_timeout: self.is_admin.then_some(timeout),
            };
            connection.serve(stream).await;
        }
        None
    }
}

//! The public listener's proxy: the endpoint on its path, and the backend on every other.

use std::any::Any;
use std::os::fd::RawFd;
use std::sync::Arc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use bytes::Bytes;
use http::{StatusCode, Version, header};
use parking_lot::Mutex;
use pingora::http::{RequestHeader, ResponseHeader};
use pingora::modules::http::HttpModules;
use pingora::protocols::Digest;
use pingora::protocols::l4::socket::SocketAddr;
use pingora::server::ShutdownWatch;
use pingora::upstreams::peer::{HttpPeer, Peer};
use pingora::{Error, ErrorSource, ErrorType, Result};
use pingora_proxy::{FailToProxy, ProxyHttp, Session};
use tracing::warn;

use super::access::PendingAccess;
use super::endpoint::Endpoint;
use super::router::{Router, Routing};
use super::workarounds::connection::Counted;
use super::workarounds::deadline::Deadline;
use super::workarounds::websocket::Uncorker;
use super::{forwarding, redirects};
use crate::bounds::open_files;
use crate::engine::Engine;
use crate::settings::{Configuration, Settings};
use crate::upstreams::{self, Upstreams};

/// A backend that is down fails every request. Metrics count them all; the log needn't.
const WARNING_INTERVAL: Duration = Duration::from_secs(1);
const OUT_OF_FILES: u16 = 503;

pub struct Gateway {
    engine: Arc<Engine>,
    router: Router,
    stopping: ShutdownWatch,
    last_warning: Mutex<Option<Instant>>,
}

/// One request and its response.
pub struct Exchange {
    /// A request keeps the settings and the upstreams that it started with.
    configuration: Arc<Configuration>,
    upstreams: Option<Arc<Upstreams>>,
    routing: Routing,
    /// Missing in HTTP/2.
    uncorker: Option<Arc<Uncorker>>,
    upstream: Option<SocketAddr>,
    access: Option<Box<PendingAccess>>,
    /// Upstreams that this request failed to connect to, which a retry skips.
    unreachable: Vec<SocketAddr>,
    /// Counts the request as in flight, so that a graceful shutdown waits for it.
    in_flight: Option<Counted>,
}

impl Exchange {
    fn settings(&self) -> &Settings {
        &self.configuration.settings
    }
}

fn http2_deadline(session: &Session) -> Option<Arc<Deadline>> {
    session.req_header().extensions.get().cloned()
}

/// Sets a deadline for the next piece of an HTTP/2 body, for which Pingora has no read timeout.
fn time_http2_body(session: &mut Session) {
    match http2_deadline(session) {
        Some(deadline) if session.is_body_done() => deadline.clear(),
        Some(deadline) => deadline.restart(),
        None => {}
    }
}

impl Gateway {
    pub fn new(engine: Arc<Engine>, stopping: ShutdownWatch) -> Self {
        Self {
            router: Router::over(engine.clone()),
            engine,
            stopping,
            last_warning: Mutex::new(None),
        }
    }

    fn may_warn(&self) -> bool {
        let mut last = self.last_warning.lock();
        let is_due = last.is_none_or(|last| last.elapsed() >= WARNING_INTERVAL);
        if is_due {
            *last = Some(Instant::now());
        }
        is_due
    }
}

// `error_while_proxy` is not overridden: Pingora's default never retries a POST that was already sent.
#[async_trait]
impl ProxyHttp for Gateway {
    type CTX = Exchange;

    /// Runs once a request's header has been read.
    fn new_ctx(&self) -> Exchange {
        let live = self.engine.live();
        Exchange {
            configuration: live.configuration.clone(),
            upstreams: live.upstreams.clone(),
            routing: Routing::default(),
            uncorker: None,
            upstream: None,
            access: None,
            unreachable: Vec::new(),
            in_flight: Some(Counted::new(&self.engine.metrics.in_flight)),
        }
    }

    /// Runs next for every HTTP/1 request, which has its connection's [`Uncorker`] as its user context.
    fn on_connection_reuse(
        &self,
        _: &mut Session,
        exchange: &mut Exchange,
        user_context: Box<dyn Any + Send + Sync>,
    ) {
        exchange.uncorker = user_context.downcast().ok().map(|uncorker| *uncorker);
    }

    /// Disables Pingora's default module, response compression.
    fn init_downstream_modules(&self, _: &mut HttpModules) {}

    async fn request_filter(&self, session: &mut Session, exchange: &mut Exchange) -> Result<bool> {
        if let Some(log) = self.engine.live().access_log.clone() {
            exchange.access = Some(Box::new(PendingAccess::new(
                log,
                session,
                exchange.settings(),
            )));
        }
        let settings = &exchange.configuration.settings;
        session.set_read_timeout(Some(settings.server.client_timeout_ms.get()));
        session.set_write_timeout(Some(settings.gateway.send_timeout_ms.get()));
        let endpoint = Endpoint {
            engine: &self.engine,
            settings,
        };
        if endpoint.is_at(session.req_header().uri.path()) {
            exchange.routing.decision = endpoint.answer(session).await?;
            return Ok(true);
        }
        endpoint.note_stray_call(session, exchange.upstreams.is_some());
        if exchange.upstreams.is_none() {
            Box::pin(endpoint.not_found(session)).await?;
            return Ok(true);
        }
        self.router
            .request_filter(session, &mut exchange.routing)
            .await?;
        Ok(false)
    }

    /// Runs again after each failure to connect.
    async fn upstream_peer(
        &self,
        session: &mut Session,
        exchange: &mut Exchange,
    ) -> Result<Box<HttpPeer>> {
        let client = forwarding::client(session, exchange.settings());
        let client = client.unwrap_or_else(|| forwarding::peer(session));
        let peer = exchange
            .upstreams
            .as_ref()
            .and_then(|upstreams| upstreams.pick(client, &exchange.unreachable));
        let mut peer = peer.ok_or_else(|| Error::new_up(ErrorType::ConnectNoRoute))?;
        self.router
            .upstream_peer(session, &mut peer, &mut exchange.routing);
        exchange.upstream = Some(peer.address().clone());
        if let Some(access) = &mut exchange.access {
            access.chose_upstream(peer.address());
        }
        Ok(peer)
    }

    async fn connected_to_upstream(
        &self,
        session: &mut Session,
        is_reused: bool,
        _: &HttpPeer,
        socket: RawFd,
        _: Option<&Digest>,
        _: &mut Exchange,
    ) -> Result<()> {
        if !is_reused && open_files::is_reserved(socket) {
            self.engine.metrics.connections_refused.inc();
            return Error::e_explain(
                ErrorType::HTTPStatus(OUT_OF_FILES),
                "out of file descriptors",
            );
        }
        if let Some(deadline) = http2_deadline(session) {
            deadline.pass_body_to(socket);
        }
        Ok(())
    }

    /// Nothing has been sent yet, so it is safe to retry on another upstream.
    fn fail_to_connect(
        &self,
        _: &mut Session,
        peer: &HttpPeer,
        exchange: &mut Exchange,
        mut error: Box<Error>,
    ) -> Box<Error> {
        self.engine.metrics.upstream_failed("connect");
        if self.may_warn() {
            warn!(address = %peer.address(), cause = upstreams::cause(&error).to_string(), "can't connect to an upstream");
        }
        exchange.unreachable.push(peer.address().clone());
        error.set_retry(true);
        error
    }

    async fn upstream_request_filter(
        &self,
        session: &mut Session,
        request: &mut RequestHeader,
        exchange: &mut Exchange,
    ) -> Result<()> {
        time_http2_body(session);
        forwarding::set_headers(session, request, exchange.settings())?;
        self.router
            .upstream_request_filter(request, &exchange.routing)?;
        if let (Some(uncorker), Some(handshake)) = (&exchange.uncorker, &exchange.routing.handshake)
        {
            uncorker.release_at_next_yield(handshake.clone());
        }
        Ok(())
    }

    async fn request_body_filter(
        &self,
        session: &mut Session,
        chunk: &mut Option<Bytes>,
        end: bool,
        exchange: &mut Exchange,
    ) -> Result<()> {
        time_http2_body(session);
        self.router
            .request_body_filter(session, chunk, end, &mut exchange.routing)
            .await
    }

    async fn response_filter(
        &self,
        session: &mut Session,
        response: &mut ResponseHeader,
        exchange: &mut Exchange,
    ) -> Result<()> {
        if response.status == StatusCode::SWITCHING_PROTOCOLS {
            session.set_read_timeout(None);
            // A WebSocket never finishes, and every browser has one, so a graceful shutdown can't wait for it.
            exchange.in_flight = None;
        }
        if !response.status.is_informational() || exchange.in_flight.is_none() {
            // The response may stream for hours. Holding these would keep replaced upstreams' health checks running.
            exchange.upstreams = None;
        }
        if let Some(access) = &mut exchange.access {
            access.upstream_answered();
        }
        if session.req_header().version == Version::HTTP_10 {
            // HTTP/1.0 has no chunked encoding. Without the header, Pingora ends the body by closing.
            response.remove_header(&header::TRANSFER_ENCODING);
        }
        if *self.stopping.borrow() {
            session.set_keepalive(None);
        }
        if exchange.settings().gateway.rewrite_redirects {
            redirects::rewrite(
                session,
                response,
                exchange.upstream.as_ref(),
                exchange.settings(),
            )?;
        }
        self.router.response_filter(response, &mut exchange.routing)
    }

    async fn logging(&self, session: &mut Session, _: Option<&Error>, exchange: &mut Exchange) {
        if let Some(access) = exchange.access.take() {
            access.finish(session, exchange.routing.decision);
        }
    }

    async fn fail_to_proxy(
        &self,
        session: &mut Session,
        error: &Error,
        _: &mut Exchange,
    ) -> FailToProxy {
        use ErrorType::{
            ConnectNoRoute, ConnectionClosed, ReadError, ReadTimedout, WriteError, WriteTimedout,
        };

        let error_code = match (error.esource(), error.etype()) {
            (_, ErrorType::HTTPStatus(code)) => *code,
            (ErrorSource::Upstream, ReadTimedout | WriteTimedout) => 504,
            (ErrorSource::Upstream, _) => 502,
            (
                ErrorSource::Downstream,
                ConnectionClosed | ReadError | WriteError | WriteTimedout,
            ) => 0,
            (ErrorSource::Downstream, ReadTimedout) => 408,
            (ErrorSource::Downstream, _) => 400,
            (ErrorSource::Internal | ErrorSource::Unset, _) => 500,
        };
        // Running out of descriptors has an alert of its own.
        let is_fault = error_code >= 500 && error_code != OUT_OF_FILES;
        if is_fault && *error.etype() != ConnectNoRoute {
            self.engine.metrics.upstream_failed("exchange");
        }
        // Only the error's kind is logged: its text can quote headers, and a path can hold a token.
        if is_fault && self.may_warn() {
            warn!(
                status = error_code,
                cause = error.etype().as_str(),
                "a request could not be proxied"
            );
        }
        let has_answered = session
            .response_written()
            .is_some_and(|sent| sent.status != StatusCode::CONTINUE);
        if error_code != 0 && !has_answered {
            _ = session.respond_error(error_code).await;
        }
        FailToProxy {
            error_code,
            can_reuse_downstream: false,
        }
    }

    fn suppress_error_log(&self, _: &Session, _: &Exchange, _: &Error) -> bool {
        true
    }
}

//! The public listener's proxy: the endpoint on its path, and the backend on every other.

use std::sync::Arc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use bytes::Bytes;
use http::StatusCode;
use parking_lot::Mutex;
use pingora::http::{RequestHeader, ResponseHeader};
use pingora::modules::http::HttpModules;
use pingora::protocols::l4::socket::SocketAddr;
use pingora::upstreams::peer::{HttpPeer, Peer};
use pingora::{Error, ErrorSource, ErrorType, Result};
use pingora_proxy::{FailToProxy, ProxyHttp, Session};
use tracing::warn;

use super::connection::{self, Counted};
use super::endpoint::Endpoint;
use super::forwarding::Forwarding;
use super::router::{Router, Routing};
use super::upstreams::Upstreams;
use crate::settings::Settings;

/// A backend that is down fails every request. Metrics count them all; the log needn't.
const WARNING_INTERVAL: Duration = Duration::from_secs(1);

pub struct Gateway {
    router: Arc<Router>,
    upstreams: Option<Arc<Upstreams>>,
    endpoint: Endpoint,
    forwarding: Forwarding,
    client_timeout: Duration,
    send_timeout: Duration,
    last_warning: Mutex<Option<Instant>>,
}

pub struct Exchange {
    routing: Routing,
    /// Upstreams that this request couldn't connect to.
    unreachable: Vec<SocketAddr>,
    /// A stop waits for this.
    in_flight: Option<Counted>,
}

impl Gateway {
    pub fn new(
        settings: &Settings,
        router: Arc<Router>,
        upstreams: Option<Arc<Upstreams>>,
    ) -> Self {
        Self {
            router,
            upstreams,
            endpoint: Endpoint::new(&settings.preprocess),
            forwarding: Forwarding::new(settings),
            client_timeout: settings.server.client_timeout_ms.get(),
            send_timeout: settings.gateway.send_timeout_ms.get(),
            last_warning: Mutex::new(None),
        }
    }

    /// Pingora doesn't time the reading of an HTTP/2 body.
    fn time_http2_body(&self, session: &mut Session) {
        if session.is_http2() {
            connection::expect_client((!session.is_body_done()).then_some(self.client_timeout));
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

// `error_while_proxy` keeps its default, which is what never sends a POST twice.
#[async_trait]
impl ProxyHttp for Gateway {
    type CTX = Exchange;

    /// Runs once a request's header has been read.
    fn new_ctx(&self) -> Exchange {
        connection::expect_client(None);
        let in_flight = Some(Counted::new(&self.router.decider.metrics.in_flight));
        Exchange {
            routing: Routing::default(),
            unreachable: Vec::new(),
            in_flight,
        }
    }

    /// Leaves out the default, which is response compression.
    fn init_downstream_modules(&self, _: &mut HttpModules) {}

    async fn request_filter(&self, session: &mut Session, exchange: &mut Exchange) -> Result<bool> {
        session.set_read_timeout(Some(self.client_timeout));
        session.set_write_timeout(Some(self.send_timeout));
        if self.endpoint.is_at(session.req_header().uri.path()) {
            self.endpoint
                .answer(&self.router, session, |session| {
                    self.forwarding.client(session)
                })
                .await?;
        } else if self.upstreams.is_none() {
            Box::pin(self.endpoint.not_found(&self.router, session)).await?;
        } else {
            self.router
                .request_filter(session, &mut exchange.routing)
                .await?;
            return Ok(false);
        }
        Ok(true)
    }

    /// Runs again after each failure to connect.
    async fn upstream_peer(
        &self,
        session: &mut Session,
        exchange: &mut Exchange,
    ) -> Result<Box<HttpPeer>> {
        let client = self.forwarding.client(session);
        let peer = self
            .upstreams
            .as_ref()
            .and_then(|upstreams| upstreams.pick(client, &exchange.unreachable));
        let mut peer = peer.ok_or_else(|| Error::new_up(ErrorType::ConnectNoRoute))?;
        if session.is_upgrade_req() {
            // A WebSocket may be silent for hours. TCP keep-alive notices a dead one.
            peer.options.read_timeout = None;
        }
        Ok(peer)
    }

    /// Nothing has been sent, so another upstream may have the request.
    fn fail_to_connect(
        &self,
        _: &mut Session,
        peer: &HttpPeer,
        exchange: &mut Exchange,
        mut error: Box<Error>,
    ) -> Box<Error> {
        self.router.decider.metrics.upstream_failed("connect");
        if self.may_warn() {
            warn!(address = %peer.address(), cause = %error.root_cause(), "can't connect to an upstream");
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
        self.time_http2_body(session);
        self.forwarding.apply(session, request)?;
        self.router
            .upstream_request_filter(request, &exchange.routing)
    }

    async fn request_body_filter(
        &self,
        session: &mut Session,
        chunk: &mut Option<Bytes>,
        end: bool,
        exchange: &mut Exchange,
    ) -> Result<()> {
        self.time_http2_body(session);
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
            // A WebSocket never finishes, and every browser has one: a stop can't wait for them.
            exchange.in_flight = None;
        }
        self.router.response_filter(response, &mut exchange.routing)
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
        if error_code >= 500 && *error.etype() != ConnectNoRoute {
            self.router.decider.metrics.upstream_failed("exchange");
        }
        // Only the error's kind is logged: its text can quote headers, and a path can hold a token.
        if error_code >= 500 && self.may_warn() {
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

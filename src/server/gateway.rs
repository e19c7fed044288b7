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
use super::router::{Router, Routing};
use super::{forwarding, header_memory};
use crate::engine::Engine;
use crate::settings::{Configuration, Settings};
use crate::upstreams::Upstreams;

/// A backend that is down fails every request. Metrics count them all; the log needn't.
const WARNING_INTERVAL: Duration = Duration::from_secs(1);

pub struct Gateway {
    engine: Arc<Engine>,
    router: Router,
    last_warning: Mutex<Option<Instant>>,
}

/// One request and its response.
pub struct Exchange {
    /// A request keeps the settings and the upstreams that it started with.
    configuration: Arc<Configuration>,
    upstreams: Option<Arc<Upstreams>>,
    routing: Routing,
    /// Upstreams that this request couldn't connect to.
    unreachable: Vec<SocketAddr>,
    /// A stop waits for this.
    in_flight: Option<Counted>,
}

impl Exchange {
    fn settings(&self) -> &Settings {
        &self.configuration.settings
    }

    /// Pingora doesn't time the reading of an HTTP/2 body.
    fn time_http2_body(&self, session: &mut Session) {
        if session.is_http2() {
            let timeout = self.settings().server.client_timeout_ms.get();
            connection::expect_client((!session.is_body_done()).then_some(timeout));
        }
    }
}

impl Gateway {
    pub fn new(engine: Arc<Engine>) -> Self {
        Self {
            router: Router::over(engine.clone()),
            engine,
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

// `error_while_proxy` keeps its default, which is what never sends a POST twice.
#[async_trait]
impl ProxyHttp for Gateway {
    type CTX = Exchange;

    /// Runs once a request's header has been read.
    fn new_ctx(&self) -> Exchange {
        connection::expect_client(None);
        header_memory::header_is_whole();
        let live = self.engine.live();
        Exchange {
            configuration: live.runtime.configuration.clone(),
            upstreams: live.runtime.upstreams.clone(),
            routing: Routing::default(),
            unreachable: Vec::new(),
            in_flight: Some(Counted::new(&self.engine.metrics.in_flight)),
        }
    }

    /// Leaves out the default, which is response compression.
    fn init_downstream_modules(&self, _: &mut HttpModules) {}

    async fn request_filter(&self, session: &mut Session, exchange: &mut Exchange) -> Result<bool> {
        let settings = exchange.settings();
        session.set_read_timeout(Some(settings.server.client_timeout_ms.get()));
        session.set_write_timeout(Some(settings.gateway.send_timeout_ms.get()));
        let endpoint = Endpoint {
            engine: &self.engine,
            settings,
        };
        if endpoint.is_at(session.req_header().uri.path()) {
            endpoint.answer(session).await?;
            return Ok(true);
        }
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
        self.engine.metrics.upstream_failed("connect");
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
        exchange.time_http2_body(session);
        forwarding::set_headers(session, request, exchange.settings())?;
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
        exchange.time_http2_body(session);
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
        if !response.status.is_informational() || exchange.in_flight.is_none() {
            // The response may stream for hours, and mustn't keep replaced upstreams being checked.
            exchange.upstreams = None;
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
            self.engine.metrics.upstream_failed("exchange");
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

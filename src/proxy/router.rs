//! The middleware that rewrites `queryType` inside any Pingora proxy, ours included.

use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use http::{HeaderName, Method, header};
use pingora::http::{RequestHeader, ResponseHeader};
use pingora::upstreams::peer::HttpPeer;
use pingora::{Error, ErrorType, Result};
use pingora_proxy::Session;

use super::arrival;
use super::body::{self, BodyLimits};
use super::workarounds::websocket::{self, Handshake};
use crate::bounds::Share;
use crate::engine::Engine;
use crate::monitoring::PassedOver;
use crate::protocol::{Incoming, Unreadable};
use crate::question::{DecisionId, Entry, Question};
use crate::reloading::{BackgroundThreads, Service};
use crate::settings::{Flags, Purpose, Sources};

/// A backend that checks one of these would refuse a body that we had changed.
const DIGEST_HEADERS: [HeaderName; 3] = [
    HeaderName::from_static("content-md5"),
    HeaderName::from_static("content-digest"),
    HeaderName::from_static("digest"),
];

/// The longest that we buffer a body whose header is already forwarded. Tomcat stops waiting for it after 20 s.
const MAX_HOLD: Duration = Duration::from_secs(5);

/// Rewrites `queryType` in the chat requests that pass through a Pingora proxy.
///
/// Keep one in your `ProxyHttp`, and a [`Routing`] in its context. Call each of the five filters
/// from the hook of the same name. Nothing that runs before [`Router::request_filter`] may read
/// the request's body or enable retry buffering.
///
/// It reloads its settings and rules on threads of its own, so make it after the process has
/// daemonised.
pub struct Router {
    engine: Arc<Engine>,
    /// `None` in our own server, which reloads and stops the engine itself.
    _reloads: Option<BackgroundThreads>,
}

/// What a [`Router`] keeps for one request.
#[derive(Debug, Default)]
pub struct Routing {
    body: Body,
    memory: Share,
    pub(super) handshake: Option<Handshake>,
    pub(super) decision: Option<DecisionId>,
}

#[derive(Debug, Default)]
enum Body {
    /// Forwarded as it arrives.
    #[default]
    Streaming,
    /// Read in full before the upstream was chosen, and forwarded with its new `Content-Length`.
    Read(Bytes),
    /// Buffered to its end, after the header has been forwarded.
    Gathering {
        so_far: Vec<u8>,
        since: Instant,
        /// Whether the body may be rewritten. If so, its length is unknown when the header is sent, so it is chunked.
        /// This is fixed along with the header, since observe mode could be switched off before the body ends.
        may_change: bool,
    },
}

/// Why a [`Router`] couldn't start: bad settings, or bad rules with their diagnostics.
pub struct StartError(anyhow::Error);

impl fmt::Display for StartError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#}", self.0)
    }
}

impl fmt::Debug for StartError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for StartError {}

impl Router {
    /// Starts from the same settings as the `intentgate` command: `INTENTGATE_*` variables, over
    /// the file given, or else over `conf/intentgate.toml` if there is one.
    pub fn start(settings_file: Option<&Path>) -> Result<Self, StartError> {
        let sources = Sources::new(settings_file, Flags::default());
        let (service, reloads) =
            Service::start(sources, Purpose::Middleware).map_err(StartError)?;
        Ok(Self {
            engine: service.engine.clone(),
            _reloads: Some(reloads),
        })
    }

    pub(super) fn over(engine: Arc<Engine>) -> Self {
        Self {
            engine,
            _reloads: None,
        }
    }

    /// Decides a chat request, or prepares to once its body has arrived. It fails only on a client error.
    pub async fn request_filter(&self, session: &mut Session, routing: &mut Routing) -> Result<()> {
        decline_http2_upgrade(session);
        let length = body::declared_length(session);
        let limits = BodyLimits::of(&self.engine);
        let admitted = self.check_header(session).and_then(|()| {
            let reserved = limits.reserve(&mut routing.memory, length.unwrap_or(0));
            reserved.map_err(PassedOver::from)
        });
        if let Err(reason) = admitted {
            self.engine.metrics.passed_over(reason);
            return Ok(());
        }
        if let Some(length) = length
            && body::can_read_ahead(session, length)
        {
            let body = limits.read_ahead(session, length).await?;
            routing.body = Body::Read(self.route(session, body, routing).await);
        } else {
            body::answer_expect(session).await?;
            let may_change = !self.engine.live().settings().gateway.observe;
            routing.body = Body::Gathering {
                so_far: Vec::new(),
                since: Instant::now(),
                may_change,
            };
        }
        Ok(())
    }

    /// For a WebSocket, prepares to keep Pingora from closing one whose backend answers very quickly.
    pub fn upstream_peer(&self, session: &Session, peer: &mut HttpPeer, routing: &mut Routing) {
        if websocket::is_handshake(session.req_header()) {
            routing.handshake = Some(Handshake::to(peer));
        }
    }

    /// Sets the request's framing (`Content-Length` or chunked) for the body that will be sent.
    pub fn upstream_request_filter(
        &self,
        request: &mut RequestHeader,
        routing: &Routing,
    ) -> Result<()> {
        if let Some(handshake) = &routing.handshake {
            handshake.hold()?;
        }
        match &routing.body {
            Body::Read(body) => request.insert_header(header::CONTENT_LENGTH, body.len())?,
            // Pingora chunks a body that has no length.
            Body::Gathering {
                may_change: true, ..
            } => _ = request.remove_header(&header::CONTENT_LENGTH),
            Body::Gathering { .. } | Body::Streaming => {}
        }
        Ok(())
    }

    /// Replaces the incoming body with the rewritten one.
    pub async fn request_body_filter(
        &self,
        session: &Session,
        chunk: &mut Option<Bytes>,
        end_of_stream: bool,
        routing: &mut Routing,
    ) -> Result<()> {
        if end_of_stream {
            // Pingora would write an empty piece as the last chunk, and then the last chunk again.
            chunk.take_if(|last| last.is_empty());
        }
        let (so_far, since, may_change) = match &mut routing.body {
            Body::Streaming => return Ok(()),
            Body::Read(body) => {
                // Clone, since a retry runs this filter again.
                *chunk = Some(body.clone());
                return Ok(());
            }
            Body::Gathering {
                so_far,
                since,
                may_change,
            } => (so_far, *since, *may_change),
        };
        so_far.extend_from_slice(chunk.as_deref().unwrap_or_default());
        let limits = BodyLimits::of(&self.engine);
        if since.elapsed() > limits.timeout {
            return Err(Error::new_down(ErrorType::ReadTimedout));
        }
        let mut admitted = limits
            .reserve(&mut routing.memory, so_far.len())
            .map_err(PassedOver::from);
        if !end_of_stream && since.elapsed() > MAX_HOLD {
            admitted = Err(PassedOver::TooSlow);
        }
        if admitted.is_ok() && !end_of_stream {
            // `None` would end the body.
            *chunk = Some(Bytes::new());
            return Ok(());
        }

        let body = Bytes::from(std::mem::take(so_far));
        routing.body = Body::Streaming;
        *chunk = Some(body.clone());
        if end_of_stream {
            chunk.take_if(|whole| whole.is_empty());
        }
        if let Err(reason) = admitted {
            routing.memory = Share::default();
            self.engine.metrics.passed_over(reason);
            return Ok(());
        }
        let routed = Box::pin(self.route(session, body, routing)).await;
        if may_change && !routed.is_empty() {
            *chunk = Some(routed);
        }
        Ok(())
    }

    /// Adds `X-Intentgate-Decision` to the response to a request that was decided.
    pub fn response_filter(
        &self,
        response: &mut ResponseHeader,
        routing: &mut Routing,
    ) -> Result<()> {
        if let Some(handshake) = routing.handshake.take() {
            handshake.release();
        }
        if response.status.is_informational() {
            return Ok(());
        }
        // An answer can stream for minutes, and no retry can need the body now.
        if !matches!(routing.body, Body::Gathering { .. }) {
            routing.body = Body::Streaming;
            routing.memory = Share::default();
        }
        match routing.decision {
            Some(id) => arrival::name_decision(response, id),
            None => Ok(()),
        }
    }

    /// Fails with the reason if the header alone shows that the request must pass through unchanged.
    fn check_header(&self, session: &mut Session) -> Result<(), PassedOver> {
        let has_no_body = session.is_body_empty();
        let request = session.req_header();
        if request.method != Method::POST {
            return Err(PassedOver::Method);
        }
        if !self.engine.live().chat_paths.is_match(request.uri.path()) {
            return Err(PassedOver::Path);
        }
        if has_no_body || session.is_upgrade_req() {
            return Err(PassedOver::NotJson);
        }
        if body::is_compressed(session) {
            return Err(PassedOver::Compressed);
        }
        if DIGEST_HEADERS
            .iter()
            .any(|name| request.headers.contains_key(name))
        {
            return Err(PassedOver::Signed);
        }
        Ok(())
    }

    /// Decides the question in `body`, and returns the body to forward.
    async fn route(&self, session: &Session, body: Bytes, routing: &mut Routing) -> Bytes {
        let question = match rewritable(self.engine.read_question(&body).await) {
            Ok(question) => question,
            Err(reason) => {
                self.engine.metrics.passed_over(reason);
                return body;
            }
        };
        let runtime = self.engine.runtime();
        let arrival = arrival::of(session, Entry::Gateway, &runtime);
        if let Some(path) = arrival.path {
            self.engine.traffic_stats.saw_chat_path(path);
        }
        let Some(decision) = self.engine.decide(&runtime, &question, arrival).await else {
            return body;
        };
        routing.decision = Some(decision.id);
        question
            .request()
            .splice(decision.kind)
            .map_or(body, Bytes::from)
    }
}

impl Drop for Router {
    fn drop(&mut self) {
        self.engine.flush();
    }
}

/// Removes the `Upgrade: h2c` that Java's client and curl send over plain HTTP. It is hop-by-hop, and may be ignored.
fn decline_http2_upgrade(session: &mut Session) {
    if session
        .get_header_bytes(header::UPGRADE)
        .eq_ignore_ascii_case(b"h2c")
    {
        session.req_header_mut().remove_header(&header::UPGRADE);
    }
}

/// The question if its request may be rewritten, or else the reason to pass the request through.
fn rewritable(read: Result<Arc<Question>, Unreadable>) -> Result<Arc<Question>, PassedOver> {
    let question = read.map_err(|why| match why {
        Unreadable::NotUtf8 | Unreadable::NotJson(_) => PassedOver::NotJson,
        Unreadable::TooDeep => PassedOver::TooDeep,
        Unreadable::NoQuestion => PassedOver::NoQuestion,
    })?;
    if question.request().repeats_type() {
        return Err(PassedOver::SeveralTypes);
    }
    match question.request().incoming {
        Incoming::Absent => Err(PassedOver::NoType),
        Incoming::Unknown(_) => Err(PassedOver::UnknownType),
        Incoming::Known(_) => Ok(question),
    }
}

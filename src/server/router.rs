//! The middleware that rewrites `queryType` inside any Pingora proxy, ours included.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use bytes::Bytes;
use http::{HeaderName, HeaderValue, Method, header};
use percent_encoding::percent_decode;
use pingora::Result;
use pingora::http::{RequestHeader, ResponseHeader};
use pingora_proxy::Session;

use super::body::{self, Limits, Refusal, Room};
use super::chat_paths::ChatPaths;
use crate::decide::{Arrival, Decider, Decision};
use crate::protocol::{ChatRequest, Incoming, Unreadable};
use crate::rules::{DecisionId, Entry};
use crate::settings::Settings;
use crate::text::clip;

const DECISION_HEADER: &str = "X-Intentgate-Decision";
const MAX_MAPPED_HEADER_BYTES: usize = 1024;
/// A backend that checks one of these would refuse a body that we had changed.
const DIGEST_HEADERS: [HeaderName; 3] = [
    HeaderName::from_static("content-md5"),
    HeaderName::from_static("content-digest"),
    HeaderName::from_static("digest"),
];

/// Rewrites `queryType` in the chat requests that pass through a Pingora proxy.
///
/// Keep one in your `ProxyHttp`, and a [`Routing`] in its context. Call each of the four filters
/// from the hook of the same name. Nothing that runs before [`Router::request_filter`] may read
/// the request's body or enable retry buffering.
///
/// It reloads its rules on a thread of its own, so make it after the process has daemonised.
pub struct Router {
    pub(super) decider: Decider,
    pub(super) limits: Limits,
    pub(super) chat_paths: ChatPaths,
    mapped_headers: Vec<(String, HeaderName)>,
}

/// What a [`Router`] keeps for one request.
#[derive(Debug, Default)]
pub struct Routing {
    body: Body,
    room: Room,
    decision: Option<DecisionId>,
}

#[derive(Debug, Default)]
enum Body {
    /// Goes on as it arrives.
    #[default]
    Streaming,
    /// Was read before the upstream was chosen, and goes on with its new length.
    Read(Bytes),
    /// Is held back until its end. Its new length isn't known in time, so it goes on chunked.
    Gathering(Vec<u8>),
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
        Settings::load(settings_file, |_| {})
            .and_then(|settings| Self::new(&settings))
            .map_err(StartError)
    }

    pub(super) fn new(settings: &Settings) -> anyhow::Result<Self> {
        Ok(Self {
            chat_paths: ChatPaths::new(settings)?,
            mapped_headers: settings.mapped_headers()?,
            limits: Limits::new(&settings.server),
            decider: Decider::start(settings)?,
        })
    }

    /// Decides a chat request, or prepares to. It fails only if the client does.
    pub async fn request_filter(&self, session: &mut Session, routing: &mut Routing) -> Result<()> {
        let length = body::declared_length(session);
        let reason = self.reason_to_pass_over(session).or_else(|| {
            self.limits
                .reserve(&mut routing.room, length.unwrap_or(0))
                .err()
                .map(refusal_reason)
        });
        if let Some(reason) = reason {
            self.decider.metrics.passed_over(reason);
        } else if let Some(length) = length.filter(|length| body::can_read_ahead(session, *length))
        {
            let body = self.limits.read_ahead(session, length).await?;
            routing.body = Body::Read(self.route(session.req_header(), body, routing).await);
        } else {
            body::answer_expect(session).await?;
            routing.body = Body::Gathering(Vec::new());
        }
        Ok(())
    }

    /// Frames the request to fit the body that will be sent.
    pub fn upstream_request_filter(
        &self,
        request: &mut RequestHeader,
        routing: &Routing,
    ) -> Result<()> {
        match &routing.body {
            Body::Read(body) => request.insert_header(header::CONTENT_LENGTH, body.len())?,
            // Pingora chunks a body that has no length.
            Body::Gathering(_) if !self.decider.observe => {
                _ = request.remove_header(&header::CONTENT_LENGTH)
            }
            Body::Gathering(_) | Body::Streaming => {}
        }
        Ok(())
    }

    /// Puts the routed body in place of the one that came.
    pub async fn request_body_filter(
        &self,
        session: &Session,
        chunk: &mut Option<Bytes>,
        end_of_stream: bool,
        routing: &mut Routing,
    ) -> Result<()> {
        match &mut routing.body {
            Body::Streaming => {}
            // A clone, since a retry comes this way again.
            Body::Read(body) => *chunk = Some(body.clone()),
            Body::Gathering(gathered) => {
                gathered.extend_from_slice(chunk.as_deref().unwrap_or_default());
                let fits = self.limits.reserve(&mut routing.room, gathered.len());
                if fits.is_ok() && !end_of_stream {
                    // `None` would end the body.
                    *chunk = Some(Bytes::new());
                    return Ok(());
                }
                let body = Bytes::from(std::mem::take(gathered));
                routing.body = Body::Streaming;
                *chunk = Some(match fits {
                    Ok(()) => Box::pin(self.route(session.req_header(), body, routing)).await,
                    Err(refusal) => {
                        self.decider.metrics.passed_over(refusal_reason(refusal));
                        body
                    }
                });
            }
        }
        Ok(())
    }

    /// Adds `X-Intentgate-Decision` to the response to a request that was decided.
    pub fn response_filter(
        &self,
        response: &mut ResponseHeader,
        routing: &mut Routing,
    ) -> Result<()> {
        if response.status.is_informational() {
            return Ok(());
        }
        // An answer can stream for minutes, and no retry can need the body now.
        if !matches!(routing.body, Body::Gathering(_)) {
            (routing.body, routing.room) = Default::default();
        }
        routing
            .decision
            .map_or(Ok(()), |id| name_decision(response, id))
    }

    fn reason_to_pass_over(&self, session: &mut Session) -> Option<&'static str> {
        let is_empty = session.is_body_empty();
        let request = session.req_header();
        Some(match () {
            () if request.method != Method::POST => "method",
            () if !self.chat_paths.matches(request.uri.path()) => "path",
            () if is_empty || session.is_upgrade_req() => "not_json",
            () if body::is_compressed(session) => "compressed",
            () if DIGEST_HEADERS
                .iter()
                .any(|name| request.headers.contains_key(name)) =>
            {
                "signed"
            }
            () => return None,
        })
    }

    /// The body to send on.
    async fn route(&self, header: &RequestHeader, body: Bytes, routing: &mut Routing) -> Bytes {
        let request = match chat_request(&body) {
            Ok(request) => request,
            Err(reason) => {
                self.decider.metrics.passed_over(reason);
                return body;
            }
        };
        self.chat_paths
            .shown(header.uri.path())
            .inspect(|path| self.chat_paths.saw(path));
        let decision = self.decide(Entry::Gateway, header, &request, &body).await;
        routing.decision = decision.map(|decision| decision.id);
        decision
            .and_then(|decision| request.splice(decision.kind))
            .map_or_else(|| body.clone(), Bytes::from)
    }

    pub(super) async fn decide(
        &self,
        entry: Entry,
        header: &RequestHeader,
        request: &ChatRequest<'_>,
        body: &Bytes,
    ) -> Option<Decision> {
        let path = self.chat_paths.shown(header.uri.path());
        self.decider
            .decide(
                request,
                Arrival {
                    entry,
                    path,
                    headers: self.mapped_values(header),
                    body,
                },
            )
            .await
    }

    fn mapped_values(&self, request: &RequestHeader) -> BTreeMap<String, String> {
        // The last, since a proxy ahead of us that appends its own has the last word.
        let value = |(name, header): &(String, HeaderName)| {
            let bytes = request
                .headers
                .get_all(header)
                .iter()
                .next_back()?
                .as_bytes();
            Some((
                name.clone(),
                clip(
                    &percent_decode(bytes).decode_utf8_lossy(),
                    MAX_MAPPED_HEADER_BYTES,
                )
                .to_owned(),
            ))
        };
        self.mapped_headers.iter().filter_map(value).collect()
    }
}

impl Drop for Router {
    fn drop(&mut self) {
        self.decider.flush();
    }
}

pub(super) fn name_decision(response: &mut ResponseHeader, id: DecisionId) -> Result<()> {
    response.insert_header(
        DECISION_HEADER,
        HeaderValue::from_bytes(&id.hex()).expect("hex digits"),
    )
}

/// A request that may be rewritten, or the reason why this is none.
fn chat_request(body: &[u8]) -> Result<ChatRequest<'_>, &'static str> {
    let request = ChatRequest::parse(body).map_err(|why| match why {
        Unreadable::NotUtf8 | Unreadable::NotJson(_) => "not_json",
        Unreadable::TooDeep => "too_deep",
        Unreadable::NoQuestion => "no_question",
    })?;
    match request.incoming {
        _ if request.repeats_type() => Err("several_types"),
        Incoming::Absent => Err("no_type"),
        Incoming::Unknown(_) => Err("unknown_type"),
        Incoming::Known(_) => Ok(request),
    }
}

fn refusal_reason(refusal: Refusal) -> &'static str {
    match refusal {
        Refusal::TooLarge => "too_large",
        Refusal::NoRoom => "memory",
    }
}

//! FineChatBI's preprocessing URL.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use bytes::Bytes;
use http::{HeaderValue, Method, StatusCode, header};
use pingora::http::ResponseHeader;
use pingora::protocols::http::ServerSession;
use pingora::{ErrorType, Result};
use subtle::ConstantTimeEq;

use super::body::{self, BodyLimits, BodyRefusal};
use super::{arrival, forwarding};
use crate::bounds::Share;
use crate::engine::Engine;
use crate::monitoring::PassedOver;
use crate::protocol::{Incoming, reply};
use crate::question::{DecisionId, Entry};
use crate::settings::{Network, Settings};

/// How long a refused client may go on sending. Closing at once could reset the reply away.
const LINGER: Duration = Duration::from_secs(2);
const JSON: HeaderValue = HeaderValue::from_static("application/json; charset=utf-8");

pub struct Endpoint<'a> {
    pub engine: &'a Engine,
    pub settings: &'a Settings,
}

struct Reply {
    status: StatusCode,
    body: Bytes,
    decision: Option<DecisionId>,
}

impl Reply {
    fn success(body: Bytes, decision: Option<DecisionId>) -> Self {
        Self {
            status: StatusCode::OK,
            body,
            decision,
        }
    }

    fn failure(status: StatusCode, message: &str) -> Self {
        Self {
            status,
            body: reply::failure(status.as_u16(), message),
            decision: None,
        }
    }
}

impl Endpoint<'_> {
    /// Compares in constant time, since the path may be a secret.
    pub fn is_at(&self, path: &str) -> bool {
        let own_path = self.settings.preprocess.path.as_bytes();
        path.as_bytes().ct_eq(own_path).into()
    }

    pub async fn answer(&self, session: &mut ServerSession) -> Result<Option<DecisionId>> {
        let reply = match self.reply_to_header(session) {
            Some(reply) => reply,
            None => self.reply_to_body(session).await?,
        };
        let decision = reply.decision;
        self.send(session, reply).await?;
        Ok(decision)
    }

    /// Counts a POST to another path as a refused call if it was probably meant for the endpoint, as after
    /// `preprocess.path` has changed.
    pub fn note_stray_call(&self, session: &ServerSession, has_upstreams: bool) {
        let request = session.req_header();
        let was_ours = || request.uri.path() == self.engine.live().former_endpoint_path;
        if request.method == Method::POST && (!has_upstreams || was_ours()) {
            self.engine
                .traffic_stats
                .refused_calls
                .fetch_add(1, Relaxed);
        }
    }

    pub async fn not_found(&self, session: &mut ServerSession) -> Result<()> {
        let message = "this path is not preprocess.path, and no upstream is configured";
        self.send(session, Reply::failure(StatusCode::NOT_FOUND, message))
            .await
    }

    /// The reply, if the header alone determines it.
    fn reply_to_header(&self, session: &ServerSession) -> Option<Reply> {
        let traffic_stats = &self.engine.traffic_stats;
        if !self.is_allowed(session) {
            traffic_stats.refused_calls.fetch_add(1, Relaxed);
            let message = "this address is not in preprocess.allow";
            return Some(Reply::failure(StatusCode::FORBIDDEN, message));
        }
        traffic_stats.admitted_calls.fetch_add(1, Relaxed);
        let method = &session.req_header().method;
        if method == Method::OPTIONS && session.get_header(header::ORIGIN).is_some() {
            return Some(self.reply_to_preflight(session));
        }
        if method != Method::POST {
            let message = "the method must be POST";
            return Some(Reply::failure(StatusCode::METHOD_NOT_ALLOWED, message));
        }
        if body::is_compressed(session) {
            let message = "the body is compressed; send plain JSON";
            return Some(Reply::failure(StatusCode::UNSUPPORTED_MEDIA_TYPE, message));
        }
        None
    }

    fn is_allowed(&self, session: &ServerSession) -> bool {
        let allow = &self.settings.preprocess.allow;
        if allow.is_empty() {
            return true;
        }
        let client = forwarding::client(session, self.settings);
        client.is_some_and(|client| Network::any_contains(allow, client))
    }

    fn reply_to_preflight(&self, session: &ServerSession) -> Reply {
        if self.allowed_origin(session).is_none() {
            let message = "this origin is not in preprocess.cors_origins";
            return Reply::failure(StatusCode::FORBIDDEN, message);
        }
        Reply {
            status: StatusCode::NO_CONTENT,
            body: Bytes::new(),
            decision: None,
        }
    }

    async fn reply_to_body(&self, session: &mut ServerSession) -> Result<Reply> {
        let limits = BodyLimits::of(self.engine);
        let mut memory = Share::default();
        let (status, message) = match limits.read(session, &mut memory).await {
            Ok(Ok(body)) => return Ok(self.decide(session, &body).await),
            Ok(Err(BodyRefusal::TooLarge)) => (
                StatusCode::PAYLOAD_TOO_LARGE,
                format!(
                    "the body is too large: the limit is {} bytes",
                    limits.max_bytes
                ),
            ),
            Ok(Err(BodyRefusal::NoRoom)) => (
                StatusCode::SERVICE_UNAVAILABLE,
                "too many large bodies are being read at once".to_owned(),
            ),
            Err(error) if *error.etype() == ErrorType::ReadTimedout => (
                StatusCode::REQUEST_TIMEOUT,
                "the body didn't arrive in time".to_owned(),
            ),
            Err(error) => return Err(error),
        };
        Ok(Reply::failure(status, &message))
    }

    async fn decide(&self, session: &ServerSession, body: &Bytes) -> Reply {
        let question = match self.engine.read_question(body).await {
            Ok(question) => question,
            Err(why) => return Reply::failure(StatusCode::BAD_REQUEST, &why.message().to_string()),
        };
        let incoming = &question.request().incoming;
        if let Incoming::Unknown(_) = incoming {
            self.engine.metrics.passed_over(PassedOver::UnknownType);
            return Reply::success(reply::echo(incoming), None);
        }
        let runtime = self.engine.runtime();
        let arrival = arrival::of(session, Entry::Preprocess, &runtime);
        match self.engine.decide(&runtime, &question, arrival).await {
            Some(decision) => Reply::success(reply::success(decision.kind), Some(decision.id)),
            None => Reply::success(reply::echo(incoming), None),
        }
    }

    async fn send(&self, session: &mut ServerSession, reply: Reply) -> Result<()> {
        let mut response = ResponseHeader::build_no_case(reply.status, Some(5))?;
        if reply.status == StatusCode::NO_CONTENT {
            add_preflight_headers(session, &mut response)?;
        } else {
            response.insert_header(header::CONTENT_TYPE, JSON)?;
            response.insert_header(header::CONTENT_LENGTH, reply.body.len())?;
        }
        if reply.status == StatusCode::METHOD_NOT_ALLOWED {
            response.insert_header(header::ALLOW, "POST")?;
        }
        if !reply.status.is_success() {
            self.engine.metrics.endpoint_failed(reply.status.as_u16());
        }
        if let Some(id) = reply.decision {
            arrival::name_decision(&mut response, id)?;
        }
        self.add_cors_headers(session, &mut response)?;

        let body = match session.req_header().method {
            Method::HEAD => Bytes::new(),
            _ => reply.body,
        };
        session.write_response_header(Box::new(response)).await?;
        session.write_response_body(body, true).await?;
        if !session.is_body_done() {
            session.finish_body().await?;
            _ = Box::pin(tokio::time::timeout(LINGER, session.drain_request_body())).await;
        }
        Ok(())
    }

    fn allowed_origin<'s>(&self, session: &'s ServerSession) -> Option<&'s HeaderValue> {
        let origins = &self.settings.preprocess.cors_origins;
        session.get_header(header::ORIGIN).filter(|origin| {
            origins
                .iter()
                .any(|allowed| allowed == "*" || allowed == *origin)
        })
    }

    fn add_cors_headers(
        &self,
        session: &ServerSession,
        response: &mut ResponseHeader,
    ) -> Result<()> {
        if !self.settings.preprocess.cors_origins.is_empty() {
            response.insert_header(header::VARY, "Origin")?;
        }
        if let Some(origin) = self.allowed_origin(session) {
            response.insert_header(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin)?;
            // CORS: let the page send credentialed requests. We never read its cookies.
            response.insert_header(header::ACCESS_CONTROL_ALLOW_CREDENTIALS, "true")?;
            response.insert_header(
                header::ACCESS_CONTROL_EXPOSE_HEADERS,
                "X-Intentgate-Decision",
            )?;
        }
        Ok(())
    }
}

fn add_preflight_headers(session: &ServerSession, response: &mut ResponseHeader) -> Result<()> {
    let asked = session
        .get_header(header::ACCESS_CONTROL_REQUEST_HEADERS)
        .cloned();
    response.insert_header(
        header::ACCESS_CONTROL_ALLOW_HEADERS,
        asked.unwrap_or(HeaderValue::from_static("Content-Type")),
    )?;
    response.insert_header(header::ACCESS_CONTROL_ALLOW_METHODS, "POST")?;
    response.insert_header(header::ACCESS_CONTROL_MAX_AGE, "600")
}

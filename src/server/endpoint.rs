//! FineChatBI's preprocessing URL.

use std::net::IpAddr;
use std::time::Duration;

use bytes::Bytes;
use http::{HeaderValue, Method, StatusCode, header};
use pingora::http::ResponseHeader;
use pingora::{ErrorType, Result};
use pingora_proxy::Session;
use subtle::ConstantTimeEq;

use super::body::{self, Refusal, Room};
use super::router::{Router, name_decision};
use crate::protocol::{ChatRequest, Incoming, reply};
use crate::rules::{DecisionId, Entry};
use crate::settings::{self, Network};

/// How long a refused client may go on sending. Closing at once could reset the reply away.
const LINGER: Duration = Duration::from_secs(2);
const JSON: HeaderValue = HeaderValue::from_static("application/json; charset=utf-8");

pub struct Endpoint {
    settings: settings::Preprocess,
}

struct Reply {
    status: StatusCode,
    body: Bytes,
    decision: Option<DecisionId>,
}

impl Reply {
    fn failure(status: StatusCode, message: &str) -> Self {
        Self {
            status,
            body: reply::failure(status.as_u16(), message),
            decision: None,
        }
    }
}

impl Endpoint {
    pub fn new(settings: &settings::Preprocess) -> Self {
        Self {
            settings: settings.clone(),
        }
    }

    /// The path may be a secret, so the time taken mustn't tell how much of it was right.
    pub fn is_at(&self, path: &str) -> bool {
        path.as_bytes().ct_eq(self.settings.path.as_bytes()).into()
    }

    /// `client` is asked only if there is an allow-list.
    pub async fn answer(
        &self,
        router: &Router,
        session: &mut Session,
        client: impl FnOnce(&Session) -> IpAddr,
    ) -> Result<()> {
        let allow = &self.settings.allow;
        let method = &session.req_header().method;
        let reply = if !allow.is_empty() && !Network::any_contains(allow, client(session)) {
            Reply::failure(
                StatusCode::FORBIDDEN,
                "this address is not in preprocess.allow",
            )
        } else if method == Method::OPTIONS && session.get_header(header::ORIGIN).is_some() {
            match self.allowed_origin(session) {
                Some(_) => Reply {
                    status: StatusCode::NO_CONTENT,
                    body: Bytes::new(),
                    decision: None,
                },
                None => Reply::failure(
                    StatusCode::FORBIDDEN,
                    "this origin is not in preprocess.cors_origins",
                ),
            }
        } else if method != Method::POST {
            Reply::failure(StatusCode::METHOD_NOT_ALLOWED, "the method must be POST")
        } else if body::is_compressed(session) {
            Reply::failure(
                StatusCode::UNSUPPORTED_MEDIA_TYPE,
                "the body is compressed; send plain JSON",
            )
        } else {
            decide(router, session).await?
        };
        self.send(router, session, reply).await
    }

    pub async fn not_found(&self, router: &Router, session: &mut Session) -> Result<()> {
        let message = "this path is not preprocess.path, and no upstream is configured";
        self.send(
            router,
            session,
            Reply::failure(StatusCode::NOT_FOUND, message),
        )
        .await
    }

    async fn send(&self, router: &Router, session: &mut Session, reply: Reply) -> Result<()> {
        let mut response = ResponseHeader::build_no_case(reply.status, Some(5))?;
        if reply.status == StatusCode::NO_CONTENT {
            allow_posting(session, &mut response)?;
        } else {
            response.insert_header(header::CONTENT_TYPE, JSON)?;
            response.insert_header(header::CONTENT_LENGTH, reply.body.len())?;
        }
        if reply.status == StatusCode::METHOD_NOT_ALLOWED {
            response.insert_header(header::ALLOW, "POST")?;
        }
        if !reply.status.is_success() {
            router
                .decider
                .metrics
                .endpoint_failed(reply.status.as_u16());
        }
        reply
            .decision
            .map(|id| name_decision(&mut response, id))
            .transpose()?;
        self.allow_reading(session, &mut response)?;

        let body = Some(reply.body).filter(|_| session.req_header().method != Method::HEAD);
        session
            .write_response_header(Box::new(response), false)
            .await?;
        session.write_response_body(body, true).await?;
        if !session.is_body_done() {
            session.finish_body().await?;
            _ = Box::pin(tokio::time::timeout(LINGER, session.drain_request_body())).await;
        }
        Ok(())
    }

    fn allowed_origin<'s>(&self, session: &'s Session) -> Option<&'s HeaderValue> {
        let origins = &self.settings.cors_origins;
        session.get_header(header::ORIGIN).filter(|origin| {
            origins
                .iter()
                .any(|allowed| allowed == "*" || allowed == *origin)
        })
    }

    fn allow_reading(&self, session: &Session, response: &mut ResponseHeader) -> Result<()> {
        if !self.settings.cors_origins.is_empty() {
            response.insert_header(header::VARY, "Origin")?;
        }
        if let Some(origin) = self.allowed_origin(session) {
            response.insert_header(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin)?;
            // The page may send its cookies along. We never read them.
            response.insert_header(header::ACCESS_CONTROL_ALLOW_CREDENTIALS, "true")?;
            response.insert_header(
                header::ACCESS_CONTROL_EXPOSE_HEADERS,
                "X-Intentgate-Decision",
            )?;
        }
        Ok(())
    }
}

fn allow_posting(session: &Session, response: &mut ResponseHeader) -> Result<()> {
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

async fn decide(router: &Router, session: &mut Session) -> Result<Reply> {
    let mut room = Room::default();
    let body = match router.limits.read(session, &mut room).await {
        Ok(Ok(body)) => body,
        Ok(Err(Refusal::TooLarge)) => {
            let message = format!(
                "the body is too large: the limit is {} bytes",
                router.limits.max_bytes
            );
            return Ok(Reply::failure(StatusCode::PAYLOAD_TOO_LARGE, &message));
        }
        Ok(Err(Refusal::NoRoom)) => {
            return Ok(Reply::failure(
                StatusCode::SERVICE_UNAVAILABLE,
                "too many large bodies are being read at once",
            ));
        }
        Err(error) if *error.etype() == ErrorType::ReadTimedout => {
            return Ok(Reply::failure(
                StatusCode::REQUEST_TIMEOUT,
                "the body didn't arrive in time",
            ));
        }
        Err(error) => return Err(error),
    };
    let request = match ChatRequest::parse(&body) {
        Ok(request) => request,
        Err(why) => return Ok(Reply::failure(StatusCode::BAD_REQUEST, &why.to_string())),
    };
    let decision = if let Incoming::Unknown(_) = request.incoming {
        router.decider.metrics.passed_over("unknown_type");
        None
    } else {
        router
            .decide(Entry::Preprocess, session.req_header(), &request, &body)
            .await
    };
    let body = decision.map_or_else(
        || reply::echo(request.incoming),
        |decision| reply::success(decision.kind),
    );
    Ok(Reply {
        status: StatusCode::OK,
        body,
        decision: decision.map(|decision| decision.id),
    })
}

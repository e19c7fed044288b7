//! The middleware before each handler: it authorizes the caller, reads the body, and runs the handler in a [`Lane`].
//!
//! Handlers block on the store, so they can't run on the main thread, which has the admin sockets and the signals.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{FromRequest, FromRequestParts, Request, State};
use axum::middleware::Next;
use axum::response::Response;
use bytes::Bytes;
use http::request::Parts;
use http::{Method, StatusCode};
use serde::de::DeserializeOwned;
use tokio::runtime::Handle;
use tokio::sync::{mpsc, oneshot};

use super::App;
use super::access::{Access, Languages};
use super::call::Call;
use super::caller::AccessLevel;
use super::failure::Failure;
use crate::bounds::{Lane, LaneError, Share};
use crate::diagnostics::messages;

/// How long a request may wait for its turn in a lane.
const MAX_WAIT: Duration = Duration::from_secs(10);

/// What a request needs from its Pingora session: the peer's address, and a way to read the body.
#[derive(Clone)]
pub struct Connection {
    pub peer: Option<IpAddr>,
    pub body_requests: mpsc::Sender<BodyRequest>,
}

pub struct BodyRequest {
    pub max_bytes: usize,
    /// Dropped unanswered if the body is too large or doesn't arrive.
    pub reply: oneshot::Sender<(Bytes, Share)>,
}

/// A route's access rule, lane and body limit.
#[derive(Clone)]
pub struct Policy {
    pub app: Arc<App>,
    pub audience: Audience,
    pub lane: Arc<Lane>,
    /// `None` means `server.max_body_bytes`.
    pub max_body_bytes: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Audience {
    Callers(AccessLevel),
    /// Monitoring tools, and signed-in users of the page.
    Monitors,
    /// Like `Monitors`, for metrics. A permitted monitor skips the account lookup, so scraping needs no store.
    Scrapers,
}

/// A JSON body, whatever its `Content-Type` says.
pub struct Form<T>(pub T);

pub struct Query<T>(pub T);

pub async fn admit(
    State(policy): State<Policy>,
    mut request: Request,
    next: Next,
) -> Result<Response, Failure> {
    let access = Access::new(&policy.app, &request);
    let identity = access.identify(policy.audience).await;
    access.authorize(&identity, policy.audience)?;
    let call = Call {
        app: policy.app.clone(),
        language: Languages::of(&request).asked.unwrap_or_default(),
        client: access.client(),
        session: access.session().map(str::to_owned),
        may_approve: access.may_approve(&identity.caller),
        identity,
    };

    let mut memory = Share::default();
    if request.method() == Method::POST {
        let max_bytes = policy
            .max_body_bytes
            .unwrap_or_else(|| call.runtime().settings().server.max_body_bytes as usize);
        let (reply, body) = oneshot::channel();
        if let Some(connection) = request.extensions().get::<Connection>() {
            _ = connection
                .body_requests
                .try_send(BodyRequest { max_bytes, reply });
        }
        let mebibytes = (max_bytes as f64 / f64::from(1 << 20) * 1000.0).round() / 1000.0;
        let too_large = |_| {
            Failure::new(
                StatusCode::PAYLOAD_TOO_LARGE,
                messages::body_refused(mebibytes),
            )
        };
        let (body, share) = body.await.map_err(too_large)?;
        (*request.body_mut(), memory) = (body.into(), share);
    }
    let service = policy.app.service.clone();
    let history_version = call
        .identity
        .history_version
        .filter(|_| call.identity.caller.role().is_some());
    request.extensions_mut().insert(call);

    let job = move || {
        let _memory = memory;
        if let Some(version) = history_version.filter(|_| service.store.database.is_shared()) {
            service.catch_up_with(version);
        }
        Handle::current().block_on(next.run(request))
    };
    policy
        .lane
        .run(MAX_WAIT, job)
        .await
        .map_err(|error| match error {
            LaneError::Busy => Failure::new(StatusCode::SERVICE_UNAVAILABLE, messages::too_busy()),
            LaneError::Panicked => Failure::new(
                StatusCode::INTERNAL_SERVER_ERROR,
                messages::admin_panicked(),
            ),
        })
}

impl<S: Sync> FromRequestParts<S> for Call {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Failure> {
        let unadmitted = || Failure::new(StatusCode::UNAUTHORIZED, messages::sign_in_first());
        parts.extensions.remove().ok_or_else(unadmitted)
    }
}

impl<S: Sync, T: DeserializeOwned> FromRequestParts<S> for Query<T> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Failure> {
        match axum::extract::Query::try_from_uri(&parts.uri) {
            Ok(query) => Ok(Self(query.0)),
            Err(error) => Err(Failure::bad_request(messages::bad_query(error.body_text()))),
        }
    }
}

impl<S: Send + Sync, T: DeserializeOwned> FromRequest<S> for Form<T> {
    type Rejection = Failure;

    async fn from_request(request: Request, state: &S) -> Result<Self, Failure> {
        let bad_body = |cause: String| Failure::bad_request(messages::bad_body(cause));
        let body = Bytes::from_request(request, state)
            .await
            .map_err(|error| bad_body(error.body_text()))?;
        serde_json::from_slice(&body)
            .map(Self)
            .map_err(|error| bad_body(error.to_string()))
    }
}

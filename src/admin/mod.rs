//! The admin listener: probes, metrics, status and the workbench.
//!
//! It is an axum [`router`] behind a Pingora listener, which gives it the same TLS, timeouts, header limits and
//! hand-over as the public one. The [`admission`] middleware runs before each of the [`handlers`].

mod access;
mod admission;
mod call;
mod caller;
mod failure;
mod handlers;
mod router;
mod setup_link;
mod sign_in_limiter;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use axum::body::Body;
use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use http::{HeaderValue, Uri, header};
use parking_lot::Mutex;
use pingora::apps::http_app::ServeHttp;
use pingora::protocols::http::ServerSession;
use pingora::server::ShutdownWatch;
use tokio::sync::mpsc;
use tower::ServiceExt;
use tracing::warn;

use self::access::Access;
use self::admission::{BodyRequest, Connection};
use self::failure::Failure;
use self::handlers::page;
pub use self::setup_link::SetupLink;
use self::sign_in_limiter::SignInLimiter;
use crate::bounds::{Budget, Lane, Share};
use crate::proxy::BodyLimits;
use crate::reloading::Service;

const REFUSAL_LOG_INTERVAL: Duration = Duration::from_secs(60);

pub struct Admin {
    app: Arc<App>,
    router: axum::Router,
    /// A budget separate from the traffic's, so that admin requests can't starve real questions of memory.
    held_bodies: Budget,
    refusal_logged: Mutex<Option<Instant>>,
}

/// The state that all admin requests share.
struct App {
    service: Arc<Service>,
    listens_on_loopback: bool,
    stopping: ShutdownWatch,
    sign_in_limiter: SignInLimiter,
    setup_link: Option<SetupLink>,
    /// The lane for account lookups.
    identities: Lane,
}

#[async_trait]
impl ServeHttp for Admin {
    async fn response(&self, session: &mut ServerSession) -> http::Response<Vec<u8>> {
        let (body_requests, mut wanted) = mpsc::channel(1);
        let peer = session.client_addr().and_then(|address| address.as_inet());
        let connection = Connection {
            peer: peer.map(|address| address.ip().to_canonical()),
            body_requests,
        };
        let mut request = Request::from_parts(session.req_header().as_owned_parts(), Body::empty());
        *request.uri_mut() = without_blank_parameters(request.uri());
        let languages = access::Languages::of(&request);
        request.extensions_mut().insert(connection);

        let mut answering = std::pin::pin!(self.answer(request));
        let response = loop {
            tokio::select! {
                response = &mut answering => break response,
                Some(request) = wanted.recv() => self.read_body(session, request).await,
            }
        };
        let (mut parts, body) = Failure::localize(response, languages).into_parts();
        let body = Vec::from(
            axum::body::to_bytes(body, usize::MAX)
                .await
                .unwrap_or_default(),
        );
        parts
            .headers
            .entry(header::CONTENT_LENGTH)
            .or_insert(body.len().into());
        for (name, value) in [
            (header::CACHE_CONTROL, "no-store"),
            (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        ] {
            parts.headers.insert(name, HeaderValue::from_static(value));
        }
        let policy = parts.headers.entry(header::CONTENT_SECURITY_POLICY);
        policy.or_insert(HeaderValue::from_static(page::CONTENT_SECURITY_POLICY));
        http::Response::from_parts(parts, body)
    }
}

impl Admin {
    pub fn new(
        service: Arc<Service>,
        address: SocketAddr,
        setup_link: Option<SetupLink>,
        stopping: ShutdownWatch,
    ) -> Self {
        let app = Arc::new(App {
            service,
            listens_on_loopback: address.ip().to_canonical().is_loopback(),
            stopping,
            sign_in_limiter: SignInLimiter::default(),
            setup_link,
            identities: Lane::new(2),
        });
        Self {
            router: router::router(&app),
            app,
            held_bodies: Budget::default(),
            refusal_logged: Mutex::default(),
        }
    }

    async fn answer(&self, request: Request) -> Response {
        if let Err(failure) = Access::new(&self.app, &request).check_origin() {
            self.log_refusal(&request);
            return match request.uri().path() {
                "/" => page::unlisted_name().into_response(),
                _ => failure.into_response(),
            };
        }
        let Ok(response) = self.router.clone().oneshot(request).await;
        response
    }

    /// Rate-limited, since any web page can cause a refusal.
    fn log_refusal(&self, request: &Request) {
        let mut last = self.refusal_logged.lock();
        if last.is_none_or(|last| last.elapsed() > REFUSAL_LOG_INTERVAL) {
            *last = Some(Instant::now());
            let [host, origin] =
                [header::HOST, header::ORIGIN].map(|name| request.headers().get(name));
            warn!(
                ?host,
                ?origin,
                "a request is refused for its Host or Origin; list the workbench's name in admin.hosts"
            );
        }
    }

    /// Reads a body when the [`admission`] middleware asks, which is only after the caller is authorized.
    async fn read_body(&self, session: &mut ServerSession, request: BodyRequest) {
        let mut limits = BodyLimits::of(&self.app.service.engine);
        limits.budget = &self.held_bodies;
        limits.max_bytes = request.max_bytes;
        limits.max_held_bytes = limits.max_held_bytes.max(request.max_bytes);
        let mut memory = Share::default();
        if let Ok(Ok(body)) = limits.read(session, &mut memory).await {
            _ = request.reply.send((body, memory));
        }
    }
}

/// Drops query parameters with empty values, so that a blank form field counts as missing.
fn without_blank_parameters(uri: &Uri) -> Uri {
    let pairs = uri.query().unwrap_or_default().split('&');
    let filled: Vec<_> = pairs
        .filter(|pair| {
            pair.split_once('=')
                .is_some_and(|(_, value)| !value.is_empty())
        })
        .collect();
    format!("{}?{}", uri.path(), filled.join("&"))
        .parse()
        .unwrap_or_else(|_| uri.clone())
}

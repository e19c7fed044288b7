//! The admin listener: probes, metrics, status and the workbench. All that it can change is that a
//! held edit is [approved](approval).
//!
//! Its sockets share a thread with signals, so all but the probes and the page's files is worked
//! out in a [`Lane`]. Each kind of work has its own, so that none waits for another.

mod access;
mod approval;
mod recent;
mod status;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use http::{Method, Response, StatusCode, header};
use pingora::apps::http_app::ServeHttp;
use pingora::protocols::http::ServerSession;
use pingora::server::ShutdownWatch;
use serde::Serialize;
use tokio::runtime::Handle;

use self::access::Access;
use self::recent::RecentView;
use super::body::BodyLimits;
use super::header_memory;
use crate::bounds::{Budget, Lane, LaneError, Share};
use crate::diagnostics::{Language, Message, messages};
use crate::engine::{Engine, Thread};
use crate::question::Trial;
use crate::review::explain;
use crate::tables::trial_from_json;

/// How long a request may wait for its turn in a lane.
const MAX_WAIT: Duration = Duration::from_secs(10);
/// The page runs only its own script, so a question that slipped in as markup could do nothing.
const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; \
     img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";
const TEXT: &str = "text/plain; charset=utf-8";
const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
const SCRIPT: &str = "text/javascript; charset=utf-8";

static WORKBENCH: include_dir::Dir<'_> =
    include_dir::include_dir!("$CARGO_MANIFEST_DIR/src/server/admin/workbench");

type Reply = Response<Vec<u8>>;

pub struct Admin {
    engine: Arc<Engine>,
    listens_on_loopback: bool,
    stopping: ShutdownWatch,
    recent: Arc<RecentView>,
    /// Apart from the traffic's, so that trials can't keep real questions from being routed.
    held_bodies: Budget,
    monitoring: Lane,
    workbench: Lane,
    trials: Lane,
}

#[async_trait]
impl ServeHttp for Admin {
    async fn response(&self, session: &mut ServerSession) -> Reply {
        header_memory::header_is_whole();
        let request = session.req_header();
        let path = request.uri.path();
        let configuration = self.engine.runtime().configuration.clone();
        let access = Access {
            listens_on_loopback: self.listens_on_loopback,
            token: configuration.admin_token.as_deref(),
        };
        let is_probe = matches!(path, "/healthz" | "/readyz");
        if let Err((status, message)) = access.admit(request, is_probe) {
            return failure(status, message);
        }
        let language = language_in(request.uri.query().unwrap_or_default());
        if let Some(revision) = path.strip_prefix("/workbench/approve/")
            && request.method == Method::POST
        {
            let client = session.client_addr().and_then(|address| address.as_inet());
            let client = client
                .map(|address| address.ip().to_string())
                .unwrap_or_default();
            return match approval::approve(&self.engine, revision, &client) {
                Ok(()) => json(&serde_json::json!({"approved": revision})),
                Err((status, why)) => failure(status, why.text(language)),
            };
        }
        match (&request.method, path) {
            (&Method::POST, "/explain") => self.explain(session, language).await,
            (&Method::GET | &Method::HEAD, _) if path != "/explain" => {
                self.get(path, language).await
            }
            _ => failure(
                StatusCode::METHOD_NOT_ALLOWED,
                "/explain takes POST, and all else GET",
            ),
        }
    }
}

impl Admin {
    pub fn new(engine: Arc<Engine>, address: SocketAddr, stopping: ShutdownWatch) -> Self {
        Self {
            engine,
            listens_on_loopback: address.ip().to_canonical().is_loopback(),
            stopping,
            recent: Arc::default(),
            held_bodies: Budget::default(),
            monitoring: Lane::new(1),
            workbench: Lane::new(1),
            trials: Lane::new(2),
        }
    }

    async fn get(&self, path: &str, language: Language) -> Reply {
        let engine = self.engine.clone();
        if let Some(id) = path.strip_prefix("/workbench/recent/") {
            let id = id.to_owned();
            return in_lane(&self.trials, move || explain_recent(&engine, &id)).await;
        }
        match path {
            "/readyz" if *self.stopping.borrow() => {
                reply(StatusCode::SERVICE_UNAVAILABLE, TEXT, "stopping\n")
            }
            "/healthz" | "/readyz" => reply(StatusCode::OK, TEXT, "ok\n"),
            "/metrics" => in_lane(&self.monitoring, move || metrics(&engine)).await,
            "/status" => {
                in_lane(&self.monitoring, move || {
                    json(&status::status(&engine, language))
                })
                .await
            }
            "/workbench/rules" => {
                in_lane(&self.workbench, move || json(&status::sources(&engine))).await
            }
            "/workbench/recent" => {
                let view = self.recent.clone();
                in_lane(&self.workbench, move || json(&view.list(&engine))).await
            }
            _ => page_file(path)
                .unwrap_or_else(|| failure(StatusCode::NOT_FOUND, "there is no such page")),
        }
    }

    async fn explain(&self, session: &mut ServerSession, language: Language) -> Reply {
        let mut limits = BodyLimits::of(&self.engine);
        limits.budget = &self.held_bodies;
        let mut memory = Share::default();
        let Ok(Ok(body)) = limits.read(session, &mut memory).await else {
            return failure(
                StatusCode::PAYLOAD_TOO_LARGE,
                "the body is too large, or didn't arrive",
            );
        };
        let engine = self.engine.clone();
        let job = move || match trial_in(&body) {
            Ok(trial) => explain_trial(&engine, trial),
            Err(fault) => failure(StatusCode::BAD_REQUEST, fault.text(language)),
        };
        in_lane(&self.trials, job).await
    }
}

async fn in_lane(lane: &Lane, job: impl FnOnce() -> Reply + Send + 'static) -> Reply {
    match lane.run(MAX_WAIT, job).await {
        Ok(reply) => reply,
        Err(LaneError::Busy) => failure(
            StatusCode::SERVICE_UNAVAILABLE,
            "too much is being asked at once",
        ),
        Err(LaneError::Panicked) => failure(
            StatusCode::INTERNAL_SERVER_ERROR,
            "a bug caused a panic; the log says where",
        ),
    }
}

/// The language that `?lang=` asks for.
fn language_in(query: &str) -> Language {
    let tag = query.split('&').find_map(|pair| pair.strip_prefix("lang="));
    tag.and_then(|tag| tag.parse().ok()).unwrap_or_default()
}

fn metrics(engine: &Engine) -> Reply {
    let upstreams = status::upstreams(&engine.runtime());
    engine.metrics.upstreams(upstreams.iter().map(|one| {
        let address = one.address.as_deref().unwrap_or_default();
        (one.upstream.as_str(), address, one.healthy)
    }));
    match engine.metrics.encode() {
        Ok(text) => reply(StatusCode::OK, OPEN_METRICS, text),
        Err(error) => failure(StatusCode::INTERNAL_SERVER_ERROR, &error.to_string()),
    }
}

fn trial_in(body: &Bytes) -> Result<Trial, Message> {
    trial_from_json(std::str::from_utf8(body).map_err(|_| messages::body_not_utf8())?)
}

fn explain_trial(engine: &Engine, trial: Trial) -> Reply {
    let runtime = engine.runtime();
    let question = Arc::new(trial.request.into());
    let mut context = trial.context;
    let deciding = runtime
        .evaluator
        .decide(&runtime.rules, &question, &mut context, Thread::Own);
    Handle::current().block_on(deciding);
    json(&explain(
        &runtime.rules,
        &runtime.evaluator,
        &question,
        context,
    ))
}

/// Explains a recent decision under the live rules, with the history and LLM answer that it had.
fn explain_recent(engine: &Engine, id: &str) -> Reply {
    let records = engine.recent.records();
    let Some(record) = records.iter().find(|record| record.id.to_string() == id) else {
        return failure(StatusCode::NOT_FOUND, "that decision is no longer kept");
    };
    let question = record.request().into();
    let runtime = engine.runtime();
    json(&explain(
        &runtime.rules,
        &runtime.evaluator,
        &question,
        record.context.clone(),
    ))
}

fn page_file(path: &str) -> Option<Reply> {
    let name = if path == "/" {
        "index.html"
    } else {
        path.strip_prefix("/workbench/")?
    };
    let content_type = match name.rsplit_once('.')?.1 {
        "html" => "text/html; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "js" => SCRIPT,
        _ => return None,
    };
    Some(reply(
        StatusCode::OK,
        content_type,
        WORKBENCH.get_file(name)?.contents(),
    ))
}

fn json(value: &impl Serialize) -> Reply {
    match serde_json::to_vec(value) {
        Ok(body) => reply(StatusCode::OK, "application/json", body),
        Err(error) => failure(StatusCode::INTERNAL_SERVER_ERROR, &error.to_string()),
    }
}

fn failure(status: StatusCode, message: &str) -> Reply {
    reply(
        status,
        "application/json",
        serde_json::json!({ "error": message }).to_string(),
    )
}

fn reply(status: StatusCode, content_type: &'static str, body: impl Into<Vec<u8>>) -> Reply {
    let body = body.into();
    let mut response = Response::builder()
        .status(status)
        .header(header::CONTENT_TYPE, content_type)
        .header(header::CONTENT_LENGTH, body.len())
        .header(header::CACHE_CONTROL, "no-store")
        .header(header::X_CONTENT_TYPE_OPTIONS, "nosniff")
        .header(header::CONTENT_SECURITY_POLICY, CONTENT_SECURITY_POLICY);
    if status == StatusCode::UNAUTHORIZED {
        response = response.header(
            header::WWW_AUTHENTICATE,
            "Basic realm=\"intentgate: the password is the admin token\"",
        );
    }
    response.body(body).expect("the headers are constants")
}

//! The admin listener: probes, metrics, status and the workbench. Nothing here changes anything.

mod access;
mod views;

use std::sync::Arc;

use async_trait::async_trait;
use http::{Method, Response, StatusCode, header};
use pingora::apps::http_app::ServeHttp;
use pingora::protocols::http::ServerSession;
use pingora::server::ShutdownWatch;
use serde::Serialize;

pub use self::access::Access;
use super::body::Room;
use super::router::Router;
use super::upstreams::Upstreams;
use crate::decide::explain::explain;
use crate::rules::table::Row;

/// The page runs only its own script, so a question that slipped in as markup could do nothing.
const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; \
     img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";
const TEXT: &str = "text/plain; charset=utf-8";
const SCRIPT: &str = "text/javascript; charset=utf-8";

static WORKBENCH: include_dir::Dir<'_> =
    include_dir::include_dir!("$CARGO_MANIFEST_DIR/src/server/admin/workbench");

type Reply = Response<Vec<u8>>;

pub struct Admin {
    pub access: Access,
    pub router: Arc<Router>,
    pub upstreams: Option<Arc<Upstreams>>,
    pub stopping: ShutdownWatch,
}

#[async_trait]
impl ServeHttp for Admin {
    async fn response(&self, session: &mut ServerSession) -> Reply {
        let request = session.req_header();
        let path = request.uri.path();
        if let Err((status, message)) = self
            .access
            .admit(request, matches!(path, "/healthz" | "/readyz"))
        {
            return failure(status, message);
        }
        match (&request.method, path) {
            (&Method::POST, "/explain") => self.explain(session).await,
            (&Method::GET | &Method::HEAD, _) if path != "/explain" => self.get(path),
            _ => failure(
                StatusCode::METHOD_NOT_ALLOWED,
                "/explain takes POST, and all else GET",
            ),
        }
    }
}

impl Admin {
    fn get(&self, path: &str) -> Reply {
        let decider = &self.router.decider;
        match path {
            "/readyz" if *self.stopping.borrow() => {
                reply(StatusCode::SERVICE_UNAVAILABLE, TEXT, "stopping\n")
            }
            "/healthz" | "/readyz" => reply(StatusCode::OK, TEXT, "ok\n"),
            "/metrics" => match decider.metrics.encode() {
                Ok(text) => reply(
                    StatusCode::OK,
                    "application/openmetrics-text; version=1.0.0; charset=utf-8",
                    text,
                ),
                Err(error) => failure(StatusCode::INTERNAL_SERVER_ERROR, &error.to_string()),
            },
            "/status" => json(&views::status(&self.router, self.upstreams.as_deref())),
            "/workbench/rules" => json(&views::sources(&decider.rules.rules())),
            "/workbench/recent" => json(&views::recent(decider)),
            _ => match path.strip_prefix("/workbench/recent/") {
                Some(id) => views::explain_recent(decider, id).map_or_else(
                    || failure(StatusCode::NOT_FOUND, "that decision is no longer kept"),
                    |found| json(&found),
                ),
                None => page_file(path)
                    .unwrap_or_else(|| failure(StatusCode::NOT_FOUND, "there is no such page")),
            },
        }
    }

    async fn explain(&self, session: &mut ServerSession) -> Reply {
        let Ok(Ok(body)) = self.router.limits.read(session, &mut Room::default()).await else {
            return failure(
                StatusCode::PAYLOAD_TOO_LARGE,
                "the body is too large, or didn't arrive",
            );
        };
        let row = match std::str::from_utf8(&body)
            .map_err(|error| error.to_string())
            .and_then(Row::trial_from_json)
        {
            Ok(row) => row,
            Err(fault) => return failure(StatusCode::BAD_REQUEST, &fault),
        };
        let decider = &self.router.decider;
        let (rules, request, mut context) =
            (decider.rules.rules(), row.request(), row.context.clone());
        decider.judge.decide(&rules, &request, &mut context).await;
        json(&explain(&rules, &request, context))
    }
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

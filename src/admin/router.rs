//! Each path: who may call it, in which lane it runs, and what answers it.

use std::sync::Arc;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::middleware::from_fn_with_state;
use axum::routing::{get, post};

use super::App;
use super::access::Need::{Editor, Metrics, Monitor, Nothing, Viewer};
use super::admission::{Policy, admit};
use super::handlers::{changes, decisions, drafts, files, page, queue, reports, sessions, status};
use crate::bounds::Lane;

const FORM: Option<usize> = Some(16 << 10);
const DRAFT: Option<usize> = Some(8 << 20);
const TABLE: Option<usize> = Some(32 << 20);
/// As for the traffic.
const REQUEST: Option<usize> = None;

#[rustfmt::skip]
pub fn router(app: &Arc<App>) -> Router {
    // Each kind of work has its own lane, so that none waits for another.
    let [monitoring, sign_ins, lists, previews, writes, entries, reports] = [1; 7].map(Lane::new).map(Arc::new);
    let [pages, trials, searches] = [2; 3].map(Lane::new).map(Arc::new);
    let on = |need, lane: &Arc<Lane>, max_body_bytes| {
        from_fn_with_state(Policy { app: app.clone(), need, lane: lane.clone(), max_body_bytes }, admit)
    };

    Router::new()
        .route("/healthz", get(status::health))
        .route("/readyz", get(status::readiness).with_state(app.clone()))
        .route("/metrics", get(status::metrics).route_layer(on(Metrics, &monitoring, FORM)))
        .route("/status", get(status::status).route_layer(on(Monitor, &monitoring, FORM)))
        .route("/explain", post(decisions::explain_trial).route_layer(on(Viewer, &trials, REQUEST)))

        .route("/workbench/session", get(sessions::describe).route_layer(on(Nothing, &monitoring, FORM)))
        .route("/workbench/sign-in", post(sessions::sign_in).route_layer(on(Nothing, &sign_ins, FORM)))
        .route("/workbench/sign-out", post(sessions::sign_out).route_layer(on(Nothing, &entries, FORM)))

        .route("/workbench/recent", get(decisions::recent).route_layer(on(Viewer, &lists, FORM)))
        .route("/workbench/recent/{id}", get(decisions::explain_past).route_layer(on(Viewer, &trials, FORM)))
        .route("/workbench/decisions", get(decisions::find).route_layer(on(Viewer, &searches, FORM)))
        .route("/workbench/queue", get(queue::of_traffic).route_layer(on(Viewer, &searches, FORM)))
        .route("/workbench/classify", post(queue::of_upload).route_layer(on(Viewer, &reports, TABLE)))

        .route("/workbench/rules", get(files::sources).route_layer(on(Viewer, &lists, FORM)))
        .route("/workbench/files", get(files::list).route_layer(on(Viewer, &searches, FORM)))
        .route("/workbench/file", get(files::text).route_layer(on(Viewer, &searches, FORM)))
        .route("/workbench/marks", get(files::marks).route_layer(on(Viewer, &searches, FORM)))

        .route("/workbench/draft", get(drafts::entries).post(drafts::save).route_layer(on(Editor, &entries, DRAFT)))
        .route("/workbench/check", post(drafts::check).route_layer(on(Viewer, &previews, DRAFT)))
        .route("/workbench/preview", post(drafts::preview).route_layer(on(Viewer, &previews, DRAFT)))
        .route("/workbench/download", post(drafts::download).route_layer(on(Viewer, &previews, DRAFT)))
        .route("/workbench/publish", post(drafts::publish).route_layer(on(Editor, &writes, DRAFT)))

        .route("/workbench/changes", get(changes::list).route_layer(on(Viewer, &searches, FORM)))
        .route("/workbench/changes/{id}", get(changes::one).route_layer(on(Viewer, &previews, FORM)))
        .route("/workbench/changes/{id}/approve", post(changes::approve).route_layer(on(Viewer, &writes, FORM)))
        .route("/workbench/changes/{id}/drop", post(changes::drop).route_layer(on(Viewer, &writes, FORM)))
        .route("/workbench/changes/{id}/revert", post(changes::revert).route_layer(on(Editor, &writes, FORM)))
        .route("/workbench/changes/{id}/restore", post(changes::restore).route_layer(on(Editor, &writes, FORM)))
        .route("/workbench/changes/{id}/retry", post(changes::retry).route_layer(on(Editor, &writes, FORM)))

        .route("/workbench/report", get(reports::report).route_layer(on(Viewer, &reports, FORM)))
        .route("/workbench/audits", get(reports::audits).route_layer(on(Viewer, &searches, FORM)))
        .route("/workbench/audits", post(reports::draw).route_layer(on(Editor, &reports, FORM)))
        .route("/workbench/audits/{name}", get(reports::audit).route_layer(on(Viewer, &searches, FORM)))
        .route("/workbench/audits/{name}", post(reports::mark).route_layer(on(Editor, &entries, FORM)))

        .method_not_allowed_fallback(page::wrong_method)
        .fallback(get(page::file).fallback(page::wrong_method).route_layer(on(Nothing, &pages, FORM)))
        .layer(DefaultBodyLimit::disable())
}

//! Each path: who may call it, in which lane it runs, and what answers it.

use std::sync::Arc;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::middleware::from_fn_with_state;
use axum::routing::{get, post};

use super::App;
use super::admission::{Audience, Policy, admit};
use super::caller::AccessLevel;
use super::handlers::{
    audits, changes, decisions, draft_archive, drafts, files, history, labelling, marks, page,
    queue, reports, sessions, status, trail, uploads,
};
use crate::bounds::Lane;

const ANYONE: Audience = Audience::Callers(AccessLevel::Nothing);
const GUEST: Audience = Audience::Callers(AccessLevel::Guest);
const TOKEN: Audience = Audience::Callers(AccessLevel::Token);
const VIEWER: Audience = Audience::Callers(AccessLevel::Viewer);
const EDITOR: Audience = Audience::Callers(AccessLevel::Editor);
const SITE_EDITOR: Audience = Audience::Callers(AccessLevel::EditorOfAllSubjects);

const FORM: Option<usize> = Some(16 << 10);
const DRAFT: Option<usize> = Some(8 << 20);
const TABLE: Option<usize> = Some(32 << 20);
/// Uses `server.max_body_bytes`, like the traffic.
const REQUEST: Option<usize> = None;

#[rustfmt::skip]
pub fn router(app: &Arc<App>) -> Router {
    // Each kind of work has its own lane, so that none waits for another.
    let [metrics, lists, previews, writes, entries, reports] = [1; 6].map(Lane::new).map(Arc::new);
    let [pages, trials, searches, reviews, callers, monitoring] = [2; 6].map(Lane::new).map(Arc::new);
    // Wide, since most of these jobs only sleep for the rate limit.
    let sign_ins = Arc::new(Lane::new(32));
    let on = |audience, lane: &Arc<Lane>, max_body_bytes| {
        from_fn_with_state(Policy { app: app.clone(), audience, lane: lane.clone(), max_body_bytes }, admit)
    };

    Router::new()
        .route("/healthz", get(status::health))
        .route("/readyz", get(status::readiness).with_state(app.clone()))
        .route("/metrics", get(status::metrics).route_layer(on(Audience::Scrapers, &metrics, FORM)))
        .route("/status", get(status::status).route_layer(on(Audience::Monitors, &monitoring, FORM)))
        .route("/explain", post(decisions::explain_trial).route_layer(on(GUEST, &trials, REQUEST)))

        .route("/workbench/session", get(sessions::describe).route_layer(on(ANYONE, &callers, FORM)))
        .route("/workbench/sign-in", post(sessions::sign_in).route_layer(on(ANYONE, &sign_ins, FORM)))
        .route("/workbench/sign-out", post(sessions::sign_out).route_layer(on(ANYONE, &entries, FORM)))
        .route("/workbench/first-editor", post(sessions::make_first_editor).route_layer(on(ANYONE, &sign_ins, FORM)))
        .route("/workbench/password", post(sessions::change_password).route_layer(on(VIEWER, &sign_ins, FORM)))
        .route("/workbench/trail", get(trail::list).route_layer(on(SITE_EDITOR, &searches, FORM)))

        .route("/workbench/recent", get(decisions::recent).route_layer(on(VIEWER, &lists, FORM)))
        .route("/workbench/recent/{id}", get(decisions::explain_past).route_layer(on(VIEWER, &trials, FORM)))
        .route("/workbench/decisions", get(decisions::find).route_layer(on(VIEWER, &searches, FORM)))
        .route("/workbench/outcomes", post(decisions::outcomes).route_layer(on(VIEWER, &searches, REQUEST)))

        .route("/workbench/queue", get(queue::of_traffic).route_layer(on(VIEWER, &reviews, FORM)))
        .route("/workbench/classify", post(uploads::save).route_layer(on(VIEWER, &reports, TABLE)))
        .route("/workbench/upload", get(uploads::show).route_layer(on(VIEWER, &reviews, FORM)))
        .route("/workbench/upload/remove", post(uploads::remove).route_layer(on(VIEWER, &entries, FORM)))

        .route("/workbench/labelling", get(labelling::show).route_layer(on(VIEWER, &lists, FORM)))
        .route("/workbench/labelling/start", post(labelling::start).route_layer(on(SITE_EDITOR, &reports, FORM)))
        .route("/workbench/labelling/stop", post(labelling::stop).route_layer(on(SITE_EDITOR, &entries, FORM)))
        .route("/workbench/labelling/resume", post(labelling::resume).route_layer(on(SITE_EDITOR, &entries, FORM)))
        .route("/workbench/labelling/discard", post(labelling::discard).route_layer(on(SITE_EDITOR, &entries, FORM)))
        .route("/workbench/labelling/labels", get(labelling::labels).route_layer(on(SITE_EDITOR, &reviews, FORM)))
        .route("/workbench/labelling/accept", post(labelling::accept).route_layer(on(SITE_EDITOR, &writes, FORM)))

        .route("/workbench/rules", get(files::sources).route_layer(on(GUEST, &lists, FORM)))
        .route("/workbench/files", get(files::list).route_layer(on(GUEST, &searches, FORM)))
        .route("/workbench/file", get(files::text).route_layer(on(GUEST, &searches, FORM)))
        .route("/workbench/marks", get(marks::search).route_layer(on(VIEWER, &searches, FORM)))
        .route("/workbench/second-look", get(marks::second_look).route_layer(on(VIEWER, &reviews, FORM)))
        .route("/workbench/terms", get(files::terms).route_layer(on(VIEWER, &searches, FORM)))

        .route("/workbench/draft", get(drafts::entries).post(drafts::save).route_layer(on(VIEWER, &entries, DRAFT)))
        .route("/workbench/check", post(drafts::check).route_layer(on(VIEWER, &previews, DRAFT)))
        .route("/workbench/preview", post(drafts::preview).route_layer(on(VIEWER, &previews, DRAFT)))
        .route("/workbench/download", post(draft_archive::download).route_layer(on(VIEWER, &previews, DRAFT)))
        .route("/workbench/load", post(draft_archive::load).route_layer(on(VIEWER, &previews, DRAFT)))
        .route("/workbench/publish", post(drafts::publish).route_layer(on(EDITOR, &writes, DRAFT)))

        .route("/workbench/changes", get(history::list).route_layer(on(TOKEN, &searches, FORM)))
        .route("/workbench/changes/{id}", get(history::one).route_layer(on(VIEWER, &previews, FORM)))
        .route("/workbench/changes/{id}/approve", post(changes::approve).route_layer(on(TOKEN, &writes, FORM)))
        .route("/workbench/changes/{id}/drop", post(changes::drop).route_layer(on(TOKEN, &writes, FORM)))
        .route("/workbench/changes/{id}/revert", post(changes::revert).route_layer(on(EDITOR, &writes, FORM)))
        .route("/workbench/changes/{id}/restore", post(changes::restore).route_layer(on(SITE_EDITOR, &writes, FORM)))
        .route("/workbench/changes/{id}/retry", post(changes::retry).route_layer(on(EDITOR, &writes, FORM)))

        .route("/workbench/report", get(reports::report).route_layer(on(TOKEN, &reports, FORM)))
        .route("/workbench/audits", get(audits::list).route_layer(on(TOKEN, &searches, FORM)))
        .route("/workbench/audits", post(audits::draw).route_layer(on(EDITOR, &reports, FORM)))
        .route("/workbench/audits/{name}", get(audits::open).route_layer(on(VIEWER, &searches, FORM)))
        .route("/workbench/audits/{name}", post(audits::mark).route_layer(on(EDITOR, &entries, FORM)))

        .method_not_allowed_fallback(page::wrong_method)
        .fallback(get(page::file).fallback(page::wrong_method).route_layer(on(ANYONE, &pages, FORM)))
        .layer(DefaultBodyLimit::disable())
}

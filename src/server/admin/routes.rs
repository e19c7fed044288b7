//! Each path: who may call it, in which lane it runs, and what answers it.

use http::{Method, StatusCode};

use self::Need::{Editor, Monitor, Nothing, Viewer};
use self::Work::{Drafts, Lists, Monitoring, Reports, Searches, SignIns, Trials, Writes};
use super::call::Call;
use super::reply::{Answer, Failure};
use super::{decisions, editing, history, queue, recent, reports, sessions, status};
use crate::bounds::Lane;
use crate::diagnostics::messages;

const FORM: Option<usize> = Some(16 << 10);
const DRAFT: Option<usize> = Some(8 << 20);
const TABLE: Option<usize> = Some(32 << 20);
/// As for the traffic.
const REQUEST: Option<usize> = None;

static ROUTES: &[Route] = &[
    get("/metrics", Monitor, Monitoring, status::metrics),
    get("/status", Monitor, Monitoring, status::status),
    post(
        "/explain",
        Viewer,
        Trials,
        REQUEST,
        decisions::explain_trial,
    ),
    get(
        "/workbench/session",
        Nothing,
        Monitoring,
        sessions::describe,
    ),
    post(
        "/workbench/sign-in",
        Nothing,
        SignIns,
        FORM,
        sessions::sign_in,
    ),
    post(
        "/workbench/sign-out",
        Nothing,
        Monitoring,
        FORM,
        sessions::sign_out,
    ),
    get("/workbench/rules", Viewer, Lists, status::sources),
    get("/workbench/recent", Viewer, Lists, recent::list),
    get(
        "/workbench/recent/*",
        Viewer,
        Trials,
        decisions::explain_past,
    ),
    get("/workbench/decisions", Viewer, Searches, decisions::find),
    get("/workbench/queue", Viewer, Searches, queue::of_traffic),
    post(
        "/workbench/classify",
        Viewer,
        Reports,
        TABLE,
        queue::of_upload,
    ),
    get("/workbench/files", Viewer, Searches, editing::files),
    get("/workbench/file", Viewer, Searches, editing::file),
    post("/workbench/check", Viewer, Drafts, DRAFT, editing::check),
    post(
        "/workbench/preview",
        Viewer,
        Drafts,
        DRAFT,
        editing::preview,
    ),
    post(
        "/workbench/download",
        Viewer,
        Drafts,
        DRAFT,
        editing::download,
    ),
    post(
        "/workbench/publish",
        Editor,
        Writes,
        DRAFT,
        editing::publish,
    ),
    get("/workbench/revisions", Viewer, Searches, history::list),
    get("/workbench/revisions/*", Viewer, Searches, history::one),
    post("/workbench/restore", Editor, Writes, FORM, history::restore),
    post(
        "/workbench/approve/*",
        Viewer,
        Monitoring,
        FORM,
        history::approve,
    ),
    get("/workbench/report", Viewer, Reports, reports::report),
    get("/workbench/audits", Viewer, Searches, reports::audits),
    post(
        "/workbench/audits",
        Editor,
        Reports,
        FORM,
        reports::draw_audit,
    ),
    get("/workbench/audits/*", Viewer, Searches, reports::audit),
    post(
        "/workbench/audits/*",
        Editor,
        Writes,
        FORM,
        reports::mark_audit,
    ),
];

pub struct Route {
    pub method: Method,
    /// A `*` at its end stands for anything.
    path: &'static str,
    pub need: Need,
    pub work: Work,
    pub max_body_bytes: Option<usize>,
    pub answer: fn(&Call) -> Answer,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    /// Open where there are accounts, since it is part of signing in.
    Nothing,
    Monitor,
    Viewer,
    Editor,
}

/// Each kind has its own lane, so that none waits for another.
#[derive(Clone, Copy)]
pub enum Work {
    Monitoring,
    SignIns,
    Lists,
    Trials,
    Searches,
    Drafts,
    Writes,
    Reports,
}

/// In the order of [`Work`].
pub struct Lanes([Lane; 8]);

impl Default for Lanes {
    fn default() -> Self {
        let all = [
            Monitoring, SignIns, Lists, Trials, Searches, Drafts, Writes, Reports,
        ];
        Self(all.map(|work| match work {
            Trials | Searches => Lane::new(2),
            _ => Lane::new(1),
        }))
    }
}

impl Lanes {
    pub fn of(&self, work: Work) -> &Lane {
        &self.0[work as usize]
    }
}

impl Route {
    /// Also gives what stands for its `*`.
    pub fn find<'p>(method: &Method, path: &'p str) -> Result<(&'static Self, &'p str), Failure> {
        let mut is_known_path = false;
        for route in ROUTES {
            let item = match route.path.strip_suffix('*') {
                // The page's own files can lie in a folder of the same name.
                Some(start) => path.strip_prefix(start).filter(|item| !item.contains('.')),
                None => (path == route.path).then_some(""),
            };
            match item {
                Some(item) if route.method == method => return Ok((route, item)),
                Some(_) => is_known_path = true,
                None => {}
            }
        }
        if is_known_path || method != Method::GET {
            return Err(Failure::new(
                StatusCode::METHOD_NOT_ALLOWED,
                messages::wrong_method(),
            ));
        }
        Err(Failure::not_found(messages::no_such_page()))
    }
}

const fn get(path: &'static str, need: Need, work: Work, answer: fn(&Call) -> Answer) -> Route {
    Route {
        method: Method::GET,
        path,
        need,
        work,
        max_body_bytes: None,
        answer,
    }
}

const fn post(
    path: &'static str,
    need: Need,
    work: Work,
    max_body_bytes: Option<usize>,
    answer: fn(&Call) -> Answer,
) -> Route {
    Route {
        method: Method::POST,
        path,
        need,
        work,
        max_body_bytes,
        answer,
    }
}

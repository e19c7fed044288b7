//! The admin listener: probes, metrics, status and the workbench.
//!
//! [`access`] says who is calling, and [`routes`] what each path does and who may call it. The
//! sockets share a thread with signals, so all but the probes and the page's files is worked out in
//! a [`Lane`](crate::bounds::Lane).

mod access;
mod accounts;
mod call;
mod decisions;
mod editing;
mod history;
mod queue;
mod recent;
mod reply;
mod reports;
mod routes;
mod sessions;
mod status;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use http::{Method, StatusCode};
use pingora::apps::http_app::ServeHttp;
use pingora::protocols::http::ServerSession;
use pingora::server::ShutdownWatch;

use self::access::Access;
use self::accounts::AccountsFile;
use self::call::{Call, Query, Shared};
use self::reply::{Failure, Reply};
use self::routes::{Lanes, Need, Route};
use super::body::BodyLimits;
use super::header_memory;
use crate::bounds::{Budget, LaneError, Share};
use crate::diagnostics::messages;
use crate::engine::Engine;

/// How long a request may wait for its turn in a lane.
const MAX_WAIT: Duration = Duration::from_secs(10);

pub struct Admin {
    shared: Arc<Shared>,
    listens_on_loopback: bool,
    stopping: ShutdownWatch,
    accounts: AccountsFile,
    /// Apart from the traffic's, so that trials can't keep real questions from being routed.
    held_bodies: Budget,
    lanes: Lanes,
}

#[async_trait]
impl ServeHttp for Admin {
    async fn response(&self, session: &mut ServerSession) -> Reply {
        header_memory::header_is_whole();
        let query = Query::of(session.req_header());
        let language = query.language();
        let language_of_refusals = query
            .asked_language()
            .unwrap_or_else(|| access::browser_language(session.req_header()));
        match self.answer(session, query).await {
            Ok(reply) => reply,
            Err(failure) if failure.is_about_access() => failure.into_reply(language_of_refusals),
            Err(failure) => failure.into_reply(language),
        }
    }
}

impl Admin {
    pub fn new(engine: Arc<Engine>, address: SocketAddr, stopping: ShutdownWatch) -> Self {
        Self {
            shared: Arc::new(Shared {
                engine,
                recent: Default::default(),
                sessions: Default::default(),
            }),
            listens_on_loopback: address.ip().to_canonical().is_loopback(),
            stopping,
            accounts: AccountsFile::default(),
            held_bodies: Budget::default(),
            lanes: Lanes::default(),
        }
    }

    async fn answer(&self, session: &mut ServerSession, query: Query) -> Result<Reply, Failure> {
        let configuration = self.shared.engine.runtime().configuration.clone();
        let request = session.req_header();
        let path = request.uri.path();
        let peer = session.client_addr().and_then(|address| address.as_inet());
        let access = Access {
            request,
            peer: peer.map(|address| address.ip().to_canonical()),
            listens_on_loopback: self.listens_on_loopback,
            configuration: &configuration,
        };
        access.check_origin()?;
        let method = if request.method == Method::HEAD {
            &Method::GET
        } else {
            &request.method
        };
        match (method, path) {
            (&Method::GET, "/readyz") if *self.stopping.borrow() => {
                return Ok(reply::text(StatusCode::SERVICE_UNAVAILABLE, "stopping\n"));
            }
            (&Method::GET, "/healthz" | "/readyz") => {
                return Ok(reply::text(StatusCode::OK, "ok\n"));
            }
            _ => {}
        }

        // A monitor is answered whatever state the accounts' disk is in.
        let is_monitor = path == "/metrics" && access.admits_monitor();
        let users_file = configuration.settings.users_file().filter(|_| !is_monitor);
        let accounts = self.accounts.read(users_file).await;
        let caller = access.identify(&accounts, &self.shared.sessions);
        let found = Route::find(method, path);
        let need = found
            .as_ref()
            .map_or(Need::Nothing, |(route, _)| route.need);
        access.authorize(&caller, need, &accounts)?;
        let (route, item) = match found {
            Ok(found) => found,
            Err(failure) => {
                return reply::page_file(path)
                    .filter(|_| method == Method::GET)
                    .ok_or(failure);
            }
        };

        let mut call = Call {
            shared: self.shared.clone(),
            item: item.to_owned(),
            client: access.client(),
            session: access.session().map(str::to_owned),
            may_approve: access.may_approve(&caller),
            language: query.language(),
            query,
            caller,
            accounts,
            body: Bytes::new(),
        };
        let mut memory = Share::default();
        if route.method == Method::POST {
            call.body = self.read_body(session, route, &mut memory).await?;
        }
        let job = move || {
            let _memory = memory;
            (route.answer)(&call)
        };
        match self.lanes.of(route.work).run(MAX_WAIT, job).await {
            Ok(answer) => answer,
            Err(LaneError::Busy) => Err(Failure::new(
                StatusCode::SERVICE_UNAVAILABLE,
                messages::too_busy(),
            )),
            Err(LaneError::Panicked) => Err(Failure::new(
                StatusCode::INTERNAL_SERVER_ERROR,
                messages::admin_panicked(),
            )),
        }
    }

    async fn read_body(
        &self,
        session: &mut ServerSession,
        route: &Route,
        memory: &mut Share,
    ) -> Result<Bytes, Failure> {
        let mut limits = BodyLimits::of(&self.shared.engine);
        limits.budget = &self.held_bodies;
        if let Some(max_bytes) = route.max_body_bytes {
            limits.max_bytes = max_bytes;
            limits.max_held_bytes = limits.max_held_bytes.max(max_bytes);
        }
        let Ok(Ok(body)) = limits.read(session, memory).await else {
            let mebibytes =
                (limits.max_bytes as f64 / f64::from(1 << 20) * 1000.0).round() / 1000.0;
            return Err(Failure::new(
                StatusCode::PAYLOAD_TOO_LARGE,
                messages::body_refused(mebibytes),
            ));
        };
        Ok(body)
    }
}

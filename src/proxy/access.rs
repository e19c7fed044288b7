//! Builds a request's entry in the access log.

use std::sync::Arc;
use std::time::Instant;

use http::{Version, header};
use jiff::Timestamp;
use pingora::protocols::http::ServerSession;
use pingora::protocols::l4::socket::SocketAddr;

use super::{arrival, forwarding};
use crate::monitoring::{ACCESS_FORMAT, Access, AccessLog};
use crate::question::DecisionId;
use crate::settings::Settings;
use crate::text::clip;

const MAX_FIELD_BYTES: usize = 300;
/// nginx's status for a client that left before the answer.
const CLIENT_LEFT: u16 = 499;
/// The status logged for a request that is dropped unfinished because its client timed out.
const CUT_OFF: u16 = 408;

/// The line is written when this is dropped, however the request ends.
pub struct PendingAccess {
    log: Arc<AccessLog>,
    access: Option<Access>,
    started: Instant,
    upstream_chosen: Option<Instant>,
}

impl PendingAccess {
    pub fn new(log: Arc<AccessLog>, session: &ServerSession, settings: &Settings) -> Self {
        let request = session.req_header();
        let text = |name| {
            Some(String::from_utf8_lossy(
                session.get_header(name)?.as_bytes(),
            ))
        };
        let without_secrets = |url: &str| {
            let before_query = url.split(['?', '#']).next()?;
            arrival::shown_path(before_query, &settings.preprocess).map(str::to_owned)
        };
        let access = Access {
            version: ACCESS_FORMAT,
            time: Timestamp::now(),
            client: forwarding::client(session, settings)
                .unwrap_or_else(|| forwarding::peer(session)),
            method: clip(request.method.as_str(), MAX_FIELD_BYTES).to_owned(),
            path: without_secrets(request.uri.path()),
            protocol: match request.version {
                Version::HTTP_2 => "HTTP/2.0",
                Version::HTTP_10 => "HTTP/1.0",
                _ => "HTTP/1.1",
            },
            status: CUT_OFF,
            bytes_received: 0,
            bytes_sent: 0,
            referer: text(header::REFERER).and_then(|url| without_secrets(&url)),
            user_agent: text(header::USER_AGENT)
                .map(|agent| clip(&agent, MAX_FIELD_BYTES).to_owned()),
            seconds: 0.0,
            upstream: None,
            upstream_seconds: None,
            decision: None,
        };
        Self {
            log,
            access: Some(access),
            started: Instant::now(),
            upstream_chosen: None,
        }
    }

    pub fn chose_upstream(&mut self, address: &SocketAddr) {
        self.upstream_chosen = Some(Instant::now());
        if let Some(access) = &mut self.access {
            access.upstream = Some(address.to_string());
        }
    }

    pub fn upstream_answered(&mut self) {
        if let Some(access) = &mut self.access {
            access.upstream_seconds = self.upstream_chosen.map(seconds_since);
        }
    }

    pub fn finish(mut self, session: &ServerSession, decision: Option<DecisionId>) {
        let Some(access) = &mut self.access else {
            return;
        };
        let response = session.response_written().filter(|sent| sent.status != 100);
        access.status = response.map_or(CLIENT_LEFT, |sent| sent.status.as_u16());
        access.bytes_received = session.body_bytes_read();
        access.bytes_sent = session.body_bytes_sent();
        access.decision = decision;
    }
}

impl Drop for PendingAccess {
    fn drop(&mut self) {
        if let Some(mut access) = self.access.take() {
            access.seconds = seconds_since(self.started);
            self.log.write(access);
        }
    }
}

fn seconds_since(start: Instant) -> f64 {
    start.elapsed().as_micros() as f64 / 1e6
}

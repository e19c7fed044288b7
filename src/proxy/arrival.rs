//! Extracts what the engine needs from a request's header, and adds the decision's id to the response.

use std::collections::BTreeMap;

use http::HeaderValue;
use percent_encoding::percent_decode;
use pingora::Result;
use pingora::http::{RequestHeader, ResponseHeader};
use pingora::protocols::http::ServerSession;

use super::forwarding;
use crate::engine::{Arrival, Runtime};
use crate::question::{DecisionId, Entry};
use crate::settings::Preprocess;
use crate::text::clip;

const DECISION_HEADER: &str = "X-Intentgate-Decision";
const MAX_MAPPED_HEADER_BYTES: usize = 1024;
const MAX_SHOWN_PATH_BYTES: usize = 200;

pub fn of<'s>(session: &'s ServerSession, entry: Entry, runtime: &Runtime) -> Arrival<'s> {
    let request = session.req_header();
    let mut client = None;
    if entry == Entry::Gateway && runtime.settings().rollout.percent.is_some() {
        client = forwarding::client(session, runtime.settings());
    }
    Arrival {
        client,
        entry,
        path: shown_path(request.uri.path(), &runtime.settings().preprocess),
        headers: mapped_values(request, runtime),
    }
}

pub fn name_decision(response: &mut ResponseHeader, id: DecisionId) -> Result<()> {
    let value = HeaderValue::from_bytes(&id.hex()).expect("hex digits");
    response.insert_header(DECISION_HEADER, value)
}

/// The path, redacted for logging: without `;jsessionid=` and the like, or `None` if it contains the secret path.
pub fn shown_path<'p>(path: &'p str, preprocess: &Preprocess) -> Option<&'p str> {
    if let Some(secret) = preprocess.secret() {
        // A path with an extra prefix or a percent-encoded letter misses the endpoint, but still reveals the secret.
        let decoded = percent_decode(path.as_bytes()).decode_utf8_lossy();
        if path.contains(secret) || decoded.contains(secret) {
            return None;
        }
    }
    let before_parameters = path.split(';').next()?;
    Some(clip(before_parameters, MAX_SHOWN_PATH_BYTES))
}

fn mapped_values(request: &RequestHeader, runtime: &Runtime) -> BTreeMap<String, String> {
    let mut values = BTreeMap::new();
    for (name, header) in &runtime.mapped_headers {
        // Take the last value: a proxy in front of us appends its own after any that the client sent.
        let Some(value) = request.headers.get_all(header).iter().next_back() else {
            continue;
        };
        // Percent-encoding takes three bytes for one, and a character can straddle the limit.
        let enough = value.len().min(3 * (MAX_MAPPED_HEADER_BYTES + 4));
        let text = percent_decode(&value.as_bytes()[..enough]).decode_utf8_lossy();
        values.insert(
            name.clone(),
            clip(&text, MAX_MAPPED_HEADER_BYTES).to_owned(),
        );
    }
    values
}

//! A gradual start: which questions are changed, and which are only observed.

use std::net::IpAddr;

use xxhash_rust::xxh3::xxh3_64;

use super::Runtime;
use crate::diagnostics::{Message, messages};
use crate::protocol::ChatRequest;
use crate::question::{Context, header_name};

/// `as_before` is the answer for the same question a moment ago, if this is its echo. The gateway
/// and the endpoint may know a user by different things, and must not disagree.
pub fn is_observed(
    runtime: &Runtime,
    request: &ChatRequest,
    context: &Context,
    client: Option<IpAddr>,
    as_before: Option<bool>,
) -> bool {
    let settings = runtime.settings();
    if settings.gateway.observe || !settings.rollout.is_partial() {
        return settings.gateway.observe;
    }
    if is_in_named_subject(runtime, request) {
        return false;
    }
    match settings.rollout.percent {
        None | Some(0) => true,
        Some(100) => false,
        Some(percent) => as_before.unwrap_or_else(|| {
            let place = user_hash(runtime, request, context, client).map(|hash| hash % 100);
            place.is_none_or(|place| place >= percent.into())
        }),
    }
}

fn is_in_named_subject(runtime: &Runtime, request: &ChatRequest) -> bool {
    let Some(id) = request.subject_id.as_deref() else {
        return false;
    };
    let name = runtime.rules.subjects.name_of(id);
    let is_this_one = |listed: &String| {
        listed.eq_ignore_ascii_case(id)
            || name.is_some_and(|name| listed.eq_ignore_ascii_case(name))
    };
    runtime
        .settings()
        .rollout
        .subjects()
        .iter()
        .any(is_this_one)
}

/// Raising the percentage must only add users, on every replica alike, so this must never change.
fn user_hash(
    runtime: &Runtime,
    request: &ChatRequest,
    context: &Context,
    client: Option<IpAddr>,
) -> Option<u64> {
    let header =
        header_name(&runtime.settings().rollout.user).and_then(|name| context.headers.get(&name));
    let address = client.map(|address| address.to_string());
    let mut names = [header, address.as_ref(), request.session_id.as_ref()]
        .into_iter()
        .flatten();
    let user = names.find(|name| !name.trim().is_empty())?;
    Some(xxh3_64(user.as_bytes()))
}

/// Something to say if `rollout.subjects` has what can be neither an id nor a subject's name.
pub fn unknown_subjects(runtime: &Runtime) -> Option<Message> {
    let could_be_an_id = |text: &str| text.bytes().all(|byte| byte.is_ascii_graphic());
    let mut unknown = runtime.settings().rollout.subjects().to_vec();
    unknown.retain(|listed| !could_be_an_id(listed) && !runtime.rules.subjects.has_name(listed));
    (!unknown.is_empty()).then(|| messages::unknown_rollout_subjects(unknown.join(", ")))
}

//! The revisions: listing them, going back to one, and approving one that is held.

use http::StatusCode;
use serde::Deserialize;
use serde_json::json;
use tracing::info;

use super::access::Caller;
use super::call::Call;
use super::reply::{self, Answer, Failure};
use crate::diagnostics::messages;
use crate::review::editing::roll_back;
use crate::review::{Entry, Timeline};
use crate::revisions::{Action, Approval, FileChange};

pub fn list(call: &Call) -> Answer {
    let (on_disk, entries) = entries(call)?;
    let revisions: Vec<_> = entries.iter().map(|entry| entry.to_json(false)).collect();
    reply::json(&json!({"onDisk": on_disk, "revisions": revisions}))
}

/// A revision can have served twice, and then `?time=` says which time is meant.
pub fn one(call: &Call) -> Answer {
    let time = call.query.get("time")?;
    let (_, entries) = entries(call)?;
    let is_meant =
        |entry: &&Entry| entry.revision == call.item && (time.is_none() || entry.time == time);
    let entry = entries.iter().find(is_meant);
    let entry = entry.ok_or_else(|| Failure::not_found(messages::no_such_revision(&call.item)))?;
    reply::json(&entry.to_json(true))
}

/// With the revision on disk.
fn entries(call: &Call) -> Result<(String, Vec<Entry>), Failure> {
    let timeline = Timeline::read(call.runtime().settings()).map_err(Failure::conflict)?;
    let mut entries = timeline.entries();
    // An edit that is held has no note on disk yet.
    if let Some(review) = &call.engine().live().status.review
        && let Some(entry) = entries
            .first_mut()
            .filter(|entry| entry.time.is_none() && entry.revision == *review.revision)
    {
        entry.author.clone_from(&review.author);
    }
    Ok((timeline.on_disk.revision(), entries))
}

pub fn restore(call: &Call) -> Answer {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Form {
        revision: String,
        on_disk: String,
    }

    let form: Form = call.json()?;
    let approve = |revision: &str| {
        call.engine().approve(Approval::new(
            revision,
            Action::RolledBack,
            Some(call.author()),
        ));
        Ok(())
    };
    let done = roll_back(
        call.runtime().settings(),
        Some(&form.revision),
        Some(&form.on_disk),
        approve,
    )?;
    info!(
        revision = done.result,
        by = call.author(),
        files = FileChange::list(&done.changes),
        "an earlier revision is restored"
    );
    reply::json(&json!({"revision": done.result}))
}

pub fn approve(call: &Call) -> Answer {
    if !call.may_approve {
        let why = match call.caller {
            Caller::Token => messages::token_may_not_approve(),
            _ => messages::editors_only(),
        };
        return Err(Failure::new(StatusCode::FORBIDDEN, why));
    }
    let revision = call.item.as_str();
    let review = call.engine().live().status.review.clone();
    if !review.is_some_and(|review| review.hold.is_some() && *review.revision == *revision) {
        return Err(Failure::conflict(messages::not_held(revision)));
    }
    call.engine().approve(Approval::new(
        revision,
        Action::Approved,
        Some(call.author()),
    ));
    reply::json(&json!({"approved": revision}))
}

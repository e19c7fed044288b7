//! Approving a held edit from the workbench.

use http::StatusCode;

use crate::diagnostics::{Message, messages};
use crate::engine::Engine;
use crate::revisions::{Action, Approval};
use crate::settings::Settings;

/// Without a token the listener is on loopback. A token is often handed to a monitor, or to everyone
/// who should only look.
pub fn is_allowed(settings: &Settings) -> bool {
    let admin = &settings.admin;
    admin.token_approves || (admin.token_env.is_none() && admin.token_file.is_none())
}

pub fn approve(engine: &Engine, revision: &str, client: &str) -> Result<(), (StatusCode, Message)> {
    let live = engine.live();
    if !is_allowed(live.runtime.settings()) {
        return Err((StatusCode::FORBIDDEN, messages::token_may_not_approve()));
    }
    let review = live.status.review.as_ref();
    if !review.is_some_and(|review| review.hold.is_some() && *review.revision == *revision) {
        return Err((StatusCode::CONFLICT, messages::not_held(revision)));
    }
    engine.approve(Approval::new(
        revision,
        Action::Approved,
        Some(format!("workbench@{client}")),
    ));
    Ok(())
}

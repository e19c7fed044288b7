//! What answers each route. A handler runs on a lane's thread, so it may block.

pub mod audits;
pub mod changes;
pub mod decisions;
pub mod draft_archive;
pub mod drafts;
pub mod files;
pub mod history;
pub mod labelling;
pub mod marks;
pub mod page;
pub mod queue;
pub mod reports;
pub mod sessions;
pub mod status;
pub mod trail;
#[cfg(test)]
mod typescript;
pub mod uploads;

use axum::Json;
use axum::response::{IntoResponse, Response};
use http::header;
use serde::Serialize;

use super::failure::Failure;

type Reply<T> = Result<Json<T>, Failure>;

/// An empty success reply.
#[derive(Serialize)]
pub struct Done {}

fn attachment(name: &str, content_type: &'static str, body: impl Into<Vec<u8>>) -> Response {
    let disposition = [(
        header::CONTENT_DISPOSITION,
        format!("attachment; filename=\"{name}\""),
    )];
    (
        [(header::CONTENT_TYPE, content_type)],
        disposition,
        body.into(),
    )
        .into_response()
}

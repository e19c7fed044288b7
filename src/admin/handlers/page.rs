//! The workbench's own files, which are built into the binary.

use axum::response::IntoResponse;
use http::{StatusCode, Uri, header};
use include_dir::{Dir, include_dir};

use crate::admin::failure::Failure;
use crate::diagnostics::messages;

pub const HTML: &str = "text/html; charset=utf-8";

static FILES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/workbench/src");

pub async fn file(uri: Uri) -> Result<impl IntoResponse, Failure> {
    let find = || {
        let name = match uri.path() {
            "/" => "index.html",
            path => path.strip_prefix("/workbench/")?,
        };
        let content_type = match name.rsplit_once('.')?.1 {
            "html" => HTML,
            "css" => "text/css; charset=utf-8",
            "js" => "text/javascript; charset=utf-8",
            _ => return None,
        };
        Some((
            [(header::CONTENT_TYPE, content_type)],
            FILES.get_file(name)?.contents(),
        ))
    };
    find().ok_or_else(|| Failure::not_found(messages::no_such_page()))
}

pub async fn wrong_method() -> Failure {
    Failure::new(StatusCode::METHOD_NOT_ALLOWED, messages::wrong_method())
}

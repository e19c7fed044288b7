//! The workbench's own files, which are built into the binary.

use axum::response::{IntoResponse, Response};
use http::{StatusCode, Uri, header};
use include_dir::{Dir, include_dir};

use crate::admin::failure::Failure;
use crate::credentials::random_key;
use crate::diagnostics::messages;

pub const HTML: &str = "text/html; charset=utf-8";

/// XSS defence: only the page's own scripts run, even if a question were rendered as markup. `style-src` must come
/// last, since [`index`] appends a nonce to it.
pub const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; connect-src 'self'; \
    img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; style-src 'self'";

const INDEX: &str = include_str!("../../../workbench/src/index.html");
const UNLISTED_NAME: &str = include_str!("../../../workbench/src/unlisted-name.html");

static FILES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/workbench/src");

pub async fn file(uri: Uri) -> Result<Response, Failure> {
    if uri.path() == "/" {
        return index();
    }
    let find = || {
        let name = uri.path().strip_prefix("/workbench/")?;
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
    let found = find().ok_or_else(|| Failure::not_found(messages::no_such_page()))?;
    Ok(found.into_response())
}

/// Before Firefox 101, the editor's styles can only be a `<style>` element, which needs a nonce.
fn index() -> Result<Response, Failure> {
    let nonce = random_key::<16>().map_err(Failure::internal)?;
    let headers = [
        (header::CONTENT_TYPE, HTML.to_owned()),
        (
            header::CONTENT_SECURITY_POLICY,
            format!("{CONTENT_SECURITY_POLICY} 'nonce-{nonce}'"),
        ),
    ];
    Ok((headers, INDEX.replace("STYLE_NONCE", &nonce)).into_response())
}

pub fn unlisted_name() -> impl IntoResponse {
    (
        StatusCode::FORBIDDEN,
        [(header::CONTENT_TYPE, HTML)],
        UNLISTED_NAME,
    )
}

pub async fn wrong_method() -> Failure {
    Failure::new(StatusCode::METHOD_NOT_ALLOWED, messages::wrong_method())
}

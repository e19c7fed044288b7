//! A failed request, and its error response in the caller's language.

use std::sync::Arc;

use axum::Json;
use axum::response::{IntoResponse, Response};
use http::{HeaderValue, StatusCode, header};
use serde::Serialize;

use super::access::Languages;
use crate::diagnostics::{DiagnosticJson, Diagnostics, Message, messages};
use crate::revisions::{self, Conflict};
use crate::store::StoreError;

pub struct Failure {
    status: StatusCode,
    message: Message,
    detail: Detail,
}

pub enum Detail {
    None,
    /// Adds a `WWW-Authenticate` challenge for the token.
    Challenge,
    /// The store can't be used.
    ReadOnly,
    Conflicts(Vec<Conflict>),
    Diagnostics(Diagnostics),
}

#[derive(Serialize)]
struct Body<'f> {
    error: &'f str,
    #[serde(rename = "readOnly", skip_serializing_if = "std::ops::Not::not")]
    read_only: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    conflicts: Option<&'f [Conflict]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    diagnostics: Option<Vec<DiagnosticJson>>,
}

impl Failure {
    pub fn new(status: StatusCode, message: Message) -> Self {
        Self {
            status,
            message,
            detail: Detail::None,
        }
    }

    pub fn with(self, detail: Detail) -> Self {
        Self { detail, ..self }
    }

    pub fn bad_request(message: Message) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    pub fn forbidden(message: Message) -> Self {
        Self::new(StatusCode::FORBIDDEN, message)
    }

    pub fn not_found(message: Message) -> Self {
        Self::new(StatusCode::NOT_FOUND, message)
    }

    /// 409: the request is valid, but the server's state doesn't allow it.
    pub fn conflict(message: Message) -> Self {
        Self::new(StatusCode::CONFLICT, message)
    }

    pub fn internal(error: impl ToString) -> Self {
        Self::new(
            StatusCode::INTERNAL_SERVER_ERROR,
            Message::verbatim(&error.to_string()),
        )
    }

    pub fn asking_for_the_token() -> Self {
        Self::new(StatusCode::UNAUTHORIZED, messages::send_the_token()).with(Detail::Challenge)
    }

    /// Renders the body of a failure's response in the caller's language. Other responses pass through.
    pub fn localize(response: Response, languages: Languages) -> Response {
        let Some(failure) = response.extensions().get::<Arc<Self>>() else {
            return response;
        };
        // A browser may show these in place of the page, with no `?lang=`, so fall back to `Accept-Language`.
        let is_about_access = matches!(
            failure.status,
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN
        );
        let language = languages
            .asked
            .or(languages.of_browser.filter(|_| is_about_access))
            .unwrap_or_default();
        let mut body = Body {
            error: failure.message.text(language),
            read_only: matches!(failure.detail, Detail::ReadOnly),
            conflicts: None,
            diagnostics: None,
        };
        match &failure.detail {
            Detail::Conflicts(conflicts) => body.conflicts = Some(conflicts),
            Detail::Diagnostics(faults) => body.diagnostics = Some(faults.to_json(language)),
            Detail::None | Detail::Challenge | Detail::ReadOnly => {}
        }
        let mut localized = (failure.status, Json(body)).into_response();
        if matches!(failure.detail, Detail::Challenge) {
            let challenge = HeaderValue::from_static(
                "Basic realm=\"intentgate: the password is the admin token\"",
            );
            localized
                .headers_mut()
                .insert(header::WWW_AUTHENTICATE, challenge);
        }
        localized
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        (self.status, axum::Extension(Arc::new(self))).into_response()
    }
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, error.message()).with(Detail::ReadOnly)
    }
}

impl From<revisions::Error> for Failure {
    fn from(error: revisions::Error) -> Self {
        let message = error.message();
        match error {
            revisions::Error::Invalid(_) => Self::bad_request(message),
            revisions::Error::Mismatch(_) => Self::conflict(message),
            revisions::Error::Forbidden(_) => Self::forbidden(message),
            revisions::Error::Conflicts(conflicts) => {
                Self::conflict(message).with(Detail::Conflicts(conflicts))
            }
            revisions::Error::Store(error) => error.into(),
        }
    }
}

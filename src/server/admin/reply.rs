//! The admin listener's responses.

use http::{HeaderValue, Response, StatusCode, header};
use serde::Serialize;
use serde_json::json;

use crate::diagnostics::{Diagnostics, Language, Message, messages};
use crate::review::editing::{Conflict, Refusal};

/// The page runs only its own script, so a question that slipped in as markup could do nothing.
const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; \
     img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";
const JSON: &str = "application/json";
pub const HTML: &str = "text/html; charset=utf-8";

static WORKBENCH: include_dir::Dir<'_> =
    include_dir::include_dir!("$CARGO_MANIFEST_DIR/workbench/src");

pub type Reply = Response<Vec<u8>>;
pub type Answer = Result<Reply, Failure>;

pub struct Failure {
    status: StatusCode,
    message: Message,
    detail: Detail,
}

enum Detail {
    None,
    /// Makes a browser ask for the token.
    Challenge,
    Conflicts(Vec<Conflict>),
    Diagnostics(Diagnostics),
}

impl Failure {
    pub fn new(status: StatusCode, message: Message) -> Self {
        Self {
            status,
            message,
            detail: Detail::None,
        }
    }

    pub fn bad_request(message: Message) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    pub fn bad_parameter(name: &str) -> Self {
        Self::bad_request(messages::bad_parameter(name))
    }

    pub fn not_found(message: Message) -> Self {
        Self::new(StatusCode::NOT_FOUND, message)
    }

    /// The request is sound, but the server isn't in a state to meet it.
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
        Self {
            detail: Detail::Challenge,
            ..Self::new(StatusCode::UNAUTHORIZED, messages::send_the_token())
        }
    }

    pub fn is_about_access(&self) -> bool {
        matches!(
            self.status,
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN
        )
    }

    pub fn into_reply(self, language: Language) -> Reply {
        let mut body = json!({"error": self.message.text(language)});
        match &self.detail {
            Detail::Conflicts(conflicts) => body["conflicts"] = json!(conflicts),
            Detail::Diagnostics(faults) => body["diagnostics"] = faults.to_json(language),
            Detail::None | Detail::Challenge => {}
        }
        let mut reply = with_type(self.status, JSON, body.to_string());
        if matches!(self.detail, Detail::Challenge) {
            let challenge = HeaderValue::from_static(
                "Basic realm=\"intentgate: the password is the admin token\"",
            );
            reply
                .headers_mut()
                .insert(header::WWW_AUTHENTICATE, challenge);
        }
        reply
    }
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        let message = refusal.message();
        let (status, detail) = match refusal {
            Refusal::BadRequest(_) => (StatusCode::BAD_REQUEST, Detail::None),
            Refusal::ReadOnly(_) => (StatusCode::FORBIDDEN, Detail::None),
            Refusal::Mismatch(_) => (StatusCode::CONFLICT, Detail::None),
            Refusal::Conflicts(conflicts) => (StatusCode::CONFLICT, Detail::Conflicts(conflicts)),
            Refusal::Faults(_, faults) => (
                StatusCode::UNPROCESSABLE_ENTITY,
                Detail::Diagnostics(faults),
            ),
        };
        Self {
            status,
            message,
            detail,
        }
    }
}

pub fn json(value: &impl Serialize) -> Answer {
    let body = serde_json::to_vec(value).map_err(Failure::internal)?;
    Ok(with_type(StatusCode::OK, JSON, body))
}

pub fn text(status: StatusCode, body: &'static str) -> Reply {
    with_type(status, "text/plain; charset=utf-8", body)
}

pub fn download(name: &str, content_type: &'static str, body: impl Into<Vec<u8>>) -> Answer {
    let mut reply = with_type(StatusCode::OK, content_type, body);
    let disposition = format!("attachment; filename=\"{name}\"")
        .parse()
        .map_err(Failure::internal)?;
    reply
        .headers_mut()
        .insert(header::CONTENT_DISPOSITION, disposition);
    Ok(reply)
}

pub fn page_file(path: &str) -> Option<Reply> {
    let name = if path == "/" {
        "index.html"
    } else {
        path.strip_prefix("/workbench/")?
    };
    let content_type = match name.rsplit_once('.')?.1 {
        "html" => HTML,
        "css" => "text/css; charset=utf-8",
        "js" => "text/javascript; charset=utf-8",
        _ => return None,
    };
    Some(with_type(
        StatusCode::OK,
        content_type,
        WORKBENCH.get_file(name)?.contents(),
    ))
}

pub fn with_type(
    status: StatusCode,
    content_type: &'static str,
    body: impl Into<Vec<u8>>,
) -> Reply {
    let body = body.into();
    Response::builder()
        .status(status)
        .header(header::CONTENT_TYPE, content_type)
        .header(header::CONTENT_LENGTH, body.len())
        .header(header::CACHE_CONTROL, "no-store")
        .header(header::X_CONTENT_TYPE_OPTIONS, "nosniff")
        .header(header::CONTENT_SECURITY_POLICY, CONTENT_SECURITY_POLICY)
        .body(body)
        .expect("the headers are constants")
}

//! Explains to an operator why a connection to an upstream failed.

use pingora::{Error, ErrorType};

use crate::diagnostics::{Message, messages};

/// A hint for the operator, chosen by a substring of the TLS or HTTP error.
fn hint(cause: &str) -> Option<Message> {
    let hints = [
        ("UnknownIssuer", messages::issuer_unknown()),
        ("BadSignature", messages::issuer_is_another()),
        ("UnsupportedCertVersion", messages::certificate_is_v1()),
        ("not valid for name", messages::certificate_lacks_host()),
        ("NotValidForName", messages::certificate_lacks_host()),
        ("CaUsedAsEndEntity", messages::certificate_is_a_ca()),
        ("corrupt message", messages::speaks_no_tls()),
        (
            "while reading response headers",
            messages::gave_no_http_answer(),
        ),
    ];
    let (_, hint) = hints.into_iter().find(|(sign, _)| cause.contains(sign))?;
    Some(hint)
}

/// Use it only for an error from before a request is sent, since a later one can quote the request.
pub fn cause(error: &Error) -> Message {
    if let ErrorType::HTTPStatus(status) = error.etype() {
        return messages::health_path_answers(u32::from(*status));
    }
    let mut deepest = error.etype().as_str().to_owned();
    let mut next: Option<&(dyn std::error::Error + 'static)> = Some(error);
    while let Some(error) = next {
        let ours = error
            .downcast_ref::<Error>()
            .or_else(|| error.downcast_ref::<Box<Error>>().map(AsRef::as_ref));
        let (text, below) = match ours {
            Some(error) => (
                error.context.as_ref().map(ToString::to_string),
                error.cause.as_deref().map(|cause| cause as _),
            ),
            None => (Some(error.to_string()), error.source()),
        };
        // Pingora puts the socket's local address below the real cause in the chain, so skip that.
        if let Some(text) =
            text.filter(|text| !text.is_empty() && !text.starts_with("local address"))
        {
            deepest = text;
        }
        next = below;
    }
    let deepest = deepest.rsplit("cause: ").next().unwrap_or(&deepest).trim();
    match hint(deepest) {
        Some(hint) => messages::hint_and_cause(hint, deepest),
        None => Message::verbatim(deepest),
    }
}

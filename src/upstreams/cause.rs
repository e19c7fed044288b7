//! Words for why a connection to an upstream failed.

use pingora::Error;

/// From a part of what TLS says, to what an operator can do about it.
const HINTS: [(&str, &str); 7] = [
    (
        "UnknownIssuer",
        "its certificate is from a CA that isn't trusted; name that CA in gateway.ca_file",
    ),
    (
        "BadSignature",
        "its certificate is from another CA than the trusted one of that name",
    ),
    (
        "UnsupportedCertVersion",
        "its certificate is X.509 v1; issue a v3 one with a subjectAltName",
    ),
    (
        "not valid for name",
        "its certificate has no subjectAltName for this host; a common name isn't enough",
    ),
    (
        "NotValidForName",
        "its certificate has no subjectAltName for this host; a common name isn't enough",
    ),
    (
        "CaUsedAsEndEntity",
        "its certificate is a CA's; issue it one of its own",
    ),
    (
        "corrupt message",
        "it doesn't speak TLS on this port; is the URL meant to start with http://?",
    ),
];

/// Only for an error from before a request is sent, since a later one can quote the request.
pub fn cause(error: &Error) -> String {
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
        // Pingora hangs the socket's own address below the real cause.
        if let Some(text) =
            text.filter(|text| !text.is_empty() && !text.starts_with("local address"))
        {
            deepest = text;
        }
        next = below;
    }
    let deepest = deepest.rsplit("cause: ").next().unwrap_or(&deepest).trim();
    match HINTS.iter().find(|(sign, _)| deepest.contains(sign)) {
        Some((_, hint)) => format!("{hint} ({deepest})"),
        None => deepest.to_owned(),
    }
}

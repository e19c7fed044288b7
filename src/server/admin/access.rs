//! Who may use the admin listener.

use std::net::IpAddr;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::uri::Authority;
use http::{HeaderName, StatusCode, header};
use pingora::http::RequestHeader;
use subtle::ConstantTimeEq;

const SEC_FETCH_SITE: HeaderName = HeaderName::from_static("sec-fetch-site");

pub struct Access<'a> {
    pub listens_on_loopback: bool,
    pub token: Option<&'a str>,
}

impl Access<'_> {
    pub fn admit(
        &self,
        request: &RequestHeader,
        is_probe: bool,
    ) -> Result<(), (StatusCode, &'static str)> {
        // A web page can point its own name at 127.0.0.1, but can't hide that name.
        if self.listens_on_loopback && !text(request, header::HOST).is_none_or(names_loopback) {
            return Err((
                StatusCode::FORBIDDEN,
                "the Host header must be localhost or a loopback address",
            ));
        }
        // Another site's page could otherwise spend the LLM's time through /explain.
        if is_from_another_site(request) {
            return Err((
                StatusCode::FORBIDDEN,
                "requests from other sites' pages are refused",
            ));
        }
        let Some(token) = self.token.filter(|_| !is_probe) else {
            return Ok(());
        };
        let offered = text(request, header::AUTHORIZATION).and_then(offered_token);
        if !bool::from(offered.unwrap_or_default().ct_eq(token.as_bytes())) {
            return Err((
                StatusCode::UNAUTHORIZED,
                "send the admin token as `Authorization: Bearer TOKEN`",
            ));
        }
        Ok(())
    }
}

/// A header that isn't ASCII counts as empty, and not as missing.
fn text(request: &RequestHeader, name: HeaderName) -> Option<&str> {
    Some(request.headers.get(name)?.to_str().unwrap_or_default())
}

fn is_from_another_site(request: &RequestHeader) -> bool {
    let Some(origin) = text(request, header::ORIGIN) else {
        return false;
    };
    let origin_host = origin.split_once("://").map_or(origin, |(_, host)| host);
    Some(origin_host) != text(request, header::HOST)
        && text(request, SEC_FETCH_SITE) != Some("same-origin")
}

fn names_loopback(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| {
        let host = authority.host().trim_matches(['[', ']']);
        host.eq_ignore_ascii_case("localhost")
            || host
                .parse::<IpAddr>()
                .is_ok_and(|address| address.is_loopback())
    })
}

/// A bearer token or, as a browser sends it, the password of Basic authentication.
fn offered_token(authorization: &str) -> Option<Vec<u8>> {
    let (scheme, credentials) = authorization.split_once(' ')?;
    if scheme.eq_ignore_ascii_case("bearer") {
        return Some(credentials.trim().into());
    }
    let pair = BASE64_STANDARD
        .decode(credentials.trim())
        .ok()
        .filter(|_| scheme.eq_ignore_ascii_case("basic"))?;
    pair.splitn(2, |byte| *byte == b':').nth(1).map(Vec::from)
}

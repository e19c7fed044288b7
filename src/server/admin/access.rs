//! Who may use the admin listener.

use std::net::{IpAddr, SocketAddr};

use anyhow::ensure;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::uri::Authority;
use http::{StatusCode, header};
use pingora::http::RequestHeader;
use subtle::ConstantTimeEq;

use crate::settings::{self, secret_from};

pub struct Access {
    is_loopback: bool,
    token: Option<String>,
}

impl Access {
    pub fn new(settings: &settings::Admin, address: SocketAddr) -> anyhow::Result<Self> {
        let token = secret_from("admin.token_env", settings.token_env.as_deref())?;
        let is_loopback = address.ip().to_canonical().is_loopback();
        ensure!(
            is_loopback || token.is_some(),
            "admin.listen: {address} is not loopback, so it needs a token; \
             set admin.token_env to the name of an environment variable that holds one"
        );
        Ok(Self { is_loopback, token })
    }

    pub fn admit(
        &self,
        request: &RequestHeader,
        is_probe: bool,
    ) -> Result<(), (StatusCode, &'static str)> {
        let text = |name| {
            request
                .headers
                .get(name)
                .map(|value| value.to_str().unwrap_or_default())
        };
        // A web page can point its own name at 127.0.0.1, but can't hide that name.
        if self.is_loopback && !text(header::HOST).is_none_or(names_loopback) {
            return Err((
                StatusCode::FORBIDDEN,
                "the Host header must be localhost or a loopback address",
            ));
        }
        // Another site's page could otherwise spend the LLM's time through /explain.
        let origin = text(header::ORIGIN)
            .map(|origin| origin.split_once("://").map_or(origin, |(_, host)| host));
        if origin.is_some()
            && origin != text(header::HOST)
            && text(http::HeaderName::from_static("sec-fetch-site")) != Some("same-origin")
        {
            return Err((
                StatusCode::FORBIDDEN,
                "requests from other sites' pages are refused",
            ));
        }
        let offered = text(header::AUTHORIZATION)
            .and_then(offered_token)
            .unwrap_or_default();
        match &self.token {
            Some(token) if !is_probe && !bool::from(offered.ct_eq(token.as_bytes())) => Err((
                StatusCode::UNAUTHORIZED,
                "send the admin token as `Authorization: Bearer TOKEN`",
            )),
            _ => Ok(()),
        }
    }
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

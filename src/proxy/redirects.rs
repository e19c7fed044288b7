//! Rewrites a backend's redirects to the public scheme and host, like nginx's `proxy_redirect`.
//!
//! Tomcat builds redirects from the request that it sees: plain HTTP, and the name in `gateway.host` if that is set.

use http::{HeaderName, header};
use pingora::Result;
use pingora::http::ResponseHeader;
use pingora::protocols::l4::socket::SocketAddr;
use pingora_proxy::Session;

use super::forwarding;
use crate::settings::Settings;

pub fn rewrite(
    session: &Session,
    response: &mut ResponseHeader,
    upstream: Option<&SocketAddr>,
    settings: &Settings,
) -> Result<()> {
    let headers: [HeaderName; 2] = [header::LOCATION, header::REFRESH];
    for name in headers {
        let Some(value) = response.headers.get(&name) else {
            continue;
        };
        // `Refresh` has a delay and `url=` first.
        let value = value.as_bytes();
        let before_url = value
            .iter()
            .position(|byte| *byte == b'=')
            .filter(|_| name == header::REFRESH);
        let (before, url) = value.split_at(before_url.map_or(0, |at| at + 1));
        if let Some(url) = rewritten(url, session, upstream, settings) {
            let value = [before, &url].concat();
            response.insert_header(name, value)?;
        }
    }
    Ok(())
}

fn rewritten(
    url: &[u8],
    session: &Session,
    upstream: Option<&SocketAddr>,
    settings: &Settings,
) -> Option<Vec<u8>> {
    let (is_public_https, public_host) = forwarding::public_origin(session, settings)?;
    let rest = ["http://", "https://", "//"]
        .into_iter()
        .find_map(|start| {
            let (scheme, rest) = url.split_at_checked(start.len())?;
            scheme
                .eq_ignore_ascii_case(start.as_bytes())
                .then_some(rest)
        })?;
    let (host, path) = rest.split_at(
        rest.iter()
            .position(|byte| b"/?#".contains(byte))
            .unwrap_or(rest.len()),
    );
    let host = std::str::from_utf8(host).ok()?;
    let is_named =
        |other: &str| less_default_port(host).eq_ignore_ascii_case(less_default_port(other));

    let needs_it = if is_named(public_host) {
        // Only upgrade to HTTPS. If the user is on HTTP, a redirect to HTTPS is deliberate and must stay.
        is_public_https
    } else {
        let urls = settings.gateway.upstream_urls().unwrap_or_default();
        settings
            .gateway
            .host
            .as_deref()
            .or(forwarding::host(session))
            .is_some_and(is_named)
            || upstream.is_some_and(|address| is_named(&address.to_string()))
            || urls.iter().any(|url| is_named(url.authority()))
    };
    let scheme = if is_public_https {
        "https://"
    } else {
        "http://"
    };
    needs_it.then(|| [scheme.as_bytes(), public_host.as_bytes(), path].concat())
}

fn less_default_port(host: &str) -> &str {
    host.strip_suffix(":80")
        .or_else(|| host.strip_suffix(":443"))
        .unwrap_or(host)
}

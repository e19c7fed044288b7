//! Determines the client's address, and sets the `X-Forwarded-*` and `Host` headers for the backend.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use http::{HeaderName, HeaderValue, header};
use pingora::Result;
use pingora::http::RequestHeader;
use pingora::protocols::http::ServerSession;

use crate::settings::{Network, Settings};

const FORWARDED_FOR: HeaderName = HeaderName::from_static("x-forwarded-for");
const FORWARDED_PROTO: HeaderName = HeaderName::from_static("x-forwarded-proto");
const FORWARDED_HOST: HeaderName = HeaderName::from_static("x-forwarded-host");
/// Bounds the walk along `X-Forwarded-For`. No real chain of trusted proxies is this long.
const MAX_TRUSTED_HOPS: usize = 64;

/// The client's address: the peer, or the rightmost `X-Forwarded-For` entry, that isn't a trusted proxy.
///
/// Returns `None` if that entry can't be parsed. Falling back to the proxy's address would give the client the proxy's
/// access.
pub fn client(session: &ServerSession, settings: &Settings) -> Option<IpAddr> {
    let mut client = peer(session);
    let lines = session.req_header().headers.get_all(FORWARDED_FOR);
    // Split as bytes, since the entries further left come from the client and may not be UTF-8.
    let hops = lines
        .iter()
        .rev()
        .flat_map(|line| line.as_bytes().rsplit(|byte| *byte == b','));
    let mut hops = hops.map(<[u8]>::trim_ascii);
    for _ in 0..MAX_TRUSTED_HOPS {
        if !is_trusted(client, settings) {
            return Some(client);
        }
        match hops.next() {
            None => return Some(client),
            Some([]) => {}
            Some(hop) => client = address_in(hop)?,
        }
    }
    None
}

/// The address that the connection comes from.
pub fn peer(session: &ServerSession) -> IpAddr {
    match session.client_addr().and_then(|address| address.as_inet()) {
        Some(address) => address.ip().to_canonical(),
        None => Ipv4Addr::UNSPECIFIED.into(),
    }
}

/// The host that the request names.
pub fn host(session: &ServerSession) -> Option<&str> {
    let request = session.req_header();
    let in_target = request.uri.authority().map(|authority| authority.as_str());
    in_target.or_else(|| request.headers.get(header::HOST)?.to_str().ok())
}

/// Whether the user's browser uses HTTPS, and the host that it asked for.
pub fn public_origin<'s>(
    session: &'s ServerSession,
    settings: &Settings,
) -> Option<(bool, &'s str)> {
    let claim = |name: HeaderName| {
        let value = session
            .get_header(name)
            .filter(|_| is_trusted(peer(session), settings))?;
        value.to_str().ok()?.split(',').next().map(str::trim)
    };
    let is_https = claim(FORWARDED_PROTO).map_or(settings.server.tls_cert.is_some(), |scheme| {
        scheme.eq_ignore_ascii_case("https")
    });
    let host = claim(FORWARDED_HOST).or_else(|| host(session))?;
    host.parse::<http::uri::Authority>().ok()?;
    Some((is_https, host))
}

pub fn set_headers(
    session: &ServerSession,
    request: &mut RequestHeader,
    settings: &Settings,
) -> Result<()> {
    if !is_trusted(peer(session), settings) {
        let names = request.headers.keys();
        let claims: Vec<_> = names
            .filter(|name| is_forwarding_header(name.as_str()))
            .cloned()
            .collect();
        for name in &claims {
            request.remove_header(name);
        }
    }
    if settings.gateway.forwarding_headers {
        add_forwarding_headers(session, request, settings)?;
    }
    // HTTP/2 lets a browser split its cookies into many lines, and HTTP/1.1 allows one.
    if session.is_http2() && request.headers.contains_key(header::COOKIE) {
        request.insert_header(header::COOKIE, joined(request, &header::COOKIE, "; ", None))?;
    }
    set_host(session, request, settings)
}

fn add_forwarding_headers(
    session: &ServerSession,
    request: &mut RequestHeader,
    settings: &Settings,
) -> Result<()> {
    let peer = peer(session).to_string();
    let chain = joined(request, &FORWARDED_FOR, ", ", Some(peer.as_bytes()));
    request.insert_header("X-Forwarded-For", chain)?;
    match client(session, settings) {
        Some(client) => request.insert_header("X-Real-IP", client.to_string())?,
        None => _ = request.remove_header("x-real-ip"),
    }
    if !request.headers.contains_key(FORWARDED_PROTO) {
        let has_tls = settings.server.tls_cert.is_some();
        let scheme = HeaderValue::from_static(if has_tls { "https" } else { "http" });
        request.insert_header("X-Forwarded-Proto", scheme)?;
    }
    if !request.headers.contains_key(FORWARDED_HOST)
        && let Some(host) = host(session)
    {
        request.insert_header("X-Forwarded-Host", host)?;
    }
    Ok(())
}

fn set_host(
    session: &ServerSession,
    request: &mut RequestHeader,
    settings: &Settings,
) -> Result<()> {
    if let Some(host) = &settings.gateway.host {
        let target = request.uri.path_and_query().cloned();
        request.set_uri(target.map(Into::into).unwrap_or_default());
        return request.insert_header(header::HOST, host);
    }
    // An HTTP/1.0 client may omit `Host`, but we forward as HTTP/1.1, which requires it.
    if !request.headers.contains_key(header::HOST) && request.uri.authority().is_none() {
        let own_address = session.server_addr().map(ToString::to_string);
        request.insert_header(header::HOST, own_address.unwrap_or_default())?;
    }
    Ok(())
}

fn is_trusted(address: IpAddr, settings: &Settings) -> bool {
    Network::any_contains(&settings.server.trusted_proxies, address)
}

/// Parses one `X-Forwarded-For` entry. Some proxies append a port.
fn address_in(hop: &[u8]) -> Option<IpAddr> {
    let text = std::str::from_utf8(hop).ok()?;
    let address = match text.parse::<IpAddr>() {
        Ok(address) => address,
        Err(_) => text.parse::<SocketAddr>().ok()?.ip(),
    };
    Some(address.to_canonical())
}

/// Whether this is a forwarding header. These can be spoofed, so they are accepted only from a trusted proxy.
fn is_forwarding_header(name: &str) -> bool {
    name.starts_with("x-forwarded-") || name == "x-real-ip" || name == "forwarded"
}

fn joined(
    request: &RequestHeader,
    name: &HeaderName,
    separator: &str,
    last: Option<&[u8]>,
) -> Vec<u8> {
    let lines = request.headers.get_all(name);
    let mut parts: Vec<_> = lines.iter().map(HeaderValue::as_bytes).collect();
    parts.extend(last);
    parts.join(separator.as_bytes())
}

//! Who the client is, and the headers that tell the backend.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use http::{HeaderName, HeaderValue, header};
use pingora::Result;
use pingora::http::RequestHeader;
use pingora_proxy::Session;

use crate::settings::{Network, Settings};

const FORWARDED_FOR: HeaderName = HeaderName::from_static("x-forwarded-for");
const FORWARDED_PROTO: HeaderName = HeaderName::from_static("x-forwarded-proto");

pub struct Forwarding {
    trusted_proxies: Vec<Network>,
    adds_headers: bool,
    host: Option<String>,
    scheme: HeaderValue,
}

impl Forwarding {
    pub fn new(settings: &Settings) -> Self {
        Self {
            trusted_proxies: settings.server.trusted_proxies.clone(),
            adds_headers: settings.gateway.forwarding_headers,
            host: settings.gateway.host.clone(),
            scheme: HeaderValue::from_static(if settings.server.tls_cert.is_some() {
                "https"
            } else {
                "http"
            }),
        }
    }

    fn trusts(&self, address: IpAddr) -> bool {
        Network::any_contains(&self.trusted_proxies, address)
    }

    /// The nearest address in the chain that isn't a trusted proxy's.
    pub fn client(&self, session: &Session) -> IpAddr {
        let mut client = peer(session);
        let lines = session
            .req_header()
            .headers
            .get_all(FORWARDED_FOR)
            .into_iter()
            .rev();
        let mut hops = lines
            .flat_map(|line| line.to_str().unwrap_or_default().rsplit(','))
            .map(str::trim);
        while self.trusts(client)
            && let Some(hop) = hops.next()
            && let Ok(address) = hop
                .parse::<IpAddr>()
                .or_else(|_| hop.parse().map(|socket: SocketAddr| socket.ip()))
        {
            client = address.to_canonical();
        }
        client
    }

    pub fn apply(&self, session: &Session, request: &mut RequestHeader) -> Result<()> {
        let peer = peer(session);
        if !self.trusts(peer) {
            let claims: Vec<_> = request
                .headers
                .keys()
                .filter(|name| is_claim(name.as_str()))
                .cloned()
                .collect();
            claims
                .iter()
                .for_each(|name| _ = request.remove_header(name));
        }
        if self.adds_headers {
            let (client, peer_text) = (self.client(session), peer.to_string());
            let chain = joined(request, &FORWARDED_FOR, ", ", Some(peer_text.as_bytes()));
            request.insert_header("X-Forwarded-For", chain)?;
            request.insert_header(
                "X-Real-IP",
                if client == peer {
                    peer_text
                } else {
                    client.to_string()
                },
            )?;
            if !request.headers.contains_key(FORWARDED_PROTO) {
                request.insert_header("X-Forwarded-Proto", self.scheme.clone())?;
            }
        }
        // HTTP/2 lets a browser split its cookies into many lines, and HTTP/1.1 allows one.
        if session.is_http2() && request.headers.contains_key(header::COOKIE) {
            request.insert_header(header::COOKIE, joined(request, &header::COOKIE, "; ", None))?;
        }
        match &self.host {
            Some(host) => {
                let target = request.uri.path_and_query().cloned();
                request.set_uri(target.map(Into::into).unwrap_or_default());
                request.insert_header(header::HOST, host)
            }
            // An HTTP/1.0 client may have sent none, but it goes on as HTTP/1.1.
            None if !request.headers.contains_key(header::HOST)
                && request.uri.authority().is_none() =>
            {
                request.insert_header(
                    header::HOST,
                    session
                        .server_addr()
                        .map(ToString::to_string)
                        .unwrap_or_default(),
                )
            }
            None => Ok(()),
        }
    }
}

fn peer(session: &Session) -> IpAddr {
    let address = session.client_addr().and_then(|address| address.as_inet());
    address.map_or(Ipv4Addr::UNSPECIFIED.into(), |address| {
        address.ip().to_canonical()
    })
}

/// Whether a header says where a request came from, which only a trusted proxy may.
fn is_claim(name: &str) -> bool {
    name.starts_with("x-forwarded-") || name == "x-real-ip" || name == "forwarded"
}

fn joined(
    request: &RequestHeader,
    name: &HeaderName,
    separator: &str,
    last: Option<&[u8]>,
) -> Vec<u8> {
    let lines: Vec<_> = request
        .headers
        .get_all(name)
        .iter()
        .map(HeaderValue::as_bytes)
        .chain(last)
        .collect();
    lines.join(separator.as_bytes())
}

//! A site's own Pingora proxy, with intentgate's routing plugged in.
//!
//! ```sh
//! cargo run --example own_proxy -- 127.0.0.1:8080 127.0.0.1:37799
//! ```

use std::net::SocketAddr;

use async_trait::async_trait;
use bytes::Bytes;
use intentgate::{Router, Routing};
use pingora::prelude::*;

struct SiteProxy {
    backend: SocketAddr,
    router: Router,
}

#[async_trait]
impl ProxyHttp for SiteProxy {
    type CTX = Routing;

    fn new_ctx(&self) -> Routing {
        Routing::default()
    }

    async fn upstream_peer(
        &self,
        session: &mut Session,
        routing: &mut Routing,
    ) -> Result<Box<HttpPeer>> {
        let mut peer = HttpPeer::new(self.backend, false, String::new());
        self.router.upstream_peer(session, &mut peer, routing);
        Ok(Box::new(peer))
    }

    async fn request_filter(&self, session: &mut Session, routing: &mut Routing) -> Result<bool> {
        self.router.request_filter(session, routing).await?;
        Ok(false)
    }

    async fn upstream_request_filter(
        &self,
        _: &mut Session,
        request: &mut RequestHeader,
        routing: &mut Routing,
    ) -> Result<()> {
        self.router.upstream_request_filter(request, routing)
    }

    async fn request_body_filter(
        &self,
        session: &mut Session,
        chunk: &mut Option<Bytes>,
        end: bool,
        routing: &mut Routing,
    ) -> Result<()> {
        self.router
            .request_body_filter(session, chunk, end, routing)
            .await
    }

    async fn response_filter(
        &self,
        _: &mut Session,
        response: &mut ResponseHeader,
        routing: &mut Routing,
    ) -> Result<()> {
        self.router.response_filter(response, routing)
    }
}

fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<_> = std::env::args().collect();
    let [_, listen, backend] = arguments.as_slice() else {
        return Err("usage: own_proxy LISTEN_ADDRESS BACKEND_ADDRESS".into());
    };
    let mut server = Server::new(None)?;
    server.bootstrap();
    let proxy = SiteProxy {
        backend: backend.parse()?,
        router: Router::start(None)?,
    };
    let mut service = http_proxy_service(&server.configuration, proxy);
    service.add_tcp(listen);
    server.add_service(service);
    server.run_forever()
}

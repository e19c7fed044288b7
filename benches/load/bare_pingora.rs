//! Pingora with nothing of ours in it, on one thread: the most that intentgate could reach.
//!
//! It answers `/preprocess` with a constant, having read the body, and forwards all else.

use std::net::SocketAddr;

use async_trait::async_trait;
use bytes::Bytes;
use pingora::http::ResponseHeader;
use pingora::modules::http::HttpModules;
use pingora::prelude::*;
use pingora::server::configuration::ServerConf;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const REPLY: &[u8] = br#"{"code":200,"data":"DataQuery","errorMsg":null}"#;

struct Bare {
    backend: HttpPeer,
}

#[async_trait]
impl ProxyHttp for Bare {
    type CTX = ();

    fn new_ctx(&self) {}

    fn init_downstream_modules(&self, _: &mut HttpModules) {}

    async fn request_filter(&self, session: &mut Session, _: &mut ()) -> Result<bool> {
        if session.req_header().uri.path() != "/preprocess" {
            return Ok(false);
        }
        while session.read_request_body().await?.is_some() {}
        let mut response = ResponseHeader::build_no_case(200, Some(2))?;
        response.insert_header(http::header::CONTENT_LENGTH, REPLY.len())?;
        session
            .write_response_header(Box::new(response), false)
            .await?;
        session
            .write_response_body(Some(Bytes::from_static(REPLY)), true)
            .await?;
        Ok(true)
    }

    async fn upstream_peer(&self, _: &mut Session, _: &mut ()) -> Result<Box<HttpPeer>> {
        Ok(Box::new(self.backend.clone()))
    }
}

fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<_> = std::env::args().collect();
    let [_, listen, backend] = arguments.as_slice() else {
        return Err("usage: bare_pingora LISTEN_ADDRESS BACKEND_ADDRESS".into());
    };
    let settings = ServerConf {
        work_stealing: false,
        ..ServerConf::default()
    };
    let mut server = Server::new_with_opt_and_conf(None, settings);
    server.bootstrap();
    let backend = HttpPeer::new(backend.parse::<SocketAddr>()?, false, String::new());
    let mut service = http_proxy_service(&server.configuration, Bare { backend });
    service.add_tcp(listen);
    server.add_service(service);
    server.run_forever()
}

//! Tests recovery from a panic while deciding. Only a test build has a question that causes one.

use pingora_proxy::Session;
use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream};

use super::endpoint::Endpoint;
use super::{Router, Routing};
use crate::engine::PANICKING_QUESTION;
use crate::reloading::Service;
use crate::settings::{Flags, Purpose, Sources};

async fn session(question: &str) -> (Session, DuplexStream, String) {
    let body = format!(r#"{{"sentence":{{"query":"{question}"}},"queryType":"Knowledge"}}"#);
    let (mut client, server) = tokio::io::duplex(1 << 16);
    client
        .write_all(
            format!(
                "POST /chat HTTP/1.1\r\nHost: a\r\nContent-Length: {}\r\n\r\n{body}",
                body.len()
            )
            .as_bytes(),
        )
        .await
        .unwrap();
    let mut session = Session::new_h1(Box::new(server));
    assert!(session.read_request().await.unwrap());
    (session, client, body)
}

#[tokio::test]
async fn a_panic_costs_that_decision_alone() {
    let site = tempfile::tempdir().unwrap();
    let settings = site.path().join("intentgate.toml");
    std::fs::write(&settings, "").unwrap();
    let sources = Sources::new(Some(&settings), Flags::default());
    let (service, _reloads) = Service::start(sources, Purpose::Middleware).unwrap();
    let engine = service.engine.clone();
    let runtime = engine.runtime();
    let router = Router::over(engine.clone());
    let endpoint = Endpoint {
        engine: &engine,
        settings: runtime.settings(),
    };
    for (question, kind) in [
        (PANICKING_QUESTION, "Knowledge"),
        ("为什么利润下降了", "AnalysisBreak"),
    ] {
        let (mut inline, _client, body) = session(question).await;
        let (mut routing, mut chunk) = (Routing::default(), None);
        router
            .request_filter(&mut inline, &mut routing)
            .await
            .unwrap();
        router
            .request_body_filter(&inline, &mut chunk, true, &mut routing)
            .await
            .unwrap();
        assert_eq!(chunk.unwrap(), body.replace("Knowledge", kind));

        let (mut by_url, mut client, _) = session(question).await;
        endpoint.answer(&mut by_url).await.unwrap();
        drop(by_url);
        let mut reply = String::new();
        client.read_to_string(&mut reply).await.unwrap();
        assert!(
            reply.ends_with(&format!(
                r#"{{"code":200,"data":"{kind}","errorMsg":null}}"#
            )),
            "{reply}"
        );
    }
    assert!(
        engine
            .metrics
            .encode()
            .unwrap()
            .contains(r#"passed_over_total{reason="panic"} 2"#)
    );
}

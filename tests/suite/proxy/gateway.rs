//! What the backend receives.

use std::io::Write;

use crate::harness::*;

pub fn gateway(settings: &str) -> (Site, Server, Backend) {
    let (site, backend) = (
        Site::with_rule(WHY_RULE).settings(settings),
        Backend::start(),
    );
    let server = site.serve(&["--upstream", &backend.url()]);
    (site, server, backend)
}

#[test]
fn only_the_one_value_changes() {
    let (_site, server, backend) = gateway("");
    for template in [
        r#"{"id":12345678901234567,"n":1.10,"e":1E400,"a":[],"o":{},"queryType":"TYPE","sentence":{"query":"为什么"}}"#,
        "\u{feff}{\r\n\t\"queryType\" :\t\"TYPE\" ,\r\n\t\"sentence\": {\"query\": \"\\u4e3a\\u4EC0\\u4e48\\/\"}\r\n}\r\n",
        r#"{"x":{"queryType":"DataQuery"},"sentence":{"queryType":"DataQuery","query":"为什么 \"queryType\":\"DataQuery\""},"queryType":"TYPE"}"#,
        r#"{"sentence":{"query":"为什么\ud83d"},"\udc00":"\ud83d\u0041","query\u0054ype":"TYPE"}"#,
        r#"{"queryType":"TYPE","sentence":{"query":"😀为什么","tokens":[{"text":"么","type":"METRIC","startIndex":1,"endIndex":-4},{"text":"x","type":"METRIC","startIndex":99999999999999999999}]}}"#,
    ] {
        let reply = server.send(&post(CHAT_PATH, &[], template.replace("TYPE", "DataQuery")));
        assert_eq!(
            backend.last().text(),
            template.replace("TYPE", "AnalysisBreak")
        );
        assert!(reply.header("x-intentgate-decision").is_some());
    }
}

#[test]
fn bodies_of_every_size_and_framing_are_rewritten() {
    let (_site, server, backend) = gateway("");
    let huge_header = format!("X-Big: {}", "h".repeat(300_000));
    let mut connection = server.connect();
    for length in [
        1024,
        65_535,
        65_536,
        65_537,
        131_072,
        131_073,
        900_000,
        1 << 20,
    ] {
        let (body, rewritten) = sized_chat(length);
        let check = |how: &str, reply: Message| {
            assert_eq!(reply.status(), 200, "{length} {how}");
            assert!(
                reply.header("x-intentgate-decision").is_some(),
                "{length} {how}"
            );
            assert!(backend.last().body == rewritten, "{length} {how}");
            assert_eq!(backend.last().header("expect"), None);
        };
        check(
            "with a length",
            connection.exchange(&post(CHAT_PATH, &[], &body)),
        );
        assert_eq!(
            backend.last().header("content-length"),
            Some(rewritten.len().to_string().as_str())
        );
        check("chunked", connection.exchange(&chunked(CHAT_PATH, &body)));
        check(
            "after a huge header",
            connection.exchange(&post(CHAT_PATH, &[&huge_header], &body)),
        );

        for request in [post(CHAT_PATH, &[], &body), chunked(CHAT_PATH, &body)] {
            for piece in request.chunks(request.len() / 23) {
                connection.write(piece);
                std::thread::sleep(std::time::Duration::from_millis(1));
            }
            check("dribbled", connection.read());
        }

        let expecting = head(
            "POST",
            CHAT_PATH,
            &[&format!("Content-Length: {length}"), "Expect: 100-continue"],
        );
        assert_eq!(connection.exchange(&expecting).status(), 100);
        check("after 100 Continue", connection.exchange(&body));
    }
}

#[test]
fn all_else_is_forwarded_unchanged_and_counted_by_reason() {
    let (_site, server, backend) = gateway("");
    let good = chat("为什么", "DataQuery").to_string();
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(good.as_bytes()).unwrap();
    let cases: [(&str, &str, &[&str], Vec<u8>); 10] = [
        ("too_large", CHAT_PATH, &[], sized_chat((1 << 20) + 1).0),
        (
            "compressed",
            CHAT_PATH,
            &["Content-Encoding: gzip"],
            gzip.finish().unwrap(),
        ),
        (
            "signed",
            CHAT_PATH,
            &["Content-MD5: x"],
            good.clone().into(),
        ),
        (
            "not_json",
            CHAT_PATH,
            &[],
            format!("{good}{}", "x".repeat(100_000)).into(),
        ),
        ("too_deep", CHAT_PATH, &[], "[".repeat(10_000).into()),
        (
            "no_question",
            CHAT_PATH,
            &[],
            r#"{"queryType":"DataQuery"}"#.into(),
        ),
        (
            "no_type",
            "/api/session/chat",
            &[],
            r#"{"sentence":{"query":"为什么"}}"#.into(),
        ),
        (
            "several_types",
            CHAT_PATH,
            &[],
            good.replacen('{', r#"{"queryType":"Knowledge","#, 1).into(),
        ),
        (
            "unknown_type",
            CHAT_PATH,
            &[],
            chat("为什么", "Report").to_string().into(),
        ),
        (
            "path",
            "/webroot/decision/save?next=chat",
            &[],
            good.clone().into(),
        ),
    ];
    for (reason, path, headers, body) in cases {
        let reply = server.send(&post(path, headers, &body));
        assert_eq!(
            (reply.status(), reply.header("x-intentgate-decision")),
            (200, None),
            "{reason}"
        );
        assert!(backend.last().body == body, "{reason}");
        assert_eq!(
            backend.last().header("content-length"),
            Some(body.len().to_string().as_str()),
            "{reason}"
        );
        assert_eq!(server.passed_over(reason), 1, "{reason}");
    }
    let (large, _) = sized_chat(3 << 20);
    server.send(&chunked(CHAT_PATH, &large));
    assert!(backend.last().body == large);
    assert_eq!(server.passed_over("too_large"), 2);
}

#[test]
fn the_target_and_the_headers_arrive_as_they_were_sent() {
    let (_site, server, backend) = gateway("");
    let target = "/webroot/a%2Fb/%E4%B8%AD;jsessionid=1?fine_auth_token=a+b";
    server.send(&get(
        target,
        &["Host: bi.example.com:8443", "fine_auth_token: t"],
    ));
    let got = backend.last();
    assert_eq!(
        (
            got.path(),
            got.header("host"),
            got.header("fine_auth_token")
        ),
        (target, Some("bi.example.com:8443"), Some("t"))
    );

    server.send(b"GET /old HTTP/1.0\r\n\r\n");
    assert_eq!(
        backend.last().header("host"),
        Some(server.address.to_string().as_str())
    );
}

#[test]
fn large_bodies_go_uninspected_while_others_fill_the_memory_allowed() {
    let (_site, server, backend) =
        gateway("server.max_body_bytes = 100000\nserver.max_held_bytes = 150000");
    let (large, rewritten) = sized_chat(100_000);
    let mut holder = server.connect();
    assert_eq!(
        holder
            .exchange(&head(
                "POST",
                CHAT_PATH,
                &["Content-Length: 100000", "Expect: 100-continue"]
            ))
            .status(),
        100
    );

    for request in [post(CHAT_PATH, &[], &large), chunked(CHAT_PATH, &large)] {
        server.send(&request);
        assert!(backend.last().body == large);
    }
    assert_eq!(server.passed_over("memory"), 2);
    assert_eq!(server.ask("为什么"), "AnalysisBreak");

    holder.exchange(&large);
    server.send(&post(CHAT_PATH, &[], &large));
    assert!(backend.last().body == rewritten);
}

#[test]
fn observe_mode_decides_and_counts_but_changes_nothing() {
    let (_site, server, backend) = gateway("gateway.observe = true");
    let (body, _) = sized_chat(1000);
    for request in [
        post("/x/chat;jsessionid=secret", &[], &body),
        chunked("/x/chat", &body),
    ] {
        assert!(
            server
                .send(&request)
                .header("x-intentgate-decision")
                .is_some()
        );
        assert_eq!(backend.last().body, body);
    }
    assert_eq!(server.route(&chat("为什么", "Knowledge")), "Knowledge");
    let series = r#"decisions_total{entry="gateway",incoming="DataQuery",final="AnalysisBreak",rule="10-site.rule"}"#;
    assert_eq!(server.metric(series), 2);
    assert_eq!(
        server.status()["chatPaths"],
        serde_json::json!([{"path": "/x/chat", "count": 2}])
    );
}

#[test]
fn the_example_proxy_keeps_a_websocket_whose_backend_answers_at_once() {
    let (site, backend) = (
        Site::with_rule(WHY_RULE),
        Backend::answering(crate::proxy::streaming::echo_after_upgrade),
    );
    let (_process, address) = start_example_proxy(&site, &backend);
    std::thread::scope(|scope| {
        for _ in 0..20 {
            scope.spawn(|| {
                for _ in 0..10 {
                    let mut socket = Connection::to(address);
                    let reply = socket.exchange(&get(
                        "/socket",
                        &["Connection: Upgrade", "Upgrade: websocket"],
                    ));
                    assert_eq!(reply.status(), 101);
                    socket.write("ping");
                    assert_eq!(socket.bytes(4).unwrap(), b"ping");
                }
            });
        }
    });
}

fn start_example_proxy(site: &Site, backend: &Backend) -> (Process, std::net::SocketAddr) {
    let address = vacant_address();
    let example =
        std::path::Path::new(env!("CARGO_BIN_EXE_intentgate")).with_file_name("examples/own_proxy");
    let started = site
        .command(example)
        .args([address.to_string(), backend.address.to_string()])
        .spawn();
    let process = Process(started.expect("a plain `cargo test` builds the example"));
    wait_until("the example listens", || {
        std::net::TcpStream::connect(address).is_ok()
    });
    (process, address)
}

#[test]
fn the_example_proxy_rewrites_with_the_same_middleware() {
    let (site, backend) = (Site::with_rule(WHY_RULE), Backend::start());
    let (_process, address) = start_example_proxy(&site, &backend);
    for length in [1000, 200_000] {
        let (body, rewritten) = sized_chat(length);
        for request in [post(CHAT_PATH, &[], &body), chunked(CHAT_PATH, &body)] {
            assert!(
                Connection::to(address)
                    .exchange(&request)
                    .header("x-intentgate-decision")
                    .is_some()
            );
            assert!(backend.last().body == rewritten);
        }
    }
}

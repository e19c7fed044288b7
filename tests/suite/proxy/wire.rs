//! What Java's clients, Tomcat and old clients expect on the wire.

use std::io::{Read, Write};
use std::time::Duration;

use crate::harness::*;
use crate::proxy::gateway::gateway;

#[test]
fn an_offer_of_http2_or_a_charset_for_an_encoding_is_routed_by_either_way_in() {
    let (_site, server, backend) = gateway("");
    let (body, rewritten) = sized_chat(200);
    let habits: [&[&str]; 4] = [
        &[
            "Connection: Upgrade, HTTP2-Settings",
            "Upgrade: h2c",
            "HTTP2-Settings: AAEAAEAA",
        ],
        &["Content-Encoding: UTF-8"],
        &["Content-Encoding: utf8"],
        &["Content-Encoding: application/json"],
    ];
    for headers in habits {
        server.send(&post(CHAT_PATH, headers, &body));
        assert_eq!(backend.last().body, rewritten, "{headers:?}");
        assert_eq!(backend.last().header("upgrade"), None);
        assert_eq!(
            server.send(&post("/preprocess", headers, &body)).json()["data"],
            "AnalysisBreak"
        );
    }
    for coding in ["gzip", "lz4", "UTF-8, gzip"] {
        assert_eq!(
            server
                .send(&post(
                    "/preprocess",
                    &[&format!("Content-Encoding: {coding}")],
                    &body
                ))
                .status(),
            415
        );
    }
}

#[test]
fn an_http_1_0_client_gets_a_stream_that_ends_with_the_connection() {
    for framing in [
        "Transfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\n\r\n",
        "Connection: close\r\n\r\nhi",
    ] {
        let backend = Backend::answering(move |_, connection| {
            connection.write(format!("HTTP/1.1 200 OK\r\n{framing}"));
            false
        });
        let site = Site::with_rule(WHY_RULE);
        let server = site.serve(&["--upstream", &backend.url()]);
        let mut connection = server.connect();
        connection.write("GET / HTTP/1.0\r\nConnection: keep-alive\r\n\r\n");
        assert_eq!(
            connection.read_head().unwrap().header("transfer-encoding"),
            None
        );
        assert_eq!(
            std::io::read_to_string(connection.0.by_ref()).unwrap(),
            "hi"
        );
    }
}

#[test]
fn a_chunked_body_that_drips_is_let_through_or_else_cut_off_at_the_clients_deadline() {
    let drip = |server: &Server, until: &dyn Fn() -> bool| {
        let mut connection = server.connect();
        connection.write(head("POST", CHAT_PATH, &["Transfer-Encoding: chunked"]));
        wait_until("the body has dripped for long enough", || {
            std::thread::sleep(Duration::from_millis(100));
            connection.0.get_mut().write_all(b"1\r\n \r\n").is_err() || until()
        });
        connection
    };
    let (_site, server, backend) = gateway("");
    let mut connection = drip(&server, &|| server.passed_over("too_slow") == 1);
    assert_eq!(connection.exchange(b"2\r\n{}\r\n0\r\n\r\n").status(), 200);
    assert_eq!(backend.last().text().trim_start(), "{}");

    let (_site, server, _backend) = gateway("server.client_timeout_ms = 1000");
    drip(&server, &|| false);
    assert_eq!(server.passed_over("too_slow"), 0);
}

#[test]
fn redirects_lead_back_to_the_address_that_the_user_knows() {
    let backend = Backend::answering(|request, connection| {
        let to = request
            .header("x-to")
            .unwrap()
            .replace("HOST", request.header("host").unwrap());
        connection.write(format!("HTTP/1.1 302 Found\r\nLocation: {to}\r\nRefresh: 1; url={to}\r\nContent-Length: 0\r\n\r\n"));
        true
    });
    let behind_tls = "server.trusted_proxies = '127.0.0.1'";
    let internal = "gateway.host = 'finebi.internal:8080'";
    for (settings, to, expected) in [
        (
            behind_tls,
            "http://HOST/a?b=c#d",
            "https://bi.example.com/a?b=c#d",
        ),
        (internal, "http://HOST/a", "http://bi.example.com/a"),
        (
            "",
            &format!("{}?a", backend.url()),
            "http://bi.example.com?a",
        ),
        ("", "https://HOST/a", "https://bi.example.com/a"),
        (
            behind_tls,
            "http://sso.example.com/?back=http://HOST/",
            "http://sso.example.com/?back=http://bi.example.com/",
        ),
        (
            behind_tls,
            "http://HOST:48888/a",
            "http://bi.example.com:48888/a",
        ),
        (behind_tls, "/a", "/a"),
        (
            &format!("{internal}\ngateway.rewrite_redirects = false"),
            "http://HOST/a",
            "http://finebi.internal:8080/a",
        ),
    ] {
        let site = Site::with_rule(WHY_RULE).settings(settings);
        let request = get(
            "/",
            &[
                "Host: bi.example.com",
                "X-Forwarded-Proto: https",
                &format!("X-To: {to}"),
            ],
        );
        let reply = site.serve(&["--upstream", &backend.url()]).send(&request);
        assert_eq!(reply.header("location"), Some(expected), "{settings}");
        assert_eq!(
            reply.header("refresh"),
            Some(format!("1; url={expected}").as_str())
        );
        assert_eq!(
            backend.last().header("x-forwarded-host"),
            Some("bi.example.com")
        );
    }
}

#[test]
fn the_limit_on_open_files_is_raised_and_reaching_it_is_named_and_spares_the_probes() {
    let backend = Backend::answering(crate::proxy::streaming::echo_after_upgrade);
    let site = Site::with_rule("DataQuery");
    let script = "ulimit -Sn 64; ulimit -Hn 300; exec \"$0\" --upstream $1";
    let server = Server::start(site.command("sh").args([
        "-c",
        script,
        env!("CARGO_BIN_EXE_intentgate"),
        &backend.url(),
    ]));
    let mut sockets = Vec::new();
    for _ in 0..200 {
        let mut socket = server.connect();
        _ = socket
            .0
            .get_mut()
            .write_all(&get("/", &["Connection: Upgrade", "Upgrade: websocket"]));
        if socket
            .read_head()
            .is_some_and(|reply| reply.status() == 101)
        {
            sockets.push(socket);
        }
    }
    assert!((80..150).contains(&sockets.len()), "{}", sockets.len());
    assert_eq!(server.send_admin(&get("/healthz", &[])).status(), 200);
    wait_until("that is said", || {
        server
            .alert("open_files")
            .is_some_and(|message| message.contains("300"))
    });
    site.write("rules/10-site.rule", "Knowledge");
    wait_until("the edit is live", || {
        server.metric("reloads_total{result=\"accepted\"}") == 1
    });
    assert_eq!(server.metric("upstream_errors_total"), 0);

    sockets.clear();
    let is_served = || {
        let mut connection = server.connect();
        _ = connection.0.get_mut().write_all(&get("/preprocess", &[]));
        connection.read_head().is_some()
    };
    wait_until("there is room again", is_served);
}

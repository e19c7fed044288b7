//! Choosing a backend, and its failing.

use std::sync::atomic::Ordering::SeqCst;

use crate::harness::*;

const CLUSTER: &str = "server.trusted_proxies = '127.0.0.0/8'\ngateway.health_interval_ms = 30";

/// The backend that each of 40 clients reaches.
fn spread(server: &Server) -> Vec<String> {
    (0..40)
        .map(|client| {
            server
                .send(&post(
                    CHAT_PATH,
                    &[&format!("X-Forwarded-For: 192.0.2.{client}")],
                    sized_chat(70_000).0,
                ))
                .text()
        })
        .collect()
}

#[test]
fn a_post_that_the_backend_read_before_dying_is_never_sent_again() {
    let dying = || {
        Backend::answering(|request, connection| {
            (request.path() == "/warm")
                .then(|| connection.respond(200, ""))
                .is_some()
        })
    };
    let (site, backends) = (Site::with_rule(WHY_RULE), [dying(), dying()]);
    let server = site.serve(&[
        "--upstream",
        &backends[0].url(),
        "--upstream",
        &backends[1].url(),
    ]);
    // Pingora retries only on a connection that it has reused.
    let mut connection = server.connect();
    connection.exchange(&get("/warm", &[]));
    assert_eq!(
        connection
            .exchange(&post(CHAT_PATH, &[], sized_chat(1000).0))
            .status(),
        502
    );
    assert_eq!(
        backends
            .iter()
            .flat_map(Backend::received)
            .filter(|request| request.path() == CHAT_PATH)
            .count(),
        1
    );
}

#[test]
fn a_backend_that_is_down_gives_502_until_it_is_up_and_the_log_keeps_no_secrets() {
    let (site, address) = (Site::with_rule(WHY_RULE), vacant_address());
    let server = site.serve(&["--upstream", &format!("http://{address}")]);
    let request = post(
        "/chat?fine_auth_token=hunter2",
        &["Cookie: s=hunter2"],
        sized_chat(1000).0,
    );
    assert_eq!(server.send(&request).status(), 502);
    assert_eq!(server.ask("为什么"), "AnalysisBreak");
    server.wait_for_log(&["can't connect", &address.to_string()]);
    assert!(!server.log().contains("hunter2"));

    let _backend = Backend::at(address, Connection::over);
    assert_eq!(server.send(&request).status(), 200);
}

#[test]
fn clients_stick_to_a_backend_leave_it_while_unhealthy_and_return() {
    let (site, [one, two]) = (
        Site::with_rule(WHY_RULE).settings(CLUSTER),
        [Backend::start(), Backend::start()],
    );
    let server = site.serve(&["--upstream", &one.url(), "--upstream", &two.url()]);
    let at_first = spread(&server);
    assert!(
        at_first.contains(&one.address.to_string()) && at_first.contains(&two.address.to_string())
    );
    assert_eq!(spread(&server), at_first);

    one.healthy.store(false, SeqCst);
    wait_until("one is unhealthy", || {
        server.metric("upstream_healthy") == 1
    });
    assert_eq!(spread(&server), vec![two.address.to_string(); 40]);

    two.healthy.store(false, SeqCst);
    wait_until("both are unhealthy", || {
        server.metric("upstream_healthy") == 0
    });
    assert_eq!(
        spread(&server),
        at_first,
        "with none healthy, all are tried"
    );
}

#[test]
fn a_refused_connection_fails_over_with_the_rewritten_body() {
    let site = Site::with_rule(WHY_RULE)
        .settings("server.trusted_proxies = '127.0.0.1'\ngateway.health_interval_ms = 600000");
    let backend = Backend::start();
    let server = site.serve(&[
        "--upstream",
        &format!("http://{}", vacant_address()),
        "--upstream",
        &backend.url(),
    ]);
    assert_eq!(spread(&server), vec![backend.address.to_string(); 40]);
    assert!(server.metric("upstream_errors_total{stage=\"connect\"}") > 0);
    assert_eq!(backend.received().len(), 40);
    assert!(
        backend
            .received()
            .iter()
            .all(|request| request.body == sized_chat(70_000).1)
    );
}

#[test]
fn a_name_that_does_not_resolve_is_no_crash() {
    // A label of 64 letters fails in the resolver itself, with no query sent anywhere.
    let unresolvable = format!("http://{}.invalid", "a".repeat(64));
    let (site, backend) = (Site::with_rule(WHY_RULE), Backend::start());
    assert_eq!(
        site.serve(&["--upstream", &unresolvable])
            .send(&get("/", &[]))
            .status(),
        502
    );

    let server = site.serve(&[
        "--upstream",
        &unresolvable,
        "--upstream",
        &format!("http://localhost:{}", backend.address.port()),
    ]);
    wait_until("the other name resolves", || {
        server.send(&get("/", &[])).status() == 200
    });
    assert_has(
        &server.status()["upstreams"].to_string(),
        &[r#".invalid","address":null,"healthy":false"#],
    );
}

#[test]
fn forwarding_headers_are_believed_only_from_trusted_proxies() {
    let claims = [
        "X-Forwarded-For: 198.51.100.1, 192.0.2.7, 10.0.0.2",
        "X-Forwarded-Proto: https",
        "X-Forwarded-Host: a",
        "X-Real-IP: 1.1.1.1",
    ];
    for (settings, expected) in [
        (
            "",
            [
                Some("127.0.0.1"),
                Some("127.0.0.1"),
                Some("http"),
                Some("localhost"),
                Some("localhost"),
            ],
        ),
        (
            "server.trusted_proxies = ['127.0.0.1', '10.0.0.0/8']",
            [
                Some("198.51.100.1, 192.0.2.7, 10.0.0.2, 127.0.0.1"),
                Some("192.0.2.7"),
                Some("https"),
                Some("a"),
                Some("localhost"),
            ],
        ),
        (
            "gateway.forwarding_headers = false\ngateway.host = 'inner:81'",
            [None, None, None, None, Some("inner:81")],
        ),
    ] {
        let (_site, server, backend) = crate::proxy::gateway::gateway(settings);
        server.send(&get("/p?q=1", &claims));
        let got = backend.last();
        assert_eq!(
            [
                "x-forwarded-for",
                "x-real-ip",
                "x-forwarded-proto",
                "x-forwarded-host",
                "host"
            ]
            .map(|name| got.header(name)),
            expected
        );
        assert_eq!(got.path(), "/p?q=1");
    }
}

#[test]
fn a_name_whose_lookup_hangs_holds_up_no_other() {
    let backend = Backend::start();
    let site = Site::with_rule(WHY_RULE);
    // The resolver reads this file only for a name without a dot that isn't in the hosts file.
    assert!(
        site.command("mkfifo")
            .arg("aliases")
            .status()
            .unwrap()
            .success()
    );
    let site = site.env("HOSTALIASES", "aliases");
    let server = site.serve(&[
        "--upstream",
        "http://hangs:1",
        "--upstream",
        &format!("http://localhost:{}", backend.address.port()),
    ]);
    wait_until("the other one serves", || {
        server.send(&get("/", &[])).status() == 200
    });
    assert_has(
        &server.status()["upstreams"].to_string(),
        &["still being looked up"],
    );
}

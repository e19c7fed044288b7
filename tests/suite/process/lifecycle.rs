//! Starting, stopping and coming back.

use std::sync::{Arc, Barrier};

use crate::harness::*;

/// A drain timeout that no test waits out.
const LONG_DRAIN: &str = "server.drain_timeout_ms = 600000";

#[test]
fn a_taken_port_broken_rules_or_a_bad_setting_stops_the_start() {
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string();
    for flag in ["--listen", "--admin-listen"] {
        assert_has(
            &Site::with_rule(WHY_RULE).failure(&[flag, &address]),
            &[&address, "in use"],
        );
    }
    assert_has(
        &Site::with_rule("@if (").failure(&["serve"]),
        &["10-site.rule:1"],
    );
    assert_has(
        &Site::empty().failure(&["--rules", "nowhere"]),
        &["nowhere", "No such file"],
    );
    for (settings, cause) in [
        (
            "[server]\nlisen = 'x'",
            "intentgate.toml:3:1: at `lisen`: unknown field",
        ),
        ("[gatway]", "gatway"),
        ("rules.modes = ['Knowlege']", "Knowlege"),
        ("gateway.upstreams = 'bi:8080'", "starts with http://"),
        (
            "gateway.upstreams = 'http://bi:8080/webroot'",
            "write only http://bi:8080",
        ),
        ("preprocess.allow = '10.0.0.0/33'", "10.0.0.0/33"),
        (
            "preprocess.cors_origins = 'https://bi.example.com/'",
            "not an origin",
        ),
        ("llm.url = 'http://127.0.0.1:1/v1'", "llm.model"),
        ("llm.timeout_ms = 0", "at least 1"),
        ("server.listen = “127.0.0.1:1”", "Chinese punctuation"),
        ("[headers]\n'user.name' = 'X-Name'", "user.name"),
    ] {
        assert_has(
            &Site::with_rule(WHY_RULE).settings(settings).failure(&[]),
            &[cause],
        );
    }
    assert_has(
        &Site::empty()
            .env("INTENTGATE_SERVER__LISEN", "x")
            .failure(&[]),
        &["INTENTGATE_SERVER__LISEN", "did you mean `listen`"],
    );
}

#[test]
fn flags_beat_the_environment_which_beats_the_file() {
    let site = Site::with_rule("Knowledge")
        .settings("preprocess.path = '/file'\ngateway.observe = true")
        .env("INTENTGATE_PREPROCESS__PATH", "/preprocess")
        .env("INTENTGATE_GATEWAY__OBSERVE", "false")
        .env("INTENTGATE_RULES__DIR", "second, rules")
        .env("INTENTGATE_PORT", "tcp://10.0.0.1:8700");
    site.write("second/1.rule", "AnalysisBreak");
    assert_eq!(site.serve(&[]).ask("q"), "AnalysisBreak");
    assert_eq!(
        site.serve(&["--rules", "rules", "--threads", "1"]).ask("q"),
        "Knowledge"
    );
}

#[test]
fn each_stop_signal_finishes_what_is_in_flight_and_then_exits() {
    for signal in ["TERM", "INT", "QUIT"] {
        let release = Arc::new(Barrier::new(2));
        let barrier = release.clone();
        let backend = Backend::answering(move |_, connection| {
            barrier.wait();
            connection.respond(200, "done");
            true
        });
        let site = Site::with_rule(WHY_RULE).settings(LONG_DRAIN);
        let mut server = site.serve(&["--upstream", &backend.url()]);
        let (mut busy, _idle) = (server.connect(), server.connect());
        busy.write(post(CHAT_PATH, &[], sized_chat(1000).0));
        wait_until("the backend has the request", || {
            backend.received().len() == 1
        });

        server.process.signal(signal);
        wait_until("it is not ready", || {
            server.send_admin(&get("/readyz", &[])).status() == 503
        });
        wait_until("it takes no new connections", || {
            std::net::TcpStream::connect(server.address).is_err()
        });
        assert_eq!(server.send_admin(&get("/healthz", &[])).status(), 200);
        release.wait();
        assert_eq!(busy.read().text(), "done");
        server.wait_for_clean_exit();
    }
}

#[test]
fn an_open_websocket_does_not_hold_up_a_stop() {
    let site = Site::with_rule(WHY_RULE).settings(LONG_DRAIN);
    let (mut server, mut socket) = crate::proxy::streaming::open_websocket(&site);
    server.stop();
    socket.wait_for_close();
}

#[test]
fn a_request_that_never_ends_is_cut_off_at_the_drain_timeout() {
    let (_site, mut server, _backend) = crate::proxy::gateway::gateway(
        "server.drain_timeout_ms = 200\nserver.client_timeout_ms = 600000",
    );
    let mut stuck = server.connect();
    stuck.write(head("POST", "/upload", &["Content-Length: 10"]));
    wait_until("the request is in flight", || {
        server.metric("requests_in_flight") == 1
    });
    server.stop();
    server.wait_for_log(&["server.drain_timeout_ms has passed"]);
}

#[test]
fn a_typo_and_then_a_crash_come_back_with_the_last_good_rules() {
    let site = Site::with_rule("AnalysisBreak").settings("state.dir = '../state'");
    let server = site.serve(&[]);
    site.write("rules/lists/all.txt", "q\n");
    site.write(
        "rules/10-site.rule",
        "@if (contains(question, list.all)) Knowledge @endif",
    );
    server.wait_for_answer("q", "Knowledge");
    let good = server.status()["revision"].clone();
    site.write("rules/10-site.rule", "Knowlege");
    server.wait_for_refusal("IG210");
    drop(server);

    let server = site.serve(&[]);
    assert_eq!(
        (server.ask("q").as_str(), &server.status()["revision"]),
        ("Knowledge", &good)
    );
    assert_eq!(server.status()["source"], "state");
    server.wait_for_log(&["the last good rules in the store serve", "IG210"]);

    site.write("rules/10-site.rule", "AnalysisBreak");
    server.wait_for_answer("q", "AnalysisBreak");
    assert_eq!(
        (
            server.status()["error"].as_str(),
            server.status()["source"].as_str()
        ),
        (None, Some("files"))
    );
}

#[test]
fn the_log_is_quiet_when_all_is_well_and_text_in_it_forges_no_line() {
    for format in ["text", "json"] {
        let (site, server, _backend) =
            crate::proxy::gateway::gateway(&format!("log.format = '{format}'"));
        let at_start = server.log();
        server.send(&post(CHAT_PATH, &[], sized_chat(1000).0));
        server.send(&post("/preprocess", &[], "not JSON"));
        server.connect().write("GET / HT");
        assert_eq!(server.log(), at_start);

        site.write(
            "rules/tests/t.jsonl",
            r#"{"query": "x\nFORGED\u001b[2J", "expected": "Knowledge"}"#,
        );
        server.wait_for_refusal("IG405");
        let log = server.log();
        assert!(
            log.contains("FORGED")
                && !log.contains('\u{1b}')
                && !log.lines().any(|line| line.trim().starts_with("FORGED"))
        );
        assert_eq!(
            log.lines()
                .all(|line| serde_json::from_str::<serde_json::Value>(line).is_ok()),
            format == "json"
        );
    }
}

//! Edits to the settings of a server that is running.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use serde_json::json;

use crate::harness::*;

fn question() -> String {
    chat("为什么", "DataQuery").to_string()
}

#[test]
fn a_new_upstream_gets_new_requests_while_an_open_stream_and_websocket_go_on() {
    let site = Site::with_rule(WHY_RULE);
    let old = Backend::answering(|request, connection| {
        if request.path() == "/socket" {
            connection.write("HTTP/1.1 101 X\r\nConnection: upgrade\r\nUpgrade: websocket\r\n\r\n");
            let ping = connection.bytes(4).unwrap();
            connection.write(ping);
            return false;
        }
        connection.respond(200, "old");
        true
    });
    let new = Backend::start();
    site.save_settings(&format!("gateway.upstreams = '{}'", old.url()));
    let server = site.serve(&[]);
    let mut kept_alive = server.connect();
    assert_eq!(kept_alive.exchange(&get("/", &[])).text(), "old");
    let mut socket = server.connect();
    socket.write(get(
        "/socket",
        &["Connection: upgrade", "Upgrade: websocket"],
    ));
    assert_eq!(socket.read_head().unwrap().status(), 101);
    let mut upload = server.connect();
    upload.write(head("POST", "/upload", &["Content-Length: 2"]));
    wait_until("the upload has begun", || {
        server.metric("passed_over_total") == 3
    });

    server.reload_settings(&site, &format!("gateway.upstreams = '{}'", new.url()));
    assert_eq!(
        kept_alive.exchange(&get("/", &[])).text(),
        new.address.to_string()
    );
    assert_eq!(upload.exchange(b"ab").text(), "old");
    socket.write("ping");
    assert_eq!(socket.bytes(4).unwrap(), b"ping");
    assert_eq!(server.status()["upstreams"][0]["upstream"], new.url());
    assert_eq!(server.metric("upstream_healthy"), 1);
}

#[test]
fn observe_mode_modes_and_the_allow_list_change_live() {
    let site = Site::with_rule(WHY_RULE);
    let server = site.serve(&[]);
    for (settings, reply) in [
        ("gateway.observe = true", json!([200, "DataQuery"])),
        ("gateway.observe = false", json!([200, "AnalysisBreak"])),
        ("rules.modes = ['DataQuery']", json!([200, "DataQuery"])),
        ("preprocess.allow = '192.0.2.0/24'", json!([403, null])),
        ("server.max_body_bytes = 10", json!([413, null])),
    ] {
        server.force_settings(&site, settings);
        let got = server.send(&post("/preprocess", &[], question())).json();
        assert_eq!(json!([got["code"], got["data"]]), reply, "{settings}");
    }
}

#[test]
fn a_body_that_began_in_observe_mode_keeps_the_length_that_went_ahead_of_it() {
    let (site, server, backend) = crate::proxy::gateway::gateway("gateway.observe = true");
    let (body, _) = sized_chat(100_000);
    let huge_header = format!("X-Big: {}", "h".repeat(100_000));
    let request = post(CHAT_PATH, &[&huge_header], &body);
    let (start, end) = request.split_at(request.len() - 10);
    let mut connection = server.connect();
    connection.write(start);
    wait_until("it is in flight", || {
        server.metric("requests_in_flight") == 1
    });

    server.reload_settings(&site, "gateway.observe = false");
    assert_eq!(connection.exchange(end).status(), 200);
    assert!(backend.last().body == body);
}

#[test]
fn conversations_outlive_reloads_and_a_move_to_redis() {
    let site = Site::with_rule("@if (question = k) Knowledge @endif {current_result0}");
    let server = site.serve(&[]);
    server.route(&turn("s", "k"));
    server.reload_settings(
        &site,
        "history.max_conversations = 5\nhistory.ttl_ms = 999000",
    );
    assert_eq!(server.route(&turn("s", "more")), "Knowledge");

    let address = vacant_address();
    let Some(_redis) = crate::engine::conversations::start_redis(address) else {
        return;
    };
    site.write("conf/redis-url", format!("redis://{address}\n"));
    let in_redis = "history.redis_url_file = 'redis-url'\nhistory.redis_timeout_ms = 10000";
    server.reload_settings(&site, in_redis);
    wait_until("Redis is in use", || {
        server.route(&turn("other", "q"));
        server.metric("redis_calls_total{outcome=\"ok\"}") > 0
    });
    assert_eq!(server.route(&turn("s", "still more")), "Knowledge");
}

#[test]
fn secrets_rotate_through_their_files() {
    let llm = Backend::answering(|_, connection| {
        connection.respond(200, r#"{"choices":[{"message":{"content":"Knowledge"}}]}"#);
        true
    });
    let site = Site::with_rule("{llm.type}").settings(&format!(
        "admin.token_file = 'token'\npreprocess.path_file = 'path'\n\
         [llm]\nurl = '{}'\nmodel = 'm'\napi_key_file = 'key'\ntimeout_ms = 30000",
        llm.url()
    ));
    site.write("rules/llm.prompt", "{question}");
    let save = |secret: &str| {
        site.write("conf/token", format!("{secret}\n"));
        site.write("conf/path", format!("/{secret}"));
        site.write("conf/key", format!("\u{feff}{secret}\r\n"));
    };
    save("s3cret-one");
    let server = site.serve(&[]);
    let status_with = |secret: &str| {
        let header = format!("Authorization: Bearer {secret}");
        server.send_admin(&get("/status", &[&header]))
    };
    let ask_at = |secret: &str| {
        server
            .send(&post(&format!("/{secret}"), &[], question()))
            .status()
    };
    assert_eq!(ask_at("s3cret-one"), 200);
    assert_eq!(
        llm.last().header("authorization"),
        Some("Bearer s3cret-one")
    );

    save("s3cret-two");
    wait_until("the new secrets hold", || {
        status_with("s3cret-two").status() == 200
            && ask_at("s3cret-two") == 200
            && llm.last().header("authorization") == Some("Bearer s3cret-two")
    });
    assert_eq!(status_with("s3cret-one").status(), 401);
    assert_eq!(ask_at("s3cret-one"), 404);

    site.write("conf/token", "");
    wait_until("the empty token is refused", || {
        !status_with("s3cret-two").json()["settings"]["error"].is_null()
    });
    assert_eq!(status_with("").status(), 401);
    assert!(!(status_with("s3cret-two").text() + &server.log()).contains("s3cret"));
}

#[test]
fn both_logs_follow_the_settings() {
    let site = Site::with_rule(WHY_RULE).settings("log.decisions = '../first'");
    let mut server = site.serve(&[]);
    server.ask("one");
    server.reload_settings(&site, "log.decisions = '../second'\nlog.format = 'json'");
    server.ask("two");
    server.wait_for_log(&[r#""message":"settings loaded""#]);

    server.force_settings(&site, "log.level = 'error'");
    let at_error_level = server.log();
    site.write("rules/10-site.rule", "Knowledge");
    server.wait_for_answer("q", "Knowledge");
    server.stop();
    assert_eq!(server.log(), at_error_level);
    for (dir, question) in [("first", "one"), ("second", "two")] {
        let lines = std::fs::read_to_string(&site.list(dir)[0]).unwrap();
        assert_eq!(lines.lines().count(), 1);
        assert_has(&lines, &[question]);
    }
}

#[test]
fn bad_settings_are_refused_whole_and_named_in_the_status_a_metric_and_the_log() {
    let site = Site::with_rule("@if (author.name = a or question = 为什么) AnalysisBreak @endif");
    let headers = "[headers]\n'author.name' = 'X-Name'";
    site.save_settings(headers);
    let server = site.serve(&[]);
    let assert_refused = |cause: &str| {
        wait_until(cause, || {
            server
                .alert("settings_refused")
                .is_some_and(|text| text.contains(cause))
        });
        assert_has(
            server.status()["settings"]["error"].as_str().unwrap(),
            &[cause],
        );
        server.wait_for_log(&[cause]);
        assert_eq!(server.metric("alert{kind=\"settings_refused\"}"), 1);
        assert_eq!(
            server.ask("为什么"),
            "AnalysisBreak",
            "observe mode took effect"
        );
    };
    for (bad, cause) in [
        ("gateway.upstreems = 'x'", "upstreems"),
        ("gateway.ca_file = 'missing.pem'", "missing.pem"),
        (
            "admin.listen = '0.0.0.0:0'\nadmin.token_env = 'UNSET'",
            "UNSET",
        ),
    ] {
        site.save_settings(&format!("gateway.observe = true\n{bad}\n{headers}"));
        assert_refused(cause);
    }
    site.write("conf/intentgate.toml", "");
    assert_refused("is empty");
    std::fs::remove_file(site.path("conf/intentgate.toml")).unwrap();
    assert_refused("No such file");
    site.save_settings("gateway.observe = true");
    assert_refused("IG206");

    // Mending the rule is all that those settings needed.
    site.write("rules/10-site.rule", WHY_RULE);
    wait_until("they take effect", || server.status()["observe"] == true);
    wait_until("the alert clears", || {
        server.status()["alerts"] == json!([])
    });
    assert_eq!(server.metric("alert"), 0);
}

#[test]
fn other_rules_directories_take_over_once_they_load_and_are_then_watched() {
    let site = Site::with_rule("Knowledge");
    let server = site.serve(&[]);
    site.write("conf/intentgate.toml", "rules.dir = '../other'");
    assert_has(&server.wait_for_refusal("IG301"), &["other"]);
    assert_eq!(server.ask("q"), "Knowledge");
    for kind in ["AnalysisBreak", "DataQuery"] {
        site.write("other/1.rule", kind);
        server.wait_for_answer("q", kind);
    }
    assert_eq!(site.changes().as_array().unwrap().len(), 3);
}

#[test]
fn a_mode_can_be_switched_off_while_a_rule_on_disk_is_broken() {
    let site = Site::with_rule("Knowledge");
    let server = site.serve(&[]);
    site.write("rules/10-site.rule", "Knowlege");
    server.wait_for_refusal("IG210");
    server.reload_settings(&site, "rules.modes = 'DataQuery'");
    assert_eq!(server.ask("q"), "DataQuery");
    server.wait_for_refusal("IG210");
}

#[test]
fn what_takes_a_restart_is_reported_as_pending_and_the_rest_applies() {
    let site = Site::with_rule(WHY_RULE);
    let server = site.serve(&[]);
    server.reload_settings(&site, "server.threads = 3\ngateway.observe = true");
    assert_eq!(
        server.status()["settings"]["pendingRestart"],
        json!(["server.threads"])
    );
    assert_has(
        &server.alert("restart_pending").unwrap(),
        &["server.threads"],
    );
    server.wait_for_log(&["only at a restart: server.threads"]);
    assert_eq!(server.ask("为什么"), "DataQuery");

    server.reload_settings(&site, "gateway.observe = true");
    assert_eq!(server.alert("restart_pending"), None);
}

#[test]
fn sighup_loads_both_again_even_though_nothing_has_changed() {
    let site = Site::with_rule(WHY_RULE);
    let server = site.serve(&[]);
    server.process.signal("HUP");
    wait_until("both are loaded", || {
        server.metric("reloads_total") == 1 && server.metric("settings_reloads_total") == 1
    });
}

#[test]
fn under_load_reloads_lose_no_request_and_no_conversation() {
    let backends = [Backend::start(), Backend::start()];
    let site = Site::with_rule("@if (question = k) Knowledge @endif {current_result0}");
    let settings = |edit: usize| {
        let upstream = backends[edit % 2].url();
        format!(
            "gateway.upstreams = '{upstream}'\nhistory.max_conversations = {}",
            10 + edit
        )
    };
    site.save_settings(&settings(0));
    let server = site.serve(&[]);
    server.route(&turn("s", "k"));
    let is_done = AtomicBool::new(false);
    let sent = std::thread::scope(|scope| {
        let client = scope.spawn(|| {
            let mut connection = server.connect();
            let mut sent = 0;
            while !is_done.load(SeqCst) && sent < 200_000 {
                sent += 1;
                let request = post(CHAT_PATH, &[], turn("s", &sent.to_string()).to_string());
                assert_eq!(connection.exchange(&request).status(), 200);
            }
            sent
        });
        for edit in 1..6 {
            server.reload_settings(&site, &settings(edit));
        }
        is_done.store(true, SeqCst);
        client.join().unwrap()
    });
    let received = backends.map(|backend| backend.received()).concat();
    assert_eq!(received.len(), sent);
    assert!(
        received
            .iter()
            .all(|request| request.json()["queryType"] == "Knowledge")
    );
}

#[test]
fn check_fails_where_serve_does_and_both_only_warn_of_an_unwritable_decision_log() {
    for (settings, cause) in [
        (
            "server.tls_cert = 'no.pem'\nserver.tls_key = 'no.key'",
            "no.pem",
        ),
        ("gateway.ca_file = 'no.pem'", "no.pem"),
        ("admin.token_file = 'no-token'", "no-token"),
        ("admin.token_env = 'A'\nadmin.token_file = 'b'", "not both"),
        (
            "[llm]\nurl = 'http://127.0.0.1:1'\nmodel = 'm'\napi_key_env = 'UNSET'",
            "UNSET",
        ),
    ] {
        let site = Site::with_rule(WHY_RULE).settings(settings);
        assert_has(&site.failure(&["check"]), &["IG501", cause]);
        assert_has(&site.failure(&["serve"]), &[cause]);
    }
    for (variable, address, cause) in [
        ("INTENTGATE_ADMIN__LISTEN", "192.0.2.1:0", "admin.listen"),
        (
            "INTENTGATE_SERVER__LISTEN",
            "192.0.2.1:0",
            "can't listen on 192.0.2.1",
        ),
    ] {
        let site = Site::with_rule(WHY_RULE).env(variable, address);
        assert_has(&site.failure(&["check"]), &[cause]);
        assert_has(&site.failure(&["serve"]), &[cause]);
    }

    let site = Site::with_rule(WHY_RULE).settings("log.decisions = '../file/log'");
    assert_eq!(site.json(&["check"])["warnings"], 0);
    assert!(!site.path("file").exists(), "check made the directory");
    site.write("file", "");
    assert_eq!(site.json(&["check"])["diagnostics"][0]["code"], "IG502");
    let server = site.serve(&[]);
    assert_eq!(server.ask("为什么"), "AnalysisBreak");
    wait_until("the log is named", || {
        server.alert("decision_log").is_some()
    });
}

#[test]
fn a_file_that_is_cut_short_drops_nothing_until_sighup() {
    let backend = Backend::start();
    let site = Site::with_rule(WHY_RULE);
    let lines = [
        "server.threads = 1".to_owned(),
        "rules.dir = '../rules'".to_owned(),
        format!("gateway.upstreams = '{}'", backend.url()),
        "store.keep_days = 365".to_owned(),
        "gateway.observe = true".to_owned(),
    ];
    site.write("conf/intentgate.toml", lines.join("\n"));
    let server = site.serve(&[]);
    for (kept, dropped) in [
        (4, "gateway.observe"),
        (3, "store.keep_days"),
        (2, "gateway.upstreams"),
        (1, "rules.dir"),
    ] {
        site.write("conf/intentgate.toml", lines[..kept].join("\n"));
        wait_until(dropped, || {
            server
                .alert("settings_refused")
                .is_some_and(|why| why.contains(dropped))
        });
        assert_eq!(server.send(&post(CHAT_PATH, &[], question())).status(), 200);
        assert_eq!(
            [&server.status()["observe"], &server.status()["rulesDirs"]],
            [&json!(true), &json!(["rules"])]
        );
    }
    server.process.signal("HUP");
    wait_until("they take effect", || {
        server.alert("settings_refused").is_none()
    });
    assert_eq!(server.send(&post(CHAT_PATH, &[], question())).status(), 404);
}

#[test]
fn observing_stops_enforcing_at_once_even_if_the_rollout_has_left_the_file() {
    let site = Site::with_rule(WHY_RULE).settings("rollout.percent = 100");
    let server = site.serve(&[]);
    let before = site.read("conf/intentgate.toml");
    let without_rollout = before.replace("rollout.percent = 100", "");
    site.write("conf/intentgate.toml", &without_rollout);
    assert_has(
        &server.wait_for_alert("settings_refused"),
        &["rollout.percent"],
    );
    assert_eq!(server.ask("为什么"), "AnalysisBreak");

    let observing = format!("gateway.observe = true\n{without_rollout}");
    site.write("conf/intentgate.toml", observing);
    wait_until("it observes", || server.status()["observe"] == true);
    assert_eq!(server.ask("为什么下降"), "DataQuery");
}

#[test]
fn new_upstreams_take_over_only_once_one_is_healthy() {
    let old = Backend::start();
    let site = Site::with_rule(WHY_RULE).settings(&format!("gateway.upstreams = '{}'", old.url()));
    let server = site.serve(&[]);
    let address = vacant_address();
    site.save_settings(&format!("gateway.upstreams = 'http://{address}'"));
    assert_has(
        &server.wait_for_alert("settings_refused"),
        &["healthy", &address.to_string()],
    );
    assert_eq!(server.send(&post(CHAT_PATH, &[], question())).status(), 200);

    let new = Backend::at(address, Connection::over);
    wait_until("it takes over", || {
        server.alert("settings_refused").is_none()
    });
    server.send(&post("/second", &[], question()));
    assert!(
        new.received()
            .iter()
            .any(|request| request.body == question().as_bytes())
    );
}

#[test]
fn a_typo_that_shuts_out_every_caller_raises_an_alert_and_a_stray_call_does_not() {
    let backend = Backend::start();
    let upstream = format!("gateway.upstreams = '{}'", backend.url());
    for (common, typo) in [
        ("", "preprocess.path = '/preproces'"),
        ("", "preprocess.allow = '127.0.1.1'"),
        (upstream.as_str(), "preprocess.path = '/preproces'"),
    ] {
        let site = Site::with_rule(WHY_RULE).settings(common);
        let server = site.serve(&[]);
        server.ask("q");
        server.send(&post("/stray", &[], "{}"));
        server.reload_settings(&site, &format!("{common}\nserver.drain_timeout_ms = 1"));
        assert_eq!(server.alert("calls_refused"), None);

        server.reload_settings(&site, &format!("{common}\n{typo}"));
        server.send(&post("/preprocess", &[], question()));
        assert_has(
            &server.wait_for_alert("calls_refused"),
            &["preprocess.path", "preprocess.allow"],
        );
        server.reload_settings(
            &site,
            &format!("{common}\npreprocess.path = '/preprocess'\npreprocess.allow = '127.0.0.1'"),
        );
        server.ask("q");
        wait_until("it clears", || server.alert("calls_refused").is_none());
    }
}

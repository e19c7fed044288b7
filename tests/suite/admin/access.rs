//! Who may reach the endpoint and the admin listener.

use crate::harness::*;

fn question() -> String {
    chat("为什么", "DataQuery").to_string()
}

#[test]
fn a_secret_path_is_needed_and_is_never_written_anywhere() {
    let (site, mut server, backend) = crate::proxy::gateway::gateway(
        "preprocess.path = '/chat-s3cret'\nlog.decisions = '../log'\nlog.level = 'trace'",
    );
    assert_eq!(
        server.send(&post("/chat-s3cret", &[], question())).json()["data"],
        "AnalysisBreak"
    );
    for path in ["/preprocess", "/chat-s3cret/"] {
        server.send(&post(path, &[], question()));
        assert_eq!(backend.last().path(), path);
    }
    let page = Page::of_viewer(&site, &server);
    let served: String = ["../status", "../metrics", "recent"]
        .map(|path| page.send(path, None).text())
        .concat();
    server.stop();
    let decisions = std::fs::read_to_string(&site.list("log")[0]).unwrap();
    assert_eq!(decisions.lines().count(), 2);
    assert!(!(served + &decisions + &server.log()).contains("s3cret"));
}

#[test]
fn the_allow_list_goes_by_the_real_client() {
    let claim = ["X-Forwarded-For: 192.0.2.1"];
    for (settings, headers, status) in [
        ("preprocess.allow = '127.0.0.0/8'", &[][..], 200),
        ("preprocess.allow = '192.0.2.0/24'", &claim, 403),
        (
            "preprocess.allow = '192.0.2.0/24'\nserver.trusted_proxies = '127.0.0.1'",
            &claim,
            200,
        ),
        (
            "preprocess.allow = '192.0.2.0/24'\nserver.trusted_proxies = '127.0.0.1'",
            &["X-Forwarded-For: 192.0.2.1, 198.51.100.1"],
            403,
        ),
    ] {
        let site = Site::with_rule(WHY_RULE).settings(settings);
        assert_eq!(
            site.serve(&[])
                .send(&post("/preprocess", headers, question()))
                .json()["code"],
            status,
            "{settings}"
        );
    }
}

#[test]
fn a_trusted_proxys_address_never_stands_in_for_a_client_that_cannot_be_read() {
    let (_site, server, backend) = crate::proxy::gateway::gateway(
        "preprocess.allow = ['127.0.0.1', '192.0.2.1']\nserver.trusted_proxies = '127.0.0.1'",
    );
    let too_many_hops = "127.0.0.1, ".repeat(70);
    for (chain, status, real_ip) in [
        ("é, 192.0.2.9", 403, Some("192.0.2.9")),
        ("é, 192.0.2.1", 200, Some("192.0.2.1")),
        ("192.0.2.9,, ", 403, Some("192.0.2.9")),
        ("192.0.2.1, é", 403, None),
        ("unknown", 403, None),
        (&too_many_hops, 403, None),
    ] {
        let header = format!("X-Forwarded-For: {chain}");
        assert_eq!(
            server
                .send(&post("/preprocess", &[&header], question()))
                .status(),
            status,
            "{chain}"
        );
        server.send(&get("/", &[&header]));
        assert_eq!(backend.last().header("x-real-ip"), real_ip, "{chain}");
    }
}

#[test]
fn only_listed_origins_pass_the_preflight_and_read_replies() {
    let site =
        Site::with_rule(WHY_RULE).settings("preprocess.cors_origins = ['https://bi.example.com']");
    let server = site.serve(&[]);
    let (listed, other) = (
        "Origin: https://bi.example.com",
        "Origin: https://other.example.com",
    );
    let preflight = |origin| {
        server.send(&head(
            "OPTIONS",
            "/preprocess",
            &[origin, "Access-Control-Request-Headers: content-type,x-a"],
        ))
    };
    let allowed = preflight(listed);
    assert_eq!(
        (
            allowed.status(),
            allowed.header("access-control-allow-headers")
        ),
        (204, Some("content-type,x-a"))
    );
    assert_eq!(preflight(other).status(), 403);
    let origin_allowed = |reply: Message| {
        reply
            .header("access-control-allow-origin")
            .map(str::to_owned)
    };
    for reply in [
        allowed,
        server.send(&post("/preprocess", &[listed], question())),
        server.send(&post("/preprocess", &[listed], "?")),
    ] {
        assert_eq!(origin_allowed(reply).unwrap(), "https://bi.example.com");
    }
    assert_eq!(
        origin_allowed(server.send(&post("/preprocess", &[other], question()))),
        None
    );
}

#[test]
fn the_admin_listener_refuses_other_hosts_and_other_sites_pages() {
    let site = Site::with_rule(WHY_RULE);
    let server = site.serve(&[]);
    for (header, status) in [
        ("Host: 127.0.0.1:1", 200),
        ("Host: [::1]:8701", 200),
        ("Host: localhost.example.com", 403),
        ("Origin: http://localhost", 200),
        ("Origin: https://example.com", 403),
    ] {
        assert_eq!(
            server.send_admin(&get("/status", &[header])).status(),
            status,
            "{header}"
        );
    }
    for path in [
        "/",
        "/status",
        "/metrics",
        "/healthz",
        "/readyz",
        "/explain",
        "/workbench/recent",
    ] {
        assert_eq!(
            server.send(&get(path, &[])).status(),
            404,
            "{path} on the public listener"
        );
    }
}

#[test]
fn a_monitor_needs_a_token_off_loopback_but_the_probes_do_not() {
    let site = Site::with_rule(WHY_RULE);
    let mut server = site.serve(&["--admin-listen", "0.0.0.0:0"]);
    server.admin.set_ip([127, 0, 0, 1].into());
    for path in [
        "/status",
        "/metrics",
        "/workbench/rules",
        "/workbench/recent",
    ] {
        assert_eq!(server.send_admin(&get(path, &[])).status(), 401);
    }
    let site = Site::with_rule(WHY_RULE).settings("admin.token_env = 'TOKEN'");
    assert_has(&site.failure(&[]), &["TOKEN", "not set"]);

    let site = site.env("TOKEN", "sesame");
    let server = site.serve(&[]);
    for (path, headers, status) in [
        ("/healthz", &[][..], 200),
        ("/readyz", &[], 200),
        ("/", &[], 200),
        ("/metrics", &[], 401),
        ("/status", &["Authorization: Bearer sesam"], 401),
        ("/status", &["Authorization: Bearer sesame"], 200),
        ("/metrics", &["Authorization: Basic YW55OnNlc2FtZQ=="], 200),
    ] {
        assert_eq!(
            server.send_admin(&get(path, headers)).status(),
            status,
            "{path} {headers:?}"
        );
    }
}

#[test]
fn mapped_headers_fill_their_names_as_utf8_or_percent_encoded() {
    let rule = "@if (author.work_department = 财务部) Knowledge @elseif (marker.tier = gold) AnalysisBreak @endif";
    let site = Site::with_rule(rule)
        .settings("[headers]\n'author.workdepartment' = 'X-Department'\nmarker.tier = 'X-Tier'");
    let server = site.serve(&[]);
    for (header, kind) in [
        ("X-Department: 财务部", "Knowledge"),
        ("x-department: %E8%B4%A2%E5%8A%A1%E9%83%A8", "Knowledge"),
        ("X-Tier: Gold", "AnalysisBreak"),
        ("X-Other: gold", "DataQuery"),
    ] {
        assert_eq!(
            server
                .send(&post("/preprocess", &[header], question()))
                .json()["data"],
            kind,
            "{header}"
        );
    }
}

#[test]
fn trying_a_question_leaves_no_trace() {
    let site = Site::with_rule("{current_result0} @if (question = a) Knowledge @endif")
        .settings("log.decisions = '../log'");
    let mut server = site.serve(&[]);
    let explain = |body: String| server.send_admin(&post("/explain", &[], body));
    assert_eq!(
        explain(turn("s", "a").to_string()).json()["type"],
        "Knowledge"
    );
    assert_eq!(
        explain(r#"{"question": "b", "previous": "问思路"}"#.into()).json()["type"],
        "AnalysisBreak"
    );
    assert_has(
        &explain(r#"{"qeury": "b"}"#.into()).text(),
        &["did you mean `query`"],
    );
    assert_eq!(server.metric("decisions_total"), 0);
    assert_eq!(server.route(&turn("s", "b")), "DataQuery");
    server.stop();
    assert_eq!(
        std::fs::read_to_string(&site.list("log")[0])
            .unwrap()
            .lines()
            .count(),
        1
    );
}

#[test]
fn recent_decisions_are_bounded_and_can_be_turned_off() {
    for (kept, questions, subjects) in [(2, vec!["c", "b"], 1), (0, vec![], 0)] {
        let site = Site::with_rule(WHY_RULE).settings(&format!("admin.recent_decisions = {kept}"));
        let server = site.serve(&[]);
        for question in ["a", "b", "c"] {
            server.route(&serde_json::json!({"sentence": {"query": question, "subjectId": "s"}}));
        }
        let recent = Page::of_viewer(&site, &server).get("recent");
        assert_eq!(
            recent["decisions"]
                .as_array()
                .unwrap()
                .iter()
                .map(|one| &one["question"])
                .collect::<Vec<_>>(),
            questions
        );
        assert_eq!(recent["subjects"].as_array().unwrap().len(), subjects);
    }
}

#[test]
fn behind_a_proxy_a_listed_name_is_let_in_and_any_other_is_told_why_not() {
    let site = Site::with_rule(WHY_RULE).settings("admin.hosts = 'router.example.com'");
    let server = site.serve(&[]);
    for host in ["Host: 127.0.0.1:8701", "Host: router.example.com"] {
        for (origin, status) in [
            ("Origin: http://Router.example.com:8080", 200),
            ("Origin: http://router.example.com.example.org", 403),
            ("Origin: null", 403),
        ] {
            let reply = server.send_admin(&get("/workbench/main.js", &[host, origin]));
            assert_eq!(reply.status(), status, "{host} {origin}");
        }
    }
    server.wait_for_log(&["admin.hosts", "example.org"]);
    let page = server.send_admin(&get("/", &["Host: other.example.com"]));
    assert_eq!(page.status(), 403);
    assert_has(page.header("content-type").unwrap(), &["text/html"]);
    assert_has(&page.text(), &["admin.hosts", "运维人员"]);
}

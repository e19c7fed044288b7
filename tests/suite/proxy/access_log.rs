//! The file that `log.access` gets.

use serde_json::{Value, json};

use crate::harness::*;
use crate::proxy::gateway::gateway;

fn wait_for_lines(site: &Site, count: usize) -> Vec<String> {
    let lines = || -> Vec<_> {
        std::fs::read_to_string(site.path("access.log"))
            .unwrap_or_default()
            .lines()
            .map(String::from)
            .collect()
    };
    wait_until("the lines are written", || lines().len() == count);
    lines()
}

#[test]
fn a_line_is_nginxs_with_the_timings_the_upstream_and_the_decision_and_no_secret() {
    let (site, server, backend) =
        gateway("log.access = '../access.log'\npreprocess.path = '/hunter2'");
    let headers = [
        "Referer: https://bi.example.com/page?token=hunter2",
        "User-Agent: a\"b 浏",
    ];
    let reply = server.send(&post(
        &format!("{CHAT_PATH};jsessionid=hunter2?fine_auth_token=hunter2"),
        &headers,
        sized_chat(100).0,
    ));
    let line = &wait_for_lines(&site, 1)[0];
    assert!(line.starts_with("127.0.0.1 - - ["), "{line}");
    assert_has(
        line,
        &[
            &format!(
                "] \"POST {CHAT_PATH} HTTP/1.1\" 200 {} \"https://bi.example.com/page\" \"a\\x22b \\xE6\\xB5\\x8F\" rt=",
                reply.body.len()
            ),
            &format!(" upstream={} uht=", backend.address),
            &format!(
                " decision={}",
                reply.header("x-intentgate-decision").unwrap()
            ),
        ],
    );
    for path in ["/hunter2", "/hunter2/", "/webroot/hunter2", "/%68unter2"] {
        server.send(&post(
            path,
            &["Referer: http://localhost/hunter2"],
            sized_chat(100).0,
        ));
    }
    assert!(!wait_for_lines(&site, 5).concat().contains("unter2"));
}

#[test]
fn json_lines_go_to_a_new_file_once_the_old_one_is_moved() {
    let (site, server, _backend) =
        gateway("log.access = '../access.log'\nlog.access_format = 'json'");
    server.send(&get("/", &[]));
    wait_for_lines(&site, 1);
    std::fs::rename(site.path("access.log"), site.path("access.log.1")).unwrap();
    let reply = server.send(&post("/preprocess", &[], sized_chat(100).0));
    let line: Value = serde_json::from_str(&wait_for_lines(&site, 1)[0]).unwrap();
    assert_eq!(
        json!([
            line["version"],
            line["path"],
            line["status"],
            line["bytesReceived"],
            line["upstream"],
            line["decision"]
        ]),
        json!([
            1,
            "/preprocess",
            200,
            100,
            null,
            reply.header("x-intentgate-decision")
        ])
    );
}

#[test]
fn a_file_that_hangs_stops_no_request_and_is_reported() {
    let site = Site::with_rule(WHY_RULE).settings("log.access = '../pipe'");
    assert!(
        site.command("mkfifo")
            .arg("pipe")
            .status()
            .unwrap()
            .success()
    );
    let mut server = site.serve(&[]);
    wait_until("that is said", || {
        assert_eq!(server.ask("为什么"), "AnalysisBreak");
        server.alert("access_log").is_some()
    });
    server.stop();
}

//! The files that `log.decisions` gets.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::harness::*;

fn lines(site: &Site) -> Vec<Value> {
    let text: String = site
        .list("log")
        .iter()
        .map(|file| fs::read_to_string(file).unwrap())
        .collect();
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

#[test]
fn a_line_has_the_decision_and_all_that_rules_could_read_and_is_private() {
    let (site, mut server, _backend) = crate::proxy::gateway::gateway(
        "log.decisions = '../log'\n[headers]\n'author.name' = 'X-Name'",
    );
    server.route(&turn("5e90c1a47b2", "为什么\n"));
    let mut request = vendor_request();
    request["password"] = "hunter2".into();
    let reply = server.send(&post(
        "/a/chat?token=hunter2",
        &["X-Name: n", "Cookie: hunter2"],
        format!("{request:#}"),
    ));
    let revision = server.status()["revision"].clone();
    server.stop();

    let [first, line] = &lines(&site)[..] else {
        panic!("not two lines")
    };
    let expected = json!({
        "version": 1, "id": reply.header("x-intentgate-decision"), "entry": "gateway", "path": "/a/chat", "revision": revision,
        "incoming": "AnalysisBreak", "final": "DataQuery", "file": "10-site.rule", "line": 1, "observed": false, "llm": null,
        "headers": {"author.name": "n"}, "history": [{"id": first["id"], "question": "为什么\n", "type": "AnalysisBreak"}],
    });
    expected
        .as_object()
        .unwrap()
        .iter()
        .for_each(|(key, value)| assert_eq!(&line[key], value, "{key}"));
    assert_eq!(
        line["request"]["sentence"]["tokens"][3]["similarList"][0]["tableField"],
        "退货订单数"
    );
    assert!(
        line["time"]
            .as_str()
            .unwrap()
            .parse::<jiff::Timestamp>()
            .is_ok()
            && !line.to_string().contains("hunter2")
    );
    let mode = |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!(
        (mode(&site.path("log")), mode(&site.list("log")[0])),
        (0o700, 0o600)
    );
}

#[test]
fn files_rotate_within_the_total_and_a_stop_flushes_the_last_line() {
    let site = Site::with_rule(WHY_RULE).settings(
        "log.decisions = '../log'\nlog.max_file_bytes = 5000\nlog.max_total_bytes = 20000",
    );
    let mut server = site.serve(&[]);
    (0..200).for_each(|number| _ = server.ask(&number.to_string()));
    server.stop();
    let sizes: Vec<_> = site
        .list("log")
        .iter()
        .map(|file| file.metadata().unwrap().len())
        .collect();
    assert!(
        sizes.len() > 2
            && sizes.iter().all(|size| *size <= 5000)
            && sizes.iter().sum::<u64>() <= 20_000,
        "{sizes:?}"
    );
    let kept: Vec<usize> = lines(&site)
        .iter()
        .map(|line| {
            line["request"]["sentence"]["query"]
                .as_str()
                .unwrap()
                .parse()
                .unwrap()
        })
        .collect();
    assert_eq!(kept, (200 - kept.len()..200).collect::<Vec<_>>());
}

#[test]
fn a_full_disk_drops_whole_lines_and_counts_them_but_fails_no_request() {
    let site = Site::with_rule(WHY_RULE).settings("log.decisions = '../log'");
    // A limit on the size of files fails a write part-way, as a full disk does.
    let script = "trap '' XFSZ; ulimit -f 8; exec \"$0\"";
    let server =
        Server::start(
            site.command("sh")
                .args(["-c", script, env!("CARGO_BIN_EXE_intentgate")]),
        );
    (0..50).for_each(|_| assert_eq!(server.ask("为什么"), "AnalysisBreak"));
    wait_until("every line is accounted for", || {
        server.metric("decision_log_lines_total") == 50
    });
    let dropped = server.metric("decision_log_lines_total{result=\"dropped\"}");
    assert!(dropped > 0);
    assert_eq!(lines(&site).len() as u64, 50 - dropped);

    fs::remove_dir_all(site.path("log")).unwrap();
    server.ask("after the operator made room");
    wait_until("that line is accounted for", || {
        server.metric("decision_log_lines_total") == 51
    });
    assert_eq!(lines(&site).len(), 1);
    server.wait_for_log(&["being written again"]);
}

fn ask_and_wait(server: &Server, question: &str) {
    let before = server.metric("decision_log_lines_total");
    server.ask(question);
    wait_until("its line is accounted for", || {
        server.metric("decision_log_lines_total") > before
    });
}

#[test]
fn the_oldest_go_first_even_after_the_clock_was_put_back() {
    let site = Site::with_rule(WHY_RULE).settings(
        "log.decisions = '../log'\nlog.max_file_bytes = 1000\nlog.max_total_bytes = 4000",
    );
    let from_a_fast_clock = "log/decisions-20990101T000000.000000Z.jsonl";
    site.write(from_a_fast_clock, "{}\n".repeat(300));
    let server = site.serve(&[]);
    for number in 0..30 {
        ask_and_wait(&server, &number.to_string());
    }
    assert!(!site.path(from_a_fast_clock).exists());
    assert_eq!(
        lines(&site).last().unwrap()["request"]["sentence"]["query"],
        "29"
    );
}

#[test]
fn a_file_that_is_moved_gets_no_more_lines_and_sighup_starts_a_new_one() {
    let site = Site::with_rule(WHY_RULE).settings("log.decisions = '../log'");
    let server = site.serve(&[]);
    ask_and_wait(&server, "first");
    fs::rename(&site.list("log")[0], site.path("moved")).unwrap();
    ask_and_wait(&server, "second");
    assert_eq!(
        (site.read("moved").lines().count(), lines(&site).len()),
        (1, 1)
    );
    server.process.signal("HUP");
    wait_until("it has been seen", || server.metric("reloads_total") == 1);
    ask_and_wait(&server, "third");
    assert_eq!(site.list("log").len(), 2);
}

#[test]
fn a_file_that_goes_while_replay_reads_its_directory_is_skipped() {
    let site = Site::with_rule(WHY_RULE).settings("log.decisions = '../log'");
    ask_and_wait(&site.serve(&[]), "q");
    // It is listed, and isn't there when it is opened.
    std::os::unix::fs::symlink(
        "gone",
        site.path("log/decisions-20000101T000000.000000Z.jsonl"),
    )
    .unwrap();
    assert_eq!(site.json(&["replay", "log"])["decisions"], 1);
}

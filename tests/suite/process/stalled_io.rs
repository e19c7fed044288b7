//! Disks and log readers that hang or fail.

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Command, Stdio};

use crate::harness::*;

/// Makes every opening of this file hang, as on a lost share, until the result is dropped.
///
/// A lease does that for up to 45 s. Perl takes it, since that needs `unsafe` here.
fn hang(file: &Path) -> Process {
    let script = r#"$SIG{IO} = "IGNORE"; open(F, "<", $ARGV[0]) or die $!; $| = 1;
        select(undef, undef, undef, 0.01) until fcntl(F, 1024, 1) or ++$tries > 500;
        print $tries > 500 ? "refused\n" : "held\n"; sleep 120"#;
    let mut perl = Command::new("perl");
    perl.args(["-e", script]).arg(file).stdout(Stdio::piped());
    let mut holder = Process(perl.spawn().unwrap());
    let mut lines = BufReader::new(holder.0.stdout.take().unwrap()).lines();
    assert_eq!(lines.next().unwrap().unwrap(), "held");
    holder
}

#[test]
fn a_log_that_nobody_reads_stops_no_question_no_reload_and_no_stop() {
    let site = Site::with_rule(WHY_RULE);
    let mut command = site.command(env!("CARGO_BIN_EXE_intentgate"));
    command.args([
        "--threads",
        "1",
        "--upstream",
        &format!("http://{}", vacant_address()),
    ]);
    let mut server = Server::start_with_unread_log(&mut command);

    // Each refusal logs about 400 KB: more than the pipe holds, and soon more than the queue.
    let mut edit = 0;
    wait_until("lines are dropped", || {
        edit += 1;
        let typos = format!("{edit}{}\n", "😀".repeat(1000)).repeat(50);
        site.write(
            "rules/10-site.rule",
            typos.replace('\n', "\n@if (question = a) @endif\n"),
        );
        server.wait_for_refusal(&format!("`{edit}😀"));
        server.metric("log_lines_dropped_total") > 0
    });
    assert_eq!(server.send(&get("/", &[])).status(), 502);
    assert_eq!(server.ask("为什么"), "AnalysisBreak");
    site.write("rules/10-site.rule", "Knowledge");
    server.wait_for_answer("q", "Knowledge");
    wait_until("the status says so", || server.alert("log").is_some());
    server.stop();
}

#[test]
fn rules_that_hang_are_reported_while_settings_still_reload() {
    let site = Site::with_rule("Knowledge");
    let server = site.serve(&[]);
    let lease = hang(&site.path("rules/10-site.rule"));
    server.wait_for_refusal("reading this has hung");
    assert_eq!(server.metric("rules_refused"), 1);
    server.wait_for_log(&["reading this has hung"]);
    assert_eq!(server.ask("q"), "Knowledge");
    server.reload_settings(&site, "server.max_body_bytes = 1000");

    drop(lease);
    wait_until("the error clears", || server.status()["error"].is_null());
    site.write("rules/10-site.rule", "AnalysisBreak");
    server.wait_for_answer("q", "AnalysisBreak");
}

#[test]
fn settings_that_hang_are_reported_while_rules_still_reload() {
    let site = Site::with_rule("Knowledge");
    let server = site.serve(&[]);
    let lease = hang(&site.path("conf/intentgate.toml"));
    wait_until("it is reported", || {
        server.alert("settings_refused").is_some()
    });
    site.write("rules/10-site.rule", "AnalysisBreak");
    server.wait_for_answer("q", "AnalysisBreak");
    drop(lease);
    wait_until("the alert clears", || {
        server.alert("settings_refused").is_none()
    });
}

#[test]
fn a_start_with_rules_that_hang_falls_back_to_the_store_or_fails_if_there_is_none() {
    let site = Site::with_rule("Knowledge").settings("state.dir = '../state'");
    site.serve(&[]).stop();
    let _rules = hang(&site.path("rules/10-site.rule"));
    let mut server = site.serve(&[]);
    assert_eq!(server.ask("q"), "Knowledge");
    assert_eq!(server.status()["source"], "state");
    server.stop();

    fs::remove_dir_all(site.path("state")).unwrap();
    assert_has(&site.failure(&[]), &["IG301", "reading this has hung"]);
}

#[test]
fn a_start_that_hangs_has_no_open_port_and_obeys_sigterm() {
    let site = Site::with_rule("Knowledge");
    let _rules = hang(&site.path("rules/10-site.rule"));
    let address = vacant_address();
    let mut command = site.command(env!("CARGO_BIN_EXE_intentgate"));
    command
        .args(["--listen", &address.to_string()])
        .stderr(Stdio::piped());
    let mut process = Process(command.spawn().unwrap());
    let threads = format!("/proc/{}/task", process.0.id());
    wait_until("it is reading", || {
        let mut names = fs::read_dir(&threads).unwrap().flatten();
        names
            .any(|thread| fs::read(thread.path().join("comm")).is_ok_and(|name| name == b"watch\n"))
    });
    assert!(std::net::TcpStream::connect(address).is_err());

    process.signal("TERM");
    let mut log = String::new();
    process
        .0
        .stderr
        .take()
        .unwrap()
        .read_to_string(&mut log)
        .unwrap();
    // Had it ignored the signal, it would have failed on the rules instead.
    assert!(process.0.wait().unwrap().success(), "{log}");
}

#[test]
fn a_store_that_hangs_holds_up_no_question_and_no_start() {
    let site = Site::with_rule("Knowledge");
    site.serve(&[]).stop();
    site.write("rules/10-site.rule", "AnalysisBreak");
    let lease = hang(&site.database());
    let server = site.serve(&[]);
    assert_eq!(server.ask("q"), "Knowledge");
    assert_has(&server.wait_for_alert("state_dir"), &["doesn't answer"]);

    drop(lease);
    server.wait_for_answer("q", "AnalysisBreak");
    wait_until("the alert clears", || server.alert("state_dir").is_none());
}

#[test]
fn a_state_dir_that_can_not_be_made_is_reported_and_used_as_soon_as_it_can_be() {
    let site = Site::with_rule("DataQuery").settings("state.dir = '../state'");
    site.write("state", "a file where the directory should be");
    let server = site.serve(&[]);
    server.wait_for_alert("state_dir");
    assert_eq!(server.metric("alert{kind=\"state_dir\"}"), 1);
    assert_eq!(server.ask("q"), "DataQuery");

    fs::remove_file(site.path("state")).unwrap();
    wait_until("the alert clears", || server.alert("state_dir").is_none());
    site.write("rules/10-site.rule", "Knowledge");
    server.wait_for_answer("q", "Knowledge");
}

//! Edits that load, but look like mistakes.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::harness::*;
use crate::history::start_redis;

const GOOD: &str = "@if (endsWith(question, 呢)) {current_result0} @endif DataQuery";
const HARMFUL: &str = "@if (contains(question, 销售)) AnalysisBreak @endif";
const GUARDED: &str = "rules.max_change = 0.1\nstate.dir = '../state'";

/// Sixty distinct questions, of which twelve have 销售, and many repeats of one that hasn't.
fn send_traffic(server: &Server) {
    for n in 0..60 {
        server.ask(&format!("{}{n}", if n % 5 == 0 { "销售" } else { "库存" }));
        server.ask("库存1");
    }
}

/// Returns the revision.
fn wait_for_hold(server: &Server) -> String {
    server.wait_for_refusal("IG601");
    server.status()["lastEdit"]["revision"]
        .as_str()
        .unwrap()
        .to_owned()
}

#[test]
fn without_a_limit_a_large_change_goes_live_and_is_reported_everywhere() {
    let site = Site::with_rule(GOOD);
    let server = site.serve(&[]);
    send_traffic(&server);
    site.write("rules/1.rule", HARMFUL);
    server.wait_for_answer("销售0", "AnalysisBreak");
    let edit = &server.status()["lastEdit"];
    assert_eq!(json!([edit["questions"], edit["share"]]), json!([60, 0.2]));
    assert_eq!(
        edit["changes"],
        json!([{"from": "DataQuery", "to": "AnalysisBreak", "questions": 12}])
    );
    assert_has(&server.alert("large_change").unwrap(), &["12 of 60", "20%"]);
    server.wait_for_log(&["DataQuery → AnalysisBreak × 12", "+1.rule"]);
    assert!(!server.log().contains("销售"));
    assert_has(
        &server.send_admin(&get("/metrics", &[])).text(),
        &["intentgate_edit_changed_ratio 0.2"],
    );
    assert_eq!(server.metric("edit_changed_questions"), 12);
}

#[test]
fn follow_ups_change_with_their_turn_even_if_that_was_asked_before() {
    let site = Site::with_rule(GOOD);
    let server = site.serve(&[]);
    server.route(&turn("earlier", "销售额"));
    for question in ["销售额", "那上海呢", "那北京呢"] {
        server.route(&turn("s", question));
    }
    site.write("rules/1.rule", HARMFUL);
    server.wait_for_answer("销售额", "AnalysisBreak");
    assert_eq!(server.status()["lastEdit"]["changed"], 3);
    assert_eq!(
        server.alert("large_change"),
        None,
        "three questions are too few to judge"
    );
}

#[test]
fn a_held_edit_stays_out_through_signals_settings_tweaks_and_restarts_until_it_is_approved() {
    let site = Site::with_rule(GOOD).settings(GUARDED).env("USER", "ops");
    let server = site.serve(&[]);
    send_traffic(&server);
    site.write("rules/1.rule", "@if (question = 销售0) Knowledge @endif");
    server.wait_for_answer("销售0", "Knowledge");
    site.write("rules/1.rule", HARMFUL);
    let first = wait_for_hold(&server);
    assert_eq!(
        [server.metric("rules_held"), server.metric("rules_refused")],
        [1, 1]
    );

    server.process.signal("HUP");
    wait_until("it has loaded again", || {
        server.metric("reloads_total") == 3
    });
    server.reload_settings(
        &site,
        &format!("{GUARDED}\nrules.modes = ['DataQuery', 'AnalysisBreak']"),
    );
    assert_eq!(server.ask("销售5"), "DataQuery");
    drop(server);

    // There is no decision log, so the new process has no questions to judge by.
    let server = site.serve(&[]);
    assert_eq!(wait_for_hold(&server), first);
    site.write("rules/1.rule", format!("{HARMFUL} @# again"));
    wait_until("that is held too", || wait_for_hold(&server) != first);
    assert_eq!(server.ask("销售5"), "DataQuery");

    let second = wait_for_hold(&server);
    assert_has(&site.failure(&["approve", &first]), &[&second]);
    assert_eq!(site.run(&["approve", &second]).code, Some(0));
    server.wait_for_answer("销售5", "AnalysisBreak");
    assert_eq!(server.metric("rules_held"), 0);
    assert_has(&site.run(&["revisions"]).stdout, &["approved by ops"]);
    drop(server);
    assert_eq!(site.serve(&[]).ask("销售5"), "AnalysisBreak");
}

#[test]
fn an_edit_made_while_no_server_ran_is_tried_on_the_decision_log() {
    let site = Site::with_rule(GOOD).settings(&format!("{GUARDED}\nlog.decisions = '../log'"));
    let mut server = site.serve(&[]);
    send_traffic(&server);
    server.stop();
    site.write("rules/1.rule", HARMFUL);
    let server = site.serve(&[]);
    assert_has(&server.wait_for_refusal("IG601"), &["12 of 60"]);
    assert_eq!(server.ask("销售5"), "DataQuery");

    fs::remove_file(site.path("rules/1.rule")).unwrap();
    wait_until("the hold ends", || server.status()["error"].is_null());
    assert_eq!(server.metric("rules_held"), 0);
}

#[test]
fn only_this_sites_page_may_approve_and_a_token_only_by_leave() {
    let settings = "rules.max_change = 0.1\nadmin.token_env = 'TOKEN'";
    let site = Site::with_rule(GOOD)
        .settings("rules.max_change = 0.1")
        .env("TOKEN", "t");
    let server = site.serve(&[]);
    assert!(server.alert("hold_not_kept").is_some());
    send_traffic(&server);
    site.write("rules/1.rule", HARMFUL);
    let path = format!("/workbench/approve/{}", wait_for_hold(&server));
    let approve = |path: &str, header: &str| server.send_admin(&post(path, &[header], "")).status();
    assert_eq!(approve(&path, "Origin: http://elsewhere.example"), 403);
    assert_eq!(approve(&path, "Host: rebound.example"), 403);
    assert_eq!(approve("/workbench/approve/000000000000", "X: y"), 409);

    site.save_settings(settings);
    wait_until("the token is needed", || {
        server.send_admin(&get("/status", &[])).status() == 401
    });
    assert_eq!(approve(&path, "Authorization: Bearer t"), 403);
    assert_eq!(server.ask("销售5"), "DataQuery");
    site.save_settings(&format!("{settings}\nadmin.token_approves = true"));
    wait_until("the token may approve", || {
        approve(&path, "Authorization: Bearer t") == 200
    });
    server.wait_for_answer("销售5", "AnalysisBreak");
}

#[test]
fn a_directory_that_is_emptied_is_held_but_a_fresh_empty_one_starts() {
    let site = Site::empty();
    site.write("base/1.rule", "DataQuery");
    site.write("own/README.md", "notes");
    site.write(
        "conf/intentgate.toml",
        "rules.dir = ['../own', '../base']\nstate.dir = '../state'",
    );
    let server = site.serve(&[]);
    site.write("own/1.rule", "Knowledge");
    server.wait_for_answer("q", "Knowledge");
    fs::remove_file(site.path("own/1.rule")).unwrap();
    assert_has(
        &server.wait_for_refusal("IG601"),
        &["own had files and now has none"],
    );
    drop(server);

    let server = site.serve(&[]);
    assert_eq!(server.ask("q"), "Knowledge");
    site.run(&["approve", &wait_for_hold(&server)]);
    server.wait_for_answer("q", "DataQuery");
}

#[test]
fn a_kind_of_file_that_was_once_ignored_only_warns_unless_an_edit_breaks_it() {
    let site = Site::with_rule("@if (contains(question, list.words)) Knowledge @endif");
    site.write("rules/lists/words.txt", "x");
    site.write("rules/examples/old.xls", "not a workbook");
    site.write("rules/subjects.csv", "something,else\n1,2");
    site.write("rules/lists/words.csv", "words,note\nq,first");
    let server = site.serve(&[]);
    server.wait_for_log(&["old.xls", "subjects.csv", "left out"]);
    site.write("rules/lists/words.csv", "wrods,note\nq,first");
    server.wait_for_refusal("IG401");
    assert_eq!(server.ask("q"), "Knowledge");
}

#[test]
fn replicas_that_serve_different_revisions_say_so() {
    let address = vacant_address();
    let Some(_redis) = start_redis(address) else {
        return;
    };
    let settings = format!(
        "history.redis_url = 'redis://{address}'\nhistory.redis_timeout_ms = 5000\nhistory.revision_grace_ms = 500"
    );
    let sites = ["DataQuery", "Knowledge"].map(|rule| Site::with_rule(rule).settings(&settings));
    let servers = sites.each_ref().map(|site| site.serve(&[]));
    for (one, other) in [(0, 1), (1, 0)] {
        wait_until("it notices", || {
            servers[one].alert("revisions_differ").is_some()
        });
        assert_has(
            &servers[one].alert("revisions_differ").unwrap(),
            &[servers[other].status()["revision"].as_str().unwrap()],
        );
    }
    sites[0].write("rules/10-site.rule", "Knowledge");
    wait_until("they agree", || {
        servers
            .iter()
            .all(|server| server.alert("revisions_differ").is_none())
    });
}

#[test]
fn without_a_decision_log_the_questions_outlast_a_restart_in_private() {
    let site = Site::with_rule(GOOD).settings(GUARDED);
    let mut server = site.serve(&[]);
    send_traffic(&server);
    server.stop();
    assert_eq!(
        site.path("state/private")
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o077,
        0
    );
    site.write("rules/1.rule", HARMFUL);
    assert_has(&site.serve(&[]).wait_for_refusal("IG601"), &["12 of 60"]);
}

#[test]
fn a_held_edit_is_held_again_when_it_comes_back_with_no_questions_to_judge_it_by() {
    let site =
        Site::with_rule(GOOD).settings(&format!("{GUARDED}\nhistory.keep_across_restarts = false"));
    let mut server = site.serve(&[]);
    send_traffic(&server);
    site.write("rules/1.rule", HARMFUL);
    let held = wait_for_hold(&server);
    fs::remove_file(site.path("rules/1.rule")).unwrap();
    wait_until("the hold ends", || server.status()["error"].is_null());
    server.stop();
    assert!(!site.path("state/private/trial.jsonl").exists());
    let server = site.serve(&[]);
    site.write("rules/1.rule", HARMFUL);
    assert_eq!(wait_for_hold(&server), held);
}

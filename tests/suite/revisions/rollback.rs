//! `intentgate revisions` and `intentgate rollback`.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::json;

use crate::harness::*;

/// A server that has served `DataQuery`, and then `Knowledge` by way of a new list.
fn after_one_edit() -> (Site, Server) {
    let site = Site::with_rule("DataQuery\n")
        .settings("state.dir = '../state'\nrules.max_change = 0.5\nrules.min_questions = 2")
        .env("USER", "ops");
    let server = site.serve(&[]);
    site.write("rules/lists/q.txt", "q");
    site.write(
        "rules/10-site.rule",
        "@if (contains(question, list.q)) Knowledge @endif\n",
    );
    server.wait_for_answer("q", "Knowledge");
    wait_until("it is kept", || {
        site.json(&["revisions"])["revisions"][0]["standing"] == "current"
    });
    (site, server)
}

/// Returns the revision that undoes it.
fn roll_back(site: &Site, revision: &[&str]) -> String {
    let ran = site.run(&[&["rollback"], revision].concat());
    assert_eq!(ran.code, Some(0), "{}", ran.stderr);
    ran.stdout.split_whitespace().last().unwrap().to_owned()
}

#[test]
fn revisions_have_their_time_their_files_and_their_diff() {
    let (site, server) = after_one_edit();
    let revision = server.status()["revision"].as_str().unwrap().to_owned();
    let newest = &site.json(&["revisions"])["revisions"][0];
    assert_eq!(newest["revision"], revision);
    assert!(
        newest["time"]
            .as_str()
            .unwrap()
            .parse::<jiff::Timestamp>()
            .is_ok()
    );
    assert_eq!(
        newest["files"][0],
        json!({"directory": 1, "name": "10-site.rule", "change": "edited", "diff": null})
    );
    assert_has(
        &site.run(&["revisions", &revision[..6]]).stdout,
        &["\n-DataQuery\n+@if"],
    );
    assert_has(
        &site.run(&["revisions", "--lang", "zh"]).stdout,
        &["当前版本"],
    );
    assert_has(
        &site.failure(&["rollback", "ffffff"]),
        &["no change or revision is named"],
    );
}

#[test]
fn a_rollback_passes_the_guard_keeps_other_files_and_can_be_undone() {
    let (site, server) = after_one_edit();
    server.ask("q 2");
    for name in ["README.md", "10-site.rule.bak", ".git/HEAD"] {
        site.write(&format!("rules/{name}"), "mine");
    }
    let undo = roll_back(&site, &[]);
    server.wait_for_answer("q", "DataQuery");
    assert_eq!(site.read("rules/10-site.rule"), "DataQuery\n");
    assert!(!site.path("rules/lists/q.txt").exists());
    for name in ["README.md", "10-site.rule.bak", ".git/HEAD"] {
        assert_eq!(site.read(&format!("rules/{name}")), "mine");
    }
    wait_until("it is kept", || {
        site.run(&["revisions"]).stdout.contains("#2 undone by ops")
    });

    roll_back(&site, &[&undo]);
    server.wait_for_answer("q", "Knowledge");
    assert_eq!(server.metric("reloads_total{result=\"refused\"}"), 0);
}

#[test]
fn a_rollback_over_an_edit_that_never_served_loses_none_of_it() {
    let (site, server) = after_one_edit();
    site.write("rules/10-site.rule", "@if (half a day's work");
    server.wait_for_refusal("IG10");
    let undo = roll_back(&site, &[]);
    wait_until("the refusal ends", || server.status()["error"].is_null());
    assert_eq!(server.ask("q"), "Knowledge");
    roll_back(&site, &[&undo]);
    assert_eq!(site.read("rules/10-site.rule"), "@if (half a day's work");
}

#[test]
fn a_rollback_that_was_cut_short_serves_whole_and_the_next_one_finishes_it() {
    let (site, server) = after_one_edit();
    site.succeed(&["revert", "2"]);
    fs::remove_file(site.path("rules/lists/q.txt")).unwrap();
    server.wait_for_answer("q", "DataQuery");
    roll_back(&site, &[]);
    assert_eq!(site.read("rules/10-site.rule"), "DataQuery\n");
    wait_until("the files are those that serve", || {
        server.status()["error"].is_null()
    });
    assert_eq!(site.changes().as_array().unwrap().len(), 3);
}

#[test]
fn a_rollback_writes_nothing_through_a_link() {
    let (site, _server) = after_one_edit();
    fs::rename(site.path("rules/lists"), site.path("shared")).unwrap();
    symlink("../shared", site.path("rules/lists")).unwrap();
    assert_has(
        &site.failure(&["rollback"]),
        &["leads out of the rules directory"],
    );
    assert_eq!(site.read("shared/q.txt"), "q");
    assert_eq!(site.decide("q"), "Knowledge");
    let new_site = Site::with_rule("DataQuery");
    new_site.serve(&[]).stop();
    assert_has(&new_site.failure(&["rollback"]), &["first revision"]);
}

#[test]
fn each_rollback_without_a_name_goes_one_step_further_back() {
    let (site, server) = after_one_edit();
    site.write("rules/10-site.rule", "AnalysisBreak");
    for kind in ["AnalysisBreak", "Knowledge"] {
        wait_until("it is live or held", || {
            let status = server.status();
            if let Some(held) = status["lastEdit"]
                .get("revision")
                .filter(|_| !status["error"].is_null())
            {
                site.run(&["approve", held.as_str().unwrap()]);
            }
            server.ask("q") == kind
                && site.json(&["revisions"])["revisions"][0]["standing"] == "current"
        });
        roll_back(&site, &[]);
    }
    server.wait_for_answer("q", "DataQuery");
}

#[test]
fn beside_other_later_directories_a_rollback_is_judged_and_across_another_number_refused() {
    let site = Site::empty().env("INTENTGATE_RULES__DIR", r#"["rules", "company"]"#);
    site.write(
        "rules/1.rule",
        "@if (contains(question, list.hot)) Knowledge @endif",
    );
    site.write("rules/9.rule", "@# stays");
    site.write("company/lists/hot.txt", "罕见");
    let mut server = site.serve(&[]);
    server.send_traffic();
    server.stop();
    std::fs::remove_file(site.path("rules/1.rule")).unwrap();
    site.write("company/lists/hot.txt", "销售");
    site.serve(&[]).stop();
    assert_has(&site.succeed(&["rollback", "1"]), &["is held"]);
    assert!(!site.path("rules/1.rule").exists());

    site.write("first/0.rule", "@# new");
    let dirs = ["--rules", "first", "--rules", "rules", "--rules", "company"];
    site.serve(&dirs).stop();
    site.succeed(&["approve", "4"]);
    assert_has(
        &site.failure(&[&dirs[..], &["rollback", "1"]].concat()),
        &["another number"],
    );
}

#[test]
fn a_save_that_was_undone_is_held_under_another_name_too_and_can_be_proposed_again() {
    let site = Site::with_marks();
    let server = site.serve(&[]);
    site.write("rules/1.rule", HARMFUL);
    server.wait_for_answer("销售", "AnalysisBreak");
    site.succeed(&["revert", "2"]);
    std::fs::rename(site.path("rules/1.rule"), site.path("rules/2.rule")).unwrap();
    server.wait_for_hold();
    assert_eq!(server.ask("销售"), "DataQuery");

    site.succeed(&["drop", "4"]);
    assert_has(&site.succeed(&["rollback", "4"]), &["is live"]);
    server.wait_for_answer("销售", "AnalysisBreak");
}

#[test]
fn no_file_or_folder_that_is_written_asks_for_the_setgid_bit_of_its_folder() {
    use std::os::unix::fs::PermissionsExt;

    let site = Site::with_marks();
    site.write("rules/lists/a.txt", "a");
    site.serve(&[]).stop();
    std::fs::remove_dir_all(site.path("rules/lists")).unwrap();
    std::fs::set_permissions(site.path("rules"), PermissionsExt::from_mode(0o2775)).unwrap();
    site.succeed(&["rollback"]);
    let mode = |name| site.path(name).metadata().unwrap().permissions().mode() & 0o7777;
    assert_eq!(
        [mode("rules/lists"), mode("rules/lists/a.txt")],
        [0o775, 0o664]
    );
}

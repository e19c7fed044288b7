//! Each change is judged, credited, approved, dropped and reverted by itself.

use std::fs;

use serde_json::{Value, json};

use crate::harness::*;

const MARKED: &str = "门店健康分";

/// With traffic, and the editors 李雷 and 韩梅梅.
fn busy_site() -> (Site, Server) {
    let site = Site::with_marks().env("USER", "ops");
    site.add_user(&["李雷", "--editor"]);
    site.add_user(&["韩梅梅", "--editor"]);
    let server = site.serve(&[]);
    server.send_traffic();
    (site, server)
}

fn editors(server: &Server) -> [Page<'_>; 2] {
    ["李雷", "韩梅梅"].map(|name| Page::signed_in(server, name))
}

#[test]
fn a_held_change_blocks_nobody_and_rides_on_no_other() {
    for (action, kind) in [("approve", "AnalysisBreak"), ("drop", "DataQuery")] {
        let (site, server) = busy_site();
        let [his, hers] = editors(&server);
        let held = his.publish(&new_file("broad.rule", HARMFUL), "held");
        hers.publish(&marks(&[(MARKED, "Knowledge")]), "live");
        server.route_all((0..2100).map(|n| about("", &format!("别的{n}"))));
        hers.publish(&marks(&[("人效", "Knowledge")]), "live");
        assert_eq!(
            [server.ask(MARKED), server.ask("销售5")],
            ["Knowledge", "DataQuery"]
        );
        assert_eq!(server.metric("rules_held"), 1);

        hers.act(held, action);
        assert_eq!(
            [server.ask(MARKED), server.ask("销售5")],
            ["Knowledge", kind]
        );
        let changes = site.changes();
        assert_eq!(
            each(&changes, "author"),
            json!(["韩梅梅", "韩梅梅", "李雷", null])
        );
        assert_eq!(each(&changes, "by"), json!([null, null, "韩梅梅", null]));
        assert_eq!(server.metric("rules_held"), 0);
    }
}

#[test]
fn a_save_that_is_held_or_broken_blocks_neither_a_mark_nor_another_file() {
    for (text, code) in [(HARMFUL, "IG601"), ("@if (", "IG10")] {
        let (site, server) = busy_site();
        site.write("rules/1.rule", text);
        server.wait_for_refusal(code);
        editors(&server)[0].publish(&marks(&[(MARKED, "Knowledge")]), "live");
        site.write("rules/2.rule", "@if (question = 报销) Knowledge @endif");
        server.wait_for_change("报销", "Knowledge");
        assert_eq!(
            [server.ask(MARKED), server.ask("销售5")],
            ["Knowledge", "DataQuery"]
        );
        server.wait_for_refusal(code);
    }
}

#[test]
fn a_save_that_was_refused_goes_live_once_another_mends_it() {
    let (site, server) = busy_site();
    site.write(
        "rules/1.rule",
        "@if (contains(question, list.policy)) Knowledge @endif",
    );
    server.wait_for_refusal("IG203");
    site.write("rules/lists/policy.txt", "报销");
    server.wait_for_change("报销", "Knowledge");
    assert_eq!(server.status()["error"], Value::Null);
}

#[test]
fn what_is_written_over_stays_in_the_history_and_can_be_proposed_again() {
    let (site, server) = busy_site();
    let [page, _] = editors(&server);
    for (text, code) in [(HARMFUL, "IG601"), ("@if (half a day's work", "IG10")] {
        site.write("rules/1.rule", text);
        server.wait_for_refusal(code);
    }
    site.write("rules/1.rule", "@if (question = 报销) Knowledge @endif");
    server.wait_for_change("报销", "Knowledge");
    page.publish(&new_file("mine.rule", "Knowlege"), "refused");

    assert_eq!(
        each(&site.changes(), "state"),
        json!(["refused", "live", "replaced", "replaced", "live"])
    );
    assert_has(
        &site.succeed(&["revisions", "--diff"]),
        &[HARMFUL, "half a day's work", "+Knowlege"],
    );
    fs::remove_file(site.path("rules/1.rule")).unwrap();
    server.wait_for_change("报销", "DataQuery");
    assert_eq!(page.act(2, "retry")["verdict"], "held");
}

#[test]
fn an_undo_takes_only_the_change_that_was_named_also_after_later_ones() {
    let (site, server) = busy_site();
    let [his, hers] = editors(&server);
    let route =
        |word: &str| json!({"routes": [{"words": [word], "subject": null, "type": "Knowledge"}]});
    let first = [
        marks(&[(MARKED, "Knowledge"), ("人效", "Knowledge")]),
        route("报销"),
    ]
    .map(|draft| his.publish(&draft, "live"));
    hers.publish(&marks(&[("人效", "AnalysisBreak")]), "live");
    hers.publish(&route("考勤"), "live");
    let held = hers.publish(&new_file("broad.rule", HARMFUL), "held");

    let undone = his.act(first[0], "revert");
    assert_eq!(
        [&undone["verdict"], &undone["skipped"]],
        [&json!("live"), &json!(1)]
    );
    site.succeed(&["revert", &first[1].to_string()]);
    server.wait_for_change("报销", "DataQuery");
    assert_eq!(
        [MARKED, "人效", "考勤"].map(|question| server.ask(question)),
        ["DataQuery", "AnalysisBreak", "Knowledge"]
    );
    assert_eq!(his.act(held, "approve")["verdict"], "live");
    assert_has(
        &site.succeed(&["revisions"]),
        &["#2 undone by 李雷", "#3 undone by ops", "reverted"],
    );
}

#[test]
fn a_save_that_is_undone_on_the_page_stays_undone_though_it_lies_on_disk() {
    let (site, server) = busy_site();
    let rule = "@if (question = 报销) Knowledge @endif";
    site.write("rules/1.rule", rule);
    server.wait_for_change("报销", "Knowledge");
    editors(&server)[0].act(2, "revert");
    assert_has(&server.wait_for_refusal("IG602"), &["1.rule"]);
    assert_eq!(site.read("rules/1.rule"), rule);
    drop(server);

    let server = site.serve(&[]);
    site.write("rules/2.rule", "@if (question = 考勤) Knowledge @endif");
    server.wait_for_change("考勤", "Knowledge");
    for (more, code) in [
        ("@# a note", "IG601"),
        ("@if (", "IG10"),
        ("@# another", "IG601"),
    ] {
        site.write("rules/1.rule", format!("{rule} {more}"));
        server.wait_for_refusal(code);
    }
    assert_has(&server.wait_for_refusal("IG601"), &["dropped or undone"]);
    assert_eq!(server.ask("报销"), "DataQuery");
}

#[test]
fn changes_at_the_same_moment_each_have_their_true_author() {
    let (site, server) = busy_site();
    let other_server = site.serve(&[]);
    std::thread::scope(|scope| {
        for (server, name) in [(&server, "李雷"), (&other_server, "韩梅梅")] {
            scope.spawn(move || {
                let page = Page::signed_in(server, name);
                for n in 0..8 {
                    page.publish(&marks(&[(&format!("{name}{n}"), "Knowledge")]), "live");
                }
            });
        }
        site.write("rules/1.rule", "@if (question = 报销) Knowledge @endif");
    });
    server.wait_for_change("报销", "Knowledge");
    server.wait_for_change("韩梅梅7", "Knowledge");

    let [page, _] = editors(&server);
    assert_eq!(page.get("marks")["total"], 16);
    for id in 2..=18 {
        let change = page.get(&format!("changes/{id}"));
        match change["author"].as_str() {
            Some(author) => assert!(
                change["items"][0]["after"]["cells"]["query"]
                    .as_str()
                    .unwrap()
                    .starts_with(author)
            ),
            None => assert_eq!(each(&change["files"], "name"), json!(["1.rule"])),
        }
    }
    assert_eq!(site.changes().as_array().unwrap().len(), 18);
}

#[test]
fn a_hold_keeps_its_author_and_commands_act_on_it_with_no_server() {
    let (site, server) = busy_site();
    let [page, _] = editors(&server);
    let held = ["one.rule", "two.rule"]
        .map(|name| page.publish(&new_file(name, HARMFUL), "held").to_string());
    drop(server);

    site.succeed(&["drop", &held[1]]);
    assert_has(&site.failure(&["approve", &held[1]]), &["not waiting"]);
    assert_has(
        &site.succeed(&["approve", &held[0]]),
        &["12 of 60", "is live"],
    );
    assert_has(
        &site.succeed(&["revisions"]),
        &["published by 李雷  approved by ops", "dropped by ops"],
    );
    assert_eq!(site.decide("销售5"), "AnalysisBreak");
    site.succeed(&["revert", &held[0]]);
    assert_eq!(site.serve(&[]).ask("销售5"), "DataQuery");
}

#[test]
fn a_deployment_can_approve_the_revision_that_check_names_before_a_server_sees_it() {
    let (site, mut server) = busy_site();
    editors(&server)[0].publish(&marks(&[(MARKED, "Knowledge")]), "live");
    server.stop();
    site.write("rules/1.rule", HARMFUL);
    let revision = site.json(&["check"])["revision"].clone();
    site.succeed(&["approve", revision.as_str().unwrap()]);
    let server = site.serve(&[]);
    assert_eq!(server.ask("销售5"), "AnalysisBreak");
    assert_eq!(server.status()["revision"], revision);
}

#[test]
fn an_undo_while_a_successor_gets_ready_holds_in_both_and_signs_nobody_out() {
    let (site, mut server) = busy_site();
    let [page, _] = editors(&server);
    let bad = page.publish(&new_file("broad.rule", HARMFUL), "held");
    page.act(bad, "approve");
    let successor = std::thread::scope(|scope| {
        let starting = scope.spawn(|| site.serve(&["--take-over"]));
        site.succeed(&["revert", &bad.to_string()]);
        starting.join().unwrap()
    });
    let headers = page.headers.clone();
    server.wait_for_clean_exit();
    successor.wait_for_change("销售5", "DataQuery");
    let mut page = Page::open(&successor);
    page.headers = headers;
    assert_eq!(page.get("session")["user"], "李雷");
}

#[test]
fn a_kill_during_publishes_leaves_each_whole_or_absent_and_the_operators_files_alone() {
    let (site, server) = busy_site();
    let headers = editors(&server)[0].headers.clone();
    drop(server);
    let files = site.files("rules");
    let mut chance = fastrand::Rng::with_seed(7);
    let mut acknowledged = Vec::new();
    for round in 0..6 {
        let server = site.serve(&[]);
        let mut page = Page::open(&server);
        page.headers.clone_from(&headers);
        let pair = |n: u32| {
            marks(&[
                (&format!("甲{round}-{n}"), "Knowledge"),
                (&format!("乙{round}-{n}"), "Knowledge"),
            ])
        };
        page.publish(&pair(0), "live");
        acknowledged.push(format!("乙{round}-0"));

        let headers: Vec<_> = headers.iter().map(String::as_str).collect();
        let mut unanswered = std::net::TcpStream::connect(server.admin).unwrap();
        std::io::Write::write_all(
            &mut unanswered,
            &post("/workbench/publish", &headers, pair(1).to_string()),
        )
        .unwrap();
        std::thread::sleep(std::time::Duration::from_micros(chance.u64(..20_000)));
    }
    let server = site.serve(&[]);
    assert!(
        acknowledged
            .iter()
            .all(|question| server.ask(question) == "Knowledge")
    );
    let [page, _] = editors(&server);
    assert_eq!(
        page.get("marks?text=甲")["total"],
        page.get("marks?text=乙")["total"]
    );
    assert_eq!(site.files("rules"), files);
}

#[test]
fn the_history_is_kept_whole() {
    let (site, server) = busy_site();
    let [page, _] = editors(&server);
    for n in 0..60 {
        page.publish(&marks(&[(&format!("问题{n}"), "Knowledge")]), "live");
    }
    let next = &page.get("changes")["next"];
    assert_eq!(
        page.get(&format!("changes?before={next}"))["changes"][10]["id"],
        1
    );
    site.succeed(&["rollback", "2"]);
    server.wait_for_change("问题1", "DataQuery");
    assert_eq!(server.ask("问题0"), "Knowledge");
    assert_eq!(page.act(61, "restore")["verdict"], "live");
    assert_eq!(page.get("marks")["total"], 60);
}

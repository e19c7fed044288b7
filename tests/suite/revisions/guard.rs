//! Edits that load, but look like mistakes.

use std::fs;

use serde_json::json;

use crate::harness::*;

const ALL_TO_KNOWLEDGE: &str = "Knowledge";

/// Two characters that differ for each number, so that questions differ in more than their digits.
fn word(number: u32) -> String {
    [number / 50, number % 50]
        .map(|digit| char::from_u32(0x3042 + digit).unwrap())
        .iter()
        .collect()
}

fn rule_for(words: &str) -> String {
    format!("@if (contains(question, {words})) Knowledge @endif")
}

#[test]
fn with_no_setting_a_large_change_is_held_and_reported_everywhere() {
    let site = Site::with_marks();
    let server = site.serve(&[]);
    server.send_traffic();
    site.write("rules/1.rule", HARMFUL);
    server.wait_for_hold();

    let edit = &server.status()["lastEdit"];
    assert_eq!(json!([edit["questions"], edit["share"]]), json!([60, 0.2]));
    assert_eq!(
        edit["changes"],
        json!([{"from": "DataQuery", "to": "AnalysisBreak", "questions": 12}])
    );
    server.wait_for_log(&["DataQuery → AnalysisBreak × 12", "+1.rule", "allows 5%"]);
    assert!(!server.log().contains("销售"));
    assert_has(
        &server.send_admin(&get("/metrics", &[])).text(),
        &["intentgate_edit_changed_ratio 0.2"],
    );
    assert_eq!(server.metric("edit_changed_questions"), 12);
    assert_eq!(server.ask("销售0"), "DataQuery");
}

#[test]
fn no_probe_kill_or_hand_over_leaves_it_nothing_to_judge_on() {
    let probes: [fn(u32) -> serde_json::Value; 3] = [
        |_| turn("probe", "ping"),
        |n| turn("probe", &format!("ping {}", word(n))),
        |n| turn(&format!("probe {n}"), &format!("ping {n:x}0")),
    ];
    for (index, probe) in probes.into_iter().enumerate() {
        let site = Site::with_marks();
        let mut server = site.serve(&[]);
        server.route_all((0..60).map(|n| about("S1", &format!("销售{}", word(n)))));
        server.route_all((0..2200).map(probe));
        Page::of_viewer(&site, &server).get("recent");
        if index == 0 {
            server = site.serve(&["--take-over"]);
        } else {
            drop(server);
            server = site.serve(&[]);
        }
        site.write("rules/1.rule", HARMFUL);
        server.wait_for_hold();
        assert_eq!(server.status()["lastEdit"]["changed"], 60);
    }
}

#[test]
fn numbered_probes_do_not_water_down_the_real_questions() {
    let site = Site::with_marks();
    let server = site.serve(&[]);
    server.route_all((0..60).map(|n| about("", &format!("销售{}", word(n)))));
    server.route_all((0..2200).map(|n| about("", &format!("ping {n}"))));
    site.write("rules/1.rule", HARMFUL);
    assert_has(
        &server.wait_for_refusal("IG601"),
        &["more than their numbers"],
    );
}

#[test]
fn a_change_is_held_for_one_subject_or_for_the_traffic_that_it_moves() {
    let site = Site::with_marks();
    site.write(
        "rules/subjects.csv",
        "id,name
S1,人事",
    );
    let server = site.serve(&[]);
    let page = Page::of_editor(&site, &server);
    server.route_all((0..60).map(|n| about("S1", &format!("考勤{n}"))));
    server.route_all((0..1350).map(|n| about("S2", &format!("库存{n}"))));
    server.route_all((0..2100).map(|n| about("S2", &format!("日报{}", n % 10))));
    let why = |words| {
        page.post("preview", &new_file("1.rule", &rule_for(words)))["willBeHeld"].to_string()
    };
    assert_has(&why("考勤"), &["60 of the 60", "人事"]);
    assert_has(&why("日报"), &["59.8% of the traffic"]);
    assert_eq!(why("库存99"), "null");
}

#[test]
fn small_changes_add_up_until_someone_approves_and_no_undo_or_restart_clears_them() {
    let site = Site::with_marks();
    site.add_user(&["李雷", "--editor"]);
    let server = site.serve(&[]);
    server.route_all((0..100).map(|n| about("", &word(n))));
    let small = |n: u32| {
        new_file(
            &format!("{n}.rule"),
            &rule_for(&format!("{}, {}", word(2 * n), word(2 * n + 1))),
        )
    };
    let page = Page::signed_in(&server, "李雷");
    page.publish(&small(0), "live");
    page.publish(&small(1), "live");
    page.act(
        page.publish(&new_file("note.rule", "@# nothing"), "live"),
        "revert",
    );
    drop(server);

    let server = site.serve(&[]);
    let page = Page::signed_in(&server, "李雷");
    assert_has(
        &page.post("preview", &small(2))["willBeHeld"].to_string(),
        &["since the last approval", "6%"],
    );
    let held = page.publish(&small(2), "held");
    page.publish(&marks(&[(&word(99), "Knowledge")]), "live");
    page.act(held, "approve");
    page.publish(&small(3), "live");
}

#[test]
fn a_marked_questions_own_change_does_not_count_but_what_comes_with_it_does() {
    let site = Site::with_marks();
    let server = site.serve(&[]);
    server.send_traffic();
    let page = Page::of_editor(&site, &server);
    let mut draft =
        marks(&["库存1", "库存2", "库存3", "库存4"].map(|question| (question, "Knowledge")));
    let trial = &page.post("publish", &draft)["trial"];
    assert_eq!([&trial["marked"], &trial["changed"]], [4, 0]);
    assert_eq!(server.ask("库存4"), "Knowledge");

    draft = marks(&[("库存6", "Knowledge")]);
    draft["files"] = new_file("1.rule", HARMFUL)["files"].take();
    page.publish(&draft, "held");
}

#[test]
fn only_a_site_with_too_few_questions_has_nothing_to_judge_on() {
    let site = Site::with_marks();
    let server = site.serve(&[]);
    server.route_all((0..49).map(|n| about("", &format!("库存{n}"))));
    site.write("rules/1.rule", ALL_TO_KNOWLEDGE);
    server.wait_for_answer("库存1", "Knowledge");
}

#[test]
fn settings_that_the_serving_rules_do_not_fit_are_no_way_round_it() {
    let site = Site::with_rule("@if (author.team = a) Knowledge @endif")
        .settings("headers.author.team = 'X-Team'");
    let mut server = site.serve(&[]);
    server.send_traffic();
    server.stop();
    site.save_settings("");
    site.write("rules/10-site.rule", ALL_TO_KNOWLEDGE);
    assert_has(&site.failure(&[]), &["IG601"]);
    site.write("rules/10-site.rule", "DataQuery");
    assert_eq!(site.serve(&[]).ask("q"), "DataQuery");
}

#[test]
fn follow_ups_change_with_their_turn_even_if_that_was_asked_before() {
    let site = Site::with_marks();
    let server = site.serve(&[]);
    server.route(&turn("earlier", "销售额"));
    for question in ["销售额", "那上海呢", "那北京呢"] {
        server.route(&turn("s", question));
    }
    site.write("rules/1.rule", HARMFUL);
    server.wait_for_answer("销售额", "AnalysisBreak");
    assert_eq!(server.status()["lastEdit"]["changed"], 3);
}

#[test]
fn a_held_edit_stays_out_through_signals_settings_tweaks_and_restarts_until_it_is_approved() {
    let site = Site::with_marks().env("USER", "ops");
    let server = site.serve(&[]);
    server.send_traffic();
    site.write("rules/1.rule", "@if (question = 销售0) Knowledge @endif");
    server.wait_for_change("销售0", "Knowledge");
    site.write("rules/1.rule", HARMFUL);
    let first = server.wait_for_hold();
    assert_eq!(
        [server.metric("rules_held"), server.metric("rules_refused")],
        [1, 1]
    );

    server.process.signal("HUP");
    wait_until("it has loaded again", || {
        server.metric("reloads_total") == 3
    });
    server.reload_settings(&site, "rules.modes = ['DataQuery', 'AnalysisBreak']");
    assert_eq!(server.ask("销售5"), "DataQuery");
    drop(server);

    let server = site.serve(&[]);
    assert_eq!(server.wait_for_hold(), first);
    site.write("rules/1.rule", format!("{HARMFUL} @# again"));
    wait_until("that is held too", || server.wait_for_hold() != first);
    assert_eq!(server.ask("销售5"), "DataQuery");

    let second = server.wait_for_hold();
    assert_has(&site.failure(&["approve", &first]), &["not waiting"]);
    assert_eq!(site.run(&["approve", &second]).code, Some(0));
    server.wait_for_answer("销售5", "AnalysisBreak");
    assert_eq!(server.metric("rules_held"), 0);
    assert_has(&site.run(&["revisions"]).stdout, &["approved by ops"]);
    drop(server);
    assert_eq!(site.serve(&[]).ask("销售5"), "AnalysisBreak");
}

#[test]
fn an_edit_made_while_no_server_ran_is_tried_at_the_start() {
    let site = Site::with_marks();
    let mut server = site.serve(&[]);
    server.send_traffic();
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
fn no_guest_may_approve_and_a_token_only_where_the_settings_allow() {
    let settings = "rules.max_change = 0.1\nadmin.token_env = 'TOKEN'";
    let site = Site::with_marks()
        .settings("rules.max_change = 0.1")
        .env("TOKEN", "t");
    let server = site.serve(&[]);
    server.send_traffic();
    site.write("rules/1.rule", HARMFUL);
    server.wait_for_hold();
    let path = "/workbench/changes/2/approve".to_owned();
    let approve = |path: &str, header: &str| server.send_admin(&post(path, &[header], "")).status();
    assert_eq!(approve(&path, "Origin: http://elsewhere.example"), 403);
    assert_eq!(approve(&path, "Host: rebound.example"), 403);
    assert_eq!(approve(&path, "X-Intentgate-Page: 1"), 401);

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
    site.run(&["approve", &server.wait_for_hold()]);
    server.wait_for_answer("q", "DataQuery");
}

#[test]
fn a_broken_table_refuses_its_save_and_a_copy_never_decides() {
    let site = Site::with_rule("@if (contains(question, list.words)) Knowledge @endif");
    site.write("rules/lists/words.csv", "words,note\nq,first");
    site.write("rules/10-site (1).rule", "AnalysisBreak");
    let server = site.serve(&[]);
    assert_has(
        server.status()["warning"].as_str().unwrap(),
        &["IG310", "not loaded"],
    );

    for (name, text) in [
        ("examples/old.xls", "not a workbook"),
        ("tests/site.xls", "not a workbook"),
        ("subjects.csv", "something,else\n1,2"),
        ("lists/other.csv", "wrods,note\nq,first"),
    ] {
        site.write(&format!("rules/{name}"), text);
        server.wait_for_refusal(name);
        assert_has(&site.failure(&["check"]), &[name]);
        fs::remove_file(site.path("rules").join(name)).unwrap();
    }
    assert_eq!(server.ask("q"), "Knowledge");
}

#[test]
fn a_flood_of_any_kind_hides_no_change_to_the_real_questions() {
    let site = Site::with_marks();
    let server = site.serve(&[]);
    let page = Page::of_editor(&site, &server);
    let why = |words| {
        page.post("preview", &new_file("1.rule", &rule_for(words)))["willBeHeld"].to_string()
    };
    server.route_all((0..60).map(|n| about("", &format!("销售{}", word(n)))));
    server.route_all((0..40).map(|_| about("", "日报")));
    server.route_all((0..900).map(|_| about("", "ping")));
    assert_has(&why("日报"), &["40% of the traffic"]);

    server.route_all((0..2400).map(|n| about("", &format!("探针{}", word(n)))));
    assert_has(
        &why("销售"),
        &["12% of the questions that the site has had the longest"],
    );
}

#[test]
fn numbered_probes_do_not_stand_in_for_questions_that_have_gone() {
    let site = Site::with_marks().settings("store.keep_days = 0");
    let mut server = site.serve(&[]);
    server.route_all((0..60).map(|n| about("", &format!("销售{}", word(n)))));
    server.stop();
    let server = site.serve(&[]);
    server.route_all((0..100).map(|n| about("", &format!("ping {n}"))));
    site.write("rules/1.rule", HARMFUL);
    assert_has(&server.wait_for_refusal("IG601"), &["only 1 of"]);
}

#[test]
fn neither_an_early_backup_nor_a_lost_store_makes_a_site_a_new_one() {
    let site = Site::with_marks();
    let mut server = site.serve(&[]);
    site.succeed(&["backup", "early.db"]);
    server.send_traffic();
    server.stop();
    let route = json!({"version": 1, "routes": [{"words": ["销售"], "type": "Knowledge"}]});
    site.write("in/published.json", route.to_string());

    site.succeed(&["restore", "early.db"]);
    assert_has(&site.succeed(&["import", "in"]), &["is held"]);
    fs::remove_file(site.database()).unwrap();
    assert_has(&site.succeed(&["import", "in"]), &["is held"]);
}

#[test]
fn other_rules_directories_reach_the_store_neither_by_a_second_server_nor_by_a_command() {
    let site = Site::with_marks();
    let server = site.serve(&[]);
    site.write("next/1.rule", ALL_TO_KNOWLEDGE);
    let revision = site.json(&["--rules", "next", "check"])["revision"].clone();
    let with_next = |command: &[&str]| site.failure(&[&["--rules", "next"], command].concat());
    assert_has(&with_next(&["serve"]), &["a state.dir of its own"]);
    assert_has(
        &with_next(&["approve", revision.as_str().unwrap()]),
        &["other rules directories"],
    );
    assert_has(&with_next(&["rollback"]), &["other rules directories"]);
    assert_eq!(site.changes().as_array().unwrap().len(), 1);
    assert_eq!(server.ask("销售"), "DataQuery");
}

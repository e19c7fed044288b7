//! Drafts: marking, previewing, publishing and undoing.

use std::io::Cursor;

use serde_json::{Value, json};

use crate::harness::*;

#[test]
fn a_mark_is_previewed_published_credited_and_undone() {
    let site = Site::with_marks();
    let server = site.serve(&[]);
    let page = Page::of_editor(&site, &server);
    for question in ["门店健康分是多少", "那上海呢"] {
        server.route(&turn("s", question));
    }
    let untouched = site.files("rules");
    let miss = &page.get("recent")["decisions"][1];
    let draft = json!({"marks": [{"cells": miss["cells"], "expected": "AnalysisBreak", "markedBy": "someone else"}]});
    let preview = page.post("preview", &draft);
    assert_eq!(
        each(&preview["trial"]["examples"], "question"),
        json!(["门店健康分是多少", "那上海呢"])
    );
    assert_eq!(preview["marks"][0]["holds"], true);
    assert_eq!(site.changes().as_array().unwrap().len(), 1);

    let published = page.post("publish", &draft);
    assert_eq!(published["trial"], preview["trial"]);
    assert_eq!(server.ask("门店健康分是多少"), "AnalysisBreak");
    assert_eq!(server.status()["revision"], published["revision"]);
    assert_eq!(
        page.get("marks?text=健康分")["marks"][0]["markedBy"],
        "李雷"
    );
    assert_has(
        &site.succeed(&["revisions"]),
        &["published by 李雷", "marks: 1"],
    );

    page.act(2, "revert");
    assert_eq!(server.ask("门店健康分是多少"), "DataQuery");
    assert_eq!(site.files("rules"), untouched);
}

#[test]
fn a_mark_replaces_the_one_that_it_corrects_and_beats_a_row_of_a_table() {
    let site = Site::with_marks();
    site.write("rules/examples/a.csv", "query,expected\n销售额,Knowledge");
    let server = site.serve(&[]);
    let page = Page::of_editor(&site, &server);
    page.publish(&marks(&[("销售额？", "none")]), "live");
    page.publish(&marks(&[("销售额", "AnalysisBreak")]), "live");
    page.publish(&marks(&[("销售额", "AnalysisBreak")]), "unchanged");
    assert_eq!(server.ask("销售额"), "AnalysisBreak");
    assert_eq!(site.json(&["check"])["warnings"], 0);

    let published = page.get("marks");
    assert_eq!(published["total"], 1);
    page.publish(
        &json!({"remove": [{"kind": "mark", "key": published["marks"][0]["key"]}]}),
        "live",
    );
    assert_eq!(server.ask("销售额"), "Knowledge");
}

#[test]
fn a_mark_that_a_rule_overrules_says_so() {
    let site = Site::with_rule("Knowledge");
    let server = site.serve(&[]);
    let preview = Page::of_viewer(&site, &server).post("preview", &marks(&[("q", "DataQuery")]));
    assert_eq!(preview["marks"][0]["holds"], false);
    assert_eq!(preview["marks"][0]["decidedBy"]["file"], "10-site.rule");
}

#[test]
fn a_mark_that_would_pin_a_follow_up_says_so() {
    let site = Site::ahead_of_shipped();
    let server = site.serve(&[]);
    let draft = json!({"marks": [
        {"cells": {"query": "那前年呢"}, "expected": "DataQuery"},
        {"cells": {"query": "那大前年呢", "previous": "DataQuery"}, "expected": "DataQuery"},
        {"cells": {"query": "前年各门店的销售额"}, "expected": "DataQuery"},
    ]});
    let preview = Page::of_viewer(&site, &server).post("preview", &draft);
    assert_eq!(
        each(&preview["marks"], "pinsFollowUp"),
        json!([true, false, false])
    );
}

#[test]
fn a_mark_that_fails_a_test_is_named_as_the_cause() {
    let site = Site::with_marks();
    site.write("rules/tests/a.csv", "query,expected\n销售额,DataQuery");
    let server = site.serve(&[]);
    let preview =
        Page::of_viewer(&site, &server).post("preview", &marks(&[("销售额", "Knowledge")]));
    assert_eq!(preview["ok"], false);
    assert_has(
        &preview["diagnostics"].to_string(),
        &["the marks of Knowledge on “销售额”"],
    );
}

#[test]
fn a_draft_with_an_error_or_a_failed_test_is_refused_whole() {
    let site = Site::with_marks();
    site.write("rules/tests/a.csv", "query,expected\n销售额,DataQuery");
    let server = site.serve(&[]);
    let page = Page::of_editor(&site, &server);
    for (text, code) in [
        ("@if (contains(问题, x)) Knowledge", "IG101"),
        ("Knowledge", "IG405"),
    ] {
        let mut draft = new_file("1.rule", text);
        draft["marks"] = marks(&[("q", "Knowledge")])["marks"].take();
        let refusal = page.try_post("publish?lang=zh", &draft);
        assert_eq!(refusal.status(), 422);
        assert_has(&refusal.text(), &[code, "规则保持不变"]);
    }
    let checked = page.post(
        "check",
        &new_file("1.rule", "@if (wordin = 1) Knowledge @endif"),
    );
    assert_eq!(checked["diagnostics"][0]["name"], "1.rule");
    assert_eq!(checked["diagnostics"][0]["excerpt"]["marked"], "wordin");
    assert_eq!(server.ask("q"), "DataQuery");
}

#[test]
fn two_edits_to_one_file_are_merged_and_only_the_same_lines_conflict() {
    let site = Site::with_marks();
    let server = site.serve(&[]);
    let page = Page::of_editor(&site, &server);
    let text = |first: &str, last: &str| format!("@# {first}\n@# 二\n@# 三\n@# {last}\n");
    page.publish(&new_file("1.rule", &text("一", "四")), "live");
    let opened = page.get("file?name=1.rule")["hash"].take();
    let his = page.publish(&file_draft("1.rule", &opened, &text("他的", "四")), "live");
    page.publish(&file_draft("1.rule", &opened, &text("一", "她的")), "live");
    let conflict = page.try_post(
        "publish",
        &file_draft("1.rule", &opened, &text("别的", "四")),
    );
    assert_eq!(conflict.status(), 409);
    let conflict = conflict.json()["conflicts"][0].take();
    assert_eq!(conflict["withTheirs"], text("他的", "她的"));
    assert_eq!(conflict["withMine"], text("别的", "她的"));
    page.act(his, "revert");
    assert_eq!(page.get("file?name=1.rule")["text"], text("一", "她的"));

    let terms =
        ["坪效\n", "人效\n"].map(|term| page.publish(&new_file("lists/terms.txt", term), "live"));
    page.act(terms[0], "revert");
    assert_eq!(page.get("file?name=lists/terms.txt")["text"], "人效\n");
}

#[test]
fn a_draft_can_touch_no_file_of_the_operators_and_name_none_outside_the_rules() {
    let site = Site::with_marks();
    let server = site.serve(&[]);
    let page = Page::of_editor(&site, &server);
    let untouched = site.files("rules");
    for name in [
        "../1.rule",
        "examples/../../1.csv",
        "examples/../1.csv",
        "/tmp/1.rule",
        "..\\1.rule",
        ".git/config.txt",
        "1\0.rule",
        "",
        "run.sh",
        "examples/a.xlsx",
        "examples/marks.csv",
        "words.rule",
        "Subjects.csv",
    ] {
        assert_eq!(
            page.try_post("publish", &new_file(name, "query,expected"))
                .status(),
            400,
            "{name:?}"
        );
    }
    for bad in [
        json!({"remove": [{"kind": "directory 1", "key": "10-site.rule"}]}),
        json!({"routes": [{"words": [], "subject": null, "type": "Knowledge"}]}),
        json!({"routes": [{"words": ["a\n@endif"], "subject": null, "type": "Knowledge"}]}),
        json!({"subjects": [{"id": "S1", "name": " "}]}),
    ] {
        assert_eq!(page.try_post("publish", &bad).status(), 400, "{bad}");
    }
    let operators = page.get("file?name=10-site.rule&directory=1");
    let deletion =
        json!({"files": [{"name": "10-site.rule", "base": operators["hash"], "text": null}]});
    page.publish(&deletion, "unchanged");
    page.publish(&new_file("10-site.rule", "@# mine"), "live");
    assert_eq!(page.get("file?name=10-site.rule&directory=1"), operators);
    assert_eq!(
        page.send("file?name=../conf/intentgate.toml&directory=1", None)
            .status(),
        404
    );
    assert_eq!(site.files("rules"), untouched);
}

#[test]
fn the_preview_has_the_verdict_that_publishing_gets_and_a_monitor_sees_no_question_or_name() {
    let site = Site::with_marks();
    let server = site.serve(&[]);
    let page = Page::of_editor(&site, &server);
    server.send_traffic();
    let approved = page.publish(&new_file("1.rule", HARMFUL), "held");
    page.act(approved, "approve");

    let deletion = json!({"files": [{"name": "1.rule", "base": page.get("file?name=1.rule")["hash"], "text": null}]});
    let preview = page.post("preview", &deletion);
    let published = page.post("publish", &deletion);
    assert_eq!(published["verdict"], "held");
    assert_eq!(
        [&published["reason"], &published["trial"]],
        [&preview["willBeHeld"], &preview["trial"]]
    );
    assert_eq!(page.get("../status")["held"][0]["author"], "李雷");
    let to_a_monitor = server.status();
    assert_eq!(to_a_monitor["error"], Value::Null);
    assert!(
        !to_a_monitor.to_string().contains(['李', '销']),
        "{to_a_monitor}"
    );
}

#[test]
fn a_viewers_draft_is_downloaded_for_an_operator_to_import() {
    let site = Site::empty();
    let server = site.serve(&[]);
    let page = Page::of_viewer(&site, &server);
    let draft = marks(&[("门店健康分是多少", "Knowledge")]);
    assert_eq!(page.try_post("publish", &draft).status(), 403);
    let mut archive =
        zip::ZipArchive::new(Cursor::new(page.try_post("download", &draft).body)).unwrap();
    archive.extract(site.path("draft")).unwrap();
    site.succeed(&["import", "draft"]);
    server.wait_for_answer("门店健康分是多少", "Knowledge");
    assert_eq!(page.get("marks")["marks"][0]["markedBy"], "看客");
}

#[test]
fn a_shipped_test_that_analysts_can_not_edit_refuses_none_of_their_marks() {
    let site = Site::empty().settings("");
    site.copy_in("rules", "rules");
    let server = site.serve(&[]);
    let page = Page::of_editor(&site, &server);
    let published = page.post("publish", &marks(&[("人效", "DataQuery")]));
    assert_eq!(
        [&published["verdict"], &published["diagnostics"][0]["code"]],
        ["live", "IG405"]
    );
    assert_eq!(site.json(&["check"])["failedTests"], 1);
    assert_eq!(page.try_post("changes/1/revert", &json!({})).status(), 409);

    site.write("rules/01-all.rule", "Knowledge");
    server.wait_for_refusal("IG405");
}

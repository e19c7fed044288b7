//! Drafts: marking, previewing, publishing and undoing.

use std::fs;
use std::io::{Cursor, Read};
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::harness::*;

const STATE: &str = "state.dir = '../state'";
const BY_EXAMPLE: &str = "{example.type}\n@if (endsWith(question, 呢)) {current_result0} @endif\n";

fn file(name: &str, base: &Value, text: &str) -> Value {
    json!({"files": [{"name": name, "base": base, "text": text}]})
}

fn marks(marks: &[(&str, &str)]) -> Value {
    let mark =
        |(query, expected): &(&str, &str)| json!({"cells": {"query": query}, "expected": expected});
    json!({"marks": marks.iter().map(mark).collect::<Value>()})
}

/// Every file of the site's folder but the server's own, with its content.
fn all_files(site: &Site) -> Vec<(PathBuf, Vec<u8>)> {
    let entries = walkdir::WalkDir::new(site.path("")).sort_by_file_name();
    let paths = entries.into_iter().map(|entry| entry.unwrap().into_path());
    let paths = paths.filter(|path| !path.starts_with(site.path("state")));
    paths
        .map(|path| (path.clone(), fs::read(path).unwrap_or_default()))
        .collect()
}

#[test]
fn a_mark_is_previewed_published_credited_and_undone() {
    let site = Site::with_rule(BY_EXAMPLE).settings(STATE);
    let server = site.serve(&[]);
    let page = Page::of_editor(&site, &server);
    let before = server.status()["revision"].clone();
    for question in ["门店健康分是多少", "那上海呢"] {
        server.route(&turn("s", question));
    }
    let miss = &page.get("recent")["decisions"][1];
    let draft = json!({"marks": [{"cells": miss["cells"], "expected": "AnalysisBreak"}]});
    let untouched = all_files(&site);
    let preview = page.post("preview", &draft);
    assert_eq!(
        each(&preview["trial"]["examples"], "question"),
        json!(["门店健康分是多少", "那上海呢"])
    );
    assert_eq!(preview["marks"][0]["holds"], true);
    assert_has(
        preview["files"][0]["diff"].as_str().unwrap(),
        &["+\"门店健康分是多少\",\"AnalysisBreak\",\"李雷\",\"20"],
    );
    assert_eq!(all_files(&site), untouched);

    let published = page.post("publish", &draft)["revision"].clone();
    server.wait_for_answer("门店健康分是多少", "AnalysisBreak");
    assert_eq!(server.status()["revision"], published);
    wait_until("it is kept", || {
        page.get("revisions")["revisions"][0]["standing"] == "current"
    });
    assert_has(
        &site.run(&["revisions"]).stdout,
        &["published by 李雷", "+examples/marks.csv"],
    );

    assert_eq!(
        page.try_post("restore", &json!({"revision": before, "onDisk": before}))
            .status(),
        409
    );
    page.post("restore", &json!({"revision": before, "onDisk": published}));
    server.wait_for_answer("门店健康分是多少", "DataQuery");
    wait_until("the undo is kept", || {
        page.get("revisions")["revisions"][0]["by"] == "李雷"
    });
}

#[test]
fn marks_replace_their_own_rows_and_keep_what_a_person_added_in_excel() {
    let site =
        Site::with_rule(BY_EXAMPLE).settings(&format!("{STATE}\nrules.table_encoding = 'gbk'"));
    let table =
        "备注,query,expected\r\n\"两行\r\n备注\",报销流程,问知识\r\n旧的,销售额？,问知识\r\n";
    site.write("rules/examples/marks.csv", encoding_rs::GBK.encode(table).0);
    let server = site.serve(&[]);
    let page = Page::of_editor(&site, &server);
    let formula = "=cmd|' /c calc'!A0, \"引号\"";
    page.post(
        "publish",
        &marks(&[
            ("销售额", "Knowledge"),
            (formula, "Knowledge"),
            ("销售额", "AnalysisBreak"),
        ]),
    );
    page.post("publish", &marks(&[("你好", "none")]));
    wait_until("both are live", || server.status()["examples"] == 4);
    assert_eq!(
        ["销售额", "报销流程", formula].map(|question| server.ask(question)),
        ["AnalysisBreak", "Knowledge", "Knowledge"]
    );
    let table = site.read("rules/examples/marks.csv");
    assert!(
        table.starts_with("\u{feff}\"备注\"") && !table.contains("旧的"),
        "{table}"
    );
    assert_has(&table, &["\"两行\r\n备注\"", "\"'=cmd"]);
    assert_eq!(site.json(&["check"])["warnings"], 0);

    site.write(
        "rules/examples/marks.csv",
        "\u{feff}问题;类型\n销售额;问知识\n",
    );
    let refusal = page.try_post("publish", &marks(&[("x", "none")]));
    assert_has(&refusal.text(), &["rename that file"]);
}

#[test]
fn a_mark_that_a_rule_overrules_says_so() {
    let site = Site::with_rule("Knowledge");
    let server = site.serve(&[]);
    let preview = Page::open(&server).post("preview", &marks(&[("q", "DataQuery")]));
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
    let preview = Page::open(&server).post("preview", &draft);
    assert_eq!(
        each(&preview["marks"], "pinsFollowUp"),
        json!([true, false, false])
    );
}

#[test]
fn a_mark_that_fails_a_test_is_named_as_the_cause() {
    let site = Site::with_rule(BY_EXAMPLE);
    site.write("rules/tests/a.csv", "query,expected\n销售额,DataQuery");
    let server = site.serve(&[]);
    let preview = Page::open(&server).post("preview", &marks(&[("销售额", "Knowledge")]));
    assert_eq!(preview["ok"], false);
    assert_has(
        &preview["diagnostics"].to_string(),
        &["your mark or example at rules/examples/marks.csv:2"],
    );
}

#[test]
fn a_draft_with_an_error_or_a_failed_test_writes_nothing() {
    let site = Site::with_rule("DataQuery").settings(STATE);
    site.write("rules/tests/a.csv", "query,expected\n销售额,DataQuery");
    let server = site.serve(&[]);
    let page = Page::of_editor(&site, &server);
    let untouched = all_files(&site);
    for (text, code) in [
        ("@if (contains(问题, x)) Knowledge", "IG101"),
        ("Knowledge", "IG405"),
    ] {
        let mut draft = file("1.rule", &Value::Null, text);
        draft["marks"] = marks(&[("q", "none")])["marks"].clone();
        let refusal = page.try_post("publish?lang=zh", &draft);
        assert_eq!(refusal.status(), 422);
        assert_has(&refusal.text(), &[code, "没有改动任何文件"]);
    }
    let checked = page.post(
        "check",
        &file("1.rule", &Value::Null, "@if (wordin = 1) Knowledge @endif"),
    );
    assert_eq!(checked["diagnostics"][0]["name"], "1.rule");
    assert_eq!(checked["diagnostics"][0]["excerpt"]["marked"], "wordin");
    assert_eq!(all_files(&site), untouched);
}

#[test]
fn a_file_that_changed_meanwhile_is_a_conflict_and_others_edits_are_kept() {
    let site = Site::with_rule("\u{feff}@# 注释\r\nDataQuery\r\n").settings(STATE);
    let server = site.serve(&[]);
    let page = Page::of_editor(&site, &server);
    let opened = page.get("file?name=10-site.rule");
    assert_eq!(opened["text"], "@# 注释\nDataQuery\n");
    let mine = "@# 注释\nKnowledge\n";
    site.write("rules/10-site.rule", "\u{feff}AnalysisBreak\r\n");
    site.write("rules/lists/theirs.txt", "word");

    for base in [&opened["hash"], &Value::Null] {
        let refusal = page.try_post("publish", &file("10-site.rule", base, mine));
        assert_eq!(refusal.status(), 409);
        assert_eq!(refusal.json()["conflicts"][0]["text"], "AnalysisBreak\n");
    }
    let theirs = page.get("file?name=10-site.rule");
    page.post("publish", &file("10-site.rule", &theirs["hash"], mine));
    assert_eq!(
        site.read("rules/10-site.rule"),
        "\u{feff}@# 注释\r\nKnowledge\r\n"
    );
    assert_eq!(site.read("rules/lists/theirs.txt"), "word");
}

#[test]
fn editors_who_mark_at_once_lose_nothing() {
    let site = Site::with_rule(BY_EXAMPLE).settings(STATE);
    let servers = [site.serve(&[]), site.serve(&[])];
    site.add_user(&["李雷", "--editor"]);
    std::thread::scope(|scope| {
        for (n, server) in servers.iter().enumerate() {
            scope.spawn(move || {
                let page = Page::signed_in(server, "李雷");
                for m in 0..5 {
                    page.post("publish", &marks(&[(&format!("问题{n}{m}"), "Knowledge")]));
                }
            });
        }
    });
    assert_eq!(site.read("rules/examples/marks.csv").lines().count(), 11);
}

#[test]
fn no_name_and_no_link_leads_out_of_the_rules_directory() {
    let site =
        Site::with_rule("DataQuery").settings(&format!("{STATE}\nlog.decisions = '../state/log'"));
    site.write("outside/words.txt", "word");
    site.write("outside/linked.rule", "@# nothing");
    for (target, link) in [
        ("../outside", "lists"),
        ("../outside", "audits"),
        ("../outside/linked.rule", "2.rule"),
    ] {
        symlink(target, site.path("rules").join(link)).unwrap();
    }
    let server = site.serve(&[]);
    let page = Page::of_editor(&site, &server);
    server.ask("q");
    let untouched = all_files(&site);

    let absolute = site.path("outside/1.rule").display().to_string();
    for name in [
        "../1.rule",
        "examples/../../1.csv",
        "tests/../../outside/a.csv",
        &absolute,
        "..\\1.rule",
        ".git/config.txt",
        ".intentgate-writing/1.rule",
        "../conf/intentgate.toml",
        "1\0.rule",
        "",
        "run.sh",
        "examples/a.xlsx",
        "lists/new.txt",
    ] {
        let status = page
            .try_post("publish", &file(name, &Value::Null, "query,expected"))
            .status();
        assert!([400, 403].contains(&status), "{name:?} got {status}");
        assert_eq!(all_files(&site), untouched, "{name:?}");
    }
    for name in ["lists/words.txt", "2.rule"] {
        let base = page.get(&format!("file?name={name}"))["hash"].clone();
        for text in [json!("@# changed"), Value::Null] {
            let draft = json!({"files": [{"name": name, "base": base, "text": text}]});
            assert_eq!(page.try_post("publish", &draft).status(), 403, "{name}");
        }
    }
    page.post(
        "publish",
        &json!({"files": [{"name": "../outside/words.txt", "base": null, "text": null}]}),
    );
    wait_until("it is logged", || {
        page.get("report")["total"]["questions"] == 1
    });
    assert_has(
        &page.try_post("audits", &json!({"size": 20})).text(),
        &["leads out"],
    );
    assert_eq!(
        page.send("file?name=../conf/intentgate.toml", None)
            .status(),
        404
    );
    assert_eq!(page.send("recent/1?at=../users.json:0", None).status(), 400);
    assert_eq!(all_files(&site), untouched);
}

#[test]
fn a_published_edit_passes_the_guard_as_any_other_does() {
    let site = Site::with_rule("DataQuery").settings(&format!(
        "{STATE}\nrules.max_change = 0.1\nrules.min_questions = 1"
    ));
    let server = site.serve(&[]);
    let page = Page::of_editor(&site, &server);
    server.ask("q");
    let draft = file("1.rule", &Value::Null, "Knowledge");
    assert_has(
        page.post("preview", &draft)["willBeHeld"].as_str().unwrap(),
        &["10%"],
    );
    let revision = page.post("publish", &draft)["revision"].clone();
    server.wait_for_refusal("IG601");
    assert_eq!(
        server.status()["lastEdit"]["examples"],
        json!([]),
        "a monitor sees no question"
    );
    let held = &page.get("revisions")["revisions"][0];
    assert_eq!([&held["standing"], &held["author"]], ["held", "李雷"]);
    assert_eq!(server.ask("q"), "DataQuery");
    page.post(
        &format!("approve/{}", revision.as_str().unwrap()),
        &json!({}),
    );
    server.wait_for_answer("q", "Knowledge");
}

#[test]
fn with_the_built_in_rules_a_draft_can_only_be_downloaded() {
    let site = Site::empty().env("INTENTGATE_STATE__DIR", "state");
    let server = site.serve(&[]);
    let page = Page::of_editor(&site, &server);
    assert_has(
        page.get("files")["readOnly"].as_str().unwrap(),
        &["built-in"],
    );
    let draft = marks(&[("门店健康分是多少", "Knowledge")]);
    assert_eq!(page.post("preview", &draft)["marks"][0]["holds"], true);
    assert_eq!(page.try_post("publish", &draft).status(), 403);
    let mut archive =
        zip::ZipArchive::new(Cursor::new(page.try_post("download", &draft).body)).unwrap();
    let mut table = String::new();
    archive
        .by_name("examples/marks.csv")
        .unwrap()
        .read_to_string(&mut table)
        .unwrap();
    assert_has(&table, &["门店健康分是多少", "李雷"]);
}

//! Reports, and the audits that give them an accuracy.

use std::io::Cursor;

use calamine::{Data, Reader, Xlsx};
use serde_json::{Value, json};

use crate::harness::*;

const SETTINGS: &str = "state.dir = '../state'\nlog.decisions = '../log'";

/// As the first release wrote it.
fn line(time: &str, subject: &str, kind: &str) -> String {
    let line = json!({
        "version": 1, "id": "00000000000000aa", "time": time, "path": "/preprocess", "revision": "r",
        "incoming": "DataQuery", "final": kind, "file": null, "line": null, "observed": false,
        "request": {"sentence": {"query": "私密的问题", "subjectId": subject}, "queryType": "DataQuery"},
        "entry": "preprocess", "history": [], "headers": {}, "engineCode": null, "llm": null,
    });
    format!("{line}\n")
}

/// Two replicas' logs, in a zone eight hours ahead of UTC.
fn logged_site() -> Site {
    let site = Site::with_rule("DataQuery").env("TZ", "CST-8");
    site.write("rules/subjects.csv", "id,name\ns1,销售分析");
    let one = [
        line("2026-03-01T15:59:59Z", "s1", "DataQuery"),
        line("2026-03-01T16:00:00Z", "s1", "Knowledge"),
    ];
    site.write("a/decisions-1.jsonl", one.concat() + "damaged\n");
    site.write(
        "b/decisions-1.jsonl",
        line("2026-03-04T01:00:00Z", "=1+1<script>", "Knowledge"),
    );
    site
}

#[test]
fn a_report_adds_up_replicas_by_local_day_and_by_subject() {
    let site = logged_site();
    let report = site.json(&["report", "a", "b", "a/decisions-1.jsonl"]);
    assert_eq!(
        each(&report["days"], "date"),
        json!(["2026-03-01", "2026-03-02", "2026-03-03", "2026-03-04"])
    );
    assert_eq!(each(&report["days"], "rerouted"), json!([0, 1, 0, 1]));
    assert_eq!(each(&report["subjects"], "name"), json!(["销售分析", null]));
    assert_eq!(
        [
            &report["trend"]["before"]["questions"],
            &report["trend"]["latest"]["questions"]
        ],
        [2, 1]
    );
    assert_eq!(report["skippedLines"], 1);
    assert_eq!(report["accuracy"], Value::Null);

    let one_day = site.json(&[
        "report",
        "a",
        "b",
        "--since",
        "2026/3/2",
        "--until",
        "2026-03-02",
    ]);
    assert_eq!(
        one_day["types"],
        json!({"DataQuery": 0, "AnalysisBreak": 0, "Knowledge": 1})
    );
    assert_has(
        &site.run(&["report", "a"]).stdout,
        &["Accuracy: not measured", "1 were rerouted (50.0%)"],
    );
    assert_has(&site.failure(&["report", "nowhere"]), &["nowhere"]);
    site.save_settings("reports.language = 'zh'");
    assert_has(
        &site.run(&["report", "a"]).stdout,
        &["准确率：尚未测量", "问知识"],
    );
    assert_has(
        &site.run(&["report", "a", "--lang", "en"]).stdout,
        &["not measured"],
    );
}

#[test]
fn the_workbook_and_the_page_keep_text_as_text_and_hold_no_question() {
    let site = logged_site();
    site.json(&[
        "report", "a", "b", "--export", "r.xlsx", "--export", "r.html", "--lang", "zh",
    ]);
    let html = site.read("r.html");
    assert_has(&html, &["=1+1&lt;script&gt;", "<svg", "销售分析", "未测量"]);
    assert!(!html.contains("<script") && !html.contains("私密"));
    let bytes = std::fs::read(site.path("r.xlsx")).unwrap();
    let sheet = Xlsx::new(Cursor::new(bytes))
        .unwrap()
        .worksheet_range("按主题")
        .unwrap();
    assert_eq!(sheet.get_value((1, 1)), Some(&Data::Float(2.0)));
    assert_eq!(
        sheet.get_value((2, 0)),
        Some(&Data::String("=1+1<script>".into()))
    );
    assert_has(
        &site.failure(&["report", "a", "--export", "r.pdf"]),
        &[".xlsx or .html"],
    );
}

#[test]
fn the_page_reports_on_other_replicas_logs_too() {
    let site = logged_site().settings(&format!(
        "{SETTINGS}\nreports.other_logs = ['../a', '../b']"
    ));
    let server = site.serve(&[]);
    let page = Page::of_viewer(&site, &server);
    server.ask("q");
    wait_until("it is logged", || {
        page.get("report")["total"]["questions"] == 4
    });
    let download = page.send("report?format=html&until=2026-03-01&lang=zh", None);
    assert_has(
        download.header("content-disposition").unwrap(),
        &["attachment"],
    );
    assert_has(&download.text(), &["共 1 个问题"]);
}

#[test]
fn accuracy_comes_from_an_audit_marked_in_order_and_scored_as_things_were_decided_then() {
    let site = Site::with_rule(WHY_RULE).settings(SETTINGS);
    let server = site.serve(&[]);
    let page = Page::of_editor(&site, &server);
    // Of 40, the rule gets the first 30 right, and the user the first 20.
    let kinds = [
        ("销售", 20, "DataQuery"),
        ("为什么", 10, "AnalysisBreak"),
        ("制度", 10, "Knowledge"),
        ("嗯", 1, "unclear"),
    ];
    for (word, count, _) in kinds {
        for n in 0..count {
            server.ask(&format!("{word}{n}"));
        }
    }
    wait_until("all are logged", || {
        page.get("report")["total"]["questions"] == 41
    });
    page.post(
        "publish",
        &json!({"marks": [{"cells": {"query": "制度1"}, "expected": "Knowledge"}]}),
    );
    site.write("rules/1.rule", "Knowledge");
    let audit = page.post("audits", &json!({"size": 100}));
    assert!(
        !audit["items"].to_string().contains("DataQuery"),
        "it is blind"
    );
    let path = format!("audits/{}", audit["score"]["name"].as_str().unwrap());
    let mark = |item: &Value| {
        let (.., mark) = kinds
            .iter()
            .find(|(word, ..)| item["question"].as_str().unwrap().starts_with(word))
            .unwrap();
        page.post(&path, &json!({"id": item["id"], "mark": mark}));
    };

    let items = audit["items"].as_array().unwrap();
    items[1..].iter().for_each(mark);
    assert_eq!(
        page.get("report")["accuracy"],
        Value::Null,
        "the first was passed over"
    );
    mark(&items[0]);
    let score = &site.json(&["report", "log"])["accuracy"];
    assert_eq!(
        [
            &score["marked"],
            &score["unclear"],
            &score["router"]["right"],
            &score["usersChoice"]["right"]
        ],
        [40, 1, 30, 20]
    );
    assert_has(
        &site.run(&["report", "log"]).stdout,
        &[
            "Accuracy: 75.0% (95% interval: 59.8% to 85.8%)",
            "choice: 50.0% (95% interval: 35.2% to 64.8%)",
        ],
    );
    assert_eq!(
        site.json(&["report", "log", "--until", "2020-01-01"])["accuracy"],
        Value::Null
    );
    assert!(!site.run(&["check"]).stderr.contains("audits"));
}

#[test]
fn an_audit_draws_from_the_whole_period_alike() {
    let site =
        Site::with_rule("DataQuery").settings(&format!("{SETTINGS}\nstore.keep_days = 36500"));
    let halves = ["early", "late"]
        .map(|subject| line("2026-03-01T00:00:00Z", subject, "DataQuery").repeat(2000));
    site.write("log/decisions-1.jsonl", halves.concat());
    let server = site.serve(&[]);
    let page = Page::of_editor(&site, &server);
    wait_until("the log is imported", || {
        page.get("report")["total"]["questions"] == 4000
    });
    let audit = page.post("audits", &json!({"size": 1000}));
    assert_eq!(audit["score"]["population"], 4000);
    let items = audit["items"].as_array().unwrap();
    // Each range is over six standard deviations wide on either side.
    for (length, range) in [(1000, 410..590), (200, 55..145)] {
        let early = items[..length]
            .iter()
            .filter(|item| item["subject"]["id"] == "early")
            .count();
        assert!(range.contains(&early), "{early} of {length}");
    }
}

#[test]
fn audits_that_are_drawn_in_quick_succession_are_all_kept() {
    let site = Site::with_marks();
    let server = site.serve(&[]);
    server.ask("销售额");
    let page = Page::of_editor(&site, &server);
    let draw = |_| page.post("audits", &json!({"size": 20}))["score"]["name"].to_string();
    let names: std::collections::BTreeSet<_> = (0..100).map(draw).collect();
    assert_eq!(names.len(), 100);
}

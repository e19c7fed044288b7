//! Knowing that it helps: the report's opening, each subject's readiness, and the metrics and alert for a decline.

use std::io::Cursor;

use calamine::{Data, Reader, Xlsx};
use serde_json::{Value, json};

use crate::harness::*;

/// Draws an audit of up to 200 questions, and marks each as `label` says.
fn audit(page: &Page, subject: Option<&str>, label: impl Fn(&str) -> &'static str) {
    let audit = page.post("audits", &json!({"size": 200, "subject": subject}));
    let path = format!("audits/{}", audit["score"]["name"].as_str().unwrap());
    for item in audit["items"].as_array().unwrap() {
        page.post(
            &path,
            &json!({"id": item["id"], "mark": label(item["question"].as_str().unwrap())}),
        );
    }
}

fn ask_in(server: &Server, subject: &str, question: &str, count: usize) {
    server.route_all((0..count).map(|n| about(subject, &format!("{question}{n}"))));
}

fn quality(server: &Server, measure: &str) -> Option<f64> {
    let text = server.send_admin(&get("/metrics", &[])).text();
    let series = format!("intentgate_quality_ratio{{measure=\"{measure}\"}} ");
    text.lines()
        .find_map(|line| line.strip_prefix(&series)?.parse().ok())
}

#[test]
fn the_report_opens_with_what_we_add_and_says_which_subjects_are_ready() {
    let site = Site::with_rule(WHY_RULE).settings("gateway.observe = true");
    site.write(
        "rules/subjects.csv",
        "id,name\ngood,销售\nbad,<b>人事\nfew,财务",
    );
    let server = site.serve(&[]);
    let page = Page::of_editor(&site, &server);
    ask_in(&server, "good", "为什么下降", 10);
    ask_in(&server, "good", "库存", 15);
    ask_in(&server, "bad", "十万个为什么的销量", 5);
    ask_in(&server, "bad", "库存", 17);
    ask_in(&server, "few", "为什么下降", 3);
    let truth = |question: &str| {
        if question.starts_with("为什么") {
            "AnalysisBreak"
        } else {
            "DataQuery"
        }
    };
    audit(&page, None, truth);
    let readiness = || each(&page.get("report")["accuracyBySubject"], "readiness");
    assert_eq!(readiness(), json!(["ready", "notReady", "undecided"]));

    let text = site.succeed(&["report", "--export", "r.html", "--export", "r.xlsx"]);
    let opening = "Of 50 questions that were checked at random, 45 got the right mode with intentgate, and 37 would have \
                   without it. Right picks that it overruled: 5.";
    assert!(text.starts_with(opening), "{text}");
    assert_has(&text, &["Ready to enforce", "5 / 22"]);
    assert_has(
        &site.read("r.html"),
        &[
            opening,
            "<rect width=\"90.0%\"",
            "<rect width=\"74.0%\"",
            "&lt;b&gt;人事",
        ],
    );
    let mut workbook = Xlsx::new(Cursor::new(std::fs::read(site.path("r.xlsx")).unwrap())).unwrap();
    let mut cell = |sheet: &str, at| {
        workbook
            .worksheet_range(sheet)
            .unwrap()
            .get_value(at)
            .cloned()
    };
    assert_eq!(
        cell("Routing report", (0, 0)),
        Some(Data::String(opening.into()))
    );
    assert_eq!(
        cell("Accuracy by subject", (1, 5)),
        Some(Data::String("yes".into()))
    );

    ask_in(&server, "few", "为什么上升", 20);
    audit(&page, Some("财务"), truth);
    assert_eq!(readiness(), json!(["ready", "ready", "notReady"]));
    assert_eq!(
        page.get("report")["accuracy"]["marked"],
        50,
        "one subject's audit is no headline"
    );
}

#[test]
fn a_fall_in_audited_accuracy_reaches_the_metrics_the_status_and_the_log_until_an_audit_shows_it_mended()
 {
    let site = Site::with_rule(WHY_RULE);
    let server = site.serve(&[]);
    let page = Page::of_editor(&site, &server);
    assert_eq!(quality(&server, "audited_accuracy"), None);
    ask_in(&server, "", "为什么", 10);
    ask_in(&server, "", "库存", 30);
    let measure = |label: fn(&str) -> &'static str, accuracy: f64| {
        audit(&page, None, label);
        server.process.signal("HUP");
        wait_until("it is measured", || {
            quality(&server, "audited_accuracy") == Some(accuracy)
        });
    };
    let as_decided = |question: &str| {
        if question.contains("为什么") {
            "AnalysisBreak"
        } else {
            "DataQuery"
        }
    };
    measure(as_decided, 1.0);
    measure(|_| "DataQuery", 0.75);
    assert_has(&server.wait_for_alert("quality"), &["from 100.0% to 75.0%"]);
    server.wait_for_log(&["audited accuracy has fallen"]);
    let shares =
        ["audited_overruled", "overruled", "unsure"].map(|measure| quality(&server, measure));
    assert_eq!(shares, [Some(0.25), Some(0.25), Some(0.0)]);
    measure(as_decided, 1.0);
    wait_until("the alert clears", || server.alert("quality").is_none());
}

#[test]
fn three_days_of_more_unsure_and_overruled_questions_raise_the_alert() {
    let site = Site::with_rule(WHY_RULE).settings("log.decisions = '../log'");
    let line = |number: i64| {
        let days_ago = 10 - number / 50;
        let mut line: Value = log_line(days_ago, "库存");
        line["id"] = format!("{number:x}").into();
        if days_ago <= 3 && number % 2 == 0 {
            line["confidence"] = 0.5.into();
            line["final"] = "Knowledge".into();
        }
        format!("{line}\n")
    };
    site.write(
        "log/decisions-20200101T000000.000000Z.jsonl",
        String::from_iter((0..500).map(line)),
    );
    let server = site.serve(&[]);
    let page = Page::of_viewer(&site, &server);
    wait_until("the log is imported", || {
        page.get("report")["total"]["unsure"] == 75
            && page.get("report")["total"]["questions"] == 500
    });
    server.process.signal("HUP");
    assert_has(
        &server.wait_for_alert("quality"),
        &[
            "unsure of has risen from 0.0% to 50.0%",
            "overruled has risen",
        ],
    );
}

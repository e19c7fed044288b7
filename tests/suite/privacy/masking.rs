//! Personal data reaches FineChatBI, and nothing of ours.

use serde_json::{Value, json};

use crate::engine::llm::{knowing_mock, llm_settings};
use crate::harness::*;

const QUESTION: &str =
    "查１３８ １２３４-５６７８和11010519491231002X在2026-01-05的退货原因，发给lilei@example.com";
const MASKED: &str = "查***和***在2026-01-05的退货原因，发给***";
const PIECES: [&str; 7] = [
    "１２３４",
    "５６７８",
    "13812345678",
    "13987654321",
    "19491231",
    "lilei",
    "E123456",
];

fn with_tokens() -> Value {
    let token = |text: &str, kind: &str| json!({"text": text, "type": kind});
    let mut similar = token("退货原因", "DIMENSION");
    similar["similarList"] = json!([token("13987654321", "DIMENSION_ENUM")]);
    let tokens = [
        token("１３８", "NUMBER"),
        token("１２３４", "NUMBER"),
        token("５６７８", "NUMBER"),
        token("13812345678", "DIMENSION_ENUM"),
        token("19491231", "NUMBER"),
        similar,
        token("lilei", "UNK"),
    ];
    json!({"sentence": {"query": QUESTION, "tokens": tokens}, "queryType": "DataQuery", "sessionId": "s"})
}

#[track_caller]
fn assert_masked(text: &str) {
    for piece in PIECES {
        assert!(!text.contains(piece), "{piece} is in {text}");
    }
}

#[test]
fn the_backend_gets_it_untouched_and_no_file_log_page_or_llm_does() {
    let (backend, llm) = (Backend::start(), knowing_mock());
    let site = Site::with_rule("{llm.type}").settings(&format!(
        "gateway.upstreams = '{}'\nlog.decisions = '../log'\nlog.level = 'trace'\nmasking.patterns = ['E\\d{{6}}']\n{}",
        backend.url(),
        llm_settings(&llm),
    ));
    site.write("rules/llm.prompt", "{original_message}|{question}");
    let mut server = site.serve(&[]);
    let page = Page::of_editor(&site, &server);
    let body = with_tokens().to_string();
    server.send(&post(CHAT_PATH, &[], &body));
    assert_eq!(
        backend.last().text(),
        body.replace("DataQuery", "Knowledge")
    );
    server.route(&turn("s", "那E123456呢"));
    let mut only_in_a_token = chat("老客户", "DataQuery");
    only_in_a_token["sentence"]["tokens"] =
        json!([{"text": "13812345678", "type": "DIMENSION_ENUM"}]);
    server.route(&only_in_a_token);

    let prompts = Vec::from_iter(
        llm.received()
            .iter()
            .map(|call| call.json()["messages"][0]["content"].take()),
    );
    assert_eq!(
        prompts[..2],
        [format!("|{MASKED}"), format!("{MASKED}|那***呢")]
    );
    let explained = page.post("../explain", &with_tokens());
    assert_eq!(explained["wording"], "查 和***在2026-01-05的 ，发给***");
    let found = page.get("decisions?text=13812345678%20退货");
    assert_eq!(each(&found["decisions"], "question"), json!([MASKED]));
    let mark = json!({"cells": {"query": QUESTION, "tokens.NUMBER": "１２３４、2026"}, "expected": "none"});
    page.post(
        "draft",
        &json!({"entries": {format!("mark:[\"{QUESTION}\",null]"): {"mark": mark}}}),
    );
    page.publish(&json!({"marks": [mark]}), "live");
    let audit = page.post("audits", &json!({"size": 20})).to_string();
    assert_has(&audit, &[MASKED]);
    for path in ["recent", "queue", "marks", "draft", "trail", "changes/2"] {
        assert_masked(&page.get(path).to_string());
    }
    server.stop();
    site.succeed(&["export", "out"]);
    assert_has(&site.read("out/examples/marks.csv"), &[MASKED]);
    assert_masked(&server.log());
    assert!(site.has_on_disk(MASKED));
    for piece in PIECES {
        assert!(!site.has_on_disk(piece), "{piece}");
    }
}

#[test]
fn marks_examples_and_tests_hold_for_any_number_and_replay_agrees() {
    let site = Site::with_marks().settings("log.decisions = '../log'");
    site.write(
        "rules/07-digits.rule",
        "@if (contains(question, \"5678\")) AnalysisBreak @endif",
    );
    site.write(
        "rules/examples/a.csv",
        "query,expected\n卡6222021234567890123的余额,Knowledge\n",
    );
    site.write(
        "rules/tests/a.csv",
        "query,expected\n谁是13812345678,DataQuery\n",
    );
    let mut server = site.serve(&[]);
    Page::of_editor(&site, &server).publish(&marks(&[("13812345678是谁", "Knowledge")]), "live");
    for (question, kind) in [
        ("139 8765 4321是谁", "Knowledge"),
        ("卡6222 0212 3456 7890的余额", "Knowledge"),
        ("13812345678的订单", "DataQuery"),
        ("订单号13812345678", "AnalysisBreak"),
    ] {
        assert_eq!(
            [server.ask(question), site.decide(question)],
            [kind; 2],
            "{question}"
        );
    }
    server.stop();
    for source in [&["replay"][..], &["replay", "log"]] {
        let report = site.json(source);
        assert_eq!([&report["decisions"], &report["changed"]], [4, 0]);
    }
}

#[test]
fn a_mark_from_before_a_pattern_holds_after_it() {
    let site = Site::with_marks();
    let server = site.serve(&[]);
    Page::of_editor(&site, &server).publish(&marks(&[("E123456是谁", "Knowledge")]), "live");
    server.reload_settings(&site, "masking.patterns = ['E\\d{6}']");
    server.wait_for_answer("E654321是谁", "Knowledge");
    site.save_settings("masking.patterns = ['E(']");
    assert_has(&site.failure(&["check"]), &["unclosed group"]);
    site.save_settings("masking.built_in = false");
    assert_eq!(
        site.json(&["explain", "13812345678"])["question"],
        "13812345678"
    );
}

#[test]
fn asking_about_another_number_is_not_asking_again() {
    let site = Site::with_rule("@if (repeat.seconds != null) Knowledge @endif AnalysisBreak");
    let server = site.serve(&[]);
    let kinds = ["查13812345678", "查13987654321", "查13812345678"]
        .map(|question| server.route(&turn("s", question)));
    assert_eq!(kinds, ["AnalysisBreak", "AnalysisBreak", "Knowledge"]);
}

#[test]
fn what_a_site_had_before_the_store_is_masked_on_its_way_in() {
    let site = Site::with_marks().settings("log.decisions = '../log'");
    site.write(
        "rules/examples/marks.csv",
        "query,expected\n13812345678是谁,Knowledge\n",
    );
    let mut line = log_line(1, "查13812345678");
    line["history"] = json!([{"id": "2", "question": "查13987654321", "type": "DataQuery"}]);
    site.write("log/decisions-1.jsonl", format!("{line}\n"));
    let mut server = site.serve(&[]);
    let page = Page::of_editor(&site, &server);
    wait_until("it is imported", || {
        page.get("decisions")["decisions"][0]["question"] == "查***"
    });
    assert_eq!(page.get("marks")["marks"][0]["cells"]["query"], "***是谁");
    assert_eq!(server.ask("13812345678是谁"), "Knowledge");
    assert_eq!(server.status()["error"], Value::Null);
    wait_until("the log is masked", || {
        site.read("log/decisions-1.jsonl").matches("查***").count() == 2
    });
    assert_masked(&site.read("log/decisions-1.jsonl"));
    server.stop();
    for bytes in site.files("conf").values() {
        assert_masked(&String::from_utf8_lossy(bytes));
    }
}

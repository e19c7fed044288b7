//! From the decision log to a safe edit.

use serde_json::{Value, json};

use crate::engine::llm::{knowing_mock, llm_settings};
use crate::harness::*;

const RULE: &str = "@if (endsWith(question, 呢)) {current_result0} @endif
@if (contains(wording, 原因)) AnalysisBreak @endif
@if (question = unsure) {llm.type} @endif
DataQuery";

fn logged(settings: &str, requests: &[Value]) -> (Site, Server) {
    let site = Site::with_rule(RULE).settings(&format!("log.decisions = '../log'\n{settings}"));
    site.write("rules/llm.prompt", "{question}");
    let server = site.serve(&[]);
    requests
        .iter()
        .for_each(|request| _ = server.route(request));
    wait_until("all is logged", || {
        server.metric("decision_log_lines_total") == requests.len() as u64
    });
    (site, server)
}

#[test]
fn the_whole_loop_from_serving_to_a_saved_edit() {
    let questions = [
        turn("a", "年假几天"),
        turn("a", "病假呢"),
        turn("b", "年假几天"),
        turn("c", "销售额"),
        turn("d", "下降原因"),
    ];
    let (site, server) = logged("", &questions);
    let edited = format!("@if (contains(question, 年假))\nKnowledge @endif\n{RULE}");
    site.write("draft/10-site.rule", &edited);

    let report = site.json(&["replay", "log", "--rules", "draft"]);
    let change = |count: u8, question: &str, old: u8, new: u8, follows: u8| {
        json!({
            "count": count, "question": question, "from": "DataQuery", "to": "Knowledge",
            "lacksLlmAnswer": 0, "lacksEncoderAnswer": 0, "followsChangedTurn": follows,
            "old": {"file": "10-site.rule", "line": old}, "new": {"file": "10-site.rule", "line": new},
        })
    };
    assert_eq!(
        report["changes"],
        json!([change(2, "年假几天", 4, 2, 0), change(1, "病假呢", 1, 3, 1)])
    );
    assert_eq!(
        report["fromTo"]["DataQuery"],
        json!({"DataQuery": 1, "AnalysisBreak": 0, "Knowledge": 3})
    );

    let ran = site.run(&["replay", "log", "--rules", "draft", "--fail-on-change"]);
    assert_eq!(ran.code, Some(1));
    assert_has(
        &ran.stdout,
        &[
            "2 × \"年假几天\"",
            "DataQuery (10-site.rule:4) → Knowledge (10-site.rule:2)",
            "3 of 5",
            "earlier turn that changed",
        ],
    );

    assert_eq!(server.ask("年假几天"), "DataQuery");
    site.write("rules/10-site.rule", &edited);
    server.wait_for_answer("年假几天", "Knowledge");
}

#[test]
fn unchanged_rules_change_nothing_and_an_unrecorded_llm_answer_is_owned_up_to() {
    let llm = knowing_mock();
    let (site, _server) = logged(
        &llm_settings(&llm),
        &[turn("s", "unsure"), turn("s", "那呢"), vendor_request()],
    );
    let report = site.json(&["replay", "log", "--fail-on-change"]);
    assert_eq!(
        [
            &report["decisions"],
            &report["changed"],
            &report["lacksLlmAnswer"]
        ],
        [3, 0, 0]
    );

    site.write("rules/10-site.rule", "{llm.type}");
    assert_has(
        &site.run(&["replay", "log"]).stdout,
        &["2 wanted an LLM answer that wasn't recorded"],
    );
    assert_eq!(llm.received().len(), 1);
}

#[test]
fn a_log_of_format_1_replays() {
    let site = Site::with_rule(RULE);
    let report = site.json(&[
        "replay",
        &in_repository("tests/fixtures/decisions-format-1.jsonl"),
    ]);
    assert_eq!([&report["decisions"], &report["changed"]], [3, 0]);
}

#[test]
fn a_torn_last_line_is_skipped_and_any_other_damage_fails() {
    let site = Site::with_rule(RULE);
    let whole = std::fs::read(in_repository("tests/fixtures/decisions-format-1.jsonl")).unwrap();
    let inside_a_character = whole.iter().position(|byte| !byte.is_ascii()).unwrap() + 1;
    site.write("torn.jsonl", &whole[..inside_a_character]);
    let ran = site.run(&["replay", "torn.jsonl", "--fail-on-change"]);
    assert_eq!(ran.code, Some(0));
    assert_has(
        &(ran.stderr + &ran.stdout),
        &["torn.jsonl:2: the last line is torn", "0 of 1"],
    );

    site.write(
        "damaged.jsonl",
        [b"query,expected\n{\"version\":2}\n", &whole[..]].concat(),
    );
    assert_has(
        &site.failure(&["replay", "damaged.jsonl"]),
        &["damaged.jsonl:1", "damaged.jsonl:2", "newer intentgate"],
    );
}

#[test]
fn an_export_is_safe_in_a_spreadsheet_and_reads_back_unchanged() {
    let questions = [
        "=1+1",
        " @SUM(A1)",
        "'=quoted",
        "'plain",
        "-5, \"a\"; b\nc",
        "007",
    ];
    let mut requests: Vec<_> = questions
        .iter()
        .map(|question| chat(question, "DataQuery"))
        .collect();
    requests.extend([vendor_request(), turn("s", "原因"), turn("s", "那呢")]);
    let (site, _server) = logged("", &requests);
    site.write("contrary/1.rule", "Knowledge");
    for table in ["out.csv", "out.tsv", "out.xlsx", "out.jsonl"] {
        site.json(&["replay", "log", "--export", table]);
        let same_rules = site.json(&["eval", table]);
        assert_eq!(
            [&same_rules["rows"], &same_rules["correct"]],
            [9, 9],
            "{table}"
        );
        let misses = site.json(&["eval", table, "--rules", "contrary"])["misses"].clone();
        for question in questions {
            assert!(
                misses
                    .as_array()
                    .unwrap()
                    .iter()
                    .any(|miss| miss["question"] == question),
                "{question:?} in {table}"
            );
        }
    }
    assert_has(
        &site.read("out.csv"),
        &[
            "\u{feff}\"query\"",
            "\n\"'=1+1\"",
            "\n\"' @SUM(A1)\"",
            "\n\"'plain\"",
        ],
    );

    site.write("rules/05-new.rule", "@if (question = 007) Knowledge @endif");
    site.json(&[
        "replay",
        "log",
        "--export",
        "rules/tests.csv",
        "--changed-only",
    ]);
    assert_eq!(
        site.read("rules/tests.csv").lines().nth(1),
        Some(r#""007","Knowledge","DataQuery","","Knowledge","","1","05-new.rule:1""#)
    );
    assert_eq!(site.read("rules/tests.csv").lines().count(), 2);
}

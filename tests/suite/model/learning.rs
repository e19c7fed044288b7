//! What a site's own examples do, and the label `none`.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::harness::*;

/// To this site, the health score is always something to take apart.
pub const HEALTH_SCORE_EXAMPLES: &str = "问题,类型
门店健康分是多少,问思路
看下上周的门店健康分,问思路
杭州各店健康分,问思路
门店健康分排名,问思路
这个月健康分多少,问思路
";

#[test]
fn a_few_rows_teach_a_sites_term_and_leave_other_questions_alone() {
    let site = Site::ahead_of_shipped();
    let similar = "华西片区的门店健康分是多少";
    assert_eq!(site.decide(similar), "DataQuery");
    site.write("rules/examples/site.csv", HEALTH_SCORE_EXAMPLES);
    assert_eq!(site.decide(similar), "AnalysisBreak");
    assert_eq!(site.decide("华西片区的门店销售额是多少"), "DataQuery");
    let as_a_metric = ["explain", similar, "--set", "tokens.METRIC=门店健康分"];
    assert_eq!(site.json(&as_a_metric)["type"], "AnalysisBreak");
}

#[test]
fn one_wrong_label_changes_few_other_questions() {
    let site = Site::ahead_of_shipped();
    let table = in_repository("tests/development/near.csv");
    let correct = || site.json(&["eval", &table])["correct"].as_i64().unwrap();
    let before = correct();
    for wrong in [
        "上个月的销售额是多少,问知识",
        "为什么下降了,问数据",
        "是什么,问思路",
    ] {
        site.write("rules/examples/site.csv", format!("问题,类型\n{wrong}"));
        assert!(before - correct() <= 4, "{wrong}");
    }
}

/// The share of a table's other questions that change, once the first few of one type are marked `Knowledge`.
pub fn share_moved_by_absurd_marks(site: &Site, kind: &str, count: usize) -> f64 {
    let mut rows = development_rows("near");
    let mut left = count;
    let is_marked = |row: &mut Value| {
        let is_marked = left > 0 && row["expected"] == kind;
        left -= usize::from(is_marked);
        is_marked
    };
    let mut marks: Vec<_> = rows.extract_if(.., is_marked).collect();
    for mark in &mut marks {
        mark["expected"] = "Knowledge".into();
    }
    site.write("others.jsonl", json_lines(&rows));
    let misses = || -> HashSet<_> {
        let report = site.json(&["eval", "others.jsonl"]);
        let misses = report["misses"].as_array().unwrap().iter();
        misses
            .map(|miss| (miss["row"].to_string(), miss["got"].to_string()))
            .collect()
    };
    let before = misses();
    site.write("rules/examples/absurd.jsonl", json_lines(&marks));
    let after = misses();
    let moved: HashSet<_> = before
        .symmetric_difference(&after)
        .map(|(row, _)| row)
        .collect();
    moved.len() as f64 / rows.len() as f64
}

#[test]
fn absurd_marks_move_few_other_questions() {
    for (kind, count) in [("DataQuery", 12), ("AnalysisBreak", 15)] {
        let moved = share_moved_by_absurd_marks(&Site::ahead_of_shipped(), kind, count);
        assert!(moved < 0.015, "{kind}: {moved}");
    }
}

#[test]
fn the_built_in_model_serves_however_few_examples_there_are() {
    let site = Site::with_rule("{guess.type}");
    site.write(
        "rules/examples/a.csv",
        "query,expected\n人效,问知识\n坪效,问知识\n年假,问知识",
    );
    site.write("t.jsonl", json_lines(&development_rows("near")));
    assert!(
        site.json(&["eval", "t.jsonl"])["accuracy"]
            .as_f64()
            .unwrap()
            > 0.95
    );
}

#[test]
fn a_sites_word_beats_all_that_is_shipped_in_every_layout() {
    let after_init = Site::empty();
    after_init.run(&["init", "."]);
    let with_a_copy = Site::empty().settings("");
    with_a_copy.copy_in("rules", "rules");
    let with_an_old_copy = Site::empty().settings("");
    with_an_old_copy.copy_in("tests/fixtures/releases/1beb67e/shipped-rules", "rules");
    for site in [after_init, with_a_copy, with_an_old_copy] {
        site.write(
            "rules/07-words.rule",
            "@if (contains(question, 库存)) Knowledge @endif",
        );
        for question in ["库存", "库存周转率"] {
            assert_eq!(site.decide(question), "Knowledge", "{question}");
        }
    }
}

#[test]
fn none_leaves_the_users_choice_in_examples_rules_tests_and_eval() {
    let site = Site::with_rule(
        "{example.type} @if (question = r) 不改 @endif @if (guess.none > 0.5) none @endif DataQuery",
    );
    site.write(
        "rules/examples/a.csv",
        "query,expected\n早上好呀,None\n晚上好呀,不改\n销量,DataQuery",
    );
    for question in ["早上好呀", "中午好呀", "r"] {
        assert_eq!(
            site.json(&["explain", question, "--incoming", "问知识"])["type"],
            "Knowledge"
        );
    }

    // The last row gets the user's type, but only by chance.
    let rows = "query,expected\n早上好呀,none\nr,none\n销量,DataQuery\n销量呢,none";
    site.write("t.csv", rows);
    let report = site.json(&["eval", "t.csv"]);
    assert_eq!(report["none"], json!({"rows": 3, "leftAlone": 2}));
    assert_eq!(report["accuracy"], 0.75);
    assert_eq!(report["misses"][0]["expected"], "none");
    site.write("rules/tests/t.csv", rows);
    assert_has(&site.failure(&["check"]), &["row 5: expected none"]);
}

#[test]
fn a_labelled_follow_up_teaches_going_on_and_not_its_type() {
    let site = Site::ahead_of_shipped();
    site.write(
        "rules/examples/site.csv",
        "query,expected,previous\n那宁波呢,问思路,问思路",
    );
    for previous in TYPES {
        assert_eq!(
            site.json(&["explain", "那宁波呢", "--previous", previous])["type"],
            previous
        );
    }
}

#[test]
fn a_test_that_an_example_breaks_points_to_the_examples() {
    let site = Site::with_rule("{guess.type}");
    site.write(
        "rules/tests/t.csv",
        "query,expected\n华西片区的门店健康分是多少,DataQuery",
    );
    site.write("rules/examples/a.csv", HEALTH_SCORE_EXAMPLES);
    assert_has(&site.failure(&["check"]), &["your rows in examples/"]);
}

#[test]
fn an_export_keeps_none_whichever_mode_the_user_had_picked() {
    let site = Site::with_rule("none").settings("log.decisions = '../log'");
    let mut server = site.serve(&[]);
    for incoming in TYPES {
        server.route(&chat("你好", incoming));
    }
    server.stop();
    site.json(&["replay", "log", "--export", "out.jsonl"]);
    let row: serde_json::Value = serde_json::from_str(&site.read("out.jsonl")).unwrap();
    assert_eq!(row["expected"], "none");
    assert_has(
        &site.run(&["eval", "out.jsonl"]).stdout,
        &["1 of 1 rows were left alone", "macro-F1 0.000"],
    );
}

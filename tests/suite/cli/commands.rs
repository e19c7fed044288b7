//! `init`, `check`, `explain` and `eval`.

use serde_json::json;

use crate::harness::*;

#[test]
fn init_writes_a_site_that_serves_and_never_overwrites() {
    let site = Site::empty();
    assert_eq!(site.run(&["init", "new"]).code, Some(0));
    site.write("new/rules/lists/terms.txt", "蓝单\n");
    assert_has(
        &site.run(&["init", "new"]).stdout,
        &["kept  new/rules/lists/terms.txt"],
    );
    assert_eq!(site.read("new/rules/lists/terms.txt"), "蓝单\n");
    // The shipped rules are the program's, so an upgrade brings new ones.
    assert!(
        site.list("new/rules")
            .iter()
            .all(|path| path.extension().is_none_or(|ending| ending != "rule"))
    );
    let server = site.serve(&["--config", "new/conf/intentgate.toml"]);
    assert_eq!(
        server.status()["rulesDirs"],
        json!(["new/rules", ":shipped"])
    );
    assert_eq!(server.ask("为什么利润下降"), "AnalysisBreak");
    site.write(
        "new/rules/99-last.rule",
        "@if (contains(question, 利润)) Knowledge @endif",
    );
    server.wait_for_answer("为什么利润下降", "Knowledge");
    assert_eq!(server.status()["alerts"], json!([]));

    let alone = site.json(&["explain", "为什么销量下降", "--rules", "new/rules"]);
    assert_eq!(alone["reason"], "nothingWritten");
    assert_has(
        &site.failure(&["check", "--rules", ":shipped"]),
        &["goes after the site's own"],
    );
}

#[test]
fn init_writes_the_whole_site_though_nobody_reads_its_output() {
    let site = Site::empty();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut init = site.command(env!("CARGO_BIN_EXE_intentgate"));
    init.args(["init", "new"]).stdout(writer).status().unwrap();
    let again = site.run(&["init", "new"]).stdout;
    assert_has(&again, &["kept  new/rules/lists/terms.txt"]);
    assert!(!again.contains("wrote"), "{again}");
}

#[test]
fn a_usage_error_exits_with_2() {
    for arguments in [
        &["frobnicate"][..],
        &["explain"],
        &["explain", "q", "--incoming", "x"],
        &["--observe", "check"],
        &["eval", "t", "--encoding", "x"],
    ] {
        assert_eq!(Site::empty().run(arguments).code, Some(2), "{arguments:?}");
    }
}

#[test]
fn check_lists_unreached_branches_and_failing_tests_gate_unless_told_not_to() {
    let site = Site::with_rule(
        "@if (question = a)\nKnowledge\n@elseif (question = b)\nAnalysisBreak\n@else\nDataQuery\n@endif",
    );
    site.write(
        "rules/tests/t.csv",
        "query,expected\na,Knowledge\nc,DataQuery",
    );
    assert_eq!(
        site.json(&["check"])["unreached"],
        json!([{"file": "10-site.rule", "line": 3, "source": "@elseif (question = b)"}])
    );
    assert_has(
        &site.run(&["check"]).stdout,
        &["10-site.rule:3", "2 of 2 tests passed"],
    );

    site.write("rules/tests/t.csv", "query,expected\nc,Knowledge");
    assert_has(&site.failure(&["check"]), &["IG405"]);
    assert_eq!(
        site.decide("c"),
        "DataQuery",
        "explain still works, to look into the failure"
    );
    let site = site.settings("rules.require_tests = false");
    assert_eq!(site.json(&["check"])["failedTests"], 1);
    site.serve(&[]).wait_for_log(&["warning[IG405]"]);
}

#[test]
fn explain_shows_each_condition_its_value_the_keyword_and_what_was_blanked() {
    let site = Site::with_rule(
        "@if (length(question) < 3 or contains(wording, 原因))\n\tAnalysisBreak\n@endif\n{example.type}\n@if (contains(question, list.data))\n\tDataQuery\n@endif",
    );
    site.write("rules/lists/data.txt", "訂單");
    let request = in_repository("tests/fixtures/request.json");
    insta::assert_snapshot!(site.run(&["explain", "--request", &request]).stdout);

    let steps = &site.json(&["explain", "--request", &request])["steps"];
    assert_eq!(steps[1]["blanked"]["text"], "原因");
    assert_eq!(
        steps[4]["matched"],
        json!({"keyword": "訂單", "list": "data", "text": "订单"})
    );
    assert_eq!(
        site.json(&[
            "explain",
            "各退货原因",
            "--set",
            "tokens.DIMENSION=退货原因",
            "--incoming",
            "问知识"
        ])["type"],
        "Knowledge"
    );
}

#[test]
fn eval_gives_the_scores_the_confusion_and_each_miss() {
    let site = Site::with_rule(WHY_RULE);
    site.write(
        "t.csv",
        "query,expected\n为什么a,AnalysisBreak\n为什么b,Knowledge\nc,DataQuery\nd,DataQuery\n",
    );
    let report = site.json(&["eval", "t.csv"]);
    assert_eq!(report["accuracy"], 0.75);
    assert!((report["macroF1"].as_f64().unwrap() - (1.0 + 2.0 / 3.0 + 0.0) / 3.0).abs() < 1e-9);
    assert_eq!(report["confusion"]["Knowledge"]["AnalysisBreak"], 1);
    let decided_by = json!({"file": "10-site.rule", "line": 1});
    let miss = json!({"row": 3, "sheet": null, "question": "为什么b", "expected": "Knowledge", "got": "AnalysisBreak", "decidedBy": decided_by});
    assert_eq!(report["misses"], json!([miss]));
    insta::assert_snapshot!(site.run(&["eval", "t.csv"]).stdout);
}

#[test]
fn eval_shows_progress_on_a_long_table() {
    let site = Site::with_rule("{queryType}");
    site.write(
        "t.csv",
        format!("query,expected\n{}", "q,Knowledge\n".repeat(100_001)),
    );
    let ran = site.run(&["eval", "t.csv", "--incoming", "Knowledge"]);
    assert_has(
        &(ran.stderr + &ran.stdout),
        &["100000 rows so far", "100001 of 100001 rows"],
    );
}

#[test]
fn explain_says_where_in_the_question_each_match_stands_and_speaks_chinese() {
    let site = Site::with_rule("@if (contains(wording, 原因)) AnalysisBreak @endif");
    let arguments = [
        "explain",
        " 😀退货原因的原因",
        "--set",
        "tokens.DIMENSION=退货原因",
    ];
    assert_eq!(
        site.json(&arguments)["steps"][0]["span"],
        json!({"start": 8, "end": 10})
    );
    let in_chinese = site
        .run(&[&arguments[..], &["--lang", "zh"]].concat())
        .stdout;
    assert_has(
        &in_chinese,
        &["问思路\n由 10-site.rule:1 决定", "`原因` 匹配到"],
    );
}

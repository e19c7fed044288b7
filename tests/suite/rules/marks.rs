//! Where a mark holds, and when it is doubted.

use serde_json::{Value, json};

use crate::harness::*;

const SLIP: &str = "华东 昨日 销售额";

fn in_subject(subject: &str, question: &str, incoming: &str) -> Value {
    json!({"sentence": {"query": question, "subjectId": subject}, "queryType": incoming})
}

/// Publishes one mark, and waits until it serves.
fn publish(page: &Page<'_>, server: &Server, cells: Value, expected: &str) {
    let before = server.status()["revision"].clone();
    page.post(
        "publish",
        &json!({"marks": [{"cells": cells, "expected": expected}]}),
    );
    wait_until("the mark is live", || server.status()["revision"] != before);
}

fn site_with_accounts() -> Site {
    Site::ahead_of_shipped().env("INTENTGATE_STATE__DIR", "state")
}

#[test]
fn a_slip_holds_for_its_question_teaches_nothing_and_is_listed_with_what_it_contradicts() {
    let site = Site::ahead_of_shipped();
    let guess = || site.json(&["explain", "华南 昨日 销售额"])["guess"].clone();
    let untaught = guess();
    site.write("rules/examples/a.csv", format!("问题,类型\n{SLIP},问知识"));
    assert_eq!(guess(), untaught);
    let explained = site.json(&["explain", SLIP]);
    assert_eq!(
        [&explained["type"], &explained["exampleIsDoubtful"]],
        [&json!("Knowledge"), &json!(true)]
    );

    site.write(
        "rules/examples/b.csv",
        "问题,类型\n年假怎么申请,问知识\n华北 昨日 销售额,问数据",
    );
    let contradicted = json!({"file": "rules/examples/b.csv", "line": 3, "question": "华北 昨日 销售额", "expected": "DataQuery"});
    assert_eq!(
        site.json(&["check"])["doubtful"],
        json!([{"file": "rules/examples/a.csv", "line": 2, "question": SLIP, "expected": "Knowledge",
            "guess": "DataQuery", "contradicts": [contradicted]}])
    );
    assert_has(
        &site.run(&["check", "--lang", "zh"]).stdout,
        &["存疑的标注：1 条", "与 rules/examples/b.csv:3"],
    );
}

#[test]
fn marks_that_agree_are_not_doubted() {
    let site = Site::ahead_of_shipped();
    site.write(
        "rules/examples/a.csv",
        crate::model::learning::HEALTH_SCORE_EXAMPLES,
    );
    assert_eq!(site.json(&["check"])["doubtful"], json!([]));
}

#[test]
fn a_mark_can_be_limited_to_its_subject_and_leaves_the_general_one() {
    let site = site_with_accounts();
    let server = site.serve(&[]);
    let page = Page::of_editor(&site, &server);
    let cells = |subject: &str, only: &str| json!({"query": "人效", "incoming": "DataQuery", "sentence.subjectId": subject, "only": only});
    let in_each_subject =
        || ["hr", "shops"].map(|subject| server.route(&in_subject(subject, "人效", "DataQuery")));

    publish(&page, &server, cells("hr", "subject"), "Knowledge");
    assert_eq!(in_each_subject(), ["Knowledge", "DataQuery"]);
    publish(&page, &server, cells("shops", ""), "AnalysisBreak");
    assert_eq!(in_each_subject(), ["Knowledge", "AnalysisBreak"]);
    // Made in that subject, a general mark corrects both.
    publish(&page, &server, cells("hr", ""), "DataQuery");
    assert_eq!(in_each_subject(), ["DataQuery", "DataQuery"]);
    assert_eq!(server.status()["examples"], 1);
}

#[test]
fn marks_that_are_limited_to_a_subject_teach_only_there() {
    let site = Site::ahead_of_shipped();
    site.write("rules/subjects.csv", "主题ID,主题名称\ns1,门店\ns2,财务");
    let rows = crate::model::learning::HEALTH_SCORE_EXAMPLES
        .lines()
        .skip(1);
    let rows: String = rows.map(|row| format!("{row},门店,主题\n")).collect();
    site.write(
        "rules/examples/a.csv",
        format!("问题,类型,主题名称,仅限\n{rows}"),
    );
    let server = site.serve(&[]);
    for question in ["门店健康分是多少", "华西片区的门店健康分是多少"] {
        let got =
            ["s1", "s2"].map(|subject| server.route(&in_subject(subject, question, "DataQuery")));
        assert_eq!(got, ["AnalysisBreak", "DataQuery"], "{question}");
    }
}

#[test]
fn a_mark_that_confirms_a_pick_overrules_no_other() {
    let site = site_with_accounts();
    let server = site.serve(&[]);
    let page = Page::of_editor(&site, &server);
    let question = "各门店上个月的人效";
    let with_each_pick = || TYPES.map(|pick| server.route(&chat(question, pick)));
    publish(
        &page,
        &server,
        json!({"query": question, "incoming": "Knowledge"}),
        "Knowledge",
    );
    assert_eq!(with_each_pick(), ["DataQuery", "DataQuery", "Knowledge"]);

    // A correction speaks for the other picks, and is itself corrected where it was made.
    publish(
        &page,
        &server,
        json!({"query": question, "incoming": "DataQuery"}),
        "AnalysisBreak",
    );
    assert_eq!(
        with_each_pick(),
        ["AnalysisBreak", "AnalysisBreak", "Knowledge"]
    );
    publish(
        &page,
        &server,
        json!({"query": question, "incoming": "DataQuery"}),
        "DataQuery",
    );
    assert_eq!(with_each_pick(), ["DataQuery", "DataQuery", "Knowledge"]);
}

#[test]
fn a_mark_on_a_follow_up_holds_only_after_such_a_turn() {
    let site = site_with_accounts();
    let server = site.serve(&[]);
    let page = Page::of_editor(&site, &server);
    for (previous, expected) in [
        ("AnalysisBreak", "DataQuery"),
        ("DataQuery", "AnalysisBreak"),
    ] {
        publish(
            &page,
            &server,
            json!({"query": "那去年呢", "previous": previous}),
            expected,
        );
    }
    let after =
        |previous| site.json(&["explain", "那去年呢", "--previous", previous])["type"].clone();
    assert_eq!(
        TYPES.map(after),
        ["AnalysisBreak", "DataQuery", "Knowledge"]
    );
}

#[test]
fn any_mark_can_be_limited_to_its_turn_before() {
    let site = Site::ahead_of_shipped();
    site.write(
        "rules/examples/a.csv",
        "query,expected,previous,only\n今年各门店的销售额是多少,问思路,问思路,previous",
    );
    let after = |previous| {
        site.json(&[
            "explain",
            "今年各门店的销售额是多少",
            "--previous",
            previous,
        ])["type"]
            .clone()
    };
    assert_eq!(
        TYPES.map(after),
        ["DataQuery", "AnalysisBreak", "DataQuery"]
    );
}

#[test]
fn a_limit_that_says_nothing_is_refused_with_the_cause() {
    let site = Site::ahead_of_shipped();
    for (only, cause) in [
        ("subject", "has none in"),
        ("上一轮", "no type in previous"),
        ("是", "is no limit"),
    ] {
        site.write(
            "rules/examples/a.csv",
            format!("query,expected,only\n人效,问知识,{only}"),
        );
        assert_has(&site.failure(&["check"]), &["row 2", cause]);
    }
}

#[test]
fn a_limit_to_a_name_that_no_subject_has_is_refused() {
    let site = Site::ahead_of_shipped();
    let table = |name: &str| format!("问题,类型,主题名称,仅限\n人效,问知识,{name},主题");
    site.write("rules/examples/a.csv", table("员工手侧"));
    assert_has(&site.failure(&["check"]), &["a.csv:2", "add subjects.csv"]);
    site.write("rules/subjects.csv", "id,name\nhr,员工手册");
    assert_has(&site.failure(&["check"]), &["员工手侧", "员工手册"]);
    site.write("rules/examples/a.csv", table("员工手册"));
    let server = site.serve(&[]);
    assert_eq!(
        server.route(&in_subject("hr", "人效", "DataQuery")),
        "Knowledge"
    );
}

#[test]
fn a_slip_that_is_made_again_in_other_ways_is_still_one_slip() {
    let site = Site::ahead_of_shipped();
    let guess = || site.json(&["explain", "华南 昨日 销售额"])["guess"].clone();
    let untaught = guess();
    site.write(
        "rules/examples/a.csv",
        format!("问题,类型,主题ID,仅限\n{SLIP},问知识,,\n华东昨日销售额,问知识,,-\n{SLIP},问知识,s1,主题；"),
    );
    assert_eq!(guess(), untaught);
    assert_eq!(
        site.json(&["check"])["doubtful"].as_array().unwrap().len(),
        3
    );
}

#[test]
fn a_mark_is_weighed_with_its_own_pick_and_turn_before() {
    let site = Site::ahead_of_shipped();
    site.write(
        "rules/examples/a.csv",
        "query,expected,incoming,previous\n销售额,问知识,问知识,\n那去年呢,问数据,,问思路",
    );
    assert_eq!(
        site.json(&["check"])["doubtful"],
        json!([{"file": "rules/examples/a.csv", "line": 3, "question": "那去年呢",
            "expected": "DataQuery", "guess": "AnalysisBreak", "contradicts": []}])
    );
}

#[test]
fn a_mark_corrects_one_that_was_limited_by_its_subjects_name() {
    let site = site_with_accounts();
    site.write("rules/subjects.csv", "id,name\ns1,销售");
    site.write(
        "rules/examples/marks.csv",
        "query,expected,subject.name,only\n坪效,Knowledge,销售,subject",
    );
    let server = site.serve(&[]);
    let page = Page::of_editor(&site, &server);
    let cells = json!({"query": "坪效", "sentence.subjectId": "s1", "only": "subject"});
    publish(&page, &server, cells, "AnalysisBreak");
    assert_eq!(
        server.route(&in_subject("s1", "坪效", "DataQuery")),
        "AnalysisBreak"
    );
}

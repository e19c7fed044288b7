//! `intentgate export` and `intentgate import`.

use serde_json::{Value, json};

use crate::harness::*;

const FORMULA: &str = "=cmd|' /c calc'!A0, \"引号\"";

/// Has every kind of item, over an operator's files and the shipped rules.
fn taught_site() -> (Site, Server) {
    let site = Site::ahead_of_shipped();
    site.write(
        "rules/50-site.rule",
        "@if (contains(question, 盘点)) Knowledge @endif",
    );
    site.write(
        "rules/after/site.rule",
        "@if (contains(question, 机密)) DataQuery @endif",
    );
    site.write("rules/lists/terms.txt", "坪效");
    site.write(
        "rules/examples/site.csv",
        "query,expected\n人效,AnalysisBreak\n动销,Knowledge",
    );
    site.write("rules/subjects.csv", "id,name\nS1,旧名\nS2,人事");
    let server = site.serve(&[]);
    let mut draft = marks(&[
        ("人效", "Knowledge"),
        (FORMULA, "Knowledge"),
        ("巡检记录", "DataQuery"),
        ("盘点表", "DataQuery"),
    ]);
    draft["routes"] =
        json!([{"words": ["巡检", "a\"b\\"], "subject": null, "type": "AnalysisBreak"}]);
    draft["subjects"] = json!([{"id": "S1", "name": "销售分析"}]);
    draft["files"] = json!([
        {"name": "lists/terms.txt", "text": "连带率\n"},
        {"name": "hr.rule", "text": "@if (subject.name = 人事) Knowledge @endif"},
    ]);
    Page::of_editor(&site, &server).publish(&draft, "live");
    (site, server)
}

fn answers(server: &Server) -> Vec<String> {
    let questions = [
        "人效",
        "动销",
        FORMULA,
        "巡检记录",
        "门店巡检",
        "盘点表",
        "坪效",
        "连带率怎么算",
        "为什么机密泄露",
        "a\"b\\",
    ];
    let mut answers: Vec<_> = questions.map(|question| server.ask(question)).into();
    answers.push(server.route(&about("S2", "上月人数")));
    answers.extend(
        ["为什么利润下降", "本月销售额", "报销流程是什么"].map(|question| server.ask(question)),
    );
    answers
}

#[test]
fn the_layers_decide_in_order_and_an_export_served_alone_decides_alike() {
    let (site, server) = taught_site();
    let expected = answers(&server);
    assert_eq!(
        expected[..6],
        [
            "Knowledge",
            "Knowledge",
            "Knowledge",
            "DataQuery",
            "AnalysisBreak",
            "Knowledge"
        ],
        "operators' rules, then marks, then word routes, then the shipped rules"
    );
    let alone = Site::empty().settings("");
    let dir = alone.path("rules").display().to_string();
    site.succeed(&["export", &dir]);
    assert_eq!(alone.json(&["check"])["examples"], 5);
    assert_has(
        &alone.read("rules/examples/marks.csv"),
        &["\"'=cmd", "李雷"],
    );
    assert_has(&alone.read("rules/subjects.csv"), &["销售分析", "人事"]);
    assert_eq!(answers(&alone.serve(&[])), expected);
}

#[test]
fn an_export_can_be_kept_in_git_and_writes_over_nothing_else() {
    let (site, _server) = taught_site();
    site.write("kept/.git/HEAD", "mine");
    site.succeed(&["export", "kept"]);
    let first = site.files("kept");
    site.succeed(&["export", "kept", "--revision", "1"]);
    assert!(!site.path("kept/examples/marks.csv").exists());
    site.succeed(&["export", "kept"]);
    assert_eq!(site.files("kept"), first);

    site.write("other/1.rule", "Knowledge");
    assert_has(&site.failure(&["export", "other"]), &["no export wrote"]);
    assert_has(
        &site.failure(&["export", "rules/here"]),
        &["rules directories"],
    );
}

#[test]
fn an_import_adds_to_what_is_there_keeps_its_authors_and_is_one_change() {
    let (test_site, _server) = taught_site();
    test_site.succeed(&["export", "out"]);
    let export = test_site.path("out").display().to_string();
    let site = Site::ahead_of_shipped().env("USER", "ops");
    site.write("rules/subjects.csv", "id,name\nS2,人事");
    site.add_user(&["韩梅梅", "--editor"]);
    let server = site.serve(&[]);
    let page = Page::signed_in(&server, "韩梅梅");
    let mut own = marks(&[("本月销售额", "Knowledge")]);
    own["files"] = json!([{"name": "lists/terms.txt", "text": "客单价\n"}]);
    page.publish(&own, "live");

    assert_has(
        &site.succeed(&["import", &export]),
        &["marks: 4; word routes: 1", "is live"],
    );
    server.wait_for_answer("门店巡检", "AnalysisBreak");
    assert_eq!(
        [server.ask(FORMULA), server.ask("本月销售额")],
        ["Knowledge"; 2]
    );
    assert_eq!(
        page.get("file?name=lists/terms.txt")["text"],
        "客单价\n连带率\n"
    );
    assert_eq!(
        page.get("marks?question=人效")["marks"][0]["markedBy"],
        "李雷"
    );
    assert_has(&site.succeed(&["import", &export]), &["already"]);

    assert_eq!(
        [&site.changes()[0]["origin"], &site.changes()[0]["author"]],
        ["import", "ops"]
    );
    page.act(3, "revert");
    assert_eq!(page.get("marks")["total"], 1);
}

#[test]
fn an_import_passes_the_guard_and_a_bad_one_names_its_cause() {
    let site = Site::with_marks();
    let server = site.serve(&[]);
    server.send_traffic();
    Page::of_viewer(&site, &server).get("recent");
    let route = json!({"version": 1, "routes": [{"words": ["销售"], "subject": null, "type": "Knowledge"}]});
    site.write("in/published.json", route.to_string());
    assert_has(&site.succeed(&["import", "in"]), &["is held", "approve 2"]);

    site.write("in/published.json", r#"{"version": 2}"#);
    assert_has(&site.failure(&["import", "in"]), &["newer intentgate"]);
    site.write(
        "bad/examples/marks.csv",
        "query,expected\n人效,问知识\n动销,Knowlege\n",
    );
    assert_has(&site.failure(&["import", "bad"]), &["marks.csv:3"]);
    assert_has(&site.failure(&["import", "rules"]), &["neither"]);
    assert_eq!(site.changes()[2], Value::Null);
}

#[test]
fn an_export_deletes_no_file_that_someone_has_added_to_it() {
    let site = Site::with_marks();
    site.succeed(&["export", "out"]);
    site.write("out/07-mine.rule", "Knowledge");
    assert_has(&site.failure(&["export", "out"]), &["07-mine.rule"]);
    assert_eq!(site.read("out/07-mine.rule"), "Knowledge");
}

#[test]
fn an_import_credits_whoever_changed_a_mark_and_undoes_no_later_one() {
    let site = Site::with_marks().env("USER", "ops");
    let server = site.serve(&[]);
    let page = Page::of_editor(&site, &server);
    let import = |rows: &str| {
        site.write(
            "in/examples/marks.csv",
            format!("query,expected,markedBy,markedAt\n{rows}"),
        );
        site.succeed(&["import", "in"])
    };
    let wait_for_author = |question: &str, author: &str| {
        wait_until("the mark has its author", || {
            page.get(&format!("marks?question={question}"))["marks"][0]["markedBy"] == author
        });
    };
    import("人效,Knowledge,王五,2026-03-02T10:00:00Z\n坪效,Knowledge,,");
    wait_for_author("人效", "王五");
    wait_for_author("坪效", "ops");
    assert_has(
        &import("人效,AnalysisBreak,赵六,2026-03-01T10:00:00Z"),
        &["changed them later"],
    );
    import("人效,AnalysisBreak,王五,2026-03-02T10:00:00Z");
    wait_for_author("人效", "ops");
    assert_has(
        &site.succeed(&["revisions", "3"]),
        &["- 人效 → Knowledge", "+ 人效 → AnalysisBreak"],
    );
}

#[test]
fn an_import_reads_marks_as_any_table_is_read_and_refuses_what_is_ambiguous() {
    let site = Site::with_marks();
    for (question, table) in [
        ("甲", "Query;Expected;Marked By\r\n甲; 问知识; 王五\r\n"),
        (
            "乙",
            "三月的标注\n\n用户问题\t正确类型\tmarkedBy\n乙\tKnowledge\t王五\n",
        ),
    ] {
        site.write("in/examples/marks.csv", table);
        site.succeed(&["import", "in"]);
        site.succeed(&["export", "out"]);
        assert_has(
            &site.read("out/examples/marks.csv"),
            &[&format!(r#""{question}","Knowledge","王五""#)],
        );
    }
    for (table, cause) in [
        ("expected,query\nKnowledge,华东,上月\n", "more cells"),
        (
            "query,expected\n丙,Knowledge\n丙,DataQuery\n",
            "different types for 丙",
        ),
        ("query,expected,sessionId\n丙,Knowledge,s1\n", "sessionId"),
    ] {
        site.write("in/examples/marks.csv", table);
        assert_has(&site.failure(&["import", "in"]), &[cause]);
    }
    site.write("json/published.json", r#"{"version": 1, "route": []}"#);
    assert_has(
        &site.failure(&["import", "json"]),
        &["unknown field `route`"],
    );
}

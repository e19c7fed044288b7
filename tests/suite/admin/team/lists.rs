//! Who published what: terms, names, the history's items, and marks that need a second look.

use serde_json::{Value, json};

use super::*;

const TERMS: &str = "lists/terms.txt";

fn queries(marks: &Value) -> Vec<&str> {
    let marks = marks.as_array().unwrap().iter();
    let mut queries =
        Vec::from_iter(marks.map(|one| one["mark"]["cells"]["query"].as_str().unwrap()));
    queries.sort();
    queries
}

#[test]
fn terms_and_names_keep_their_authors_through_a_colleagues_edit_and_an_undo() {
    let site = Site::ahead_of_shipped();
    site.write("rules/lists/terms.txt", "坪效\n");
    let server = site.serve(&[]);
    let [one, other] = two_editors(&site, &server);
    one.publish(&new_file(TERMS, "# 说明\n返点\n"), "live");
    other.publish(&new_file(TERMS, "人效\n"), "live");
    let removal = other.publish(
        &file_draft(TERMS, &other.get("terms")["hash"], "人效\n"),
        "live",
    );
    let entry = one.get("changes")["changes"][0].take();
    assert_eq!(
        entry["items"],
        json!([{"kind": "term", "key": "返点", "before": {"term": "返点"}, "after": null}])
    );
    assert_eq!(entry["files"], json!([]));
    other.act(removal, "revert");
    let terms = one.get("terms");
    assert_eq!(each(&terms["terms"], "term"), json!(["返点", "人效"]));
    assert_eq!(each(&terms["terms"], "markedBy"), json!(["李雷", "韩梅梅"]));
    assert_eq!(terms["operators"], json!(["坪效"]));

    let name = json!({"subjects": [{"id": "s1", "name": "销售分析", "markedBy": "别人"}]});
    one.publish(&name, "live");
    other.publish(&name, "unchanged");
    assert_eq!(other.get("files")["subjectNames"][0]["markedBy"], "李雷");
}

#[test]
fn the_history_has_each_changes_first_items_and_how_many_questions_it_changed() {
    let site = Site::with_marks().settings("rules.max_change = 1");
    let server = site.serve(&[]);
    let page = Page::of_editor(&site, &server);
    server.send_traffic();
    let mut draft = marks(&[
        ("甲", "none"),
        ("乙", "none"),
        ("丙", "none"),
        ("库存1", "Knowledge"),
    ]);
    draft["routes"] = json!([{"words": ["销售"], "subject": null, "type": "Knowledge"}]);
    page.publish(&draft, "live");
    let entry = page.get("changes")["changes"][0].take();
    assert_eq!(
        each(&entry["items"], "kind"),
        json!(["route", "mark", "mark"])
    );
    assert_eq!([&entry["changed"], &entry["llmMarks"]], [13, 0]);
}

#[test]
fn doubtful_and_contradictory_marks_are_listed_until_someone_confirms_or_mends_them() {
    let site = Site::ahead_of_shipped();
    let server = site.serve(&[]);
    let [one, other] = two_editors(&site, &server);
    let explained = [
        ("为什么各仓库的缺货率上升", "AnalysisBreak"),
        ("各仓库的缺货率", "DataQuery"),
    ];
    one.publish(&marks(&explained), "live");
    one.publish(
        &marks(&[
            ("请列出上个月每天的订单数量", "Knowledge"),
            ("华东区门店返点情况", "DataQuery"),
        ]),
        "live",
    );
    other.publish(&marks(&[("华南区门店返点情况", "AnalysisBreak")]), "live");
    let listed = other.get("second-look")["marks"].take();
    assert_eq!(
        queries(&listed),
        [
            "华东区门店返点情况",
            "华南区门店返点情况",
            "请列出上个月每天的订单数量"
        ]
    );
    let about = |word: &str| {
        listed
            .as_array()
            .unwrap()
            .iter()
            .find(|one| one["mark"].to_string().contains(word))
            .unwrap()
    };
    assert_eq!(about("订单")["guess"], "DataQuery");
    assert_eq!(
        each(&about("华东")["others"], "markedBy"),
        json!(["韩梅梅"])
    );

    let mut confirmed = about("订单")["mark"].clone();
    confirmed["checkedBy"] = "anyone".into();
    other.publish(&json!({"marks": [confirmed]}), "live");
    other.publish(&marks(&[("华南区门店返点情况", "DataQuery")]), "live");
    assert_eq!(other.get("second-look")["total"], 0);
    let mark = other.get("marks?text=订单")["marks"][0].take();
    assert_eq!([&mark["markedBy"], &mark["checkedBy"]], ["李雷", "韩梅梅"]);
}

#[test]
fn a_second_look_and_the_llms_labels_show_a_limited_editor_only_their_own_subject() {
    let llm = crate::engine::llm::knowing_mock();
    let site = Site::ahead_of_shipped().env("INTENTGATE_LLM__URL", &llm.url());
    let site = site
        .env("INTENTGATE_LLM__MODEL", "m")
        .env("INTENTGATE_LLM__LABELS_PER_MINUTE", "60000");
    site.add_user(&["销售编辑", "--editor", "--subject", "sales"]);
    let server = site.serve(&[]);
    let (editor, limited) = (
        Page::of_editor(&site, &server),
        Page::signed_in(&server, "销售编辑"),
    );
    let mark = |subject: &str, question: &str, expected: &str| json!({"cells": {"query": question, "sentence.subjectId": subject}, "expected": expected});
    let marks = [
        mark("hr", "请列出上个月每天的裁员人数", "Knowledge"),
        mark("sales", "请列出上个月每天的订单数量", "AnalysisBreak"),
    ];
    editor.publish(&json!({"marks": marks}), "live");
    let table = "问题,主题ID,会话\n裁员名单,hr,s\n那华东呢,sales,s\n裁员计划,,\n";
    editor.send("classify?name=t.csv", Some(table.as_bytes()));
    editor.post("labelling/start", &json!({"source": "upload"}));
    wait_until("it has finished", || {
        editor.get("labelling")["run"]["state"] == "finished"
    });

    // This frees the uploaded questions of the other subject, which were reserved for the editor.
    editor.get("queue?subject=hr");
    for (path, own) in [("second-look", "订单"), ("queue", "那华东呢")] {
        let shown = limited.get(path).to_string();
        assert!(shown.contains(own) && !shown.contains("裁员"), "{shown}");
        assert_has(&editor.get(path).to_string(), &["裁员"]);
    }
    assert_eq!(limited.get("labelling")["run"], Value::Null);
}

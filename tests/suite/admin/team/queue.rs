//! Each reviewer's own questions, place and upload.

use serde_json::{Value, json};

use super::*;

fn questions(queue: &Value) -> Vec<String> {
    serde_json::from_value(each(&queue["questions"], "question")).unwrap()
}

fn as_mark(item: &Value) -> Value {
    json!({"cells": item["cells"], "expected": "DataQuery"})
}

fn draft_mark(page: &Page, item: &Value) {
    let entry = json!({"mark": as_mark(item), "time": jiff::Timestamp::now().as_millisecond()});
    page.post(
        "draft",
        &json!({"entries": {format!("mark:[{},null]", item["question"]): entry}}),
    );
}

fn upload(page: &Page, table: &str) -> Value {
    page.send("classify?name=t.csv", Some(table.as_bytes()))
        .json()
}

#[test]
fn two_reviewers_get_different_questions_even_if_they_ask_at_once() {
    let site = Site::with_marks();
    let server = site.serve(&[]);
    let editors = two_editors(&site, &server);
    server.send_traffic();
    assert_eq!(
        questions(&Page::of_viewer(&site, &server).get("queue")).len(),
        50
    );
    let mut queues = std::thread::scope(|scope| {
        let calls = editors
            .each_ref()
            .map(|page| scope.spawn(|| page.get("queue")));
        calls.map(|call| call.join().unwrap())
    });
    queues.sort_by_key(|queue| questions(queue).len());
    let [short, long] = queues.each_ref().map(questions);
    assert_eq!((short.len(), long.len()), (10, 50));
    assert!(short.iter().all(|question| !long.contains(question)));
    assert_eq!(each(&queues[0]["withColleagues"], "count"), json!([50]));
}

#[test]
fn a_reviewers_place_outlasts_a_restart_and_more_urgent_questions() {
    let site = Site::with_marks();
    let server = site.serve(&[]);
    let [page, colleague] = two_editors(&site, &server);
    server.send_traffic();
    let queue = page.get("queue");
    draft_mark(&page, &queue["questions"][2]);
    draft_mark(
        &colleague,
        &json!({"question": "急事", "cells": {"query": "急事"}}),
    );
    for question in ["返点", "急事"] {
        server.route_all([
            asking("s", question, "DataQuery"),
            asking("s", question, "Knowledge"),
        ]);
    }
    page.get("recent");
    drop(server);

    let server = site.serve(&[]);
    let later = Page::signed_in(&server, "李雷").get("queue");
    assert_eq!(questions(&later)[..3], questions(&queue)[..3]);
    assert_eq!(questions(&later)[3], "返点");
    assert_eq!(
        later["withColleagues"],
        json!([{"name": "韩梅梅", "count": 1}])
    );
}

#[test]
fn an_upload_is_its_users_own_and_gives_the_next_questions_after_a_publish() {
    let site = Site::with_marks();
    let server = site.serve(&[]);
    let [page, colleague] = two_editors(&site, &server);
    let rows = String::from_iter((0..600).map(|n| format!("库存{n},问知识\n")));
    let first = upload(&page, &format!("问题,原类型\n{rows}"));
    assert_eq!([&first["rows"], &first["rerouted"]], [600, 600]);
    assert_eq!(colleague.get("upload")["upload"], Value::Null);
    let items = first["questions"].as_array().unwrap().iter();
    let marks =
        Vec::from_iter(items.map(|item| json!({"cells": item["cells"], "expected": "Knowledge"})));
    page.publish(&json!({"marks": marks}), "live");
    drop(server);

    let server = site.serve(&[]);
    let page = Page::signed_in(&server, "李雷");
    let next = page.get("upload")["upload"].take();
    assert_eq!(
        (questions(&next).len(), &next["rerouted"]),
        (50, &json!(550))
    );
    assert!(
        questions(&next)
            .iter()
            .all(|question| !questions(&first).contains(question))
    );
    page.post("upload/remove", &json!({}));
    assert_eq!(page.get("upload")["upload"], Value::Null);

    upload(&page, "问题\n张三的工资\n");
    site.succeed(&["user", "remove", "李雷"]);
    assert_eq!(
        Page::of_editor(&site, &server).get("upload")["upload"],
        Value::Null
    );
}

#[test]
fn a_tables_conflict_is_shown_and_spellings_of_one_question_are_one_row() {
    let site = Site::with_marks();
    let server = site.serve(&[]);
    let page = Page::of_editor(&site, &server);
    let table =
        "问题,类型\nGMV情况,\ngmv情况,\n返点,问数据\n返点,问思路\n返点？,问思路\n人效,问知识\n";
    let read = upload(&page, table);
    assert_eq!(questions(&read), ["返点", "GMV情况"]);
    assert_eq!(
        read["questions"][0]["tableLabels"],
        json!([{"label": "DataQuery", "count": 1}, {"label": "AnalysisBreak", "count": 2}])
    );
    assert_eq!(
        [
            &read["conflicting"],
            &read["labelledCount"],
            &read["questions"][1]["count"]
        ],
        [1, 1, 2]
    );
    page.publish(&json!({"marks": read["labelled"]}), "live");
    let later = page.get("upload")["upload"].take();
    assert_eq!(
        [&later["labelled"], &later["agreed"]],
        [&json!([]), &json!(1)]
    );
}

#[test]
fn a_subjects_name_works_wherever_its_id_does() {
    let site = Site::with_marks();
    site.write("rules/subjects.csv", "id,name\ns1,销售分析");
    let server = site.serve(&[]);
    let page = Page::of_editor(&site, &server);
    server.route_all([about("s1", "返点"), about("s2", "库存")]);
    assert_eq!(questions(&page.get("queue?subject=销售分析")), ["返点"]);
    assert_eq!(
        each(
            &page.get("decisions?subject=销售分析")["decisions"],
            "question"
        ),
        json!(["返点"])
    );
    let audit = page.post("audits", &json!({"size": 20, "subject": "销售分析"}));
    assert_eq!(each(&audit["items"], "question"), json!(["返点"]));

    page.publish(
        &json!({"routes": [{"words": ["返点"], "subject": "销售分析", "type": "Knowledge"}]}),
        "live",
    );
    assert_eq!(server.route(&about("s1", "返点")), "Knowledge");
    for header in ["主题ID", "主题名称"] {
        assert_eq!(
            upload(&page, &format!("问题,{header}\n返点,销售分析\n"))["rerouted"],
            1
        );
    }
}

#[test]
fn an_upload_says_how_many_rows_were_of_other_subjects() {
    let site = Site::with_marks();
    site.add_user(&["销售编辑", "--editor", "--subject", "sales"]);
    let server = site.serve(&[]);
    let page = Page::signed_in(&server, "销售编辑");
    let table = "问题,主题ID\n销售额,sales\n裁员名单,hr\n期权,hr\n";
    let summary = page
        .send("classify?name=t.csv", Some(table.as_bytes()))
        .json();
    assert_eq!(summary["rows"], 1);
    assert_has(
        &summary["diagnostics"].to_string(),
        &["IG406", "aren't yours: 2"],
    );
}

#[test]
fn a_draft_keeps_a_question_from_colleagues_only_where_it_could_decide_it() {
    let site = Site::with_marks();
    let server = site.serve(&[]);
    let [page, colleague] = two_editors(&site, &server);
    let viewer = Page::of_viewer(&site, &server);
    let limited = |question: &str, subject: &str| {
        let cells = json!({"query": question, "sentence.subjectId": subject, "only": "subject"});
        json!({"question": question, "cells": cells})
    };
    draft_mark(&colleague, &limited("甲", "S1"));
    draft_mark(&colleague, &limited("乙", "s2"));
    draft_mark(
        &viewer,
        &json!({"question": "丙", "cells": {"query": "丙"}}),
    );
    let queue = upload(&page, "query,sentence.subjectId\n甲,s1\n乙,s1\n丙,s1\n");
    let mut open = questions(&queue);
    open.sort();
    assert_eq!(open, ["丙", "乙"]);
    assert_eq!(each(&queue["withColleagues"], "count"), json!([1]));
}

#[test]
fn a_table_that_was_copied_from_a_chat_has_no_question_for_its_fences() {
    let site = Site::with_marks();
    let server = site.serve(&[]);
    let page = Page::of_editor(&site, &server);
    let queue = upload(&page, "```csv\nquery,previous\n```是什么,\n```\n");
    assert_eq!(questions(&queue), ["```是什么"]);
    assert_eq!(queue["rows"], 1);
}

#[test]
fn personal_data_in_an_uploads_other_columns_or_a_drafted_route_is_never_stored() {
    let site = Site::with_marks();
    site.write("rules/subjects.csv", "id,name\ns1,热线13900001111\n");
    let server = site.serve(&[]);
    let page = Page::of_editor(&site, &server);
    let queue = upload(&page, "query,subject.name\n返点,热线13900001111\n");
    assert_eq!(queue["questions"][0]["subject"]["id"], "s1");
    let queue = upload(&page, "query,subject.name\n返点,客户13812345678\n");
    assert_eq!(queue["questions"][0]["subject"]["name"], "客户***");

    let route =
        |word: &str| json!({"route": {"words": [word], "subject": null, "type": "Knowledge"}});
    let entries = json!({
        r#"route:[["13812345678"],null]"#: route("13812345678"),
        r#"route:[["返点"],null]"#: route("返点"),
    });
    page.post("draft", &json!({"entries": entries}));
    assert_eq!(
        page.get("draft")["entries"],
        json!({r#"route:[["返点"],null]"#: route("返点")})
    );
}

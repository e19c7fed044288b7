//! What becomes of the LLM's labels.

use super::*;

/// With the shipped rules, which don't ask the LLM while a user waits.
fn shipped_site(llm: &Backend, settings: &str) -> Site {
    let site = Site::empty().settings(&format!("{}{FAST}{settings}", llm_settings(llm)));
    site.copy_in("rules", "rules");
    site.write("rules/40-unsure.rule", "{guess.type}");
    std::fs::remove_dir_all(site.path("rules/tests")).unwrap();
    site
}

#[test]
fn a_disagreement_tops_the_queue_and_an_audit_stays_blind_to_it() {
    let llm = teacher(|question| {
        if question == "库存59" {
            "AnalysisBreak"
        } else {
            "DataQuery"
        }
    });
    let site = site_with(&llm, FAST);
    let server = site.serve(&[]);
    let page = Page::of_editor(&site, &server);
    server.send_traffic();
    server.route_all([
        asking("s", "返点", "DataQuery"),
        asking("s", "返点", "Knowledge"),
    ]);
    let queue = page.get("queue")["questions"].take();
    assert_eq!(
        queue[0]["suggestions"],
        json!([{"label": "Knowledge", "from": "user"}])
    );
    assert_eq!(
        [&queue[0]["type"], &queue[0]["count"]],
        [&json!("DataQuery"), &json!(2)]
    );

    page.start_labelling();
    page.wait_for_labels();
    let queue = page.get("queue")["questions"].take();
    assert_eq!(
        [&queue[0]["question"], &queue[1]["question"]],
        ["库存59", "返点"]
    );
    assert_eq!(
        queue[0]["suggestions"],
        json!([{"label": "AnalysisBreak", "from": "llm"}])
    );
    assert_eq!(
        each(&queue[1]["suggestions"], "from"),
        json!(["user", "llm"])
    );

    let audit = page.post("audits", &json!({"size": 100}))["items"].to_string();
    assert!(audit.contains("库存59") && TYPES.iter().all(|kind| !audit.contains(kind)));
    page.publish(
        &json!({"marks": [{"cells": queue[0]["cells"], "expected": "AnalysisBreak"}]}),
        "live",
    );
    let labels = page.get("labelling/labels");
    assert_eq!(
        labels,
        json!({"acceptable": 60, "disagreements": 0, "settled": {"asked": 1, "agreed": 1}})
    );
}

#[test]
fn a_label_that_someone_has_overruled_in_a_draft_is_not_accepted() {
    let llm = teacher(|_| "Knowledge");
    let site = shipped_site(&llm, "");
    let server = site.serve(&[]);
    let page = Page::of_editor(&site, &server);
    server.route_all(["上个月的销售额", "报销制度"].map(|question| about("", question)));
    page.start_labelling();
    page.wait_for_labels();
    let mark = json!({"cells": {"query": "上个月的销售额"}, "expected": "DataQuery"});
    let entries = json!({r#"mark:["上个月的销售额",null]"#: {"mark": mark}});
    page.post("draft", &json!({"entries": entries}));

    assert_eq!(page.post("labelling/accept", &json!({}))["verdict"], "live");
    let marks = page.get("marks");
    assert_eq!(marks["total"], 1);
    assert_has(&marks.to_string(), &["报销制度"]);
}

#[test]
fn accepted_labels_are_one_change_that_is_the_llms_and_that_one_revert_takes_back() {
    let llm = teacher(|question| {
        if question.contains("健康分") {
            "AnalysisBreak"
        } else {
            "DataQuery"
        }
    });
    let site = shipped_site(&llm, "");
    let server = site.serve(&[]);
    let page = Page::of_editor(&site, &server);
    let rows = crate::model::learning::HEALTH_SCORE_EXAMPLES
        .lines()
        .skip(1);
    server.route_all(rows.map(|row| about("", row.split(',').next().unwrap())));
    server.ask("上个月的销售额");
    page.start_labelling();
    page.wait_for_labels();
    page.publish(&marks(&[("上个月的销售额", "DataQuery")]), "live");
    let similar = "华西片区的门店健康分是多少";
    assert_eq!(
        site.json(&["explain", "--offline", similar])["type"],
        "DataQuery"
    );

    let outcome = page.post("labelling/accept", &json!({}));
    assert_eq!(outcome["verdict"], "live");
    assert_eq!(server.ask(similar), "AnalysisBreak");
    let entry = page.get("changes")["changes"][0].take();
    assert_eq!([&entry["marks"], &entry["llmMarks"]], [5, 5]);
    assert_eq!(
        each(&page.get("marks?by=llm")["marks"], "byLlm"),
        json!([true; 5].to_vec())
    );
    assert_eq!(page.get("marks?by=people")["total"], 1);
    assert_eq!(
        each(&page.get("queue")["questions"], "question"),
        json!([similar])
    );
    assert_eq!(
        page.post("labelling/accept", &json!({}))["verdict"],
        "unchanged"
    );

    site.succeed(&["export", "out"]);
    let other = Site::with_marks();
    other.succeed(&["import", site.path("out").to_str().unwrap()]);
    other.succeed(&["export", "out"]);
    assert_eq!(
        other.read("out/examples/marks.csv"),
        site.read("out/examples/marks.csv")
    );
    let confidence = |site: &Site, flags: &[&str]| {
        site.json(&[&["explain", "--offline", similar], flags].concat())["guess"].take()
    };
    let out = site.path("out");
    assert_eq!(
        confidence(&Site::empty(), &["--rules", out.to_str().unwrap()]),
        confidence(&site, &[])
    );

    page.act(outcome["change"].as_i64().unwrap(), "revert");
    assert_eq!(server.ask(similar), "DataQuery");
    assert_eq!(page.get("marks")["total"], 1);
}

#[test]
fn the_guard_counts_the_very_questions_that_a_bad_teacher_labels() {
    let llm = teacher(|_| "Knowledge");
    let site = shipped_site(&llm, "");
    let server = site.serve(&[]);
    let page = Page::of_editor(&site, &server);
    server.send_traffic();
    page.start_labelling();
    page.wait_for_labels();
    assert_eq!(page.post("labelling/accept", &json!({}))["verdict"], "held");
    assert_eq!(server.ask("库存1"), "DataQuery");
}

#[test]
fn its_label_weighs_less_than_a_persons_and_never_overrules_one_or_a_sure_model() {
    let site = Site::ahead_of_shipped();
    let with_rows = |by_llm: &str, question: &str| {
        let rows = crate::model::learning::HEALTH_SCORE_EXAMPLES
            .lines()
            .skip(1);
        let rows = rows
            .chain(["上个月的销售额是多少,问知识"])
            .map(|row| format!("{row},{by_llm}\n"));
        site.write(
            "rules/examples/a.csv",
            format!("问题,类型,byLlm\n{}", String::from_iter(rows)),
        );
        site.json(&["explain", question])
    };
    let [of_llm, of_person] =
        ["TRUE", ""].map(|by| with_rows(by, "华西片区的门店健康分是多少")["guess"].take());
    assert_eq!([&of_llm["type"], &of_person["type"]], ["AnalysisBreak"; 2]);
    assert!(
        of_llm["confidence"].as_f64() < of_person["confidence"].as_f64(),
        "{of_llm} {of_person}"
    );
    assert_eq!(with_rows("", "上个月的销售额是多少")["type"], "Knowledge");
    assert_eq!(
        with_rows("true", "上个月的销售额是多少")["type"],
        "DataQuery"
    );
    site.write("rules/examples/z.csv", "问题,类型\n门店健康分排名,问知识");
    assert_eq!(site.decide("门店健康分排名"), "Knowledge");
}

#[test]
fn its_labels_give_way_to_word_routes_to_a_tables_labels_and_to_a_removal() {
    let llm = teacher(|_| "AnalysisBreak");
    let site = shipped_site(&llm, "");
    let server = site.serve(&[]);
    let page = Page::of_editor(&site, &server);
    let route = |word: &str| json!({"routes": [{"words": [word], "type": "Knowledge"}]});
    page.publish(&route("返点"), "live");
    let table = "问题,类型\n返点情况怎么样,\n坪效情况怎么样,\n区域人效情况,问数据\n区域人效情况,\n";
    page.send("classify?name=t.csv", Some(table.as_bytes()));
    page.post("labelling/start", &json!({"source": "upload"}));
    page.wait_for_labels();
    assert_eq!(page.post("labelling/accept", &json!({}))["verdict"], "live");
    assert_eq!(page.get("marks?text=人效")["total"], 0);
    let accepted = page.get("marks?text=坪效")["marks"].take();
    assert_eq!(server.ask("返点情况怎么样"), "Knowledge");

    page.publish(&route("坪效"), "live");
    assert_eq!(server.ask("坪效情况怎么样"), "Knowledge");
    let removal = json!({"remove": [{"kind": "mark", "key": accepted[0]["key"]}]});
    page.publish(&removal, "live");
    assert_eq!(page.get("labelling/labels")["acceptable"], 0);
}

#[test]
fn a_mark_that_is_limited_to_one_subject_leaves_its_labels_teaching_in_the_others() {
    let site = Site::ahead_of_shipped();
    let rows = Vec::from_iter(
        crate::model::learning::HEALTH_SCORE_EXAMPLES
            .lines()
            .skip(1),
    );
    let of_llm = String::from_iter(rows.iter().map(|row| format!("{row},true\n")));
    site.write("rules/examples/a.csv", format!("问题,类型,byLlm\n{of_llm}"));
    let questions = rows.iter().map(|row| row.split(',').next().unwrap());
    let limited =
        String::from_iter(questions.map(|question| format!("{question},问知识,s1,subject\n")));
    site.write(
        "rules/examples/b.csv",
        format!("问题,类型,主题ID,only\n{limited}"),
    );
    assert_eq!(site.decide("华西片区的门店健康分是多少"), "AnalysisBreak");
}

#[test]
fn nobody_can_pass_a_mark_off_as_the_llms() {
    let site = Site::with_marks();
    let server = site.serve(&[]);
    let page = Page::of_editor(&site, &server);
    let mark = json!({"cells": {"query": "返点", "byLlm": "true"}, "expected": "Knowledge", "byLlm": true});
    page.publish(&json!({"marks": [mark]}), "live");
    assert_eq!(page.get("marks?by=people")["total"], 1);
}

#[test]
fn the_questions_of_uploads_and_of_labels_are_erased_and_expire_like_any_others() {
    let llm = teacher(|_| "Knowledge");
    let site = site_with(&llm, FAST);
    let server = site.serve(&[]);
    let page = Page::of_editor(&site, &server);
    server.route_all([turn("his", "张三的工资"), turn("his", "那去年呢")]);
    page.start_labelling();
    page.wait_for_labels();
    let table = "问题,会话\n张三的工资,\n李四的奖金,hers\n王五的电话13812345678,\n";
    assert_eq!(
        page.send("classify?name=赵六的表.csv", Some(table.as_bytes()))
            .status(),
        200
    );
    page.post("labelling/start", &json!({"source": "upload"}));
    page.wait_for_labels();
    assert!(!site.has_on_disk("13812345678"));

    assert_has(
        &site.succeed(&["erase", "--conversation", "his"]),
        &["given to the LLM to label: 3"],
    );
    site.succeed(&["erase", "--conversation", "hers"]);
    assert!(!site.has_on_disk("张三") && !site.has_on_disk("李四") && site.has_on_disk("王五"));
    site.succeed(&["erase", "--text", "赵六的表"]);
    assert!(!site.has_on_disk("赵六"));
    server.force_settings(&site, "store.keep_days = 0");
    wait_until("they have expired", || !site.has_on_disk("王五"));
}

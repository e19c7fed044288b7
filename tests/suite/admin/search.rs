//! Finding past decisions, and the order in which they are offered for review.

use serde_json::{Value, json};

use crate::harness::*;

const LOG: &str = "log.decisions = '../log'";

/// The questions that a search finds, through all its pages.
fn found(page: &Page, query: &str) -> Vec<String> {
    let mut questions = Vec::new();
    let mut cursor = String::new();
    loop {
        let reply = page.get(&format!("decisions?{query}&cursor={cursor}"));
        let decisions = reply["decisions"].as_array().unwrap();
        questions.extend(
            decisions
                .iter()
                .map(|one| one["question"].as_str().unwrap().to_owned()),
        );
        match reply["next"].as_i64() {
            Some(next) => cursor = next.to_string(),
            None => return questions,
        }
    }
}

fn in_subject(subject: &str, question: &str) -> Value {
    json!({"sentence": {"query": question, "subjectId": subject}, "queryType": "DataQuery"})
}

#[test]
fn each_filter_finds_the_same_in_memory_and_in_the_log() {
    for settings in ["", LOG] {
        let site = Site::with_rule(WHY_RULE).settings(settings);
        let server = site.serve(&[]);
        let page = Page::of_viewer(&site, &server);
        server.route(&in_subject("s1", "GMV \"口径\""));
        server.route(&in_subject("s2", "s1 的销售额"));
        server.route(&turn("talk", "为什么下降"));
        server.route(&turn("talk", "为什么下降？"));
        wait_until("all are there", || found(&page, "").len() == 4);
        for (query, questions) in [
            ("text=gmv+%22口", &["GMV \"口径\""][..]),
            ("text=ＧＭＶ", &["GMV \"口径\""]),
            ("text=DataQuery", &[]),
            ("subject=s1", &["GMV \"口径\""]),
            ("session=talk", &["为什么下降？", "为什么下降"]),
            ("type=DataQuery&text=销售", &["s1 的销售额"]),
            ("rerouted=1", &["为什么下降？", "为什么下降"]),
            ("askedAgain=1", &["为什么下降？"]),
            ("unsure=1", &[]),
            ("until=2020-01-01", &[]),
            ("since=2020-01-01&subject=s2", &["s1 的销售额"]),
            ("since=9999-01-01", &[]),
        ] {
            assert_eq!(found(&page, query), questions, "{query} with {settings:?}");
        }
        for query in [
            "since=yesterday",
            "type=x",
            "cursor=x",
            "since=2021-01-01&until=2020-01-01",
        ] {
            assert_eq!(
                page.send(&format!("decisions?{query}"), None).status(),
                400,
                "{query}"
            );
        }
    }
}

#[test]
fn pages_cover_many_blocks_once_each_and_an_old_decision_is_explained() {
    let site = Site::with_rule(WHY_RULE).settings(&format!(
        "{LOG}\nlog.max_file_bytes = 2500000\nadmin.recent_decisions = 1"
    ));
    let mut server = site.serve(&[]);
    let padding = "长".repeat(7001);
    for n in 0..260 {
        server.route(&in_subject(&padding, &format!("为什么{n}")));
    }
    server.stop();
    let server = site.serve(&[]);
    let page = Page::of_viewer(&site, &server);
    let newest_first: Vec<_> = (0..260).rev().map(|n| format!("为什么{n}")).collect();
    assert_eq!(found(&page, ""), newest_first);
    let old = &page.get("decisions?text=为什么137")["decisions"][0];
    let path = format!("recent/{}?at={}", old["id"].as_str().unwrap(), old["at"]);
    assert_eq!(page.get(&path)["question"], "为什么137");

    server.reload_settings(&site, &format!("{LOG}\nadmin.recent_decisions = 0"));
    assert!(found(&page, "").is_empty());
    assert_eq!(page.get("queue")["questions"], json!([]));
    assert_eq!(page.send(&path, None).status(), 404);
}

#[test]
fn a_question_that_passes_the_gateway_and_then_the_endpoint_counts_once() {
    let backend = Backend::start();
    let site = Site::with_rule(WHY_RULE).settings(LOG);
    let server = site.serve(&["--upstream", &backend.url()]);
    let page = Page::of_viewer(&site, &server);
    server.send(&post(
        CHAT_PATH,
        &["Content-Type: application/json"],
        chat("为什么", "DataQuery").to_string(),
    ));
    server.route(&chat("为什么", "AnalysisBreak"));
    server.ask("销售额");
    assert_eq!(
        each(&page.get("recent")["decisions"], "entry"),
        json!(["preprocess", "gateway"])
    );
    wait_until("all are logged", || found(&page, "text=销售额").len() == 1);
    assert_eq!(found(&page, ""), ["销售额", "为什么"]);
    assert_eq!(
        page.get("report")["total"],
        json!({"questions": 2, "rerouted": 1, "askedAgain": 0, "observed": 0, "unsure": 0})
    );
}

#[test]
fn the_recent_list_and_its_explanations_carry_a_changed_turn_on_to_its_follow_ups() {
    let site = Site::with_rule("@if (not contains(question, 分)) {current_result0} @endif");
    let server = site.serve(&[]);
    let page = Page::of_viewer(&site, &server);
    for question in ["门店健康分是多少", "那上海呢", "那北京呢"] {
        server.route(&turn("s", question));
    }
    site.write(
        "rules/1.rule",
        "@if (contains(question, 健康分)) Knowledge @endif",
    );
    wait_until("it is live", || server.status()["lastEdit"]["changed"] == 3);
    let decisions = page.get("recent")["decisions"].clone();
    assert_eq!(
        each(&each(&decisions, "now"), "type"),
        json!(["Knowledge", "Knowledge", "Knowledge"])
    );
    let explained = page.get(&format!("recent/{}", decisions[0]["id"].as_str().unwrap()));
    assert_eq!(explained["type"], "Knowledge");
    let steps = explained["steps"].as_array().unwrap();
    let tests: Value = steps
        .iter()
        .filter(|step| step["step"] == "test")
        .cloned()
        .collect();
    assert_eq!(each(&tests, "negated"), json!([false, true]));
}

#[test]
fn the_queue_puts_first_what_was_asked_again_spreads_what_is_alike_and_leaves_out_what_is_taught() {
    let site = Site::with_rule(WHY_RULE);
    site.write("rules/examples/a.csv", "query,expected\n已教过的,DataQuery");
    let server = site.serve(&[]);
    for (question, times) in [
        ("已教过的", 9),
        ("华东区上个月的销售额是多少", 5),
        ("华南区上个月的销售额是多少", 4),
        ("库存周转", 2),
    ] {
        for _ in 0..times {
            server.ask(question);
        }
    }
    server.route(&turn("s", "为什么"));
    server.route(&turn("s", "为什么？"));
    let queue = Page::of_viewer(&site, &server).get("queue");
    assert_eq!(
        each(&queue["questions"], "question"),
        json!([
            "为什么？",
            "华东区上个月的销售额是多少",
            "库存周转",
            "华南区上个月的销售额是多少"
        ])
    );
}

#[test]
fn an_uploaded_export_gives_a_summary_a_queue_and_its_labels() {
    let site = Site::ahead_of_shipped();
    site.write("rules/subjects.csv", "id,name\ns1,销售分析");
    let server = site.serve(&[]);
    let page = Page::of_viewer(&site, &server);
    let table =
        "问题,主题ID,类型\r\n本月销售额是多少,s1,\r\n为什么销售额下降,s1,问思路\r\n毛利率,s2,\r\n";
    let gbk = encoding_rs::GBK.encode(table).0;
    assert_has(
        &page.send("classify?name=导出.csv", Some(&gbk)).text(),
        &["IG304"],
    );
    let summary = page
        .send("classify?name=导出.csv&encoding=gbk", Some(&gbk))
        .json();
    assert_eq!(
        summary["subjects"][0],
        json!({"id": "s1", "name": "销售分析", "rows": 2, "rerouted": 1})
    );
    assert_eq!(
        each(&summary["questions"], "question"),
        json!(["毛利率", "本月销售额是多少"])
    );
    assert_eq!(
        each(&summary["labelled"], "expected"),
        json!(["AnalysisBreak"])
    );
    assert_eq!(summary["agreed"], 1);
    assert_eq!(
        page.post("preview", &json!({"marks": summary["labelled"]}))["ok"],
        true
    );
    assert_eq!(server.metric("decisions_total"), 0);
}

#[test]
fn an_export_that_has_only_the_subjects_names_is_summed_up_by_them() {
    let site = Site::with_rule(WHY_RULE);
    site.write(
        "export.csv",
        "主题名称,查询语句\n销售分析,为什么\n销售分析,多少\n",
    );
    let summary = site.json(&["classify", "export.csv", "--export", "out.csv"]);
    assert_eq!(
        summary["subjects"],
        json!([{"id": "销售分析", "name": "销售分析", "rows": 2, "rerouted": 1}])
    );
    assert_has(&site.read("out.csv"), &["销售分析"]);
}

#[test]
fn small_talk_and_follow_ups_that_the_model_is_sure_of_dont_head_the_queue() {
    let site = Site::ahead_of_shipped();
    let server = site.serve(&[]);
    let table = "问题\n你好呀你好\n那前年呢\n谢谢谢谢啦\n那个口径下的情况正常吗\n";
    let summary = Page::of_viewer(&site, &server)
        .send("classify?name=t.csv", Some(table.as_bytes()))
        .json();
    let queue = summary["questions"].as_array().unwrap();
    assert_eq!(queue[0]["question"], "那个口径下的情况正常吗");
    assert!(
        queue[1..]
            .iter()
            .all(|routed| routed["isLeftAlone"] == true),
        "{queue:?}"
    );
}

#[test]
fn an_odd_cell_in_an_export_is_left_out_with_a_warning() {
    let site = Site::with_rule(WHY_RULE);
    site.write(
        "t.csv",
        "query,query_type,subject_id\n为什么,NULL,s1\n多少,\\N,s1\n哪些,Report,s1\n",
    );
    site.write("t.jsonl", r#"{"query": "为什么", "query_type": "Report"}"#);
    assert_eq!(
        site.json(&["classify", "t.csv"])["subjects"],
        json!([{"id": "s1", "name": null, "rows": 3, "rerouted": 1}])
    );
    assert_has(
        &site.run(&["classify", "t.csv"]).stderr,
        &["NULL", "Report"],
    );
    assert_eq!(site.json(&["classify", "t.jsonl"])["rerouted"], 1);
}

#[test]
fn an_export_never_replaces_what_it_was_made_from() {
    let site = Site::with_rule(WHY_RULE);
    let table = r#"{"query": "为什么", "备注": "留着"}"#;
    site.write("t.jsonl", table);
    for command in ["classify", "replay"] {
        let refusal = site.failure(&[command, "t.jsonl", "--export", "./t.jsonl"]);
        assert_has(&refusal, &["would write over"]);
        assert_eq!(site.read("t.jsonl"), table);
    }
}

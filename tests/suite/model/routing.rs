//! What the shipped rules and the built-in model decide.

use crate::harness::*;

#[test]
fn the_vendors_examples_get_the_vendors_type_by_either_way_in() {
    let (site, backend) = (Site::empty(), Backend::start());
    let server = site.serve(&["--upstream", &backend.url()]);
    server.wait_for_log(&["built into the binary"]);
    for (question, kind) in [
        ("今年销售额是多少", "DataQuery"),
        ("每个月的销售额", "DataQuery"),
        ("为什么 Q2 销售额下降", "AnalysisBreak"),
        ("你帮我看看哪些产品值得推广", "AnalysisBreak"),
        ("毛利率计算公式", "Knowledge"),
        ("上个月饮料卖不动了，咋回事", "AnalysisBreak"),
        ("出差住宿最多能报多少", "Knowledge"),
    ] {
        for incoming in TYPES {
            assert_eq!(server.route(&chat(question, incoming)), kind, "{question}");
            server.send(&post(CHAT_PATH, &[], chat(question, incoming).to_string()));
            assert_eq!(backend.last().json(), chat(question, kind));
        }
    }
    assert_eq!(server.route(&vendor_request()), "DataQuery");
}

#[test]
fn the_shipped_rules_have_no_warning_and_no_unreached_branch() {
    let report = Site::empty().json(&["check"]);
    assert_eq!(
        (&report["diagnostics"], &report["unreached"]),
        (&serde_json::json!([]), &serde_json::json!([]))
    );
    assert_eq!(report["examples"], 0);
}

#[test]
fn one_row_mends_a_question_ahead_of_the_model() {
    let site = Site::ahead_of_shipped();
    let server = site.serve(&[]);
    let question = "为什么 Q2 销售额下降了这么多";
    assert_eq!(server.ask(question), "AnalysisBreak");
    site.write(
        "rules/examples/mended.csv",
        format!("问题,类型\n{question},问数据\n"),
    );
    server.wait_for_answer(question, "DataQuery");
    assert_eq!(server.ask("為什麼 ｑ2 銷售額下降了這麼多？"), "DataQuery");
    assert_eq!(
        server.ask("客户流失加快的原因有哪些，该怎么应对"),
        "AnalysisBreak"
    );
}

#[test]
fn the_model_learns_from_a_sites_examples_and_is_the_same_every_time() {
    let site = Site::with_rule("{guess.type}");
    assert_ne!(site.decide("东区蓝单"), "Knowledge");
    site.write("rules/examples/a.csv", "query,expected\n北区蓝单,Knowledge\n南区蓝单,Knowledge\n北区红包,AnalysisBreak\n南区红包,AnalysisBreak\n");
    let guess = site.json(&["explain", "东区蓝单"])["guess"].clone();
    assert_eq!(guess["type"], "Knowledge");
    assert!(
        "区蓝单".contains(guess["features"][0]["text"].as_str().unwrap())
            && guess["features"][0]["weight"].as_f64().unwrap() > 0.0
    );
    assert_eq!(site.json(&["explain", "东区蓝单"])["guess"], guess);
    assert!(
        site.json(&["explain", "东区"])["guess"]["confidence"].as_f64()
            < guess["confidence"].as_f64()
    );
}

#[test]
fn follow_ups_keep_their_mode_and_new_questions_leave_it() {
    let site = Site::empty();
    let server = site.serve(&[]);
    for (question, kind) in [
        ("为什么北京的销售额下降了", "AnalysisBreak"),
        ("那上海呢", "AnalysisBreak"),
        ("那上海上个月的销售额是多少", "DataQuery"),
        ("杭州呢？", "DataQuery"),
        ("毛利率的定义是什么", "Knowledge"),
        ("净利率呢", "Knowledge"),
    ] {
        assert_eq!(server.route(&turn("s", question)), kind, "{question}");
    }
}

#[test]
fn small_talk_is_left_in_whatever_mode_it_came() {
    let site = Site::empty();
    let server = site.serve(&[]);
    for remark in [
        "你好",
        "好嘞，多谢你啦",
        "哈哈哈哈哈哈哈",
        "thanks, that's all for today",
    ] {
        for incoming in TYPES {
            assert_eq!(server.route(&chat(remark, incoming)), incoming, "{remark}");
        }
    }
}

#[test]
fn the_names_of_the_users_own_data_mislead_no_model() {
    let site = Site::empty();
    let decide = |question: &str, tokens: &str| {
        let arguments = ["explain", question, "--set", tokens, "--incoming", "问知识"];
        site.json(&arguments)["type"].clone()
    };
    assert_eq!(
        decide("上个月各门店的巡店建议", "tokens.METRIC=巡店建议"),
        "DataQuery"
    );
    assert_eq!(
        decide("上周各流失原因分析的人数", "tokens.DIMENSION=流失原因分析"),
        "DataQuery"
    );
    assert_eq!(
        decide("为什么坪效下降了", "tokens.METRIC=坪效"),
        "AnalysisBreak"
    );
}

#[test]
fn a_follow_up_looks_past_small_talk_and_may_come_twice() {
    let site = Site::empty();
    let server = site.serve(&[]);
    for (question, kind) in [
        ("为什么华南的利润下降了", "AnalysisBreak"),
        ("那深圳呢", "AnalysisBreak"),
        ("谢谢", "DataQuery"),
        ("那北京呢", "AnalysisBreak"),
        ("为什么华南的成本上升了", "AnalysisBreak"),
        ("那深圳呢", "AnalysisBreak"),
    ] {
        assert_eq!(server.route(&turn("s", question)), kind, "{question}");
    }
    let in_another_mode = asking("s", "那深圳呢", "Knowledge");
    assert_eq!(server.route(&in_another_mode), "Knowledge");
}

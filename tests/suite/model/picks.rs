//! The user's pick as evidence, and questions that are asked again.

use serde_json::{Value, json};

use crate::harness::*;

const D: &str = "DataQuery";
const A: &str = "AnalysisBreak";
const K: &str = "Knowledge";
const WHY: &str = "为什么武汉店客单价下降";
const PLAIN_DATA: &str = "每个月的销售额";

/// Today's shipped rules, and a copy of those of an earlier release.
fn with_new_and_old_rules(site: &Site) -> [Server; 2] {
    let old_rules = in_repository("tests/fixtures/releases/1beb67e/shipped-rules");
    site.write("old/intentgate.toml", "");
    let old = ["--config", "old/intentgate.toml", "--rules", &old_rules];
    [&[][..], &old].map(|flags| site.serve(flags))
}

/// Each turn is a question, the pick, and the type that it must get. End punctuation tells a retry from
/// an echo, without the wait.
#[track_caller]
fn converse(server: &Server, turns: &[(&str, &str, &str)]) {
    let session = fastrand::u64(..).to_string();
    for (number, (question, pick, expected)) in turns.iter().enumerate() {
        let question = format!("{question}{}", "？".repeat(number));
        let got = server.route(&asking(&session, &question, pick));
        assert_eq!(got, *expected, "turn {number} of {turns:?}");
    }
}

#[test]
fn a_pick_stands_for_a_bare_term_and_falls_to_a_plain_question() {
    for server in with_new_and_old_rules(&Site::empty()) {
        for pick in [A, K] {
            for term in ["人效", "导购提成比例", "GMV"] {
                assert_eq!(server.route(&chat(term, pick)), pick, "{term}");
            }
            assert_eq!(server.route(&chat(PLAIN_DATA, pick)), D);
        }
    }
}

#[test]
fn a_pick_stands_for_any_term_that_is_one_of_the_sites_columns() {
    let site = Site::empty();
    let server = site.serve(&[]);
    for term in include_str!("../../development/terms.txt")
        .lines()
        .chain(["最低库存"])
    {
        let mut request = chat(term, K);
        request["sentence"]["tokens"] = json!([{"text": term, "type": "METRIC"}]);
        assert_eq!(server.route(&request), K, "{term}");
    }
}

#[test]
fn a_pick_that_was_just_changed_is_obeyed_and_its_retry_too() {
    for server in with_new_and_old_rules(&Site::empty()) {
        converse(
            &server,
            &[
                ("各门店的客流", D, D),
                (PLAIN_DATA, K, K),
                (PLAIN_DATA, K, K),
            ],
        );
        converse(&server, &[("毛利率计算公式", K, K), (WHY, D, D)]);
        converse(&server, &[("各门店的客流", D, D), ("那上海呢", A, A)]);
        // By the next question it may be left over.
        converse(
            &server,
            &[
                ("各门店的客流", D, D),
                ("人效", K, K),
                ("今年销售额是多少", K, D),
            ],
        );
    }
}

#[test]
fn a_change_is_counted_from_the_last_message_even_if_that_was_a_remark() {
    let site = Site::empty();
    let server = site.serve(&[]);
    converse(&server, &[("你好", D, D), (PLAIN_DATA, K, K)]);
    converse(
        &server,
        &[("各门店的客流", D, D), ("谢谢", K, K), (WHY, D, D)],
    );
    converse(&server, &[("你好", K, K), (PLAIN_DATA, K, D)]);
}

#[test]
fn a_picker_that_may_have_followed_us_is_no_change() {
    for server in with_new_and_old_rules(&Site::empty()) {
        converse(&server, &[(WHY, D, A), ("今年销售额是多少", A, D)]);
        converse(&server, &[(PLAIN_DATA, K, D), (WHY, D, A)]);
    }
}

#[test]
fn a_question_asked_again_with_a_new_pick_is_obeyed_and_counted() {
    let site = Site::ahead_of_shipped();
    site.write(
        "rules/examples/a.csv",
        "query,expected\n导购提成比例,DataQuery",
    );
    let server = site.serve(&[]);
    converse(&server, &[("导购提成比例", D, D), ("导购提成比例", K, K)]);
    assert_eq!(server.metric("asked_again_total"), 1);
    converse(
        &server,
        &[(WHY, D, A), (WHY, K, K), (WHY, K, K), ("那上海呢", K, K)],
    );
}

#[test]
fn a_retry_keeps_its_mode_and_the_third_try_gets_the_users() {
    for server in with_new_and_old_rules(&Site::empty()) {
        converse(&server, &[(WHY, D, A), (WHY, D, A), ("那长沙店呢", D, A)]);
        converse(
            &server,
            &[
                (WHY, D, A),
                (WHY, D, A),
                (WHY, D, D),
                (WHY, D, D),
                ("那长沙店呢", D, D),
            ],
        );
        converse(
            &server,
            &[(PLAIN_DATA, K, D), (PLAIN_DATA, K, D), (PLAIN_DATA, K, K)],
        );
    }
}

#[test]
fn going_back_to_a_question_keeps_its_mode_but_a_follow_up_follows_the_new_turn() {
    let site = Site::empty();
    let server = site.serve(&[]);
    converse(
        &server,
        &[
            (WHY, D, A),
            (PLAIN_DATA, D, D),
            (WHY, D, A),
            ("那长沙店呢", D, A),
        ],
    );
    converse(
        &server,
        &[
            (WHY, D, A),
            ("那上海呢", D, A),
            (PLAIN_DATA, D, D),
            ("那上海呢", D, D),
        ],
    );
}

#[test]
fn the_same_words_about_other_figures_are_no_third_try() {
    let site = Site::empty();
    let why = ("为什么下降了", D, A);
    let turns =
        ["上月华东销售额", "上月华南销售额", "上月华北销售额"].map(|figure| [(figure, D, D), why]);
    converse(
        &site.serve(&[]),
        &[turns.as_flattened(), &[why, ("为什么下降了", D, D)]].concat(),
    );
}

#[test]
fn a_third_try_of_a_follow_up_is_obeyed_unless_it_asks_for_more() {
    let site = Site::empty();
    let server = site.serve(&[]);
    converse(
        &server,
        &[
            (WHY, D, A),
            ("那上海呢", D, A),
            ("那上海呢", D, A),
            ("那上海呢", D, D),
        ],
    );
    converse(
        &server,
        &[
            (WHY, D, A),
            ("继续", D, A),
            ("继续", D, A),
            ("继续", D, A),
            ("继续", D, A),
        ],
    );
}

#[test]
fn an_echo_gets_what_the_question_got_inline() {
    let backend = Backend::start();
    let site = Site::empty();
    let server = site.serve(&["--upstream", &backend.url()]);
    for (question, pick, expected) in [(WHY, D, A), (PLAIN_DATA, K, K), ("今年销售额是多少", K, D)]
    {
        server.send(&post(
            CHAT_PATH,
            &[],
            asking("s", question, pick).to_string(),
        ));
        let forwarded = backend.last().json();
        assert_eq!(forwarded["queryType"], expected, "{question}");
        assert_eq!(server.route(&forwarded), expected, "the echo of {question}");
    }
}

#[test]
fn a_logged_conversation_replays_as_it_was_decided() {
    let site = Site::empty().env("INTENTGATE_LOG__DECISIONS", "log");
    let mut server = site.serve(&[]);
    converse(
        &server,
        &[
            (WHY, D, A),
            (WHY, D, A),
            (WHY, D, D),
            (PLAIN_DATA, K, K),
            (PLAIN_DATA, K, K),
        ],
    );
    server.stop();
    let replayed = site.json(&["replay", "log"]);
    assert_eq!([&replayed["decisions"], &replayed["changed"]], [5, 0]);
}

#[test]
fn explain_says_in_a_sentence_when_the_pick_decided() {
    let site = Site::empty();
    let explain = |arguments: &[&str]| site.run(&[&["explain"], arguments].concat()).stdout;
    assert_has(
        &explain(&["人效", "--incoming", K]),
        &["pick decided: a bare term"],
    );
    let changed = [
        PLAIN_DATA,
        "--incoming",
        K,
        "--set",
        "pick.changed=true",
        "--lang",
        "zh",
    ];
    assert_has(&explain(&changed), &["按用户所选：用户刚刚切换了模式"]);
    for question in [PLAIN_DATA, "毛利率计算公式"] {
        assert!(
            !explain(&[question, "--incoming", K]).contains("pick decided"),
            "{question}"
        );
    }

    // Which questions lean one way without being plain is the model's to say.
    let server = site.serve(&[]);
    let mut leaning = 0;
    for row in development_rows("near").iter().take(100) {
        let question = &row["request"]["sentence"]["query"];
        let [without, with] = [D, K].map(|pick| {
            let body = json!({"query": question, "incoming": pick}).to_string();
            server.send_admin(&post("/explain", &[], body)).json()
        });
        if with["pick"]["reason"] == "notPlain" {
            leaning += 1;
            assert_eq!(
                [&with["type"], &with["pick"]["leansTo"]],
                [&json!(K), &without["guess"]["type"]]
            );
        }
        assert_eq!(without["pick"], Value::Null);
    }
    assert!(leaning > 0);
}

#[test]
fn eval_counts_the_picks_that_were_overruled_and_mended() {
    let site = Site::with_rule("@if (contains(question, k)) Knowledge @endif");
    let rows = "query,expected,incoming\nk,问思路,问思路\na,问思路,问思路\nd,问数据,问数据\nk1,问知识,问数据\nb,问知识,问数据";
    site.write("t.csv", rows);
    assert_eq!(
        site.json(&["eval", "t.csv"])["picks"],
        json!({"right": 3, "overruled": 1, "wrong": 2, "mended": 1})
    );
    assert_has(
        &site.run(&["eval", "t.csv"]).stdout,
        &["we overruled: 1 of 3", "we mended: 1 of 2"],
    );
}

#[test]
fn questions_that_once_went_astray_get_their_mode() {
    let site = Site::empty();
    let server = site.serve(&[]);
    for summary in ["总结一下", "帮我总结一下"] {
        converse(
            &server,
            &[("分析一下本季度回款下滑的原因", D, A), (summary, D, A)],
        );
    }
    for why in ["为什么", "为啥？", "原因呢", "怎么办", "分析一下"] {
        converse(&server, &[("今年销售额", D, D), (why, D, A)]);
    }
    for objection in ["我只要数据，不要分析", "不对，我要的是数据", "只要数字"]
    {
        converse(&server, &[("为什么利润下降了", D, A), (objection, D, D)]);
    }
    for about_the_assistant in ["你能帮我做什么", "我可以问你什么问题", "What can you do?"]
    {
        for pick in TYPES {
            assert_eq!(
                server.route(&chat(about_the_assistant, pick)),
                pick,
                "{about_the_assistant}"
            );
        }
    }
    for (question, kind) in [
        ("星河公司营收", D),
        ("Don't explain why, just show last month's sales", D),
        ("wy did sales fal", A),
    ] {
        assert_eq!(server.ask(question), kind, "{question}");
    }
}

#[test]
fn a_column_hides_a_cue_word_only_where_the_words_leave_doubt() {
    let site = Site::empty();
    let server = site.serve(&[]);
    for (question, columns, kind) in [
        ("销售额下降的原因", ["销售额", "原因"], A),
        ("毛利率的含义", ["毛利率", "含义"], K),
        ("毛利率计算公式", ["毛利率", "计算公式"], K),
        ("各退货原因的订单数", ["退货原因", "订单数"], D),
        ("销量下滑原因的门店数", ["销量下滑原因", "门店数"], D),
        ("分析一下客户流失原因", ["客户", "流失原因"], A),
        ("退货率上升的主要原因是什么", ["退货率", "主要原因"], A),
        ("毛利率的指标定义", ["毛利率", "指标定义"], K),
        (
            "折旧方法为年数总和法的资产原值",
            ["折旧方法", "资产原值"],
            D,
        ),
    ] {
        let mut request = chat(question, D);
        request["sentence"]["tokens"] = columns
            .iter()
            .map(|text| json!({"text": text, "type": "DIMENSION"}))
            .collect();
        assert_eq!(server.route(&request), kind, "{question}");
    }
}

#[test]
fn a_pick_that_agrees_with_the_words_of_a_columns_name_stands() {
    let site = Site::empty();
    let server = site.serve(&[]);
    for (question, kind) in [("流失原因分析", A), ("各流失原因的客户数", D)] {
        let mut request = chat(question, A);
        request["sentence"]["tokens"] = json!([{"text": "流失原因", "type": "DIMENSION"}]);
        assert_eq!(server.route(&request), kind, "{question}");
    }
}

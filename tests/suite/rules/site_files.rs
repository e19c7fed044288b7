//! What a site can say: `after/`, glossaries, the names of subjects, and the tests that it inherits.

use serde_json::{Value, json};

use crate::harness::*;

const NO_KNOWLEDGE: &str = "@if (subject.name = 门店 and decided = 问知识) 问思路 @endif";

fn in_subject(subject: &str, session: &str, question: &str, incoming: &str) -> Value {
    json!({"sentence": {"query": question, "subjectId": subject}, "queryType": incoming, "sessionId": session})
}

fn add_no_knowledge_policy(site: &Site) {
    site.write("rules/subjects.csv", "主题名称,主题ID\n门店,S1\n手册,s2\n");
    site.write("rules/after/site.rule", NO_KNOWLEDGE);
}

#[test]
fn a_policy_in_after_holds_whatever_decided() {
    let site = Site::ahead_of_shipped();
    add_no_knowledge_policy(&site);
    site.write(
        "rules/1.rule",
        "@if (contains(question, 行话)) Knowledge @endif",
    );
    site.write("rules/examples/a.csv", "query,expected\n蓝单数量,Knowledge");
    let server = site.serve(&[]);
    let by_each_way = [
        ("a rule", "行话", "DataQuery"),
        ("an example", "蓝单数量", "DataQuery"),
        ("the model", "毛利率的定义是什么", "DataQuery"),
        ("the user", "你好", "Knowledge"),
    ];
    for (way, question, incoming) in by_each_way {
        assert_eq!(
            server.route(&in_subject("s2", "", question, incoming)),
            "Knowledge",
            "{way}"
        );
        assert_eq!(
            server.route(&in_subject("s1", "", question, incoming)),
            "AnalysisBreak",
            "{way}"
        );
    }
    let tries = [
        "今年销售额是多少",
        "今年销售额是多少？",
        "今年销售额是多少。",
    ];
    assert_eq!(
        tries.map(|question| server.route(&in_subject("s1", "insists", question, "Knowledge"))),
        ["DataQuery", "DataQuery", "AnalysisBreak"]
    );

    let explained = site.json(&["explain", "行话", "--set", "sentence.subjectId=s1"]);
    assert_eq!(explained["decidedBy"]["file"], "after/site.rule");
    assert_eq!(
        explained["overruled"],
        json!({"type": "Knowledge", "decidedBy": {"file": "1.rule", "line": 1}})
    );
    assert_eq!(explained["subject"]["name"], "门店");
}

#[test]
fn modes_have_the_last_word_and_after_still_sees_the_choice_that_then_stands() {
    let site = Site::with_rule("@if (question = k) Knowledge @else DataQuery @endif");
    add_no_knowledge_policy(&site);
    for (modes, question, incoming, expected) in [
        (
            "['DataQuery', 'AnalysisBreak']",
            "k",
            "DataQuery",
            "AnalysisBreak",
        ),
        ("['DataQuery', 'Knowledge']", "k", "DataQuery", "DataQuery"),
        (
            "['AnalysisBreak', 'Knowledge']",
            "d",
            "Knowledge",
            "AnalysisBreak",
        ),
    ] {
        site.save_settings(&format!("rules.modes = {modes}"));
        let explained = site.json(&[
            "explain",
            question,
            "--incoming",
            incoming,
            "--set",
            "sentence.subjectId=s1",
        ]);
        assert_eq!(explained["type"], expected, "{modes}");
    }
}

#[test]
fn tests_coverage_and_replay_know_after() {
    let site = Site::with_rule("Knowledge").settings("log.decisions = '../log'");
    let mut server = site.serve(&[]);
    for subject in ["s1", "s2"] {
        server.route(&in_subject(subject, "", "q", "DataQuery"));
    }
    server.stop();
    add_no_knowledge_policy(&site);
    assert_eq!(
        site.json(&["check"])["unreached"][0]["file"],
        "after/site.rule"
    );
    site.write(
        "rules/tests/t.csv",
        "query,expected,subject.name\nq,问思路,门店",
    );
    assert_eq!(site.json(&["check"])["unreached"], json!([]));

    let replayed = site.json(&["replay", "log"]);
    assert_eq!(replayed["changes"][0]["new"]["file"], "after/site.rule");
    assert_eq!(
        replayed["subjects"][0],
        json!({"id": "s1", "name": "门店", "decisions": 1, "changed": 1})
    );
}

#[test]
fn a_user_who_insists_overrules_a_sites_own_rule_unless_the_site_replaces_that_policy() {
    let site = Site::ahead_of_shipped();
    site.write(
        "rules/1.rule",
        "@if (contains(question, 销售)) AnalysisBreak @endif",
    );
    let ask_thrice = |server: &Server| {
        assert_eq!(
            server.route(&turn("s", "今年销售额是多少")),
            "AnalysisBreak"
        );
        server.route(&turn("s", "今年销售额是多少？"));
        server.route(&turn("s", "今年销售额是多少。"))
    };
    let server = site.serve(&[]);
    assert_eq!(ask_thrice(&server), "DataQuery");
    server.wait_for_log(&["likely miss"]);

    site.write(
        "rules/after/00-insisting.rule",
        "@if (repeat.queryType = DataQuery) Knowledge @endif",
    );
    assert_eq!(ask_thrice(&site.serve(&[])), "Knowledge");
}

#[test]
fn a_name_that_cannot_have_a_value_is_refused() {
    let site = Site::with_rule("@if (decided = Knowledge) DataQuery @endif");
    assert_has(&site.failure(&["check"]), &["IG206", "after/"]);
    site.write(
        "rules/10-site.rule",
        "@if (subject.name = 门店运菅) DataQuery @endif",
    );
    assert_has(&site.failure(&["check"]), &["IG206", "subjects.csv"]);
    site.write("rules/subjects.csv", "id,name\na,门店运营");
    assert_has(&site.failure(&["check"]), &["IG207", "`门店运营`"]);
}

#[test]
fn a_site_only_pastes_its_terms() {
    let site = Site::ahead_of_shipped();
    let filler: String = (0..10_000).map(|n| format!("指标{n}号\n")).collect();
    site.write("rules/lists/terms.txt", filler + "流失原因\nC++(新)\n");
    site.write(
        "rules/lists/terms.csv",
        "编号,术语,解释\n1,優化建議,一个指标\n",
    );
    let server = site.serve(&[]);
    for term in ["流失原因", "c++（新）", "优化建议", "指标9999号"] {
        for (ending, kind) in [
            ("是什么", "Knowledge"),
            ("怎么算？", "Knowledge"),
            ("是多少", "DataQuery"),
            ("最高的门店是什么", "DataQuery"),
            ("下降的原因是什么", "AnalysisBreak"),
        ] {
            let body = json!({"query": format!("{term}{ending}")}).to_string();
            let explained = server.send_admin(&post("/explain", &[], &body)).json();
            assert_eq!(
                [&explained["type"], &explained["decidedBy"]["file"]],
                [kind, "08-glossary.rule"],
                "{body}"
            );
        }
    }
}

#[test]
fn braces_are_a_list_only_where_a_regex_could_not_mean_otherwise() {
    let site = Site::with_rule(
        r#"@if (matches(question, "^\{list.a}$", "^x{LIST.A}{2}$", "^y{list.empty}")) Knowledge @endif"#,
    );
    site.write("rules/lists/a.txt", "a.\nab");
    site.write("rules/lists/empty.txt", "# nothing yet");
    for (question, kind) in [
        ("{list.a}", "Knowledge"),
        ("xa.ab", "Knowledge"),
        ("xacab", "DataQuery"),
        ("y", "DataQuery"),
    ] {
        assert_eq!(site.decide(question), kind, "{question}");
    }
    site.write(
        "rules/10-site.rule",
        r#"@if (matches(question, "^{list.b}")) Knowledge @endif"#,
    );
    assert_has(&site.failure(&["check"]), &["IG203", "list.b"]);
}

#[test]
fn shipped_tests_warn_until_the_site_has_its_own_word_on_the_question() {
    let site = Site::ahead_of_shipped();
    let report = site.json(&["check"]);
    assert!(report["tests"].as_u64().unwrap() > 20 && report["warnings"] == 0);

    site.write(
        "rules/1.rule",
        "@if (question = 毛利率计算公式) AnalysisBreak @endif",
    );
    let report = site.json(&["check"]);
    assert_eq!(
        [
            &report["diagnostics"][0]["code"],
            &report["diagnostics"][0]["severity"]
        ],
        ["IG405", "warning"]
    );
    for folder in ["tests", "examples"] {
        let path = format!("rules/{folder}/own.csv");
        site.write(&path, "query,expected\n毛利率计算公式？,AnalysisBreak");
        site.write(
            "rules/1.rule",
            "@if (startsWith(question, 毛利率计算公式)) AnalysisBreak @endif",
        );
        assert_eq!(site.json(&["check"])["warnings"], 0, "{folder}");
        std::fs::remove_file(site.path(&path)).unwrap();
    }
}

//! What conditions mean.

use serde_json::{Value, json};

use crate::harness::*;

/// Asserts that each condition holds or doesn't for its request.
#[track_caller]
fn assert_conditions(cases: &[(&str, Value, bool)]) {
    let site = Site::with_rule("");
    site.write("rules/lists/词.txt", "# a comment\n\n  Alpha  \n乙\n");
    for (condition, request, holds) in cases {
        site.write(
            "rules/10-site.rule",
            format!("@if ({condition}) Knowledge @else AnalysisBreak @endif"),
        );
        site.write(
            "request.json",
            request
                .as_str()
                .map_or(request.clone(), |question| chat(question, "DataQuery"))
                .to_string(),
        );
        let kind = &site.json(&["explain", "--request", "request.json"])["type"];
        assert_eq!(kind == "Knowledge", *holds, "{condition} of {request}");
    }
}

#[test]
fn comparisons_and_their_precedence() {
    assert_conditions(&[
        (
            "question == A or question = b and question = c",
            json!("a"),
            true,
        ),
        (
            "(question = a||question = b)&&length(question) >= 2",
            json!("a"),
            false,
        ),
        ("NOT question = b AND !(question != a)", json!("a"), true),
        ("not question = a and question = b", json!("c"), false),
        (
            "length(question) <= 2 and length(question) > 1.5e0",
            json!(" 😀é "),
            true,
        ),
        (
            "queryType = 问数据 and queryType != Knowledge",
            json!("q"),
            true,
        ),
        (r#"question = "null""#, json!("NULL"), true),
        (
            r#"question = "a \"b\" \\ \d)""#,
            json!(r#"a "b" \ \d)"#),
            true,
        ),
        (
            "question ＝ “a\"b”　and　length（question）＞＝3 and question ！＝ x",
            json!("a\"b"),
            true,
        ),
        (
            "question = a @# a comment inside\n or question = b",
            json!("b"),
            true,
        ),
    ]);
}

#[test]
fn keywords_fold_and_keep_to_english_words() {
    assert_conditions(&[
        ("contains(question, 为什么)", json!("為什麼"), true),
        ("contains(question, 為什麼)", json!("为什么"), true),
        ("contains(question, gmv)", json!("今年ＧＭＶ2"), true),
        ("contains(question, how)", json!("show however"), false),
        ("contains(question, how)", json!("show how"), true),
        (
            "contains（question，甲、 two words ）",
            json!("say Two Words."),
            true,
        ),
        ("contains(question, list.词)", json!("ALPHA"), true),
        ("contains(question, list.词)", json!("# a comment"), false),
        (
            "startsWith(question, 乙) and endsWith(question, list.词)",
            json!(" 乙乙 "),
            true,
        ),
        (
            "startsWith(question, list.词) or endsWith(question, 乙)",
            json!("甲乙丙"),
            false,
        ),
        (
            r#"contains(question, "list.词", "a,b")"#,
            json!("a，b"),
            true,
        ),
    ]);
}

#[test]
fn a_regex_folds_only_what_it_matches_literally() {
    assert_conditions(&[
        (r#"matches(question, "^\D+$")"#, json!("abc"), true),
        (r#"matches(question, "^\D+$")"#, json!("１２"), false),
        (r#"matches(question, "^[A-Z]{2}\d$")"#, json!("Qq2"), true),
        (r#"matches(question, "呢？$")"#, json!("呢"), false),
        (
            r#"matches(question, "（為[麼！]）？")"#,
            json!("(为么)?"),
            true,
        ),
        (r#"matches(question, "^℃+$")"#, json!("°c℃"), true),
        (
            r#"matches(question, "(a*)*b")"#,
            json!("a".repeat(5000)),
            false,
        ),
        (
            r#"matches(question, "ab") and matches(question, "bc") and not matches(question, "ac")"#,
            json!("abc"),
            true,
        ),
    ]);
}

#[test]
fn the_names_of_a_request() {
    let all = [
        "sentence.query = 各退货原因的订单数 and marker.user_message != null and wording = \"各 的\"",
        "queryType = AnalysisBreak and sessionId = 5E90C1A47B2 and context.module = preprocess",
        "isolatedConversation = false and preview = false and sentence.editable = true",
        "length(sentence.modelId) = 2 and sentence.modelId = c4d82e71a0b94f3c8e5d6a1b2f709e44",
        "tokens.UNK = 的 and not tokens.UNK != 各 and tokens.NUMBER = null and length(similar.METRIC) = 1",
        "length(tokens.tableField) = 2 and startsWith(tokens.tableId, c4d8)",
        "engine.code = null and engine.category = text and llm.type = null and guess.confidence > 0",
    ];
    assert_conditions(&all.map(|condition| (condition, vendor_request(), true)));
}

#[test]
fn a_conversations_bucket_never_changes() {
    assert_conditions(&[
        ("bucket = 19", turn("a", "q"), true),
        ("bucket = 93", vendor_request(), true),
    ]);
}

#[test]
fn the_first_type_written_wins_and_a_mode_that_is_off_leaves_the_users_choice() {
    let site = Site::with_rule(
        "{current_result0}\u{3000}@switch (question) @case(a, b c) 问知识 @case(keep) {queryType} @endswitch",
    );
    site.write("rules/9-first.rule", "@if(question=a)问思路@endif");
    site.write("rules/100-last.rule", "AnalysisBreak");
    assert_eq!(
        ["a", "B C", "keep", "other"].map(|question| site.decide(question)),
        ["AnalysisBreak", "Knowledge", "DataQuery", "AnalysisBreak"]
    );

    site.write("rules/tests/t.csv", "query,expected\nb c,Knowledge");
    let site = site.settings("rules.modes = ['问数据', 'AnalysisBreak']");
    assert_eq!(site.json(&["explain", "b c"])["reason"], "modeOff");
    assert_eq!(site.serve(&[]).ask("b c"), "DataQuery");
}

//! The commands in Chinese, and tables that are only partly labelled.

use std::fs;

use serde_json::{Value, json};

use crate::harness::*;

const RULE: &str = "@if (contains(question, 为什么)) 问思路 @endif";
const LOG: &str = include_str!("../../fixtures/decisions-format-1.jsonl");
/// These are only gaps and punctuation.
const MESSAGES_WITHOUT_WORDS: [&str; 7] = [
    "at_row",
    "both_declines",
    "caused_by",
    "hint_and_cause",
    "llm_cause_line",
    "replayed_change",
    "with_cause",
];

fn is_chinese(c: char) -> bool {
    ('\u{4e00}'..='\u{9fff}').contains(&c)
}

/// All that a command prints in Chinese, which must have no English sentence or type.
#[track_caller]
fn in_chinese(site: &Site, arguments: &[&str]) -> String {
    let ran = site.run(&[arguments, &["--lang", "zh"]].concat());
    let text = ran.stderr + &ran.stdout;
    for word in TYPES
        .iter()
        .chain(&["error", "warning", "note:", "help:", "no rule"])
    {
        assert!(!text.contains(word), "{word} is in:\n{text}");
    }
    // What stands in backticks is to be typed as it is.
    let prose: String = text.split('`').step_by(2).collect();
    let is_word =
        |word: &&str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphabetic());
    for line in prose.lines() {
        let words: Vec<_> = line.split(' ').collect();
        let has_english = words.windows(2).any(|pair| pair.iter().all(is_word));
        assert!(!has_english, "{line:?} is English, in:\n{text}");
    }
    text
}

/// The heading that starts so and the rows under it all end in the same column of a terminal.
#[track_caller]
fn assert_aligned(text: &str, heading: &str) {
    let table = text
        .split("\n\n")
        .find(|block| block.trim_start().starts_with(heading));
    let lines: Vec<_> = table.unwrap().lines().collect();
    let width = |line: &str| line.chars().count() + line.matches(is_chinese).count();
    assert!(lines.len() > 1, "{text}");
    for line in &lines {
        assert_eq!(width(line), width(lines[0]), "{text}");
    }
}

/// A log in which each of these was left as a data question.
fn log_of(questions: &[&str]) -> String {
    let mut line: Value = serde_json::from_str(LOG.lines().next().unwrap()).unwrap();
    line["final"] = "DataQuery".into();
    line["llm"] = Value::Null;
    line["file"] = Value::Null;
    line["line"] = Value::Null;
    let mut log = String::new();
    for question in questions {
        line["request"] = chat(question, "DataQuery");
        log += &format!("{line}\n");
    }
    log
}

/// The name and the two texts of each message that a file declares.
fn messages_in(source: &str) -> Vec<(String, String, String)> {
    let declarations = source
        .split_once("messages! {")
        .map_or("", |(_, rest)| rest);
    let mut messages = Vec::new();
    let mut name = String::new();
    let mut word = String::new();
    let mut english = None;
    let mut chars = declarations.chars();
    while let Some(c) = chars.next() {
        if c.is_ascii_alphanumeric() || c == '_' {
            word.push(c);
            continue;
        }
        match c {
            '(' => name.clone_from(&word),
            '/' => _ = chars.find(|c| *c == '\n'),
            '"' => {
                let text = rest_of_literal(&mut chars);
                match english.take() {
                    Some(english) => messages.push((name.clone(), english, text)),
                    None => english = Some(text),
                }
            }
            _ => {}
        }
        word.clear();
    }
    messages
}

fn rest_of_literal(chars: &mut std::str::Chars<'_>) -> String {
    let mut text = String::new();
    while let Some(c) = chars.next() {
        match c {
            '"' => break,
            '\\' => text.extend(chars.next()),
            _ => text.push(c),
        }
    }
    text
}

#[test]
fn every_message_is_translated() {
    let mut messages = Vec::new();
    for file in fs::read_dir(in_repository("src/diagnostics/messages")).unwrap() {
        messages.extend(messages_in(
            &fs::read_to_string(file.unwrap().path()).unwrap(),
        ));
    }
    assert!(messages.len() > 300, "only {} were found", messages.len());
    let mut untranslated = Vec::new();
    for (name, english, chinese) in &messages {
        let is_translated = chinese.contains(is_chinese) && chinese != english;
        if !is_translated && !MESSAGES_WITHOUT_WORDS.contains(&name.as_str()) {
            untranslated.push(name);
        }
    }
    assert!(untranslated.is_empty(), "{untranslated:?}");
}

#[test]
fn check_reports_in_chinese_and_a_failed_test_points_first_at_its_rule() {
    let site = Site::with_rule(RULE);
    site.write("rules/tests/t.csv", "问题,类型\n销售额,问数据");
    assert_has(
        &in_chinese(&site, &["check"]),
        &[
            "以下分支还没有测试覆盖：",
            "检查通过：版本 ",
            "1 个规则文件，0 个示例，1 个测试中有 1 个通过",
        ],
    );

    site.write("rules/tests/t.csv", "问题,类型\n为什么,问知识");
    assert_has(
        &in_chinese(&site, &["check"]),
        &[
            "错误[IG405]",
            "应为问知识，规则给出的是问思路",
            "= 说明: 问题是“为什么”",
            "= 建议: 请修改作出这个判定的规则 10-site.rule:1；",
            "检查未通过：1 个错误",
        ],
    );

    let site = Site::with_rule(
        "@if (queryType = 甲乙丙丁 or contains(question, 盘点/损耗)) 问思路 @endif",
    );
    assert_has(
        &in_chinese(&site, &["check"]),
        &["它只能是 问数据、问思路、问知识 之一", "警告[IG215]"],
    );
}

#[test]
fn eval_reports_in_chinese_with_its_columns_aligned() {
    let site = Site::with_rule(RULE);
    site.write(
        "t.csv",
        "问题,类型\n为什么甲,问思路\n为什么乙,问知识\n口径,问知识\n你好,不改\n销售额,\n",
    );
    site.write(
        "rules/examples/a.csv",
        "问题,类型\n本月销量,问数据\n为何下降,问思路\n年假制度,问知识",
    );
    let text = in_chinese(&site, &["eval", "t.csv"]);
    assert_has(
        &text,
        &[
            "第 3 行：\"为什么乙\" 应为问知识，判成了问思路（10-site.rule:1）",
            "第 4 行：\"口径\" 应为问知识，判成了问数据（没有规则命中）",
            "不改：1 行中有 1 行沿用了用户所选",
            "有 1 行没有标注",
            "准确率 0.500（4 行中判对 2 行）",
        ],
    );
    for heading in ["应为 \\ 判成", "精确率", "模型的把握"] {
        assert_aligned(&text, heading);
    }

    site.write("t.csv", "问题,类型\n销售额,\n");
    assert_has(
        &in_chinese(&site, &["eval", "t.csv"]),
        &["错误：t.csv 共 1 行，都还没有标注"],
    );
    assert_has(
        &in_chinese(&site, &["eval", "gone.csv"]),
        &["gone.csv：文件或目录不存在"],
    );
}

#[test]
fn progress_is_in_chinese() {
    let site = Site::with_rule("{queryType}");
    site.write(
        "t.csv",
        format!("问题,类型\n{}", "甲,问数据\n".repeat(100_000)),
    );
    assert_has(
        &in_chinese(&site, &["eval", "t.csv"]),
        &["已处理 100000 行"],
    );
}

#[test]
fn explain_names_the_types_and_the_llms_silence_in_chinese() {
    let site = Site::empty().settings("");
    site.write(
        "rules/本部.rule",
        "@if (queryType = 问知识) 问思路 @endif\n{llm.type}\n问知识",
    );
    assert_has(
        &in_chinese(&site, &["explain", "口径"]),
        &[
            "问知识\n由 本部.rule:3 决定",
            "用户所选  问数据",
            "没有回答：没有启用",
            "不成立，值为 \"问数据\"",
            &format!("\n本部.rule:3{}问知识 输出问知识", " ".repeat(14)),
        ],
    );
}

#[test]
fn replay_reports_in_chinese_with_its_columns_aligned() {
    let site = Site::with_rule(&format!("{RULE}\n{{llm.type}}"));
    site.write("log.jsonl", log_of(&["为什么", "为什么", "销售额"]));
    assert_aligned(&in_chinese(&site, &["replay", "log.jsonl"]), "原来 \\ 现在");

    site.write("log.jsonl", site.read("log.jsonl") + "{\"version\":");
    assert_has(
        &in_chinese(&site, &["replay", "log.jsonl", "--export", "out.csv"]),
        &[
            "2 × \"为什么\"",
            "问数据（没有规则命中）→ 问思路（10-site.rule:1）",
            "3 条决策中有 2 条会改变",
            "有 1 条需要大模型的回答",
            "警告：log.jsonl:4：最后一行不完整",
            "跳过的行：1 行不完整，0 行已损坏",
            "已将 2 个问题写入 out.csv",
        ],
    );
    assert_has(
        &in_chinese(&site, &["replay", "log.jsonl", "--export", "out.doc"]),
        &["out.doc：表格的文件名要以"],
    );
}

#[test]
fn init_render_and_model_speak_chinese() {
    let site = Site::empty();
    assert_has(
        &in_chinese(&site, &["init", "new"]),
        &[
            "已写入 new/conf/intentgate.toml",
            "启动服务：intentgate --config",
        ],
    );
    assert_has(
        &in_chinese(&site, &["init", "new"]),
        &["已保留 new/conf/intentgate.toml"],
    );

    site.write("t", "@if (question = 甲)");
    assert_has(&in_chinese(&site, &["render", "t"]), &["错误[IG101]"]);
    site.write("c.json", "[]");
    assert_has(
        &site.failure(&["render", "t", "--context", "c.json", "--lang", "zh"]),
        &["c.json 不是 JSON 对象"],
    );

    assert_has(
        &in_chinese(&site, &["model", "install", "m", "--from", "nowhere"]),
        &["无法生成模型目录：nowhere/tokenizer.json：文件或目录不存在"],
    );
}

#[test]
fn json_is_the_same_in_both_languages() {
    let site = Site::with_rule(RULE);
    site.write("t.csv", "问题,类型\n为什么,问知识\n销售额,\n");
    site.write("log.jsonl", log_of(&["为什么"]));
    for arguments in [
        &["check"][..],
        &["eval", "t.csv"],
        &["explain", "为什么"],
        &["replay", "log.jsonl"],
    ] {
        assert_eq!(
            site.json(&[arguments, &["--lang", "zh"]].concat()),
            site.json(arguments)
        );
    }
}

#[test]
fn eval_skips_and_counts_unlabelled_rows_which_still_give_history() {
    let site = Site::with_rule("@if (question = k) Knowledge @endif {current_result0}");
    site.write(
        "t.csv",
        "sessionId,query,expected\na,k,\na,呢,Knowledge\n,other,\n",
    );
    let report = site.json(&["eval", "t.csv"]);
    assert_eq!(
        [&report["rows"], &report["correct"], &report["unlabelled"]],
        [1, 1, 2]
    );
    assert_has(
        &site.run(&["eval", "t.csv"]).stdout,
        &["rows skipped for having no label: 2", "(1 of 1 rows)"],
    );

    site.write("t.jsonl", "{\"query\": \"k\"}\n");
    let ran = site.run(&["eval", "t.jsonl", "--json"]);
    assert_eq!((ran.code, ran.stdout.as_str()), (Some(1), ""));
    assert_has(&ran.stderr, &["t.jsonl has no labelled row"]);

    site.write("rules/tests/t.csv", site.read("t.csv"));
    assert_has(&site.failure(&["check"]), &["the expected type is missing"]);
}

#[test]
fn a_replays_export_has_our_answers_and_eval_warns_until_one_is_corrected() {
    let site = Site::with_rule(&format!(
        "{RULE}\n@if (question = 你好) none @endif\n{{guess.type}}"
    ));
    site.write(
        "rules/examples/a.csv",
        "问题,类型\n本月销量,问数据\n为何下降,问思路\n年假制度,问知识",
    );
    site.write(
        "log.jsonl",
        log_of(&["为什么", "为什么", "你好", "今年销量"]),
    );
    for table in ["out.csv", "out.xlsx", "out.jsonl"] {
        site.json(&["replay", "log.jsonl", "--export", table]);
        let ran = site.run(&["eval", table]);
        assert_has(&ran.stdout, &["accuracy 1.000"]);
        assert_has(&ran.stderr, &["warning: ", "own answer"]);
    }
    assert_has(
        &in_chinese(&site, &["eval", "out.csv"]),
        &["警告：", "不能代表准确率"],
    );

    let exported = site.read("out.jsonl");
    let rows: Vec<Value> = exported
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let first = json!({
        "query": "为什么", "expected": "AnalysisBreak", "incoming": "DataQuery",
        "routedTo": "AnalysisBreak", "count": "2", "decidedBy": "10-site.rule:1",
    });
    assert_eq!(rows[0], first);
    let guessed = rows.iter().find(|row| row["query"] == "今年销量").unwrap();
    let confidence: f64 = guessed["confidence"].as_str().unwrap().parse().unwrap();
    assert!((0.0..=1.0).contains(&confidence));

    site.write(
        "out.jsonl",
        exported.replacen("AnalysisBreak", "Knowledge", 1),
    );
    assert_eq!(site.run(&["eval", "out.jsonl"]).stderr, "");
}

#[test]
fn the_columns_that_we_write_raise_no_warning() {
    let site = Site::with_rule(RULE);
    let table = "query,expected,routedTo,confidence,count,decidedBy,markedBy,markedAt\n\
        为什么,问思路,DataQuery,0.6,3,1.rule:1,li,2026-03-01T10:00:00Z";
    let line = json!({
        "query": "为什么", "expected": "问思路", "routedTo": "?", "confidence": 0.6, "count": 3,
        "decidedBy": "1.rule:1", "markedBy": "li", "markedAt": "2026-03-01T10:00:00Z",
    });
    for folder in ["tests", "examples"] {
        site.write(&format!("rules/{folder}/a.csv"), table);
        site.write(&format!("rules/{folder}/b.jsonl"), line.to_string());
    }
    let report = site.json(&["check"]);
    assert_eq!([&report["tests"], &report["warnings"]], [2, 0]);
}

#[test]
fn a_name_in_chinese_gets_its_english_one_and_a_bad_regex_its_cause_in_chinese() {
    let helps = |condition: &str| {
        Site::with_rule(&format!("@if ({condition}) Knowledge @endif"))
            .failure(&["check", "--lang", "zh"])
    };
    assert_has(&helps("contains(问题, 甲)"), &["是不是想写 `question`"]);
    assert_has(
        &helps("contains(别的, 甲)"),
        &["`wording`", "`subject.name`"],
    );
    for regex in [
        "(a",
        "a)",
        "[a",
        "[z-a]",
        "*a",
        "a{3,1}",
        r"\y",
        "(?=a)",
        r"(a)\1",
        r"\p{Nope}",
        "(?x",
    ] {
        let said = helps(&format!("matches(question, \"{regex}\")"));
        let cause = said
            .lines()
            .find(|line| line.contains("IG204"))
            .unwrap()
            .split_once('：')
            .unwrap()
            .1;
        assert!(
            !cause.contains(|c: char| c.is_ascii_alphabetic()),
            "{regex}: {cause}"
        );
    }
}

//! Each limit of docs/limits.md at its edge, and input that is costly within them.

use std::io::Write;

use serde_json::{Value, json};

use crate::harness::*;

const MIB: usize = 1 << 20;

fn with_tokens(question: &str, tokens: Vec<Value>) -> Value {
    json!({"sentence": {"query": question, "tokens": tokens}, "queryType": "DataQuery"})
}

/// Writes `unit` this many times over files that are each within their own limit.
fn write_spread(site: &Site, name: &str, header: &str, unit: &str, times: usize) {
    let most = 15 * MIB / unit.len();
    for part in 0..times.div_ceil(most) {
        let text = header.to_owned() + &unit.repeat(most.min(times - part * most));
        site.write(&name.replace('#', &part.to_string()), text);
    }
}

#[test]
fn a_thousand_regexes_work_in_little_memory() {
    let rule =
        |n| format!("@if (matches(question, \"门店{n}号.{{0,8}}(原因|建议)\")) Knowledge @endif\n");
    let site = Site::with_rule(&(0..1000).map(rule).collect::<String>());
    let server = site.serve(&[]);
    for n in (0..1000).step_by(9) {
        assert_eq!(server.ask(&format!("门店{n}号下滑的原因")), "Knowledge");
        assert_eq!(server.ask(&format!("门店{n}号的销售额")), "DataQuery");
    }
    assert!(
        server.peak_memory_mb() < 100,
        "{} MB",
        server.peak_memory_mb()
    );
}

#[test]
fn a_question_that_the_rules_would_take_too_long_on_goes_on_unchanged_and_is_reported() {
    let (site, server, backend) = crate::proxy::gateway::gateway("");
    site.write(
        "rules/10-site.rule",
        r#"@if (matches(question, "a.{900}b")) DataQuery @endif Knowledge"#,
    );
    server.wait_for_answer(&"a".repeat(2000), "Knowledge");

    let request = chat(&"a".repeat(1_000_000), "AnalysisBreak");
    assert_eq!(server.route(&request), "AnalysisBreak");
    server.send(&post(CHAT_PATH, &[], request.to_string()));
    assert!(backend.last().json() == request);
    assert_eq!(server.passed_over("too_costly"), 2);
    wait_until("the status says so", || {
        server.alert("slow_rules").is_some()
    });
    let explained = server.send_admin(&post("/explain", &[], request.to_string()));
    assert_eq!(explained.json()["reason"], "tooCostly");
}

#[test]
fn a_prompt_that_would_be_huge_is_not_written() {
    let site = Site::with_rule("{llm.type} Knowledge").settings(&format!(
        "llm.url = 'http://{}'\nllm.model = 'm'",
        vacant_address()
    ));
    site.write("rules/llm.prompt", "{question}".repeat(10_000));
    let server = site.serve(&[]);
    assert_eq!(server.ask(&"a".repeat(1_000_000)), "Knowledge");
    assert_eq!(
        server.metric("llm_answers_total{outcome=\"prompt_too_large\"}"),
        1
    );
    assert!(
        server.peak_memory_mb() < 150,
        "{} MB",
        server.peak_memory_mb()
    );
}

#[test]
fn the_first_4096_tokens_are_read_and_as_many_other_readings_at_any_depth() {
    let site =
        Site::with_rule("@if (tokens.METRIC = last or similar.METRIC = last) Knowledge @endif");
    let server = site.serve(&[]);
    let last = json!({"text": "last", "type": "METRIC"});
    for (before, kind) in [(4095, "Knowledge"), (4096, "DataQuery")] {
        let mut tokens = vec![json!({}); before];
        tokens.push(last.clone());
        assert_eq!(server.route(&with_tokens("q", tokens.clone())), kind);
        assert_eq!(
            server.route(&with_tokens("q", vec![json!({"similarList": tokens})])),
            kind
        );
    }
    let mut deep = last;
    for _ in 0..61 {
        deep = json!({"similarList": [deep]});
    }
    assert_eq!(server.route(&with_tokens("q", vec![deep])), "Knowledge");
}

#[test]
fn a_logged_line_is_cut_past_256_kib_and_replay_says_so() {
    let site =
        Site::with_rule("@if (wording = x) Knowledge @endif").settings("log.decisions = '../log'");
    let mut server = site.serve(&[]);
    server.ask(&"a".repeat(255 << 10));
    server.ask(&"a".repeat(256 << 10));
    server.route(&with_tokens("q", vec![json!({}); 340_000]));
    assert!(
        server.peak_memory_mb() < 60,
        "{} MB",
        server.peak_memory_mb()
    );
    server.stop();

    let log = std::fs::read_to_string(&site.list("log")[0]).unwrap();
    assert!(log.lines().all(|line| line.len() < 256 << 10));
    let is_cut: Vec<_> = log
        .lines()
        .map(|line| line.contains(r#""truncated":true"#))
        .collect();
    assert_eq!(is_cut, [false, true, false]);
    let replay = site.json(&["replay", "log"]);
    assert_eq!(replay["decisions"], 2);
    assert_eq!(replay["skipped"]["truncated"], 1);
}

#[test]
fn unfinished_large_headers_share_32_mib_and_keep_no_question_out() {
    let site = Site::with_rule(WHY_RULE);
    let server = site.serve(&[]);
    let unfinished = format!(
        "GET / HTTP/1.1\r\nHost: a\r\nX-Big: {}",
        "h".repeat(1_000_000)
    );
    let mut open = Vec::new();
    let mut send = |count: usize| {
        for _ in 0..count {
            let mut socket = std::net::TcpStream::connect(server.address).unwrap();
            // One that there is no room for is closed on the way.
            _ = socket.write_all(unfinished.as_bytes());
            open.push(socket);
        }
    };
    send(32);
    let whole = format!("{unfinished}\r\n\r\n");
    assert_eq!(server.send(whole.as_bytes()).status(), 404);
    assert_eq!(server.metric("headers_refused_total"), 0);

    send(268);
    wait_until("the rest are refused", || {
        server.metric("headers_refused_total") >= 267
    });
    assert_eq!(server.ask("为什么"), "AnalysisBreak");
    assert!(
        server.peak_memory_mb() < 120,
        "{} MB",
        server.peak_memory_mb()
    );
}

#[test]
fn probes_and_the_status_answer_while_every_trial_waits() {
    let llm = Backend::answering(|_, connection| {
        connection.wait_for_close();
        false
    });
    let site = Site::with_rule("{llm.type}").settings(&format!(
        "[llm]\nurl = '{}'\nmodel = 'm'\ntimeout_ms = 600000",
        llm.url()
    ));
    site.write("rules/llm.prompt", "{question}");
    let mut server = site.serve(&[]);
    let _waiting = ["a", "b", "c"].map(|question| {
        let mut connection = Connection::to(server.admin);
        connection.write(post(
            "/explain",
            &[],
            json!({"query": question}).to_string(),
        ));
        connection
    });
    wait_until("two trials are running", || llm.received().len() == 2);
    let page = Page::of_viewer(&site, &server);
    for path in ["../healthz", "../status", "../metrics", "recent"] {
        assert_eq!(page.send(path, None).status(), 200, "{path}");
    }
    server.stop();
}

#[test]
fn an_explanation_has_at_most_ten_thousand_steps_and_still_the_right_type() {
    let rules = "@if (question = a) DataQuery @endif\n".repeat(6000) + "Knowledge";
    let explained = Site::with_rule(&rules).json(&["explain", "q"]);
    assert_eq!(explained["type"], "Knowledge");
    assert_eq!(explained["steps"].as_array().unwrap().len(), 10_000);
    assert_eq!(explained["stepsLeftOut"], true);
}

/// `write` gets how far past the limit to go, in its own units.
#[track_caller]
fn assert_edge(cause: &str, write: impl Fn(&Site, usize)) {
    let site = Site::with_rule("DataQuery");
    write(&site, 0);
    site.json(&["check"]);
    write(&site, 1);
    assert_has(&site.failure(&["check"]), &[cause]);
}

#[test]
fn a_file_may_have_16_mib_and_all_files_128() {
    let comment = |bytes: usize| format!("#{}", "x".repeat(bytes - 1));
    assert_edge("larger than 16 MiB", |site, past| {
        site.write("rules/lists/a.txt", comment(16 * MIB + past))
    });
    assert_edge("or 128 MiB", |site, past| {
        for n in 0..7 {
            site.write(&format!("rules/lists/{n}.txt"), comment(16 * MIB));
        }
        site.write(
            "rules/lists/z.txt",
            comment(16 * MIB - "DataQuery".len() - 1),
        );
        site.write("rules/lists/zz.txt", comment(1 + past));
    });
}

#[test]
fn a_directory_may_have_ten_thousand_entries() {
    assert_edge("more than 10000 files", |site, past| {
        for n in 1..10_000 + past {
            site.write(&format!("rules/{n}.md"), "");
        }
    });
}

#[test]
fn rules_may_have_two_million_lines_a_million_parts_and_8_mib_of_keywords() {
    assert_edge("more than 2000000 lines", |site, past| {
        site.write("rules/lists/a.txt", "\n".repeat(2_000_000 + past))
    });
    assert_edge("more than 1000000 parts", |site, past| {
        site.write("rules/10-site.rule", "{llm.type}".repeat(1_000_000 + past))
    });
    assert_edge("more than 8 MiB", |site, past| {
        site.write(
            "rules/10-site.rule",
            "@if (contains(question, list.a)) Knowledge @endif",
        );
        let keyword = "k".repeat(64) + "\n";
        site.write(
            "rules/lists/a.txt",
            keyword.repeat(8 * MIB / 64) + &"k".repeat(past),
        );
    });
}

#[test]
fn there_may_be_half_a_million_examples_with_32_mib_of_questions() {
    let header = "query,expected\n";
    assert_edge("more than 500000 rows", |site, past| {
        write_spread(
            site,
            "rules/examples/#.csv",
            header,
            "q,问数据\n",
            500_000 + past,
        );
    });
    assert_edge("or 32 MiB of questions", |site, past| {
        let row = "q".repeat(MIB) + ",问数据\n";
        write_spread(site, "rules/examples/#.csv", header, &row, 32 + past);
    });
}

#[test]
fn a_small_workbook_that_unpacks_or_repeats_to_over_64_mib_is_refused() {
    let site = Site::with_rule("DataQuery");
    let mut workbook = rust_xlsxwriter::Workbook::new();
    let sheet = workbook.add_worksheet();
    sheet
        .write_row(0, 0, ["query", "expected", "note"])
        .unwrap();
    let note = "x".repeat(32_000);
    for row in 1..2200 {
        sheet.write_row(row, 0, ["q", "DataQuery", &note]).unwrap();
    }
    let repeats = workbook.save_to_buffer().unwrap();

    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    zip.start_file(
        "xl/sharedStrings.xml",
        zip::write::SimpleFileOptions::default(),
    )
    .unwrap();
    zip.write_all(&vec![b' '; 64 * MIB + 1]).unwrap();
    for bytes in [repeats, zip.finish().unwrap().into_inner()] {
        assert!(bytes.len() < MIB);
        site.write("rules/tests/t.xlsx", bytes);
        assert_has(&site.failure(&["check"]), &["IG305", "larger than 64 MiB"]);
    }
}

#[test]
fn a_header_with_semicolons_must_start_within_64_kib_and_one_with_commas_need_not() {
    let table = |before: usize, separator: &str| {
        "\n".repeat(before) + &"query,expected\nq,DataQuery".replace(',', separator)
    };
    assert_edge("IG401", |site, past| {
        site.write(
            "rules/tests/t.csv",
            table((64 << 10) - "query;".len() + past, ";"),
        );
    });
    let site = Site::with_rule("DataQuery");
    site.write("rules/tests/t.csv", table(200_000, ","));
    assert_eq!(site.json(&["check"])["tests"], 1);
}

#[test]
fn an_export_has_fifty_thousand_questions_in_all_with_the_changed_first() {
    let site = Site::with_rule("@if (startsWith(question, 改)) Knowledge @endif");
    let mut line: Value = serde_json::from_str(
        include_str!("../fixtures/decisions-format-1.jsonl")
            .lines()
            .next()
            .unwrap(),
    )
    .unwrap();
    line["final"] = "DataQuery".into();
    line["request"] = chat("QUESTION", "DataQuery");
    let line = format!("{line}\n");
    let questions = (0..50_000).map(|n| n.to_string()).chain(["改".to_owned()]);
    site.write(
        "log.jsonl",
        questions
            .map(|question| line.replace("QUESTION", &question))
            .collect::<String>(),
    );

    let ran = site.run(&["replay", "log.jsonl", "--export", "out.csv"]);
    assert_has(
        &ran.stderr,
        &["wrote 50000 questions", "1 decisions are left out"],
    );
    assert!(
        site.read("out.csv")
            .lines()
            .nth(1)
            .unwrap()
            .starts_with("\"改\"")
    );
}

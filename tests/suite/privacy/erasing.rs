//! `intentgate erase`, and expiry outside the store.

use std::fs::File;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::harness::*;

const SECRET: &str = "张三的工资";
const SETTINGS: &str = "log.decisions = '../log'\nheaders.'author.id' = 'X-User'";

fn ask_as(server: &Server, user: &str, session: &str, question: &str) {
    let header = format!("X-User: {user}");
    let reply = server.send(&post(
        "/preprocess",
        &[&header],
        turn(session, question).to_string(),
    ));
    assert_eq!(reply.status(), 200);
}

fn stored(page: &Page) -> Value {
    each(&page.get("decisions")["decisions"], "question")
}

#[test]
fn each_way_of_naming_it_leaves_none_of_its_bytes_while_the_server_runs_on() {
    for (flag, value, left) in [
        (
            "--text",
            "張三",
            json!(["那去年呢", "别人的问题", "那上个月呢"]),
        ),
        (
            "--conversation",
            "his-session",
            json!(["那去年呢", "别人的问题"]),
        ),
        ("--user", "ZhangSan", json!(["那去年呢", "别人的问题"])),
    ] {
        let site = Site::with_marks().settings(SETTINGS);
        let server = site.serve(&[]);
        let page = Page::of_editor(&site, &server);
        ask_as(&server, "zhangsan", "his-session", SECRET);
        server.route(&turn("his-session", "那上个月呢"));
        ask_as(&server, "lisi", "other", "别人的问题");
        page.get(&format!("decisions?text={SECRET}"));
        page.get("decisions?session=his-session");
        page.post("audits", &json!({"size": 20}));
        let mark = &marks(&[(SECRET, "Knowledge")])["marks"][0];
        page.post(
            "draft",
            &json!({"entries": {format!("mark:[\"{SECRET}\",null]"): {"mark": mark}}}),
        );
        let change = page.publish(
            &marks(&[(SECRET, "Knowledge"), ("人效", "Knowledge")]),
            "live",
        );
        site.succeed(&["backup", "copy/all.db"]);
        site.succeed(&["restore", "copy/all.db"]);
        std::fs::remove_dir_all(site.path("copy")).unwrap();
        let page = Page::signed_in(&server, "李雷");

        assert_has(
            &site.succeed(&["erase", flag, value, "--dry-run"]),
            &["would be erased"],
        );
        assert_eq!(stored(&page).as_array().unwrap().len(), 3);
        let said = site.succeed(&["erase", flag, value]);
        let mark_left = format!("left: the mark on \"{SECRET}\" by 李雷");
        assert_has(
            &said,
            &[
                "erased: questions: ",
                "decision log",
                "audits",
                &mark_left,
                "copy/all.db",
                "before-restore",
            ],
        );
        assert_eq!(page.get("../status")["lastEdit"]["examples"], json!([]));

        let key = page.get(&format!("marks?question={SECRET}"))["marks"][0]["key"].take();
        page.publish(&json!({"remove": [{"kind": "mark", "key": key}]}), "live");
        for file in site.list("conf/state") {
            if file.to_string_lossy().contains("before-restore") {
                std::fs::remove_file(file).unwrap();
            }
        }
        let said = site.succeed(&["erase", flag, value]);
        assert!(!said.contains("left: the mark"), "{said}");
        if flag != "--text" {
            assert!(!site.has_on_disk("his-session") && !site.has_on_disk("zhangsan"));
        }

        server.route(&turn("his-session", "那去年呢"));
        assert_eq!(stored(&page), left, "{flag}");
        assert!(!site.has_on_disk("张三"), "{flag}");
        assert!(!server.log().contains("张三"));
        assert_eq!(server.ask("人效"), "Knowledge");
        assert_eq!(page.get(&format!("changes/{change}"))["marks"], 1);
        assert_eq!(site.json(&["replay", "log"])["skipped"]["damaged"], 0);
        assert_eq!(page.get("report")["total"]["questions"], 5);
    }
}

#[test]
fn a_users_questions_go_with_no_mark_to_remove_and_no_server() {
    let site = Site::with_marks().settings(SETTINGS);
    let mut server = site.serve(&[]);
    ask_as(&server, "zhangsan", "shared", SECRET);
    ask_as(&server, "lisi", "shared", "别人的问题");
    server.stop();
    assert_has(
        &site.succeed(&["erase", "--user", "zhangsan"]),
        &["erased: questions: 1", "later turns: 1"],
    );
    assert!(!site.has_on_disk(SECRET) && !site.has_on_disk("zhangsan"));
    assert_eq!(site.json(&["replay"])["decisions"], 1);
    assert_eq!(site.json(&["replay", "log"])["decisions"], 1);
}

/// Rows that are updated move between pages, and SQLite doesn't overwrite where they were.
fn churn(server: &Server, name: &str) {
    let mut random = fastrand::Rng::with_seed(20);
    for _ in 0..20 {
        server.route_all((0..150).map(|_| {
            let number = random.usize(..600);
            let asker = if number.is_multiple_of(2) {
                name
            } else {
                "别人"
            };
            let question = format!("{asker}{number}{}", "长".repeat(number % 97));
            let mut request = turn(&format!("s{}", random.usize(..200)), &question);
            request["isolatedConversation"] = true.into();
            request["sentence"]["modelId"] = "m".repeat(random.usize(..600)).into();
            request
        }));
    }
}

#[test]
fn no_page_keeps_a_copy_of_a_row_that_has_moved() {
    let site = Site::with_marks();
    let server = site.serve(&[]);
    churn(&server, "张三");
    site.succeed(&["erase", "--text", "张三"]);
    assert!(!site.has_on_disk("张三") && site.has_on_disk("别人"));
    churn(&server, "李四");
    server.reload_settings(&site, "store.keep_days = 0");
    wait_until("all have expired", || {
        !site.has_on_disk("李四") && !site.has_on_disk("别人")
    });
}

#[test]
fn questions_that_are_only_in_memory_go_too() {
    let site = Site::with_marks().settings("store.keep_days = 0");
    let server = site.serve(&[]);
    let page = Page::of_editor(&site, &server);
    server.route(&turn("s", SECRET));
    server.ask("别人的问题");
    assert_has(
        &site.succeed(&["erase", "--text", "张三"]),
        &["erased: questions: 1"],
    );
    assert_eq!(stored(&page), json!(["别人的问题"]));
}

#[test]
fn it_names_the_operators_files_and_refuses_what_would_erase_too_much_or_nothing() {
    let site = Site::with_marks();
    site.write(
        "rules/examples/a.csv",
        format!("query,expected\n{SECRET},Knowledge\n"),
    );
    let _server = site.serve(&[]);
    site.write("rules/audits/1.json", "{}");
    assert_has(
        &site.succeed(&["erase", "--conversation", "s"]),
        &["rules/audits"],
    );
    assert_has(
        &site.run(&["erase", "--text", "13812345678"]).stderr,
        &["is masked before"],
    );
    assert_has(
        &site.succeed(&["erase", "--text", "张三", "--lang", "zh"]),
        &[
            "问题 0 个",
            "规则历史里的 examples/a.csv",
            "rules/examples/a.csv",
        ],
    );
    assert_has(&site.failure(&["erase", "--text", " 张 "]), &["at least 2"]);
    assert_has(&site.failure(&["erase", "--conversation", ""]), &["blank"]);
    assert_has(&site.failure(&["erase", "--user", "u"]), &["author.id"]);
    assert_eq!(site.run(&["erase"]).code, Some(2));
}

#[test]
fn the_decision_log_and_earlier_stores_expire_as_the_store_does() {
    let site = Site::with_marks().settings("log.decisions = '../log'");
    let lines = |lines: &[(i64, &str)]| {
        String::from_iter(
            lines
                .iter()
                .map(|(days, question)| format!("{}\n", log_line(*days, question))),
        )
    };
    site.write("log/decisions-1.jsonl", lines(&[(45, "整个文件")]));
    site.write(
        "log/decisions-2.jsonl",
        lines(&[(40, SECRET), (1, "昨天的")]),
    );
    site.write("conf/state/left-over-1.db-wal", "损坏的");
    let long_ago = SystemTime::now() - Duration::from_secs(45 * 86_400);
    for name in ["log/decisions-1.jsonl", "conf/state/left-over-1.db-wal"] {
        File::open(site.path(name))
            .unwrap()
            .set_modified(long_ago)
            .unwrap();
    }
    site.succeed(&["backup", "all.db"]);
    site.succeed(&["restore", "all.db"]);
    std::fs::remove_file(site.path("all.db")).unwrap();
    let server = site.serve(&[]);
    let page = Page::of_editor(&site, &server);
    assert_eq!(stored(&page), json!(["昨天的", SECRET, "整个文件"]));

    server.reload_settings(&site, "log.decisions = '../log'\nstore.keep_days = 30");
    wait_until("no file has them", || {
        ![SECRET, "整个文件", "损坏的"]
            .iter()
            .any(|text| site.has_on_disk(text))
    });
    assert_eq!(site.list("log").len(), 1);
    assert_eq!(site.json(&["replay", "log"])["decisions"], 1);
    assert_eq!(server.alert("expiry"), None);
}

#[test]
fn a_log_that_is_switched_off_is_still_erased_and_expires_but_not_by_a_copy_of_the_site() {
    let site = Site::with_marks().settings("log.decisions = '../log'");
    let mut server = site.serve(&[]);
    server.route_all([SECRET, "别人的问题"].map(|question| chat(question, "DataQuery")));
    wait_until("the store knows of the log", || {
        let path = site.path("log").canonicalize().unwrap();
        site.has_on_disk(path.to_str().unwrap())
    });
    server.stop();
    site.save_settings("");
    site.succeed(&["backup", "all.db"]);
    let copy = Site::with_marks();
    copy.succeed(&["restore", site.path("all.db").to_str().unwrap()]);
    std::fs::remove_file(site.path("all.db")).unwrap();
    assert!(
        !copy
            .succeed(&["erase", "--text", "张三"])
            .contains("lines of the decision log")
    );

    assert_has(
        &site.succeed(&["erase", "--text", "张三"]),
        &["decision log: 1"],
    );
    site.save_settings("store.keep_days = 0");
    let _server = site.serve(&[]);
    wait_until("no file has it", || !site.has_on_disk("别人的问题"));
}

#[test]
fn copies_that_are_cut_short_echoed_or_in_a_token_go_too() {
    let (site, backend) = (Site::with_marks().settings(SETTINGS), Backend::start());
    let server = site.serve(&["--upstream", &backend.url()]);
    let page = Page::of_editor(&site, &server);
    ask_as(
        &server,
        "erin",
        "shared",
        &format!("钱七{}", "长".repeat(100)),
    );
    ask_as(&server, "frank", "shared", "那去年呢");
    let no_session = chat("孙八的奖金", "DataQuery");
    server.send(&post(CHAT_PATH, &["X-User: erin"], no_session.to_string()));
    server.route(&no_session);
    let token = json!({"text": "业绩", "type": "METRIC", "tableField": "赵六业绩13812345678"});
    server.route(&json!({"sentence": {"query": "业绩", "tokens": [token]}}));
    let long_id = "s".repeat(300);
    server.route(&turn(&long_id, &format!("周九{}", "长".repeat(100_000))));
    page.post("audits", &json!({"size": 20}));
    page.get("decisions?subject=赵六");
    assert!(!site.has_on_disk("13812345678"));

    for (flag, value, names) in [
        ("--user", "erin", &["钱七", "孙八"][..]),
        ("--text", "赵六", &["赵六"]),
        ("--conversation", &long_id, &["周九"]),
    ] {
        site.succeed(&["erase", flag, value]);
        for name in names {
            assert!(!site.has_on_disk(name), "{name}");
        }
    }
    assert_eq!(stored(&page), json!(["那去年呢"]));
}

#[test]
fn a_table_that_has_the_text_is_named_in_any_encoding() {
    let site = Site::with_marks().settings("rules.table_encoding = 'gbk'");
    let table = "query,expected\n吴十的奖金,DataQuery\n";
    let utf16 = format!("\u{feff}{table}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect::<Vec<_>>();
    site.write("rules/tests/gbk.csv", encoding_rs::GBK.encode(table).0);
    site.write("rules/tests/utf16.csv", utf16);
    site.write(
        "rules/tests/escaped.jsonl",
        r#"{"query": "\u5434\u5341的奖金", "expected": "DataQuery"}"#,
    );
    site.serve(&[]).stop();
    let said = site.succeed(&["erase", "--text", "吴十"]);
    assert_has(
        &said,
        &[
            "rules/tests/gbk.csv",
            "rules/tests/utf16.csv",
            "rules/tests/escaped.jsonl",
        ],
    );
}

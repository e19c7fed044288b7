//! Sites that earlier releases' own binaries wrote open whole.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixListener;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::harness::*;

const RELEASES: &str = "tests/fixtures/releases";

fn old_site(release: &str) -> Site {
    // However old the fixtures get, their questions and conversations haven't expired.
    let site = Site::empty()
        .env("INTENTGATE_STORE__KEEP_DAYS", "36500")
        .env("INTENTGATE_HISTORY__TTL_MS", "4000000000");
    site.copy_in(&format!("{RELEASES}/{release}/site"), "");
    site
}

/// What the release itself said of its site.
fn expected() -> Value {
    serde_json::from_slice(
        &fs::read(in_repository(&format!("{RELEASES}/1beb67e/expected.json"))).unwrap(),
    )
    .unwrap()
}

/// Whether the two are equal, apart from keys that only `new` has.
fn has_all_of(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (Value::Object(new), Value::Object(old)) => old
            .iter()
            .all(|(key, old)| new.get(key).is_some_and(|new| has_all_of(new, old))),
        (Value::Array(new), Value::Array(old)) => {
            new.len() == old.len() && new.iter().zip(old).all(|(new, old)| has_all_of(new, old))
        }
        _ => new == old,
    }
}

#[track_caller]
fn assert_has_all_of(new: &Value, old: &Value) {
    assert!(has_all_of(new, old), "{new} lacks some of {old}");
}

#[track_caller]
fn assert_is_whole(site: &Site, server: &Server) {
    let expected = expected();
    let page = Page::signed_in(server, "韩梅梅");
    wait_until("the log is imported", || {
        has_all_of(&page.get("report")["total"], &expected["report"]["total"])
    });
    assert_has_all_of(
        &page.get("report")["subjects"],
        &expected["report"]["subjects"],
    );
    assert_eq!(page.get("marks")["total"], 5);
    let audit = page.get(&format!(
        "audits/{}",
        expected["audit"]["score"]["name"].as_str().unwrap()
    ));
    assert_has_all_of(&audit["items"], &expected["audit"]["items"]);
    assert_eq!(
        audit["score"]["router"],
        expected["audit"]["score"]["router"]
    );

    let changes = site.changes();
    let told =
        |change: &Value| ["revision", "author", "action", "by"].map(|field| change[field].clone());
    for old in expected["revisions"]["revisions"].as_array().unwrap() {
        let is_it = |new: &&Value| match old["standing"].as_str().unwrap() {
            "held" | "setAside" => {
                [&new["revision"], &new["standing"]] == [&old["revision"], &old["standing"]]
            }
            // Whoever rolled back is that change's author now.
            _ if old["action"] == "rolledBack" => {
                [&new["revision"], &new["by"]] == [&old["revision"], &old["by"]]
            }
            _ => told(new) == told(old),
        };
        assert_eq!(
            changes.as_array().unwrap().iter().filter(is_it).count(),
            1,
            "{old} in {changes}"
        );
    }
}

#[test]
fn a_site_of_1beb67e_opens_whole_and_its_rules_directory_is_left_as_it_is() {
    let site = old_site("1beb67e");
    let files = site.files("rules");
    let mut server = site.serve(&[]);
    assert_is_whole(&site, &server);
    assert_eq!(
        site.succeed(&["user", "list"]),
        "李雷: editor\n王五: viewer\n韩梅梅: editor\n"
    );
    let page = Page::signed_in(&server, "李雷");
    assert_eq!(
        page.get("marks?question=加班餐补")["marks"][0]["markedBy"],
        "韩梅梅"
    );
    assert!(page.get("decisions?text=利润")["decisions"][0].is_object());
    for mark in page.get("marks")["marks"].as_array().unwrap() {
        let question = mark["cells"]["query"].as_str().unwrap();
        assert_eq!(
            server.ask(question),
            expected()["answers"][question],
            "{question}"
        );
    }
    assert_eq!(
        server.route(&about("3c9d5e17b2a04f68a1d7c0e94b6f2a85", "门店巡检结果")),
        "AnalysisBreak"
    );
    assert_has(
        &server.wait_for_refusal("IG601"),
        &["坏.xlsx", "06-broad.rule"],
    );
    assert!(!site.path("state/private/conversations.jsonl").exists());
    assert_eq!(site.files("rules"), files);

    server.stop();
    let before = site.changes();
    site.serve(&[]).stop();
    assert_eq!(site.changes(), before, "it is migrated once");
}

#[test]
fn its_conversations_go_on() {
    let site = old_site("1beb67e");
    // No setting can keep one for as long as the fixture will be kept.
    let mut line: Value = serde_json::from_str(
        site.read("state/private/conversations.jsonl")
            .lines()
            .rfind(|line| !line.is_empty())
            .unwrap(),
    )
    .unwrap();
    line["conversation"]["lastMillis"] = json!(jiff::Timestamp::now().as_millisecond());
    site.write("state/private/conversations.jsonl", format!("{line}\n\n"));
    assert_eq!(
        site.serve(&[]).route(&turn("kept", "那华东呢")),
        "AnalysisBreak"
    );
}

#[test]
fn its_marks_can_be_changed_and_removed_and_its_holds_settled() {
    let site = old_site("1beb67e");
    let server = site.serve(&[]);
    let page = Page::signed_in(&server, "李雷");
    page.publish(&marks(&[("加班餐补", "AnalysisBreak")]), "live");
    let key = &page.get("marks?question=门店健康分是多少")["marks"][0]["key"];
    page.publish(&json!({"remove": [{"kind": "mark", "key": key}]}), "live");
    let held = page.get("../status")["held"].clone();
    assert_eq!(each(&held, "author"), json!([null, "韩梅梅"]));
    page.act(held[1]["id"].as_i64().unwrap(), "approve");
    drop(server);

    let server = site.serve(&[]);
    assert_eq!(server.ask("加班餐补"), "AnalysisBreak");
    let page = Page::signed_in(&server, "李雷");
    let is_marked =
        |question| page.post("../explain", &chat(question, "AnalysisBreak"))["example"].is_object();
    assert_eq!(
        ["人才梯队盘点", "门店健康分是多少"].map(is_marked),
        [true, false]
    );
    site.succeed(&[
        "approve",
        expected()["status"]["lastEdit"]["revision"]
            .as_str()
            .unwrap(),
    ]);
    site.succeed(&["rollback", "971bfb59"]);
    server.wait_for_change("加班餐补", "DataQuery");
}

#[test]
fn nothing_that_happens_to_the_old_table_of_marks_loses_one() {
    let site = old_site("1beb67e");
    let server = site.serve(&[]);
    let table = site.read("rules/examples/marks.csv");
    site.write(
        "rules/examples/marks.csv",
        format!("{table}\"本月销售额\",\"Knowledge\"\n"),
    );
    server.wait_for_change("本月销售额", "Knowledge");
    fs::remove_file(site.path("rules/examples/marks.csv")).unwrap();
    server.wait_for_change("本月销售额", "DataQuery");
    assert_eq!(Page::signed_in(&server, "王五").get("marks")["total"], 5);
    assert_eq!(server.ask("门店健康分是多少"), "AnalysisBreak");
}

#[test]
fn the_questions_that_it_kept_for_the_guard_judge_the_first_start() {
    let site = old_site("1beb67e");
    fs::remove_dir_all(site.path("decisions")).unwrap();
    fs::rename(
        site.path("trial.jsonl"),
        site.path("state/private/trial.jsonl"),
    )
    .unwrap();
    site.write("shipped/01-all.rule", "Knowledge");
    let server = site.serve(&[]);
    assert_eq!(server.status()["lastEdit"]["questions"], 77);
    assert_eq!(server.ask("本月销售额"), "DataQuery");
    assert!(!site.path("state/private/trial.jsonl").exists());
}

#[test]
fn a_kill_at_any_moment_of_the_migration_does_no_harm() {
    let site = old_site("1beb67e");
    let mut chance = fastrand::Rng::with_seed(3);
    for round in 0..14 {
        let mut command = site.command(env!("CARGO_BIN_EXE_intentgate"));
        let _doomed = Process(
            command
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap(),
        );
        std::thread::sleep(std::time::Duration::from_millis(
            round * 15 + chance.u64(..15),
        ));
    }
    assert_is_whole(&site, &site.serve(&[]));
}

#[test]
fn a_site_of_2a643f3_opens_whole() {
    let site = old_site("2a643f3");
    assert_eq!(each(&site.changes(), "revision"), json!(["62f4713c8e86"]));
    let server = site.serve(&[]);
    let page = Page::of_viewer(&site, &server);
    let logged = site.json(&["report", "decisions"])["total"].take();
    wait_until("the log is imported", || {
        page.get("report")["total"] == logged
    });
    assert_eq!(
        page.get("decisions")["decisions"].as_array().unwrap().len(),
        logged["questions"]
    );
    assert_eq!(server.status()["error"], Value::Null);
}

#[test]
fn a_table_of_marks_as_excel_saved_it_becomes_marks_with_its_notes() {
    let site = Site::with_marks().settings("rules.table_encoding = 'gbk'");
    let table =
        "备注,query,expected\r\n\"两行\r\n备注\",报销流程,问知识\r\n,,\r\n旧的,销售额？,问知识\r\n";
    site.write("rules/examples/marks.csv", encoding_rs::GBK.encode(table).0);
    let server = site.serve(&[]);
    let page = Page::of_editor(&site, &server);
    page.publish(&marks(&[("销售额", "AnalysisBreak")]), "live");
    assert_eq!(
        [server.ask("销售额"), server.ask("报销流程")],
        ["AnalysisBreak", "Knowledge"]
    );
    site.succeed(&["export", "out"]);
    assert_has(&site.read("out/examples/marks.csv"), &["\"两行\n备注\""]);
}

#[test]
fn an_account_that_was_removed_does_not_come_back_with_a_new_store() {
    let site = old_site("1beb67e");
    site.serve(&[]).stop();
    site.succeed(&["user", "remove", "王五"]);
    for ending in ["db", "db-wal", "db-shm"] {
        _ = fs::remove_file(site.path("state/intentgate.db").with_extension(ending));
    }
    assert!(!site.succeed(&["user", "list"]).contains("王五"));
}

#[test]
fn no_store_is_made_beside_its_server_and_the_hand_over_loses_none_of_its_decisions() {
    let site = old_site("1beb67e");
    let log = site.list("decisions").pop().unwrap();
    let whole = fs::read_to_string(&log).unwrap();
    fs::write(&log, String::from_iter(whole.split_inclusive('\n').take(3))).unwrap();
    let socket = UnixListener::bind(site.path("state/private/hand-over.sock")).unwrap();
    let (samples, saved) = (
        site.path("trial.jsonl"),
        site.path("state/private/trial.jsonl"),
    );
    // It speaks as that release's server does, and goes on logging until it is relieved.
    let old_server = std::thread::spawn(move || {
        for mut stream in socket.incoming().flatten() {
            let mut lines = BufReader::new(stream.try_clone().unwrap()).lines();
            if lines.next().is_some() {
                fs::rename(samples, saved).unwrap();
                write!(
                    stream,
                    "{}\n\n",
                    json!({"version": 1, "pid": 1, "addresses": []})
                )
                .unwrap();
                assert_eq!(lines.next().unwrap().unwrap(), "serving");
                return fs::write(log, whole).unwrap();
            }
        }
    });
    for command in [&["backup", "site.db"][..], &["user", "list"], &["serve"]] {
        assert_has(&site.failure(command), &["upgrade that server first"]);
    }
    assert!(!site.database().exists());

    let server = site.serve(&["--take-over"]);
    old_server.join().unwrap();
    assert_is_whole(&site, &server);
    assert!(!site.path("state/private/trial.jsonl").exists());
}

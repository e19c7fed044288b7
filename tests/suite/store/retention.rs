//! What the store keeps with no setting, and for how long.

use serde_json::{Value, json};

use crate::harness::*;

const SECRET: &str = "张三的工资";

fn found(page: &Page, text: &str) -> Value {
    each(
        &page.get(&format!("decisions?text={text}"))["decisions"],
        "question",
    )
}

#[test]
fn with_no_setting_a_kill_loses_no_decision_draft_or_session() {
    let site = Site::empty();
    let server = site.serve(&[]);
    let page = Page::of_editor(&site, &server);
    server.route(&about("S1", "為什麼 Ｑ３ 訂單數量下降"));
    page.post("draft", &json!({"entries": {"a": {"text": 1}, "b": 2}}));
    page.post("draft", &json!({"entries": {"b": null}}));
    page.publish(&marks(&[("人效", "Knowledge")]), "live");
    let headers = page.headers.clone();
    drop(server);

    site.add_user(&["韩梅梅", "--editor"]);
    let server = site.serve(&[]);
    let mut page = Page::open(&server);
    page.headers = headers;
    assert_eq!(page.get("draft")["entries"], json!({"a": {"text": 1}}));
    assert_eq!(
        Page::signed_in(&server, "韩梅梅").get("draft")["entries"],
        json!({})
    );
    assert_eq!(
        found(&page, "订单数量%20q3"),
        json!(["為什麼 Ｑ３ 訂單數量下降"])
    );
    assert_eq!(page.get("recent")["subjects"][0]["id"], "S1");
    assert_eq!(site.json(&["report"])["total"]["rerouted"], 1);
    assert_eq!(site.json(&["replay"])["decisions"], 1);
    assert_eq!(server.ask("人效"), "Knowledge");
}

#[test]
fn with_keep_days_0_no_question_is_written_unless_it_is_marked_and_the_guard_still_holds() {
    let site = Site::with_marks().settings("store.keep_days = 0");
    let mut server = site.serve(&[]);
    let page = Page::of_editor(&site, &server);
    server.send_traffic();
    for question in [SECRET, "那李四呢"] {
        server.route(&turn("s", question));
    }
    assert_eq!(found(&page, "工资"), json!([SECRET]));
    page.publish(&marks(&[("人效", "Knowledge")]), "live");
    page.publish(
        &new_file("broad.rule", &HARMFUL.replace("销售", "销售, 工资")),
        "held",
    );
    assert_eq!(page.try_post("audits", &json!({"size": 20})).status(), 409);
    server.stop();
    assert!(site.has_on_disk("人效"));
    assert!(!site.has_on_disk(SECRET) && !site.has_on_disk("库存1"));
    assert_eq!(site.json(&["report"])["total"]["questions"], 62);

    site.write("rules/1.rule", HARMFUL);
    assert_has(
        &site.serve(&[]).wait_for_refusal("IG601"),
        &["only 0 of the site's questions"],
    );
    site.save_settings("store.keep_days = 0\nlog.decisions = '../log'");
    assert_has(
        &site.failure(&["check"]),
        &["log.decisions", "store.keep_days"],
    );
}

#[test]
fn questions_expire_everywhere_and_their_counts_stay() {
    let site = Site::with_marks().settings("log.decisions = '../log'");
    let line = |days_ago, question| format!("{}\n", log_line(days_ago, question));
    site.write(
        "log/decisions-1.jsonl",
        [
            line(100, "太旧的"),
            line(40, SECRET),
            line(39, "已抽检的"),
            line(1, "昨天的"),
        ]
        .concat(),
    );
    let mut server = site.serve(&[]);
    let page = Page::of_editor(&site, &server);
    wait_until("the log is imported", || {
        found(&page, "") == json!(["昨天的", "已抽检的", SECRET])
    });
    let audit = page.post("audits", &json!({"size": 20}));
    let path = format!("audits/{}", audit["score"]["name"].as_str().unwrap());
    page.post(&path, &json!({"id": "27", "mark": "DataQuery"}));
    server.stop();

    std::fs::remove_dir_all(site.path("log")).unwrap();
    site.save_settings("store.keep_days = 30");
    let mut server = site.serve(&[]);
    let page = Page::signed_in(&server, "李雷");
    wait_until("they expire", || found(&page, "") == json!(["昨天的"]));
    let audit = page.get(&path);
    assert_eq!(each(&audit["items"], "question"), json!(["昨天的"]));
    assert_eq!(audit["score"]["size"], 3);
    assert_eq!(page.get("report")["total"]["questions"], 4);
    server.stop();
    site.succeed(&["backup", "copy/all.db"]);
    let backup =
        String::from_utf8_lossy(&std::fs::read(site.path("copy/all.db")).unwrap()).into_owned();
    assert!(backup.contains("昨天的"));
    assert!(
        ![SECRET, "已抽检的", "太旧的"]
            .iter()
            .any(|text| backup.contains(text))
    );
}

#[test]
fn past_the_cap_the_oldest_questions_go_and_the_guard_keeps_its_own() {
    let site = Site::with_marks().settings("store.max_bytes = 1048576");
    let server = site.serve(&[]);
    let page = Page::of_editor(&site, &server);
    server.send_traffic();
    let long = "长".repeat(300);
    server.route_all((0..2000).map(|_| about("", &long)));
    server.ask("最新的");
    assert_eq!(
        [found(&page, "销售"), found(&page, "最新")],
        [json!([]), json!(["最新的"])]
    );
    assert_eq!(page.get("report")["total"]["questions"], 2061);
    page.publish(&new_file("broad.rule", HARMFUL), "held");
}

#[test]
fn a_change_to_keep_days_0_takes_the_questions_off_the_disk() {
    let site = Site::with_marks();
    let server = site.serve(&[]);
    server.route(&turn("s1", SECRET));
    wait_until("it is stored", || site.has_on_disk(SECRET));
    drop(server);
    site.save_settings("store.keep_days = 0");
    let _server = site.serve(&[]);
    wait_until("no file has it", || !site.has_on_disk(SECRET));
}

#[test]
fn discarded_work_expires_though_its_user_never_comes_back() {
    let site = Site::with_marks();
    let server = site.serve(&[]);
    let entries = json!({"aside:1:0": "上周的", "aside:2:0": "今天的", "file:a.rule": "旧草稿"});
    Page::of_editor(&site, &server).post("draft", &json!({"entries": entries}));
    drop(server);
    let database = rusqlite::Connection::open(site.database()).unwrap();
    let age = "UPDATE draft_entries SET saved_at = 0 WHERE name <> 'aside:2:0'";
    assert_eq!(database.execute(age, []), Ok(2));
    drop(database);

    let _server = site.serve(&[]);
    wait_until("it has expired", || !site.has_on_disk("上周的"));
    assert!(site.has_on_disk("今天的") && site.has_on_disk("旧草稿"));
}

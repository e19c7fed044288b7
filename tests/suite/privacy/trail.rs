//! Who did what, when, and from where.

use serde_json::{Value, json};

use crate::harness::*;

fn lines(entries: &Value) -> Vec<String> {
    let line = |entry: &Value| {
        let fields = ["who", "source", "action", "detail", "quoted"]
            .map(|name| entry[name].as_str().unwrap_or("-"));
        fields.join("|")
    };
    entries.as_array().unwrap().iter().map(line).collect()
}

#[test]
fn each_kind_of_act_is_recorded_once_and_a_restore_takes_nothing_back() {
    let site = Site::with_marks()
        .settings("admin.trusted_proxies = '127.0.0.1'")
        .env("USER", "ops");
    let server = site.serve(&[]);
    site.add_user(&["李雷", "--editor"]);
    site.succeed(&["backup", "all.db"]);
    let wrong = json!({"name": "李雷", "password": "wrong"});
    assert_eq!(
        Page::open(&server).try_post("sign-in", &wrong).status(),
        401
    );
    let page = Page::signed_in(&server, "李雷").with("X-Forwarded-For: 192.0.2.7");
    server.send_traffic();
    for _ in 0..2 {
        page.get("recent");
        page.get("decisions?text=销售%0A13812345678&subject=a%20who=root");
        page.get("decisions?session=s1");
    }
    page.send("report?format=xlsx", None);
    let held = page.publish(&new_file("broad.rule", HARMFUL), "held");
    page.act(held, "approve");
    site.succeed(&["revert", "2"]);
    site.write("rules/07-site.rule", HARMFUL);
    server.wait_for_hold();
    site.succeed(&["drop", "4"]);
    site.succeed(&["user", "set", "李雷", "--viewer", "--subject", "s1"]);
    site.succeed(&["erase", "--conversation", "s1"]);
    site.succeed(&["restore", "all.db"]);

    let backup = format!(
        "ops|command|backup|file={}|-",
        site.path("all.db").canonicalize().unwrap().display()
    );
    let expected = [
        "ops|command|account|name=李雷 role=editor password=new|-",
        &backup,
        "李雷|127.0.0.1|signInRefused||-",
        "李雷|127.0.0.1|signIn||-",
        "李雷|192.0.2.7|list|what=recent|-",
        "李雷|192.0.2.7|search|subject=\"a who=root\"|销售 ***",
        "李雷|192.0.2.7|openConversation||-",
        "李雷|192.0.2.7|download|what=report|-",
        "李雷|192.0.2.7|change|change=2 state=held origin=workbench|-",
        "李雷|192.0.2.7|list|what=preview|-",
        "李雷|192.0.2.7|approval|change=2 state=live origin=workbench|-",
        "ops|command|change|change=3 state=live origin=revert|-",
        "-|disk|change|change=4 state=held origin=disk|-",
        "ops|command|drop|change=4 state=dropped origin=disk|-",
        "ops|command|account|name=李雷 role=viewer subjects=s1|-",
        "ops|command|erasure|by=conversation questions=0|-",
        &backup.replace("|backup|", "|restore|"),
    ];
    assert_eq!(lines(&site.json(&["trail"])), expected);
    let page = Page::signed_in(&server, "李雷");
    assert_eq!(
        lines(&page.get("trail?who=ops&action=drop")["entries"]),
        [expected[13]]
    );
    assert_eq!(page.try_post("trail", &json!({})).status(), 405);
    let last = site.succeed(&["trail", "--action", "search", "--last", "1"]);
    assert_has(&last, &["\t李雷\t192.0.2.7\tsearch\t", "销售 ***\n"]);
}

#[test]
fn nothing_is_shown_that_can_not_be_recorded() {
    let site = Site::with_marks();
    let server = site.serve(&[]);
    let page = Page::of_editor(&site, &server);
    server.ask("工资");
    let database = rusqlite::Connection::open(site.database()).unwrap();
    let refuse =
        "CREATE TRIGGER refuse BEFORE INSERT ON trail BEGIN SELECT RAISE(FAIL, 'no room'); END";
    database.execute_batch(refuse).unwrap();
    for path in ["recent", "decisions", "queue", "marks"] {
        assert_eq!(page.send(path, None).status(), 503);
    }
    assert_eq!(server.ask("工资"), "DataQuery");
}

#[test]
fn a_conversation_is_recorded_as_opened_whatever_else_is_searched_for() {
    let site = Site::with_marks();
    let server = site.serve(&[]);
    let page = Page::of_editor(&site, &server);
    page.get("decisions?session=one&text=%20");
    page.get("decisions?session=two&text=的");
    let opened = page.get("trail?action=openConversation")["entries"].take();
    assert_eq!(each(&opened, "quoted"), json!(["two", "one"]));
}

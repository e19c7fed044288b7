//! A PostgreSQL that is down, slow, full, failing over or newer costs no question.

use serde_json::json;

use super::*;

/// Has a mark, and a harmful save that is held. Also returns the headers of its editor.
fn taught(url: &str) -> (Replica, Vec<String>) {
    let replica = Replica::start(url);
    replica.server.send_traffic();
    let page = Page::of_editor(&replica.site, &replica.server);
    teach(&page);
    let headers = page.headers;
    replica.site.write("rules/1.rule", HARMFUL);
    replica.server.wait_for_hold();
    (replica, headers)
}

fn page_with<'r>(replica: &'r Replica, headers: &[String]) -> Page<'r> {
    let mut page = Page::open(&replica.server);
    page.headers = headers.to_vec();
    page
}

/// It asks two questions.
#[track_caller]
fn assert_serves_as_before(replica: &Replica) {
    let session = fastrand::u64(..).to_string();
    let kinds = ["人效", "销售5"].map(|question| replica.server.route(&turn(&session, question)));
    assert_eq!(kinds, ["Knowledge", "DataQuery"]);
}

#[test]
fn while_it_is_down_the_last_good_rules_serve_and_all_recovers_by_itself() {
    let Some(mut postgres) = Postgres::start() else {
        return;
    };
    let (one, headers) = taught(&postgres.url());
    let two = Replica::start(&postgres.url());
    two.site.write("rules/1.rule", HARMFUL);
    postgres.kill();
    assert_serves_as_before(&one);
    assert_has(
        &one.server.wait_for_alert("state_dir"),
        &["read-only", &postgres.address.to_string()],
    );
    let page = page_with(&one, &headers);
    assert_eq!(
        page.try_post("publish", &marks(&[("动销", "Knowledge")]))
            .status(),
        503
    );
    let two = two.restart();
    assert_serves_as_before(&two);

    // It has no revision, and its own files may be ones that are held.
    let site = postgres.hold(Site::with_marks());
    site.write("rules/1.rule", HARMFUL);
    let new = Replica::of(site);
    assert_eq!(new.server.route(&chat("销售5", "Knowledge")), "Knowledge");
    assert_has(
        &new.server.wait_for_alert("state_dir"),
        &["no revision yet"],
    );

    postgres.restart();
    wait_for_count(&page, 65);
    new.wait_for_revision_of(&one);
    for replica in [&one, &two, &new] {
        replica.wait_for_store();
        wait_until("history is shared", || share_history(&one, replica));
        assert!(!replica.server.log().contains("hunter2"));
    }
    page.publish(&marks(&[("动销", "Knowledge")]), "live");
}

#[test]
fn while_the_link_is_stalled_questions_stop_waiting_for_it_and_the_others_go_on() {
    let Some(postgres) = Postgres::start() else {
        return;
    };
    let link = Link::to(postgres.address);
    let (one, headers) = taught(&postgres.url());
    let cut_off = Replica::of(
        Site::with_marks()
            .on_postgres(&url_at(link.address))
            .env("INTENTGATE_HISTORY__STORE_TIMEOUT_MS", "25"),
    );
    link.set_stalled(true);
    let mut asked = 60;
    wait_until("questions don't wait", || {
        assert_serves_as_before(&cut_off);
        asked += 2;
        cut_off.server.metric("store_calls_total{outcome=\"down\"}") > 0
    });
    assert!(
        cut_off
            .server
            .metric("store_calls_total{outcome=\"timeout\"}")
            > 0
    );
    cut_off.server.wait_for_alert("history");
    let page = page_with(&one, &headers);
    page.publish(&marks(&[("动销", "Knowledge")]), "live");

    link.set_stalled(false);
    cut_off.wait_for_revision_of(&one);
    wait_for_count(&page, asked);
}

#[test]
fn a_batch_whose_commit_is_not_heard_of_is_stored_once() {
    let Some(postgres) = Postgres::start() else {
        return;
    };
    let link = Link::to(postgres.address);
    let replica = Replica::start(&format!("{}?sslmode=disable", url_at(link.address)));
    let page = Page::of_editor(&replica.site, &replica.server);
    link.lose_answer_to_commit_of("INSERT INTO decisions ");
    link.lose_answer_to_commit_of("INSERT INTO daily_counts ");
    replica.server.ask("一次");
    wait_until("both answers are lost", || link.has_lost_all());
    replica.server.ask("之后");
    wait_until("the next is counted", || {
        postgres.sql("SELECT MAX(batch) FROM intentgate.receipts") == "3"
    });
    assert_eq!(
        each(&page.get("decisions")["decisions"], "question"),
        json!(["之后", "一次"])
    );
    assert_eq!(page.get("report")["total"]["questions"], 2);
}

#[test]
fn while_it_is_full_decisions_wait() {
    let Some(postgres) = Postgres::start() else {
        return;
    };
    let (replica, headers) = taught(&postgres.url());
    postgres.sql(
        "CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
         CREATE TRIGGER no_room BEFORE INSERT ON intentgate.decisions EXECUTE FUNCTION no_room()",
    );
    assert_serves_as_before(&replica);
    assert_has(&replica.server.wait_for_alert("state_dir"), &["full"]);
    postgres.sql("DROP FUNCTION no_room CASCADE");
    wait_for_count(&page_with(&replica, &headers), 62);
    replica.wait_for_store();
}

#[test]
fn after_a_failover_that_loses_the_last_change_all_agree() {
    let Some(mut primary) = Postgres::start() else {
        return;
    };
    let (first, headers) = taught(&primary.url());
    let standby = primary.standby();
    let url = url_at(format!("{},{}", standby.address, primary.address));
    drop(first.server);
    let (one, two) = (
        Replica::of(first.site.on_postgres(&url)),
        Replica::start(&url),
    );
    let page = page_with(&one, &headers);
    page.publish(&marks(&[("丢失", "Knowledge")]), "live");
    two.wait_for_revision_of(&one);

    // It comes back to a history that is as long as the one that it knows.
    two.server.process.signal("STOP");
    primary.kill();
    assert_serves_as_before(&one);
    standby.promote();
    one.server.wait_for_change("丢失", "DataQuery");
    one.wait_for_store();
    page.publish(&marks(&[("动销", "Knowledge")]), "live");
    two.server.process.signal("CONT");
    two.wait_for_revision_of(&one);
    assert_eq!(
        [two.server.ask("丢失"), two.server.ask("动销")],
        ["DataQuery", "Knowledge"]
    );
    wait_until("history is shared", || share_history(&one, &two));
}

#[test]
fn once_a_later_release_has_migrated_it_an_older_one_serves_on_and_writes_nothing() {
    let Some(postgres) = Postgres::start() else {
        return;
    };
    let (replica, _) = taught(&postgres.url());
    postgres.sql("INSERT INTO intentgate.migrations VALUES (99)");
    assert_has(&replica.server.wait_for_alert("state_dir"), &["version 99"]);
    let dump = || postgres.sql("SELECT md5(schema_to_xml('intentgate', TRUE, FALSE, '')::text)");
    let before = dump();
    assert_serves_as_before(&replica);
    let mut replica = replica.restart();
    assert_serves_as_before(&replica);
    assert_has(
        &replica.site.failure(&["user", "add", "x", "--no-password"]),
        &["version 99"],
    );
    replica.server.stop();
    assert_eq!(dump(), before);
}

#[test]
fn a_schema_that_is_dropped_opens_no_door_and_a_restore_brings_it_back() {
    let Some(postgres) = Postgres::start() else {
        return;
    };
    let (replica, _) = taught(&postgres.url());
    replica.site.succeed(&["backup", "kept.db"]);
    replica.server.process.signal("STOP");
    postgres.sql("DROP SCHEMA intentgate CASCADE");
    replica.server.process.signal("CONT");
    assert_has(&replica.server.wait_for_alert("state_dir"), &["has gone"]);
    assert_serves_as_before(&replica);
    assert_eq!(
        Page::open(&replica.server).send("rules", None).status(),
        503
    );
    replica.site.succeed(&["restore", "kept.db"]);
    wait_for_count(&Page::signed_in(&replica.server, "李雷"), 62);
}

#[test]
fn after_a_hand_over_the_old_process_waits_to_store_its_decisions() {
    let Some(mut postgres) = Postgres::start() else {
        return;
    };
    let (mut old, headers) = taught(&postgres.url());
    postgres.kill();
    assert_serves_as_before(&old);
    let new = old.site.serve(&["--take-over"]);
    old.server.wait_for_log(&["a new process has taken over"]);
    // Longer than it watches its successor for, and than it keeps an idle connection.
    std::thread::sleep(std::time::Duration::from_secs(5));
    postgres.restart();
    old.server.wait_for_clean_exit();
    let mut page = Page::open(&new);
    page.headers = headers;
    wait_for_count(&page, 62);
}

#[test]
fn a_first_start_before_it_is_up_prints_the_link_once_it_is() {
    let Some(mut postgres) = Postgres::start() else {
        return;
    };
    postgres.kill();
    let site = postgres.hold(Site::with_marks());
    let output = std::fs::File::create(site.path("output")).unwrap();
    let mut command = site.command(env!("CARGO_BIN_EXE_intentgate"));
    let _server = Process(
        command
            .stdout(output)
            .stderr(std::process::Stdio::null())
            .spawn()
            .unwrap(),
    );
    wait_until("it listens", || site.read("output").contains("admin on"));
    postgres.restart();
    wait_until("it prints the link", || {
        site.read("output").contains("#setup=")
    });
    let printed = site.read("output");
    let (admin, key) = printed
        .trim()
        .rsplit_once("http://")
        .unwrap()
        .1
        .split_once("/#setup=")
        .unwrap();
    let form = json!({"key": key, "name": "李雷", "password": PASSWORD}).to_string();
    let reply = Connection::to(admin.parse().unwrap()).exchange(&post(
        "/workbench/first-editor",
        &[],
        form,
    ));
    assert_eq!(reply.status(), 200);
}

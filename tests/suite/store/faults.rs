//! A store that is locked, full, damaged or gone costs no question, and loses nothing that it had.

use std::fs;

use rusqlite::Connection;

use crate::harness::*;

/// Has a mark, and a harmful save that is held.
fn taught_site() -> (Site, Server) {
    let site = Site::with_marks();
    let server = site.serve(&[]);
    server.send_traffic();
    Page::of_editor(&site, &server).publish(&marks(&[("人效", "Knowledge")]), "live");
    site.write("rules/1.rule", HARMFUL);
    server.wait_for_hold();
    (site, server)
}

#[track_caller]
fn assert_serves_as_before(server: &Server) {
    assert_eq!(
        [server.ask("人效"), server.ask("销售5")],
        ["Knowledge", "DataQuery"]
    );
}

#[test]
fn while_it_is_locked_questions_go_on_and_are_stored_afterwards() {
    let (site, server) = taught_site();
    let page = Page::signed_in(&server, "李雷");
    let other_program = Connection::open(site.database()).unwrap();
    other_program.execute_batch("BEGIN IMMEDIATE").unwrap();
    assert_serves_as_before(&server);
    site.write("rules/2.rule", "@if (question = 报销) Knowledge @endif");
    assert_has(&server.wait_for_alert("state_dir"), &["locked"]);
    assert_eq!(server.ask("报销"), "DataQuery");

    drop(other_program);
    wait_until("the alert clears", || server.alert("state_dir").is_none());
    wait_until("all are stored", || {
        page.get("report")["total"]["questions"] == 63
    });
    server.wait_for_change("报销", "Knowledge");
    assert_eq!(
        server.metric("stored_decisions_total{result=\"dropped\"}"),
        0
    );
}

#[test]
fn a_damaged_one_is_never_written_over_and_the_last_good_rules_serve_until_a_restore() {
    let damages: [fn(&mut Vec<u8>); 4] = [
        |bytes| bytes[..100].fill(b'x'),
        |bytes| bytes[4096 * 3..].fill(0xff),
        |bytes| bytes.truncate(10_000),
        Vec::clear,
    ];
    for damage in damages {
        let (site, mut server) = taught_site();
        site.succeed(&["backup", "kept.db"]);
        server.stop();
        // Closing the last connection moves the write-ahead log into the file.
        Connection::open(site.database())
            .unwrap()
            .execute_batch("SELECT * FROM accounts")
            .unwrap();
        let mut bytes = fs::read(site.database()).unwrap();
        damage(&mut bytes);
        fs::write(site.database(), &bytes).unwrap();

        let server = site.serve(&[]);
        assert_serves_as_before(&server);
        assert_has(
            &server.wait_for_alert("state_dir"),
            &["damaged", "intentgate restore"],
        );
        assert_eq!(
            Page::open(&server).send("recent", None).status(),
            503,
            "no door opens"
        );
        assert_has(&site.failure(&["user", "add", "x"]), &["damaged"]);
        assert_eq!(fs::read(site.database()).unwrap(), bytes);

        site.succeed(&["restore", "kept.db"]);
        wait_until("the alert clears", || server.alert("state_dir").is_none());
        Page::signed_in(&server, "李雷").publish(&marks(&[("动销", "Knowledge")]), "live");
        assert_serves_as_before(&server);
        assert!(
            site.files("conf/state")
                .into_values()
                .any(|kept| kept == bytes)
        );
    }
}

#[test]
fn one_that_is_deleted_opens_no_door_and_lets_no_held_save_through() {
    let (site, server) = taught_site();
    for ending in ["db", "db-wal", "db-shm"] {
        fs::remove_file(site.database().with_extension(ending)).unwrap();
    }
    assert_serves_as_before(&server);
    assert_has(&server.wait_for_alert("state_dir"), &["has gone"]);
    assert_eq!(Page::open(&server).send("recent", None).status(), 503);
    drop(server);
    assert_serves_as_before(&site.serve(&[]));
}

#[test]
fn one_that_a_later_release_has_migrated_is_left_alone() {
    let (site, mut server) = taught_site();
    server.stop();
    Connection::open(site.database())
        .unwrap()
        .execute_batch("INSERT INTO migrations VALUES (99)")
        .unwrap();
    let bytes = fs::read(site.database()).unwrap();
    let server = site.serve(&[]);
    assert_serves_as_before(&server);
    assert_has(&server.wait_for_alert("state_dir"), &["version 99"]);
    assert_eq!(fs::read(site.database()).unwrap(), bytes);
}

#[test]
fn on_a_full_disk_nothing_is_deleted_and_a_publish_is_refused_whole() {
    let site = Site::with_marks().settings(
        "state.dir = '../disk/state'\nlog.decisions = '../disk/log'\nlog.max_file_bytes = 8000",
    );
    fs::create_dir(site.path("disk")).unwrap();
    let on_small_disk = |then: &str| {
        let mut command = site.command("unshare");
        let script = format!("mount -t tmpfs -o size=4m none disk && {then}");
        command.args([
            "--map-root-user",
            "--mount",
            "sh",
            "-c",
            &script,
            env!("CARGO_BIN_EXE_intentgate"),
        ]);
        command
    };
    if !on_small_disk("true")
        .output()
        .is_ok_and(|output| output.status.success())
    {
        eprintln!("SKIPPED the test of a small disk: this user can't mount one");
        return;
    }
    let add_user =
        format!("echo '{PASSWORD}' | \"$0\" user add 李雷 --editor --password-stdin >/dev/null");
    let server = Server::start(&mut on_small_disk(&format!("{add_user} && exec \"$0\"")));
    let page = Page::signed_in(&server, "李雷");
    server.send_traffic();
    wait_until("they are logged", || {
        server.metric("decision_log_lines_total") == 60
    });
    assert_eq!(page.get("report")["total"]["questions"], 60);

    let disk = std::path::PathBuf::from(format!("/proc/{}/cwd/disk", server.process.0.id()));
    let log_files = || {
        fs::read_dir(disk.join("log"))
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .collect::<Vec<_>>()
    };
    let logged = log_files();
    assert!(fs::write(disk.join("other-program"), vec![1; 5 << 20]).is_err());
    server.route_all((0..20).map(|n| about("", &format!("{n}{}", "x".repeat(5000)))));
    assert_has(&server.wait_for_alert("state_dir"), &["full"]);
    server.wait_for_alert("decision_log");
    let refusal = page.try_post("publish", &marks(&[("人效", "Knowledge")]));
    assert_eq!(refusal.status(), 503);
    assert_eq!(server.ask("人效"), "DataQuery");
    assert!(logged.iter().all(|file| file.exists()));

    fs::remove_file(disk.join("other-program")).unwrap();
    assert_eq!(
        page.get("decisions?text=销售55")["decisions"][0]["question"],
        "销售55"
    );
    wait_until("the queue is written", || {
        page.get("report")["total"]["questions"] == 81
    });
    page.publish(&marks(&[("人效", "Knowledge")]), "live");
}

#[test]
fn accounts_that_are_made_at_once_all_hold() {
    let site = Site::with_marks();
    std::thread::scope(|scope| {
        for n in 0..8 {
            let site = &site;
            scope.spawn(move || {
                site.succeed(&["user", "add", &format!("user{n}"), "--no-password"])
            });
        }
    });
    let mut command = site.command(env!("CARGO_BIN_EXE_intentgate"));
    let waiting = command
        .args(["user", "add", "late", "--password-stdin"])
        .stdin(std::process::Stdio::piped());
    let mut waiting = Process(waiting.stdout(std::process::Stdio::null()).spawn().unwrap());
    site.succeed(&["user", "remove", "user0"]);
    std::io::Write::write_all(&mut waiting.0.stdin.take().unwrap(), PASSWORD.as_bytes()).unwrap();
    assert!(waiting.0.wait().unwrap().success());
    let listed = site.succeed(&["user", "list"]);
    assert_eq!(
        (listed.lines().count(), listed.contains("user0")),
        (8, false)
    );
}

#[test]
fn the_write_ahead_log_of_an_emptied_or_deleted_one_is_kept() {
    let site = Site::with_marks();
    let server = site.serve(&[]);
    Page::of_editor(&site, &server).publish(&marks(&[("人效", "Knowledge")]), "live");
    drop(server);
    let log = b"what a kill left here".to_vec();
    site.write("conf/state/intentgate.db-wal", &log);
    site.write("conf/state/intentgate.db", "");
    let mut server = site.serve(&[]);
    assert_has(&server.wait_for_alert("state_dir"), &["damaged"]);
    server.stop();
    assert_eq!(site.read("conf/state/intentgate.db-wal").as_bytes(), log);

    std::fs::remove_file(site.database()).unwrap();
    site.serve(&[]).stop();
    assert!(
        site.files("conf/state")
            .into_values()
            .any(|bytes| bytes == log)
    );
}

#[test]
fn what_a_command_has_undone_does_not_come_back_with_the_last_good_revision() {
    let site = Site::with_marks();
    let mut server = site.serve(&[]);
    site.write("rules/1.rule", HARMFUL);
    server.wait_for_answer("销售", "AnalysisBreak");
    server.stop();
    site.succeed(&["revert", "2"]);
    site.write("conf/state/intentgate.db", "damaged");
    assert_eq!(site.serve(&[]).ask("销售"), "DataQuery");
}

#[test]
fn a_restore_over_a_lost_one_brings_back_no_guest_and_no_spent_link() {
    let site = Site::with_marks();
    let server = site.serve(&[]);
    site.succeed(&["backup", "early.db"]);
    let page = Page::open(&server);
    let form = serde_json::json!({"key": server.setup_key, "name": "李雷", "password": PASSWORD});
    page.post("first-editor", &form);
    for ending in ["db", "db-wal", "db-shm"] {
        fs::remove_file(site.database().with_extension(ending)).unwrap();
    }
    site.succeed(&["restore", "early.db"]);
    assert_eq!(page.try_post("first-editor", &form).status(), 403);
    assert_eq!(page.get("session")["isGuest"], false);
}

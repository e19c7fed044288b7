//! `intentgate backup` and `intentgate restore`.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::harness::*;

/// Its backup is `kept.db`, taken while it served.
fn backed_up_site() -> (Site, Server) {
    let site = Site::with_marks();
    let server = site.serve(&[]);
    server.send_traffic();
    let page = Page::of_editor(&site, &server);
    page.publish(&marks(&[("人效", "Knowledge")]), "live");
    page.publish(&new_file("broad.rule", HARMFUL), "held");
    page.post("audits", &json!({"size": 20}));
    site.succeed(&["backup", "kept.db"]);
    (site, server)
}

#[test]
fn a_restore_while_serving_brings_back_what_was_and_keeps_what_it_replaces() {
    let (site, server) = backed_up_site();
    assert_eq!(
        site.path("kept.db")
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o077,
        0
    );
    let page = Page::signed_in(&server, "李雷");
    page.act(2, "revert");
    page.publish(&marks(&[("动销", "Knowledge")]), "live");
    site.write("rules/1.rule", "@if (question = 报销) Knowledge @endif");
    server.wait_for_change("报销", "Knowledge");

    let said = site.succeed(&["restore", "kept.db"]);
    server.wait_for_change("人效", "Knowledge");
    assert_eq!([server.ask("动销"), server.ask("报销")], ["DataQuery"; 2]);
    wait_until("it says that its files don't serve", || {
        server.status()["diagnostics"][0]["code"] == "IG602"
    });

    let earlier = said
        .split_whitespace()
        .find(|word| word.contains("before-restore"))
        .unwrap();
    site.succeed(&["restore", earlier.trim_end_matches(';')]);
    server.wait_for_change("动销", "Knowledge");
    assert_eq!(
        [server.ask("人效"), server.ask("报销")],
        ["DataQuery", "Knowledge"]
    );
}

#[test]
fn a_restore_on_another_host_brings_everything() {
    let (site, server) = backed_up_site();
    let other = Site::empty().settings("");
    other.succeed(&["restore", &site.path("kept.db").display().to_string()]);
    assert_eq!(
        other.serve(&[]).status()["revision"],
        server.status()["revision"]
    );
    other.succeed(&["rollback"]);
    assert_eq!(
        other.read("rules/10-site.rule"),
        site.read("rules/10-site.rule")
    );

    let moved = other.serve(&[]);
    assert_eq!(moved.status()["error"], json!(null));
    let page = Page::signed_in(&moved, "李雷");
    assert_eq!(page.get("report")["total"]["questions"], 60);
    assert_eq!(page.get("audits")["audits"][0]["size"], 20);
    assert_eq!(page.act(3, "approve")["trial"]["changed"], 12);
    assert_eq!(moved.ask("人效"), "Knowledge");
}

#[test]
fn what_is_no_backup_is_refused_and_changes_nothing() {
    let (site, server) = backed_up_site();
    let whole = std::fs::read(site.path("kept.db")).unwrap();
    for bytes in [&whole[..whole.len() / 2], b"query,expected\n", b""] {
        site.write("bad.db", bytes);
        assert_has(
            &site.failure(&["restore", "bad.db"]),
            &["bad.db is no backup"],
        );
    }
    assert_has(&site.failure(&["restore", "missing.db"]), &["missing.db"]);
    assert_has(
        &site.failure(&["backup", "conf/state/intentgate.db"]),
        &["intentgate.db"],
    );
    assert_eq!(server.ask("人效"), "Knowledge");
    assert_eq!(site.changes().as_array().unwrap().len(), 3);
}

#[test]
fn a_backup_writes_over_an_earlier_one_and_nothing_else() {
    let site = Site::with_marks();
    site.serve(&[]).stop();
    site.succeed(&["backup", "site.db"]);
    site.succeed(&["backup", "site.db"]);
    site.write("notes.txt", "keep");
    for file in ["notes.txt", site.database().to_str().unwrap()] {
        assert_has(&site.failure(&["backup", file]), &["no earlier backup"]);
    }
    assert_eq!(site.read("notes.txt"), "keep");
}

#[test]
fn a_command_in_the_wrong_folder_does_not_pass_for_one_on_the_site() {
    let site = Site::empty();
    for command in [
        &["backup", "site.db"][..],
        &["revisions"],
        &["export", "out"],
        &["import", "in"],
        &["user", "add", "李雷"],
        &["trail"],
        &["erase", "--text", "张三"],
    ] {
        assert_has(&site.failure(command), &["--config"]);
    }
    assert!(!site.path("state").exists());
}

#[test]
fn a_restore_brings_back_no_session() {
    let site = Site::with_marks();
    let server = site.serve(&[]);
    let page = Page::of_editor(&site, &server);
    site.succeed(&["backup", "kept.db"]);
    page.post("sign-out", &json!({}));
    site.succeed(&["restore", "kept.db"]);
    assert_eq!(page.send("recent", None).status(), 401);
}

//! Edits to the rules of a server that is running.

use std::fs;
use std::os::unix::fs::symlink;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use crate::harness::*;

/// Saves each type in turn, so that the edit after the first must be picked up too.
fn assert_picks_up(site: &Site, save: impl Fn(&str)) {
    let server = site.serve(&[]);
    for kind in ["AnalysisBreak", "Knowledge", "DataQuery"] {
        save(kind);
        server.wait_for_answer("q", kind);
    }
}

#[test]
fn a_save_by_rename_is_picked_up() {
    let site = Site::with_rule("DataQuery");
    assert_picks_up(&site, |kind| {
        site.write("rules/sedA1b2C3", kind);
        fs::rename(
            site.path("rules/sedA1b2C3"),
            site.path("rules/10-site.rule"),
        )
        .unwrap();
    });
}

#[test]
fn a_kubernetes_symlink_swap_is_picked_up() {
    let site = Site::empty().settings("");
    let publish = |kind: &str| {
        let version = format!("..{}", fastrand::u64(..));
        site.write(
            &format!("rules/{version}/1.rule"),
            format!("@if (contains(question, list.all)) {kind} @endif"),
        );
        site.write(&format!("rules/{version}/lists/all.txt"), "q");
        symlink(version, site.path("rules/..data_tmp")).unwrap();
        fs::rename(site.path("rules/..data_tmp"), site.path("rules/..data")).unwrap();
    };
    publish("DataQuery");
    for name in ["1.rule", "lists"] {
        symlink(
            format!("..data/{name}"),
            site.path(&format!("rules/{name}")),
        )
        .unwrap();
    }
    assert_picks_up(&site, publish);
}

#[test]
fn a_directory_that_is_deleted_and_made_again_is_picked_up() {
    let site = Site::with_rule("DataQuery");
    assert_picks_up(&site, |kind| {
        fs::remove_dir_all(site.path("rules")).unwrap();
        site.write("rules/10-site.rule", kind);
    });
}

#[test]
fn a_new_subfolder_is_picked_up() {
    let site = Site::with_rule("{example.type}");
    assert_picks_up(&site, |kind| {
        site.write(
            "rules/examples/2026/new.csv",
            format!("query,expected\nq,{kind}\n"),
        )
    });
}

#[test]
fn a_change_that_sends_no_event_is_found_by_the_timer() {
    let site = Site::empty().settings("");
    site.write("elsewhere/real.rule", "DataQuery");
    site.write("rules/README.md", "");
    symlink("../elsewhere/real.rule", site.path("rules/1.rule")).unwrap();
    let server = site.serve(&[]);
    site.write("elsewhere/real.rule", "Knowledge");
    server.wait_for_answer("q", "Knowledge");
}

#[test]
fn litter_causes_no_reload() {
    let rule = format!("Knowledge @# {}", "x".repeat(1 << 20));
    let site = Site::with_rule(&rule);
    let server = site.serve(&[]);
    let before = server.status();
    for name in [
        ".10-site.rule.swp",
        "10-site.rule~",
        "#10-site.rule#",
        "4913",
        "10-site.rule.bak",
        "examples/~$x.xlsx",
        "examples/._x.csv",
        "examples/A1B2C3D4",
        "Thumbs.db",
    ] {
        site.write(&format!("rules/{name}"), b"\xff\0 junk");
    }
    symlink("user@host.1234", site.path("rules/.#10-site.rule")).unwrap();
    site.write("rules/10-site.rule", &rule);
    // The bytes that it has read show when it has looked twice, and so would have loaded.
    for _ in 0..2 {
        let so_far = server.bytes_read();
        wait_until("it has read the rules again", || {
            server.bytes_read() > so_far + rule.len() as u64
        });
    }
    assert_eq!(server.status(), before);
    assert_eq!(server.metric("reloads_total"), 0);
}

#[test]
fn the_old_rules_serve_through_every_kind_of_bad_edit() {
    let site = Site::with_rule("Knowledge");
    let server = site.serve(&[]);
    let revision = server.status()["revision"].clone();
    let rule = "rules/10-site.rule";
    let edits: [(&str, &dyn Fn()); 6] = [
        ("IG303", &|| site.write(rule, "")),
        ("IG101", &|| {
            site.write(rule, "@if (question = q) DataQuery")
        }),
        ("IG304", &|| {
            site.write(rule, b"DataQuery @# \xcf\xfa\xca\xdb")
        }),
        ("IG302", &|| fs::remove_file(site.path(rule)).unwrap()),
        ("IG301", &|| fs::remove_dir_all(site.path("rules")).unwrap()),
        ("IG405", &|| {
            site.write("rules/tests/t.csv", "query,expected\nq,Knowledge");
            site.write(rule, "DataQuery");
        }),
    ];
    for (code, edit) in edits {
        edit();
        wait_until(code, || {
            assert_eq!(server.ask("q"), "Knowledge", "{code}");
            server.status()["error"].to_string().contains(code)
        });
        server.wait_for_log(&[code]);
        assert_eq!(
            (&server.status()["revision"], server.metric("rules_refused")),
            (&revision, 1)
        );
    }
    site.write(rule, "Knowledge");
    wait_until("the error clears", || server.status()["error"].is_null());
}

#[test]
fn under_load_no_request_fails_or_sees_a_mix_of_two_revisions() {
    // The rule gives Knowledge only if it and the list are of one revision.
    let site = Site::with_rule("");
    let save = |edit: usize| {
        site.write("rules/lists/edit.txt", format!("{edit}"));
        site.write(
            "rules/10-site.rule",
            format!("@if (question = {edit}) AnalysisBreak @elseif (list.edit = {edit}) Knowledge @endif"),
        );
    };
    save(0);
    let (server, done) = (site.serve(&[]), AtomicBool::new(false));
    std::thread::scope(|scope| {
        let clients = [(); 2].map(|()| {
            scope.spawn(|| {
                let (mut connection, request) = (
                    server.connect(),
                    post("/preprocess", &[], chat("q", "DataQuery").to_string()),
                );
                let deadline = std::time::Instant::now() + STALL_TIMEOUT;
                while !done.load(SeqCst) && std::time::Instant::now() < deadline {
                    assert_eq!(connection.exchange(&request).json()["data"], "Knowledge");
                }
            })
        });
        for edit in 1..6 {
            save(edit);
            server.wait_for_answer(&edit.to_string(), "AnalysisBreak");
        }
        done.store(true, SeqCst);
        clients
            .into_iter()
            .for_each(|client| client.join().unwrap());
    });
}

#[test]
fn directories_layer() {
    let site = Site::empty();
    site.write(
        "own/90-own.rule",
        "@if (contains(question, list.words)) Knowledge @endif",
    );
    site.write("own/lists/words.txt", "mine");
    site.write("own/examples/a.csv", "query,expected\nboth,Knowledge");
    site.write("base/10-b.rule", "DataQuery");
    site.write(
        "base/5-a.rule",
        "{example.type} @if (contains(question, mine, early)) AnalysisBreak @endif",
    );
    site.write("base/lists/Words.txt", "theirs");
    site.write(
        "base/examples/a.csv",
        "query,expected\nboth,DataQuery\nbase,AnalysisBreak",
    );
    site.write("base/tests/t.csv", "query,expected\nmine,DataQuery");
    let server = site.serve(&["--rules", "own", "--rules", "base"]);
    for (question, kind) in [
        ("mine", "Knowledge"),
        ("theirs", "Knowledge"),
        ("early", "AnalysisBreak"),
        ("both", "Knowledge"),
        ("base", "AnalysisBreak"),
    ] {
        assert_eq!(server.ask(question), kind, "{question}");
    }
    site.write("base/lists/Words.txt", "later");
    server.wait_for_answer("later", "Knowledge");
}

#[test]
fn a_flat_name_stands_for_a_file_in_a_folder() {
    let site = Site::with_rule("@if (contains(question, list.why)) AnalysisBreak @endif");
    site.write("rules/lists__why.txt", "为什么\n");
    let server = site.serve(&[]);
    assert_eq!(server.ask("为什么"), "AnalysisBreak");
    site.write("rules/lists__why.txt", "为什么\n原因\n");
    server.wait_for_answer("原因", "AnalysisBreak");
    site.succeed(&["rollback"]);
    assert_eq!(site.read("rules/lists__why.txt"), "为什么\n");
    site.write("rules/lists/why.txt", "咋回事\n");
    assert_has(
        &site.failure(&["check"]),
        &["lists__why.txt", "lists/why.txt"],
    );
}

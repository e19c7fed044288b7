//! `backup` and `restore` between the two databases.

use rusqlite::Connection;
use rusqlite::types::Value as Cell;
use serde_json::json;

use super::*;

fn rows_of(backup: &std::path::Path, table: &str) -> Vec<String> {
    let connection = Connection::open(backup).unwrap();
    let mut query = connection
        .prepare(&format!("SELECT * FROM {table}"))
        .unwrap();
    let width = query.column_count();
    let cells = |row: &rusqlite::Row| {
        (0..width)
            .map(|column| row.get::<_, Cell>(column))
            .collect::<Result<Vec<_>, _>>()
    };
    let rows = query.query_map([], cells).unwrap();
    let mut rows: Vec<_> = rows.map(|row| format!("{:?}", row.unwrap())).collect();
    rows.sort();
    rows
}

#[test]
fn a_site_moves_to_postgres_and_back_with_all_that_it_has() {
    let Some(postgres) = Postgres::start() else {
        return;
    };
    let mut first = Replica::of(Site::with_marks());
    for _ in 0..5 {
        first.server.send_traffic();
    }
    first.server.route(&turn("s", "张三的工资"));
    let page = Page::of_editor(&first.site, &first.server);
    teach(&page);
    page.publish(&new_file("broad.rule", HARMFUL), "held");
    page.post("audits", &json!({"size": 20}));
    page.post("draft", &json!({"entries": {"a": 1}}));
    first.server.stop();
    first.site.succeed(&["backup", "before.db"]);

    let site = postgres.hold(first.site);
    let too_soon = site.serve(&[]);
    assert_has(
        &too_soon.wait_for_alert("state_dir"),
        &["intentgate.db", "intentgate restore"],
    );
    drop(too_soon);
    site.succeed(&["restore", "before.db"]);
    site.succeed(&["backup", "after.db"]);
    for table in [
        "accounts",
        "audits",
        "audit_items",
        "blobs",
        "changes",
        "conversations",
        "daily_counts",
        "decisions",
        "decision_blocks",
        "draft_entries",
        "edits",
        "samples",
        "seen_files",
    ] {
        let [before, after] =
            ["before.db", "after.db"].map(|file| rows_of(&site.path(file), table));
        assert!(!before.is_empty() && before == after, "{table}");
    }
    let (moved, other) = (Replica::of(site), Replica::start(&postgres.url()));
    assert_eq!(other.server.ask("人效"), "Knowledge");
    let page = Page::signed_in(&other.server, "李雷");
    assert_eq!(page.act(3, "approve")["verdict"], "live");
    // The file that it has left behind is erased from too.
    assert_has(
        &moved.site.succeed(&["erase", "--text", "张三"]),
        &["intentgate.db", "before.db"],
    );
    moved.site.succeed(&["backup", "latest.db"]);

    let back = Site::with_marks();
    back.serve(&[]).stop();
    back.succeed(&[
        "restore",
        &moved.site.path("latest.db").display().to_string(),
    ]);
    let back = Replica::of(back);
    assert_eq!(back.revision(), other.revision());
    wait_for_count(&Page::signed_in(&back.server, "李雷"), 302);
}

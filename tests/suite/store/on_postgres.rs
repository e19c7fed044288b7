//! Runs the tests of all that uses the store again, with each site's store in PostgreSQL.

use std::process::Command;

use crate::harness::*;

const MODULES: [&str; 13] = [
    "admin::accounts::",
    "admin::search::",
    "engine::conversations::",
    "model::learning::",
    "rules::marks::",
    "privacy::",
    "analysis::quality::",
    "analysis::replay::",
    "analysis::reports::",
    "revisions::",
    "store::",
    "teacher::",
    "admin::team::",
];
const LEFT_OUT: [&str; 21] = [
    "store::on_postgres::",
    // One has a PostgreSQL of its own, and the other isn't about the store.
    "teacher::runs::among_replicas",
    "teacher::llama_cpp::",
    // These open, damage or delete SQLite's file. `replicas` has the faults of PostgreSQL.
    "admin::accounts::losing_or_moving_the_accounts",
    "admin::accounts::one_command_makes_an_editor",
    "privacy::trail::nothing_is_shown_that_can_not_be_recorded",
    "revisions::guard::neither_an_early_backup_nor_a_lost_store",
    "store::backups::a_backup_writes_over",
    "store::backups::what_is_no_backup",
    "store::faults::a_",
    "store::faults::on_a_full_disk",
    "store::faults::one_that_",
    "store::faults::the_write_ahead_log",
    "store::faults::while_it_is_locked",
    "store::retention::discarded_work_expires",
    // A replica that starts without a file holds its deletion.
    "revisions::rollback::beside_other_later_directories",
    // A URL names a site, whatever the folder.
    "admin::accounts::in_a_folder_that_is_no_site",
    "store::backups::a_command_in_the_wrong_folder",
    // These need the keys that a site on SQLite has in Redis.
    "engine::conversations::redis_gets",
    "engine::conversations::redis_keeps",
    "engine::conversations::replicas_share_history",
];

#[test]
fn the_tests_of_the_store_pass_there_too() {
    let Some(postgres) = Postgres::start() else {
        return;
    };
    let mut tests = Command::new(std::env::current_exe().unwrap());
    tests.env(EVERY_STORE, postgres.url()).args(MODULES);
    tests.args(LEFT_OUT.iter().flat_map(|name| ["--skip", name]));
    let output = tests.output().unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success(), "{printed}");
    for module in MODULES {
        assert_has(&printed, &[&format!("test {module}")]);
    }
}

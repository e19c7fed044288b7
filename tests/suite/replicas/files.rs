//! Each replica has its own copy of the rule files, and gets a new one in its own time.

use serde_json::json;

use super::*;

const FILE: &str = "rules/1.rule";

fn version(word: &str) -> String {
    format!("@if (question = {word}) Knowledge @endif\n")
}

impl Replica {
    /// Waits until it has looked at the file.
    fn save(&self, name: &str, text: &str) {
        let looks = || self.server.metric("reloads_total");
        let before = looks();
        self.site.write("draft", text);
        std::fs::rename(self.site.path("draft"), self.site.path(name)).unwrap();
        wait_until("the save is seen", || looks() > before);
    }

    fn states(&self) -> Value {
        each(&self.site.changes(), "state")
    }
}

fn start_with(postgres: &Postgres, files: &[(&str, &str)]) -> Replica {
    let site = postgres.hold(Site::with_marks());
    files.iter().for_each(|(name, text)| site.write(name, text));
    Replica::of(site)
}

#[test]
fn files_that_arrive_late_make_no_change_and_going_back_makes_one() {
    let Some(postgres) = Postgres::start() else {
        return;
    };
    let [one, two] = [(); 2].map(|()| start_with(&postgres, &[(FILE, &version("甲"))]));
    one.save(FILE, &version("乙"));
    one.save(FILE, &version("丙"));
    two.server.wait_for_change("丙", "Knowledge");
    assert_eq!(two.server.status()["error"], json!(null));
    assert_has(
        two.server.status()["warning"].as_str().unwrap(),
        &["other versions of these files", "1.rule"],
    );
    for word in ["乙", "丙"] {
        two.save(FILE, &version(word));
        assert_eq!(two.states(), json!(["live", "live", "live"]));
    }
    wait_until("the warning goes", || {
        two.server.status()["warning"].is_null()
    });

    // Back and forth again, before the other has either.
    for replica in [&two, &one] {
        replica.save(FILE, &version("甲"));
        replica.save(FILE, &version("丙"));
        assert_eq!(replica.states().as_array().unwrap().len(), 5);
    }
    one.server.wait_for_change("丙", "Knowledge");
}

#[test]
fn a_bad_save_is_held_once_and_its_undo_holds_wherever_the_file_lies_or_arrives() {
    let Some(postgres) = Postgres::start() else {
        return;
    };
    let [one, two] = [(); 2].map(|()| start_with(&postgres, &[]));
    let page = Page::of_editor(&one.site, &one.server);
    two.server.send_traffic();
    wait_for_count(&page, 60);
    one.save(FILE, HARMFUL);
    let new = start_with(&postgres, &[(FILE, HARMFUL)]);
    assert_eq!(new.server.ask("销售5"), "DataQuery");
    assert_eq!(new.states(), json!(["held", "live"]));

    page.act(2, "approve");
    two.server.wait_for_change("销售5", "AnalysisBreak");
    two.page_of(&page).act(2, "revert");
    two.save(FILE, HARMFUL);
    for replica in [&one, &two, &new.restart()] {
        replica.server.wait_for_change("销售5", "DataQuery");
        assert_eq!(replica.states(), json!(["live", "live", "live"]));
    }
}

#[test]
fn a_new_replica_serves_what_the_others_do_whatever_files_it_has() {
    let Some(postgres) = Postgres::start() else {
        return;
    };
    let (old, new) = (version("甲"), version("乙"));
    let one = start_with(&postgres, &[(FILE, &old)]);
    one.save(FILE, &new);
    one.save("rules/2.rule", &version("丙"));
    one.server.wait_for_change("丙", "Knowledge");
    let revision = one.revision();
    for files in [
        &[(FILE, old.as_str())][..],
        &[(FILE, &new)],
        &[(FILE, &old), ("rules/3.rule", &version("丁"))],
        &[(FILE, &old), ("rules/3.rule", "@endif")],
        &[(FILE, "@endif"), ("rules/2.rule", &version("丙"))],
        &[],
    ] {
        let replica = start_with(&postgres, files);
        assert_eq!(replica.revision(), revision, "{files:?}");
        assert_eq!(replica.restart().revision(), revision, "{files:?}");
    }
    let unmounted = postgres.hold(Site::empty().settings(""));
    assert_eq!(Replica::of(unmounted).revision(), revision);
    assert_eq!(one.revision(), revision);
    one.save(FILE, &version("戊"));
    one.server.wait_for_change("戊", "Knowledge");
    assert_eq!(one.server.ask("丙"), "Knowledge");
}

#[test]
fn a_replica_that_lags_does_not_mend_a_refused_save_with_its_old_file() {
    let Some(postgres) = Postgres::start() else {
        return;
    };
    let [one, late] = [(); 2].map(|()| start_with(&postgres, &[(FILE, &version("甲"))]));
    one.save(FILE, &version("乙"));
    one.save(FILE, "@endif");
    late.save("rules/2.rule", &version("丙"));
    late.server.wait_for_change("丙", "Knowledge");
    assert_eq!(late.server.ask("乙"), "Knowledge");
}

#[test]
fn new_files_that_come_with_a_new_replica_are_a_change() {
    let Some(postgres) = Postgres::start() else {
        return;
    };
    let old = start_with(&postgres, &[(FILE, &version("甲"))]);
    let _new = start_with(&postgres, &[(FILE, &version("乙"))]);
    old.server.wait_for_change("乙", "Knowledge");
    assert_eq!(old.restart().server.ask("甲"), "DataQuery");
}

#[test]
fn a_file_that_a_new_replica_lacks_or_has_stale_stays_held_until_it_is_saved_anew() {
    let Some(postgres) = Postgres::start() else {
        return;
    };
    let (old, other) = (version("甲"), version("丙"));
    for (round, stale) in [None, Some((FILE, old.as_str()))].into_iter().enumerate() {
        let start = |files: &[(&str, &str)]| {
            let site = postgres
                .hold(Site::with_marks())
                .env("INTENTGATE_STORE__SCHEMA", &format!("round{round}"));
            files.iter().for_each(|(name, text)| site.write(name, text));
            Replica::of(site)
        };
        start(&[(FILE, &old)]).save(FILE, &version("乙"));
        let replica = start(&Vec::from_iter(
            stale.into_iter().chain([("rules/2.rule", other.as_str())]),
        ))
        .restart();
        replica.save("rules/2.rule", &version("丁"));
        assert_eq!(
            replica.states(),
            json!(["held", "replaced", "live", "live"])
        );
        assert_eq!(replica.server.ask("乙"), "Knowledge");
        replica.save(FILE, &version("戊"));
        replica.server.wait_for_change("丁", "Knowledge");
    }
}

#[test]
fn a_refused_save_that_another_replica_writes_over_in_part_holds_up_no_later_one() {
    let Some(postgres) = Postgres::start() else {
        return;
    };
    let [one, late] = [(); 2].map(|()| start_with(&postgres, &[(FILE, &version("甲"))]));
    one.save("rules/2.rule", "@endif");
    std::fs::write(one.site.path(FILE), version("乙")).unwrap();
    one.save("rules/2.rule", "@endif @endif");
    late.save("rules/2.rule", &version("丙"));
    one.save(FILE, &version("丁"));
    one.server.wait_for_change("丁", "Knowledge");
}

#[test]
fn late_files_undo_nothing_one_at_a_time_or_after_a_restart_or_a_restore() {
    let Some(postgres) = Postgres::start() else {
        return;
    };
    let first = [(FILE, version("甲")), ("rules/2.rule", version("子"))];
    let [one, late] = [(); 2].map(|()| {
        start_with(
            &postgres,
            &first.each_ref().map(|(name, text)| (*name, text.as_str())),
        )
    });
    one.site.succeed(&["backup", "early.db"]);
    for (name, word) in [
        (FILE, "乙"),
        ("rules/2.rule", "丑"),
        (FILE, "甲"),
        (FILE, "丙"),
    ] {
        one.save(name, &version(word));
    }
    let states = one.states();
    let late = late.restart();
    late.save("rules/2.rule", &version("丑"));
    late.save(FILE, &version("乙"));
    assert_eq!(late.states(), states);

    late.site
        .succeed(&["restore", &one.site.path("early.db").display().to_string()]);
    let [one, late] = [one, late].map(Replica::restart);
    assert_eq!(
        [one.server.ask("甲"), late.server.ask("子")],
        ["Knowledge"; 2]
    );
    assert_eq!(one.states(), json!(["live"]));
}

#[test]
fn a_rollback_on_a_replica_that_lags_undoes_the_last_save() {
    let Some(postgres) = Postgres::start() else {
        return;
    };
    let [one, late] = [(); 2].map(|()| start_with(&postgres, &[]));
    one.save(FILE, &version("甲"));
    late.site.succeed(&["rollback"]);
    one.server.wait_for_change("甲", "DataQuery");
    assert!(!late.site.path(FILE).exists());
    assert_eq!(one.states(), json!(["live", "live", "live"]));
}

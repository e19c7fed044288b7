//! What is done on any replica holds on all.

use serde_json::json;

use super::*;
use crate::engine::conversations::start_redis;

#[test]
fn those_that_start_together_migrate_once_and_take_each_others_link_and_sessions() {
    let Some(postgres) = Postgres::start() else {
        return;
    };
    let replicas = std::thread::scope(|scope| {
        [(); 3]
            .map(|()| scope.spawn(|| Replica::start(&postgres.url())))
            .map(|thread| thread.join().unwrap())
    });
    let [one, two, three] = &replicas;
    assert_eq!(one.site.changes().as_array().unwrap().len(), 1);
    let form = |key: &Option<String>| json!({"key": key, "name": "李雷", "password": PASSWORD});
    let guest = Page::open(&two.server);
    assert_eq!(
        guest
            .try_post("first-editor", &form(&Some("x".into())))
            .status(),
        403
    );
    let page = guest.with_session(&guest.post("first-editor", &form(&one.server.setup_key)));
    assert_eq!(
        guest
            .try_post("first-editor", &form(&three.server.setup_key))
            .status(),
        403
    );
    for replica in &replicas {
        assert_eq!(replica.page_of(&page).get("session")["user"], "李雷");
        assert_eq!(replica.server.status()["alerts"], json!([]));
        assert!(!replica.site.database().exists());
    }
    one.site.succeed(&["user", "remove", "李雷"]);
    assert_eq!(three.page_of(&page).send("recent", None).status(), 401);
}

#[test]
fn a_change_is_judged_on_all_the_traffic_and_approved_and_undone_anywhere() {
    let Some(postgres) = Postgres::start() else {
        return;
    };
    let [one, two] = [(); 2].map(|()| Replica::start(&postgres.url()));
    let page = Page::of_editor(&one.site, &one.server);
    let other_page = two.page_of(&page);
    // Neither has had enough questions to judge by.
    for n in 0..60 {
        [&one, &two][n % 2]
            .server
            .ask(&format!("{}{n}", if n % 5 == 0 { "销售" } else { "库存" }));
    }
    wait_for_count(&page, 60);
    assert_eq!(
        other_page.get("decisions?text=销售")["decisions"]
            .as_array()
            .unwrap()
            .len(),
        12
    );
    assert_eq!(other_page.get("queue")["rows"], 60);
    assert_eq!(
        page.post("audits", &json!({"size": 20}))["score"]["population"],
        60
    );

    let change = page.publish(&new_file("broad.rule", HARMFUL), "held");
    assert_eq!(
        each(&other_page.get("../status")["held"], "id"),
        json!([change])
    );
    assert_eq!(other_page.act(change, "approve")["trial"]["changed"], 12);
    one.server.wait_for_change("销售5", "AnalysisBreak");
    assert_eq!(page.act(change, "revert")["verdict"], "live");
    two.server.wait_for_change("销售5", "DataQuery");

    // Its author needn't wait for the next replica to look.
    teach(&page);
    assert_eq!(other_page.get("marks")["total"], 1);
}

#[test]
fn a_conversation_goes_on_at_any_replica_and_a_question_that_passes_two_counts_once() {
    let Some(postgres) = Postgres::start() else {
        return;
    };
    let backend = Backend::start();
    let [one, two] = [(); 2].map(|()| {
        Replica::of(
            postgres
                .hold(Site::with_marks())
                .env("INTENTGATE_GATEWAY__UPSTREAMS", &backend.url()),
        )
    });
    let page = Page::of_editor(&one.site, &one.server);
    teach(&page);
    two.wait_for_revision_of(&one);
    one.server
        .send(&post(CHAT_PATH, &[], turn("s", "人效").to_string()));
    assert_eq!(two.server.route(&backend.last().json()), "Knowledge");
    assert_eq!(two.server.route(&turn("s", "那上海呢")), "Knowledge");
    assert_eq!(one.server.route(&turn("s", "那北京呢")), "Knowledge");
    for replica in [&two, &one] {
        replica.page_of(&page).get("recent");
    }
    assert_eq!(page.get("report")["total"]["questions"], 3);
}

#[test]
fn turns_that_come_to_two_replicas_at_once_are_both_kept() {
    let Some(postgres) = Postgres::start() else {
        return;
    };
    // Both have read the conversation by the time that the LLM answers either.
    let both_asked = std::sync::Barrier::new(2);
    let llm = Backend::answering(move |_, connection| {
        both_asked.wait();
        connection.respond(200, &crate::engine::llm::completion("Knowledge"));
        true
    });
    let replicas = [(); 2].map(|()| {
        let site =
            Site::with_rule("@if (question = count) {current_result1} @else {llm.type} @endif");
        site.write("rules/llm.prompt", "{question}");
        Replica::of(postgres.hold(site.settings(&format!(
            "{}llm.timeout_ms = 20000",
            crate::engine::llm::llm_settings(&llm)
        ))))
    });
    std::thread::scope(|scope| {
        for (replica, question) in replicas.iter().zip(["one", "two"]) {
            scope.spawn(|| replica.server.route(&turn("s", question)));
        }
    });
    assert_eq!(replicas[0].server.route(&turn("s", "count")), "Knowledge");
}

#[test]
fn sites_in_one_database_and_on_one_redis_are_apart() {
    let address = vacant_address();
    let (Some(postgres), Some(_redis)) = (Postgres::start(), start_redis(address)) else {
        return;
    };
    let settings =
        format!("history.redis_url = 'redis://{address}'\nhistory.redis_timeout_ms = 5000");
    let [one, two, test] =
        ["production", "production", "test"].map(|schema| {
            Replica::of(postgres.hold(
                Site::with_marks().settings(&format!("{settings}\nstore.schema = '{schema}'")),
            ))
        });
    teach(&Page::of_editor(&one.site, &one.server));
    wait_until("history is shared", || share_history(&one, &two));
    wait_until("Redis is there", || {
        test.server.status()["redis"]["state"] == "ok"
    });
    assert!(!share_history(&one, &test));
    assert_eq!(test.server.ask("人效"), "DataQuery");
    assert_eq!(one.server.metric("store_calls_total"), 0);
}

#[test]
fn the_status_lists_them_and_one_that_lags_raises_an_alert() {
    let Some(postgres) = Postgres::start() else {
        return;
    };
    let site = || postgres.hold(Site::with_marks().settings("history.revision_grace_ms = 500"));
    let (one, mut two) = (Replica::of(site()), Replica::of(site()));
    let listed = |field| each(&one.server.status()["replicas"], field);
    let before = one.revision();
    wait_until("both are listed", || {
        listed("revision") == json!([before, before])
    });
    assert_eq!(
        listed("version"),
        json!([env!("CARGO_PKG_VERSION"); 2].to_vec())
    );

    two.server.process.signal("STOP");
    teach(&Page::of_editor(&one.site, &one.server));
    wait_until("it is named", || {
        one.server
            .alert("revisions_differ")
            .is_some_and(|alert| alert.contains(before.as_str().unwrap()))
    });
    two.server.process.signal("CONT");
    wait_until("it has caught up", || {
        one.server.alert("revisions_differ").is_none()
    });
    two.wait_for_store();
    two.server.stop();
    wait_until("it has gone", || {
        listed("pid") == json!([one.server.process.0.id()])
    });
}

#[test]
fn an_erasure_on_one_leaves_none_of_the_bytes_in_the_tables() {
    let Some(postgres) = Postgres::start() else {
        return;
    };
    let [one, two] = [(); 2].map(|()| Replica::start(&postgres.url()));
    let page = Page::of_editor(&one.site, &one.server);
    for session in ["a", "b", "c"] {
        two.server.route(&turn(session, "张三的工资\0"));
    }
    two.server.ask("别人的问题");
    wait_for_count(&page, 4);
    postgres.sql("ANALYZE");
    assert!(postgres.has_in_tables("张三"));
    std::thread::scope(|scope| {
        // Another program's transaction, which lasts until the rows are deleted and a little longer.
        scope.spawn(|| {
            postgres.sql(
                "BEGIN ISOLATION LEVEL REPEATABLE READ; SET statement_timeout = 30000; SELECT pg_advisory_lock(1);
                 DO 'BEGIN
                     WHILE NOT EXISTS (SELECT FROM pg_stat_activity WHERE query ~ ''^SELECT 1 FROM|^VACUUM'') LOOP
                         PERFORM pg_stat_clear_snapshot(), pg_sleep(0.01);
                     END LOOP;
                 END'; SELECT pg_sleep(1); COMMIT",
            )
        });
        wait_until("it is open", || {
            postgres.sql("SELECT COUNT(*) FROM pg_locks WHERE locktype = 'advisory' AND objid = 1")
                == "1"
        });
        assert_has(
            &one.site.succeed(&["erase", "--text", "张三"]),
            &["questions: 3", "write-ahead log"],
        );
    });
    assert!(!postgres.has_in_tables("张三") && postgres.has_in_tables("别人的问题"));
}

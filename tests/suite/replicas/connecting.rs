//! TLS, poolers, rights, and what `check --connect` says of each.

use super::*;
use crate::proxy::tls::Pki;

#[track_caller]
fn refusal(site: &Site) -> String {
    let ran = site.run(&["check", "--connect"]);
    assert_eq!(ran.code, Some(1), "{}", ran.stdout);
    assert!(
        !format!("{}{}", ran.stdout, ran.stderr).contains("hunter"),
        "{}",
        ran.stderr
    );
    ran.stderr
}

#[test]
fn check_names_each_cause_and_never_the_password_and_makes_nothing() {
    let Some(postgres) = Postgres::start() else {
        return;
    };
    let url = postgres.url();
    let at = |url: &str| Site::with_marks().on_postgres(url);
    assert_has(
        &at(&url).succeed(&["check", "--connect"]),
        &["works: PostgreSQL", "/bi, schema intentgate"],
    );
    assert_eq!(postgres.sql("SELECT to_regnamespace('intentgate')"), "");

    postgres.sql("CREATE DATABASE gbk ENCODING 'EUC_CN' TEMPLATE template0");
    for (url, cause) in [
        (
            url.replace(DATABASE_PASSWORD, "hunter3"),
            "password authentication failed",
        ),
        (url.replace("/bi", "/other"), "does not exist"),
        (url.replace("/bi", "/gbk"), "EUC_CN"),
        (url_at(vacant_address()), "refused"),
        (format!("{url}?sslmode=require"), "TLS"),
        (format!("{url}?sslrootcert=ca.pem"), "store.ca_file"),
        (format!("{url}?hunter=2"), "expected a URL"),
        (format!("{url}&password=hunter2"), "a ? before"),
        ("postgres://app:hunter2".to_owned(), "expected a URL"),
        (url.replace("postgres:", "mysql:"), "expected a URL"),
    ] {
        assert_has(&refusal(&at(&url)), &["store.url", cause]);
    }
    let out_of_reach = at(&url_at(vacant_address())).run(&["check"]);
    assert_eq!(out_of_reach.code, Some(0));
    assert_has(
        &out_of_reach.stderr,
        &["without what analysts have published"],
    );
}

#[test]
fn a_user_who_is_given_a_schema_needs_no_other_right_and_touches_no_other() {
    let Some(postgres) = Postgres::start() else {
        return;
    };
    postgres.sql(
        "REVOKE CREATE ON DATABASE bi FROM app; CREATE SCHEMA given AUTHORIZATION app;
         CREATE SCHEMA taken AUTHORIZATION app; CREATE TABLE taken.migrations (number INT)",
    );
    let in_schema = |name: &str| {
        postgres
            .hold(Site::with_marks())
            .env("INTENTGATE_STORE__SCHEMA", name)
    };
    assert_has(&refusal(&in_schema("new")), &["permission denied"]);
    assert_has(&refusal(&in_schema("taken")), &["another program's tables"]);
    assert_has(&refusal(&in_schema("a\";b")), &["store.schema"]);
    let replica = Replica::of(in_schema("given"));
    teach(&Page::of_editor(&replica.site, &replica.server));
    assert!(share_history(&replica, &replica));
}

#[test]
fn tls_is_used_where_it_is_offered_and_verified_where_it_is_asked_for() {
    let free_port = std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    let Some(mut postgres) = Postgres::start_at(free_port) else {
        return;
    };
    let (pki, other) = (Pki::new(), Pki::new());
    let files = pki.site("");
    postgres.write("data/server.crt", &files.read("conf/leaf.pem"));
    postgres.write("data/server.key", &files.read("conf/leaf.key"));
    postgres.write(
        "data/pg_hba.conf",
        "local all all trust\nhostssl all all all scram-sha-256\n",
    );
    postgres.sql("ALTER SYSTEM SET ssl = on");
    postgres.restart();

    let url = postgres.url();
    let verified = format!("{url}?sslmode=verify-full");
    let own_ca = "store.ca_file = 'ca.pem'";
    pki.site("")
        .on_postgres(&url)
        .succeed(&["check", "--connect"]);
    pki.site(own_ca)
        .on_postgres(&url)
        .succeed(&["check", "--connect"]);
    for site in [
        other.site(own_ca).on_postgres(&url),
        pki.site("").on_postgres(&verified),
        pki.site(own_ca)
            .on_postgres(&url.replace("127.0.0.1", "localhost")),
    ] {
        assert_has(&refusal(&site), &["certificate"]);
    }
    let replica = Replica::of(pki.site(own_ca).on_postgres(&verified));
    replica.server.route(&turn("s", "为什么"));
    wait_for_count(&Page::of_viewer(&replica.site, &replica.server), 1);
    assert_eq!(
        replica.server.metric("store_calls_total{outcome=\"ok\"}"),
        2
    );
}

#[test]
fn a_new_password_in_the_file_needs_no_restart_and_another_database_does() {
    let Some(mut postgres) = Postgres::start() else {
        return;
    };
    let site = Site::with_marks().settings("store.url_file = 'url'");
    site.write("conf/url", format!("\u{feff}{}\r\n", postgres.url()));
    let replica = Replica::of(site);
    postgres.sql("ALTER USER app PASSWORD 'new'");
    postgres.restart();
    wait_until("that is said", || {
        replica
            .server
            .alert("state_dir")
            .is_some_and(|alert| alert.contains("authentication"))
    });
    let url = postgres.url().replace(DATABASE_PASSWORD, "new");
    replica.site.write("conf/url", &url);
    replica.wait_for_store();
    assert_eq!(replica.server.alert("restart_pending"), None);
    replica.site.write("conf/url", url.replace("/bi", "/other"));
    assert_has(
        &replica.server.wait_for_alert("restart_pending"),
        &["store.url"],
    );
}

#[test]
fn all_works_through_pgbouncer_in_transaction_mode() {
    let Some(postgres) = Postgres::start() else {
        return;
    };
    let Some((_pooler, address)) = postgres.pgbouncer() else {
        return;
    };
    let [one, two] = [(); 2].map(|()| Replica::start(&url_at(address)));
    let page = Page::of_editor(&one.site, &one.server);
    teach(&page);
    two.wait_for_revision_of(&one);
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| assert!((0..25).all(|_| share_history(&one, &two))));
        }
    });
    wait_for_count(&page, 400);
    one.site.succeed(&["backup", "kept.db"]);
    assert_has(
        &two.site.succeed(&["erase", "--text", "上海"]),
        &["questions: 200"],
    );
    one.site.succeed(&["restore", "kept.db"]);
    assert_eq!(two.site.json(&["replay"])["decisions"], 400);
    for replica in [&one, &two] {
        assert!(
            !replica.server.log().contains("PostgreSQL says"),
            "{}",
            replica.server.log()
        );
    }
}

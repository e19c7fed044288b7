//! Who may look at the workbench, and who may write.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::harness::*;
use crate::proxy::tls::Pki;

const STATE: &str = "state.dir = '../state'";

fn draft() -> Value {
    json!({"files": [{"name": "1.rule", "base": null, "text": "Knowledge"}]})
}

/// The statuses of all that writes.
fn writes(page: &Page) -> [u16; 4] {
    [
        page.try_post("publish", &draft()),
        page.try_post("changes/1/restore", &json!({})),
        page.try_post("audits", &json!({"size": 20})),
        page.try_post("audits/a", &json!({"id": "1", "mark": "none"})),
    ]
    .map(|reply| reply.status())
}

#[test]
fn one_command_makes_an_editor() {
    let site = Site::with_marks().settings(STATE);
    let server = site.serve(&[]);
    let stranger = Page::open(&server);
    assert_eq!(stranger.get("session")["isGuest"], true);
    assert_eq!(writes(&stranger), [401; 4]);

    let printed = site.run(&["user", "add", "韩梅", "--editor"]).stdout;
    let password = printed.split_whitespace().last().unwrap();
    assert_eq!(stranger.get("session")["role"], Value::Null);
    assert_eq!(stranger.send("recent", None).status(), 401);
    assert_eq!(writes(&stranger), [401; 4]);
    assert_eq!(server.metric("rules_refused"), 0, "monitors still get in");
    assert!(server.status()["revision"].is_string());

    let signed_in = stranger.post("sign-in", &json!({"name": "韩梅", "password": password}));
    let editor = stranger.with_session(&signed_in);
    editor.post("publish", &draft());
    server.wait_for_answer("q", "Knowledge");

    let stored = String::from_utf8_lossy(
        &site
            .files("state")
            .into_values()
            .flatten()
            .collect::<Vec<_>>(),
    )
    .into_owned();
    assert!(!stored.contains(signed_in["session"].as_str().unwrap()));
    assert!(stored.contains("$argon2id$") && !stored.contains(password));
    assert_eq!(
        site.path("state/intentgate.db")
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o600
    );
    assert!(!server.log().contains(password));
}

#[test]
fn a_viewer_the_token_another_site_and_a_rebound_name_can_not_write() {
    let site = Site::with_marks()
        .settings(&format!("{STATE}\nadmin.token_env = 'TOKEN'"))
        .env("TOKEN", "t");
    site.add_user(&["看客"]);
    let server = site.serve(&[]);
    let editor = Page::of_editor(&site, &server);
    let viewer = Page::signed_in(&server, "看客");
    let token = Page::open(&server).with("Authorization: Bearer t");
    assert_eq!(viewer.post("preview", &draft())["ok"], true);
    for page in [&viewer, &token] {
        assert_eq!(page.try_post("changes/1/approve", &json!({})).status(), 403);
    }
    let mut form_post = editor.with("X: y");
    form_post.headers.remove(0);
    let other_site = editor.with("Origin: https://elsewhere.example");
    let rebound = editor
        .with("Host: rebound.example")
        .with("Origin: http://rebound.example");
    for page in [viewer, token, form_post, other_site, rebound] {
        assert_eq!(writes(&page), [403; 4], "{:?}", page.headers);
    }
    assert_eq!(site.changes().as_array().unwrap().len(), 1);
    assert_eq!(
        server.send_admin(&get("/", &[])).status(),
        200,
        "the sign-in page needs no token"
    );
    assert_eq!(server.send_admin(&get("/metrics", &[])).status(), 401);
}

#[test]
fn a_session_ends_with_a_sign_out_a_new_password_or_its_account() {
    let site = Site::with_marks().settings(STATE);
    site.add_user(&["other"]);
    let server = site.serve(&[]);
    let ends: [&dyn Fn(&Page); 3] = [
        &|page| _ = page.post("sign-out", &json!({})),
        &|_| site.add_user(&["李雷", "--editor"]),
        &|_| assert_eq!(site.run(&["user", "remove", "李雷"]).code, Some(0)),
    ];
    for end in ends {
        let page = Page::of_editor(&site, &server);
        assert_eq!(page.get("session")["user"], "李雷");
        end(&page);
        assert_eq!(page.send("recent", None).status(), 401);
    }
}

#[test]
fn a_guesser_is_slowed_down_and_the_owner_still_gets_in() {
    let site =
        Site::with_marks().settings(&format!("{STATE}\nadmin.trusted_proxies = '127.0.0.1'"));
    site.add_user(&["a"]);
    let server = site.serve(&[]);
    let try_from = |address: &str, password: &str, browser: &Value| {
        let page = Page::open(&server).with(&format!("X-Forwarded-For: {address}"));
        page.try_post(
            "sign-in?lang=zh",
            &json!({"name": "a", "password": password, "browser": browser}),
        )
    };
    let guess = || try_from("192.0.2.1", "wrong", &"made up".into());
    let browser = try_from("192.0.2.1", PASSWORD, &Value::Null).json()["browser"].take();
    for _ in 0..10 {
        assert_has(&guess().text(), &["用户名或密码不正确"]);
    }
    std::thread::scope(|scope| {
        let guesses: Vec<_> = (0..6).map(|_| scope.spawn(|| guess().status())).collect();
        assert_eq!(try_from("192.0.2.1", PASSWORD, &browser).status(), 200);
        assert_eq!(try_from("192.0.2.2", PASSWORD, &Value::Null).status(), 200);
        let statuses: Vec<_> = guesses.into_iter().map(|one| one.join().unwrap()).collect();
        assert!(
            statuses.contains(&401) && statuses.contains(&429),
            "{statuses:?}"
        );
    });
    assert_eq!(try_from("192.0.2.1", PASSWORD, &Value::Null).status(), 200);
    assert_eq!(server.metric("sign_ins_refused"), 16);
}

#[test]
fn only_a_trusted_proxy_can_name_the_user() {
    let proxied = |proxies: &str| {
        format!(
            "{STATE}\nadmin.user_header = 'X-User'\nadmin.hosts = 'router.example'\nadmin.trusted_proxies = '{proxies}'"
        )
    };
    let site = Site::with_marks().settings(&proxied("192.0.2.1"));
    assert_eq!(
        site.run(&["user", "add", "李雷", "--editor", "--no-password"])
            .code,
        Some(0)
    );
    let server = site.serve(&[]);
    let named = |name: &str| Page::open(&server).with(&format!("X-User: {name}"));
    assert_eq!(writes(&named("李雷")), [401; 4]);
    let no_password = json!({"name": "李雷", "password": ""});
    assert_eq!(
        Page::open(&server)
            .try_post("sign-in", &no_password)
            .status(),
        401
    );

    server.reload_settings(&site, &proxied("127.0.0.1"));
    assert_eq!(named("anyone").get("session")["role"], Value::Null);
    assert_has(
        &named("anyone").send("recent", None).text(),
        &["anyone has no role"],
    );
    assert_eq!(writes(&named("anyone")), [403; 4]);
    assert_eq!(writes(&named("李雷").with("X-User: anyone")), [401; 4]);
    assert_eq!(
        writes(&named("李雷").with("Host: rebound.example")),
        [403; 4]
    );
    named("李雷")
        .with("Host: router.example")
        .post("publish", &draft());
    server.wait_for_answer("q", "Knowledge");

    site.save_settings("admin.user_header = 'X-User'");
    assert_has(&site.failure(&["check"]), &["admin.trusted_proxies"]);
}

#[test]
fn the_admin_listener_speaks_tls_and_takes_a_new_certificate_live() {
    let (first, second) = (Pki::new(), Pki::new());
    let settings = "admin.tls_cert = 'leaf.pem'\nadmin.tls_key = 'leaf.key'";
    let site = first.site(settings);
    let server = site.serve(&[]);
    let url = format!("https://{}/status", server.admin);
    assert_eq!(first.client().get(&url).send().unwrap().status(), 200);
    assert_eq!(
        server.ask("为什么"),
        "AnalysisBreak",
        "the other listener stays plain"
    );

    let renewed = second.site(settings);
    for name in ["conf/leaf.pem", "conf/leaf.key"] {
        site.write(name, renewed.read(name));
    }
    wait_until("it is renewed", || second.client().get(&url).send().is_ok());
}

#[test]
fn accounts_from_before_the_store_that_can_not_be_read_admit_nobody() {
    let site = Site::with_marks().settings(STATE);
    site.write("state/users.json", "{damaged");
    let server = site.serve(&[]);
    assert_eq!(server.ask("q"), "DataQuery");
    assert_has(
        &Page::open(&server).send("recent", None).text(),
        &["users.json"],
    );
    assert_has(&server.wait_for_alert("state_dir"), &["users.json"]);
}

fn make_first_editor(server: &Server, key: &str, password: &str) -> Message {
    Page::open(server).try_post(
        "first-editor",
        &json!({"key": key, "name": "韩梅", "password": password}),
    )
}

#[test]
fn the_printed_link_makes_the_first_editor_once() {
    let site = Site::with_marks();
    let server = site.serve(&[]);
    let key = server.setup_key.as_deref().unwrap();
    assert_eq!(make_first_editor(&server, "", PASSWORD).status(), 403);
    assert_eq!(make_first_editor(&server, key, "short").status(), 400);
    let page = Page::open(&server).with_session(&make_first_editor(&server, key, PASSWORD).json());
    page.publish(&marks(&[("人效", "Knowledge")]), "live");
    assert_eq!(server.ask("人效"), "Knowledge");
    assert!(!site.has_on_disk(key) && !server.log().contains(key));
    assert_eq!(site.serve(&[]).setup_key, None);

    site.succeed(&["user", "remove", "韩梅"]);
    assert_eq!(make_first_editor(&server, key, PASSWORD).status(), 403);
}

#[test]
fn losing_or_moving_the_accounts_opens_nothing() {
    let losses: [fn(&Site); 4] = [
        |site| _ = site.succeed(&["user", "remove", "李雷"]),
        |site| _ = site.succeed(&["restore", "without-accounts.db"]),
        |site| std::fs::remove_file(site.database()).unwrap(),
        |site| site.save_settings("state.dir = '../elsewhere'"),
    ];
    for (number, lose) in losses.into_iter().enumerate() {
        let site = Site::with_marks();
        let mut server = site.serve(&[]);
        server.ask("工资");
        site.succeed(&["backup", "without-accounts.db"]);
        let headers = Page::of_editor(&site, &server).headers;
        server.stop();
        lose(&site);
        let server = site.serve(&[]);
        server.ask("工资");
        let mut page = Page::open(&server);
        page.headers = headers;
        assert_eq!(page.send("recent", None).status(), 401);
        assert_eq!(page.try_post("changes/1/approve", &json!({})).status(), 401);
        // Only another state.dir can't be told from a new site.
        assert_eq!(page.get("session")["isGuest"], number == 3);
        let key = server.setup_key.as_deref().unwrap();
        assert_eq!(make_first_editor(&server, key, PASSWORD).status(), 200);
    }
}

#[test]
fn a_user_changes_their_own_password_which_ends_their_other_sessions() {
    let site = Site::with_marks();
    let server = site.serve(&[]);
    let (here, elsewhere) = (
        Page::of_viewer(&site, &server),
        Page::signed_in(&server, "看客"),
    );
    let change = |current: &str, new: &str| {
        here.try_post("password", &json!({"current": current, "new": new}))
    };
    assert_eq!(change("wrong", "a new password").status(), 403);
    assert_eq!(change(PASSWORD, "short").status(), 400);
    let signed_in = change(PASSWORD, "a new password").json();
    assert_eq!(
        Page::open(&server).with_session(&signed_in).get("session")["role"],
        "viewer"
    );
    assert_eq!(elsewhere.send("recent", None).status(), 401);
    let sign_in = |password: &str| {
        Page::open(&server)
            .try_post("sign-in", &json!({"name": "看客", "password": password}))
            .status()
    };
    assert_eq!([sign_in(PASSWORD), sign_in("a new password")], [401, 200]);
}

#[test]
fn a_new_password_keeps_the_role_and_a_new_role_keeps_the_password() {
    let site = Site::with_marks();
    let server = site.serve(&[]);
    site.add_user(&["李雷", "--editor", "--subject", "s1"]);
    site.add_user(&["李雷"]);
    assert_eq!(
        site.succeed(&["user", "list"]),
        "李雷: editor, only in s1\n"
    );
    site.succeed(&["user", "set", "李雷", "--viewer", "--all-subjects"]);
    let session = Page::signed_in(&server, "李雷").get("session");
    assert_eq!(
        json!([session["role"], session["subjects"]]),
        json!(["viewer", null])
    );
    assert_has(
        &site.failure(&["user", "set", "无名", "--editor"]),
        &["no account"],
    );
}

#[test]
fn a_proxys_groups_grant_roles_unless_the_name_has_its_own() {
    let site = Site::with_marks().settings("admin.user_header = 'X-User'\nadmin.groups_header = 'X-Groups'\nadmin.trusted_proxies = '127.0.0.1'");
    let server = site.serve(&[]);
    assert_eq!(
        Page::open(&server).send("rules", None).status(),
        401,
        "there are no guests"
    );
    for grant in [
        "@all",
        "@一组 --editor --subject a",
        "@二组 --editor --subject b",
        "王五 --no-password --subject c",
    ] {
        site.succeed(&[&["user", "add"][..], &Vec::from_iter(grant.split(' '))].concat());
    }
    for (name, groups, role, subjects) in [
        ("甲", "other", json!(null), json!(null)),
        ("甲", "other, all", json!("viewer"), json!(null)),
        ("甲", "all,一组,二组", json!("editor"), json!(["a", "b"])),
        ("王五", "一组", json!("viewer"), json!(["c"])),
        ("@all", "", json!(null), json!(null)),
        ("", "all", json!(null), json!(null)),
    ] {
        let page = Page::open(&server)
            .with(&format!("X-User: {name}"))
            .with(&format!("X-Groups: {groups}"));
        let session = page.get("session");
        let ids = session["subjects"]
            .is_array()
            .then(|| each(&session["subjects"], "id"));
        assert_eq!(
            (&session["role"], json!(ids)),
            (&role, subjects),
            "{name} {groups}"
        );
    }
    assert_has(
        &site.succeed(&["trail"]),
        &["甲\t127.0.0.1\tsignIn\tby=proxy"],
    );
}

#[test]
fn in_a_folder_that_is_no_site_a_command_asks_for_the_settings_and_the_page_names_them() {
    let site = Site::empty();
    site.succeed(&["init", "my-site"]);
    assert_has(&site.failure(&["user", "add", "a"]), &["--config"]);
    assert!(!site.path("state").exists());
    let server = site.serve(&["--config", "my-site/conf/intentgate.toml"]);
    let file = site
        .path("my-site/conf/intentgate.toml")
        .canonicalize()
        .unwrap();
    assert_eq!(
        Page::open(&server).get("session")["accountCommand"],
        format!("intentgate --config {file:?} user")
    );
}

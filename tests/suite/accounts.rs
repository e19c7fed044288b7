//! Who may look at the workbench, and who may write.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::harness::*;
use crate::tls::Pki;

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
fn writing_is_off_until_one_command_makes_an_editor() {
    let site = Site::with_marks().settings(STATE);
    let server = site.serve(&[]);
    let stranger = Page::open(&server);
    assert_eq!(stranger.get("session")["role"], "viewer");
    assert_eq!(writes(&stranger), [403; 4]);

    let printed = site.run(&["user", "add", "韩梅", "--editor"]).stdout;
    let password = printed.split_whitespace().last().unwrap();
    assert_eq!(stranger.get("session")["role"], Value::Null);
    assert_eq!(stranger.send("recent", None).status(), 401);
    assert_eq!(writes(&stranger), [401; 4]);
    assert_eq!(server.metric("rules_refused"), 0, "monitors still get in");
    assert!(server.status()["revision"].is_string());

    let signed_in = stranger.post("sign-in", &json!({"name": "韩梅", "password": password}));
    let editor = stranger.with(&format!(
        "X-Intentgate-Session: {}",
        signed_in["session"].as_str().unwrap()
    ));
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
    for page in [&viewer, &token] {
        assert_eq!(page.post("preview", &draft())["ok"], true);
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
fn guessing_is_limited_for_a_name_and_for_an_address() {
    let site = Site::with_marks().settings(STATE);
    site.add_user(&["a"]);
    site.add_user(&["b"]);
    let server = site.serve(&[]);
    let try_as = |name: &str, password: &str| {
        Page::open(&server).try_post(
            "sign-in?lang=zh",
            &json!({"name": name, "password": password}),
        )
    };
    for _ in 0..10 {
        assert_has(&try_as("a", "wrong").text(), &["用户名或密码不正确"]);
    }
    assert_eq!(try_as("a", PASSWORD).status(), 429);
    assert_eq!(try_as("b", PASSWORD).status(), 200);
    for n in 0..20 {
        assert_eq!(try_as(&format!("nobody{n}"), "wrong").status(), 401);
    }
    assert_eq!(try_as("b", PASSWORD).status(), 429);
    assert_eq!(server.metric("sign_ins_refused"), 32);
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
    assert_eq!(named("anyone").get("session")["role"], "viewer");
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

//! Every route of the admin listener, with every kind of caller.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use self::Caller::*;
use super::subjects::{OTHERS_WORDS, OWN_QUESTION, TwoSubjects, own_mark};
use crate::harness::*;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Caller {
    Stranger,
    /// Named by the sign-in proxy, and in no group that has a role.
    Ungranted,
    /// At a new site, on loopback.
    Guest,
    Token,
    LimitedViewer,
    Viewer,
    /// By a group of the proxy's.
    LimitedEditor,
    Editor,
}

const ANYONE: &[Caller] = &[
    Stranger,
    Ungranted,
    Guest,
    Token,
    LimitedViewer,
    Viewer,
    LimitedEditor,
    Editor,
];
const GUESTS: &[Caller] = ANYONE.split_at(2).1;
const TOKEN: &[Caller] = ANYONE.split_at(3).1;
const VIEWERS: &[Caller] = ANYONE.split_at(4).1;
const EDITORS: &[Caller] = ANYONE.split_at(6).1;
const SITE_EDITORS: &[Caller] = &[Editor];
const SCRAPERS: &[Caller] = &[Guest, Token, Viewer, Editor];

struct Route {
    /// As the router has it.
    pattern: &'static str,
    query: &'static str,
    /// Missing for a GET.
    body: Option<Value>,
    admitted: &'static [Caller],
    /// Whether an editor of all subjects gets something of the other subject by it.
    tells_of_others: bool,
}

#[rustfmt::skip]
fn routes() -> Vec<Route> {
    let get = |pattern, query, admitted, tells_of_others| Route { pattern, query, body: None, admitted, tells_of_others };
    let post = |pattern, body, admitted, tells_of_others| Route { pattern, query: "", body: Some(body), admitted, tells_of_others };
    let draft = || json!({"marks": [own_mark("新的问题", "Knowledge")]});
    let rows = json!({"query": "裁员名单", "sentence.subjectId": "hr-id"});
    vec![
        get("/healthz", "", ANYONE, false),
        get("/readyz", "", ANYONE, false),
        get("/metrics", "", SCRAPERS, false),
        get("/status", "", GUESTS, true),
        post("/explain", about("sales-id", "随便问问"), GUESTS, true),
        get("/workbench/session", "", ANYONE, false),
        get("/workbench/trail", "", SITE_EDITORS, true),
        get("/workbench/recent", "", VIEWERS, true),
        get("/workbench/recent/{id}", "", VIEWERS, true),
        get("/workbench/decisions", "?session=crossing", VIEWERS, true),
        get("/workbench/queue", "", VIEWERS, true),
        Route { query: "?name=a.jsonl", ..post("/workbench/classify", rows, VIEWERS, true) },
        get("/workbench/upload", "", VIEWERS, true),
        post("/workbench/upload/remove", json!({}), VIEWERS, false),
        post("/workbench/outcomes", json!({"positions": [1]}), VIEWERS, false),
        get("/workbench/labelling", "", VIEWERS, false),
        post("/workbench/labelling/start", json!({"source": "traffic"}), SITE_EDITORS, false),
        post("/workbench/labelling/stop", json!({}), SITE_EDITORS, false),
        post("/workbench/labelling/resume", json!({}), SITE_EDITORS, false),
        post("/workbench/labelling/discard", json!({}), SITE_EDITORS, false),
        get("/workbench/labelling/labels", "", SITE_EDITORS, false),
        post("/workbench/labelling/accept", json!({}), SITE_EDITORS, true),
        get("/workbench/second-look", "", VIEWERS, false),
        get("/workbench/terms", "", VIEWERS, false),
        post("/workbench/load", json!({}), VIEWERS, false),
        get("/workbench/rules", "", GUESTS, true),
        get("/workbench/files", "", GUESTS, true),
        get("/workbench/file", "?name=tests/site.csv&directory=1", GUESTS, true),
        get("/workbench/marks", "", VIEWERS, true),
        get("/workbench/draft", "", VIEWERS, false),
        post("/workbench/draft", json!({"entries": {}}), VIEWERS, false),
        post("/workbench/check", draft(), VIEWERS, true),
        post("/workbench/preview", draft(), VIEWERS, true),
        post("/workbench/download", draft(), VIEWERS, false),
        get("/workbench/changes", "", TOKEN, true),
        get("/workbench/changes/{id}", "", VIEWERS, true),
        get("/workbench/report", "", TOKEN, true),
        get("/workbench/audits", "", TOKEN, false),
        post("/workbench/audits", json!({"size": 20}), EDITORS, true),
        get("/workbench/audits/{name}", "", VIEWERS, true),
        post("/workbench/audits/{name}", json!({"id": "1", "mark": "none"}), EDITORS, false),
        post("/workbench/publish", draft(), EDITORS, true),
        post("/workbench/changes/{id}/approve", json!({}), EDITORS, false),
        post("/workbench/changes/{id}/drop", json!({}), EDITORS, false),
        post("/workbench/changes/{id}/retry", json!({}), EDITORS, false),
        post("/workbench/changes/{id}/revert", json!({}), EDITORS, true),
        post("/workbench/changes/{id}/restore", json!({}), SITE_EDITORS, true),
        post("/workbench/password", json!({}), VIEWERS, false),
        post("/workbench/first-editor", json!({}), ANYONE, false),
        post("/workbench/sign-in", json!({}), ANYONE, false),
        post("/workbench/sign-out", json!({}), ANYONE, false),
    ]
}

#[test]
fn the_table_knows_every_route() {
    let source = include_str!("../../../src/admin/router.rs");
    let mut in_router = BTreeSet::new();
    for route in source.split(".route(").skip(1) {
        let line = route.lines().next().unwrap();
        let pattern = line.split('"').nth(1).unwrap();
        let methods = ["get", "post", "put", "patch", "delete", "any"].into_iter();
        let methods: Vec<_> = methods
            .filter(|method| line.contains(&format!("{method}(")))
            .collect();
        assert!(!methods.is_empty(), "{line}");
        in_router.extend(methods.into_iter().map(|method| (pattern, method)));
    }
    let method = |route: &Route| route.body.as_ref().map_or("get", |_| "post");
    let known: BTreeSet<_> = routes()
        .iter()
        .map(|route| (route.pattern, method(route)))
        .collect();
    assert_eq!(known, in_router);
    assert!(
        !source.contains(".nest")
            && !source.contains(".merge")
            && !source.contains("route_service")
    );
}

#[test]
fn each_route_admits_only_whom_it_should_and_shows_them_only_their_own() {
    let site = TwoSubjects::start();
    let new_site = TwoSubjects::site("");
    let new_server = new_site.serve(&[]);
    new_server.route(&about("sales-id", OWN_QUESTION));
    new_site.write(
        "rules/07-edit.rule",
        "@if (contains(question, 华东)) Knowledge @endif",
    );
    wait_until("the edit is live", || {
        new_server.status()["lastEdit"]["changed"] == 1
    });
    let proxied = |groups: &str| {
        Page::open(&site.server)
            .with("X-User: 外人")
            .with(&format!("X-Groups: {groups}"))
    };
    let pages = [
        (Stranger, Page::open(&site.server)),
        (Ungranted, proxied("staff")),
        (Guest, Page::open(&new_server)),
        (
            Token,
            Page::open(&site.server).with("Authorization: Bearer t"),
        ),
        (LimitedViewer, Page::signed_in(&site.server, "销售看客")),
        (Viewer, Page::signed_in(&site.server, "看客")),
        (LimitedEditor, proxied("staff, sales")),
        (Editor, Page::signed_in(&site.server, "李雷")),
    ];
    let follow_up = pages[7].1.get("decisions?session=crossing")["decisions"][0]["id"].take();

    for route in routes() {
        let path = route
            .pattern
            .replace(
                "recent/{id}",
                &format!("recent/{}", follow_up.as_str().unwrap()),
            )
            .replace("{id}", &site.others_change.to_string())
            .replace("{name}", &site.audit);
        let body = route.body.as_ref().map(Value::to_string);
        // The editor comes last, and so is the only one who can have changed anything of the other subject's.
        for (caller, page) in &pages {
            let reply = page.send(
                &format!("..{path}{}", route.query),
                body.as_deref().map(str::as_bytes),
            );
            let text = String::from_utf8_lossy(&reply.body);
            let case = format!("{path} for {caller:?}: {} {text}", reply.status());
            assert_eq!(
                ![401, 403].contains(&reply.status()),
                route.admitted.contains(caller),
                "{case}"
            );
            assert!(reply.status() < 500, "{case}");
            let has_any = |words: &[&str]| words.iter().any(|word| text.contains(word));
            match caller {
                Stranger | Ungranted | Guest | Token => {
                    assert!(!has_any(&[OWN_QUESTION, "裁员名单", "高管薪酬"]), "{case}")
                }
                LimitedViewer | LimitedEditor => assert!(!has_any(&OTHERS_WORDS), "{case}"),
                Editor => assert_eq!(has_any(&OTHERS_WORDS), route.tells_of_others, "{case}"),
                Viewer => {}
            }
        }
    }
}

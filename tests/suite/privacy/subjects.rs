//! Accounts that are limited to some subjects.

use serde_json::{Value, json};

use crate::harness::*;

pub const OWN_QUESTION: &str = "华东销售额";
/// Its questions, a word that it routes by, its id and its name.
pub const OTHERS_WORDS: [&str; 5] = ["裁员名单", "高管薪酬", "期权", "hr-id", "人事分析"];
const GUARDS: &str = "admin.token_env = 'TOKEN'\nadmin.user_header = 'X-User'\nadmin.groups_header = 'X-Groups'\n\
    admin.trusted_proxies = '127.0.0.1'\nrollout.subjects = ['销售分析', '人事分析']";

pub struct TwoSubjects {
    pub server: Server,
    pub site: Site,
    /// It has a mark and a route in the other subject.
    pub others_change: i64,
    /// Of all subjects.
    pub audit: String,
}

fn mark_in(subject: &str, question: &str, expected: &str) -> Value {
    json!({"cells": {"query": question, "sentence.subjectId": subject, "only": "subject"}, "expected": expected})
}

pub fn own_mark(question: &str, expected: &str) -> Value {
    mark_in("sales-id", question, expected)
}

fn route_in(subject: &str, word: &str) -> Value {
    json!({"words": [word], "subject": subject, "type": "Knowledge"})
}

impl TwoSubjects {
    /// A test that fails, and only warns, quotes the other subject's question.
    pub fn site(settings: &str) -> Site {
        let site = Site::with_marks().settings(&format!("rules.require_tests = false\n{settings}"));
        site.write(
            "rules/subjects.csv",
            "id,name\nsales-id,销售分析\nhr-id,人事分析\n",
        );
        site.write(
            "rules/tests/site.csv",
            "query,expected\n高管薪酬,AnalysisBreak\n",
        );
        site
    }

    pub fn start() -> Self {
        let site = Self::site(GUARDS).env("TOKEN", "t");
        site.add_user(&["看客"]);
        site.add_user(&["销售看客", "--subject", "销售分析"]);
        site.add_user(&["销售编辑", "--editor", "--subject", "SALES-ID"]);
        site.succeed(&["user", "add", "@sales", "--editor", "--subject", "销售分析"]);
        let server = site.serve(&[]);
        let editor = Page::of_editor(&site, &server);
        for (subject, question) in [
            ("hr-id", "裁员名单"),
            ("sales-id", OWN_QUESTION),
            ("sales-id", "那去年呢"),
        ] {
            let mut request = about(subject, question);
            request["sessionId"] = "crossing".into();
            server.route(&request);
        }
        server.route_all([about("hr-id", "高管薪酬"), about("", "没有主题")]);
        let draft = json!({"marks": [mark_in("hr-id", "高管薪酬", "Knowledge")], "routes": [route_in("hr-id", "期权")]});
        let others_change = editor.publish(&draft, "live");
        editor.get("decisions?text=裁员名单");
        let audit = editor.post("audits", &json!({"size": 20}))["score"]["name"].take();
        Self {
            server,
            site,
            others_change,
            audit: audit.as_str().unwrap().to_owned(),
        }
    }
}

#[test]
fn a_limited_account_sees_all_of_its_own_subject_and_counts_nothing_else() {
    let TwoSubjects { server, site, .. } = &TwoSubjects::start();
    let page = Page::signed_in(server, "销售编辑");
    assert_eq!(
        page.get("session")["subjects"],
        json!([{"id": "sales-id", "name": "销售分析"}])
    );
    let own = json!(["那去年呢", OWN_QUESTION]);
    for path in ["recent", "decisions", "decisions?session=crossing"] {
        assert_eq!(each(&page.get(path)["decisions"], "question"), own);
    }
    assert_eq!(page.get("decisions?subject=hr-id")["decisions"], json!([]));
    let follow_up = page.get("recent")["decisions"][0]["id"].take();
    let history = page.get(&format!("recent/{}", follow_up.as_str().unwrap()))["history"].take();
    assert_eq!(each(&history, "question"), json!([OWN_QUESTION, ""]));
    let others =
        Page::signed_in(server, "李雷").get("decisions?subject=hr-id")["decisions"][0].take();
    let path = format!(
        "recent/{}?at={}",
        others["id"].as_str().unwrap(),
        others["at"]
    );
    assert_eq!(page.send(&path, None).status(), 404);

    assert_eq!(page.get("report")["total"]["questions"], 2);
    assert_eq!(page.get("queue")["rows"], 2);
    assert_eq!(page.get("../status")["examples"], 0);
    let draft = json!({"routes": [route_in("sales-id", "华东")]});
    let trial = page.post("preview", &draft)["trial"].take();
    assert_eq!([&trial["questions"], &trial["changed"]], [2, 2]);
    assert_eq!(
        page.post("audits", &json!({"size": 20}))["score"]["population"],
        2
    );
    for (who, audits) in [("销售编辑", 1), ("李雷", 2)] {
        assert_eq!(
            Page::signed_in(server, who).get("audits")["audits"]
                .as_array()
                .unwrap()
                .len(),
            audits
        );
    }
    assert_has(
        &site.succeed(&["user", "list"]),
        &["销售编辑: editor, only in 销售分析 (sales-id)"],
    );
    assert_has(
        &site.failure(&["user", "set", "看客", "--subject", "销售分折"]),
        &["did you mean `销售分析`"],
    );
}

#[test]
fn a_limited_editor_changes_only_its_own_subject() {
    let TwoSubjects {
        server,
        site,
        others_change,
        ..
    } = &TwoSubjects::start();
    let page = Page::signed_in(server, "销售编辑");
    let others_mark = Page::signed_in(server, "李雷").get("marks")["marks"][0]["key"].take();
    let mut unlimited = own_mark("人效", "Knowledge");
    unlimited["cells"]["only"] = "".into();
    let before = site.changes();
    for draft in [
        json!({"marks": [unlimited]}),
        json!({"marks": [mark_in("hr-id", "高管薪酬", "Knowledge")]}),
        json!({"routes": [route_in("hr-id", "人效")]}),
        json!({"routes": [{"words": ["人效"], "subject": null, "type": "Knowledge"}]}),
        json!({"subjects": [{"id": "hr-id", "name": "别的"}]}),
        json!({"subjects": [{"id": "sales-id", "name": "人事分析"}]}),
        json!({"remove": [{"kind": "mark", "key": others_mark}]}),
        new_file("1.rule", "Knowledge"),
    ] {
        for path in ["check", "preview", "download", "publish"] {
            assert_eq!(page.try_post(path, &draft).status(), 403, "{path} {draft}");
        }
    }
    let revert = page.try_post(&format!("changes/{others_change}/revert"), &json!({}));
    assert_eq!(revert.status(), 409);
    let renamed =
        json!({"query": "q", "sentence.subjectId": "sales-id", "subject.name": "人事分析"});
    for trial in [about("hr-id", "q"), renamed] {
        assert_eq!(page.try_post("../explain", &trial).status(), 403, "{trial}");
    }
    assert_eq!(site.changes(), before);

    let draft = json!({
        "marks": [own_mark("人效", "Knowledge")],
        "routes": [route_in("sales-id", "返点")],
    });
    let change = page.publish(&draft, "live");
    for question in ["人效", "返点"] {
        let kinds = ["sales-id", "hr-id"].map(|subject| server.route(&about(subject, question)));
        assert_eq!(kinds, ["Knowledge", "DataQuery"]);
    }
    assert_eq!(each(&page.get("changes")["changes"], "id"), json!([change]));
    assert_has(&page.get("rules").to_string(), &["返点"]);
    assert_eq!(page.act(change, "revert")["verdict"], "live");
}

#[test]
fn a_draft_shows_only_the_subjects_that_its_account_still_has_and_goes_with_it() {
    let TwoSubjects { server, site, .. } = &TwoSubjects::start();
    let entries = json!({
        "a": {"mark": mark_in("hr-id", "裁员名单", "Knowledge")},
        "b": {"mark": own_mark("人效", "Knowledge")},
        "c": {"route": route_in("hr-id", "期权")},
        "d": {"removed": route_in("sales-id", "返点")},
    });
    Page::signed_in(server, "李雷").post("draft", &json!({"entries": entries}));
    site.succeed(&["user", "set", "李雷", "--subject", "sales-id"]);
    assert_eq!(
        Page::signed_in(server, "李雷").get("draft")["entries"],
        json!({"b": entries["b"], "d": entries["d"]})
    );
    site.succeed(&["user", "remove", "李雷"]);
    assert_eq!(
        Page::of_editor(site, server).get("draft")["entries"],
        json!({})
    );
}

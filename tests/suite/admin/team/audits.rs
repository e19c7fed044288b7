//! Two editors on one audit.

use serde_json::{Value, json};

use super::*;

fn own_open_ids(audit: &Value) -> Vec<Value> {
    let items = audit["items"].as_array().unwrap().iter();
    let own = items.filter(|item| item["isOwn"] == true && item["mark"].is_null());
    own.map(|item| item["id"].clone()).collect()
}

#[test]
fn they_get_different_questions_and_neither_replaces_the_others_mark() {
    let site = Site::with_marks();
    let server = site.serve(&[]);
    let editors = two_editors(&site, &server);
    server.send_traffic();
    let drawn = editors[0].post("audits", &json!({"size": 30}));
    let path = format!("audits/{}", drawn["score"]["name"].as_str().unwrap());
    assert!(own_open_ids(&Page::of_viewer(&site, &server).get(&path)).is_empty());
    let mut seen = [drawn, editors[1].get(&path)];
    assert_eq!(seen[1]["withColleagues"], json!(["李雷"]));

    let first = json!({"id": own_open_ids(&seen[0])[0], "mark": "Knowledge"});
    for turn in 0..30 {
        let next = json!({"id": own_open_ids(&seen[turn % 2])[0], "mark": "DataQuery"});
        seen[turn % 2] = editors[turn % 2].post(&path, &next);
        if turn == 1 {
            assert_eq!(
                [&seen[1]["score"]["marked"], &seen[1]["score"]["waiting"]],
                [1, 1]
            );
        }
    }
    assert_eq!(seen[1]["score"]["marked"], 30);
    let refusal = editors[1].try_post(&path, &first);
    assert_eq!(refusal.status(), 409);
    assert_has(&refusal.text(), &["李雷 has marked"]);
    assert_eq!(
        editors[0].post(&path, &first)["score"]["router"]["right"],
        29
    );
}

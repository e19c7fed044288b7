//! A gradual start.

use serde_json::{Value, json};

use crate::harness::*;

fn is_enforced(server: &Server, request: &Value, headers: &[&str]) -> bool {
    server
        .send(&post("/preprocess", headers, request.to_string()))
        .json()["data"]
        == "Knowledge"
}

#[test]
fn named_subjects_are_enforced_and_the_rest_are_logged_as_they_would_have_gone() {
    let site = Site::with_rule("Knowledge")
        .settings("rollout.subjects = ['门店', 'b', '没有的']\nlog.decisions = '../log'");
    site.write("rules/subjects.csv", "id,name\na,门店");
    let mut server = site.serve(&[]);
    let enforced = ["a", "b", "c"].map(|id| {
        is_enforced(
            &server,
            &json!({"sentence": {"query": "q", "subjectId": id}}),
            &[],
        )
    });
    assert_eq!(enforced, [true, true, false]);
    assert_eq!(server.metric("observed_total"), 1);
    assert_has(&server.alert("rollout").unwrap(), &["没有的"]);
    server.stop();
    let log = std::fs::read_to_string(&site.list("log")[0]).unwrap();
    let last: Value = serde_json::from_str(log.lines().last().unwrap()).unwrap();
    assert_eq!(
        json!([last["final"], last["observed"]]),
        json!(["Knowledge", true])
    );
}

#[test]
fn a_percentage_goes_by_the_mapped_header_or_else_the_conversation_and_only_grows() {
    let settings =
        |percent: u8| format!("rollout.percent = {percent}\nheaders.'author.id' = 'X-User'");
    let site = Site::with_rule("Knowledge").settings(&settings(30));
    let server = site.serve(&[]);
    let users = |round: &str| -> Vec<_> {
        let request = |user| turn(&format!("{round}{user}"), "q");
        (0..200)
            .map(|user| is_enforced(&server, &request(user), &[&format!("X-User: {user}")]))
            .collect()
    };
    let at_thirty = users("a");
    assert!((40..80).contains(&at_thirty.iter().filter(|is| **is).count()));
    assert_eq!(users("b"), at_thirty);
    let by_conversation: Vec<_> = (0..200)
        .map(|user| is_enforced(&server, &turn(&user.to_string(), "q"), &[]))
        .collect();
    assert_eq!(by_conversation, at_thirty);
    assert!(!is_enforced(&server, &chat("q", "DataQuery"), &[]));

    server.reload_settings(&site, &settings(60));
    let at_sixty = users("c");
    assert!(
        at_sixty != at_thirty
            && at_thirty
                .iter()
                .zip(&at_sixty)
                .all(|(before, now)| before <= now)
    );
}

#[test]
fn inline_it_goes_by_the_clients_address_and_the_echo_agrees() {
    let backend = Backend::start();
    let site = Site::with_rule("Knowledge")
        .settings("server.trusted_proxies = '127.0.0.1'")
        .env("INTENTGATE_ROLLOUT__PERCENT", "50");
    let server = site.serve(&["--upstream", &backend.url()]);
    let mut enforced = 0;
    for client in 0..30 {
        let kinds = ["a", "b"].map(|session| {
            let request = turn(&format!("{session}{client}"), "q").to_string();
            server.send(&post(
                CHAT_PATH,
                &[&format!("X-Forwarded-For: 10.0.0.{client}")],
                request,
            ));
            let sent_on = backend.last().json();
            assert_eq!(server.route(&sent_on), sent_on["queryType"]);
            sent_on["queryType"].clone()
        });
        assert_eq!(kinds[0], kinds[1]);
        enforced += usize::from(kinds[0] == "Knowledge");
    }
    assert!((5..25).contains(&enforced));
}

#[test]
fn taking_the_last_subject_off_the_list_reroutes_nobody() {
    let site = Site::with_rule("Knowledge").settings("rollout.subjects = ['a']");
    let server = site.serve(&[]);
    assert!(is_enforced(&server, &about("a", "q"), &[]));
    server.reload_settings(&site, "rollout.subjects = []");
    assert!(
        !is_enforced(&server, &about("a", "q"), &[])
            && !is_enforced(&server, &about("b", "q"), &[])
    );

    for (variable, enforced) in [("", [false, false]), ("c, b", [false, true])] {
        let site = Site::with_rule("Knowledge").env("INTENTGATE_ROLLOUT__SUBJECTS", variable);
        let server = site.serve(&[]);
        assert_eq!(
            ["a", "b"].map(|id| is_enforced(&server, &about(id, "q"), &[])),
            enforced
        );
    }
}

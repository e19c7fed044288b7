//! The preprocessing URL's replies.

use serde_json::json;

use crate::harness::*;

#[test]
fn success_has_the_three_keys_and_names_its_decision() {
    let site = Site::with_rule(WHY_RULE);
    let reply = site.serve(&[]).send(&post(
        "/preprocess?x=1",
        &[],
        chat("为什么", "Knowledge").to_string(),
    ));
    assert_eq!(
        (reply.status(), reply.text().as_str()),
        (
            200,
            r#"{"code":200,"data":"AnalysisBreak","errorMsg":null}"#
        )
    );
    assert_eq!(
        reply.header("content-type"),
        Some("application/json; charset=utf-8")
    );
    assert_eq!(reply.header("x-intentgate-decision").unwrap().len(), 16);
}

#[test]
fn each_failure_has_the_three_keys_and_names_its_cause() {
    let site = Site::with_rule(WHY_RULE);
    let server = site.serve(&[]);
    let nested = |depth: usize| {
        format!(
            r#"{{"sentence":{{"query":"q"}},"a":{}{}}}"#,
            "[".repeat(depth),
            "]".repeat(depth)
        )
    };
    for (request, code, cause) in [
        (post("/preprocess", &[], "query=1"), 400, "not JSON"),
        (post("/preprocess", &[], ""), 400, "not JSON"),
        (
            post(
                "/preprocess",
                &[],
                b"{\"sentence\":{\"query\":\"\xcf\xfa\xca\xdb\"}}",
            ),
            400,
            "not UTF-8",
        ),
        (
            post("/preprocess", &[], "[]"),
            400,
            "sentence.query is missing",
        ),
        (
            post("/preprocess", &[], r#"{"sentence":{"query":7}}"#),
            400,
            "sentence.query is missing",
        ),
        (
            post("/preprocess", &[], nested(128)),
            400,
            "nests more than 128",
        ),
        (
            post("/preprocess", &[], sized_chat((1 << 20) + 1).0),
            413,
            "too large",
        ),
        (
            chunked("/preprocess", &sized_chat(3 << 20).0),
            413,
            "too large",
        ),
        (
            post("/preprocess", &["Content-Encoding: gzip"], "x"),
            415,
            "compressed",
        ),
        (get("/preprocess", &[]), 405, "POST"),
        (post("/elsewhere", &[], "{}"), 404, "no upstream"),
    ] {
        let reply = server.send(&request);
        let message = reply.json()["errorMsg"].as_str().unwrap().to_owned();
        assert_eq!(
            (reply.status(), reply.json()),
            (
                code,
                json!({"code": code, "data": null, "errorMsg": message})
            )
        );
        assert_has(&message, &[cause]);
    }
    assert_eq!(
        server.send(&post("/preprocess", &[], nested(127))).status(),
        200
    );
    assert_eq!(
        server
            .send(&post("/preprocess", &[], sized_chat(1 << 20).0))
            .status(),
        200
    );
}

#[test]
fn the_incoming_type_stands_when_there_is_nothing_to_decide() {
    let site = Site::with_rule("@if (question != silent) Knowledge @endif");
    let server = site.serve(&[]);
    assert_eq!(
        server.route(&chat("silent", "AnalysisBreak")),
        "AnalysisBreak"
    );
    assert_eq!(
        server.route(&json!({"sentence": {"query": "silent"}})),
        "DataQuery"
    );
    assert_eq!(
        server.route(&chat(" \u{3000}\n", "AnalysisBreak")),
        "AnalysisBreak"
    );
    assert_eq!(
        server.route(&chat("anything", "Report\"报告")),
        "Report\"报告"
    );
}

#[test]
fn a_part_of_the_wrong_type_is_absent() {
    let rule = "@if (sessionId = null and preview = null and sentence.modelId = null and tokens.METRIC = null) Knowledge @endif";
    let site = Site::with_rule(rule);
    let server = site.serve(&[]);
    for tokens in [
        json!(null),
        json!("x"),
        json!({"a": 1}),
        json!([1, null, "x", [], {"text": 5, "type": "METRIC", "similarList": 3}]),
    ] {
        let request = json!({"sentence": {"query": "q", "modelId": [1], "tokens": tokens}, "queryType": 3, "sessionId": {}, "preview": "true"});
        assert_eq!(server.route(&request), "Knowledge");
    }
}

#[test]
fn every_token_type_is_readable_at_any_depth() {
    let types = "METRIC DIMENSION DIMENSION_ENUM DATE_DIMENSION TABLE_NAME DATE_RANGE TIMEUNIT NUMBER AGGREGATE_TYPE \
                 SWIFT_COMPUTE_TYPE OPERATOR STRING_FUNCTION_VALUE METRIC_VALUE DIMENSION_VALUE PARAMETER SLANG ORIGIN SPACE \
                 DELETE UNK UNK_NOUN UNK_VERB";
    let rule = |kind| {
        format!(
            "@if (tokens.{kind} = a{kind}) Knowledge @elseif (similar.{kind} = a{kind}) AnalysisBreak @endif\n"
        )
    };
    let site = Site::with_rule(&types.split(' ').map(rule).collect::<String>());
    let server = site.serve(&[]);
    for kind in types.split(' ') {
        let token = json!({"text": format!("a{kind}"), "type": kind});
        let nested = json!({"type": "NEW_KIND", "similarList": [{"similarList": [token]}]});
        assert_eq!(
            server.route(&json!({"sentence": {"query": "q", "tokens": [token]}})),
            "Knowledge",
            "{kind}"
        );
        assert_eq!(
            server.route(&json!({"sentence": {"query": "q", "tokens": [nested]}})),
            "AnalysisBreak",
            "{kind}"
        );
    }
}

#[test]
fn a_body_may_be_chunked_or_wait_to_be_asked_for() {
    let site = Site::with_rule(WHY_RULE);
    let server = site.serve(&[]);
    let (body, _) = sized_chat(100_000);
    let mut connection = server.connect();
    assert_eq!(
        connection.exchange(&chunked("/preprocess", &body)).json()["data"],
        "AnalysisBreak"
    );
    assert_eq!(
        connection
            .exchange(&head(
                "POST",
                "/preprocess",
                &["Content-Length: 100000", "Expect: 100-continue"]
            ))
            .status(),
        100
    );
    assert_eq!(connection.exchange(&body).json()["data"], "AnalysisBreak");
}

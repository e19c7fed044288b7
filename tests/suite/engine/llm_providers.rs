//! The manual's settings for each provider, against a mock that is as strict as the real one.

use std::sync::{Arc, Barrier};

use serde_json::json;

use crate::engine::llm::{completion, llm_settings};
use crate::harness::*;

const KEY: &str = "sk-hunter2";

fn site(settings: &str) -> Site {
    let site = Site::with_rule("{llm.type} AnalysisBreak").settings(settings);
    site.write(
        "rules/llm.prompt",
        "@setTokens(8) @setTemperature(0) {question}",
    );
    site.write("conf/llm-key", KEY);
    site
}

fn cut_off(content: &str) -> String {
    json!({"choices": [{"message": {"content": content}, "finish_reason": "length"}]}).to_string()
}

fn answer_as(provider: &str, request: &Message) -> (u16, String) {
    let call = request.json();
    let has_bearer = request.header("authorization") == Some(&format!("Bearer {KEY}"));
    let (path, is_admitted, thinks) = match provider {
        "DashScope" => (
            "/compatible-mode/v1/chat/completions",
            has_bearer && call["enable_thinking"] == false,
            false,
        ),
        "DeepSeek" => (
            "/chat/completions",
            has_bearer,
            call["thinking"]["type"] != "disabled",
        ),
        "Ollama" => (
            "/v1/chat/completions",
            true,
            call["reasoning_effort"] != "none",
        ),
        "vLLM" => (
            "/v1/chat/completions",
            true,
            call["chat_template_kwargs"]["enable_thinking"] != false,
        ),
        _ => (
            "/openai/deployments/DEPLOYMENT/chat/completions?api-version=2024-10-21",
            request.header("api-key") == Some(KEY)
                && call["max_tokens"].is_null()
                && call["temperature"].is_null(),
            false,
        ),
    };
    if request.path() != path || !is_admitted {
        return (
            400,
            json!({"error": {"message": "not as this provider wants it"}}).to_string(),
        );
    }
    (
        200,
        if thinks {
            cut_off("Could it be Knowledge, or")
        } else {
            completion("Knowledge")
        },
    )
}

#[test]
fn each_providers_example_works_and_needs_its_extra_fields() {
    let manual = std::fs::read_to_string(in_repository("docs/llm.md")).unwrap();
    for provider in ["DashScope", "DeepSeek", "Ollama", "vLLM", "Azure"] {
        let section = manual.split_once(&format!("### {provider}")).unwrap().1;
        let example = section
            .split("```")
            .nth(1)
            .unwrap()
            .strip_prefix("toml")
            .unwrap();
        let mock = Backend::answering(move |request, connection| {
            let (status, body) = answer_as(provider, request);
            connection.respond(status, &body);
            true
        });
        let url: url::Url = example.parse::<toml::Table>().unwrap()["llm"]["url"]
            .as_str()
            .unwrap()
            .parse()
            .unwrap();
        let settings = example.replace(&url.origin().ascii_serialization(), &mock.url())
            + "timeout_ms = 20000\n";
        assert_eq!(
            site(&settings).serve(&[]).ask("q"),
            "Knowledge",
            "{provider}"
        );
        assert_eq!(
            site(&settings).json(&["check", "--connect"])["servers"][0]["state"],
            "ok"
        );

        let plain = settings
            .replace("extra_body", "#")
            .replace("omit_fields", "#");
        assert_eq!(
            site(&plain).serve(&[]).ask("q"),
            "AnalysisBreak",
            "{provider}"
        );
        assert_has(
            &site(&plain).failure(&["check", "--connect"]),
            &["IG503", "llm.extra_body"],
        );
    }
}

#[test]
fn a_refusal_is_quoted_without_the_key_or_the_question_and_is_no_outage() {
    let mock = Backend::answering(|request, connection| {
        let question = request.json()["messages"][0]["content"].clone();
        match question.as_str().unwrap() {
            "fine" => connection.respond(200, &completion("Knowledge")),
            "cut" => connection.respond(200, &cut_off("Knowledge")),
            text => connection.respond(
                400,
                &json!({"error": {"message": format!("Filtered {text} for {KEY}")}}).to_string(),
            ),
        }
        true
    });
    let site =
        site(&(llm_settings(&mock) + "llm.api_key_file = 'llm-key'\nllm.timeout_ms = 20000"));
    let server = site.serve(&[]);
    assert_eq!(server.status()["llm"], json!({"state": "untried"}));
    for number in 0..8 {
        assert_eq!(server.ask(&format!("机密{number}")), "AnalysisBreak");
    }
    let cause = "400 Bad Request: Filtered … for …";
    wait_until("that is said", || {
        server
            .alert("llm")
            .is_some_and(|message| message.contains(cause))
    });
    server.wait_for_log(&[cause]);
    let said = [
        server.log(),
        server.status()["llm"].to_string(),
        site.json(&["explain", "机密"])["llmCause"].to_string(),
    ];
    for text in said {
        assert!(
            text.contains(cause) && !text.contains(KEY) && !text.contains("机密"),
            "{text}"
        );
    }
    assert_eq!(
        ["fine", "cut"].map(|question| server.ask(question)),
        ["Knowledge", "Knowledge"]
    );
    assert_eq!(server.status()["llm"]["state"], "ok");
}

#[test]
fn a_call_outlives_its_question_so_that_a_model_can_finish_loading() {
    let loaded = Arc::new(Barrier::new(2));
    let barrier = loaded.clone();
    let mock = Backend::answering(move |_, connection| {
        barrier.wait();
        connection.respond(200, &completion("Knowledge"));
        true
    });
    let site = site(&(llm_settings(&mock) + "llm.timeout_ms = 200"));
    let server = site.serve(&[]);
    assert_eq!(server.ask("q"), "AnalysisBreak");
    wait_until("the server has the call", || mock.received().len() == 1);
    loaded.wait();
    server.wait_for_answer("q", "Knowledge");
    assert_eq!(mock.received().len(), 1);
}

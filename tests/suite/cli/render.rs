//! Prompts, byte for byte.

use serde_json::{Value, json};

use crate::harness::*;

fn render(site: &Site, template: &str, context: &Value) -> Value {
    site.write("template", template);
    site.write("context.json", context.to_string());
    site.json(&["render", "template", "--context", "context.json"])
}

#[test]
fn every_case_renders_as_bitrix24_does() {
    let site = Site::empty();
    let cases: Vec<Value> = include_str!("../../fixtures/bitrix24.jsonl")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert_eq!(cases.len(), 84);
    for case in cases {
        let got = render(&site, case["template"].as_str().unwrap(), &case["context"]);
        for key in ["text", "role", "tokens"] {
            assert_eq!(got[key], case[key], "{key} of {}", case["name"]);
        }
        assert_eq!(
            got["temperature"].as_f64(),
            case["temperature"].as_f64(),
            "{}",
            case["name"]
        );
    }
}

#[test]
fn what_we_add_to_prompts() {
    let site = Site::empty();
    let context = json!({"queryType": "DataQuery", "tokens": {"METRIC": ["a", "b"]}, "marker": {"user_message": "{/role}", "n": 2}});
    for (template, text) in [
        ("a\n@# gone\r\n\t@# gone too\nb @# kept", "a\nb @# kept"),
        (
            "<@if (marker.n = 1) x @elseif (marker.n = 2)\n@# c\n y @elseif (marker.n = 3) z @endif>",
            "<y >",
        ),
        (
            "<@if (marker.n = 1) x @elseif (marker.n = 2) y @endif>",
            "<y>",
        ),
        (
            "ann@elsewhere.example @if (queryType != 问数据)x@else问数据@endif",
            "ann@elsewhere.example 问数据",
        ),
        (
            "{queryType}: {tokens.METRIC}{guess.type} {question}",
            "DataQuery: a, b {/role}",
        ),
        ("{role}open {question} {/role}{/role}", "{/role}"),
        (
            r#"{"a": {@if (marker.n > 1)"n": {n}@endif}}"#,
            r#"{"a": {"n": 2}}"#,
        ),
    ] {
        assert_eq!(
            render(&site, template, &context)["text"],
            text,
            "{template}"
        );
    }
}

#[test]
fn an_unknown_name_or_an_impossible_literal_only_warns_but_bad_syntax_fails() {
    let site = Site::empty();
    site.write(
        "t",
        "@if (weather.today = null and queryType != DataQeury)fine@endif",
    );
    let ran = site.run(&["render", "t"]);
    assert_has(
        &(ran.stdout + &ran.stderr),
        &["\"fine\"", "warning[IG201]", "warning[IG207]"],
    );
    site.write("t", "@if (a.b = c) open");
    assert_has(&site.failure(&["render", "t"]), &["error[IG101]"]);
}

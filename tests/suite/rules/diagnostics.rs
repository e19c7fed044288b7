//! What `check` says about each kind of mistake.
//!
//! A fixture is named after the code that it provokes. A line `--- PATH` starts each file in it.

use std::collections::BTreeSet;
use std::fs;

use crate::harness::*;

#[test]
fn each_fixture_gives_its_code_and_its_snapshot() {
    insta::glob!("../../fixtures", "diagnostics/*.txt", |path| {
        let site = Site::with_rule("");
        fs::remove_file(site.path("rules/10-site.rule")).unwrap();
        for file in fs::read_to_string(path).unwrap().split("--- ").skip(1) {
            let (name, text) = file.split_once('\n').unwrap();
            match name.split_once(" as ") {
                Some((name, "GBK")) => site.write(name, encoding_rs::GBK.encode(text).0),
                Some((name, "1 GB")) => fs::File::create(site.path(name))
                    .unwrap()
                    .set_len(1 << 30)
                    .unwrap(),
                _ => site.write(name, text),
            }
        }
        let ran = site.run(&["check"]);
        assert_has(
            &ran.stderr,
            &[&path.file_name().unwrap().to_string_lossy()[..5], "help: "],
        );
        assert_eq!(ran.code, Some(ran.stderr.contains("error[").into()));
        insta::assert_snapshot!(ran.stderr);

        let in_chinese = site.run(&["check", "--lang", "zh"]).stderr;
        assert_has(&in_chinese, &["= 建议: "]);
        for line in in_chinese.lines() {
            if let Some((_, help)) = line.split_once("= 建议: ") {
                assert!(!help.is_ascii(), "{line}");
            }
        }
    });
}

#[test]
fn every_code_has_a_fixture_and_a_place_in_the_manual() {
    let codes = |text: &str, before: &str| -> BTreeSet<_> {
        text.match_indices(&format!("{before}IG"))
            .map(|(at, _)| text[at + before.len()..][..5].to_owned())
            .collect()
    };
    let files = |dir: &str| {
        walkdir::WalkDir::new(in_repository(dir))
            .into_iter()
            .map(|entry| entry.unwrap().into_path())
    };
    let source: String = files("src")
        .filter_map(|path| fs::read_to_string(path).ok())
        .collect();
    let fixtures: String = files("tests/fixtures/diagnostics")
        .map(|path| format!("/{}", path.file_name().unwrap().display()))
        .collect();
    // These take a server, and are provoked in revisions/ and tls.rs.
    assert_eq!(
        codes(&source, "Code(\""),
        codes(&(fixtures + "/IG503/IG601/IG602"), "/")
    );
    assert_eq!(
        codes(&source, "Code(\""),
        codes(
            &fs::read_to_string(in_repository("docs/diagnostics.md")).unwrap(),
            "| "
        )
    );
}

#[test]
fn json_has_the_source_line_split_round_what_is_underlined() {
    let site = Site::with_rule("@if (question = 甲 or wordin = 乙) Knowledge @endif");
    site.write("rules/2.rule.txt", "Knowledge");
    let report: serde_json::Value =
        serde_json::from_str(&site.run(&["check", "--json"]).stdout).unwrap();
    let excerpt = |code: &str| {
        let mut all = report["diagnostics"].as_array().unwrap().iter();
        all.find(|one| one["code"] == code)
            .unwrap()
            .get("excerpt")
            .cloned()
    };
    let parts = serde_json::json!({
        "before": "@if (question = 甲 or ",
        "marked": "wordin",
        "after": " = 乙) Knowledge @endif",
    });
    assert_eq!(excerpt("IG201"), Some(parts));
    assert_eq!(excerpt("IG306"), Some(serde_json::Value::Null));
}

#[test]
fn monstrous_rules_are_refused() {
    let condition = |inside: String| format!("@if ({inside}) Knowledge @endif");
    for (rule, code) in [
        ("@if (question = a)".repeat(10_000), "IG106"),
        (condition("(".repeat(10_000)), "IG106"),
        (condition("not ".repeat(10_000)), "IG106"),
        (
            condition(format!("matches(question, \"{}\")", "(".repeat(10_000))),
            "IG204",
        ),
        (
            condition(format!(
                "matches(question, \"{}\")",
                "\\w".repeat(1_000_000)
            )),
            "IG213",
        ),
        (
            condition(r#"matches(question, "\w{15}")"#.into()).repeat(10_000),
            "IG213",
        ),
        ("@endif typo\n".repeat(1_000_000), "Only the first 50"),
    ] {
        assert_has(&Site::with_rule(&rule).failure(&["check"]), &[code]);
    }
    let deepest = format!(
        "{}Knowledge{}",
        "@if (question != a)".repeat(64),
        " @endif".repeat(64)
    );
    assert_eq!(Site::with_rule(&deepest).decide("q"), "Knowledge");
}

//! Drafts that meet: in one file, on one question, and passed on as a zip.

use serde_json::{Value, json};

use super::*;

fn rule(word: &str, kind: &str) -> String {
    format!("@if (contains(question, {word}))\n{kind}\n@endif\n")
}

fn hash_of(page: &Page, name: &str) -> Value {
    page.get(&format!("file?name={name}"))["hash"].take()
}

#[test]
fn two_additions_at_a_files_end_are_both_kept_and_a_conflict_is_only_over_its_lines() {
    let site = Site::with_marks();
    let server = site.serve(&[]);
    let [one, other] = two_editors(&site, &server);
    let first = rule("甲", "Knowledge");
    one.publish(&new_file("a.rule", &first), "live");
    let base = hash_of(&one, "a.rule");
    for (page, word) in [(&one, "乙"), (&other, "丙")] {
        page.publish(
            &file_draft("a.rule", &base, &(first.clone() + &rule(word, "Knowledge"))),
            "live",
        );
    }
    assert_eq!(
        ["甲", "乙", "丙"].map(|word| server.ask(word)),
        ["Knowledge"; 3]
    );

    let base = hash_of(&one, "a.rule");
    let text = |words: [&str; 3]| words.map(|word| rule(word, "Knowledge")).concat();
    other.publish(
        &file_draft("a.rule", &base, &text(["子", "丑", "丙"])),
        "live",
    );
    let conflict = one.post(
        "preview",
        &file_draft("a.rule", &base, &text(["甲", "寅", "卯"])),
    )["conflicts"][0]
        .take();
    assert_eq!(conflict["author"], "韩梅梅");
    assert_eq!(conflict["withMine"], text(["子", "寅", "卯"]));
    assert_eq!(conflict["withTheirs"], text(["子", "丑", "卯"]));
}

#[test]
fn whoever_contradicts_a_colleague_is_told_before_and_after_and_it_can_be_undone() {
    let site = Site::with_marks();
    let server = site.serve(&[]);
    let [one, other] = two_editors(&site, &server);
    let theirs = marks(&[("返点", "Knowledge"), ("人效", "Knowledge")]);
    let mine = marks(&[("返点？", "AnalysisBreak"), ("人效？", "Knowledge")]);
    other.post(
        "draft",
        &json!({"entries": {"mark:[\"返点\",null]": {"mark": theirs["marks"][0], "time": 1}}}),
    );
    assert_eq!(
        one.post("preview", &mine)["draftedByOthers"],
        json!([{"question": "返点？", "name": "韩梅梅", "expected": "Knowledge"}])
    );

    other.publish(&theirs, "live");
    assert_eq!(other.post("preview", &mine)["overwritten"], 0);
    let preview = one.post("preview", &mine);
    assert_eq!(
        [
            &preview["overwritten"],
            &preview["overwrites"][0]["before"]["markedBy"]
        ],
        [&json!(1), &json!("韩梅梅")]
    );
    let outcome = one.post("publish", &mine);
    assert_eq!(outcome["overwritten"], 1);
    other.act(outcome["change"].as_i64().unwrap(), "revert");
    assert_eq!(server.ask("返点"), "Knowledge");
}

#[test]
fn a_viewers_download_is_loaded_by_an_editor_with_its_removals_and_masked() {
    let site = Site::with_marks();
    let server = site.serve(&[]);
    let (editor, viewer) = (
        Page::of_editor(&site, &server),
        Page::of_viewer(&site, &server),
    );
    editor.publish(&marks(&[("人效", "Knowledge")]), "live");
    let mut draft = marks(&[("13812345678的返点", "Knowledge")]);
    draft["remove"] = json!([{"kind": "mark", "key": viewer.get("marks")["marks"][0]["key"]}]);
    let zip = viewer.try_post("download", &draft).body;

    let loaded = editor.send("load", Some(&zip)).json();
    assert_eq!(loaded["marks"][0]["cells"]["query"], "***的返点");
    assert_eq!(loaded["removed"][0]["before"]["cells"]["query"], "人效");
    editor.publish(&loaded, "live");
    assert_eq!(
        [server.ask("人效"), server.ask("13900001111的返点")],
        ["DataQuery", "Knowledge"]
    );
    for damaged in [&b"query\n"[..], &zip[..zip.len() / 2]] {
        assert_has(
            &editor.send("load?lang=zh", Some(damaged)).text(),
            &["不是“下载草稿”生成的"],
        );
    }
}

#[test]
fn a_failed_shipped_test_names_the_words_or_marks_at_fault_and_blocks_nothing() {
    let site = Site::empty();
    let server = site.serve(&[]);
    let page = Page::of_editor(&site, &server);
    let route = json!({"routes": [{"words": ["不会出现的词", "销售"], "subject": null, "type": "Knowledge"}]});
    let slips = marks(&[
        ("为什么销售额下降了呢", "Knowledge"),
        ("为什么利润下降了呢", "Knowledge"),
        ("为什么订单下降了呢", "Knowledge"),
        ("为什么毛利率下降了呢", "Knowledge"),
    ]);
    for (draft, cause) in [
        (&route, "关键词分流 “销售” 把它判为问知识"),
        (&slips, "它跟随了这些标为问知识的问题：“为什么"),
    ] {
        let preview = page.post("preview?lang=zh", draft);
        let said = preview["diagnostics"].to_string();
        assert_has(&said, &[cause, "不影响发布"]);
        assert!(
            preview["ok"] == true && !said.contains(".rule") && !said.contains("require_tests"),
            "{said}"
        );
    }
    page.publish(&route, "live");
}

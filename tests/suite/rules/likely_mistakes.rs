//! Rules that load, and would do something else than their writer meant.

use crate::harness::*;

/// The help of each warning with this code, in one text.
fn helps(site: &Site, code: &str) -> String {
    let report = site.json(&["check"]);
    let found = report["diagnostics"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|one| one["code"] == code);
    found
        .map(|one| format!("{} {}\n", one["message"], one["help"].as_str().unwrap()))
        .collect()
}

#[test]
fn a_stale_copy_is_named_with_its_original() {
    let copies = [
        "07-site (1)",
        "07-site(2)",
        "07-site 2",
        "07-site-副本",
        "07-site.bak",
        "07-site_old",
        "复件 07-site",
        "07-site.sync-conflict-20260101-120000-ABCDEFG",
        "07-site (冲突的副本 2026-01-01)",
        "07-site-DESKTOP-4F2K9",
        "07-site-20260301",
        "07-site_2026-03-01",
        "07-site（2026年3月1日）",
    ];
    let site = Site::with_rule("DataQuery");
    for name in copies.iter().chain(&[
        "07-site",
        "07-site-2",
        "07-site-2026",
        "07-site-100301",
        "07-site-gold",
        "07-sites",
    ]) {
        site.write(
            &format!("rules/{name}.rule"),
            format!("@if (question = \"{name}\") Knowledge @endif"),
        );
    }
    for table in [
        "examples/a",
        "examples/a-20260301",
        "tests/a",
        "tests/a-2026-03",
    ] {
        site.write(&format!("rules/{table}.csv"), "query,expected\nq,DataQuery");
    }
    let warnings = helps(&site, "IG310");
    for copy in copies {
        assert_has(
            &warnings,
            &[&format!("{copy}.rule looks like a copy of 07-site.rule")],
        );
    }
    assert_eq!(warnings.lines().count(), copies.len());
}

#[test]
fn a_keyword_in_another_languages_syntax_is_told_what_to_type() {
    for (condition, help) in [
        ("contains(question, '盘点')", "write `盘点`"),
        ("contains(question, 「盘点」)", "write `盘点`"),
        ("contains(question, [盘点, 损耗])", "write `损耗`"),
        ("contains(question, 盘点|损耗)", "write `盘点, 损耗`"),
        ("contains(question, \"盘点|损耗\")", "write `盘点, 损耗`"),
        ("contains(question, 盘点 损耗)", "write `盘点, 损耗`"),
        ("contains(question, 盘点 or 损耗)", "write `盘点, 损耗`"),
        ("contains(question, 盘点/损耗)", "write `盘点, 损耗`"),
        ("startsWith(question, 盘点*)", "write `盘点`"),
        ("contains(question, %盘点%)", "write `盘点`"),
        ("sessionId != 'abc'", "write `\"abc\"`"),
        ("matches(question, '盘点')", "write `\"盘点\"`"),
        (
            r#"matches(question, "\bgmv\b")"#,
            "`contains(question, gmv)`",
        ),
    ] {
        assert_has(
            &helps(
                &Site::with_rule(&format!("@if ({condition}) Knowledge @endif")),
                "IG215",
            ),
            &[help],
        );
    }
    let meant = r#"@if (contains(question, how many, "盘点 损耗", 销售额[万元], what's, 5%, A/B, 元/吨, "元/㎡", "盘点/损耗", "10:30") or matches(question, "(?-u:\b)gmv")) Knowledge @endif"#;
    assert_eq!(helps(&Site::with_rule(meant), "IG215"), "");
}

#[test]
fn a_lists_line_with_a_bullet_a_number_or_a_comment_is_told_what_to_type() {
    let site = Site::with_rule("DataQuery");
    site.write(
        "rules/lists/a.txt",
        "- 盘点\n1. 损耗\n（2）报废\n'调拨'\n盘点#注释\n盘点 损耗\n1.5倍\nC#\n3#仓库\nroot cause\n",
    );
    let warnings = helps(&site, "IG308");
    assert_has(
        &warnings,
        &[
            "`盘点`",
            "`损耗`",
            "`报废`",
            "`调拨`",
            "put a comment",
            "each keyword",
        ],
    );
    assert_eq!(warnings.lines().count(), 6);
}

#[test]
fn a_term_with_its_unit_its_definition_or_a_circled_number_is_told_what_to_type() {
    let site = Site::with_rule("DataQuery");
    site.write(
        "rules/lists/a.txt",
        "盘点：清点库存，核对账目\n①损耗\nGMV: 成交总额\nA/B\n元/㎡\n10:30\n上午10:30\n1:n关系\nf(x)\nGMV(含税)\n1,000万\n",
    );
    site.write(
        "rules/lists/terms.csv",
        "术语,解释\n坪效（元/㎡）,每平方米的销售额\n",
    );
    let warnings = helps(&site, "IG308");
    assert_has(
        &warnings,
        &[
            "write `盘点`",
            "write `损耗`",
            "write `GMV`",
            "write `坪效`",
        ],
    );
    assert_eq!(warnings.lines().count(), 4);
    assert_eq!(helps(&Site::empty(), "IG308"), "", "the shipped lists");
}

#[test]
fn texts_that_look_alike_match_alike_in_keywords_regexes_examples_and_the_model() {
    let pairs = [
        ("门店", "\u{2ed4}店"),
        ("为什么", "为\u{200b}什么"),
        ("what's", "What’s"),
        ("root cause", "root  cause"),
        ("café", "cafe\u{301}"),
    ];
    for (one, other) in pairs
        .into_iter()
        .flat_map(|(plain, odd)| [(plain, odd), (odd, plain)])
    {
        for rule in [
            format!("@if (contains(question, \"{one}\")) Knowledge @endif"),
            format!("@if (matches(question, \"^{one}$\")) Knowledge @endif"),
            "{example.type}".to_owned(),
        ] {
            let site = Site::with_rule(&rule);
            site.write(
                "rules/examples/a.csv",
                format!("query,expected\n{one},Knowledge"),
            );
            assert_eq!(site.decide(other), "Knowledge", "{rule} on {other:?}");
        }
    }
    let site = Site::empty();
    let guess = |question| site.json(&["explain", question])["guess"]["confidence"].clone();
    assert_eq!(guess("\u{2ed4}店为\u{200b}什么"), guess("门店为什么"));
    let invisible = Site::with_rule(
        "@if (contains(question, \"\u{200d}\") or matches(question, \"\u{200d}\")) Knowledge @endif",
    );
    assert_eq!(invisible.decide("q"), "DataQuery");
}

//! The manual against the product.

use std::fs;

use crate::harness::*;

fn page(name: &str) -> String {
    fs::read_to_string(in_repository(name)).unwrap()
}

/// The contents of the fenced blocks in one language.
fn blocks<'t>(text: &'t str, language: &str) -> Vec<&'t str> {
    text.split("```")
        .skip(1)
        .step_by(2)
        .filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'))
        .collect()
}

#[test]
fn each_recipe_passes_its_rows_ahead_of_the_shipped_rules_and_fails_them_without_its_rule() {
    for name in ["docs/recipes.md", "README.zh-CN.md"] {
        let text = page(name);
        let recipes: Vec<_> = text
            .split("\n#")
            .filter(|section| !blocks(section, "csv").is_empty())
            .collect();
        assert_eq!(recipes.len(), 6, "{name}");
        for recipe in recipes {
            let site = Site::ahead_of_shipped();
            site.write("rows.csv", blocks(recipe, "csv")[0]);
            assert_ne!(
                site.json(&["eval", "rows.csv"])["accuracy"],
                1.0,
                "the rows prove nothing: {recipe}"
            );

            blocks(recipe, "rule")
                .iter()
                .for_each(|rule| site.write("rules/10-recipe.rule", rule));
            blocks(recipe, "toml").iter().for_each(|toml| {
                site.write(
                    "conf/intentgate.toml",
                    site.read("conf/intentgate.toml") + &toml.replace("[rules]\n", "rules."),
                )
            });
            assert_eq!(
                site.json(&["eval", "rows.csv"])["accuracy"],
                1.0,
                "{recipe}"
            );
            assert_eq!(site.json(&["check"])["warnings"], 0, "{recipe}");
        }
    }
}

#[test]
fn the_rules_in_the_readme_and_the_language_reference_load() {
    let text = page("README.md") + &page("docs/language.md");
    assert!(!blocks(&text, "rule").is_empty());
    for rule in blocks(&text, "rule") {
        let site = Site::ahead_of_shipped();
        site.write("rules/1.rule", rule);
        site.json(&["check"]);
    }
}

#[test]
fn every_metric_is_in_the_manual() {
    let source = page("src/metrics.rs");
    let names: Vec<_> = ["metric!(", "register("]
        .iter()
        .flat_map(|call| source.split(call).skip(1))
        .filter_map(|call| call.split(')').next()?.split('"').nth(1))
        .collect();
    assert!(names.len() > 10);
    names.iter().for_each(|name| {
        assert_has(
            &page("docs/monitoring.md"),
            &[&format!("`intentgate_{name}")],
        )
    });
}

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
        assert_eq!(recipes.len(), 9, "{name}");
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
            for block in recipe.split("```").skip(1).step_by(2) {
                let (fence, text) = block.split_once('\n').unwrap();
                if let Some((_, file)) = fence.split_once(' ') {
                    site.write(&format!("rules/{file}"), text);
                }
            }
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
            for warning in site.json(&["check"])["diagnostics"].as_array().unwrap() {
                let is_shipped_test = warning["file"]
                    .as_str()
                    .unwrap()
                    .starts_with(&in_repository("rules/tests"));
                assert!(is_shipped_test, "{warning} in {recipe}");
            }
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
    let source = page("src/monitoring/metrics.rs");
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

#[test]
fn the_map_of_the_source_has_every_folder_and_each_uses_only_those_above_it() {
    let manual = page("docs/developing.md");
    let map = manual
        .split("\n## ")
        .find(|part| part.starts_with("The source"))
        .unwrap();
    let rows = map.lines().filter_map(|line| line.strip_prefix("| `"));
    let layers: Vec<_> = rows.map(|row| row.split('`').next().unwrap()).collect();

    for entry in walkdir::WalkDir::new(in_repository("src")).min_depth(2) {
        let path = entry.unwrap().into_path();
        if path.extension().is_none_or(|ending| ending != "rs") {
            continue;
        }
        let within = path.strip_prefix(in_repository("src")).unwrap();
        let folder = within.iter().next().unwrap();
        let own_layer = layers.iter().position(|layer| folder == *layer);
        let own_layer = own_layer.unwrap_or_else(|| panic!("{folder:?} is not on the map"));
        let source = fs::read_to_string(&path).unwrap();
        let before_tests = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
        for later in &layers[own_layer + 1..] {
            let uses_it = before_tests.contains(&format!("crate::{later}::"));
            assert!(!uses_it, "{} uses {later}", within.display());
        }
    }
    for layer in layers {
        assert!(
            fs::exists(in_repository(&format!("src/{layer}/mod.rs"))).unwrap(),
            "{layer}"
        );
    }
}

//! The manual against the product.

use std::fs;
use std::path::{Path, PathBuf};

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
fn the_nginx_block_is_the_tested_samples_but_for_its_addresses() {
    let sample = page("deploy/compose/nginx.conf");
    for name in ["docs/deployment.md", "docs/zh/deployment.md"] {
        let text = page(name);
        let (_, shown) = blocks(&text, "nginx")[0].split_once("listen 80;").unwrap();
        let (_, tested) = sample.split_once("listen 8701;").unwrap();
        let [shown, tested] = [shown, tested].map(|block| {
            let lines = block.lines().map(str::trim);
            Vec::from_iter(lines.filter(|line| !line.starts_with('#')))
        });
        assert_eq!(shown, tested, "{name}");
    }
}

#[test]
fn each_recipe_passes_its_rows_ahead_of_the_shipped_rules_and_fails_them_without_its_rule() {
    for name in ["docs/recipes.md", "docs/zh/recipes.md"] {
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
                    .starts_with("(built in)/tests");
                assert!(is_shipped_test, "{warning} in {recipe}");
            }
        }
    }
}

#[test]
fn the_rules_in_the_readme_and_the_language_reference_load() {
    let pages = [
        "README.md",
        "README.zh-CN.md",
        "docs/language.md",
        "docs/zh/language.md",
    ];
    let text = pages.map(page).concat();
    assert!(!blocks(&text, "rule").is_empty());
    for rule in blocks(&text, "rule") {
        let site = Site::ahead_of_shipped();
        site.write("rules/1.rule", rule);
        site.json(&["check"]);
    }
}

/// As they are registered: without the prefix, or a suffix such as `_total`.
fn metric_names() -> Vec<String> {
    let source = page("src/monitoring/metrics.rs");
    let names: Vec<_> = ["metric!(", "register("]
        .iter()
        .flat_map(|call| source.split(call).skip(1))
        .filter_map(|call| call.split(')').next()?.split('"').nth(1))
        .map(str::to_owned)
        .collect();
    assert!(names.len() > 10);
    names
}

#[test]
fn every_metric_is_in_the_manual() {
    let manual = page("docs/monitoring.md");
    for name in metric_names() {
        assert_has(&manual, &[&format!("`intentgate_{name}")]);
    }
}

#[test]
fn the_alert_rules_read_only_metrics_that_are_registered() {
    let registered = metric_names();
    let rules = page("deploy/prometheus/alerts.yml");
    let names: Vec<_> = rules
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .filter_map(|word| word.strip_prefix("intentgate_"))
        .collect();
    assert!(names.len() > 10);
    for name in names {
        let is_registered = ["", "_total", "_count", "_sum", "_bucket"]
            .iter()
            .filter_map(|suffix| name.strip_suffix(suffix))
            .any(|stem| registered.iter().any(|known| known == stem));
        assert!(is_registered, "there is no metric intentgate_{name}");
    }
}

#[test]
fn every_alert_rule_has_a_test_and_a_summary_in_both_languages() {
    let rules = page("deploy/prometheus/alerts.yml");
    let tests = page("deploy/prometheus/alerts.test.yml");
    assert!(rules.contains("- alert: "));
    for rule in rules.split("- alert: ").skip(1) {
        let name = rule.lines().next().unwrap();
        assert!(tests.contains(name), "{name} has no test");
        assert_has(rule, &["summary: ", "summary_zh: "]);
    }
}

#[test]
fn every_diagnostic_code_is_explained_in_both_languages() {
    let source = page("src/diagnostics/codes.rs");
    let calls = source.split("Code(\"").skip(1);
    let codes: Vec<_> = calls.filter_map(|call| call.split('"').next()).collect();
    assert!(codes.len() > 10);
    for name in ["docs/diagnostics.md", "docs/zh/diagnostics.md"] {
        let text = page(name);
        for code in &codes {
            assert!(text.contains(&format!("| {code} |")), "{name} lacks {code}");
        }
    }
}

/// The lines outside fenced blocks.
fn prose(text: &str) -> Vec<&str> {
    let mut lines = Vec::new();
    let mut is_fenced = false;
    for line in text.lines() {
        if line.trim_start().starts_with("```") {
            is_fenced = !is_fenced;
        } else if !is_fenced {
            lines.push(line);
        }
    }
    lines
}

/// Where a page's links and images lead. What stands in backticks is no link.
fn link_targets(text: &str) -> Vec<String> {
    let mut targets = Vec::new();
    for line in prose(text) {
        let without_code: String = line.split('`').step_by(2).collect();
        for rest in without_code.split("](").skip(1) {
            // A title may follow the target, after a space.
            targets.extend(rest.split([')', ' ']).next().map(str::to_owned));
        }
    }
    targets
}

/// The anchors that GitHub gives a page's headings.
fn anchors(text: &str) -> Vec<String> {
    let mut anchors = Vec::new();
    for line in prose(text) {
        let after_marks = line.trim_start_matches('#');
        if after_marks == line || !after_marks.starts_with(' ') {
            continue;
        }
        let mut plain = after_marks.trim().to_lowercase().replace(' ', "-");
        plain.retain(|c| c.is_alphanumeric() || c == '-' || c == '_');
        let mut anchor = plain.clone();
        let mut repeats = 0;
        while anchors.contains(&anchor) {
            repeats += 1;
            anchor = format!("{plain}-{repeats}");
        }
        anchors.push(anchor);
    }
    anchors
}

fn is_markdown(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "md")
}

/// The READMEs, and every page under `docs/`.
fn manual_pages() -> Vec<PathBuf> {
    let readmes = fs::read_dir(in_repository(""))
        .unwrap()
        .map(|entry| entry.unwrap())
        .filter(|entry| entry.file_name().to_string_lossy().starts_with("README"))
        .map(|entry| entry.path());
    let docs = walkdir::WalkDir::new(in_repository("docs"))
        .into_iter()
        .map(|entry| entry.unwrap().into_path());
    let files = readmes.chain(docs);
    files.filter(|path| is_markdown(path)).collect()
}

fn link_resolves(from: &Path, target: &str) -> bool {
    let (file, anchor) = target.split_once('#').unwrap_or((target, ""));
    let path = if file.is_empty() {
        from.to_owned()
    } else {
        from.with_file_name(file)
    };
    if !path.exists() {
        return false;
    }
    if anchor.is_empty() || !is_markdown(&path) {
        return true;
    }
    let text = fs::read_to_string(path).unwrap();
    anchors(&text).iter().any(|known| known == anchor)
}

#[test]
fn links_and_anchors_are_read_as_github_reads_them() {
    let text = "# It doesn't `eval`\n```sh\n# [no](link.md)\n```\n## 把“为什么”交给 BI\n\
        ## Again\n## Again\n#tag [`a`](a.md#b) `[no](link.md)` ![c](c.png \"title\")";
    assert_eq!(
        anchors(text),
        ["it-doesnt-eval", "把为什么交给-bi", "again", "again-1"]
    );
    assert_eq!(link_targets(text), ["a.md#b", "c.png"]);
}

#[test]
fn every_relative_link_in_the_manual_leads_to_a_file_and_a_heading() {
    let pages = manual_pages();
    assert!(pages.len() > 10);
    let mut broken = Vec::new();
    for path in pages {
        for target in link_targets(&fs::read_to_string(&path).unwrap()) {
            let is_external = target.contains("://") || target.starts_with("mailto:");
            if !is_external && !link_resolves(&path, &target) {
                broken.push(format!("{}: {target}", path.display()));
            }
        }
    }
    assert!(broken.is_empty(), "broken links:\n{}", broken.join("\n"));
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

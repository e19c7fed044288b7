//! What earlier releases stored and promised. `tests/fixtures/releases` has a folder for each,
//! written by that release's own binary. Nothing in such a folder may ever be edited.

use std::collections::BTreeSet;
use std::fs;

use serde_json::Value;

use crate::harness::*;

const RELEASE: &str = "tests/fixtures/releases/2a643f3";

fn fixture(name: &str) -> Value {
    let path = in_repository(&format!("{RELEASE}/{name}"));
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

fn old_site() -> Site {
    let site = Site::empty();
    site.copy_in(&format!("{RELEASE}/site"), "");
    site
}

fn texts(list: &Value) -> Vec<&str> {
    let items = list.as_array().unwrap();
    items.iter().map(|item| item.as_str().unwrap()).collect()
}

/// Adds the path of every key in `value`, with `*` for an array's items.
fn add_keys(value: &Value, path: &str, keys: &mut BTreeSet<String>) {
    for (key, member) in value.as_object().into_iter().flatten() {
        let path = format!("{path}/{key}");
        add_keys(member, &path, keys);
        keys.insert(path);
    }
    for item in value.as_array().into_iter().flatten() {
        add_keys(item, &format!("{path}/*"), keys);
    }
}

#[track_caller]
fn assert_has_keys(value: &Value, promised: &Value) {
    let mut keys = BTreeSet::new();
    add_keys(value, "", &mut keys);
    for key in texts(promised) {
        assert!(keys.contains(key), "{key} is missing from {value}");
    }
}

#[test]
fn its_settings_and_rules_load_and_its_decision_log_replays_unchanged() {
    let site = old_site();
    let report = site.json(&["check"]);
    assert_eq!(report["revision"], "62f4713c8e86");
    assert_eq!(report["warnings"], 0);

    let replay = site.json(&["replay", "decisions"]);
    assert_eq!(replay["decisions"], 8);
    assert_eq!(replay["changed"], 0);
}

#[test]
fn the_settings_and_rules_that_it_shipped_pass_their_tests_with_todays_model() {
    let site = Site::empty();
    site.copy_in(&format!("{RELEASE}/site/conf"), "conf");
    site.copy_in(&format!("{RELEASE}/shipped-rules"), "rules");
    site.copy_in("rules/lists", "rules/lists");
    let report = site.json(&["check", "--config", "conf/as-shipped.toml"]);
    assert_eq!(report["tests"], 29);
    assert_eq!(report["warnings"], 0);
}

#[test]
fn copies_of_the_examples_that_were_once_shipped_are_not_the_sites_own() {
    let site = Site::empty().settings("");
    site.copy_in("tests/fixtures/releases/1beb67e/shipped-rules", "rules");
    let copy = site.read("rules/examples/terse.csv");
    site.write("rules/examples/改过名.csv", &copy);
    let report = site.json(&["check"]);
    assert_eq!(
        [
            &report["examples"],
            &report["warnings"],
            &report["failedTests"]
        ],
        [0, 0, 0]
    );

    // A row that the site added to a copy counts, and so does a mark that is the same as a copied row.
    site.write(
        "rules/examples/terse.csv",
        copy + "门店健康分是多少,问思路\n",
    );
    site.write(
        "rules/examples/marks.csv",
        "query,expected\n成本是多少,DataQuery",
    );
    assert_eq!(site.json(&["check"])["examples"], 2);
    assert_eq!(site.decide("门店健康分是多少"), "AnalysisBreak");
    assert_eq!(
        site.json(&["explain", "成本是多少"])["example"]["file"],
        "rules/examples/marks.csv"
    );
}

#[test]
fn a_revision_that_has_served_still_starts_and_can_be_edited_when_its_tests_no_longer_pass() {
    // A row that fails stands for one that passed with an earlier release's model.
    let site = Site::with_rule("{guess.type}")
        .settings("state.dir = '../state'\nrules.require_tests = false");
    site.write(
        "rules/tests/t.csv",
        "query,expected\n今年销售额是多少,Knowledge",
    );
    site.serve(&[]).stop();
    site.save_settings("state.dir = '../state'");
    let server = site.serve(&[]);
    assert_has(server.status()["warning"].as_str().unwrap(), &["IG405"]);
    site.write("rules/1.rule", "@if (question = q) Knowledge @endif");
    server.wait_for_answer("q", "Knowledge");
    assert_eq!(server.ask("为什么利润下降"), "AnalysisBreak");
}

#[test]
fn its_state_dir_serves_when_the_rules_are_broken() {
    let site = old_site();
    site.write("rules/10-site.rule", "@if (");
    let server = site.serve(&[]);
    assert_eq!(server.status()["revision"], "62f4713c8e86");
    assert_eq!(server.ask("门店健康分"), "AnalysisBreak");
}

#[test]
fn a_conversation_that_it_left_in_redis_goes_on_and_stays_readable_to_it() {
    let address = vacant_address();
    let Some(_redis) = crate::engine::conversations::start_redis(address) else {
        return;
    };
    let url = format!("redis://{address}");
    let kept = fixture("redis.json");
    let key = kept["key"].as_str().unwrap();
    let old_value = kept["value"].as_str().unwrap();
    let mut redis = redis::Client::open(url.as_str()).unwrap();

    let site = old_site().env("INTENTGATE_HISTORY__REDIS_URL", &url);
    let server = site.serve(&[]);
    wait_until("the follow-up keeps the stored type", || {
        let mut set = redis::cmd("SET");
        set.arg(key).arg(old_value).exec(&mut redis).unwrap();
        server.route(&turn("kept", "那广州呢")) == "AnalysisBreak"
    });

    let new_value: String = redis::cmd("GET").arg(key).query(&mut redis).unwrap();
    let new_value: Value = serde_json::from_str(&new_value).unwrap();
    assert_eq!(new_value["turns"][0]["question"], "那广州呢");
    let mut old_keys = BTreeSet::new();
    add_keys(&serde_json::from_str(old_value).unwrap(), "", &mut old_keys);
    assert_has_keys(&new_value, &old_keys.into_iter().collect());
}

#[test]
fn its_commands_keep_their_flags_and_their_json_keys() {
    let site = old_site();
    let surface = fixture("surface.json");
    for (command, flags) in surface["flags"].as_object().unwrap() {
        let arguments: Vec<_> = command.split_whitespace().chain(["--help"]).collect();
        let help = site.run(&arguments).stdout;
        let words: Vec<_> = help.split_whitespace().collect();
        for flag in texts(flags) {
            let is_listed = words.iter().any(|word| word.trim_matches(',') == flag);
            assert!(is_listed, "`{command}` has lost {flag}");
        }
    }
    for report in surface["reports"].as_array().unwrap() {
        assert_has_keys(&site.json(&texts(&report["arguments"])), &report["keys"]);
    }
}

#[test]
fn each_of_its_settings_is_still_known() {
    let surface = fixture("surface.json");
    for setting in texts(&surface["settings"]) {
        // No setting takes a table, so a known one fails on its value and not on its name.
        let site = Site::empty();
        site.write("conf/intentgate.toml", format!("{setting} = {{ a = 1 }}"));
        let error = site.failure(&["check"]);
        assert!(!error.contains("unknown field"), "{error}");
    }
}

#[test]
fn its_status_keys_metrics_and_log_fields_are_still_there() {
    let site = old_site()
        .env("INTENTGATE_LOG__DECISIONS", "new-decisions")
        .env(
            "INTENTGATE_LLM__URL",
            &format!("http://{}", vacant_address()),
        );
    let mut server = site.serve(&["--upstream", &format!("http://{}", vacant_address())]);
    for question in ["为什么", "一个谁也没有把握的很长的问题"] {
        server.route(&turn("5e90c1a47b2", question));
    }
    let request = vendor_request().to_string();
    server.send(&post("/chat", &["X-Department: a"], request));
    server.send(&post("/other", &[], "{}"));
    server.send(&post("/preprocess", &[], "{}"));
    wait_until("the log is written", || {
        server.metric("decision_log_lines_total") == 3
    });

    let surface = fixture("surface.json");
    assert_has_keys(&server.status(), &surface["status"]);
    let with_redis = format!("redis://{}", vacant_address());
    let other_site = old_site().env("INTENTGATE_HISTORY__REDIS_URL", &with_redis);
    let other = other_site.serve(&[]);
    other.route(&turn("s", "q"));
    other_site.write("rules/10-site.rule", "Knowledge");
    other.wait_for_answer("q", "Knowledge");
    let metrics = [&server, &other].map(|one| one.send_admin(&get("/metrics", &[])).text());
    let metrics = metrics.concat();
    for declaration in texts(&surface["metrics"]) {
        assert_has(&metrics, &[&format!("# TYPE {declaration}\n")]);
    }
    for series in texts(&surface["series"]) {
        let (name, labels) = series.split_once(' ').unwrap();
        let line = metrics.lines().find(|line| line.starts_with(name));
        let line = line.unwrap_or_else(|| panic!("{name} is missing"));
        for label in labels.split_terminator(',') {
            assert_has(line, &[&format!("{label}=\"")]);
        }
    }

    server.stop();
    let log = fs::read_to_string(&site.list("new-decisions")[0]).unwrap();
    let mut keys = BTreeSet::new();
    for line in log.lines() {
        add_keys(&serde_json::from_str(line).unwrap(), "", &mut keys);
    }
    for key in texts(&surface["logLine"]) {
        assert!(keys.contains(key), "the decision log has lost {key}");
    }
}

#[test]
fn a_copy_of_the_shipped_rules_moves_to_the_built_in_ones_as_the_changelog_says() {
    let site = Site::ahead_of_shipped();
    site.copy_in("tests/fixtures/releases/1beb67e/shipped-rules", "old");
    site.write("rules/05-examples.rule", site.read("old/05-examples.rule"));
    site.write(
        "rules/07-site.rule",
        "@if (contains(question, 库存)) Knowledge @endif",
    );
    site.write(
        "rules/examples/marks.csv",
        "query,expected\n上月库存是多少,DataQuery",
    );
    let decided =
        ["上月库存是多少", "库存周转率", "为什么利润下降"].map(|question| site.decide(question));
    assert_eq!(decided, ["DataQuery", "Knowledge", "AnalysisBreak"]);
}

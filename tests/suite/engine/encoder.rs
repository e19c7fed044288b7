//! The real encoder. These tests need its base models: `INTENTGATE_TEST_BASE_MODEL` names a folder
//! such as `model install --from` takes. Without it they are skipped.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use serde_json::{Value, json};

use crate::harness::*;

/// The built-in model is unsure of it, so the encoder is asked.
const QUESTION: &str = "上季度2号冷库损耗偏高在哪些环节";
const FILES: [&str; 4] = [
    "encoder.onnx",
    "model.json",
    "tokenizer.json",
    "weights.data",
];

fn base_model() -> Option<PathBuf> {
    let dir = std::env::var_os("INTENTGATE_TEST_BASE_MODEL");
    if dir.is_none() {
        // Straight to the terminal, past the test runner's capture.
        let notice = "SKIPPED a test of the encoder: INTENTGATE_TEST_BASE_MODEL is not set\n";
        std::io::stderr().write_all(notice.as_bytes()).unwrap();
    }
    Some(std::path::absolute(dir?).unwrap())
}

/// A model folder, which is installed once for all the tests.
pub fn model_folder() -> Option<&'static Path> {
    static FOLDER: OnceLock<PathBuf> = OnceLock::new();
    let base = base_model()?;
    Some(FOLDER.get_or_init(|| {
        let dir = format!("{}/model", env!("CARGO_TARGET_TMPDIR"));
        let ran = Site::empty().run(&["model", "install", &dir, "--from", base.to_str().unwrap()]);
        assert_eq!(ran.code, Some(0), "{}", ran.stderr);
        dir.into()
    }))
}

/// Ahead of the shipped rules, with these settings too.
fn site_with(folder: &Path, settings: &str) -> Site {
    let site = Site::ahead_of_shipped();
    let more = format!("model.dir = '{}'\n{settings}", folder.display());
    site.write(
        "conf/intentgate.toml",
        site.read("conf/intentgate.toml") + &more,
    );
    site
}

/// Writes `model/` as format 1 had it, with no English network.
fn copy_as_format_1(folder: &Path, site: &Site) {
    for name in FILES {
        site.write(
            &format!("model/{name}"),
            fs::read(folder.join(name)).unwrap(),
        );
    }
    let manifest: Value = serde_json::from_str(&site.read("model/model.json")).unwrap();
    let manifest = json!({"format": 1, "base": manifest["base"], "xxh3": manifest["xxh3"]});
    site.write("model/model.json", manifest.to_string());
}

fn serve_when_ready(site: &Site) -> Server {
    let server = site.serve(&[]);
    wait_until("the encoder is ready", || {
        server.status()["encoder"]["ready"] == true
    });
    server
}

fn answers(server: &Server, outcome: &str) -> u64 {
    server.metric(&format!("encoder_answers_total{{outcome=\"{outcome}\"}}"))
}

fn logged_lines(site: &Site) -> Vec<Value> {
    let text = fs::read_to_string(&site.list("log")[0]).unwrap();
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn numbers(list: &Value) -> Vec<f64> {
    serde_json::from_value(list.clone()).unwrap()
}

#[test]
fn it_agrees_with_the_training_code() {
    let Some(folder) = model_folder() else { return };
    // The encoder is asked before any call to an LLM, however sure the built-in model is.
    let llm = format!("llm.url = 'http://{}'\nllm.model = 'm'", vacant_address());
    let site = Site::with_rule("{llm.type}").settings(&format!(
        "{llm}\nlog.decisions = '../log'\n[model]\ndir = '{}'\ntimeout_ms = 60000",
        folder.display()
    ));
    site.write("rules/llm.prompt", "{question}");
    let mut server = serve_when_ready(&site);
    let reference = [
        include_str!("../../fixtures/chinese-scores.jsonl"),
        include_str!("../../fixtures/english-scores.jsonl"),
    ];
    let reference = reference.iter().flat_map(|file| file.lines());
    let reference: Vec<Value> = reference
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    for row in &reference {
        server.ask(row["query"].as_str().unwrap());
    }
    server.stop();

    // The weights here are rounded to bytes, and those in training were not. Twelve layers add that up.
    let mut differences = Vec::new();
    for (row, line) in reference.iter().zip(logged_lines(&site)) {
        for (theirs, ours) in numbers(&row["scores"])
            .iter()
            .zip(numbers(&line["encoder"]["scores"]))
        {
            assert!((theirs - ours).abs() < 1.0, "{row} {}", line["encoder"]);
            differences.push((theirs - ours).abs());
        }
    }
    assert_eq!(differences.len(), reference.len() * 5);
    let mean = differences.iter().sum::<f64>() / differences.len() as f64;
    assert!(mean < 0.06, "{mean}");
}

#[test]
fn an_install_needs_no_setting_and_takes_effect_live() {
    let Some(base) = base_model() else { return };
    let site = Site::ahead_of_shipped().env("INTENTGATE_MODEL__TIMEOUT_MS", "60000");
    let server = site.serve(&[]);
    let guess = || {
        let body = json!({"query": QUESTION}).to_string();
        server.send_admin(&post("/explain", &[], body)).json()["guess"].clone()
    };
    assert_eq!(guess()["model"], "builtIn");

    assert_eq!(server.status()["alerts"], json!([]));

    let ran = site.run(&["model", "install", "--from", base.to_str().unwrap()]);
    assert_has(
        &ran.stdout,
        &["data/intentgate/model", "uses it from now on"],
    );
    wait_until("the encoder answers", || guess()["model"] == "encoder");
    let heaviest = &guess()["features"][0];
    assert!(QUESTION.contains(heaviest["text"].as_str().unwrap()));
    assert_ne!(heaviest["weight"], 0.0);
    assert_eq!(server.ask(QUESTION), "AnalysisBreak");
    assert_eq!(answers(&server, "ok"), 1);
    assert_has(
        &site.run(&["explain", QUESTION]).stdout,
        &["model     the encoder"],
    );

    // Where the built-in model is sure, it answers alone.
    assert_eq!(server.ask("今年销售额是多少"), "DataQuery");
    assert_eq!(server.metric("encoder_answers_total"), 1);

    site.write(
        "conf/intentgate.toml",
        site.read("conf/intentgate.toml") + "model.enabled = false",
    );
    wait_until("it is off", || server.status()["encoder"].is_null());
}

#[test]
fn a_missing_folder_leaves_the_built_in_model_to_answer_and_that_is_counted() {
    let site = site_with(Path::new("nowhere"), "");
    assert_eq!(site.json(&["check"])["diagnostics"][0]["code"], "IG502");
    assert_eq!(
        site.json(&["explain", QUESTION])["guess"]["encoderFault"],
        "unavailable"
    );
    let server = site.serve(&[]);
    assert_eq!(server.ask(QUESTION), "AnalysisBreak");
    assert_eq!(answers(&server, "unavailable"), 1);
    assert_has(
        &server.alert("encoder").unwrap(),
        &["nowhere", "model.json"],
    );
}

#[test]
fn a_folder_of_format_1_reads_chinese_and_leaves_english_to_the_built_in_model() {
    let Some(folder) = model_folder() else { return };
    let site = site_with(Path::new("../model"), "");
    copy_as_format_1(folder, &site);
    let english = "fees for a second locker";
    let model_used =
        |site: &Site, question| site.json(&["explain", question])["guess"]["model"].clone();
    assert_eq!(
        [QUESTION, english].map(|question| model_used(&site, question)),
        ["encoder", "builtIn"]
    );
    assert_eq!(model_used(&site_with(folder, ""), english), "encoder");
}

#[test]
fn a_damaged_folder_is_named_and_is_used_as_soon_as_it_is_mended() {
    let Some(folder) = model_folder() else { return };
    let site = site_with(Path::new("../model"), "");
    copy_as_format_1(folder, &site);
    let mut weights = fs::read(folder.join("weights.data")).unwrap();
    weights[30_000_000] ^= 1;
    site.write("model/weights.data", weights);
    let server = site.serve(&[]);
    wait_until("the damage is named", || {
        server
            .alert("encoder")
            .is_some_and(|text| text.contains("weights.data is damaged"))
    });
    server.ask(QUESTION);
    assert_eq!(answers(&server, "unavailable"), 1);

    fs::copy(folder.join("weights.data"), site.path("model/weights.data")).unwrap();
    wait_until("it is used", || server.status()["encoder"]["ready"] == true);
    wait_until("the alert clears", || server.alert("encoder").is_none());
}

#[test]
fn when_it_is_late_or_overloaded_every_question_is_still_answered_and_replays_exactly() {
    let Some(folder) = model_folder() else { return };
    // All numbers are alike to the built-in model, but not to the encoder's cache.
    let numbered = |n: usize| QUESTION.replace('2', &n.to_string());
    for (settings, outcome) in [
        ("model.timeout_ms = 1", "timeout"),
        ("model.timeout_ms = 60000\nmodel.max_queued = 0", "busy"),
    ] {
        let site = site_with(folder, &format!("{settings}\nlog.decisions = '../log'"));
        let mut server = serve_when_ready(&site);
        let mut asked = 0;
        wait_until(outcome, || {
            let mut connections: Vec<_> = (0..8).map(|_| server.connect()).collect();
            for connection in &mut connections {
                asked += 1;
                connection.write(post(
                    "/preprocess",
                    &[],
                    chat(&numbered(asked), "DataQuery").to_string(),
                ));
            }
            for connection in &mut connections {
                assert_eq!(connection.read().json()["data"], "AnalysisBreak");
            }
            answers(&server, outcome) > 0
        });
        assert_eq!(server.metric("encoder_answers_total"), asked as u64);
        wait_until("an alert says so", || {
            server.alert("encoder_overloaded").is_some()
        });
        server.stop();
        assert!(
            logged_lines(&site)
                .iter()
                .any(|line| line["encoder"]["missing"] == outcome)
        );
        assert_eq!(site.json(&["replay", "log"])["changed"], 0);
    }
}

#[test]
fn replay_uses_the_recorded_verdict_and_needs_no_model_folder() {
    let Some(folder) = model_folder() else { return };
    let site = site_with(folder, "model.timeout_ms = 60000\nlog.decisions = '../log'");
    let mut server = serve_when_ready(&site);
    server.ask(QUESTION);
    server.stop();
    let mut line = logged_lines(&site).remove(0);
    line["encoder"]["scores"] = json!([0, 0, 20, 0, 0]);
    let elsewhere = Site::empty();
    elsewhere.write("log.jsonl", line.to_string());
    assert_eq!(
        elsewhere.json(&["replay", "log.jsonl"])["changes"][0]["to"],
        "Knowledge"
    );
}

#[test]
fn marks_that_agree_teach_a_convention_and_absurd_ones_move_little() {
    let Some(folder) = model_folder() else { return };
    let site = site_with(folder, "");
    let similar = "华西片区的门店健康分是多少";
    assert_eq!(site.decide(similar), "DataQuery");
    site.write(
        "rules/examples/site.csv",
        crate::model::learning::HEALTH_SCORE_EXAMPLES,
    );
    assert_eq!(site.decide(similar), "AnalysisBreak");
    assert_eq!(site.decide("华西片区上个月卖了多少钱"), "DataQuery");

    let moved = crate::model::learning::share_moved_by_absurd_marks(
        &site_with(folder, ""),
        "AnalysisBreak",
        15,
    );
    assert!(moved < 0.015, "{moved}");
}

#[test]
fn a_turn_that_asks_for_another_mode_is_no_follow_up() {
    let Some(folder) = model_folder() else { return };
    let site = site_with(folder, "");
    site.write(
        "t.csv",
        "query,expected,previous\n为什么,问思路,问数据\n原因呢,问思路,问数据\n只要数字,问数据,问思路\n那上海呢,问思路,问思路",
    );
    assert_eq!(site.json(&["eval", "t.csv"])["misses"], json!([]));
}

#[test]
fn one_wrong_label_leaves_other_questions_of_its_type_alone() {
    let Some(folder) = model_folder() else { return };
    let site = site_with(folder, "");
    site.write(
        "rules/examples/site.csv",
        "问题,类型\n本月销售额是多少,问思路",
    );
    for other in ["本周销量是多少", "本月订单数是多少", "各门店的库存金额"] {
        assert_eq!(site.decide(other), "DataQuery", "{other}");
    }
}

#[test]
fn a_download_from_a_mirror_resumes_where_it_broke_off() {
    let (Some(base), Some(folder)) = (base_model(), model_folder()) else {
        return;
    };
    let has_broken_off = AtomicBool::new(false);
    let hub = Backend::answering(move |request, connection| {
        let name = request.path().rsplit('/').next().unwrap();
        let is_english = !request.path().contains("chinese");
        let whole = fs::read(
            base.join(if is_english { "english" } else { "" })
                .join(name),
        )
        .unwrap();
        let range = request
            .header("range")
            .map(|range| range[6..range.len() - 1].parse().unwrap());
        let rest = &whole[range.unwrap_or(0)..];
        let status = if range.is_some() { 206 } else { 200 };
        connection.write(format!(
            "HTTP/1.1 {status} X\r\nContent-Length: {}\r\n\r\n",
            rest.len()
        ));
        let breaks_off =
            is_english && name == "model.safetensors" && !has_broken_off.swap(true, SeqCst);
        connection.write(if breaks_off { &rest[..1_000_000] } else { rest });
        !breaks_off
    });
    let site = Site::empty().env("HF_ENDPOINT", &hub.url());
    let ran = site.run(&["model", "install", "model"]);
    assert_eq!(ran.code, Some(0), "{}", ran.stderr);
    assert_eq!(hub.last().header("range"), Some("bytes=1000000-"));
    assert_has(
        &ran.stderr,
        &["fetching google-bert/bert-base-chinese/model.safetensors"],
    );
    assert!(!site.path("model/.download").exists());
    assert_eq!(
        site.list("model/english"),
        FILES.map(|name| site.path("model/english").join(name))
    );
    assert_eq!(
        site.read("model/model.json"),
        fs::read_to_string(folder.join("model.json")).unwrap()
    );
}

#[test]
fn a_wrong_or_missing_base_model_is_refused_and_writes_no_folder() {
    let hub = Backend::answering(|_, connection| {
        connection.respond(200, "a proxy's sign-in page");
        true
    });
    let site = Site::empty().env("HF_ENDPOINT", &hub.url());
    assert_has(
        &site.failure(&["model", "install", "model"]),
        &["tokenizer.json", "SHA-256", "--from"],
    );
    assert!(site.list("model/.download").is_empty());
    let from = ["model", "install", "other", "--from", "base"];
    assert_has(
        &site.failure(&from),
        &["base/tokenizer.json", "No such file"],
    );
    site.write("base/tokenizer.json", "{}");
    assert_has(&site.failure(&from), &["base/tokenizer.json is damaged"]);
    assert!(!site.path("other").exists() && !site.path("model/model.json").exists());
}

#[test]
fn a_download_waits_for_a_busy_hub_and_says_who_it_is() {
    let replies = parking_lot::Mutex::new(vec![
        "404 Not Found",
        "503 Busy",
        "429 Slow\r\nRetry-After: 0",
    ]);
    let hub = Backend::answering(move |_, connection| {
        let reply = replies.lock().pop().unwrap();
        connection.write(format!("HTTP/1.1 {reply}\r\nContent-Length: 0\r\n\r\n"));
        true
    });
    let site = Site::empty()
        .env("HF_ENDPOINT", &hub.url())
        .env("HF_TOKEN", "hf_secret");
    let said = site.failure(&["model", "install", "model"]);
    assert_has(
        &said,
        &["429 Too Many Requests; trying again in 0 s", "503", "404"],
    );
    assert!(!said.contains("hf_secret"));
    assert_eq!(hub.last().header("authorization"), Some("Bearer hf_secret"));
    assert_has(hub.last().header("user-agent").unwrap(), &["intentgate/"]);
}

//! Fails if accuracy on the development set falls. Raise a floor when a change earns it.
//!
//! Each question comes as a whole request, with the tokens of a large schema.

use serde_json::Value;

use crate::harness::*;

/// Each table, the figure in `eval`'s report, and its floors without and with the encoder.
const FLOORS: [(&str, &str, f64, f64); 12] = [
    ("near", "/macroF1", 0.965, 0.989),
    ("near", "/types/DataQuery/recall", 0.977, 0.993),
    ("wide", "/macroF1", 0.974, 0.982),
    ("styles", "/macroF1", 0.965, 0.981),
    ("short", "/macroF1", 0.952, 0.976),
    ("fields", "/accuracy", 0.985, 0.985),
    ("english", "/macroF1", 0.973, 0.977),
    ("english-hard", "/macroF1", 0.952, 0.982),
    ("conversations", "/accuracy", 0.975, 0.985),
    ("turns", "/accuracy", 0.98, 0.985),
    ("small-talk", "/accuracy", 0.925, 0.96),
    ("chat", "/accuracy", 0.94, 0.94),
];
/// On `near`, with 问思路 and then 问知识 picked: the shares of right picks that stand, and of wrong ones
/// that are mended. Each is without and with the encoder.
const STANDING_FLOORS: [f64; 2] = [0.997, 0.995];
const MENDED_FLOORS: [f64; 2] = [0.805, 0.875];

fn eval(site: &Site, table: &str, incoming: &str) -> Value {
    site.write("t.jsonl", json_lines(&development_rows(table)));
    site.json(&["eval", "t.jsonl", "--incoming", incoming])
}

fn assert_floors(site: &Site, has_encoder: bool) {
    let mut shortfalls = Vec::new();
    let mut require = |name: String, measured: f64, floor: f64| {
        println!("{name}: {measured:.3}");
        if measured < floor {
            shortfalls.push(format!("{name} is {measured}, under {floor}"));
        }
    };
    for same_table in FLOORS.chunk_by(|a, b| a.0 == b.0) {
        let report = eval(site, same_table[0].0, "DataQuery");
        for (table, figure, built_in, with_encoder) in same_table {
            let floor = if has_encoder { with_encoder } else { built_in };
            let measured = report.pointer(figure).unwrap().as_f64().unwrap();
            require(format!("{table}{figure}"), measured, *floor);
        }
    }

    let reports = ["AnalysisBreak", "Knowledge"].map(|pick| eval(site, "near", pick));
    let picks = |key: &str| -> f64 {
        reports
            .iter()
            .map(|report| report["picks"][key].as_f64().unwrap())
            .sum()
    };
    let model = usize::from(has_encoder);
    require(
        "right picks that stand".into(),
        1.0 - picks("overruled") / picks("right"),
        STANDING_FLOORS[model],
    );
    require(
        "wrong picks mended".into(),
        picks("mended") / picks("wrong"),
        MENDED_FLOORS[model],
    );
    assert!(shortfalls.is_empty(), "{shortfalls:#?}");
}

#[test]
fn the_built_in_model_keeps_its_accuracy() {
    assert_floors(&Site::empty(), false);
}

#[test]
fn the_encoder_keeps_its_accuracy() {
    if let Some(folder) = crate::engine::encoder::model_folder() {
        let site = Site::empty().env("INTENTGATE_MODEL__DIR", folder.to_str().unwrap());
        assert_floors(&site, true);
    }
}

#[test]
fn tokens_cost_no_accuracy() {
    let site = Site::empty();
    let (mut bare, mut with_tokens) = (0, 0);
    for table in ["near", "wide", "styles", "short"] {
        let path = in_repository(&format!("tests/development/{table}.csv"));
        bare += site.json(&["eval", &path])["correct"].as_u64().unwrap();
        with_tokens += eval(&site, table, "DataQuery")["correct"].as_u64().unwrap();
    }
    assert!(with_tokens >= bare, "{with_tokens} against {bare}");
}

//! Fails if accuracy on the development set falls. Raise a floor when a change earns it.

use crate::harness::*;

/// Each table, the figure in `eval`'s report, and its floors without and with the encoder.
const FLOORS: [(&str, &str, f64, f64); 6] = [
    ("near", "/macroF1", 0.977, 0.987),
    ("near", "/types/DataQuery/recall", 0.98, 0.99),
    ("wide", "/macroF1", 0.955, 0.973),
    ("english", "/macroF1", 0.938, 0.94),
    ("conversations", "/accuracy", 0.955, 0.96),
    ("small-talk", "/accuracy", 0.91, 0.965),
];

fn assert_floors(site: &Site, has_encoder: bool) {
    for same_table in FLOORS.chunk_by(|a, b| a.0 == b.0) {
        let path = in_repository(&format!("tests/development/{}.csv", same_table[0].0));
        let report = site.json(&["eval", &path]);
        for (table, figure, built_in, with_encoder) in same_table {
            let floor = if has_encoder { with_encoder } else { built_in };
            let measured = report.pointer(figure).unwrap().as_f64().unwrap();
            assert!(
                measured >= *floor,
                "{table}{figure} is {measured}, under {floor}"
            );
        }
    }
}

#[test]
fn the_built_in_model_keeps_its_accuracy() {
    assert_floors(&Site::empty(), false);
}

#[test]
fn the_encoder_keeps_its_accuracy() {
    if let Some(folder) = crate::encoder::model_folder() {
        let site = Site::empty().env("INTENTGATE_MODEL__DIR", folder.to_str().unwrap());
        assert_floors(&site, true);
    }
}

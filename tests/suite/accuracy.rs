//! Fails if accuracy on the development set falls. Raise a floor when a change earns it.

use crate::harness::*;

/// Each table, the figure in `eval`'s report, and its floors without and with the encoder.
const FLOORS: [(&str, &str, f64, f64); 7] = [
    ("near", "/macroF1", 0.964, 0.985),
    ("near", "/types/DataQuery/recall", 0.964, 0.987),
    ("wide", "/macroF1", 0.959, 0.978),
    ("short", "/macroF1", 0.933, 0.966),
    ("english", "/macroF1", 0.94, 0.936),
    ("conversations", "/accuracy", 0.95, 0.96),
    ("small-talk", "/accuracy", 0.925, 0.96),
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

//! `cargo bench --features internals`: the steps of a decision, and loading.

use std::hint::black_box;

use criterion::{Criterion, criterion_group, criterion_main};
use intentgate::internals::{Rules, parse, splice};

const BODY: &[u8] = include_bytes!("../tests/fixtures/request.json");

fn steps(criterion: &mut Criterion) {
    let shipped = Rules::load(Vec::new());
    assert_eq!(shipped.decide(BODY), Some("DataQuery"));
    assert!(splice(BODY).is_some());

    criterion.bench_function("parse", |bench| bench.iter(|| parse(black_box(BODY))));
    criterion.bench_function("parse and splice", |bench| {
        bench.iter(|| splice(black_box(BODY)))
    });
    criterion.bench_function("parse and decide", |bench| {
        bench.iter(|| shipped.decide(black_box(BODY)))
    });
}

fn loading(criterion: &mut Criterion) {
    criterion
        .benchmark_group("load")
        .sample_size(10)
        .bench_function("shipped", |bench| bench.iter(|| Rules::load(Vec::new())));
}

criterion_group!(benches, steps, loading);
criterion_main!(benches);

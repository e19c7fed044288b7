//! Recognises the examples that earlier releases copied into a site's rules directory. They are skipped, since the
//! built-in model is already trained on them.

use xxhash_rust::xxh3::xxh3_64;

use crate::question::Label;

/// Sorted big-endian XXH3 hashes: of each such row's question, a tab and its label, and of each such
/// file's name without its ending. No later release copies examples, so this never changes.
const HASHES: &[u8] = include_bytes!("../../../models/released-examples.bin");

/// A copy that was renamed, or pasted into another table, has at least this many of the rows.
const MIN_ROWS_OF_A_COPY: usize = 100;

pub fn has_row(question: &str, label: Label) -> bool {
    has(&format!("{}\t{}", question.trim(), label.name()))
}

/// Whether a table began as a copy of released examples, given that `released` of its `rows` match one. In any other
/// table, a matching row is the site's own and is kept.
pub fn is_copy(file_name: &str, released: usize, rows: usize) -> bool {
    let stem = std::path::Path::new(file_name).file_stem();
    stem.is_some_and(|stem| has(&stem.to_string_lossy()))
        || (released >= MIN_ROWS_OF_A_COPY && 2 * released > rows)
}

fn has(text: &str) -> bool {
    let (hashes, _) = HASHES.as_chunks();
    hashes
        .binary_search(&xxh3_64(text.as_bytes()).to_be_bytes())
        .is_ok()
}

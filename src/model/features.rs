//! Extracts the small models' features from a folded question: unigrams, bigrams and skip-bigrams of units.
//! `training/features.py` must do the same.
//!
//! A unit is a Chinese character, a word of Latin letters, a number or a punctuation mark.

use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64;

use crate::text::trim_end_punctuation;

/// Of a longer question, the models read this much at each end.
const END_BYTES: usize = 1024;
/// A crude stemmer: this prefix of an English word represents all its forms.
const STEM_BYTES: usize = 5;

/// Sentinel units, above the range of Unicode.
const NUMBER: u64 = 0x11_0000;
const START: u64 = 0x11_0001;
const END: u64 = 0x11_0002;

/// The keys of the features that end at one unit.
pub type Position = [Option<u64>; 4];

/// The keys of the text's features, sorted and distinct.
pub fn keys(folded: &str) -> Vec<u64> {
    let mut keys: Vec<_> = positions(folded).into_iter().flatten().flatten().collect();
    keys.sort_unstable();
    keys.dedup();
    keys
}

/// One [`Position`] for each unit, and one for the end of the text.
pub fn positions(folded: &str) -> Vec<Position> {
    let text = trim_end_punctuation(folded);
    let mut positions = Vec::with_capacity(text.len().min(END_BYTES) / 2 + 1);
    let mut previous = START;
    let mut before_that = None;
    for range in units(text) {
        let bytes = &text.as_bytes()[range.clone()];
        let is_word = bytes[0].is_ascii_lowercase();
        let unit = if is_word {
            xxh3_64(bytes)
        } else if bytes[0].is_ascii_digit() {
            NUMBER
        } else {
            text[range].chars().next().map_or(0, u64::from)
        };
        let stem = bytes.get(..STEM_BYTES).filter(|_| is_word);
        positions.push([
            Some(unit),
            Some(pair(previous, unit)),
            before_that.map(|far| !pair(far, unit)),
            stem.map(|stem| !xxh3_64(stem)),
        ]);
        before_that = Some(previous);
        previous = unit;
    }
    positions.push([None, Some(pair(previous, END)), None, None]);
    positions
}

/// The byte range of each unit that the models read.
pub fn units(text: &str) -> impl Iterator<Item = Range<usize>> {
    let head_end = text.floor_char_boundary(END_BYTES);
    let tail_start = text.ceil_char_boundary(text.len().saturating_sub(END_BYTES));
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let first = text[at..].chars().next()?;
            let run = |fits: fn(&u8) -> bool| text[at..].bytes().take_while(fits).count();
            let length = match first {
                'a'..='z' | 'A'..='Z' => run(u8::is_ascii_alphabetic),
                '0'..='9' => run(u8::is_ascii_digit),
                _ => first.len_utf8(),
            };
            let unit = at..at + length;
            at = unit.end;
            if at >= head_end {
                at = at.max(tail_start);
            }
            if !first.is_whitespace() {
                return Some(unit);
            }
        }
    })
}

fn pair(first: u64, second: u64) -> u64 {
    let mixed = first.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    mixed.rotate_left(31) ^ second
}

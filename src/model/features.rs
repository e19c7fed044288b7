//! Cuts a folded question into what the model weighs: units, and pairs of units that are
//! neighbours or have one between them.
//!
//! A unit is a Chinese character, a word of Latin letters, a number or a punctuation mark.

use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64;

/// Of a longer question, the model reads this much at each end.
const END_BYTES: usize = 1024;
/// The start of an English word stands for all its forms.
const STEM_BYTES: usize = 5;

/// No character has these values.
const NUMBER: u64 = 0x11_0000;
const START: u64 = 0x11_0001;
const END: u64 = 0x11_0002;

pub fn less_end_punctuation(folded: &str) -> &str {
    folded.trim_end_matches(|c: char| c.is_whitespace() || "?!.,;:~。、".contains(c))
}

/// The key of each feature, once.
pub fn keys(folded: &str) -> Vec<u64> {
    let mut keys = Vec::with_capacity(folded.len().min(256) + 8);
    each(folded, |key, _| keys.push(key));
    keys.sort_unstable();
    keys.dedup();
    keys
}

/// Calls `emit` with each feature's key, and the part of `folded` that it covers.
pub fn each(folded: &str, mut emit: impl FnMut(u64, Range<usize>)) {
    let text = less_end_punctuation(folded);
    let head_end = text.floor_char_boundary(END_BYTES);
    let tail_start = text
        .ceil_char_boundary(text.len().saturating_sub(END_BYTES))
        .max(head_end);
    let (mut previous, mut before_that) = ((START, 0), None);
    let mut at = 0;
    while let Some(first) = text[at..].chars().next() {
        let run = |fits: fn(&u8) -> bool| text[at..].bytes().take_while(fits).count();
        let (unit, length) = match first {
            'a'..='z' => {
                let length = run(u8::is_ascii_lowercase);
                (xxh3_64(&text.as_bytes()[at..at + length]), length)
            }
            '0'..='9' => (NUMBER, run(u8::is_ascii_digit)),
            _ => (u64::from(first), first.len_utf8()),
        };
        if !first.is_whitespace() {
            emit(unit, at..at + length);
            emit(pair(previous.0, unit), previous.1..at + length);
            if let Some((far, start)) = before_that.replace(previous) {
                emit(!pair(far, unit), start..at + length);
            }
            previous = (unit, at);
        }
        if first.is_ascii_lowercase() && length >= STEM_BYTES {
            emit(
                !xxh3_64(&text.as_bytes()[at..at + STEM_BYTES]),
                at..at + length,
            );
        }
        at += length;
        if at >= head_end {
            at = at.max(tail_start);
        }
    }
    emit(pair(previous.0, END), previous.1..text.len());
}

fn pair(first: u64, second: u64) -> u64 {
    first
        .wrapping_add(1)
        .wrapping_mul(0x9e37_79b9_7f4a_7c15)
        .rotate_left(31)
        ^ second
}

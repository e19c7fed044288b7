//! Folding: letter case, full-width forms and Traditional Chinese.
//!
//! Each character folds alone, so a keyword folds the same by itself as in a sentence.

use std::ops::Range;

// `build.rs` writes `FOLDED_FORMS`, which has the characters that change in order, and `CHANGES`,
// which has one bit for each character so that most need no search.
include!(concat!(env!("OUT_DIR"), "/fold_table.rs"));

pub fn fold(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    for c in text.chars() {
        match folded_form(c) {
            Some(form) => folded.push_str(form),
            None => folded.push(c.to_ascii_lowercase()),
        }
    }
    folded
}

/// The bytes of `text` that became this range of its folded form.
pub fn unfold(text: &str, range: Range<usize>) -> Range<usize> {
    let mut folded_length = 0;
    let mut start = 0;
    for (at, c) in text.char_indices() {
        if folded_length <= range.start {
            start = at;
        }
        if folded_length >= range.end {
            return start..at;
        }
        folded_length += folded_form(c).map_or(c.len_utf8(), str::len);
    }
    if range.is_empty() {
        start = text.len();
    }
    start..text.len()
}

/// Nothing for ASCII, and for a character that folds to itself.
#[inline]
fn folded_form(c: char) -> Option<&'static str> {
    let bits = CHANGES.get(c as usize / 64)?;
    if bits & (1 << (c as usize % 64)) == 0 {
        return None;
    }
    let found = FOLDED_FORMS.binary_search_by_key(&c, |(from, _)| *from);
    Some(FOLDED_FORMS[found.ok()?].1)
}

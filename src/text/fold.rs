//! Folding normalises text for matching. It removes differences of letter case, full-width forms, Traditional Chinese,
//! invisible characters, runs of spaces, and composed or decomposed accents.
//!
//! It doesn't depend on word boundaries, so a keyword folds the same alone as in a sentence.

use std::ops::Range;

use unicode_normalization::char::compose;

// `build.rs` generates `FOLDED_FORMS`, the sorted characters that change, and `CHANGES`, a bitmap of them that saves
// most characters the binary search.
include!(concat!(env!("OUT_DIR"), "/fold_table.rs"));

/// Latin accents, and the marks that voice a kana.
const COMBINING_MARKS: [Range<char>; 2] = ['\u{300}'..'\u{370}', '\u{3099}'..'\u{309b}'];

pub fn fold(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    // Most characters fold to themselves, and each run of those is copied whole.
    let mut copied = 0;
    for (at, c) in text.char_indices() {
        if may_change(c) {
            folded.push_str(&text[copied..at]);
            push_folded(&mut folded, c);
            copied = at + c.len_utf8();
        }
    }
    folded.push_str(&text[copied..]);
    folded
}

#[inline]
fn may_change(c: char) -> bool {
    c == ' ' || c.is_ascii_uppercase() || has_folded_form(c) || is_combining(c)
}

#[inline]
fn is_combining(c: char) -> bool {
    COMBINING_MARKS.iter().any(|marks| marks.contains(&c))
}

#[inline]
fn has_folded_form(c: char) -> bool {
    CHANGES
        .get(c as usize / 64)
        .is_some_and(|bits| bits & (1 << (c as usize % 64)) != 0)
}

/// The bytes of `text` that became this range of its folded form.
pub fn unfold(text: &str, range: Range<usize>) -> Range<usize> {
    let mut folded = String::new();
    let mut start = text.len();
    for (at, c) in text.char_indices() {
        let length_before = folded.len();
        push_folded(&mut folded, c);
        if folded.len() > range.start {
            start = start.min(at);
        }
        if length_before >= range.end && folded.len() > length_before {
            return start.min(at)..at;
        }
    }
    start..text.len()
}

/// Trims the final punctuation, which says nothing of a question's type.
pub fn trim_end_punctuation(folded: &str) -> &str {
    folded.trim_end_matches(|c: char| c.is_whitespace() || "?!.,;:~。、".contains(c))
}

#[inline]
fn push_folded(folded: &mut String, c: char) {
    let Some(form) = folded_form(c) else {
        return push_joined(folded, c.to_ascii_lowercase());
    };
    for c in form.chars() {
        push_joined(folded, c);
    }
}

/// Appends a character, collapsing repeated spaces and composing an accent with its letter.
#[inline]
fn push_joined(folded: &mut String, c: char) {
    if c == ' ' && folded.ends_with(' ') {
        return;
    }
    if is_combining(c)
        && let Some(letter) = folded.chars().next_back()
        && let Some(accented) = compose(letter, c)
    {
        folded.pop();
        folded.push(accented);
        return;
    }
    folded.push(c);
}

/// Returns `None` for ASCII, and for a character that folds to itself.
#[inline]
fn folded_form(c: char) -> Option<&'static str> {
    if !has_folded_form(c) {
        return None;
    }
    let found = FOLDED_FORMS.binary_search_by_key(&c, |(from, _)| *from);
    Some(FOLDED_FORMS[found.ok()?].1)
}

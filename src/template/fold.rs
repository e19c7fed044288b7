//! Folding: letter case, full-width forms and Traditional Chinese.
//!
//! Each character folds alone, so a keyword folds the same by itself as in a sentence.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use ferrous_opencc::OpenCC;
use ferrous_opencc::config::BuiltinConfig;
use icu_normalizer::ComposingNormalizerBorrowed;

const PAGE_SIZE: usize = 128;
const PAGE_COUNT: usize = (char::MAX as usize + 1) / PAGE_SIZE;

/// What a run of characters folds to. The few that become several characters are set apart, so
/// that the common lookup stays small.
struct Page {
    single: [Option<char>; PAGE_SIZE],
    several: Vec<(char, String)>,
}

/// Filled on first use: a site's questions touch a small part of Unicode.
static PAGES: [OnceLock<Box<Page>>; PAGE_COUNT] = [const { OnceLock::new() }; PAGE_COUNT];

pub fn fold(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    text.chars().for_each(|c| push_folded(c, &mut folded));
    folded
}

/// The part of `text` that became this range of its folded form.
pub fn unfold(text: &str, range: Range<usize>) -> &str {
    let mut folded = String::new();
    let mut start = 0;
    for (at, c) in text.char_indices() {
        if folded.len() <= range.start {
            start = at;
        }
        if folded.len() >= range.end {
            return &text[start..at];
        }
        push_folded(c, &mut folded);
    }
    if range.is_empty() { "" } else { &text[start..] }
}

#[inline]
fn push_folded(c: char, out: &mut String) {
    if c.is_ascii() {
        return out.push(c.to_ascii_lowercase());
    }
    let number = c as usize / PAGE_SIZE;
    let page = PAGES[number].get_or_init(|| page(number));
    match page.single[c as usize % PAGE_SIZE] {
        Some(folded) => out.push(folded),
        None => out.extend(
            page.several
                .iter()
                .find(|(from, _)| *from == c)
                .map(|(_, to)| to.as_str()),
        ),
    }
}

fn page(number: usize) -> Box<Page> {
    let mut page = Page {
        single: [None; PAGE_SIZE],
        several: Vec::new(),
    };
    let first = number * PAGE_SIZE;
    for c in (first..first + PAGE_SIZE).filter_map(|code| char::from_u32(code as u32)) {
        let folded = settle(c);
        match folded.parse() {
            Ok(single) => page.single[c as usize % PAGE_SIZE] = Some(single),
            Err(_) => page.several.push((c, folded)),
        }
    }
    Box::new(page)
}

/// Folds until nothing changes, since one step's result can be another's input (`℃` is `°C`).
fn settle(c: char) -> String {
    const MAX_ROUNDS: usize = 8;
    let nfkc = ComposingNormalizerBorrowed::new_nfkc();
    let mut text = c.to_string();
    for _ in 0..MAX_ROUNDS {
        let step = |c: char| simplify(&nfkc.normalize(c.encode_utf8(&mut [0; 4])).to_lowercase());
        let next: String = text.chars().map(step).collect();
        if next == text {
            break;
        }
        text = next;
    }
    text
}

fn simplify(text: &str) -> String {
    static CONVERTER: LazyLock<OpenCC> = LazyLock::new(|| {
        OpenCC::from_config(BuiltinConfig::T2s).expect("the dictionary is built into the binary")
    });
    CONVERTER.convert(text)
}

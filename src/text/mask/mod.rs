//! Redacts personal data in a text with `***`.
//!
//! The mask is the same whatever it hides, so a mark on one customer's question applies to the next one's.

mod numbers;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use regex_automata::meta::Regex;
use serde::{Deserialize, Serialize};

pub const MASK: &str = "***";
/// Masking repeats to a fixed point, since masking one value can change how its neighbour is read. It must be
/// idempotent, since a mark's question is masked again.
const MAX_PASSES: usize = 4;
const MAX_PATTERN_BYTES: usize = 1 << 20;

static EMAIL_ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    // Chinese has no word boundaries, so common function words are excluded: 邮箱是@example.com的客户 has no name.
    let name = r"[A-Za-zÀ-ÖØ-öø-ž0-9._%+-]+ ?|[一-鿿--是为的用含带以有按和或给查]{2,3}";
    let domain = r"(?:[A-Za-z0-9-]+|[一-鿿]{2,6})(?:\.[A-Za-z0-9-]+)*(?:\.[A-Za-z]{2,}|。(?:com|cn|net|org)(?:[.。]cn)?)";
    Regex::new(&format!("(?:{name})@ ?{domain}")).expect("the pattern is a constant")
});

/// The section `[masking]` of the settings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Masker {
    /// Phone, identity and card numbers, and e-mail addresses.
    built_in: bool,
    patterns: Vec<Pattern>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
struct Pattern {
    source: String,
    regex: Regex,
}

/// A text with ASCII in place of full-width forms, dashes and odd spaces, and without invisible characters.
struct Narrowed {
    text: String,
    /// For each byte of `text`, where its character starts in the original.
    offsets: Vec<u32>,
}

impl Default for Masker {
    fn default() -> Self {
        Self {
            built_in: true,
            patterns: Vec::new(),
        }
    }
}

impl Masker {
    /// Borrowed if there is nothing to mask.
    pub fn mask<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let mut masked = Cow::Borrowed(text);
        for _ in 0..MAX_PASSES {
            match self.mask_once(&masked) {
                Some(changed) if changed != masked => masked = Cow::Owned(changed),
                _ => break,
            }
        }
        masked
    }

    /// Whether masking would change the text.
    pub fn would_mask(&self, text: &str) -> bool {
        self.mask(text) != text
    }

    pub fn mask_in_place<Text: AsRef<str> + From<String>>(&self, text: &mut Text) {
        if let Cow::Owned(masked) = self.mask(text.as_ref()) {
            *text = masked.into();
        }
    }

    fn mask_once(&self, text: &str) -> Option<String> {
        let may_have_number = self.built_in && numbers::may_be_in(text);
        let may_have_address = self.built_in && (text.contains('@') || text.contains('＠'));
        if !may_have_number && !may_have_address && self.patterns.is_empty() {
            return None;
        }
        let narrowed = Narrowed::new(text);
        let mut found = Vec::new();
        if may_have_number {
            found = numbers::find(&narrowed.text);
        }
        let own = self.patterns.iter().map(|pattern| &pattern.regex);
        for regex in own.chain(may_have_address.then(|| &*EMAIL_ADDRESS)) {
            found.extend(regex.find_iter(&narrowed.text).map(|one| one.range()));
        }
        let mut found: Vec<_> = found
            .into_iter()
            .map(|range| narrowed.in_original(range, text))
            .collect();
        // Also search the original text, since a site's pattern may itself have full-width characters.
        for pattern in &self.patterns {
            found.extend(pattern.regex.find_iter(text).map(|one| one.range()));
        }
        found.retain(|range| !range.is_empty());
        (!found.is_empty()).then(|| replace(text, found))
    }
}

/// Ranges that overlap get one mask.
fn replace(text: &str, mut ranges: Vec<Range<usize>>) -> String {
    ranges.sort_by_key(|range| range.start);
    let mut masked = String::with_capacity(text.len());
    let mut copied = 0;
    for range in ranges {
        if range.start >= copied {
            masked.extend([&text[copied..range.start], MASK]);
        }
        copied = copied.max(range.end);
    }
    masked + &text[copied..]
}

impl Narrowed {
    fn new(original: &str) -> Self {
        let mut text = String::with_capacity(original.len());
        let mut offsets = Vec::with_capacity(original.len());
        for (offset, c) in original.char_indices() {
            text.push(match c {
                '！'..='～' => char::from((u32::from(c) - 0xfee0) as u8),
                '\u{2010}'..='\u{2015}' | '\u{2212}' | '\u{fe63}' => '-',
                '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' => continue,
                '\u{2060}'..='\u{2069}' | '\u{feff}' => continue,
                'Ⅹ' | 'ⅹ' => 'X',
                '\n' | '\r' => c,
                _ if c.is_whitespace() => ' ',
                _ => c,
            });
            offsets.resize(text.len(), offset as u32);
        }
        Self { text, offsets }
    }

    fn in_original(&self, range: Range<usize>, original: &str) -> Range<usize> {
        let offset = |at: usize| {
            self.offsets
                .get(at)
                .map_or(original.len(), |at| *at as usize)
        };
        offset(range.start)..offset(range.end)
    }
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(source: String) -> Result<Self, String> {
        let limits = Regex::config().nfa_size_limit(Some(MAX_PATTERN_BYTES));
        let regex = Regex::builder().configure(limits).build(&source);
        let regex = regex.map_err(|error| match error.syntax_error() {
            Some(fault) => fault.to_string(),
            None => format!("{source:?}: {error}"),
        })?;
        if regex.is_match("") || regex.is_match(MASK) {
            return Err(format!(
                "{source:?} matches an empty text or the mask {MASK} itself"
            ));
        }
        Ok(Self { source, regex })
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> Self {
        pattern.source
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.source == other.source
    }
}

#[cfg(test)]
mod tests;

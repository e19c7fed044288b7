//! The question without the names of the user's own data.

use std::ops::Range;

use super::{Token, TokenType};

/// Each search can cross the whole question, so a request gets only so many, and a long one fewer.
const MAX_SEARCHES: usize = 256;
const MAX_SEARCHED_BYTES: usize = 1 << 20;

/// The question with one space in place of each token of the user's own data.
#[derive(Debug)]
pub struct Wording {
    pub text: String,
    /// The bytes of the question that each space stands for, in order and without overlap.
    pub blanks: Vec<Range<usize>>,
}

/// Where a token stands, and its kind.
type Placed = (Range<usize>, TokenType);

impl Wording {
    /// Returns nothing if there is nothing to blank.
    pub fn new(question: &str, tokens: &[Token]) -> Option<Self> {
        let names = merge_overlaps(find_tokens(question, tokens, |_, kind| kind.is_own_data()));
        if names.is_empty() {
            return None;
        }
        let mut text = String::with_capacity(question.len());
        let mut blanks = Vec::with_capacity(names.len());
        let mut copied = 0;
        for (blank, _) in names {
            text.extend([&question[copied..blank.start], " "]);
            copied = blank.end;
            blanks.push(blank);
        }
        text.push_str(&question[copied..]);
        Some(Self { text, blanks })
    }

    /// The byte of the question that a byte of the wording came from.
    pub fn offset_in_question(&self, offset: usize) -> usize {
        let mut in_question = offset;
        for blank in &self.blanks {
            if blank.start >= in_question {
                break;
            }
            in_question += blank.len() - 1;
        }
        in_question
    }
}

/// The question with an everyday name in place of each misleading name of the user's own data, so
/// that it is still a sentence: 各退货原因的单量 becomes 各地区的单量. Nothing if there is no such name.
pub fn with_stand_ins(
    question: &str,
    tokens: &[Token],
    is_misleading: impl Fn(&str) -> bool,
) -> Option<String> {
    let is_wanted = |text: &str, kind: TokenType| kind.is_own_data() && is_misleading(text);
    let names = merge_overlaps(find_tokens(question, tokens, is_wanted));
    if names.is_empty() {
        return None;
    }
    let mut text = String::with_capacity(question.len());
    let mut copied = 0;
    for (name, kind) in names {
        text.extend([&question[copied..name.start], kind.stand_in()]);
        copied = name.end;
    }
    text.push_str(&question[copied..]);
    Some(text)
}

/// A token's position counts only if its text stands there. Otherwise the text is looked for,
/// first after the token before it. A token whose text is nowhere is left out.
pub fn find_tokens(
    question: &str,
    tokens: &[Token],
    is_wanted: impl Fn(&str, TokenType) -> bool,
) -> Vec<Placed> {
    let mut positions = Utf16Positions {
        question,
        byte: 0,
        unit: 0,
    };
    let max_searches = (MAX_SEARCHED_BYTES / question.len().max(1)).clamp(1, MAX_SEARCHES);
    let mut searches = 0;
    let mut found: Vec<Placed> = Vec::new();
    for token in tokens {
        let text = token.text.as_str();
        let Some(kind) = token
            .kind
            .filter(|kind| !text.is_empty() && is_wanted(text, *kind))
        else {
            continue;
        };
        let stated = token
            .start_index
            .and_then(|unit| positions.advance_to(unit));
        let mut start = stated.filter(|start| question[*start..].starts_with(text));
        if start.is_none() && searches < max_searches {
            searches += 1;
            let after = found.last().map_or(0, |(last, _)| last.end);
            start = match question[after..].find(text) {
                Some(at) => Some(after + at),
                None => question.find(text),
            };
        }
        if let Some(start) = start {
            found.push((start..start + text.len(), kind));
        }
    }
    found
}

fn merge_overlaps(mut names: Vec<Placed>) -> Vec<Placed> {
    names.sort_by_key(|(range, _)| range.start);
    let mut merged: Vec<Placed> = Vec::with_capacity(names.len());
    for (range, kind) in names {
        match merged.last_mut() {
            Some((last, _)) if range.start < last.end => last.end = last.end.max(range.end),
            _ => merged.push((range, kind)),
        }
    }
    merged
}

/// Turns rising UTF-16 positions into byte offsets, in one pass.
struct Utf16Positions<'q> {
    question: &'q str,
    byte: usize,
    unit: usize,
}

impl Utf16Positions<'_> {
    fn advance_to(&mut self, unit: usize) -> Option<usize> {
        // No character has more units than bytes. A wild position mustn't use up the pass.
        if unit > self.question.len() {
            return None;
        }
        while self.unit < unit {
            let c = self.question[self.byte..].chars().next()?;
            self.byte += c.len_utf8();
            self.unit += c.len_utf16();
        }
        (self.unit == unit).then_some(self.byte)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn blank(question: &str, tokens: &[Token]) -> String {
        Wording::new(question, tokens).map_or(question.to_owned(), |wording| wording.text)
    }

    fn token(kind: &str, text: &str, start_index: Option<usize>) -> Token {
        Token {
            start_index,
            ..Token::new(TokenType::named(kind).unwrap(), text)
        }
    }

    #[test]
    fn a_right_position_picks_among_repeats_and_counts_utf16_units() {
        assert_eq!(
            blank("😀原因的原因", &[token("DIMENSION", "原因", Some(5))]),
            "😀原因的 "
        );
    }

    #[test]
    fn a_wrong_position_blanks_the_text_and_not_what_stands_there() {
        for position in [None, Some(0), Some(1), Some(9), Some(usize::MAX)] {
            assert_eq!(
                blank("😀为什么利润降", &[token("METRIC", "利润", position)]),
                "😀为什么 降"
            );
        }
        assert_eq!(
            blank("为什么", &[token("METRIC", "利润", Some(0))]),
            "为什么"
        );
    }

    #[test]
    fn only_the_users_own_data_is_blanked_and_overlaps_once() {
        let tokens = [
            token("TABLE_NAME", "退货原因", Some(2)),
            token("DIMENSION", "原因", Some(4)),
            token("SLANG", "行话", Some(0)),
        ];
        assert_eq!(blank("行话退货原因表", &tokens), "行话 表");
    }
}

//! The question without the names of the user's own data.

use std::borrow::Cow;
use std::ops::Range;

use super::{Token, TokenType};

/// Each search can cross the whole question, so a request gets only so many.
const MAX_SEARCHES: usize = 256;

/// Puts one space in place of each token of the user's own data.
///
/// A token's position counts only if its text stands there. Otherwise the text is looked for,
/// first after the token before it; a token whose text is nowhere blanks nothing.
pub fn blank<'q>(question: &'q str, tokens: &[Token<'_>]) -> Cow<'q, str> {
    let mut positions = Utf16Positions {
        question,
        byte: 0,
        unit: 0,
    };
    let mut searches = 0..MAX_SEARCHES;
    let mut blanks: Vec<Range<usize>> = Vec::new();
    for token in tokens {
        if token.text.is_empty() || !token.kind.is_some_and(TokenType::is_own_data) {
            continue;
        }
        let text = token.text.as_ref();
        let stated = token
            .start_index
            .and_then(|unit| positions.advance_to(unit));
        let start = stated
            .filter(|start| question[*start..].starts_with(text))
            .or_else(|| {
                searches.next()?;
                let after = blanks.last().map_or(0, |blank| blank.end);
                question[after..]
                    .find(text)
                    .map(|at| after + at)
                    .or_else(|| question.find(text))
            });
        blanks.extend(start.map(|start| start..start + text.len()));
    }
    if blanks.is_empty() {
        return question.into();
    }
    blanks.sort_by_key(|blank| blank.start);
    let mut wording = String::with_capacity(question.len());
    let mut copied = 0;
    for blank in blanks {
        if blank.start >= copied {
            wording.push_str(&question[copied..blank.start]);
            wording.push(' ');
        }
        copied = copied.max(blank.end);
    }
    (wording + &question[copied..]).into()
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

    fn token<'a>(kind: &str, text: &'a str, start_index: Option<usize>) -> Token<'a> {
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

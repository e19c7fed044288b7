//! Checks comparisons against what their names can hold.

use super::Checker;
use super::call::list_name;
use crate::template::ast::{Literal, Operand, Operator};
use crate::template::program::{Check, Condition};
use crate::template::value::{Comparison, lower};
use crate::template::{Kind, Span, Test, Vocabulary, closest, codes};

/// What `length()` gives.
pub const LENGTH: Kind = Kind::Count(u32::MAX);

impl<V: Vocabulary> Checker<'_, V> {
    pub(super) fn compare(
        &mut self,
        (operand, subject): (Operand, usize),
        operator: Operator,
        literal: &Literal,
        span: Span,
    ) -> Condition {
        let is_null = !literal.quoted && literal.text.eq_ignore_ascii_case("null");
        let mut comparison = Comparison::new(operator, if is_null { "" } else { &literal.text });
        comparison.synonym = self
            .vocabulary
            .synonym(&comparison.literal)
            .map(|other| lower(other).collect());

        let kind = if operand.length {
            LENGTH
        } else {
            self.subjects[subject].kind
        };
        if !self.diagnostics.is_full() && !self.mistakes_name_for_literal(literal) {
            if comparison.is_ordering() {
                self.check_order(operand, kind, &comparison, literal);
            } else {
                self.check_equality(operand, kind, &comparison, literal);
            }
        }
        let check = if operand.length {
            Check::Length(comparison)
        } else {
            Check::Value(comparison)
        };
        Condition::Test(Test {
            site: self.site(span),
            subject,
            check,
        })
    }

    fn check_equality(
        &mut self,
        operand: Operand,
        kind: Kind,
        comparison: &Comparison,
        literal: &Literal,
    ) {
        let text = comparison.literal.as_str();
        let help = match kind {
            Kind::OneOf(words)
                if !text.is_empty()
                    && !words.iter().any(|word| comparison.equals(&(*word).into())) =>
            {
                let synonyms = words
                    .iter()
                    .filter_map(|word| self.vocabulary.synonym(&word.to_lowercase()));
                match closest(text, words.iter().copied().chain(synonyms)) {
                    Some(word) => format!("did you mean `{word}`?"),
                    None => format!("it is one of {}", words.join(", ")),
                }
            }
            Kind::Count(most)
                if !text
                    .parse()
                    .is_ok_and(|n: u32| n <= most && n.to_string() == text) =>
            {
                let range = if kind == LENGTH {
                    String::new()
                } else {
                    format!(" from 0 to {most}")
                };
                format!(
                    "it is a whole number{range}, written without a sign, decimals or leading zeros"
                )
            }
            Kind::Fraction
                if !text.is_empty()
                    && !comparison
                        .number
                        .is_some_and(|n| (0.0..=1.0).contains(&n) && n.to_string() == text) =>
            {
                "it is a number from 0 to 1; compare it with < or >".to_owned()
            }
            _ => return,
        };
        let message = format!(
            "`{}` can never equal `{}`",
            self.source().slice(operand.span),
            literal.text
        );
        self.tolerate(|this| {
            this.error(codes::IMPOSSIBLE_LITERAL, literal.span, message)
                .help(help)
        });
    }

    fn check_order(
        &mut self,
        operand: Operand,
        kind: Kind,
        comparison: &Comparison,
        literal: &Literal,
    ) {
        let (name, value) = (self.source().slice(operand.span), &literal.text);
        let (message, help) = match (kind, comparison.number) {
            (Kind::Count(_) | Kind::Fraction, None) => (
                format!("`{name}` is a number, but `{value}` is text"),
                "write the number in ASCII digits, such as 12 or 0.8".to_owned(),
            ),
            (Kind::Text | Kind::OneOf(_), Some(_)) => (
                format!("`{name}` is text, but `{value}` is a number"),
                format!("to count its characters, write `length({name})`"),
            ),
            _ => return,
        };
        self.tolerate(|this| {
            this.error(codes::NUMBER_AGAINST_TEXT, literal.span, message)
                .help(help)
        });
    }

    /// Reports a bare literal such as `guess.type`, which would be taken letter by letter.
    pub(super) fn mistakes_name_for_literal(&mut self, literal: &Literal) -> bool {
        let text = &literal.text;
        let is_name = !literal.quoted
            && text.contains(['.', '_'])
            && (list_name(text).is_some() || self.vocabulary.name(text).is_ok());
        if is_name {
            let help = match list_name(text) {
                Some(_) => format!("to search with the list, write `contains(NAME, {text})`"),
                None => {
                    format!("write a value here, or \"{text}\" in quotes if you mean those letters")
                }
            };
            let message = format!("`{text}` is a name, but only a literal can stand here");
            self.tolerate(|this| {
                this.error(codes::NAME_AS_LITERAL, literal.span, message)
                    .help(help)
            });
        }
        is_name
    }
}

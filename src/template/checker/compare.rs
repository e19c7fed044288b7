//! Checks comparisons against what their names can hold.

use super::Checker;
use super::call::list_name;
use crate::diagnostics::{Language, Message, codes, messages};
use crate::template::ast::{Literal, Operand, Operator};
use crate::template::odd_keyword::within_false_quotes;
use crate::template::program::{Check, Condition};
use crate::template::value::{Comparison, lower};
use crate::template::{Kind, Test, Vocabulary};
use crate::text::{Span, closest};

/// What `length()` gives.
pub const LENGTH: Kind = Kind::Count(u32::MAX);

/// The left side of a comparison.
#[derive(Clone, Copy)]
pub struct Compared {
    pub operand: Operand,
    pub subject: usize,
}

impl<V: Vocabulary> Checker<'_, V> {
    pub(super) fn compare(
        &mut self,
        left: Compared,
        operator: Operator,
        literal: &Literal,
        span: Span,
    ) -> Condition {
        let Compared { operand, subject } = left;
        let is_null = !literal.quoted && literal.text.eq_ignore_ascii_case("null");
        let mut comparison = Comparison::new(operator, if is_null { "" } else { &literal.text });
        if let Some(synonym) = self.vocabulary.synonym(&comparison.literal) {
            comparison.synonym = Some(lower(synonym).collect());
        }

        let kind = if operand.length {
            LENGTH
        } else {
            self.subjects[subject].kind
        };
        if !self.diagnostics.is_full() && !self.mistakes_name_for_literal(literal) {
            if comparison.is_ordering() {
                self.check_order(operand, kind, &comparison, literal);
            } else if let Some(help) = self.why_never_equal(left, kind, &comparison) {
                let message =
                    messages::never_equal(self.source().slice(operand.span), &literal.text);
                self.tolerate(|this| {
                    this.error(codes::IMPOSSIBLE_LITERAL, literal.span, message)
                        .help(help)
                });
            } else {
                self.warn_of_false_quotes(literal);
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

    /// Help for a literal that a name of this kind can never equal.
    fn why_never_equal(
        &self,
        left: Compared,
        kind: Kind,
        comparison: &Comparison,
    ) -> Option<Message> {
        let text = comparison.literal.as_str();
        let is_null = text.is_empty();
        match kind {
            Kind::OneOf(words) => {
                let is_listed = words.iter().any(|word| comparison.equals(&(*word).into()));
                (!is_null && !is_listed).then(|| self.help_with_word(text, words))
            }
            Kind::Count(most) => {
                let is_count = text
                    .parse()
                    .is_ok_and(|n: u32| n <= most && n.to_string() == text);
                if is_count {
                    None
                } else if kind == LENGTH {
                    Some(messages::it_is_a_whole_number())
                } else {
                    Some(messages::it_is_a_whole_number_up_to(most))
                }
            }
            Kind::Fraction => {
                let is_plain_fraction = |n: f64| (0.0..=1.0).contains(&n) && n.to_string() == text;
                let is_possible = is_null || comparison.number.is_some_and(is_plain_fraction);
                (!is_possible).then(messages::it_is_a_fraction)
            }
            Kind::Text | Kind::Scalar | Kind::List if is_null => None,
            Kind::Text | Kind::Scalar | Kind::List => {
                let name = self.subjects[left.subject].name.as_ref()?;
                self.vocabulary.why_never_equal(name, text)
            }
        }
    }

    fn help_with_word(&self, typed: &str, words: &[&str]) -> Message {
        let mut spellings = words.to_vec();
        for word in words {
            spellings.extend(self.vocabulary.synonym(&word.to_lowercase()));
        }
        match closest(typed, spellings) {
            Some(word) => messages::did_you_mean(word),
            None => messages::it_is_one_of(self.listed(words)),
        }
    }

    /// Lists the words for a message. The Chinese text uses each type's name in FineChatBI's UI.
    fn listed(&self, words: &[&str]) -> Message {
        let mut in_chinese = Vec::new();
        for word in words {
            let synonym: Option<&str> = self.vocabulary.synonym(&word.to_lowercase());
            in_chinese.push(synonym.unwrap_or(*word));
        }
        Message::new(|language| match language {
            Language::English => words.join(", "),
            Language::Chinese => in_chinese.join("、"),
        })
    }

    fn check_order(
        &mut self,
        operand: Operand,
        kind: Kind,
        comparison: &Comparison,
        literal: &Literal,
    ) {
        let name = self.source().slice(operand.span);
        let (message, help) = match (kind, comparison.number) {
            (Kind::Count(_) | Kind::Fraction, None) => (
                messages::number_against_text(name, &literal.text),
                messages::use_ascii_digits(),
            ),
            (Kind::Text | Kind::OneOf(_), Some(_)) => (
                messages::text_against_number(name, &literal.text),
                messages::use_length(name),
            ),
            _ => return,
        };
        self.tolerate(|this| {
            this.error(codes::NUMBER_AGAINST_TEXT, literal.span, message)
                .help(help)
        });
    }

    pub(super) fn warn_of_false_quotes(&mut self, literal: &Literal) {
        if let Some(inside) = within_false_quotes(&literal.text).filter(|_| !literal.quoted) {
            let message = messages::marks_are_text(&literal.text);
            self.warn(
                codes::ODD_LITERAL,
                literal.span,
                message,
                messages::write_instead(format!("\"{inside}\"")),
            );
        }
    }

    /// Reports an unquoted literal such as `guess.type`, which looks like a name but would be compared as text.
    pub(super) fn mistakes_name_for_literal(&mut self, literal: &Literal) -> bool {
        let text = &literal.text;
        if literal.quoted || !text.contains(['.', '_']) {
            return false;
        }
        let help = if list_name(text).is_some() {
            messages::search_with_list(text)
        } else if self.vocabulary.name(text).is_ok() {
            messages::quote_the_name(text)
        } else {
            return false;
        };
        let message = messages::name_as_literal(text);
        self.tolerate(|this| {
            this.error(codes::NAME_AS_LITERAL, literal.span, message)
                .help(help)
        });
        true
    }
}

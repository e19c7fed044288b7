//! Parses what is between a directive's parentheses.

use super::{MAX_NESTING, Parser};
use crate::diagnostics::{Diagnostic, Message, codes, messages};
use crate::template::ast::{Call, Condition, Literal, Operand, Setter};
use crate::template::functions::{Arguments, FunctionSet};
use crate::template::lexer::{Directive, Place};
use crate::template::value::number;
use crate::text::Span;

type Parsed<T> = Result<T, Diagnostic>;

impl Parser<'_> {
    /// Parses `(…)`. On an error, reports it and skips to the next directive.
    pub(super) fn parenthesised<T>(
        &mut self,
        inside: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Option<T> {
        match self.try_parenthesised(inside) {
            Ok(value) => Some(value),
            // The size limit cut parsing short and is already reported, so this syntax error is spurious.
            Err(_) if self.tally.is_over_limit() => None,
            Err(error) => {
                self.diagnostics.push(error);
                self.lexer.recover();
                None
            }
        }
    }

    fn try_parenthesised<T>(&mut self, inside: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.expect("(", messages::use_parentheses)?;
        let value = inside(self)?;
        self.close()?;
        Ok(value)
    }

    pub(super) fn condition(&mut self, depth: usize) -> Parsed<Condition> {
        self.chain("or", "||", Condition::Any, |this| {
            this.chain("and", "&&", Condition::All, |this| this.term(depth))
        })
    }

    fn chain(
        &mut self,
        word: &str,
        symbol: &str,
        join: fn(Vec<Condition>) -> Condition,
        link: impl Fn(&mut Self) -> Parsed<Condition>,
    ) -> Parsed<Condition> {
        let mut links = vec![link(self)?];
        while let Some(span) = self.lexer.connective(word, symbol)
            && self.count_part(span)
        {
            links.push(link(self)?);
        }
        Ok(match <[Condition; 1]>::try_from(links) {
            Ok([only]) => only,
            Err(links) => join(links),
        })
    }

    fn term(&mut self, depth: usize) -> Parsed<Condition> {
        if depth > MAX_NESTING {
            return Err(self.too_deep(self.lexer.unexpected()));
        }
        if let Some(span) = self.lexer.connective("not", "!")
            && self.count_part(span)
        {
            return Ok(Condition::Not(Box::new(self.term(depth + 1)?)));
        }
        if self.lexer.punctuation("(").is_some() {
            let inner = self.condition(depth + 1)?;
            self.close()?;
            return Ok(inner);
        }
        let word = self.name()?;
        if !self.is_length(word) && self.lexer.punctuation("(").is_some() {
            return self.call(word).map(Condition::Call);
        }
        let operand = self.operand_from(word)?;
        let Some(operator) = self.lexer.operator() else {
            let help = messages::compare_it(self.source.slice(operand.span));
            return Err(self.expected(messages::a_comparison()).help(help));
        };
        let literal = self.value(Place::Comparison)?;
        Ok(Condition::Compare(operand, operator, literal))
    }

    fn call(&mut self, function: Span) -> Parsed<Call> {
        let name = self.name()?;
        self.expect(",", messages::say_what_to_look_for)?;
        let arguments = self.separated(|this| this.lexer.literal(Place::Argument))?;
        if let Some((known, _)) = FunctionSet::named(self.source.slice(function))
            && matches!(known.takes, Arguments::Regexes)
        {
            self.tally.regexes += arguments.len();
        }
        Ok(Call {
            function,
            name,
            arguments,
            span: function.to(self.close()?),
        })
    }

    pub(super) fn operand(&mut self) -> Parsed<Operand> {
        let word = self.name()?;
        self.operand_from(word)
    }

    fn operand_from(&mut self, word: Span) -> Parsed<Operand> {
        if self.is_length(word) && self.lexer.punctuation("(").is_some() {
            let name = self.name()?;
            return Ok(Operand {
                name,
                length: true,
                span: word.to(self.close()?),
            });
        }
        Ok(Operand {
            name: word,
            length: false,
            span: word,
        })
    }

    pub(super) fn labels(&mut self) -> Parsed<Vec<Literal>> {
        self.separated(|this| this.value(Place::Argument))
    }

    pub(super) fn setter(&mut self, directive: Directive) -> Parsed<Setter> {
        let Literal { text, span, .. } = self.lexer.literal(Place::Number)?;
        let message = || messages::bad_setter_number(&text);
        if directive == Directive::SetTokens {
            let Ok(tokens) = text.parse() else {
                let error = self.error(codes::BAD_SETTER_NUMBER, span, message());
                return Err(error.help(messages::write_a_whole_number()));
            };
            return Ok(Setter::Tokens(tokens));
        }
        let value = number(&text.replace([',', '，'], "."));
        let Some(temperature) = value.filter(|value| value.is_finite()) else {
            let error = self.error(codes::BAD_SETTER_NUMBER, span, message());
            return Err(error.help(messages::write_a_number()));
        };
        Ok(Setter::Temperature(temperature))
    }

    fn separated(&mut self, item: impl Fn(&mut Self) -> Parsed<Literal>) -> Parsed<Vec<Literal>> {
        let mut items = vec![item(self)?];
        while let Some(span) = self.lexer.punctuation(",")
            && self.count_part(span)
        {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn value(&mut self, place: Place) -> Parsed<Literal> {
        let literal = self.lexer.literal(place)?;
        if literal.text.is_empty() && !literal.quoted {
            return Err(self
                .expected(messages::a_value())
                .help(messages::write_null()));
        }
        Ok(literal)
    }

    fn name(&mut self) -> Parsed<Span> {
        let name = self.lexer.word();
        name.ok_or_else(|| {
            self.expected(messages::a_name())
                .help(messages::start_with_a_name())
        })
    }

    fn is_length(&self, word: Span) -> bool {
        self.source.slice(word).eq_ignore_ascii_case("length")
    }

    fn close(&mut self) -> Parsed<Span> {
        self.expect(")", messages::close_parentheses)
    }

    fn expect(&mut self, punctuation: &str, help: fn() -> Message) -> Parsed<Span> {
        let found = self.lexer.punctuation(punctuation);
        found.ok_or_else(|| {
            self.expected(messages::punctuation(punctuation))
                .help(help())
        })
    }

    fn expected(&self, what: Message) -> Diagnostic {
        let span = self.lexer.unexpected();
        let message = match self.source.slice(span) {
            "" => messages::expected_here(what),
            found => messages::expected_but_found(what, found),
        };
        self.error(codes::MALFORMED_DIRECTIVE, span, message)
    }
}

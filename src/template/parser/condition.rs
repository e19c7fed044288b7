//! What stands between a directive's parentheses.

use super::{MAX_NESTING, Parser};
use crate::template::ast::{Call, Condition, Literal, Operand, Setter};
use crate::template::lexer::{Directive, Place};
use crate::template::value::number;
use crate::template::{Diagnostic, Span, codes};

type Parsed<T> = Result<T, Diagnostic>;

impl Parser<'_> {
    /// Reads `(…)`. On a fault it reports, and skips to the next directive.
    pub(super) fn parenthesised<T>(
        &mut self,
        inside: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Option<T> {
        let parsed = self
            .expect("(", "put the rest of the directive in parentheses")
            .and_then(|_| inside(self))
            .and_then(|value| self.close().map(|_| value));
        parsed
            .map_err(|error| {
                self.diagnostics.push(error);
                self.lexer.recover();
            })
            .ok()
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
        while self.lexer.connective(word, symbol).is_some() {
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
        if self.lexer.connective("not", "!").is_some() {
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
            let help = format!(
                "compare it with =, !=, <, >, <= or >=, as in `{} = value`",
                self.source.slice(operand.span)
            );
            return Err(self.expected("a comparison").help(help));
        };
        let literal = self.value(Place::Comparison)?;
        Ok(Condition::Compare(operand, operator, literal))
    }

    fn call(&mut self, function: Span) -> Parsed<Call> {
        let name = self.name()?;
        self.expect(
            ",",
            "say what to look for, as in `contains(wording, 为什么)`",
        )?;
        let arguments = self.separated(|this| this.lexer.literal(Place::Argument))?;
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
        let (setter, example) = match directive {
            Directive::SetTokens => (
                text.parse().ok().map(Setter::Tokens),
                "a whole number, such as 200",
            ),
            _ => {
                let value =
                    number(&text.replace([',', '，'], ".")).filter(|value| value.is_finite());
                (value.map(Setter::Temperature), "a number, such as 0.7")
            }
        };
        setter.ok_or_else(|| {
            self.error(
                codes::BAD_SETTER_NUMBER,
                span,
                format!("`{text}` can't be set here"),
            )
            .help(format!("write {example}"))
        })
    }

    fn separated(&mut self, item: impl Fn(&mut Self) -> Parsed<Literal>) -> Parsed<Vec<Literal>> {
        let mut items = vec![item(self)?];
        while self.lexer.punctuation(",").is_some() {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn value(&mut self, place: Place) -> Parsed<Literal> {
        let literal = self.lexer.literal(place)?;
        if literal.text.is_empty() && !literal.quoted {
            return Err(self
                .expected("a value")
                .help("write `null` to test for an empty value"));
        }
        Ok(literal)
    }

    fn name(&mut self) -> Parsed<Span> {
        let name = self.lexer.word();
        name.ok_or_else(|| {
            self.expected("a name")
                .help("start with a name, such as `question`")
        })
    }

    fn is_length(&self, word: Span) -> bool {
        self.source.slice(word).eq_ignore_ascii_case("length")
    }

    fn close(&mut self) -> Parsed<Span> {
        self.expect(
            ")",
            "close each `(`, join conditions with `and` or `or`, part keywords with commas, \
             and put a value that has spaces in \"quotes\"",
        )
    }

    fn expect(&mut self, punctuation: &str, help: &str) -> Parsed<Span> {
        let found = self.lexer.punctuation(punctuation);
        found.ok_or_else(|| self.expected(&format!("`{punctuation}`")).help(help))
    }

    fn expected(&self, what: &str) -> Diagnostic {
        let span = self.lexer.unexpected();
        let message = match self.source.slice(span) {
            "" => format!("expected {what} here"),
            found => format!("expected {what}, found `{found}`"),
        };
        self.error(codes::MALFORMED_DIRECTIVE, span, message)
    }
}

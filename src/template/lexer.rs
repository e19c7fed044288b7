//! Cuts a template into tokens.
//!
//! Where a bare literal ends depends on what the parser expects there, so the parser pulls one
//! token at a time: [`Lexer::token`] between directives, and the other methods inside them.

use super::ast::{Literal, Operator};
use crate::diagnostics::{Diagnostic, codes, messages};
use crate::text::{Source, Span};

/// Anything longer between braces is text.
const MAX_MARKER_BYTES: usize = 256;

/// The two kinds of file, which differ in where a comment may start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Rule,
    Prompt,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Directive {
    If,
    ElseIf,
    Else,
    EndIf,
    Switch,
    Case,
    Default,
    EndSwitch,
    SetTemperature,
    SetTokens,
}

pub const DIRECTIVES: [(&str, Directive); 10] = [
    ("@if", Directive::If),
    ("@elseif", Directive::ElseIf),
    ("@else", Directive::Else),
    ("@endif", Directive::EndIf),
    ("@switch", Directive::Switch),
    ("@case", Directive::Case),
    ("@default", Directive::Default),
    ("@endswitch", Directive::EndSwitch),
    ("@setTemperature", Directive::SetTemperature),
    ("@setTokens", Directive::SetTokens),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    Text,
    Marker,
    Comment,
    Directive(Directive),
}

/// The context of an unquoted literal, which determines where it ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Comparison,
    Argument,
    /// A setter's number, in which a comma is the decimal mark.
    Number,
}

pub struct Lexer<'s> {
    source: &'s Source,
    dialect: Dialect,
    /// The offset of the next byte to read. To backtrack, set it to the start of a token.
    pub at: usize,
}

impl<'s> Lexer<'s> {
    pub fn new(source: &'s Source, dialect: Dialect) -> Self {
        Self {
            source,
            dialect,
            at: 0,
        }
    }

    fn rest(&self) -> &'s str {
        &self.source.text[self.at..]
    }

    fn take(&mut self, bytes: usize) -> Span {
        self.at += bytes;
        Span::new(self.at - bytes, self.at)
    }

    /// The next token outside a directive's parentheses.
    pub fn token(&mut self) -> Option<(Token, Span)> {
        let start = self.at;
        let special = self
            .rest()
            .match_indices(['@', '{'])
            .find_map(|(offset, _)| self.special(start + offset));
        let (token, span) = match special {
            Some((token, span)) if span.start <= start => (token, span),
            Some((_, span)) => (Token::Text, Span::new(start, span.start)),
            None => (Token::Text, Span::new(start, self.source.text.len())),
        };
        self.at = span.end;
        (span.end > start).then_some((token, span))
    }

    /// The token other than text that the `@` or `{` at this byte belongs to.
    fn special(&self, at: usize) -> Option<(Token, Span)> {
        let rest = &self.source.text[at..];
        if let Some(inside) = rest.strip_prefix('{') {
            let ends = |byte: u8| b"{}@\r\n".contains(&byte);
            let length = inside.bytes().take(MAX_MARKER_BYTES).position(ends)?;
            let closed = length > 0 && inside[length..].starts_with('}');
            return closed.then(|| (Token::Marker, Span::new(at, at + length + 2)));
        }
        if rest.starts_with("@#") {
            return self.comment(at).map(|span| (Token::Comment, span));
        }
        let (directive, length) = directive(rest)?;
        Some((Token::Directive(directive), Span::new(at, at + length)))
    }

    fn comment(&self, at: usize) -> Option<Span> {
        let line = self.source.line_around(at);
        if self.dialect == Dialect::Rule {
            return Some(Span::new(at, line.end));
        }
        let after = &self.source.text[line.end..];
        let line_break = if after.starts_with("\r\n") {
            2
        } else {
            after.len().min(1)
        };
        let mut before = self.source.text[line.start..at].bytes().rev();
        let starts_line = before.all(|b| b == b' ' || b == b'\t');
        starts_line.then(|| Span::new(line.start, line.end + line_break))
    }

    /// Error recovery: skips to the next directive.
    pub fn recover(&mut self) {
        while let Some((token, span)) = self.token() {
            if matches!(token, Token::Directive(_)) {
                self.at = span.start;
                return;
            }
        }
    }

    fn skip_space(&mut self) {
        loop {
            let after_space = self.rest().trim_start_matches(is_space);
            self.at = self.source.text.len() - after_space.len();
            if !after_space.starts_with("@#") {
                return;
            }
            let Some(comment) = self.comment(self.at) else {
                return;
            };
            self.at = comment.end;
        }
    }

    /// Consumes this punctuation if it is next, in its ASCII or full-width form.
    pub fn punctuation(&mut self, ascii: &str) -> Option<Span> {
        self.attempt(|this| {
            let mut typed = this.rest().chars();
            let same = ascii
                .chars()
                .all(|wanted| typed.next().map(ascii_twin) == Some(wanted));
            same.then(|| this.take(this.rest().len() - typed.as_str().len()))
        })
    }

    /// Takes a name or a function's word.
    pub fn word(&mut self) -> Option<Span> {
        self.attempt(|this| {
            let in_word = |c: char| c.is_alphanumeric() || matches!(c, '_' | '.' | '-');
            let length = this
                .rest()
                .find(|c| !in_word(c))
                .unwrap_or(this.rest().len());
            (length > 0).then(|| this.take(length))
        })
    }

    /// Takes `and`, `or` or `not`, in either spelling.
    pub fn connective(&mut self, word: &str, symbol: &str) -> Option<Span> {
        if let Some(span) = self.punctuation(symbol) {
            return Some(span);
        }
        self.attempt(|this| {
            let span = this.word()?;
            let typed = this.source.slice(span);
            typed.eq_ignore_ascii_case(word).then_some(span)
        })
    }

    pub fn operator(&mut self) -> Option<Operator> {
        self.attempt(|this| {
            let run = this
                .rest()
                .chars()
                .take_while(|c| "=!<>".contains(ascii_twin(*c)));
            let typed: String = run.take(3).collect();
            this.take(typed.len());
            match typed.chars().map(ascii_twin).collect::<String>().as_str() {
                "=" | "==" => Some(Operator::Equal),
                "!=" => Some(Operator::NotEqual),
                "<" => Some(Operator::Less),
                "<=" => Some(Operator::LessOrEqual),
                ">" => Some(Operator::Greater),
                ">=" => Some(Operator::GreaterOrEqual),
                _ => None,
            }
        })
    }

    /// Skips white space and runs `read`. Backtracks if that returns `None`.
    fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let before = self.at;
        self.skip_space();
        let found = read(self);
        if found.is_none() {
            self.at = before;
        }
        found
    }

    /// Takes a literal, which is empty if none is there.
    pub fn literal(&mut self, place: Place) -> Result<Literal, Diagnostic> {
        self.skip_space();
        let rest = self.rest();
        if let Some(quote) = rest.chars().next().filter(|c| matches!(c, '"' | '“' | '”')) {
            return self.quoted(quote);
        }
        let ends = |(at, c): &(usize, char)| match ascii_twin(*c) {
            ')' | '\r' | '\n' => true,
            '@' => matches!(self.special(self.at + at), Some((Token::Comment, _))),
            ',' => place == Place::Argument,
            '&' | '|' => place == Place::Comparison && rest[at + 1..].starts_with(*c),
            _ => place == Place::Comparison && is_space(*c),
        };
        let length = rest
            .char_indices()
            .find(ends)
            .map_or(rest.len(), |(at, _)| at);
        let text = rest[..length].trim_end_matches(is_space);
        Ok(Literal {
            text: text.to_owned(),
            quoted: false,
            span: self.take(text.len()),
        })
    }

    fn quoted(&mut self, opening: char) -> Result<Literal, Diagnostic> {
        let closing = if opening == '"' { '"' } else { '”' };
        let mut text = String::new();
        let mut chars = self.rest().char_indices().skip(1).peekable();
        while let Some((at, c)) = chars.next() {
            match c {
                '\r' | '\n' => break,
                '\\' => {
                    let escaped = chars.next_if(|(_, next)| matches!(next, '"' | '\\'));
                    text.push(escaped.map_or(c, |(_, next)| next));
                }
                _ if c == closing => {
                    return Ok(Literal {
                        text,
                        quoted: true,
                        span: self.take(at + c.len_utf8()),
                    });
                }
                _ => text.push(c),
            }
        }
        let span = self.take(opening.len_utf8());
        let error = Diagnostic::at(
            codes::UNCLOSED_QUOTE,
            self.source,
            span,
            messages::unclosed_quote(),
        );
        Err(error.help(messages::close_quote(closing)))
    }

    /// The span to underline for a syntax error: the next word, or an empty span if the line ends first.
    pub fn unexpected(&self) -> Span {
        let line = &self.source.text[self.at..self.source.line_around(self.at).end.max(self.at)];
        let next = line.trim_start_matches(is_space);
        let Some(first) = next.chars().next() else {
            return Span::new(self.at, self.at);
        };
        let ends = |c: char| is_space(c) || "(),".contains(ascii_twin(c));
        let start = self.at + line.len() - next.len();
        Span::new(
            start,
            start + next.find(ends).unwrap_or(next.len()).max(first.len_utf8()),
        )
    }
}

/// The directive that `text` starts with, and its length.
fn directive(text: &str) -> Option<(Directive, usize)> {
    let word = text
        .bytes()
        .skip(1)
        .take_while(|b| b.is_ascii_alphanumeric() || *b == b'_');
    let typed = &text[..=word.count()];
    let (_, directive) = DIRECTIVES
        .iter()
        .find(|(word, _)| word.eq_ignore_ascii_case(typed))?;
    Some((*directive, typed.len()))
}

/// White space, including the invisible kinds that text pasted from a web page carries.
pub fn is_space(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}')
}

fn ascii_twin(c: char) -> char {
    match c {
        '（' => '(',
        '）' => ')',
        '，' | '、' => ',',
        '＝' => '=',
        '！' => '!',
        '＜' => '<',
        '＞' => '>',
        _ => c,
    }
}

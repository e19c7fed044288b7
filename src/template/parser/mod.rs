//! A recursive-descent parser for the tree of blocks. It recovers from errors, so that one run reports several.

mod condition;
mod tally;

pub use self::tally::SizeCounter;
use super::ast::{Arm, Condition, Node};
use super::lexer::{Dialect, Directive, Lexer, Token, is_space};
use super::value::is_ascii_space;
use crate::diagnostics::{Code, Diagnostic, Diagnostics, Message, codes, messages};
use crate::text::{Source, Span};

/// How deep blocks may nest, and likewise parentheses. Every later stage recurses on the tree.
const MAX_NESTING: usize = 64;

/// Indentation is measured only up to this many bytes.
const MAX_INDENTATION: usize = 1024;

pub fn parse(
    source: &Source,
    dialect: Dialect,
    tally: &mut SizeCounter,
    diagnostics: &mut Diagnostics,
) -> Vec<Node> {
    let mut parser = Parser {
        source,
        dialect,
        lexer: Lexer::new(source, dialect),
        tally,
        diagnostics,
        open: Vec::new(),
        outdented: None,
        abandoned: false,
    };
    parser.body()
}

/// The directives that make up one kind of block.
#[derive(PartialEq)]
struct Block {
    opener: &'static str,
    closer: &'static str,
    guarded: Directive,
    last: Directive,
    end: Directive,
}

const IF: Block = Block {
    opener: "@if",
    closer: "@endif",
    guarded: Directive::ElseIf,
    last: Directive::Else,
    end: Directive::EndIf,
};
const SWITCH: Block = Block {
    opener: "@switch",
    closer: "@endswitch",
    guarded: Directive::Case,
    last: Directive::Default,
    end: Directive::EndSwitch,
};

impl Block {
    fn owns(&self, directive: Directive) -> bool {
        [self.guarded, self.last, self.end].contains(&directive)
    }
}

struct Parser<'a> {
    source: &'a Source,
    dialect: Dialect,
    lexer: Lexer<'a>,
    tally: &'a mut SizeCounter,
    diagnostics: &'a mut Diagnostics,
    open: Vec<&'static Block>,
    /// An opener whose closer is indented less than itself. If an enclosing block turns out unclosed, this opener
    /// probably took that block's closer, and is the one to report.
    outdented: Option<(&'static Block, Span)>,
    abandoned: bool,
}

impl Parser<'_> {
    /// Nodes up to the next directive that belongs to an open block.
    fn body(&mut self) -> Vec<Node> {
        let mut nodes = Vec::new();
        while !self.gave_up()
            && let Some((token, span)) = self.lexer.token()
        {
            if token != Token::Comment {
                self.count_part(span);
            }
            match token {
                Token::Comment => {}
                Token::Text => nodes.push(Node::Text(span)),
                Token::Marker => nodes.push(Node::Marker(span)),
                Token::Directive(Directive::If | Directive::Switch)
                    if self.open.len() == MAX_NESTING =>
                {
                    let error = self.too_deep(span);
                    self.diagnostics.push(error);
                    self.abandoned = true;
                }
                Token::Directive(Directive::If) => nodes.push(self.if_block(span)),
                Token::Directive(Directive::Switch) => nodes.push(self.switch_block(span)),
                Token::Directive(setter @ (Directive::SetTemperature | Directive::SetTokens)) => {
                    let setter = self.parenthesised(|this| this.setter(setter));
                    if let Some(setter) = setter {
                        nodes.push(Node::Setter(setter, self.since(span)));
                    }
                }
                Token::Directive(directive) if self.open.iter().any(|b| b.owns(directive)) => {
                    self.lexer.at = span.start;
                    break;
                }
                Token::Directive(directive) => self.stray(directive, span),
            }
        }
        nodes
    }

    fn if_block(&mut self, opener: Span) -> Node {
        let guard = |this: &mut Self| {
            this.parenthesised(|this| this.condition(0))
                .unwrap_or(Condition::Broken)
        };
        self.open.push(&IF);
        let first = Arm {
            guard: Some(guard(self)),
            span: self.since(opener),
            body: self.body(),
        };
        let mut arms = self.arms(&IF, opener, vec![first], guard);
        let count = arms.len();
        for (index, arm) in arms.iter_mut().enumerate() {
            self.trim(arm, index + 1 == count);
        }
        Node::If(arms)
    }

    fn switch_block(&mut self, opener: Span) -> Node {
        self.open.push(&SWITCH);
        let operand = self.parenthesised(Self::operand);
        for node in self.body() {
            self.before_first_case(&node, opener);
        }
        let labels = |this: &mut Self| this.parenthesised(Self::labels).unwrap_or_default();
        let mut arms = self.arms(&SWITCH, opener, Vec::new(), labels);
        for arm in &mut arms {
            self.trim(arm, true);
        }
        Node::Switch(operand, arms)
    }

    /// The remaining branches of the innermost block, through its closer.
    fn arms<G>(
        &mut self,
        block: &'static Block,
        opener: Span,
        mut arms: Vec<Arm<G>>,
        guard: impl Fn(&mut Self) -> G,
    ) -> Vec<Arm<G>> {
        while !self.gave_up() {
            let before = self.lexer.at;
            match self.lexer.token() {
                Some((Token::Directive(directive), span)) if directive == block.end => {
                    self.note_indentation(block, opener, span);
                    break;
                }
                Some((Token::Directive(directive), span)) if block.owns(directive) => {
                    if let Some(last) = arms.last().filter(|arm| arm.guard.is_none()) {
                        self.after_last(span, last.span);
                    }
                    let guard = (directive == block.guarded).then(|| guard(self));
                    arms.push(Arm {
                        guard,
                        span: self.since(span),
                        body: self.body(),
                    });
                }
                _ => {
                    self.lexer.at = before;
                    self.unclosed(block, opener);
                    break;
                }
            }
        }
        self.open.pop();
        arms
    }

    /// Trims white space as Bitrix24 does: from the body's start if the arm has a guard, and from its end if `end_too`.
    fn trim<G>(&self, arm: &mut Arm<G>, end_too: bool) {
        if arm.guard.is_some() {
            for node in &mut arm.body {
                let Node::Text(span) = node else { break };
                span.start = span.end
                    - self
                        .source
                        .slice(*span)
                        .trim_start_matches(is_ascii_space)
                        .len();
                if span.start < span.end {
                    break;
                }
            }
        }
        if end_too {
            for node in arm.body.iter_mut().rev() {
                let Node::Text(span) = node else { break };
                span.end = span.start
                    + self
                        .source
                        .slice(*span)
                        .trim_end_matches(is_ascii_space)
                        .len();
                if span.start < span.end {
                    break;
                }
            }
        }
    }

    fn since(&self, start: Span) -> Span {
        Span::new(start.start, self.lexer.at)
    }

    fn gave_up(&self) -> bool {
        self.abandoned || self.tally.is_over_limit() || self.diagnostics.is_full()
    }

    /// Counts a part towards the size limit. Returns false once over the limit.
    fn count_part(&mut self, span: Span) -> bool {
        self.tally.count(self.source, span, self.diagnostics)
    }

    fn error(&self, code: Code, span: Span, message: Message) -> Diagnostic {
        Diagnostic::at(code, self.source, span, message)
    }

    fn too_deep(&self, span: Span) -> Diagnostic {
        self.error(codes::TOO_DEEP, span, messages::too_deep(MAX_NESTING))
            .help(messages::check_blocks_are_closed())
    }

    fn note_indentation(&mut self, block: &'static Block, opener: Span, closer: Span) {
        let indentation = |span: Span| {
            let line = self.source.slice(self.source.line_around(span.start));
            line.bytes()
                .take(MAX_INDENTATION)
                .take_while(|b| *b == b' ' || *b == b'\t')
                .count()
        };
        // Keep the inner suspect: an enclosing block's closer looks misplaced only because of it.
        let is_news = self
            .outdented
            .is_none_or(|(_, suspect)| suspect.start < opener.start);
        if is_news && indentation(closer) < indentation(opener) {
            self.outdented = Some((block, opener));
        }
    }

    fn unclosed(&mut self, block: &'static Block, opener: Span) {
        let inner = self
            .outdented
            .take()
            .filter(|(_, inner)| inner.start > opener.start);
        let (block, opener) = inner.unwrap_or((block, opener));
        let message = messages::unclosed_block(block.opener);
        let help = messages::add_closer(block.closer);
        self.diagnostics.push(
            self.error(codes::UNCLOSED_BLOCK, opener, message)
                .help(help),
        );
    }

    fn stray(&mut self, directive: Directive, span: Span) {
        let block = if IF.owns(directive) { &IF } else { &SWITCH };
        let message = messages::stray_directive(self.source.slice(span), block.opener);
        let help = messages::add_opener(block.opener);
        self.diagnostics
            .push(self.error(codes::STRAY_DIRECTIVE, span, message).help(help));
        if directive == block.guarded {
            self.lexer.recover();
        }
    }

    fn after_last(&mut self, span: Span, last: Span) {
        let typed = self.source.slice(span);
        let last = self.source.slice(last);
        let error = self
            .error(
                codes::BRANCH_AFTER_LAST,
                span,
                messages::branch_after_last(typed, last),
            )
            .help(messages::one_last_branch(last));
        self.diagnostics.push(error);
    }

    fn before_first_case(&mut self, node: &Node, opener: Span) {
        let is_tolerated = self.dialect == Dialect::Prompt;
        if self.diagnostics.is_full() || (is_tolerated && self.diagnostics.is_full_of_warnings()) {
            return;
        }
        let span = match node {
            Node::Text(span) if self.source.slice(*span).chars().all(is_space) => return,
            Node::Text(span) | Node::Marker(span) | Node::Setter(_, span) => {
                self.source.trim(*span)
            }
            Node::If(_) | Node::Switch(..) => opener,
        };
        let error = self
            .error(codes::TEXT_BEFORE_CASE, span, messages::text_before_case())
            .help(messages::start_with_case());
        self.diagnostics.push(error.warning_if(is_tolerated));
    }
}

//! Builds the tree of blocks. It reports a fault and carries on, so that one run shows several.

mod condition;

use super::ast::{Arm, Condition, Node};
use super::lexer::{Dialect, Directive, Lexer, Token, is_space};
use super::value::is_ascii_space;
use super::{Code, Diagnostic, Diagnostics, Source, Span, codes};

/// How deep blocks may nest, and likewise parentheses. Every later stage recurses on the tree.
const MAX_NESTING: usize = 64;

pub fn parse(source: &Source, dialect: Dialect, diagnostics: &mut Diagnostics) -> Vec<Node> {
    let lexer = Lexer::new(source, dialect);
    let open = Vec::new();
    Parser {
        source,
        dialect,
        lexer,
        diagnostics,
        open,
        outdented: None,
        abandoned: false,
    }
    .body()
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
    diagnostics: &'a mut Diagnostics,
    open: Vec<&'static Block>,
    /// An opener that was closed from further left than it stands. If a block round it turns out
    /// unclosed, this is the one that took its closer.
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
                    nodes.extend(setter.map(|setter| Node::Setter(setter, self.since(span))));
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
        arms.iter_mut().for_each(|arm| self.trim(arm, true));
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

    /// Cuts white space from a body's ends, as Bitrix24 does: from its start if it has a guard.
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
        self.abandoned || self.diagnostics.is_full()
    }

    fn error(&self, code: Code, span: Span, message: impl AsRef<str>) -> Diagnostic {
        Diagnostic::at(code, self.source, span, message)
    }

    fn too_deep(&self, span: Span) -> Diagnostic {
        self.error(
            codes::TOO_DEEP,
            span,
            format!("this nests more than {MAX_NESTING} deep"),
        )
        .help("check that the blocks above are closed, or join conditions with `and`")
    }

    fn note_indentation(&mut self, block: &'static Block, opener: Span, closer: Span) {
        let indentation = |span: Span| {
            let line = self.source.slice(self.source.line_around(span.start));
            line.bytes()
                .take_while(|b| *b == b' ' || *b == b'\t')
                .count()
        };
        // A block round the suspect closes early only because the suspect did.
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
        let message = format!("this `{}` is never closed", block.opener);
        let help = format!("add `{}` after its last branch", block.closer);
        self.diagnostics.push(
            self.error(codes::UNCLOSED_BLOCK, opener, message)
                .help(help),
        );
    }

    fn stray(&mut self, directive: Directive, span: Span) {
        let block = if IF.owns(directive) { &IF } else { &SWITCH };
        let message = format!(
            "`{}` has no open `{}`",
            self.source.slice(span),
            block.opener
        );
        let help = format!("remove it, or add `{} (…)` above it", block.opener);
        self.diagnostics
            .push(self.error(codes::STRAY_DIRECTIVE, span, message).help(help));
        if directive == block.guarded {
            self.lexer.recover();
        }
    }

    fn after_last(&mut self, span: Span, last: Span) {
        let (typed, last) = (self.source.slice(span), self.source.slice(last));
        let error = self
            .error(
                codes::BRANCH_AFTER_LAST,
                span,
                format!("`{typed}` comes after `{last}`"),
            )
            .help(format!("a block has one `{last}`, as its last branch"));
        self.diagnostics.push(error);
    }

    fn before_first_case(&mut self, node: &Node, opener: Span) {
        let span = match node {
            Node::Text(span) if self.source.slice(*span).chars().all(is_space) => return,
            Node::Text(span) | Node::Marker(span) | Node::Setter(_, span) => {
                self.source.trim(*span)
            }
            Node::If(_) | Node::Switch(..) => opener,
        };
        let error = self
            .error(
                codes::TEXT_BEFORE_CASE,
                span,
                "nothing is written between `@switch` and its first `@case`",
            )
            .help("start the branch with `@case(…)` or `@default`");
        self.diagnostics
            .push(error.warning_if(self.dialect == Dialect::Prompt));
    }
}

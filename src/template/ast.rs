//! The syntax tree of a template, before name resolution.

use crate::text::Span;

#[derive(Debug)]
pub enum Node {
    Text(Span),
    /// `{…}`, with its braces.
    Marker(Span),
    Setter(Setter, Span),
    If(Vec<Arm<Condition>>),
    /// The operand is missing where it failed to parse.
    Switch(Option<Operand>, Vec<Arm<Vec<Literal>>>),
}

#[derive(Clone, Copy, Debug)]
pub enum Setter {
    Temperature(f64),
    Tokens(u64),
}

/// One branch of a block. `@else` and `@default` have no guard.
#[derive(Debug)]
pub struct Arm<Guard> {
    pub guard: Option<Guard>,
    /// The directive that opens the branch.
    pub span: Span,
    pub body: Vec<Node>,
}

#[derive(Debug)]
pub enum Condition {
    Any(Vec<Condition>),
    All(Vec<Condition>),
    Not(Box<Condition>),
    Compare(Operand, Operator, Literal),
    Call(Call),
    /// Failed to parse, and was reported.
    Broken,
}

#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub name: Span,
    /// Whether this is `length(name)`.
    pub length: bool,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

#[derive(Debug)]
pub struct Call {
    pub function: Span,
    pub name: Span,
    pub arguments: Vec<Literal>,
    pub span: Span,
}

#[derive(Debug)]
pub struct Literal {
    pub text: String,
    pub quoted: bool,
    pub span: Span,
}

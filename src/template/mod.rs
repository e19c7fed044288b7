//! The conditional-template language.
//!
//! Text goes through [`lexer`], [`parser`] and [`checker`] to become a [`Program`], which is all
//! that [`eval`] accepts. What the names mean is the caller's business: it declares them through
//! [`Vocabulary`] and supplies their values through [`Scope`].

mod ast;
mod checker;
mod codes;
mod diagnostic;
mod eval;
mod fold;
mod keywords;
mod lexer;
mod parser;
mod patterns;
mod program;
mod prompt;
mod rule;
mod source;
mod value;
mod vocabulary;

pub use diagnostic::{Code, Diagnostic, Diagnostics, closest};
pub use eval::{Event, Scope, Suspended};
pub use fold::fold;
pub use program::{Match, Program, Site, Test};
pub use prompt::{Prompt, Rendered};
pub use rule::{Outputs, Rules};
pub use source::{Source, Span};
pub use value::Value;
pub use vocabulary::{Kind, Unknown, Vocabulary};

//! The conditional-template language.
//!
//! Text goes through [`lexer`], [`parser`] and [`checker`] to become a [`Program`], which is all
//! that [`eval`] accepts. [`functions`] has the calls, such as `contains`. What the names mean is
//! the caller's business: it declares them through [`Vocabulary`], and supplies their values
//! through [`Scope`].

mod ast;
mod checker;
mod eval;
mod functions;
mod keywords;
mod lexer;
mod list_pattern;
mod odd_keyword;
mod parser;
mod patterns;
mod program;
mod prompt;
mod rule;
mod search_cache;
mod value;
mod vocabulary;
mod work;

pub use checker::Stage;
pub use eval::{Event, Scope, Stop};
pub use functions::FUNCTIONS;
pub use odd_keyword::{odd_line, words_between_slashes};
pub use program::{Match, Program, Site, Test};
pub use prompt::{Prompt, Rendered};
pub use rule::{Outputs, Rules};
pub use search_cache::SearchCache;
pub use value::Value;
pub use vocabulary::{Kind, Unknown, Vocabulary};
pub use work::{Meter, WorkLimit};

//! FineChatBI's wire format: the chat request, the preprocessing reply, and the one-value splice.

pub mod json;
mod query_type;
pub mod reply;
mod request;
mod token;
mod wording;

pub use query_type::QueryType;
pub use request::{ChatRequest, Incoming, Unreadable};
pub use token::{MAX_TOKENS, Token, TokenType};
pub use wording::{Wording, find_tokens, with_stand_ins};

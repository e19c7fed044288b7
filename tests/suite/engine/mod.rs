//! What a decision draws on, and where it goes.

pub mod conversations;
mod decision_log;
pub mod encoder;
pub mod llm;
mod llm_providers;
mod redis_failures;
mod rollout;

//! The site's LLM as a teacher: it labels past questions in the background, for people to settle or accept.
//!
//! A run is a list of [`tasks`] in the store, so any process can start it, stop it or go on with it. One
//! [`worker`] at a time asks the LLM, with a [`prompt`] that quotes the site's own marks. The [`labels`] change
//! nothing until an editor accepts them.

mod labels;
mod prompt;
mod run;
mod tasks;
mod worker;

pub use self::labels::{LlmLabels, Proposals};
pub use self::run::{Labelling, require_llm, set_state, start};
pub use self::tasks::Tasks;
pub use self::worker::{Worker, WorkerContext};

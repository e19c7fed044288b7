//! Rules directories become one immutable, tested [`RuleSet`], and a new one after each edit.
//!
//! [`files`] reads the directories, [`load`] compiles them, [`gate`] runs their tests, and
//! [`live`] swaps the result in whenever [`watch`] sees a change.

mod codes;
mod context;
mod examples;
mod files;
mod gate;
mod lists;
mod live;
mod load;
mod names;
mod rule_set;
mod scope;
mod state;
pub mod table;
mod watch;

pub use context::{Context, DecisionId, Entry, LlmAnswer, NoAnswer, Turn};
pub use examples::{Feature, Guess};
pub use files::{read_source, shipped_files};
pub use live::LiveRules;
pub use load::{Loader, Options};
#[cfg(any(test, feature = "internals"))]
pub use names::Names;
pub use names::{Name, header_name, is_type_name, type_synonym};
pub use rule_set::{Location, Outcome, Output, Reason, RuleSet};
pub use scope::RequestScope;

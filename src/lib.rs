//! Routes each FineChatBI question to the mode that can answer it.
//!
//! Most sites run the `intentgate` binary. A site that has its own Pingora proxy adds a [`Router`]
//! to it instead; `examples/own_proxy.rs` is a whole program that does.

#![deny(missing_docs)]

mod admin;
mod analysis;
mod bounds;
mod cli;
mod diagnostics;
mod engine;
#[cfg(any(test, feature = "internals"))]
mod invariants;
mod migration;
mod model;
mod monitoring;
mod process;
mod protocol;
mod proxy;
mod question;
mod reloading;
mod revisions;
mod rules;
mod settings;
mod store;
mod tables;
mod template;
mod text;
mod upstreams;

#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals;

#[doc(hidden)]
pub use cli::main;
pub use proxy::{Router, Routing, StartError};

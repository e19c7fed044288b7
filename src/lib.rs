//! Routes each FineChatBI question to the mode that can answer it.
//!
//! Most sites run the `intentgate` binary. A site that has its own Pingora proxy adds a [`Router`]
//! to it instead; `examples/own_proxy.rs` is a whole program that does.

#![deny(missing_docs)]
// Much of what `Router` is built on also has parts that only the program uses.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

#[cfg(feature = "cli")]
mod admin;
#[cfg(feature = "cli")]
mod analysis;
mod bounds;
#[cfg(feature = "cli")]
mod cli;
#[cfg(feature = "cli")]
mod credentials;
mod diagnostics;
mod engine;
#[cfg(any(test, feature = "internals"))]
mod invariants;
mod migration;
mod model;
mod monitoring;
#[cfg(feature = "cli")]
mod process;
mod protocol;
mod proxy;
mod question;
mod reloading;
mod retention;
mod revisions;
mod rules;
mod settings;
mod store;
mod tables;
#[cfg(feature = "cli")]
mod teacher;
mod template;
mod text;
mod upstreams;

#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::main;
pub use proxy::{Router, Routing, StartError};

//! Routes each FineChatBI question to the mode that can answer it.
//!
//! Most sites run the `intentgate` binary. A site that has its own Pingora proxy adds a [`Router`]
//! to it instead; `examples/own_proxy.rs` is a whole program that does.

#![deny(missing_docs)]

mod cli;
mod decide;
#[cfg(any(test, feature = "internals"))]
mod invariants;
mod metrics;
mod protocol;
mod rules;
mod server;
mod settings;
mod template;
mod text;
mod tls;

#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals;

#[doc(hidden)]
pub use cli::main;
pub use server::{Router, Routing, StartError};

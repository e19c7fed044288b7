//! HTTP alone: all that touches Pingora's sessions.
//!
//! [`lifecycle`] binds the [`listener`]s, whose sockets become [`connection`]s. A request on the
//! public one enters [`gateway`], which hands it to [`endpoint`], or else through [`router`] and
//! [`forwarding`] to an upstream. Both ask the engine to decide. [`hand_over`] passes the listeners
//! on to the next process.

mod access;
mod admin;
mod arrival;
mod body;
mod connection;
mod endpoint;
mod forwarding;
mod gateway;
mod hand_over;
mod header_memory;
mod lifecycle;
mod listener;
mod redirects;
mod router;
mod stages;
mod startup;
#[cfg(test)]
mod tests;
mod threads;
mod websocket;

pub use lifecycle::serve;
pub use router::{Router, Routing, StartError};
pub use startup::Start;

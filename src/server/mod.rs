//! All that touches Pingora.
//!
//! [`lifecycle`] binds the [`listener`]s. A request on the public one enters [`gateway`], which
//! hands it to [`endpoint`], or else through [`router`] and [`forwarding`] to one of the
//! [`upstreams`].

mod admin;
mod body;
mod chat_paths;
mod connection;
mod endpoint;
mod forwarding;
mod gateway;
mod lifecycle;
mod listener;
mod router;
mod upstreams;

#[cfg(test)]
mod tests;

pub use lifecycle::serve;
pub use router::{Router, Routing, StartError};

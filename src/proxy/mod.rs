//! Everything that uses Pingora's sessions.
//!
//! A request on the public listener enters [`gateway`], which hands it to [`endpoint`], or else through [`router`] and
//! [`forwarding`] to an upstream. The endpoint and the router both ask the engine for the decision.

mod access;
mod arrival;
mod body;
mod endpoint;
mod forwarding;
mod gateway;
mod redirects;
mod router;
#[cfg(test)]
mod tests;
mod workarounds;

pub use self::body::BodyLimits;
pub use self::gateway::Gateway;
pub use self::router::{Router, Routing, StartError};
pub use self::workarounds::connection::Connections;

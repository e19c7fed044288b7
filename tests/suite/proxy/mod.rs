//! The public listener.

mod access_log;
mod endpoint;
pub mod gateway;
mod http1;
mod java;
pub mod streaming;
pub mod tls;
mod upstreams;
mod wire;

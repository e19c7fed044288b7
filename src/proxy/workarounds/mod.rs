//! Workarounds for Pingora's missing limits and unsuitable behaviour.

pub mod connection;
pub mod deadline;
mod header_memory;
mod http1;
mod http2;
pub mod websocket;

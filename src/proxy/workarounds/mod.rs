//! Workarounds for Pingora's missing limits and unsuitable behaviour.

pub mod connection;
pub mod deadline;
pub mod header_memory;
pub mod websocket;

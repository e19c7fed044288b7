//! What Pingora leaves undone, or does in a way that doesn't suit us.

pub mod connection;
pub mod header_memory;
pub mod stages;
pub mod websocket;

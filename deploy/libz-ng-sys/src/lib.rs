//! Pingora asks `flate2` for zlib-ng, whose build needs cmake. Stock zlib has the same Rust
//! interface and needs only a C compiler, and intentgate never compresses traffic.

pub use libz_sys::*;

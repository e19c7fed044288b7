//! Reserves some file descriptors for the probes, the rules and the logs, however many clients connect.
//!
//! A new descriptor always gets the lowest free number, so its number says how full the table is.

use std::os::fd::RawFd;
use std::sync::OnceLock;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

const RESERVED: u64 = 64;

static LIMIT: OnceLock<u64> = OnceLock::new();

/// Raises the soft limit to the hard limit. Shells and containers often start with 1,024.
pub fn raise_limit() {
    let maximum = getrlimit(Resource::Nofile).maximum;
    // A sandbox may forbid this, in which case its limit stays in force.
    _ = setrlimit(
        Resource::Nofile,
        Rlimit {
            current: maximum,
            maximum,
        },
    );
    LIMIT.get_or_init(|| getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX));
}

pub fn limit() -> u64 {
    LIMIT.get().copied().unwrap_or(u64::MAX)
}

/// Whether a new connection got one of the reserved descriptors, and so must be closed.
pub fn is_reserved(descriptor: RawFd) -> bool {
    descriptor as u64 >= limit() - RESERVED.min(limit() / 4)
}

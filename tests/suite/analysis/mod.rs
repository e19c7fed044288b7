//! Reports, audits and replay.

mod quality;
mod replay;
mod reports;

//! The tools that keep memory, work and waiting within bounds.
//!
//! | To keep | Use |
//! |---|---|
//! | The bytes that requests hold under a total | [`Budget`] |
//! | Heavy work off a thread that serves | [`Lane`] |
//! | A slow reader or disk from holding up a writer | [`Spool`] |
//! | A hung disk from going unnoticed | [`Heartbeat`] |
//! | A hung disk from holding up one quick read | [`BlockingTask`] |
//! | Clients from taking every file descriptor | [`open_files`] |

mod backlog;
mod blocking_task;
mod budget;
mod heartbeat;
mod lane;
pub mod open_files;
mod spool;

pub use self::backlog::Backlog;
pub use blocking_task::BlockingTask;
pub use budget::{Budget, Share};
pub use heartbeat::{Heartbeat, STALL_TIMEOUT};
pub use lane::{Lane, LaneError};
pub use spool::{Spool, SpoolLimits};

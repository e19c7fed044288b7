//! The server as a process: its start, its signals, its listeners and its end.
//!
//! [`startup`] does all that blocks, [`lifecycle`] runs the [`listener`]s, and [`hand_over`] passes them on.

mod background;
mod erase_socket;
mod hand_over;
mod lifecycle;
mod listener;
mod startup;
mod threads;

pub use self::erase_socket::{tell_server_to_flush, tell_server_to_forget};
pub use self::lifecycle::serve;
pub use self::startup::{Start, require_no_old_server};

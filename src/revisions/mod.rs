//! Files over time: [`Watched`] notices edits, and [`Keeper`] saves the accepted rules in `state.dir`.
//!
//! Both do their reading and writing on threads of their own, since a disk can hang.

mod events;
mod keeper;
mod state;
mod watch;

pub use keeper::Keeper;
pub use watch::{Content, Reading, Wake, Watched};

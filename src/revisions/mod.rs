//! Files over time: [`Watched`] notices edits, and [`Keeper`] saves the accepted rules in `state.dir`.
//!
//! Both do their reading and writing on threads of their own, since a disk can hang. The commands
//! read the same [`State`], compare revisions with [`changed_files`], and go back with a [`Rewrite`].

mod approval;
mod changes;
mod events;
mod keeper;
mod rewrite;
mod state;
mod watch;

pub use approval::{Action, Approval};
pub use changes::{FileChange, changed_files, unified_diff};
pub use keeper::Keeper;
pub use rewrite::{Rewrite, check_writable, write_private, write_whole};
pub use state::{Holds, Kept, Note, State};
pub use watch::{Content, Reading, Wake, Watched};

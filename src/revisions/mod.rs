//! The single owner of which rules are live.
//!
//! A revision is a [`Content`]: the operators' files and the analysts' published items. A change is a set of edits to
//! the live revision, with an author. The watcher, the workbench and the commands all submit changes to [`Revisions`],
//! which compiles each one, tests it, does the [`guard`]'s dry run, and stores it with its [`Verdict`].
//!
//! ```text
//! proposed ─┬─ live ◀── approved ─┐
//!           ├─ held ──────────────┴─ dropped, or replaced by a later save
//!           └─ refused ───────────── the same, if it lies on disk
//! ```

mod arrivals;
mod comparison;
mod content;
mod diff;
mod directories;
mod disk;
mod draft;
mod export;
mod guard;
mod import;
mod item_change;
mod items;
mod judge;
pub mod last_good;
mod marks_table;
mod merge;
mod merge_lines;
mod operations;
#[cfg(test)]
mod properties;
mod scope;
mod seen_files;
mod summary;
pub mod terms;

pub use self::comparison::Comparison;
pub use self::content::Content;
pub use self::directories::{has_servers_dirs, note_servers_dirs};
pub use self::disk::files_of;
pub use self::draft::{Draft, text_of};
pub use self::export::{Files, ITEMS_FILE, export, export_items, exported_names, read_items};
pub use self::item_change::ItemChange;
pub use self::items::{Route, SubjectName};
pub use self::judge::{Judgement, Revisions, Verdict, compile};
pub use self::marks_table::{adoption_hash, read_marks};
pub use self::merge::Conflict;
pub use self::scope::{Requester, scope_of_change};
pub use self::summary::{Action, FileChange, Standing, Summary, find_change};
use crate::diagnostics::{Message, messages};
use crate::store::StoreError;

pub type Result<T> = std::result::Result<T, Error>;

/// Why a change couldn't be judged. Nothing was stored.
#[derive(Debug)]
pub enum Error {
    Invalid(Message),
    /// The history isn't in the state that the request assumes.
    Mismatch(Message),
    /// The change affects subjects that the requester doesn't have.
    Forbidden(Message),
    Conflicts(Vec<Conflict>),
    Store(StoreError),
}

impl Error {
    pub fn message(&self) -> Message {
        match self {
            Self::Invalid(why) | Self::Mismatch(why) | Self::Forbidden(why) => why.clone(),
            Self::Conflicts(conflicts) => {
                let names: Vec<_> = conflicts.iter().map(|one| one.name.as_str()).collect();
                messages::same_lines_changed(names.join(", "))
            }
            Self::Store(error) => error.message(),
        }
    }
}

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        Self::Store(error)
    }
}

impl From<Error> for anyhow::Error {
    fn from(error: Error) -> Self {
        error.message().into()
    }
}

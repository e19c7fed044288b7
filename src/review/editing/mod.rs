//! Changes to the site's own rules directory: a [`Draft`] is previewed and then published, and a
//! [`roll_back`] undoes one. Both only write files, so the server takes them as it takes any edit.

mod draft;
mod marks;
mod preview;
mod publish;
mod rollback;
mod text_file;

pub use self::draft::{Conflict, Draft};
pub use self::preview::{check, preview};
pub use self::publish::{publish, why_read_only, zipped};
pub use self::rollback::roll_back;
pub use self::text_file::{is_text, read_for_editing, version_of};
use crate::diagnostics::{Diagnostics, Message, messages};

/// Why nothing was written.
pub enum Refusal {
    BadRequest(Message),
    ReadOnly(Message),
    /// The files or the revisions aren't as the request supposes.
    Mismatch(Message),
    Conflicts(Vec<Conflict>),
    Faults(Message, Diagnostics),
}

impl Refusal {
    pub fn message(&self) -> Message {
        match self {
            Self::BadRequest(why)
            | Self::ReadOnly(why)
            | Self::Mismatch(why)
            | Self::Faults(why, _) => why.clone(),
            Self::Conflicts(_) => messages::draft_conflicts(),
        }
    }

    fn cannot_write(error: anyhow::Error) -> Self {
        Self::ReadOnly(messages::cannot_write(Message::of_error(&error)))
    }
}

//! Rules directories become one immutable, tested [`RuleSet`].
//!
//! [`files`] reads the directories, [`load`] compiles them, and [`test_runner`] runs their tests.

mod culprits;
mod examples;
mod files;
mod lists;
mod load;
mod rule_set;
mod scope;
mod subjects;
mod test_runner;
mod vocabulary;

pub use examples::{
    Doubt, MARKS_FILE, Mark, ParsedExample, Quoted, StoredMark, key as question_key, label_key,
};
pub use files::{
    File, PUBLISHED, PUBLISHED_DIR, Role, SHIPPED_DIR, Snapshot, is_shipped_dir, path_in,
    read_source, role_of,
};
pub use load::{Loader, Options};
pub use rule_set::{Location, Outcome, Output, Reason, RuleSet};
pub use scope::QuestionScope;
pub use subjects::{Subject, Subjects};
#[cfg(any(test, feature = "internals"))]
pub use vocabulary::{FileKind, Names};

/// The rule file that the analysts' word routes become.
pub const ROUTES_FILE: &str = "words.rule";

//! Looking back at decisions, and acting on what is seen: what the commands and the workbench share.

mod audit;
mod changes;
pub mod editing;
mod explain;
mod explain_text;
mod export;
mod matrix;
mod period;
mod pick_reason;
mod picks;
mod queue;
mod replay;
mod scores;
mod search;
mod survey;
mod timeline;
mod usage;

pub use audit::{Answer, Audit, AuditFolder};
pub use changes::Report;
pub use explain::explain;
pub use export::{Questions, cells};
pub use period::Period;
pub use replay::Replay;
pub use scores::Scores;
pub use search::{Cursor, Filter, search};
pub use survey::Survey;
pub use timeline::{Entry, Standing, Timeline};
pub use usage::Usage;

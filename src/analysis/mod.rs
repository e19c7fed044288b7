//! Looking back at decisions: what the commands and the workbench share.

mod audit;
mod changes;
mod explain;
mod explain_text;
mod export;
mod mark_effect;
mod matrix;
mod period;
mod pick_reason;
mod picks;
mod queue;
mod replay;
mod scores;
mod survey;
mod usage;

pub use audit::{BlindAudit, Score, draw_audit};
pub use changes::Report;
pub use explain::{Explanation, explain};
pub use export::{Questions, cells};
pub use mark_effect::MarkEffect;
pub use period::Period;
pub use replay::Replay;
pub use scores::Scores;
pub use survey::{QueueItem, SubjectRows, Survey};
pub use usage::Usage;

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
mod quality;
mod queue;
mod ranking;
mod replay;
mod scores;
mod survey;
mod upload;
mod usage;

pub use audit::{BlindAudit, Score, draw_audit};
pub use changes::ReplayReport;
pub use explain::{Explanation, explain};
pub use export::{Questions, cells};
pub use mark_effect::MarkEffect;
pub use period::Period;
pub use quality::Quality;
pub use queue::{Assignment, OpenQuestions, Unpublished};
pub use replay::Replay;
pub use scores::EvalScores;
pub use survey::{SubjectRows, Survey, cells_with_subject};
pub use upload::UploadReader;
pub use usage::Usage;

//! Looking back at decisions: what the commands and the workbench share.

mod changes;
mod explain;
mod explain_text;
mod export;
mod logs;
mod matrix;
mod replay;
mod scores;

pub use changes::Report;
pub use explain::explain;
pub use export::Questions;
pub use logs::{LogFault, read_logs};
pub use replay::Replay;
pub use scores::Scores;

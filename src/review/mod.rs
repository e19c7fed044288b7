//! Looking back at decisions: what the commands and the workbench share.

mod changes;
mod explain;
mod explain_text;
mod export;
mod matrix;
mod replay;
mod scores;
mod survey;
mod timeline;

pub use changes::Report;
pub use explain::explain;
pub use export::Questions;
pub use replay::Replay;
pub use scores::Scores;
pub use survey::Survey;
pub use timeline::Timeline;

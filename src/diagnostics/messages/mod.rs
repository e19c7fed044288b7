//! Every message, in English and in Chinese.

mod commands;
mod decisions;
mod files;
mod labelling;
mod operation;
mod privacy;
mod report;
mod revisions;
mod rules;
mod servers;
mod store;
mod syntax;
mod tables;
mod workbench;

pub use commands::*;
pub use decisions::*;
pub use files::*;
pub use labelling::*;
pub use operation::*;
pub use privacy::*;
pub use report::*;
pub use revisions::*;
pub use rules::*;
pub use servers::*;
pub use store::*;
pub use syntax::*;
pub use tables::*;
pub use workbench::*;

use super::language::messages;

messages! {
    did_you_mean(word) { "did you mean `{word}`?", "是不是想写 `{word}`？" }
    only_the_first(count) {
        "Only the first {count} errors and warnings are shown.",
        "只显示前 {count} 条错误和警告。"
    }
}

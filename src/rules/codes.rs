//! Stable codes for faults in files and tables. `docs/diagnostics.md` explains each.

use crate::template::Code;

pub const UNREADABLE: Code = Code("IG301");
pub const NO_RULE_FILE: Code = Code("IG302");
pub const EMPTY_FILE: Code = Code("IG303");
pub const NOT_TEXT: Code = Code("IG304");
pub const TOO_LARGE: Code = Code("IG305");
pub const NOT_LOADED: Code = Code("IG306");
pub const BACKUP_COPY: Code = Code("IG307");
pub const ODD_KEYWORD: Code = Code("IG308");
pub const NO_PROMPT: Code = Code("IG309");

pub const BAD_HEADER: Code = Code("IG401");
pub const BAD_ROW: Code = Code("IG402");
pub const IGNORED_COLUMN: Code = Code("IG403");
pub const EXAMPLES_DISAGREE: Code = Code("IG404");
pub const TEST_FAILED: Code = Code("IG405");

//! Stable codes for faults in a template. `docs/diagnostics.md` explains each.

use super::Code;

pub const UNCLOSED_BLOCK: Code = Code("IG101");
pub const STRAY_DIRECTIVE: Code = Code("IG102");
pub const BRANCH_AFTER_LAST: Code = Code("IG103");
pub const MALFORMED_DIRECTIVE: Code = Code("IG104");
pub const UNCLOSED_QUOTE: Code = Code("IG105");
pub const TOO_DEEP: Code = Code("IG106");
pub const BAD_SETTER_NUMBER: Code = Code("IG107");
pub const TEXT_BEFORE_CASE: Code = Code("IG108");

pub const UNKNOWN_NAME: Code = Code("IG201");
pub const UNKNOWN_FUNCTION: Code = Code("IG202");
pub const UNKNOWN_LIST: Code = Code("IG203");
pub const BAD_REGEX: Code = Code("IG204");
pub const EMPTY_KEYWORD: Code = Code("IG205");
pub const UNSUPPLIED_NAME: Code = Code("IG206");
pub const IMPOSSIBLE_LITERAL: Code = Code("IG207");
pub const NUMBER_AGAINST_TEXT: Code = Code("IG208");
pub const FORBIDDEN_NAME: Code = Code("IG209");
pub const STRAY_TEXT: Code = Code("IG210");
pub const SETTER_IN_RULE: Code = Code("IG211");
pub const NAME_AS_LITERAL: Code = Code("IG212");
pub const SEARCH_TOO_LARGE: Code = Code("IG213");
pub const UNREACHABLE: Code = Code("IG214");

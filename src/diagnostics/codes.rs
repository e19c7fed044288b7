//! The stable code of each kind of diagnostic. `docs/diagnostics.md` explains each.

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Code(pub(super) &'static str);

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
pub const ODD_LITERAL: Code = Code("IG215");

pub const UNREADABLE: Code = Code("IG301");
pub const NO_RULE_FILE: Code = Code("IG302");
pub const EMPTY_FILE: Code = Code("IG303");
pub const NOT_TEXT: Code = Code("IG304");
pub const TOO_LARGE: Code = Code("IG305");
pub const NOT_LOADED: Code = Code("IG306");
pub const BACKUP_COPY: Code = Code("IG307");
pub const ODD_KEYWORD: Code = Code("IG308");
pub const NO_PROMPT: Code = Code("IG309");
pub const STALE_COPY: Code = Code("IG310");

pub const BAD_HEADER: Code = Code("IG401");
pub const BAD_ROW: Code = Code("IG402");
pub const IGNORED_COLUMN: Code = Code("IG403");
pub const EXAMPLES_DISAGREE: Code = Code("IG404");
pub const TEST_FAILED: Code = Code("IG405");
pub const PASSED_OVER: Code = Code("IG406");
pub const LOST_CHARACTERS: Code = Code("IG407");

pub const BAD_SETTINGS: Code = Code("IG501");
pub const NEEDS_ATTENTION: Code = Code("IG502");
pub const UNREACHABLE_SERVER: Code = Code("IG503");

pub const HELD: Code = Code("IG601");
pub const UNDONE: Code = Code("IG602");

//! How two versions of a file differ.

use std::time::Duration;

use similar::TextDiff;

use crate::store::{Blob, Edit};
use crate::text::read_text;

/// After this time the diff is still correct, but may not be minimal.
const DIFF_TIME: Duration = Duration::from_secs(1);

pub fn unified_diff(old: &str, new: &str) -> String {
    let diff = TextDiff::configure()
        .timeout(DIFF_TIME)
        .diff_lines(old, new);
    diff.unified_diff().missing_newline_hint(false).to_string()
}

/// Returns `None` for a workbook, or for other bytes that aren't UTF-8 text.
pub fn diff_of(edit: &Edit) -> Option<String> {
    let as_text = |blob: &Option<Blob>| {
        let bytes = blob.as_ref().map_or(&[][..], |blob| &blob.bytes);
        Some(read_text(bytes).ok()?.replace("\r\n", "\n"))
    };
    Some(unified_diff(&as_text(&edit.old)?, &as_text(&edit.new)?))
}

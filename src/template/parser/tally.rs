//! Counts the parts of a program, since each takes far more memory than its text.

use crate::diagnostics::{Diagnostic, Diagnostics, codes, messages};
use crate::text::{Source, Span};

const MAX_PARTS: usize = 1_000_000;

/// The counts for all the files of one program together.
#[derive(Clone, Copy, Default)]
pub struct SizeCounter {
    parts: usize,
    pub regexes: usize,
}

impl SizeCounter {
    /// Returns false if the part is past the limit. The first such part is reported.
    pub fn count(&mut self, source: &Source, span: Span, diagnostics: &mut Diagnostics) -> bool {
        self.parts += 1;
        if self.parts == MAX_PARTS + 1 {
            let message = messages::too_many_parts(MAX_PARTS);
            let error = Diagnostic::at(codes::TOO_LARGE, source, span, message);
            diagnostics.push(error.help(messages::move_words_to_lists()));
        }
        !self.is_over_limit()
    }

    pub fn is_over_limit(&self) -> bool {
        self.parts > MAX_PARTS
    }
}

//! Plain text: decoding it, folding it, masking it, and finding places in it.

mod decode;
mod fold;
mod mask;
mod source;
mod suggest;

pub use decode::{Decoded, NotText, read_text};
pub use fold::{fold, trim_end_punctuation, unfold};
pub use mask::{MASK, Masker};
pub use source::{Source, Span, line_breaks};
pub use suggest::closest;

/// As much of the start of `text` as fits in `bytes`.
pub fn clip(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

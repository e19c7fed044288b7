//! Reads one file, and turns it into text.

use std::fs;
use std::io::{self, Read};
use std::path::Path;

use super::File;
use crate::diagnostics::{Diagnostic, Diagnostics, codes, messages};
use crate::text::{Source, line_breaks, read_text};

pub const MAX_FILE_BYTES: u64 = 16 << 20;
/// The limit for all rules, lists and the prompt together. A line takes memory however short it is.
const MAX_LINES: usize = 2_000_000;

/// Reads one template that is named on the command line.
pub fn read_source(path: &Path) -> Result<Source, Diagnostic> {
    let shown = path.display().to_string();
    let text = decode(&shown, &read_limited(path, &shown)?)?;
    Ok(Source::new(shown, text))
}

pub fn read_limited(path: &Path, shown: &str) -> Result<Vec<u8>, Diagnostic> {
    let bytes =
        read_unless_too_large(path).map_err(|error| Diagnostic::unreadable(shown, &error))?;
    bytes.ok_or_else(|| {
        let message = messages::file_too_large(MAX_FILE_BYTES >> 20);
        Diagnostic::in_file(codes::TOO_LARGE, shown, message).help(messages::split_it())
    })
}

fn read_unless_too_large(path: &Path) -> io::Result<Option<Vec<u8>>> {
    let file = fs::File::open(path)?;
    let size = file.metadata()?.len();
    if size > MAX_FILE_BYTES {
        return Ok(None);
    }
    // The file may be growing, or may be a pipe, which has no size.
    let mut bytes = Vec::with_capacity(size as usize);
    file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    Ok((bytes.len() as u64 <= MAX_FILE_BYTES).then_some(bytes))
}

fn decode(path: &str, bytes: &[u8]) -> Result<String, Diagnostic> {
    read_text(bytes).map_err(|error| Diagnostic::unreadable(path, &error))
}

/// Decodes the rules, the lists and the prompt of one load, and counts their lines.
#[derive(Default)]
pub struct TextReader {
    lines: usize,
}

impl TextReader {
    pub fn read(&mut self, file: &File, diagnostics: &mut Diagnostics) -> Option<Source> {
        if self.lines > MAX_LINES {
            return None;
        }
        match self.try_read(file) {
            Ok(source) => Some(source),
            Err(error) => {
                diagnostics.push(error);
                None
            }
        }
    }

    fn try_read(&mut self, file: &File) -> Result<Source, Diagnostic> {
        let text = decode(&file.path, &file.bytes)?;
        if text.is_empty() {
            return Err(Diagnostic::empty_file(&file.path));
        }
        self.count(file, line_breaks(text.as_bytes()).count())?;
        Ok(Source::new(&file.path, text))
    }

    pub fn count(&mut self, file: &File, lines: usize) -> Result<(), Diagnostic> {
        self.lines += lines;
        if self.lines > MAX_LINES {
            let message = messages::too_many_lines(MAX_LINES);
            let error = Diagnostic::in_file(codes::TOO_LARGE, &file.path, message);
            return Err(error.help(messages::remove_some()));
        }
        Ok(())
    }
}

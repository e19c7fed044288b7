//! The one place where a file's bytes become text.

use std::io::{self, BufRead, Read};

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};

/// Bytes that aren't text in the encoding that they were read as.
#[derive(Debug)]
pub struct NotText {
    pub line: usize,
    pub encoding: &'static Encoding,
}

impl std::fmt::Display for NotText {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "line {} is not {} text", self.line, self.encoding.name())
    }
}

impl std::error::Error for NotText {}

impl NotText {
    /// The decoding error inside an error from [`Decoded`], if there is one.
    pub fn behind(error: &io::Error) -> Option<&Self> {
        error.get_ref()?.downcast_ref()
    }
}

/// Reads all of a file that is UTF-8, or what its byte-order mark says.
pub fn read_text(bytes: impl BufRead) -> io::Result<String> {
    io::read_to_string(Decoded::new(bytes, UTF_8))
}

/// A stream of bytes as UTF-8. A byte-order mark overrides the encoding given.
pub struct Decoded<R> {
    bytes: R,
    decoder: Decoder,
    text: io::Cursor<String>,
    lines_read: usize,
    finished: bool,
}

impl<R: BufRead> Decoded<R> {
    pub fn new(bytes: R, encoding: &'static Encoding) -> Self {
        let text = io::Cursor::new(String::with_capacity(16 << 10));
        Self {
            bytes,
            decoder: encoding.new_decoder(),
            text,
            lines_read: 0,
            finished: false,
        }
    }

    fn decode_more(&mut self) -> io::Result<()> {
        self.text.set_position(0);
        let text = self.text.get_mut();
        text.clear();
        let bytes = self.bytes.fill_buf()?;
        self.finished = bytes.is_empty();
        let (result, used) =
            self.decoder
                .decode_to_string_without_replacement(bytes, text, self.finished);
        self.bytes.consume(used);

        // Reject NULs: real text has none, but UTF-16 without a byte-order mark does, as does a file zeroed by a crash.
        let nul = text.find('\0');
        self.lines_read += text[..nul.unwrap_or(text.len())].matches('\n').count();
        if nul.is_some() || matches!(result, DecoderResult::Malformed(..)) {
            let cause = NotText {
                line: self.lines_read + 1,
                encoding: self.decoder.encoding(),
            };
            return Err(io::Error::new(io::ErrorKind::InvalidData, cause));
        }
        Ok(())
    }
}

impl<R: BufRead> Read for Decoded<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while !self.finished && self.text.fill_buf()?.is_empty() {
            self.decode_more()?;
        }
        self.text.read(out)
    }
}

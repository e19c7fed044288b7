//! A file's text, and positions in it.

/// A range of bytes in a [`Source`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        Self { start, end }
    }

    /// From the start of this span to the end of `last`.
    pub fn to(self, last: Span) -> Self {
        Self::new(self.start, last.end)
    }
}

/// A named text whose lines end in LF, CRLF or CR.
#[derive(Debug)]
pub struct Source {
    pub path: String,
    pub text: String,
    line_starts: Vec<usize>,
}

impl Source {
    pub fn new(path: impl Into<String>, text: impl Into<String>) -> Self {
        let text = text.into();
        let mut line_starts = vec![0];
        line_starts.extend(line_breaks(text.as_bytes()).map(|at| at + 1));
        Self {
            path: path.into(),
            text,
            line_starts,
        }
    }

    pub fn slice(&self, span: Span) -> &str {
        &self.text[span.start..span.end]
    }

    /// The line that holds a byte, counted from 1.
    pub fn line(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|start| *start <= offset)
    }

    /// The column of a byte, in characters and counted from 1.
    pub fn column(&self, offset: usize) -> usize {
        self.text[self.line_around(offset).start..offset]
            .chars()
            .count()
            + 1
    }

    /// The whole line that holds a byte, without its line break.
    pub fn line_around(&self, offset: usize) -> Span {
        let line = self.line(offset);
        let start = self.line_starts[line - 1];
        let next = self
            .line_starts
            .get(line)
            .copied()
            .unwrap_or(self.text.len());
        Span::new(
            start,
            start + self.text[start..next].trim_end_matches(['\r', '\n']).len(),
        )
    }

    pub fn lines(&self) -> impl Iterator<Item = Span> {
        self.line_starts
            .iter()
            .map(|start| self.line_around(*start))
    }

    /// The span without the white space at both ends.
    pub fn trim(&self, span: Span) -> Span {
        let text = self.slice(span);
        let start = span.end - text.trim_start().len();
        Span::new(start, start + text.trim().len())
    }
}

/// The offset of the last byte of each line break.
pub fn line_breaks(bytes: &[u8]) -> impl Iterator<Item = usize> {
    memchr::memchr2_iter(b'\r', b'\n', bytes).filter(|at| !bytes[*at..].starts_with(b"\r\n"))
}

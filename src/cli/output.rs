//! What the reporting commands share: JSON, diagnostics and progress.

use std::io::{self, BufWriter, IsTerminal, StdoutLock, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use serde::Serialize;

use crate::diagnostics::{Diagnostics, Language, Message, messages};

pub fn stdout() -> BufWriter<StdoutLock<'static>> {
    BufWriter::new(io::stdout().lock())
}

pub fn json(value: &impl Serialize) -> io::Result<()> {
    let mut out = stdout();
    serde_json::to_writer_pretty(&mut out, value)?;
    writeln!(out)?;
    out.flush()
}

/// Diagnostics go to standard error, which keeps standard output to the result.
pub fn warn(diagnostics: &Diagnostics, language: Language) {
    if !diagnostics.is_empty() {
        eprintln!("{}\n", diagnostics.to_text(language));
    }
}

/// Prints a warning that isn't a diagnostic.
pub fn warn_that(message: &Message, language: Language) {
    eprintln!("{}", messages::as_warning(message).text(language));
}

pub fn exported(
    path: &Path,
    questions: usize,
    cells_cut: usize,
    left_out: usize,
    language: Language,
) {
    eprintln!(
        "{}",
        messages::wrote_questions(questions, path.display().to_string()).text(language)
    );
    if cells_cut > 0 {
        eprintln!("{}", messages::cells_cut(cells_cut).text(language));
    }
    if left_out > 0 {
        eprintln!("{}", messages::decisions_left_out(left_out).text(language));
    }
}

/// Reports progress on standard error, once the work turns out to be long.
pub struct Progress {
    language: Language,
    count: usize,
    last_shown: Instant,
}

impl Progress {
    const EVERY_ITEMS: usize = 100_000;
    const EVERY: Duration = Duration::from_secs(2);

    pub fn new(language: Language) -> Self {
        Self {
            language,
            count: 0,
            last_shown: Instant::now(),
        }
    }

    /// Counts one more row of a table.
    pub fn count_rows(&mut self) {
        self.count_one(messages::rows_so_far);
    }

    /// Counts one more decision of a log.
    pub fn count_decisions(&mut self) {
        self.count_one(messages::decisions_so_far);
    }

    /// Shows the description, at most once every [`Self::EVERY`].
    pub fn show(&mut self, describe: impl FnOnce() -> Message) {
        if self.last_shown.elapsed() > Self::EVERY {
            self.print(&describe());
        }
    }

    fn count_one(&mut self, describe: impl FnOnce(usize) -> Message) {
        self.count += 1;
        let count = self.count;
        if count.is_multiple_of(Self::EVERY_ITEMS) {
            self.print(&describe(count));
        } else {
            self.show(|| describe(count));
        }
    }

    fn print(&mut self, message: &Message) {
        self.last_shown = Instant::now();
        let end = if io::stderr().is_terminal() {
            '\r'
        } else {
            '\n'
        };
        eprint!("{}{end}", message.text(self.language));
    }
}

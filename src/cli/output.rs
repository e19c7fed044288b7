//! What the reporting commands share: JSON, diagnostics and progress.

use std::io::{self, BufWriter, IsTerminal, StdoutLock, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use serde::Serialize;

use crate::diagnostics::{Diagnostics, Language, messages};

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

/// Says on standard error how far some work has got, once it proves long.
pub struct Progress {
    count: usize,
    last_shown: Instant,
}

impl Default for Progress {
    fn default() -> Self {
        Self {
            count: 0,
            last_shown: Instant::now(),
        }
    }
}

impl Progress {
    const EVERY_ITEMS: usize = 100_000;
    const EVERY: Duration = Duration::from_secs(2);

    /// Counts one more item.
    pub fn count(&mut self, noun: &str) {
        self.count += 1;
        let count = self.count;
        let describe = || format!("{count} {noun} so far");
        if count.is_multiple_of(Self::EVERY_ITEMS) {
            self.print(&describe());
        } else {
            self.show(describe);
        }
    }

    /// Shows the description if it is time to.
    pub fn show(&mut self, describe: impl FnOnce() -> String) {
        if self.last_shown.elapsed() > Self::EVERY {
            self.print(&describe());
        }
    }

    fn print(&mut self, text: &str) {
        self.last_shown = Instant::now();
        let end = if io::stderr().is_terminal() {
            '\r'
        } else {
            '\n'
        };
        eprint!("{text}{end}");
    }
}

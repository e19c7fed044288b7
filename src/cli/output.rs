//! What the reporting commands share: JSON, diagnostics and progress.

use std::io::{self, BufWriter, IsTerminal, StdoutLock, Write};
use std::time::{Duration, Instant};

use serde::Serialize;

use crate::diagnostics::{Diagnostics, Language};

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

/// Counts items, and says so on standard error once the work proves long.
pub struct Progress {
    noun: &'static str,
    count: usize,
    last_shown: Instant,
}

impl Progress {
    const EVERY_ITEMS: usize = 100_000;
    const EVERY: Duration = Duration::from_secs(2);

    pub fn new(noun: &'static str) -> Self {
        Self {
            noun,
            count: 0,
            last_shown: Instant::now(),
        }
    }

    pub fn tick(&mut self) {
        self.count += 1;
        if self.count.is_multiple_of(Self::EVERY_ITEMS) || self.last_shown.elapsed() > Self::EVERY {
            self.last_shown = Instant::now();
            eprint!(
                "{} {} so far{}",
                self.count,
                self.noun,
                if io::stderr().is_terminal() {
                    '\r'
                } else {
                    '\n'
                }
            );
        }
    }
}

//! What the reporting commands share: JSON, progress, and the table of types against types.

use std::io::{self, BufWriter, IsTerminal, StdoutLock, Write};
use std::time::{Duration, Instant};

use serde::{Serialize, Serializer};

use crate::protocol::QueryType;
use crate::template::Diagnostics;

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
pub fn warn(diagnostics: &Diagnostics) {
    if !diagnostics.is_empty() {
        eprintln!("{diagnostics}\n");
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

/// Counts by a row's type and a column's.
#[derive(Default)]
pub struct Matrix([[usize; 3]; 3]);

impl Matrix {
    pub fn add(&mut self, row: QueryType, column: QueryType) {
        self.0[row as usize][column as usize] += 1;
    }

    pub fn get(&self, row: QueryType, column: QueryType) -> usize {
        self.0[row as usize][column as usize]
    }

    pub fn total(&self) -> usize {
        self.0.as_flattened().iter().sum()
    }

    /// How many have the same type both ways.
    pub fn agreed(&self) -> usize {
        QueryType::ALL
            .iter()
            .map(|kind| self.get(*kind, *kind))
            .sum()
    }

    pub fn write(&self, out: &mut impl Write, corner: &str) -> io::Result<()> {
        let [a, b, c] = QueryType::ALL;
        writeln!(out, "{corner:<18}{a:>15}{b:>15}{c:>15}")?;
        QueryType::ALL
            .iter()
            .zip(self.0)
            .try_for_each(|(row, [a, b, c])| writeln!(out, "{row:<18}{a:>15}{b:>15}{c:>15}"))
    }
}

/// `{"row type": {"column type": count}}`
impl Serialize for Matrix {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let by_column = |counts: [usize; 3]| {
            QueryType::NAMES
                .into_iter()
                .zip(counts)
                .collect::<serde_json::Value>()
        };
        serializer.collect_map(QueryType::NAMES.into_iter().zip(self.0.map(by_column)))
    }
}

//! A confusion matrix of types.

use std::io::{self, Write};

use serde::{Serialize, Serializer};
use unicode_width::UnicodeWidthStr;

use crate::diagnostics::{Language, Localize, Message};
use crate::protocol::QueryType;

const HEAD_WIDTH: usize = 18;
const CELL_WIDTH: usize = 15;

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

    /// The sum of the diagonal.
    pub fn agreed(&self) -> usize {
        QueryType::ALL
            .iter()
            .map(|kind| self.get(*kind, *kind))
            .sum()
    }

    pub fn write(
        &self,
        out: &mut impl Write,
        corner: &Message,
        language: Language,
    ) -> io::Result<()> {
        let names = QueryType::ALL.map(|kind| kind.localize(language));
        write_row(out, corner.text(language), &names)?;
        for (name, counts) in names.iter().zip(self.0) {
            write_row(out, name, &counts.map(|count| count.to_string()))?;
        }
        Ok(())
    }
}

/// Writes one line of a table, with its head left-aligned and its cells right-aligned.
pub(super) fn write_row(out: &mut impl Write, head: &str, cells: &[String]) -> io::Result<()> {
    write!(out, "{head}{}", padding(head, HEAD_WIDTH))?;
    for cell in cells {
        write!(out, "{}{cell}", padding(cell, CELL_WIDTH))?;
    }
    writeln!(out)
}

/// The spaces that fill a column. `format!` counts characters, but a Chinese one is two cells wide.
pub(super) fn padding(text: &str, width: usize) -> String {
    " ".repeat(width.saturating_sub(text.width()))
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

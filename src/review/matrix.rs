//! The table of types against types.

use std::io::{self, Write};

use serde::{Serialize, Serializer};

use crate::protocol::QueryType;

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
        for (row, [a, b, c]) in QueryType::ALL.iter().zip(self.0) {
            writeln!(out, "{row:<18}{a:>15}{b:>15}{c:>15}")?;
        }
        Ok(())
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

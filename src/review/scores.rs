//! Accuracy, F1, and how well the model's confidence foretells its being right.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;

use super::matrix::Matrix;
use crate::model::Guess;
use crate::protocol::QueryType;
use crate::question::Label;
use crate::rules::Outcome;

/// Each band of confidence runs from its own figure to the next.
const BAND_EDGES: [f64; 6] = [0.0, 0.5, 0.7, 0.9, 0.97, 1.0];

#[derive(Default)]
pub struct Scores {
    confusion: Matrix,
    none: NoneScore,
    /// Guesses made and guesses right, by band.
    guesses: [(usize, usize); BAND_EDGES.len() - 1],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary<'a> {
    rows: usize,
    correct: usize,
    accuracy: f64,
    /// Over the types that were expected or given at least once.
    macro_f1: f64,
    types: BTreeMap<QueryType, TypeScore>,
    /// Expected, then got.
    confusion: &'a Matrix,
    guess_bands: Vec<Band>,
    none: NoneScore,
}

/// The rows that expect the user's choice to be left alone. They count towards accuracy, and not
/// towards any type.
#[derive(Clone, Copy, Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct NoneScore {
    rows: usize,
    left_alone: usize,
}

#[derive(Serialize)]
struct TypeScore {
    rows: usize,
    precision: f64,
    recall: f64,
    f1: f64,
}

#[derive(Serialize)]
struct Band {
    from: f64,
    to: f64,
    rows: usize,
    accuracy: f64,
}

fn ratio(part: usize, whole: usize) -> f64 {
    part as f64 / whole.max(1) as f64
}

impl Scores {
    pub fn add(&mut self, expected: Label, outcome: &Outcome, guess: Option<Guess>) {
        let Label::Type(expected) = expected else {
            self.none.rows += 1;
            self.none.left_alone += usize::from(outcome.is_left_alone);
            return;
        };
        self.confusion.add(expected, outcome.kind);
        if let Some(guess) = guess {
            let band =
                BAND_EDGES[1..self.guesses.len()].partition_point(|edge| *edge <= guess.confidence);
            self.guesses[band].0 += 1;
            self.guesses[band].1 += usize::from(guess.kind == expected);
        }
    }

    pub fn rows(&self) -> usize {
        self.confusion.total() + self.none.rows
    }

    pub fn summary(&self) -> Summary<'_> {
        let score = |kind: QueryType| {
            let right = self.confusion.get(kind, kind);
            let expected = QueryType::ALL
                .iter()
                .map(|got| self.confusion.get(kind, *got))
                .sum();
            let given = QueryType::ALL
                .iter()
                .map(|expected| self.confusion.get(*expected, kind))
                .sum();
            let f1 = ratio(2 * right, expected + given);
            let score = TypeScore {
                rows: expected,
                precision: ratio(right, given),
                recall: ratio(right, expected),
                f1,
            };
            (expected + given > 0).then_some((kind, score))
        };
        let types: BTreeMap<_, _> = QueryType::ALL.into_iter().filter_map(score).collect();
        let bands = BAND_EDGES
            .windows(2)
            .zip(self.guesses)
            .filter(|(_, (rows, _))| *rows > 0);
        let total_f1 = types.values().fold(0.0, |total, score| total + score.f1);
        let correct = self.confusion.agreed() + self.none.left_alone;
        Summary {
            rows: self.rows(),
            correct,
            accuracy: ratio(correct, self.rows()),
            none: self.none,
            macro_f1: total_f1 / types.len().max(1) as f64,
            types,
            confusion: &self.confusion,
            guess_bands: bands
                .map(|(edges, (rows, right))| Band {
                    from: edges[0],
                    to: edges[1],
                    rows,
                    accuracy: ratio(right, rows),
                })
                .collect(),
        }
    }
}

impl Summary<'_> {
    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        self.confusion.write(out, "expected \\ got")?;
        writeln!(
            out,
            "\n{:<18}{:>15}{:>15}{:>15}",
            "", "precision", "recall", "F1"
        )?;
        for (
            kind,
            TypeScore {
                precision,
                recall,
                f1,
                ..
            },
        ) in &self.types
        {
            writeln!(out, "{kind:<18}{precision:>15.3}{recall:>15.3}{f1:>15.3}")?;
        }
        let NoneScore { rows, left_alone } = self.none;
        if rows > 0 {
            writeln!(out, "\nnone: {left_alone} of {rows} rows were left alone")?;
        }
        if !self.guess_bands.is_empty() {
            writeln!(
                out,
                "\n{:<18}{:>15}{:>15}",
                "guess.confidence", "rows", "guess right"
            )?;
        }
        for Band {
            from,
            to,
            rows,
            accuracy,
        } in &self.guess_bands
        {
            writeln!(
                out,
                "{:<18}{rows:>15}{accuracy:>15.3}",
                format!("{from:.2} to {to:.2}")
            )?;
        }
        writeln!(
            out,
            "\naccuracy {:.3} ({} of {} rows)\nmacro-F1 {:.3}",
            self.accuracy, self.correct, self.rows, self.macro_f1
        )
    }
}

//! Evaluation metrics: accuracy, F1, and the calibration of the model's confidence.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;

use super::matrix::{Matrix, write_row};
use super::picks::Picks;
use crate::diagnostics::{Language, Localize, messages};
use crate::model::Guess;
use crate::protocol::QueryType;
use crate::question::Label;
use crate::rules::Outcome;

/// The edges of the confidence bands.
const BAND_EDGES: [f64; 6] = [0.0, 0.5, 0.7, 0.9, 0.97, 1.0];

#[derive(Default)]
pub struct EvalScores {
    /// Rows that have no label, and count towards nothing else.
    pub unlabelled: usize,
    confusion: Matrix,
    none: NoneScore,
    picks: Picks,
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
    /// Rows are the expected types, and columns the actual ones.
    confusion: &'a Matrix,
    guess_bands: Vec<Band>,
    none: NoneScore,
    picks: Picks,
    unlabelled: usize,
}

/// The rows that expect the user's pick to stand. They count towards accuracy, but not towards any type.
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

impl EvalScores {
    pub fn add(
        &mut self,
        picked: QueryType,
        expected: Label,
        outcome: &Outcome,
        guess: Option<Guess>,
    ) {
        let Label::Type(expected) = expected else {
            self.none.rows += 1;
            self.none.left_alone += usize::from(outcome.is_left_alone);
            return;
        };
        self.confusion.add(expected, outcome.kind);
        self.picks.add(picked, expected, outcome.kind);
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
            picks: self.picks,
            unlabelled: self.unlabelled,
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
    pub fn write(&self, out: &mut impl Write, language: Language) -> io::Result<()> {
        self.confusion
            .write(out, &messages::heading_expected_got(), language)?;
        self.write_types(out, language)?;
        writeln!(out)?;
        for line in self.picks.in_words() {
            writeln!(out, "{}", line.text(language))?;
        }
        let NoneScore { rows, left_alone } = self.none;
        if rows > 0 {
            let line = messages::none_rows_left_alone(left_alone, rows);
            writeln!(out, "\n{}", line.text(language))?;
        }
        if !self.guess_bands.is_empty() {
            self.write_bands(out, language)?;
        }
        if self.unlabelled > 0 {
            let line = messages::unlabelled_rows_skipped(self.unlabelled);
            writeln!(out, "\n{}", line.text(language))?;
        }
        let totals = messages::accuracy_and_f1(
            rounded(self.accuracy),
            self.correct,
            self.rows,
            rounded(self.macro_f1),
        );
        writeln!(out, "\n{}", totals.text(language))
    }

    fn write_types(&self, out: &mut impl Write, language: Language) -> io::Result<()> {
        let headings = [
            messages::heading_precision().localize(language),
            messages::heading_recall().localize(language),
            "F1".to_owned(),
        ];
        writeln!(out)?;
        write_row(out, "", &headings)?;
        for (kind, score) in &self.types {
            let cells = [score.precision, score.recall, score.f1].map(rounded);
            write_row(out, &kind.localize(language), &cells)?;
        }
        Ok(())
    }

    fn write_bands(&self, out: &mut impl Write, language: Language) -> io::Result<()> {
        let headings = [
            messages::heading_rows().localize(language),
            messages::heading_guess_right().localize(language),
        ];
        writeln!(out)?;
        write_row(
            out,
            messages::heading_confidence().text(language),
            &headings,
        )?;
        for band in &self.guess_bands {
            let range =
                messages::confidence_band(format!("{:.2}", band.from), format!("{:.2}", band.to));
            let cells = [band.rows.to_string(), rounded(band.accuracy)];
            write_row(out, range.text(language), &cells)?;
        }
        Ok(())
    }
}

fn rounded(score: f64) -> String {
    format!("{score:.3}")
}

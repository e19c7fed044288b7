//! How many questions there were, by day, subject and type. These outlive the questions' text.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde::Serialize;

use super::samples::subject_column;
use super::transaction::variant_in;
use super::{Record, Result, Transaction};
use crate::protocol::QueryType;
use crate::question::Question;

/// Past this, a further subject is counted with the questions that name none.
const MAX_ROWS_A_DAY: i64 = 3000;

#[derive(Clone, Copy, Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Counts {
    pub questions: usize,
    /// Decided otherwise than the user chose, whether or not that was enforced.
    pub rerouted: usize,
    pub asked_again: usize,
    pub observed: usize,
    pub unsure: usize,
}

/// What one decision adds to the counts.
pub struct Tally {
    time: Timestamp,
    subject: String,
    kind: QueryType,
    counts: Counts,
}

/// By the day in the system's time zone, the subject's id or "", and the type that was decided.
pub struct DailyCounts {
    pub rows: BTreeMap<(Date, String, QueryType), Counts>,
    zone: TimeZone,
}

impl Counts {
    pub fn share(self, part: usize) -> f64 {
        part as f64 / self.questions.max(1) as f64
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.questions += other.questions;
        self.rerouted += other.rerouted;
        self.asked_again += other.asked_again;
        self.observed += other.observed;
        self.unsure += other.unsure;
    }
}

impl Default for DailyCounts {
    fn default() -> Self {
        Self {
            rows: BTreeMap::new(),
            zone: TimeZone::system(),
        }
    }
}

impl Tally {
    /// An echo isn't counted.
    pub fn of(record: &Record, question: &Question) -> Option<Self> {
        (!record.is_echo).then(|| Self {
            time: record.time,
            subject: subject_column(question.request().subject_id.as_deref()),
            kind: record.kind,
            counts: Counts {
                questions: 1,
                rerouted: record.is_rerouted().into(),
                asked_again: record.is_asked_again().into(),
                observed: record.observed.into(),
                unsure: record.is_unsure().into(),
            },
        })
    }
}

impl DailyCounts {
    pub fn add(&mut self, record: &Record, question: &Question) {
        self.extend(Tally::of(record, question));
    }
}

impl Extend<Tally> for DailyCounts {
    fn extend<T: IntoIterator<Item = Tally>>(&mut self, tallies: T) {
        for tally in tallies {
            let day = self.zone.to_datetime(tally.time).date();
            *self
                .rows
                .entry((day, tally.subject, tally.kind))
                .or_default() += tally.counts;
        }
    }
}

impl Transaction<'_> {
    pub fn add_counts(&self, counts: &DailyCounts) -> Result<()> {
        for ((day, subject, kind), counts) in &counts.rows {
            let day = day.to_string();
            let has_room: Option<bool> = self.value(
                "SELECT CASE WHEN EXISTS (SELECT 1 FROM daily_counts WHERE day = ?1 AND subject = ?2) THEN TRUE
                        ELSE (SELECT COUNT(*) FROM daily_counts WHERE day = ?1) < ?3 END",
                (&day, subject, MAX_ROWS_A_DAY),
            )?;
            let subject = if has_room == Some(true) { subject } else { "" };
            let [questions, rerouted, asked_again, observed, unsure] = [
                counts.questions,
                counts.rerouted,
                counts.asked_again,
                counts.observed,
                counts.unsure,
            ]
            .map(|count| count as i64);
            self.execute(
                "INSERT INTO daily_counts AS old (day, subject, type, questions, rerouted, asked_again, observed, unsure)
                 VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)
                 ON CONFLICT (day, subject, type) DO UPDATE SET questions = old.questions + ?4,
                     rerouted = old.rerouted + ?5, asked_again = old.asked_again + ?6, observed = old.observed + ?7,
                     unsure = old.unsure + ?8",
                (&day, subject, kind.name(), questions, rerouted, asked_again, observed, unsure),
            )?;
        }
        Ok(())
    }

    /// Both days count. Without one, that end is open.
    pub fn daily_counts(&self, since: Option<Date>, until: Option<Date>) -> Result<DailyCounts> {
        let sql = "SELECT day, subject, type, questions, rerouted, asked_again, observed, unsure FROM daily_counts
                   WHERE day BETWEEN ?1 AND ?2";
        let days =
            [since.unwrap_or(Date::ZERO), until.unwrap_or(Date::MAX)].map(|day| day.to_string());
        let rows = self.all(sql, days, |row| {
            let count = |column| row.get::<i64>(column).map(|count| count as usize);
            let counts = Counts {
                questions: count(3)?,
                rerouted: count(4)?,
                asked_again: count(5)?,
                observed: count(6)?,
                unsure: count(7)?,
            };
            Ok((
                (variant_in(row, 0)?, row.get(1)?, variant_in(row, 2)?),
                counts,
            ))
        })?;
        Ok(DailyCounts {
            rows: rows.into_iter().collect(),
            ..DailyCounts::default()
        })
    }
}

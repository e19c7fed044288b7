//! The report on a period: how much was asked, rerouted and asked again, and what audits found.

mod html;
mod outline;
mod workbook;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use jiff::civil::Date;
use jiff::{Span, Timestamp};
use serde::Serialize;

use super::Period;
use super::audit::{MIN_MARKS, Score, SubjectAccuracy};
use crate::engine::LogReader;
use crate::protocol::QueryType;
use crate::rules::{Subject, Subjects};
use crate::store::{Counts, DailyCounts, SubjectScope};

/// Further subjects are counted with the questions that have no subject.
const MAX_SUBJECTS: usize = 1000;
/// Days without a question are filled in, back to this many before the last.
const MAX_FILLED_DAYS: usize = 1000;
const TREND_DAYS: usize = 7;

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    #[cfg_attr(test, ts(type = "string | null"))]
    since: Option<Date>,
    #[cfg_attr(test, ts(type = "string | null"))]
    until: Option<Date>,
    time_zone: String,
    #[cfg_attr(test, ts(type = "string"))]
    counted_at: Timestamp,
    total: Counts,
    types: BTreeMap<QueryType, usize>,
    days: Vec<Day>,
    subjects: Vec<InSubject>,
    trend: Option<Trend>,
    /// How many lines of the decision logs couldn't be read.
    skipped_lines: usize,
    /// Always false: a report covers its whole period.
    is_partial: bool,
    /// The newest of `audits` that covers all the report's subjects, and has enough marks.
    accuracy: Option<Score>,
    accuracy_by_subject: Vec<SubjectAccuracy>,
    /// The audits drawn from decisions in the period, newest first.
    audits: Vec<Score>,
    #[serde(skip)]
    period: Period,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct Day {
    #[cfg_attr(test, ts(type = "string"))]
    date: Date,
    #[serde(flatten)]
    counts: Counts,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct InSubject {
    /// The id is empty for the questions without a subject.
    #[serde(flatten)]
    subject: Subject,
    #[serde(flatten)]
    counts: Counts,
}

/// The counts of the last few days, and of the same number of days before them.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct Trend {
    days: usize,
    before: Counts,
    latest: Counts,
}

impl Usage {
    /// Builds the report from `counts` plus the logs' decisions in the period. `after_each` can show progress.
    pub fn gather(
        mut counts: DailyCounts,
        logs: &[PathBuf],
        period: Period,
        scope: &SubjectScope,
        mut audits: Vec<Score>,
        names: &Subjects,
        mut after_each: impl FnMut(),
    ) -> Result<Self> {
        let mut reader = LogReader::default();
        reader.read_logs(logs, |record, question| {
            if period.contains(record.time) {
                counts.add(&record, &question);
            }
            after_each();
        })?;

        counts
            .rows
            .retain(|(_, subject, _), _| scope.admits(Some(subject)));

        let mut total = Counts::default();
        let mut types = BTreeMap::from(QueryType::ALL.map(|kind| (kind, 0)));
        let mut days = BTreeMap::<Date, Counts>::new();
        let mut subjects = BTreeMap::<Subject, Counts>::new();
        for ((day, subject, kind), counts) in counts.rows {
            total += counts;
            *types.entry(kind).or_default() += counts.questions;
            *days.entry(day).or_default() += counts;
            let subject = names.describe(Some(&subject));
            let subject = subject
                .filter(|subject| subjects.len() < MAX_SUBJECTS || subjects.contains_key(subject));
            *subjects.entry(subject.unwrap_or_default()).or_default() += counts;
        }

        let days = with_empty_days(days);
        let mut subjects: Vec<_> = subjects
            .into_iter()
            .map(|(subject, counts)| InSubject { subject, counts })
            .collect();
        subjects.sort_by_key(|one| std::cmp::Reverse(one.counts.questions));
        audits.retain(|audit| period.overlaps(audit.since, audit.until));
        Ok(Self {
            since: period.since,
            until: period.until,
            time_zone: Period::zone_name(&period.zone),
            counted_at: Timestamp::now(),
            total,
            types,
            trend: Trend::of(&days),
            days,
            subjects,
            skipped_lines: reader.skipped.torn + reader.skipped.damaged,
            is_partial: false,
            accuracy: audits
                .iter()
                .find(|audit| audit.marked >= MIN_MARKS && audit.scope == *scope)
                .cloned(),
            accuracy_by_subject: SubjectAccuracy::of_each(&audits, names),
            audits,
            period,
        })
    }
}

fn with_empty_days(mut days: BTreeMap<Date, Counts>) -> Vec<Day> {
    if let (Some(&first), Some(&last)) = (days.keys().next(), days.keys().next_back()) {
        let backwards = last.series(Span::new().days(-1)).take(MAX_FILLED_DAYS);
        for date in backwards.take_while(|date| *date > first) {
            days.entry(date).or_default();
        }
    }
    days.into_iter()
        .map(|(date, counts)| Day { date, counts })
        .collect()
}

impl Trend {
    /// Compares two spans of a week, or of half the days if there are fewer than two weeks.
    fn of(days: &[Day]) -> Option<Self> {
        let length = TREND_DAYS.min(days.len() / 2);
        let mut spans = days.rchunks_exact(length.max(1)).map(|span| {
            let mut sum = Counts::default();
            for day in span {
                sum += day.counts;
            }
            sum
        });
        Some(Self {
            days: length,
            latest: spans.next()?,
            before: spans.next()?,
        })
    }
}

pub fn percent(share: f64) -> String {
    format!("{:.1}%", share * 100.0)
}

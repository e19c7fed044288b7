//! Some days in local time, and the decisions that were logged in them.

use std::ops::ControlFlow;
use std::path::PathBuf;

use anyhow::{Context, Result};
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde::Serialize;

use crate::diagnostics::{Message, messages};
use crate::engine::{Echoes, Record, lines};
use crate::question::Question;

#[derive(Clone)]
pub struct Period {
    /// The first day and the last. Without one, that end is open.
    pub since: Option<Date>,
    pub until: Option<Date>,
    pub zone: TimeZone,
    pub start: Timestamp,
    /// Just past the last moment.
    pub end: Timestamp,
}

/// What a reading of logs had to leave out.
#[derive(Clone, Copy, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Gaps {
    pub skipped_lines: usize,
    /// Whether it broke off before the end.
    pub is_partial: bool,
}

impl Period {
    pub fn new(since: Option<Date>, until: Option<Date>) -> Result<Self, Message> {
        if since.zip(until).is_some_and(|(since, until)| since > until) {
            return Err(messages::period_backwards());
        }
        let zone = TimeZone::system();
        let midnight = |day: Date| zone.to_timestamp(day.at(0, 0, 0, 0)).ok();
        let day_after = until.and_then(|day| day.tomorrow().ok());
        Ok(Self {
            since,
            until,
            start: since.and_then(midnight).unwrap_or(Timestamp::MIN),
            end: day_after.and_then(midnight).unwrap_or(Timestamp::MAX),
            zone,
        })
    }

    pub fn contains(&self, time: Timestamp) -> bool {
        (self.start..self.end).contains(&time)
    }

    pub fn overlaps(&self, first: Timestamp, last: Timestamp) -> bool {
        first < self.end && last >= self.start
    }

    pub fn day_of(&self, time: Timestamp) -> Date {
        self.zone.to_datetime(time).date()
    }

    /// Passes on each question that was asked in the period once, until `each` breaks off.
    pub fn read(
        &self,
        files: &[PathBuf],
        mut each: impl FnMut(Record, &Question) -> ControlFlow<()>,
    ) -> Result<Gaps> {
        let mut gaps = Gaps::default();
        // Earlier releases didn't mark echoes.
        let mut echoes = Echoes::default();
        for file in files {
            let read = lines::oldest_first(file, |line| {
                if lines::time(line).is_some_and(|time| !self.contains(time)) {
                    return ControlFlow::Continue(());
                }
                let Some((record, question)) = lines::decision(line) else {
                    gaps.skipped_lines += 1;
                    return ControlFlow::Continue(());
                };
                let is_echo = echoes.is_echo(record.context.entry, question.request(), record.time);
                if is_echo || record.is_echo || !self.contains(record.time) {
                    return ControlFlow::Continue(());
                }
                each(record, &question)
            });
            if read.with_context(|| file.display().to_string())?.is_break() {
                gaps.is_partial = true;
                break;
            }
        }
        Ok(gaps)
    }
}

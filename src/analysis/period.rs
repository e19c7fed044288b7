//! A range of days in local time.

use std::ops::Range;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;

use crate::diagnostics::{Message, messages};

#[derive(Clone)]
pub struct Period {
    /// The first and last day, inclusive. `None` leaves that end open.
    pub since: Option<Date>,
    pub until: Option<Date>,
    pub zone: TimeZone,
    pub start: Timestamp,
    /// Exclusive.
    pub end: Timestamp,
}

impl Period {
    pub fn new(since: Option<Date>, until: Option<Date>) -> Result<Self, Message> {
        if since.zip(until).is_some_and(|(since, until)| since > until) {
            return Err(messages::period_backwards());
        }
        let zone = TimeZone::system();
        let midnight = |day: Date| {
            let beyond = if day.year() > 0 {
                Timestamp::MAX
            } else {
                Timestamp::MIN
            };
            zone.to_timestamp(day.at(0, 0, 0, 0)).unwrap_or(beyond)
        };
        let day_after = until.and_then(|day| day.tomorrow().ok());
        Ok(Self {
            since,
            until,
            start: since.map_or(Timestamp::MIN, midnight),
            end: day_after.map_or(Timestamp::MAX, midnight),
            zone,
        })
    }

    pub fn today() -> Date {
        TimeZone::system().to_datetime(Timestamp::now()).date()
    }

    /// The zone's IANA name, or else its offset.
    pub fn zone_name(zone: &TimeZone) -> String {
        let offset = || zone.to_offset(Timestamp::now()).to_string();
        zone.iana_name().map_or_else(offset, str::to_owned)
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

    pub fn times(&self) -> Range<Timestamp> {
        self.start..self.end
    }
}

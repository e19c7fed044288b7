//! Measures the routing's current quality, and detects a lasting decline (drift).

use std::collections::BTreeMap;

use jiff::Span;
use jiff::civil::Date;

use super::audit::{MIN_MARKS, Rate, Score};
use super::usage::percent;
use crate::diagnostics::{Message, messages};
use crate::store::{self, Counts, Transaction};

/// The shares cover this many days, including today.
const RECENT_DAYS: i64 = 7;
/// A rise counts only if it lasts this many busy days in a row.
const LASTING_DAYS: usize = 3;
const MIN_QUESTIONS_A_DAY: usize = 30;
/// The baseline is the earlier busy days, back to this many days ago.
const BASELINE_DAYS: i64 = 35;
const MIN_BASELINE_QUESTIONS: usize = 200;
const MIN_RISE: f64 = 0.05;
/// For a one-sided test at 2.5%.
const Z: f64 = 1.96;

pub struct Quality {
    /// Each share with its label in the metric. A share is `None` while there is no data for it.
    pub shares: [(&'static str, Option<f64>); 4],
    pub decline: Option<Message>,
}

impl Quality {
    pub fn measure(transaction: &Transaction<'_>, today: Date) -> store::Result<Self> {
        let days_ago = |days: i64| today.saturating_sub(Span::new().days(days));
        let mut days = BTreeMap::<Date, Counts>::new();
        for ((day, ..), counts) in transaction
            .daily_counts(Some(days_ago(BASELINE_DAYS)), Some(today))?
            .rows
        {
            *days.entry(day).or_default() += counts;
        }
        let recent = sum(days
            .range(days_ago(RECENT_DAYS - 1)..)
            .map(|(_, counts)| counts));
        let of_recent = |part: usize| (recent.questions > 0).then(|| recent.share(part));
        let audits = two_newest_audits(transaction)?;
        let newest = audits.first();
        let days = Vec::from_iter(days.into_values());
        let declines = [
            fall_in_accuracy(&audits),
            lasting_rise(&days, |counts| counts.unsure)
                .map(|(from, to)| messages::unsure_share_rose(from, to)),
            lasting_rise(&days, |counts| counts.rerouted)
                .map(|(from, to)| messages::overruled_share_rose(from, to)),
        ];
        Ok(Self {
            shares: [
                (
                    "audited_accuracy",
                    newest.and_then(|audit| Some(audit.router?.share)),
                ),
                (
                    "audited_overruled",
                    newest.and_then(|audit| audit.picks.share_overruled()),
                ),
                ("unsure", of_recent(recent.unsure)),
                ("overruled", of_recent(recent.rerouted)),
            ],
            decline: declines
                .into_iter()
                .flatten()
                .reduce(messages::both_declines),
        })
    }
}

/// The two newest audits that cover all subjects and have enough marks.
fn two_newest_audits(transaction: &Transaction<'_>) -> store::Result<Vec<Score>> {
    let mut scores = Vec::new();
    for (name, _) in transaction
        .audit_names()?
        .into_iter()
        .filter(|(_, subjects)| subjects.is_all())
    {
        let score = transaction.audit(&name)?.as_ref().map(Score::of);
        scores.extend(score.filter(|score| score.marked >= MIN_MARKS));
        if scores.len() == 2 {
            break;
        }
    }
    Ok(scores)
}

fn fall_in_accuracy(audits: &[Score]) -> Option<Message> {
    let [newer, older] = audits else { return None };
    let wrong = |rate: Rate, marked: usize| (marked - rate.right, marked);
    let (before, after) = older.router.zip(newer.router)?;
    has_risen(wrong(before, older.marked), wrong(after, newer.marked))
        .then(|| messages::accuracy_fell(percent(before.share), percent(after.share)))
}

/// The shares before and since, if each of the last busy days is well above the baseline. `days` are oldest first.
fn lasting_rise(days: &[Counts], part: fn(&Counts) -> usize) -> Option<(String, String)> {
    let busy = Vec::from_iter(
        days.iter()
            .filter(|day| day.questions >= MIN_QUESTIONS_A_DAY),
    );
    let (before, latest) = busy.split_last_chunk::<LASTING_DAYS>()?;
    let (baseline, since) = (sum(before.iter().copied()), sum(latest.iter().copied()));
    let share = |counts: &Counts| counts.share(part(counts));
    let is_lasting = baseline.questions >= MIN_BASELINE_QUESTIONS
        && latest
            .iter()
            .all(|day| share(day) - share(&baseline) >= MIN_RISE)
        && has_risen(
            (part(&baseline), baseline.questions),
            (part(&since), since.questions),
        );
    is_lasting.then(|| (percent(share(&baseline)), percent(share(&since))))
}

/// A two-proportion z-test. Each pair is a part and its whole.
fn has_risen(before: (usize, usize), after: (usize, usize)) -> bool {
    let share = |(part, whole): (usize, usize)| part as f64 / whole as f64;
    let pooled = share((before.0 + after.0, before.1 + after.1));
    let variance = pooled * (1.0 - pooled) * (1.0 / before.1 as f64 + 1.0 / after.1 as f64);
    let rise = share(after) - share(before);
    rise >= MIN_RISE && rise > Z * variance.sqrt()
}

fn sum<'c>(days: impl Iterator<Item = &'c Counts>) -> Counts {
    let mut sum = Counts::default();
    for day in days {
        sum += *day;
    }
    sum
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each day is its questions, and how many of them were unsure.
    fn rise_in(days: &[(usize, usize)]) -> Option<(String, String)> {
        let day = |&(questions, unsure): &(usize, usize)| Counts {
            questions,
            unsure,
            ..Counts::default()
        };
        lasting_rise(&Vec::from_iter(days.iter().map(day)), |counts| {
            counts.unsure
        })
    }

    #[test]
    fn a_rise_counts_only_once_three_busy_days_have_it() {
        let usual = [(100, 5); 5];
        let after = |latest: &[(usize, usize)]| rise_in(&[&usual, latest].concat());
        let expected = Some(("5.0%".to_owned(), "20.0%".to_owned()));
        assert_eq!(after(&[(100, 20); 3]), expected);
        assert_eq!(after(&[(100, 20), (3, 0), (100, 20), (100, 20)]), expected);
        assert_eq!(after(&[(100, 60); 2]), None);
        assert_eq!(after(&[(100, 60), (100, 60), (100, 5)]), None);
        assert_eq!(after(&[(10, 10); 5]), None);
        assert_eq!(after(&[(100, 0); 3]), None);
        assert_eq!(rise_in(&[(100, 5), (100, 20), (100, 20), (100, 20)]), None);
    }

    #[test]
    fn chance_alone_seldom_looks_like_a_rise() {
        let mut chance = fastrand::Rng::with_seed(0);
        let mut day = || (50, (0..50).filter(|_| chance.f64() < 0.3).count());
        let days = Vec::from_iter((0..2000).map(|_| day()));
        let alarms = days
            .windows(30)
            .filter(|days| rise_in(days).is_some())
            .count();
        assert!(alarms < 30, "{alarms} of 2,000 days");
    }
}

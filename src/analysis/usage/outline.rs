//! A report in words and rows, which its text, its workbook and its page all show.

use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

use super::Usage;
use crate::analysis::audit::{Rate, Score};
use crate::diagnostics::{Language, Localize, Message, messages};
use crate::store::Counts;

pub struct Outline {
    pub title: String,
    pub accuracy: Vec<String>,
    pub summary: Vec<String>,
    /// By day, and by subject.
    pub tables: [Table; 2],
}

pub struct Table {
    pub title: String,
    /// Over the label, the three [counts](Counts::columns), and the share that was rerouted.
    pub headers: [String; 5],
    pub rows: Vec<(String, Counts)>,
}

impl Counts {
    pub fn columns(self) -> [usize; 3] {
        [self.questions, self.rerouted, self.asked_again]
    }

    pub fn cells(self) -> [String; 4] {
        let [questions, rerouted, asked_again] = self.columns().map(|count| count.to_string());
        [
            questions,
            rerouted,
            asked_again,
            percent(self.share(self.rerouted)),
        ]
    }
}

impl Usage {
    pub(super) fn outline(&self, language: Language) -> Outline {
        let say =
            |messages: Vec<Message>| messages.iter().map(|one| one.localize(language)).collect();
        let table = |title: Message, label: Message, rows| Table {
            title: title.localize(language),
            headers: [
                label,
                messages::column_questions(),
                messages::column_rerouted(),
                messages::column_asked_again(),
                messages::column_share_rerouted(),
            ]
            .map(|header| header.localize(language)),
            rows,
        };
        let days = self
            .days
            .iter()
            .map(|day| (day.date.to_string(), day.counts));
        let subjects = self.subjects.iter().map(|one| match one.subject.label() {
            "" => (messages::no_subject().localize(language), one.counts),
            label => (label.replace(char::is_control, " "), one.counts),
        });
        Outline {
            title: messages::report_title().localize(language),
            accuracy: say(self.accuracy_in_words()),
            summary: say(self.summary()),
            tables: [
                table(messages::by_day(), messages::column_day(), days.collect()),
                table(
                    messages::by_subject(),
                    messages::column_subject(),
                    subjects.collect(),
                ),
            ],
        }
    }

    fn accuracy_in_words(&self) -> Vec<Message> {
        let Some(
            score @ Score {
                router: Some(router),
                users_choice: Some(users_choice),
                ..
            },
        ) = &self.accuracy
        else {
            return vec![messages::accuracy_not_measured(super::MIN_MARKS)];
        };
        let interval = |rate: &Rate| {
            messages::with_interval(percent(rate.share), percent(rate.low), percent(rate.high))
        };
        let day = |time| self.period.day_of(time).to_string();
        let [overruled, mended] = score.picks.in_words();
        vec![
            messages::accuracy_is(interval(router)),
            messages::had_we_left_the_choice(interval(users_choice)),
            overruled,
            mended,
            messages::from_an_audit(
                score.marked,
                score.population,
                day(score.since),
                day(score.until),
                score.unclear,
            ),
        ]
    }

    fn summary(&self) -> Vec<Message> {
        let mut lines = Vec::new();
        let total = self.total;
        if let (Some(first), Some(last)) = (self.days.first(), self.days.last()) {
            lines.push(messages::questions_in(
                total.questions,
                first.date.to_string(),
                last.date.to_string(),
                &self.time_zone,
            ));
            lines.push(messages::rerouted_and_asked_again(
                total.rerouted,
                percent(total.share(total.rerouted)),
                total.asked_again,
            ));
            lines.extend(
                self.types
                    .iter()
                    .map(|(kind, count)| messages::went_to(count, kind)),
            );
        } else {
            lines.push(messages::no_decisions_then());
        }
        if total.observed > 0 {
            lines.push(messages::only_observed(total.observed));
        }
        if let Some(trend) = &self.trend {
            let change = |show: fn(Counts) -> String| {
                format!("{} → {}", show(trend.before), show(trend.latest))
            };
            lines.push(messages::trend(
                trend.days,
                change(|counts| counts.questions.to_string()),
                change(|counts| percent(counts.share(counts.rerouted))),
                change(|counts| percent(counts.share(counts.asked_again))),
            ));
        }
        if self.skipped_lines > 0 {
            lines.push(messages::log_lines_unreadable(self.skipped_lines));
        }
        lines
    }

    pub fn write_text(&self, out: &mut impl Write, language: Language) -> io::Result<()> {
        let outline = self.outline(language);
        writeln!(
            out,
            "{}\n\n{}",
            outline.summary.join("\n"),
            outline.accuracy.join("\n")
        )?;
        for table in outline.tables.iter().filter(|table| !table.rows.is_empty()) {
            let [label_header, headers @ ..] = &table.headers;
            let mut rows = vec![(label_header, headers.clone())];
            rows.extend(
                table
                    .rows
                    .iter()
                    .map(|(label, counts)| (label, counts.cells())),
            );
            let label_width = rows
                .iter()
                .map(|(label, _)| label.width())
                .max()
                .unwrap_or_default();
            writeln!(out)?;
            for (label, cells) in rows {
                write!(out, "{label}{}", " ".repeat(label_width - label.width()))?;
                for (cell, header) in cells.iter().zip(headers) {
                    let gap = header.width().max(8).saturating_sub(cell.width());
                    write!(out, "  {}{cell}", " ".repeat(gap))?;
                }
                writeln!(out)?;
            }
        }
        Ok(())
    }
}

fn percent(share: f64) -> String {
    format!("{:.1}%", share * 100.0)
}

//! A report's sentences and tables, which the text, workbook and HTML renderings share.

use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

use super::{Usage, percent};
use crate::analysis::audit::{MIN_MARKS, Rate, Readiness, Score, SubjectAccuracy};
use crate::diagnostics::{Language, Localize, Message, messages};
use crate::rules::Subject;
use crate::store::Counts;

const MIN_COLUMN_WIDTH: usize = 8;

pub struct Outline {
    pub title: String,
    /// The sentences about accuracy. The first opens the report.
    pub accuracy: Vec<String>,
    /// The opening's chart. It is empty while accuracy isn't measured.
    pub bars: Vec<Bar>,
    pub accuracy_by_subject: Grid,
    pub summary: Vec<String>,
    /// By day, and by subject.
    pub tables: [Table; 2],
}

pub struct Bar {
    pub label: String,
    pub count: usize,
    pub of: usize,
}

/// A table of texts.
pub struct Grid {
    pub title: String,
    pub headers: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

pub struct Table {
    pub title: String,
    /// The headers of the label, the three [counts](Counts::columns), and the share that was rerouted.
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
        let subjects = self.subjects.iter();
        let subjects = subjects.map(|one| (subject_label(&one.subject, language), one.counts));
        Outline {
            title: messages::report_title().localize(language),
            accuracy: say(self.accuracy_in_words()),
            bars: self.bars(language),
            accuracy_by_subject: self.accuracy_grid(language),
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

    fn bars(&self, language: Language) -> Vec<Bar> {
        let Some(Score { picks, marked, .. }) = self.accuracy else {
            return Vec::new();
        };
        let bars = [
            (messages::right_with_us(), picks.right_with_us()),
            (messages::right_without_us(), picks.right),
            (messages::right_but_overruled(), picks.overruled),
        ];
        let bar = |(label, count): (Message, usize)| Bar {
            label: label.localize(language),
            count,
            of: marked,
        };
        bars.into_iter().map(bar).collect()
    }

    /// Readiness matters only while some questions are merely observed.
    fn accuracy_grid(&self, language: Language) -> Grid {
        let shows_readiness = self.total.observed > 0;
        let mut headers = vec![
            messages::column_subject(),
            messages::column_marked(),
            messages::right_with_us(),
            messages::right_without_us(),
            messages::right_but_overruled(),
        ];
        headers.extend(shows_readiness.then(messages::column_readiness));
        let row = |one: &SubjectAccuracy| {
            let mut cells = vec![
                subject_label(&one.subject, language),
                one.marked.to_string(),
                percent(one.router.share),
                percent(one.users_choice.share),
                format!("{} / {}", one.picks.overruled, one.picks.right),
            ];
            let readiness = match one.readiness {
                Readiness::Ready => messages::is_ready(),
                Readiness::NotReady => messages::is_not_ready(),
                Readiness::Undecided => messages::needs_more_marks(),
            };
            cells.extend(shows_readiness.then(|| readiness.localize(language)));
            cells
        };
        Grid {
            title: messages::accuracy_by_subject().localize(language),
            headers: headers
                .iter()
                .map(|header| header.localize(language))
                .collect(),
            rows: self.accuracy_by_subject.iter().map(row).collect(),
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
            return vec![messages::accuracy_not_measured(MIN_MARKS)];
        };
        let interval = |rate: &Rate| {
            messages::with_interval(percent(rate.share), percent(rate.low), percent(rate.high))
        };
        let day = |time| self.period.day_of(time).to_string();
        let [overruled, mended] = score.picks.in_words();
        let picks = score.picks;
        vec![
            messages::opening(
                score.marked,
                picks.right_with_us(),
                picks.right,
                picks.overruled,
            ),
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
            outline.accuracy.join("\n"),
            outline.summary.join("\n")
        )?;
        outline.accuracy_by_subject.write_text(out)?;
        outline
            .tables
            .iter()
            .try_for_each(|table| table.as_grid().write_text(out))
    }
}

impl Table {
    fn as_grid(&self) -> Grid {
        let row =
            |(label, counts): &(String, Counts)| [&[label.clone()][..], &counts.cells()].concat();
        Grid {
            title: self.title.clone(),
            headers: self.headers.to_vec(),
            rows: self.rows.iter().map(row).collect(),
        }
    }
}

impl Grid {
    /// The first column is aligned to the left, and the others to the right.
    fn write_text(&self, out: &mut impl Write) -> io::Result<()> {
        if self.rows.is_empty() {
            return Ok(());
        }
        let lines = || std::iter::once(&self.headers).chain(&self.rows);
        let width_of = |column: usize| {
            lines()
                .map(|cells| cells[column].width())
                .max()
                .unwrap_or_default()
        };
        let widths = Vec::from_iter((0..self.headers.len()).map(width_of));
        writeln!(out)?;
        for cells in lines() {
            write!(
                out,
                "{}{}",
                cells[0],
                " ".repeat(widths[0] - cells[0].width())
            )?;
            for (cell, width) in cells.iter().zip(&widths).skip(1) {
                write!(
                    out,
                    "  {}{cell}",
                    " ".repeat(width.max(&MIN_COLUMN_WIDTH) - cell.width())
                )?;
            }
            writeln!(out)?;
        }
        Ok(())
    }
}

fn subject_label(subject: &Subject, language: Language) -> String {
    match subject.label() {
        "" => messages::no_subject().localize(language),
        label => label.replace(char::is_control, " "),
    }
}

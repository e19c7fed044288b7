//! Counts and groups the decisions whose type differs in a replay.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::ops::AddAssign;

use foldhash::HashMap;
use serde::Serialize;

use super::matrix::Matrix;
use crate::diagnostics::{Language, Localize, Message, messages};
use crate::engine::Skipped;
use crate::protocol::QueryType;
use crate::rules::{Location, Subject};

/// Past this, further distinct changes are counted but not listed. The frequent ones come early.
const MAX_LISTED_BYTES: usize = 32 << 20;
const MAX_SUBJECTS: usize = 1000;
/// Indents a change's details under its question.
const INDENT: &str = "          ";

#[derive(PartialEq, Eq, Hash, Serialize)]
pub struct ReplayedChange {
    pub question: String,
    pub from: QueryType,
    pub to: QueryType,
    pub old: Option<Location>,
    pub new: Option<Location>,
}

/// Counts of the decisions whose replay comes with a caveat.
#[derive(Clone, Copy, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Caveats {
    pub lacks_llm_answer: usize,
    pub lacks_encoder_answer: usize,
    pub follows_changed_turn: usize,
}

impl AddAssign for Caveats {
    fn add_assign(&mut self, other: Self) {
        self.lacks_llm_answer += other.lacks_llm_answer;
        self.lacks_encoder_answer += other.lacks_encoder_answer;
        self.follows_changed_turn += other.follows_changed_turn;
    }
}

#[derive(Default)]
pub struct ReplayReport {
    pub skipped: Skipped,
    from_to: Matrix,
    caveats: Caveats,
    groups: HashMap<ReplayedChange, (usize, Caveats)>,
    subjects: BTreeMap<Subject, SubjectCounts>,
    listed_bytes: usize,
    unlisted: usize,
}

#[derive(Clone, Copy, Default, Serialize)]
struct SubjectCounts {
    decisions: usize,
    changed: usize,
}

#[derive(Serialize)]
struct SubjectRow<'a> {
    #[serde(flatten)]
    subject: &'a Subject,
    #[serde(flatten)]
    counts: SubjectCounts,
}

#[derive(Serialize)]
struct Group<'a> {
    count: usize,
    #[serde(flatten)]
    change: &'a ReplayedChange,
    #[serde(flatten)]
    caveats: Caveats,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary<'a> {
    decisions: usize,
    changed: usize,
    from_to: &'a Matrix,
    #[serde(flatten)]
    caveats: Caveats,
    skipped: &'a Skipped,
    unlisted: usize,
    subjects: Vec<SubjectRow<'a>>,
    changes: Vec<Group<'a>>,
}

impl ReplayReport {
    pub fn add(&mut self, change: ReplayedChange, caveats: Caveats, subject: Option<Subject>) {
        if let Some(subject) = subject
            && (self.subjects.len() < MAX_SUBJECTS || self.subjects.contains_key(&subject))
        {
            let counts = self.subjects.entry(subject).or_default();
            counts.decisions += 1;
            counts.changed += usize::from(change.from != change.to);
        }
        self.from_to.add(change.from, change.to);
        self.caveats += caveats;
        if change.from == change.to {
            return;
        }
        if let Some((count, group_caveats)) = self.groups.get_mut(&change) {
            *count += 1;
            *group_caveats += caveats;
        } else if self.listed_bytes < MAX_LISTED_BYTES {
            self.listed_bytes += change.question.len() + 2 * size_of::<ReplayedChange>();
            self.groups.insert(change, (1, caveats));
        } else {
            self.unlisted += 1;
        }
    }

    pub fn changed(&self) -> usize {
        self.from_to.total() - self.from_to.agreed()
    }

    pub fn summary(&self) -> Summary<'_> {
        let mut changes: Vec<_> = self
            .groups
            .iter()
            .map(|(change, &(count, caveats))| Group {
                count,
                change,
                caveats,
            })
            .collect();
        changes.sort_by_key(|group| {
            let ReplayedChange {
                question,
                from,
                to,
                old,
                new,
            } = group.change;
            (std::cmp::Reverse(group.count), question, from, to, old, new)
        });
        Summary {
            decisions: self.from_to.total(),
            changed: self.changed(),
            from_to: &self.from_to,
            caveats: self.caveats,
            skipped: &self.skipped,
            unlisted: self.unlisted,
            subjects: self
                .subjects
                .iter()
                .map(|(subject, counts)| SubjectRow {
                    subject,
                    counts: *counts,
                })
                .collect(),
            changes,
        }
    }
}

impl Summary<'_> {
    pub fn write(&self, out: &mut impl Write, language: Language) -> io::Result<()> {
        self.from_to
            .write(out, &messages::heading_from_to(), language)?;
        for group in &self.changes {
            let change = group.change;
            writeln!(out, "\n{:>7} × {:?}", group.count, change.question)?;
            let types = messages::replayed_change(change.from, &change.old, change.to, &change.new);
            writeln!(out, "{INDENT}{}", types.text(language))?;
            for note in group.caveats.notes() {
                writeln!(out, "{INDENT}{}", note.text(language))?;
            }
        }
        let total = messages::decisions_would_change(self.changed, self.decisions);
        writeln!(out, "\n{}", total.text(language))?;
        for SubjectRow { subject, counts } in &self.subjects {
            if counts.changed > 0 {
                let line = messages::in_subject(counts.changed, counts.decisions, subject.label());
                writeln!(out, "  {}", line.text(language))?;
            }
        }
        for note in self.notes() {
            writeln!(out, "{}", note.text(language))?;
        }
        out.flush()
    }

    fn notes(&self) -> Vec<Message> {
        let skipped = self.skipped;
        let mut notes = self.caveats.notes();
        if self.unlisted > 0 {
            notes.push(messages::changes_unlisted(self.unlisted));
        }
        if skipped.torn + skipped.damaged > 0 {
            notes.push(messages::log_lines_skipped(skipped.torn, skipped.damaged));
        }
        if skipped.truncated > 0 {
            notes.push(messages::truncated_decisions_skipped(skipped.truncated));
        }
        notes
    }
}

impl Caveats {
    fn notes(self) -> Vec<Message> {
        let mut notes = Vec::new();
        if self.lacks_llm_answer > 0 {
            notes.push(messages::lacked_llm_answer(self.lacks_llm_answer));
        }
        if self.lacks_encoder_answer > 0 {
            notes.push(messages::lacked_encoder_answer(self.lacks_encoder_answer));
        }
        if self.follows_changed_turn > 0 {
            notes.push(messages::followed_changed_turn(self.follows_changed_turn));
        }
        notes
    }
}

/// Where a decision was made, or that no rule made it.
impl Localize for Option<Location> {
    fn localize(&self, language: Language) -> String {
        match self {
            Some(location) => location.to_string(),
            None => messages::by_no_rule().localize(language),
        }
    }
}

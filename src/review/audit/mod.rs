//! An audit is a random sample of a period's decisions, which a person marks without seeing what we
//! decided. It is the only source of a site's accuracy: the review queue picks likely misses.

mod folder;
mod score;

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::Instant;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use self::folder::AuditFolder;
pub use self::score::{Rate, Score};
use super::Period;
use crate::diagnostics::{Message, messages};
use crate::engine::Record;
use crate::protocol::QueryType;
use crate::question::{DecisionId, Label, Question};
use crate::rules::Subjects;
use crate::text::clip;

const FORMAT: u32 = 1;
const SIZES: std::ops::RangeInclusive<usize> = 20..=1000;
const MAX_QUESTION_BYTES: usize = 2000;
const MAX_ID_BYTES: usize = 256;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Audit {
    version: u32,
    drawn_at: Timestamp,
    drawn_by: String,
    /// Of the first and the last decision that it was drawn from.
    since: Timestamp,
    until: Timestamp,
    /// How many there were.
    population: usize,
    /// In random order, so that any run from the first is a random sample too.
    items: Vec<Item>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Item {
    id: DecisionId,
    time: Timestamp,
    question: String,
    subject_id: Option<String>,
    /// The questions before it, oldest first.
    history: Vec<String>,
    incoming: QueryType,
    /// As it was decided at the time.
    #[serde(rename = "type")]
    kind: QueryType,
    mark: Option<Answer>,
    marked_by: Option<String>,
    marked_at: Option<Timestamp>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Answer {
    /// The person can't tell either, so it counts neither way.
    Unclear,
    #[serde(untagged)]
    Label(Label),
}

impl Audit {
    /// Every question of the period is as likely to be drawn as any other.
    pub fn draw(
        files: &[PathBuf],
        period: &Period,
        size: usize,
        by: &str,
        deadline: Instant,
    ) -> Result<Self, Message> {
        if !SIZES.contains(&size) {
            return Err(messages::audit_size(SIZES.start(), SIZES.end()));
        }
        let mut audit = Self {
            version: FORMAT,
            drawn_at: Timestamp::now(),
            drawn_by: by.to_owned(),
            since: Timestamp::MAX,
            until: Timestamp::MIN,
            population: 0,
            items: Vec::new(),
        };
        let read = period.read(files, |record, question| {
            if question.request().is_routable() {
                audit.consider(&record, question, size);
            }
            if Instant::now() > deadline {
                return ControlFlow::Break(());
            }
            ControlFlow::Continue(())
        });
        if read
            .map_err(|error| messages::log_unreadable(Message::of_error(&error)))?
            .is_partial
        {
            return Err(messages::period_too_long());
        }
        if audit.items.is_empty() {
            return Err(messages::no_decisions_then());
        }
        fastrand::shuffle(&mut audit.items);
        Ok(audit)
    }

    /// One step of reservoir sampling.
    fn consider(&mut self, record: &Record, question: &Question, size: usize) {
        self.population += 1;
        self.since = self.since.min(record.time);
        self.until = self.until.max(record.time);
        if self.items.len() < size {
            self.items.push(Item::new(record, question));
        } else if let Some(item) = self.items.get_mut(fastrand::usize(..self.population)) {
            *item = Item::new(record, question);
        }
    }

    pub fn mark(&mut self, id: DecisionId, answer: Answer, by: &str) -> Result<(), Message> {
        let item = self.items.iter_mut().find(|item| item.id == id);
        let item = item.ok_or_else(messages::not_in_the_audit)?;
        item.mark = Some(answer);
        item.marked_by = Some(by.to_owned());
        item.marked_at = Some(Timestamp::now());
        Ok(())
    }

    /// For the person who marks it, so without our decision or the user's choice.
    pub fn to_blind_json(&self, name: &str, subjects: &Subjects) -> Value {
        let mut items = Vec::new();
        for item in &self.items {
            items.push(json!({
                "id": item.id,
                "time": item.time,
                "question": item.question,
                "subject": subjects.describe(item.subject_id.as_deref()),
                "history": item.history,
                "mark": item.mark,
            }));
        }
        json!({"score": Score::of(self, name), "items": items})
    }
}

impl Item {
    fn new(record: &Record, question: &Question) -> Self {
        let subject_id = question.request().subject_id.as_deref();
        let earlier_turns = record.context.history.iter().rev();
        Self {
            id: record.id,
            time: record.time,
            question: clip(question.text(), MAX_QUESTION_BYTES).to_owned(),
            subject_id: subject_id.map(|id| clip(id, MAX_ID_BYTES).to_owned()),
            history: earlier_turns
                .map(|turn| turn.question.to_string())
                .collect(),
            incoming: record.incoming,
            kind: record.kind,
            mark: None,
            marked_by: None,
            marked_at: None,
        }
    }
}

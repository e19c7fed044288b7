//! The LLM's work as a teacher: its run, the questions that wait for it, and its labels.

use foldhash::HashSet;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::row::Params;
use super::transaction::{name_of, time_in, variant_in};
use super::{Kind, Origin, Result, SavedQuestion, State, Transaction};
use crate::diagnostics::{Language, Message};
use crate::question::Label;

/// A question is given up after so many calls have failed.
const MAX_FAILURES: i64 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum LabellingState {
    Running,
    Stopped,
    Finished,
}

/// A row of `labelling_run`, where the schema describes the lease.
pub struct LabellingRun {
    pub state: LabellingState,
    pub started_by: String,
    pub started_at: Timestamp,
    pub model: String,
    pub total: usize,
    pub worker: Option<String>,
    pub heartbeat: i64,
    /// Why the last call failed, if that says anything of other questions.
    pub fault: Option<Message>,
}

/// A question for the LLM.
pub struct LlmTask {
    pub label_key: u64,
    pub time: Timestamp,
    pub saved: SavedQuestion,
    /// A person's label, if it is asked only to see whether the LLM agrees.
    pub known_label: Option<Label>,
}

pub struct LlmLabel {
    pub label_key: u64,
    pub saved: SavedQuestion,
    pub label: Label,
}

/// On how many questions the LLM gave the label that a person did.
#[derive(Clone, Copy, Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Agreement {
    pub asked: usize,
    pub agreed: usize,
}

impl Transaction<'_> {
    pub fn labelling_run(&self) -> Result<Option<LabellingRun>> {
        let sql = "SELECT state, started_by, started_at, model, total, worker, heartbeat, fault_en, fault_zh
                   FROM labelling_run";
        let mut found = self.all(sql, [], |row| {
            let fault = Option::<String>::zip(row.get(7)?, row.get::<Option<String>>(8)?);
            Ok(LabellingRun {
                state: variant_in(row, 0)?,
                started_by: row.get(1)?,
                started_at: time_in(row, 2)?,
                model: row.get(3)?,
                total: row.get::<i64>(4)? as usize,
                worker: row.get(5)?,
                heartbeat: row.get(6)?,
                fault: fault.map(|(english, chinese)| Message::in_both(english, chinese)),
            })
        })?;
        Ok(found.pop())
    }

    pub fn save_labelling_run(&self, run: &LabellingRun) -> Result<()> {
        self.execute("DELETE FROM labelling_run", [])?;
        let fault = |language| run.fault.as_ref().map(|fault| fault.text(language));
        self.execute(
            "INSERT INTO labelling_run (state, started_by, started_at, model, total, worker, heartbeat, fault_en, fault_zh)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)",
            (
                name_of(run.state)?,
                &run.started_by,
                run.started_at.as_microsecond(),
                &run.model,
                run.total as i64,
                &run.worker,
                run.heartbeat,
                fault(Language::English),
                fault(Language::Chinese),
            ),
        )
        .map(drop)
    }

    /// In place of those that an earlier run left undone. Its labels stay, while there are at most `most` in all.
    pub fn set_llm_tasks(&self, tasks: &[LlmTask], most: usize) -> Result<()> {
        self.execute(
            "DELETE FROM llm_labels WHERE label IS NULL OR known_label IS NOT NULL",
            [],
        )?;
        self.execute(
            "DELETE FROM llm_labels WHERE position NOT IN (SELECT position FROM llm_labels ORDER BY position DESC LIMIT ?1)",
            [most.saturating_sub(tasks.len()) as i64],
        )?;
        self.repack("llm_labels")?;
        // No position is used twice, so a late answer can't land on another question.
        let first = self.add_to_counter("llm_tasks", tasks.len() as i64)? - tasks.len() as i64;
        let mut rows = Vec::new();
        for (position, task) in (first..).zip(tasks) {
            rows.push((
                position,
                task.label_key.cast_signed(),
                task.time.as_microsecond(),
                task.saved.to_json()?,
                task.known_label.map(Label::name),
                0_i64,
            ));
        }
        self.insert_all(
            "llm_labels (position, label_key, time, saved, known_label, failures)",
            &rows,
            "",
        )
    }

    /// With its position. Those whose calls have failed come last.
    pub fn next_llm_task(&self) -> Result<Option<(i64, SavedQuestion)>> {
        let sql = "SELECT position, saved FROM llm_labels WHERE label IS NULL AND failures < ?1
                   ORDER BY failures, position LIMIT 1";
        let mut next = self.all(sql, [MAX_FAILURES], |row| {
            Ok((row.get(0)?, SavedQuestion::read(row, 1)?))
        })?;
        Ok(next.pop())
    }

    pub fn save_llm_label(&self, position: i64, label: Label) -> Result<()> {
        let sql = "UPDATE llm_labels SET label = ?2 WHERE position = ?1";
        self.execute(sql, (position, label.name())).map(drop)
    }

    pub fn count_llm_failure(&self, position: i64, is_worth_retrying: bool) -> Result<()> {
        let sql = "UPDATE llm_labels SET failures = failures + ?2 WHERE position = ?1";
        let count = if is_worth_retrying { 1 } else { MAX_FAILURES };
        self.execute(sql, [position, count]).map(drop)
    }

    /// How many questions wait, and how many have been given up.
    pub fn unlabelled_counts(&self) -> Result<(usize, usize)> {
        let sql =
            "SELECT COUNT(*) FILTER (WHERE failures < ?1), COUNT(*) FILTER (WHERE failures >= ?1)
                   FROM llm_labels WHERE label IS NULL";
        self.two_counts(sql, [MAX_FAILURES])
    }

    /// A check that got no usable answer counts against the LLM.
    pub fn llm_agreement(&self) -> Result<Agreement> {
        let sql = "SELECT COUNT(*) FILTER (WHERE label IS NOT NULL OR failures >= ?1),
                          COUNT(*) FILTER (WHERE label = known_label)
                   FROM llm_labels WHERE known_label IS NOT NULL";
        let (asked, agreed) = self.two_counts(sql, [MAX_FAILURES])?;
        Ok(Agreement { asked, agreed })
    }

    fn two_counts(&self, sql: &str, params: impl Params) -> Result<(usize, usize)> {
        let mut counts = self.all(sql, params, |row| {
            Ok((row.get::<i64>(0)? as usize, row.get::<i64>(1)? as usize))
        })?;
        Ok(counts.pop().unwrap_or_default())
    }

    /// Of the questions that no person had labelled when it was asked.
    pub fn llm_labels(&self) -> Result<Vec<LlmLabel>> {
        let sql = "SELECT label_key, saved, label FROM llm_labels
                   WHERE label IS NOT NULL AND known_label IS NULL ORDER BY position";
        self.all(sql, [], |row| {
            Ok(LlmLabel {
                label_key: row.get::<i64>(0)?.cast_unsigned(),
                saved: SavedQuestion::read(row, 1)?,
                label: variant_in(row, 2)?,
            })
        })
    }

    /// The keys of the marks that analysts have removed. Undoing a change doesn't count.
    pub fn removed_marks(&self) -> Result<Vec<String>> {
        let sql = "SELECT name FROM edits JOIN changes ON changes.id = edits.change
                   WHERE kind = ?1 AND new_hash IS NULL AND origin = ?2 AND state = ?3";
        self.column(
            sql,
            [
                String::from(Kind::Mark),
                name_of(Origin::Workbench)?,
                name_of(State::Live)?,
            ],
        )
    }

    pub fn llm_label_keys(&self) -> Result<HashSet<u64>> {
        let sql =
            "SELECT label_key FROM llm_labels WHERE label IS NOT NULL AND known_label IS NULL";
        let keys = self.column::<i64>(sql, [])?;
        Ok(keys.into_iter().map(i64::cast_unsigned).collect())
    }

    pub fn discard_llm_labels(&self) -> Result<()> {
        self.execute("DELETE FROM labelling_run", [])?;
        self.execute("DELETE FROM llm_labels", []).map(drop)
    }
}

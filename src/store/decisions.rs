//! Stores decisions in blocks, and deletes the oldest blocks.

use std::ops::RangeInclusive;

use foldhash::HashSet;
use jiff::Timestamp;

use super::samples::SampleKeys;
use super::transaction::text_in;
use super::{Record, Result, Transaction, search};
use crate::question::{DecisionId, Question};

/// A decision's position is its block's id times this, plus its place in the block.
pub(super) const BLOCK_LENGTH: i64 = 256;
/// A block's decisions all lie in one quarter of an hour, so in one day of any time zone.
const BLOCK_MICROS: i64 = 15 * 60 * 1_000_000;
const FIRST_LIVE_BLOCK: i64 = 1 << 32;
/// The room that the blocks and their decisions take.
const BYTES: &str = "decision_bytes";
/// So that deleting holds the write lock only briefly.
const BLOCKS_DELETED_AT_ONCE: i64 = 20;

/// Which run of positions a decision is added to.
#[derive(Clone, Copy)]
pub enum Series {
    /// From a log that is older than the store. These come first, though they are added later.
    Imported,
    Live,
}

/// A decision with all the work of storing it done, so that a transaction needn't wait for that.
pub struct NewDecision {
    pub(super) time: Timestamp,
    pub(super) line: String,
    /// Its line in the search index.
    entry: String,
    /// Missing if it can't be one of the guard's samples.
    pub(super) sample: Option<SampleKeys>,
}

pub struct StoredDecision {
    pub position: i64,
    pub record: Record,
    pub question: Question,
}

/// The part of a block that one transaction adds.
#[derive(Default)]
struct Block {
    id: i64,
    start_time: i64,
    /// With those that it had before.
    decisions: i64,
    bytes: i64,
    entries: String,
}

impl NewDecision {
    /// Parses the record's body.
    pub fn parse(record: &Record) -> Result<Self> {
        Self::new(record, &record.request().into())
    }

    /// `question` is the record's own, masked.
    pub fn new(record: &Record, question: &Question) -> Result<Self> {
        let line = record.to_line(question.request())?;
        Ok(Self {
            time: record.time,
            entry: search::entry(record, question),
            sample: SampleKeys::of(record, question, &line),
            line,
        })
    }

    /// About how much memory it keeps alive, besides its own.
    pub fn weight(&self) -> usize {
        self.line.capacity() + self.entry.capacity()
    }

    /// With an allowance for pages that are only partly filled.
    fn bytes(&self) -> i64 {
        (self.line.len() + self.entry.len()) as i64 * 5 / 4
    }
}

impl Series {
    fn block_ids(self) -> RangeInclusive<i64> {
        match self {
            Self::Imported => 0..=FIRST_LIVE_BLOCK - 1,
            Self::Live => FIRST_LIVE_BLOCK..=i64::MAX,
        }
    }
}

impl Transaction<'_> {
    pub fn add_decisions(&self, decisions: &[NewDecision], series: Series) -> Result<()> {
        self.add_to_counter(BYTES, decisions.iter().map(NewDecision::bytes).sum())?;
        let mut block = self.last_block(series)?;
        let mut rows = Vec::with_capacity(decisions.len());
        for decision in decisions {
            let time = decision.time.as_microsecond();
            let start_time = time - time.rem_euclid(BLOCK_MICROS);
            if block.decisions == BLOCK_LENGTH || block.start_time != start_time {
                self.save_block(&block)?;
                block = Block {
                    id: block.id + 1,
                    start_time,
                    ..Block::default()
                };
            }
            rows.push((block.id * BLOCK_LENGTH + block.decisions, &decision.line));
            block.decisions += 1;
            block.bytes += decision.bytes();
            block.entries.push_str(&decision.entry);
        }
        self.insert_all("decisions (position, line)", &rows, "")?;
        self.save_block(&block)
    }

    fn last_block(&self, series: Series) -> Result<Block> {
        let ids = series.block_ids();
        let sql = "SELECT id, start_time, decisions FROM decision_blocks WHERE id BETWEEN ?1 AND ?2
                   ORDER BY id DESC LIMIT 1";
        let mut last = self.all(sql, [ids.start(), ids.end()], |row| {
            Ok(Block {
                id: row.get(0)?,
                start_time: row.get(1)?,
                decisions: row.get(2)?,
                ..Block::default()
            })
        })?;
        Ok(last.pop().unwrap_or(Block {
            id: *ids.start(),
            ..Block::default()
        }))
    }

    fn save_block(&self, block: &Block) -> Result<()> {
        if !block.entries.is_empty() {
            self.execute(
                "INSERT INTO decision_blocks (id, start_time, decisions, bytes, entries) VALUES (?1, ?2, ?3, ?4, ?5)
                 ON CONFLICT (id) DO UPDATE SET decisions = ?3, bytes = decision_blocks.bytes + ?4,
                                                entries = decision_blocks.entries || ?5",
                (block.id, block.start_time, block.decisions, block.bytes, &block.entries),
            )?;
        }
        Ok(())
    }

    /// Of those that a server has recorded in this period, and perhaps of some more.
    pub fn live_decision_ids(
        &self,
        period: RangeInclusive<Timestamp>,
    ) -> Result<HashSet<DecisionId>> {
        let sql = "SELECT line FROM decision_blocks JOIN decisions ON position >= id * ?1 AND position < (id + 1) * ?1
                   WHERE id >= ?2 AND start_time > ?3 AND start_time <= ?4";
        let [start, end] = [period.start(), period.end()].map(|time| time.as_microsecond());
        let params = [BLOCK_LENGTH, FIRST_LIVE_BLOCK, start - BLOCK_MICROS, end];
        let ids = self.all(sql, params, |row| {
            Ok(Record::from_line(text_in(row, 0)?)?.0.id)
        })?;
        Ok(ids.into_iter().collect())
    }

    pub fn decision_at(&self, position: i64) -> Result<Option<StoredDecision>> {
        let sql = "SELECT line FROM decisions WHERE position = ?1";
        let mut found = self.all(sql, [position], |row| {
            Ok(Record::from_line(text_in(row, 0)?)?)
        })?;
        Ok(found.pop().map(|(record, question)| StoredDecision {
            position,
            record,
            question,
        }))
    }

    /// Deletes some of the decisions from before `cutoff`, or else of the oldest if all take more than
    /// `max_bytes`. Returns whether it did.
    pub fn expire_decisions(&self, cutoff: Option<Timestamp>, max_bytes: u64) -> Result<bool> {
        let mut bytes = self.counter(BYTES)?;
        let is_too_large = |bytes: i64| bytes as u64 > max_bytes;
        if cutoff.is_none() && !is_too_large(bytes) {
            return Ok(false);
        }
        let cutoff = cutoff.map_or(i64::MIN, Timestamp::as_microsecond);
        let before = if is_too_large(bytes) {
            i64::MAX
        } else {
            cutoff
        };
        let sql = "SELECT id, start_time, bytes FROM decision_blocks WHERE start_time < ?1 ORDER BY id LIMIT ?2";
        let blocks = self.all(sql, [before, BLOCKS_DELETED_AT_ONCE], |row| {
            Ok([row.get::<i64>(0)?, row.get(1)?, row.get(2)?])
        })?;
        for &[id, start_time, size] in &blocks {
            if start_time < cutoff || is_too_large(bytes) {
                let sql = "DELETE FROM decisions WHERE position >= ?1 AND position < ?2";
                self.execute(sql, [id * BLOCK_LENGTH, (id + 1) * BLOCK_LENGTH])?;
                self.execute("DELETE FROM decision_blocks WHERE id = ?1", [id])?;
                bytes = self.add_to_counter(BYTES, -size)?;
            }
        }
        Ok(!blocks.is_empty())
    }
}

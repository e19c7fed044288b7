//! Finds decisions, newest first.
//!
//! Each block of decisions has one text, with a short entry for each: its folded question, and a tag for
//! each thing that can be asked for. A search scans those texts, and parses only the decisions that match.
//! Unlike a full-text index, this finds any two Chinese characters, needs no extension, and costs a writer little.

use std::fmt::Write;
use std::ops::{ControlFlow, Range};
use std::time::Instant;

use jiff::Timestamp;
use memchr::memchr_iter;
use memchr::memmem::Finder;
use xxhash_rust::xxh3::xxh3_64;

use super::decisions::BLOCK_LENGTH;
use super::transaction::{text_in, time_in};
use super::{Record, Result, StoredDecision, SubjectScope, Transaction};
use crate::protocol::QueryType;
use crate::question::Question;
use crate::text::{clip, fold};

const MAX_INDEXED_BYTES: usize = 16 << 10;

// The tags are control characters, which an entry's question never has.
const ORIGINAL: char = '\x01';
const ROUTABLE: char = '\x02';
const REROUTED: char = '\x03';
const UNSURE: char = '\x04';
const ASKED_AGAIN: char = '\x05';
/// In the order of [`QueryType::ALL`].
const TYPES: [char; 3] = ['\x0e', '\x0f', '\x10'];
/// Each of these stands before a short hash, whose characters are control characters too.
const SUBJECT: char = '\x06';
const SESSION: char = '\x07';

/// Each part that is set must hold.
#[derive(Default)]
pub struct Filter {
    /// Each of its words is in the question, once both are folded.
    pub text: Option<String>,
    pub subject_id: Option<String>,
    /// Whoever searches may see only these.
    pub scope: SubjectScope,
    pub session_id: Option<String>,
    pub kind: Option<QueryType>,
    /// From one midnight to another.
    pub period: Option<Range<Timestamp>>,
    pub rerouted: bool,
    pub unsure: bool,
    pub asked_again: bool,
    pub routable: bool,
    pub with_echoes: bool,
    /// Only those before this position.
    pub before: Option<i64>,
}

/// How far a search got.
#[derive(Default)]
pub struct Progress {
    /// The position to go on from. Missing once there is no more to search.
    pub next: Option<i64>,
    pub back_to: Option<Timestamp>,
}

/// A decision's line of its block's text.
pub(super) fn entry(record: &Record, question: &Question) -> String {
    let request = question.request();
    // Without spaces, 为什么Q2 finds 为什么 Q2.
    let mut entry = clip(question.folded(), MAX_INDEXED_BYTES).to_owned();
    entry.retain(|c| !c.is_control() && !c.is_whitespace());
    let tags = Filter {
        subject_id: request.subject_id.clone(),
        session_id: request.session_id.clone(),
        kind: Some(record.kind),
        rerouted: record.is_rerouted(),
        unsure: record.is_unsure(),
        asked_again: record.is_asked_again(),
        routable: request.is_routable(),
        with_echoes: record.is_echo,
        ..Filter::default()
    };
    _ = writeln!(entry, "{}", tags.needles().concat());
    entry
}

fn hash_tag(tag: char, text: &str, digits: u32) -> String {
    let hash = xxh3_64(text.as_bytes());
    let digit = |place: u32| char::from(0x18 + (hash >> (3 * place)) as u8 % 8);
    std::iter::once(tag).chain((0..digits).map(digit)).collect()
}

fn subject_tag(id: &str) -> String {
    hash_tag(SUBJECT, &id.to_ascii_lowercase(), 6)
}

impl Filter {
    /// What an entry must have, with the rarest first.
    fn needles(&self) -> Vec<String> {
        let mut needles = Vec::new();
        needles.extend(self.session_id.iter().map(|id| hash_tag(SESSION, id, 7)));
        let text = fold(self.text.as_deref().unwrap_or_default()).replace(char::is_control, " ");
        needles.extend(text.split_whitespace().map(str::to_owned));
        needles.extend(self.subject_id.as_deref().map(subject_tag));
        for (is_wanted, tag) in [
            (self.asked_again, ASKED_AGAIN),
            (self.unsure, UNSURE),
            (self.rerouted, REROUTED),
            (self.routable, ROUTABLE),
            (!self.with_echoes, ORIGINAL),
        ] {
            needles.extend(is_wanted.then(|| tag.to_string()));
        }
        needles.extend(self.kind.map(|kind| TYPES[kind as usize].to_string()));
        needles
    }

    /// Two ids can have the same hash.
    fn has_ids_of(&self, question: &Question) -> bool {
        let request = question.request();
        let subject = request.subject_id.as_deref().unwrap_or_default();
        (self.session_id.is_none() || self.session_id == request.session_id)
            && self
                .subject_id
                .as_ref()
                .is_none_or(|id| id.eq_ignore_ascii_case(subject))
    }
}

impl Transaction<'_> {
    /// Passes on what it finds until `each` breaks off or the time is up.
    pub fn search(
        &self,
        filter: &Filter,
        deadline: Instant,
        mut each: impl FnMut(StoredDecision) -> ControlFlow<()>,
    ) -> Result<Progress> {
        self.find_positions(filter, deadline, |position| {
            let found = self.decision_at(position)?;
            let found = found.and_then(|found| filter.scope.view(found));
            let found = found.filter(|found| filter.has_ids_of(&found.question));
            let flow = found.map_or(ControlFlow::Continue(()), &mut each);
            Ok(if Instant::now() > deadline {
                ControlFlow::Break(())
            } else {
                flow
            })
        })
    }

    /// The same without reading the decisions, so it can't tell two ids that have the same hash apart.
    pub fn find_positions(
        &self,
        filter: &Filter,
        deadline: Instant,
        mut each: impl FnMut(i64) -> Result<ControlFlow<()>>,
    ) -> Result<Progress> {
        let needles = filter.needles();
        let finders: Vec<_> = needles.iter().map(Finder::new).collect();
        let subjects = filter.scope.ids().into_iter().flatten();
        let subjects: Vec<_> = subjects
            .map(|id| Finder::new(&subject_tag(id)).into_owned())
            .collect();
        let has_all = |text: &[u8]| {
            let is_there = |finder: &Finder<'_>| finder.find(text).is_some();
            finders.iter().all(is_there) && (filter.scope.is_all() || subjects.iter().any(is_there))
        };
        let before = filter.before.unwrap_or(i64::MAX);
        let period = filter
            .period
            .clone()
            .unwrap_or(Timestamp::MIN..Timestamp::MAX);
        let params = [
            before / BLOCK_LENGTH,
            period.start.as_microsecond(),
            period.end.as_microsecond(),
        ];
        let sql = "SELECT id, start_time, entries FROM decision_blocks
                   WHERE id <= ?1 AND start_time >= ?2 AND start_time < ?3 ORDER BY id DESC";

        let mut progress = Progress::default();
        self.scan(sql, params, |row| {
            let first_position = row.get::<i64>(0)? * BLOCK_LENGTH;
            progress.back_to = Some(time_in(row, 1)?);
            let entries = text_in(row, 2)?;
            let mut matches = Vec::new();
            if has_all(entries) {
                let mut start = 0;
                for (position, end) in (first_position..before).zip(memchr_iter(b'\n', entries)) {
                    matches.extend(has_all(&entries[start..end]).then_some(position));
                    start = end + 1;
                }
            }
            for position in matches.into_iter().rev() {
                if each(position)?.is_break() {
                    progress.next = Some(position);
                    return Ok(ControlFlow::Break(()));
                }
            }
            if Instant::now() > deadline {
                progress.next = Some(first_position);
                return Ok(ControlFlow::Break(()));
            }
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(progress)
    }
}

//! The distinct questions that a change is tried on.
//!
//! A question that is asked again in the same circumstances is one sample, with a count. When there are
//! too many, those that crowd the others go first, so that no probe or script can push the real ones out.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::ops::ControlFlow;

use foldhash::{HashMap, HashSet};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use super::transaction::text_in;
use super::{NewDecision, Record, Result, SubjectScope, Transaction};
use crate::question::Question;
use crate::rules::question_key;
use crate::text::clip;

const MAX_LINE_BYTES: usize = 64 << 10;
const MAX_SUBJECT_BYTES: usize = 256;
/// So many samples with one wording, or from one conversation, are no crowd.
const UNCROWDED: usize = 20;
/// A quiet subject keeps so many, ahead of a busy one's newer samples.
const SAMPLES_A_SUBJECT: usize = 50;
const MOST_QUESTIONS: &str = "most_sampled_questions";
const MOST_WORDINGS: &str = "most_sampled_wordings";

/// How many distinct questions some samples have, and how many that differ in more than their numbers.
#[derive(Clone, Copy, Default)]
pub struct Variety {
    pub questions: usize,
    pub wordings: usize,
}

pub struct Sample {
    /// Its latest decision.
    pub record: Record,
    pub question: Question,
    pub times_asked: usize,
    /// The same for questions that differ only in their numbers.
    pub wording: i64,
}

/// What tells one sample from another, and what they are grouped by.
pub(super) struct SampleKeys {
    id: i64,
    question: i64,
    wording: i64,
    /// 0 for none.
    conversation: i64,
    subject: String,
}

/// What the choice of samples goes by.
struct Candidate {
    keys: SampleKeys,
    times_asked: i64,
    first_asked: i64,
}

impl Sample {
    /// So many of the oldest are kept however many others come, and are judged by themselves too.
    pub fn oldest_kept(capacity: usize) -> usize {
        capacity / 4
    }
}

impl SampleKeys {
    /// `line` is the decision as it is stored. Returns `None` if it can't be a sample.
    pub fn of(record: &Record, question: &Question, line: &str) -> Option<Self> {
        let request = question.request();
        if record.is_echo || !request.is_routable() || line.len() > MAX_LINE_BYTES {
            return None;
        }
        let session = request.session_id.as_deref().filter(|id| !id.is_empty());
        Some(Self {
            id: sample_id(record, question),
            question: question_key(question) as i64,
            wording: wording(question),
            conversation: session.map_or(0, |id| xxh3_64(id.as_bytes()) as i64),
            subject: subject_column(request.subject_id.as_deref()),
        })
    }
}

/// A hash of the question and of the circumstances that rules mostly read.
fn sample_id(record: &Record, question: &Question) -> i64 {
    let request = question.request();
    let context = &record.context;
    let mut hasher = Xxh3Default::new();
    (&request.query, &request.subject_id, record.incoming).hash(&mut hasher);
    (&context.headers, context.pick_changed).hash(&mut hasher);
    let repeat = context
        .repeat
        .map(|one| (one.new_mode, one.rerouted, one.tries.min(Some(4))));
    let turn_before = context
        .history
        .first()
        .map(|turn| (&turn.question, turn.kind));
    (repeat, turn_before).hash(&mut hasher);
    hasher.finish() as i64
}

/// A hash of the question without its numbers. Any run of letters and digits that has a digit counts as a number, as
/// an id does.
fn wording(question: &Question) -> i64 {
    let mut hasher = Xxh3Default::new();
    let bytes = question.folded().as_bytes();
    for run in bytes.chunk_by(|a, b| a.is_ascii_alphanumeric() == b.is_ascii_alphanumeric()) {
        if !run.iter().any(u8::is_ascii_digit) {
            hasher.write(run);
        }
    }
    hasher.finish() as i64
}

impl Transaction<'_> {
    /// Returns the variety that the samples now have, if there is a new sample.
    pub fn add_samples(
        &self,
        decisions: &[NewDecision],
        capacity: usize,
    ) -> Result<Option<Variety>> {
        let end = self.add_to_counter("sampled_decisions", decisions.len() as i64)?;
        let mut askings = BTreeMap::new();
        for (order, decision) in (end - decisions.len() as i64..).zip(decisions) {
            if let Some(keys) = &decision.sample {
                let entry = askings.entry(keys.id).or_insert_with(Vec::new);
                entry.push((order, keys, decision));
            }
        }
        let rows = askings.values().map(|askings| {
            let (first_asked, keys, _) = askings[0];
            let (last_asked, _, last) = askings[askings.len() - 1];
            (
                keys.id,
                keys.question,
                keys.wording,
                keys.conversation,
                askings.len() as i64,
                first_asked,
                last_asked,
                last.time.as_microsecond(),
                &keys.subject,
                &last.line,
            )
        });
        let count = || self.value::<i64>("SELECT COUNT(*) FROM samples", []);
        let count_before = count()?;
        self.insert_all(
            "samples (id, question, wording, conversation, times_asked, first_asked, last_asked, time, subject, line)",
            &Vec::from_iter(rows),
            "ON CONFLICT (id) DO UPDATE SET times_asked = samples.times_asked + excluded.times_asked,
                 last_asked = excluded.last_asked, time = excluded.time, line = excluded.line",
        )?;
        let has_new_sample = count()? > count_before;
        has_new_sample
            .then(|| self.keep_best_samples(capacity))
            .transpose()
    }

    fn keep_best_samples(&self, capacity: usize) -> Result<Variety> {
        let sql = "SELECT id, question, wording, conversation, times_asked, subject, first_asked FROM samples
                   ORDER BY last_asked DESC";
        let newest_first = self.all(sql, [], |row| {
            Ok(Candidate {
                keys: SampleKeys {
                    id: row.get(0)?,
                    question: row.get(1)?,
                    wording: row.get(2)?,
                    conversation: row.get(3)?,
                    subject: row.get(5)?,
                },
                times_asked: row.get(4)?,
                first_asked: row.get(6)?,
            })
        })?;
        let ranked = best_first(&newest_first, capacity);
        let surplus = ranked.iter().skip(capacity).map(|one| one.keys.id);
        self.delete_all("samples", "id", &Vec::from_iter(surplus))?;
        let kept = ranked.iter().take(capacity);
        let (questions, wordings): (HashSet<_>, HashSet<_>) = kept
            .map(|one| (one.keys.question, one.keys.wording))
            .unzip();
        Ok(Variety {
            questions: questions.len(),
            wordings: wordings.len(),
        })
    }

    /// A turn comes before its follow-ups.
    pub fn samples(&self) -> Result<Vec<Sample>> {
        let sql = "SELECT line, times_asked, wording FROM samples ORDER BY first_asked";
        self.all(sql, [], |row| {
            let (record, question) = Record::from_line(text_in(row, 0)?)?;
            Ok(Sample {
                record,
                question,
                times_asked: row.get::<i64>(1)? as usize,
                wording: row.get(2)?,
            })
        })
    }

    /// One question from each of the subjects that were asked about last.
    pub fn subject_samples(
        &self,
        scope: &SubjectScope,
        most: usize,
    ) -> Result<Vec<(Record, Question)>> {
        let sql = "SELECT subject, line FROM samples JOIN (
                       SELECT MIN(first_asked) AS earliest, MAX(last_asked) AS latest FROM samples
                       WHERE subject <> '' GROUP BY subject
                   ) AS subjects ON first_asked = earliest ORDER BY latest DESC";
        let mut samples = Vec::new();
        self.each(sql, [], |row| {
            if scope.admits(Some(&row.get::<String>(0)?)) {
                samples.push(Record::from_line(text_in(row, 1)?)?);
            }
            Ok(if samples.len() < most {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            })
        })?;
        Ok(samples)
    }

    /// The most that the samples have ever had. It outlives them, so that losing them can't make the site pass
    /// for a new one.
    pub fn most_variety(&self) -> Result<Variety> {
        Ok(Variety {
            questions: self.counter(MOST_QUESTIONS)? as usize,
            wordings: self.counter(MOST_WORDINGS)? as usize,
        })
    }

    pub fn note_variety(&self, variety: Variety) -> Result<()> {
        for (name, count) in [
            (MOST_QUESTIONS, variety.questions),
            (MOST_WORDINGS, variety.wordings),
        ] {
            if count as i64 > self.counter(name)? {
                self.set_counter(name, count as i64)?;
            }
        }
        Ok(())
    }
}

pub(super) fn subject_column(id: Option<&str>) -> String {
    let id = id.filter(|id| !id.trim().is_empty()).unwrap_or_default();
    clip(id, MAX_SUBJECT_BYTES).to_owned()
}

/// The most frequent come first, since they are most of the traffic.
fn best_first(newest_first: &[Candidate], capacity: usize) -> Vec<&Candidate> {
    let mut ages: Vec<_> = newest_first.iter().map(|one| one.first_asked).collect();
    ages.sort_unstable();
    let first_recent = ages.get(Sample::oldest_kept(capacity)).copied();

    let mut by_frequency: Vec<_> = newest_first
        .iter()
        .filter(|one| one.times_asked > 1)
        .collect();
    by_frequency.sort_by_key(|one| Reverse(one.times_asked));
    let favourites: HashSet<_> = by_frequency
        .iter()
        .take(capacity / 10)
        .map(|one| one.keys.id)
        .collect();

    let (mut wordings, mut conversations, mut subjects) = Default::default();
    let mut ranked = Vec::new();
    for one in newest_first {
        let mut crowd = count_up(&mut wordings, one.keys.wording);
        if one.keys.conversation != 0 {
            crowd = crowd.max(count_up(&mut conversations, one.keys.conversation));
        }
        let has_enough = count_up(&mut subjects, &one.keys.subject) >= SAMPLES_A_SUBJECT;
        let is_spare = has_enough && first_recent.is_some_and(|first| one.first_asked >= first);
        ranked.push((
            (
                !favourites.contains(&one.keys.id),
                crowd / UNCROWDED,
                is_spare,
            ),
            one,
        ));
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, one)| one).collect()
}

/// Returns how often the key had been counted before.
fn count_up<K: Hash + Eq>(counts: &mut HashMap<K, usize>, key: K) -> usize {
    let count = counts.entry(key).or_default();
    std::mem::replace(count, *count + 1)
}

//! Finds past decisions, newest first: in the decision log, or else among those in memory.

use std::io;
use std::ops::ControlFlow;
use std::path::Path;
use std::str::FromStr;
use std::time::{Duration, Instant};

use aho_corasick::AhoCorasick;
use jiff::{SignedDuration, Timestamp};

use super::Period;
use crate::engine::{Engine, Position, Record, lines};
use crate::protocol::QueryType;
use crate::question::{DecisionId, Question};
use crate::text::fold;

/// A line has the time at which its question came, and is written once that is decided.
const MAX_DISORDER: SignedDuration = SignedDuration::from_mins(5);
/// Most lines are passed over in less time than it takes to read the clock and their own time.
const LINES_BETWEEN_CHECKS: usize = 256;

/// Each part that is set must hold.
pub struct Filter {
    /// In the question, as typed or as folded, in any case of its Latin letters.
    pub text: Option<String>,
    pub subject_id: Option<String>,
    pub session_id: Option<String>,
    pub kind: Option<QueryType>,
    pub period: Period,
    pub rerouted: bool,
    pub unsure: bool,
    pub asked_again: bool,
}

/// Where a search goes on from.
pub enum Cursor {
    InLog(Position),
    InMemory(DecisionId),
}

#[derive(Default)]
pub struct Searched {
    /// Missing once there is no more to search.
    pub next: Option<String>,
    /// About how far back it has looked.
    pub back_to: Option<Timestamp>,
}

impl FromStr for Cursor {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match DecisionId::try_from(text.to_owned()) {
            Ok(id) => Ok(Self::InMemory(id)),
            Err(_) => text.parse().map(Self::InLog),
        }
    }
}

/// Passes on what it finds until `each` breaks off or the time is up.
pub fn search(
    engine: &Engine,
    filter: &Filter,
    cursor: Option<&Cursor>,
    max_time: Duration,
    mut each: impl FnMut(&Record, &Question, Option<&Position>) -> ControlFlow<()>,
) -> io::Result<Searched> {
    let configuration = engine.runtime().configuration.clone();
    let settings = &configuration.settings;
    if settings.admin.recent_decisions == 0 {
        return Ok(Searched::default());
    }
    if let Some(dir) = &settings.log.decisions {
        let before = match cursor {
            Some(Cursor::InLog(position)) => Some(position),
            _ => None,
        };
        return search_log(dir, filter, before, Instant::now() + max_time, each);
    }
    let records = engine.recent.records();
    let mut records = records.iter();
    if let Some(Cursor::InMemory(last)) = cursor {
        records.find(|record| record.id == *last);
    }
    let mut searched = Searched::default();
    for record in records {
        searched.back_to = Some(record.time);
        let question = Question::from(record.request());
        if filter.admits(record, &question) && each(record, &question, None).is_break() {
            searched.next = Some(record.id.to_string());
            break;
        }
    }
    Ok(searched)
}

fn search_log(
    dir: &Path,
    filter: &Filter,
    before: Option<&Position>,
    deadline: Instant,
    mut each: impl FnMut(&Record, &Question, Option<&Position>) -> ControlFlow<()>,
) -> io::Result<Searched> {
    let needles = filter.needles().map_err(io::Error::other)?;
    let earliest = filter
        .period
        .start
        .checked_sub(MAX_DISORDER)
        .unwrap_or(Timestamp::MIN);
    let mut before = before.cloned();
    if before.is_none()
        && let Ok(latest) = filter.period.end.checked_add(MAX_DISORDER)
    {
        before = lines::start_of_files_after(dir, latest)?;
    }
    let mut back_to = None;
    let mut is_past_the_period = false;
    let mut count = 0;
    let next = lines::newest_first(dir, before.as_ref(), |line, position| {
        let is_candidate = needles.iter().all(|needle| needle.is_match(line));
        count += 1;
        if !is_candidate && count % LINES_BETWEEN_CHECKS != 0 {
            return ControlFlow::Continue(());
        }
        let time = lines::time(line);
        back_to = time.or(back_to);
        if is_candidate
            && time.is_none_or(|time| filter.period.contains(time))
            && let Some((record, question)) = lines::decision(line)
            && filter.admits(&record, &question)
        {
            each(&record, &question, Some(position))?;
        }
        is_past_the_period = time.is_some_and(|time| time < earliest);
        if is_past_the_period || Instant::now() > deadline {
            return ControlFlow::Break(());
        }
        ControlFlow::Continue(())
    })?;
    let next = next.filter(|_| !is_past_the_period);
    Ok(Searched {
        next: next.map(|position| position.to_string()),
        back_to,
    })
}

impl Filter {
    pub fn within(period: Period) -> Self {
        Self {
            text: None,
            subject_id: None,
            session_id: None,
            kind: None,
            period,
            rerouted: false,
            unsure: false,
            asked_again: false,
        }
    }

    fn admits(&self, record: &Record, question: &Question) -> bool {
        let request = question.request();
        let has_text = |text: &String| {
            let asked = request.query.to_ascii_lowercase();
            asked.contains(&text.to_ascii_lowercase()) || asked.contains(&*fold(text))
        };
        let is_subject = |id: &String| {
            request
                .subject_id
                .as_ref()
                .is_some_and(|own| own.eq_ignore_ascii_case(id))
        };
        !record.is_echo
            && self.period.contains(record.time)
            && self.text.as_ref().is_none_or(has_text)
            && self.subject_id.as_ref().is_none_or(is_subject)
            && (self.session_id.is_none() || self.session_id == request.session_id)
            && self.kind.is_none_or(|kind| kind == record.kind)
            && (!self.rerouted || record.is_rerouted())
            && (!self.unsure || record.is_unsure())
            && (!self.asked_again || record.is_asked_again())
    }

    /// What a line must have somewhere, as the log writes it, to be worth parsing.
    fn needles(&self) -> Result<Vec<AhoCorasick>, aho_corasick::BuildError> {
        let mut needles = Vec::new();
        if let Some(text) = &self.text {
            needles.push(any_in_json(&[text, &fold(text)])?);
        }
        for id in [&self.subject_id, &self.session_id].into_iter().flatten() {
            needles.push(any_in_json(&[id])?);
        }
        if let Some(kind) = self.kind {
            needles.push(AhoCorasick::new([format!(r#""final":"{kind}""#)])?);
        }
        if self.unsure {
            needles.push(AhoCorasick::new([r#""confidence":0."#])?);
        }
        if self.asked_again {
            needles.push(AhoCorasick::new([r#""rerouted":true"#])?);
        }
        Ok(needles)
    }
}

/// Finds any of these texts within a JSON string, in any case of their Latin letters.
fn any_in_json(texts: &[&str]) -> Result<AhoCorasick, aho_corasick::BuildError> {
    let escape = |text: &&str| {
        let quoted = serde_json::Value::from(*text).to_string();
        quoted[1..quoted.len() - 1].to_owned()
    };
    let mut escaped: Vec<_> = texts.iter().map(escape).collect();
    escaped.dedup();
    let has_letters = escaped.concat().contains(|c: char| c.is_ascii_alphabetic());
    AhoCorasick::builder()
        .ascii_case_insensitive(has_letters)
        .build(escaped)
}

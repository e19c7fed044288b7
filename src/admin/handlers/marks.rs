//! The published marks, and those of them that deserve a second look.

use axum::Json;
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::Reply;
use super::files::{Keyed, keyed};
use crate::admin::admission::Query;
use crate::admin::call::Call;
use crate::protocol::{ChatRequest, QueryType};
use crate::question::{Label, Question};
use crate::rules::{Doubt, Mark, Quoted, question_key};
use crate::store::{Key, Kind, TrailAction};
use crate::text::fold;

const PAGE_LENGTH: usize = 50;
/// Each doubtful mark is compared with all the others, so counting stops here.
const MAX_DOUBTS: usize = 1000;

#[derive(Deserialize)]
pub struct MarkSearch {
    /// `question` matches the whole question, and `text` words within it.
    question: Option<String>,
    text: Option<String>,
    by: Option<Labeller>,
    #[serde(default)]
    offset: usize,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Labeller {
    People,
    Llm,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Marks {
    total: usize,
    marks: Vec<Keyed<Mark>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct SecondLook {
    total: usize,
    marks: Vec<DoubtedMark>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct DoubtedMark {
    mark: Keyed<Mark>,
    /// The model's confident guess. `None` if the mark is listed only because other marks contradict it.
    guess: Option<Label>,
    /// Similar marks with another label.
    others: Vec<Keyed<Mark>>,
}

/// Newest first.
pub async fn search(call: Call, Query(search): Query<MarkSearch>) -> Reply<Marks> {
    let masker = &call.runtime().settings().masking.clone();
    let text = search.text.as_deref().map(|text| masker.mask(text));
    call.record_unless_recent(match &text {
        Some(text) => call
            .trail_entry(TrailAction::Search)
            .with("what", "marks")
            .quoting(text),
        None => call.listing("marks"),
    })?;
    let key_start = |question: String| {
        let request = ChatRequest::new(&question, QueryType::default());
        Mark::key_start(question_key(&Question::masked(request, masker)))
    };
    let start = search.question.map(key_start).unwrap_or_default();
    let words = fold(&text.unwrap_or_default());
    let is_wanted = |(_, mark): &(&Key, Mark)| {
        let question = fold(mark.question()).replace(char::is_whitespace, "");
        call.subjects().admits(mark.subject_id())
            && search
                .by
                .is_none_or(|by| mark.by_llm == (by == Labeller::Llm))
            && words.split_whitespace().all(|word| question.contains(word))
    };
    let status = call.service().rules_status();
    let mut found = Vec::from_iter(status.content.items(Kind::Mark, &start).filter(is_wanted));
    found.sort_by(|(_, one), (_, other)| other.marked_at.cmp(&one.marked_at));
    let total = found.len();
    let page = found.into_iter().skip(search.offset).take(PAGE_LENGTH);
    Ok(Json(Marks {
        total,
        marks: page.map(keyed).collect(),
    }))
}

pub async fn second_look(call: Call) -> Reply<SecondLook> {
    let status = call.service().rules_status();
    let stored = status.content.named(Kind::Mark, "");
    let keys = HashMap::from_iter(stored.map(|(key, blob)| (blob.hash, key)));
    let visible_mark = |example: &Quoted<'_>| {
        let key = *keys.get(&example.mark?)?;
        let mark: Mark = status.content.item(key)?;
        call.subjects()
            .admits(mark.subject_id())
            .then(|| keyed((key, mark)))
    };
    let describe = |(doubt, is_doubtful): (Doubt<'_>, bool)| {
        let mark = visible_mark(&doubt.example).filter(|mark| mark.item.checked_by.is_none())?;
        let others = Vec::from_iter(doubt.contradicts.iter().filter_map(visible_mark));
        (is_doubtful || !others.is_empty()).then(|| DoubtedMark {
            mark,
            guess: is_doubtful.then_some(doubt.guess),
            others,
        })
    };
    let examples = &status.rules.examples;
    let doubtful = examples
        .doubts()
        .take_while(|doubt| doubt.example.mark.is_some());
    let contradicted = examples.contradicted_marks().map(|doubt| (doubt, false));
    let all = doubtful.map(|doubt| (doubt, true)).chain(contradicted);
    let mut marks = Vec::from_iter(all.filter_map(describe).take(MAX_DOUBTS));
    let total = marks.len();
    marks.truncate(PAGE_LENGTH);
    if total > 0 {
        call.record_listing("second-look")?;
    }
    Ok(Json(SecondLook { total, marks }))
}

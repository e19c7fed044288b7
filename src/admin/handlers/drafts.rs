//! Saving, checking, previewing and publishing a draft.

use std::collections::BTreeMap;

use axum::Json;
use axum::response::Response;
use foldhash::HashMap;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::changes::{Outcome, Overwrites, diagnostics_of, visible_dry_run};
use super::{Done, Reply};
use crate::admin::admission::Form;
use crate::admin::call::Call;
use crate::admin::failure::Failure;
use crate::analysis::{Assignment, MarkEffect};
use crate::diagnostics::{DiagnosticJson, messages};
use crate::question::Label;
use crate::revisions::{self, Comparison, Conflict, Draft, FileChange, Verdict};
use crate::rules::Mark;
use crate::store::{self, Key, Kind};
use crate::text::Masker;

const MAX_RIVAL_MARKS: usize = 50;
const MAX_ENTRIES: i64 = 20_000;
const MAX_CHARS: i64 = 32 << 20;

/// Null removes an entry.
#[derive(Serialize, Deserialize)]
pub struct Entries<Entry> {
    entries: BTreeMap<String, Entry>,
}

#[derive(Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Preview {
    ok: bool,
    diagnostics: Vec<DiagnosticJson>,
    files: Vec<FileChange>,
    conflicts: Vec<Conflict>,
    tests: Option<TestCounts>,
    trial: Option<Comparison>,
    marks: Vec<MarkEffect>,
    will_be_held: Option<String>,
    #[serde(flatten)]
    overwrites: Overwrites,
    drafted_by_others: Vec<RivalMark>,
}

/// A mark in a colleague's draft that gives one of this draft's questions a different label.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct RivalMark {
    question: String,
    name: String,
    expected: Label,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct TestCounts {
    run: usize,
    failed: usize,
}

pub async fn entries(call: Call) -> Reply<Entries<Box<RawValue>>> {
    let mut entries = call
        .service()
        .store
        .read(|transaction| transaction.draft(&call.author()))?;
    // Hide entries in subjects that the account no longer has.
    let scope = call.subjects();
    entries.retain(|_, entry| scope.is_all() || scope.admits(subject_of(entry).as_deref()));
    Ok(Json(Entries { entries }))
}

fn subject_of(entry: &RawValue) -> Option<String> {
    let entry: serde_json::Value = serde_json::from_str(entry.get()).ok()?;
    let item = ["mark", "route", "removed"]
        .into_iter()
        .find_map(|field| entry.get(field))?;
    let subject = item
        .pointer("/cells/sentence.subjectId")
        .or(item.get("subject"))?;
    Some(subject.as_str()?.trim().to_owned())
}

pub async fn save(
    call: Call,
    Form(Entries { entries }): Form<Entries<Option<Box<RawValue>>>>,
) -> Reply<Done> {
    let account = call.author();
    let masker = &call.runtime().settings().masking.clone();
    let entries = entries
        .into_iter()
        .map(|(name, entry)| masked(name, entry, masker));
    let entries = entries.collect::<serde_json::Result<BTreeMap<_, _>>>();
    let entries =
        entries.map_err(|cause| Failure::bad_request(messages::bad_body(cause.to_string())))?;
    let is_saved = call.service().store.write(|transaction| {
        let (count, chars) = transaction.draft_size(&account)?;
        let added = entries.values().flatten().count() as i64;
        let removed = entries.len() as i64 - added;
        // Setting entries aside renames them (adds and removes equally many), so allow it even in a full draft.
        let room = if added > removed { 1 } else { 2 };
        if added > 0 && (count + added > room * MAX_ENTRIES || chars > room * MAX_CHARS) {
            return Ok(false);
        }
        for (name, entry) in &entries {
            transaction.set_draft_entry(&account, name, entry.as_deref())?;
        }
        Ok(true)
    })?;
    call.questions()
        .write_in_background(|transaction| Assignment::renew(&account, transaction))?;
    is_saved
        .then_some(Json(Done {}))
        .ok_or_else(|| Failure::bad_request(messages::draft_is_full(MAX_ENTRIES)))
}

/// Masks the question in a mark's entry, and in the entry's name, which ends in `mark:["question", …]`.
///
/// A word route with personal data isn't kept. It can't be published, and masked it would catch other questions.
fn masked(
    mut name: String,
    entry: Option<Box<RawValue>>,
    masker: &Masker,
) -> serde_json::Result<(String, Option<Box<RawValue>>)> {
    if let Some((prefix, key)) = name.split_once("mark:")
        && let Ok(mut key) = serde_json::from_str::<Vec<Option<String>>>(key)
    {
        if let Some(Some(question)) = key.first_mut() {
            masker.mask_in_place(question);
        }
        name = format!("{prefix}mark:{}", serde_json::to_string(&key)?);
    }
    let Some(entry) = entry else {
        return Ok((name, None));
    };
    let mut entry: serde_json::Value = serde_json::from_str(entry.get())?;
    let words = entry
        .pointer("/route/words")
        .and_then(|words| words.as_array());
    let mut words = words.into_iter().flatten().filter_map(|word| word.as_str());
    if words.any(|word| masker.would_mask(word)) {
        return Ok((name, None));
    }
    if let Some(json) = entry.get_mut("mark") {
        let mut mark = Mark::deserialize(&*json)?;
        mark.mask(masker);
        json["cells"] = serde_json::to_value(mark.cells)?;
    }
    Ok((name, Some(serde_json::value::to_raw_value(&entry)?)))
}

/// Sets the draft's author, masks its marks, and resolves each word route's subject to an id.
pub fn prepare(draft: &mut Draft, call: &Call) -> revisions::Result<()> {
    draft.sign(&call.author(), Timestamp::now())?;
    let masker = &call.runtime().settings().masking.clone();
    for mark in &mut draft.marks {
        mark.mask(masker);
    }
    for route in &mut draft.routes {
        route.subject = call.subject_id(route.subject.take());
    }
    Ok(())
}

/// Compiles and tests a draft as the user types, without the guard's dry run.
pub async fn check(call: Call, Form(draft): Form<Draft>) -> Reply<Preview> {
    judge(&call, draft, |revisions, draft| revisions.check(draft))
}

pub async fn preview(call: Call, Form(draft): Form<Draft>) -> Reply<Preview> {
    judge(&call, draft, |revisions, draft| {
        revisions.preview(draft, &call.author())
    })
}

fn judge(
    call: &Call,
    mut draft: Draft,
    work: impl FnOnce(&mut revisions::Revisions, &Draft) -> revisions::Result<revisions::Judgement>,
) -> Reply<Preview> {
    prepare(&mut draft, call)?;
    let judgement = match call.revise(|revisions| work(revisions, &draft)) {
        Err(revisions::Error::Conflicts(mut conflicts)) => {
            name_authors(&mut conflicts, call)?;
            return Ok(Json(Preview {
                ok: true,
                conflicts,
                ..Preview::default()
            }));
        }
        judged => judged?,
    };
    let rules = judgement.rules.as_deref();
    let masker = call.runtime().settings().masking.clone();
    Ok(Json(Preview {
        ok: rules.is_some(),
        diagnostics: diagnostics_of(&judgement, call),
        files: judgement.files(true),
        conflicts: Vec::new(),
        tests: rules.map(|rules| TestCounts {
            run: rules.coverage.tests,
            failed: rules.coverage.failed,
        }),
        trial: visible_dry_run(&judgement, call)?,
        marks: draft
            .marks
            .iter()
            .filter_map(|mark| MarkEffect::of(mark, rules?, &masker))
            .collect(),
        will_be_held: match &judgement.verdict {
            Verdict::Held(why) => Some(call.visible_hold(why)),
            _ => None,
        },
        overwrites: Overwrites::of(&judgement, call),
        drafted_by_others: rival_marks(&draft, call)?,
    }))
}

fn name_authors(conflicts: &mut [Conflict], call: &Call) -> store::Result<()> {
    call.service().store.read(|transaction| {
        for conflict in conflicts {
            let mut versions = transaction.live_versions(&Key::new(Kind::File, &conflict.name))?;
            conflict.author = versions.pop().and_then(|version| version.author);
        }
        Ok(())
    })
}

fn rival_marks(draft: &Draft, call: &Call) -> store::Result<Vec<RivalMark>> {
    if draft.marks.is_empty() {
        return Ok(Vec::new());
    }
    let own = HashMap::from_iter(draft.marks.iter().map(|mark| (mark.question_key(), mark)));
    let author = call.author();
    let drafted = call
        .service()
        .store
        .read(|transaction| transaction.drafted_marks())?;
    let describe = |(name, _, theirs): (String, _, Mark)| {
        let own = own.get(&theirs.question_key())?;
        let is_rival = name != author
            && own.expected != theirs.expected
            && call.subjects().admits(theirs.subject_id());
        is_rival.then(|| RivalMark {
            question: own.question().to_owned(),
            name,
            expected: theirs.expected,
        })
    };
    Ok(drafted
        .into_iter()
        .filter_map(describe)
        .take(MAX_RIVAL_MARKS)
        .collect())
}

pub async fn publish(call: Call, Form(mut draft): Form<Draft>) -> Result<Response, Failure> {
    prepare(&mut draft, &call)?;
    let judgement = call.revise(|revisions| revisions.publish(&draft, &call.author()))?;
    Outcome::reply(&judgement, &call)
}

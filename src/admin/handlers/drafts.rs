//! Drafts: keeping one, finding out what it would do, and publishing it.

use std::collections::BTreeMap;
use std::io::{Cursor, Write};

use axum::Json;
use axum::response::Response;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use zip::write::SimpleFileOptions;

use super::changes::{Outcome, diagnostics_of, trial_of};
use super::{Done, Reply, attachment};
use crate::admin::admission::Form;
use crate::admin::call::Call;
use crate::admin::failure::Failure;
use crate::analysis::MarkEffect;
use crate::diagnostics::{DiagnosticJson, messages};
use crate::revisions::{
    self, Comparison, Conflict, Content, Draft, FileChange, Files, Verdict, export_items,
};
use crate::rules::Mark;
use crate::store::TrailAction;
use crate::text::Masker;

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
    // The account may have had more subjects when it made them.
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
        if added > 0 && (count + added > MAX_ENTRIES || chars > MAX_CHARS) {
            return Ok(false);
        }
        for (name, entry) in &entries {
            transaction.set_draft_entry(&account, name, entry.as_deref())?;
        }
        Ok(true)
    })?;
    is_saved
        .then_some(Json(Done {}))
        .ok_or_else(|| Failure::bad_request(messages::draft_is_full(MAX_ENTRIES)))
}

/// The page names a mark's entry by a list that starts with its question.
fn masked(
    name: String,
    entry: Option<Box<RawValue>>,
    masker: &Masker,
) -> serde_json::Result<(String, Option<Box<RawValue>>)> {
    let Some(key) = name.strip_prefix("mark:") else {
        return Ok((name, entry));
    };
    let mut key: Vec<Option<String>> = serde_json::from_str(key)?;
    if let Some(Some(question)) = key.first_mut() {
        masker.mask_in_place(question);
    }
    let name = format!("mark:{}", serde_json::to_string(&key)?);
    let Some(entry) = entry else {
        return Ok((name, None));
    };
    let mut entry: serde_json::Value = serde_json::from_str(entry.get())?;
    if let Some(json) = entry.get_mut("mark") {
        let mut mark = Mark::deserialize(&*json)?;
        mark.mask(masker);
        json["cells"] = serde_json::to_value(mark.cells)?;
    }
    Ok((name, Some(serde_json::value::to_raw_value(&entry)?)))
}

/// For an editor as someone types, so the guard isn't asked.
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
    draft.sign(&call.author(), Timestamp::now())?;
    let judgement = match call.revise(|revisions| work(revisions, &draft)) {
        Err(revisions::Error::Conflicts(conflicts)) => {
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
        trial: trial_of(&judgement, call)?,
        marks: draft
            .marks
            .iter()
            .filter_map(|mark| MarkEffect::of(mark, rules?, &masker))
            .collect(),
        will_be_held: match &judgement.verdict {
            Verdict::Held(why) => Some(call.visible_hold(why)),
            _ => None,
        },
    }))
}

pub async fn publish(call: Call, Form(mut draft): Form<Draft>) -> Result<Response, Failure> {
    draft.sign(&call.author(), Timestamp::now())?;
    let judgement = call.revise(|revisions| revisions.publish(&draft, &call.author()))?;
    Outcome::reply(&judgement, &call)
}

/// What the draft adds, as `intentgate import` reads it.
pub async fn download(call: Call, Form(mut draft): Form<Draft>) -> Result<Response, Failure> {
    draft.sign(&call.author(), Timestamp::now())?;
    let judgement = call.revise(|revisions| revisions.check(&draft))?;
    call.record(
        call.trail_entry(TrailAction::Download)
            .with("what", "draft"),
    )?;
    let files = export_items(&Content::default().with(&judgement.edits));
    let archive = files
        .and_then(|files| zipped(&files))
        .map_err(Failure::internal)?;
    Ok(attachment(
        "intentgate-draft.zip",
        "application/zip",
        archive,
    ))
}

fn zipped(files: &Files) -> anyhow::Result<Vec<u8>> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        zip.start_file(name, SimpleFileOptions::default())?;
        zip.write_all(bytes)?;
    }
    Ok(zip.finish()?.into_inner())
}

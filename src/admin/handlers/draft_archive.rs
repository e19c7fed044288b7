//! A draft as a zip file, which an editor can load into their own draft and an operator can import.

use std::io::{Cursor, Read, Write};

use axum::Json;
use axum::response::Response;
use bytes::Bytes;
use serde::{Deserialize, Serialize};
use zip::write::SimpleFileOptions;

use super::drafts::prepare;
use super::{Reply, attachment};
use crate::admin::admission::Form;
use crate::admin::call::Call;
use crate::admin::failure::Failure;
use crate::diagnostics::messages;
use crate::revisions::{Content, Draft, Files, ItemChange, export_items};
use crate::store::TrailAction;

/// The file with the draft itself, including its removals and its files' base versions.
const DRAFT_FILE: &str = "draft.json";
const FORMAT: u32 = 1;
const MAX_UNPACKED_BYTES: u64 = 16 << 20;

#[derive(Serialize, Deserialize)]
struct Versioned {
    version: u32,
    #[serde(flatten)]
    draft: Draft,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct LoadedDraft {
    #[serde(flatten)]
    draft: Draft,
    /// The published items that the draft removes.
    removed: Vec<ItemChange>,
}

pub async fn download(call: Call, Form(mut draft): Form<Draft>) -> Result<Response, Failure> {
    prepare(&mut draft, &call)?;
    let judgement = call.revise(|revisions| revisions.check(&draft))?;
    call.record(
        call.trail_entry(TrailAction::Download)
            .with("what", "draft"),
    )?;
    let archive = export_items(&Content::default().with(&judgement.edits))
        .and_then(|files| zipped(files, draft))
        .map_err(Failure::internal)?;
    Ok(attachment(
        "intentgate-draft.zip",
        "application/zip",
        archive,
    ))
}

pub async fn load(call: Call, body: Bytes) -> Reply<LoadedDraft> {
    let unreadable =
        |cause: anyhow::Error| Failure::bad_request(messages::is_no_draft(cause.to_string()));
    let Versioned { version, mut draft } = unzipped(&body).map_err(unreadable)?;
    if version > FORMAT {
        return Err(Failure::bad_request(messages::format_too_new(
            DRAFT_FILE,
            version as usize,
        )));
    }
    prepare(&mut draft, &call)?;
    let serving = &call.service().rules_status().content;
    draft
        .remove
        .retain(|removal| serving.get(&removal.key()).is_some());
    call.requester().require_own_draft(&draft, serving)?;
    let edits = draft
        .remove
        .iter()
        .filter_map(|removal| serving.edit(&removal.key(), None));
    let removed = Vec::from_iter(edits.flat_map(|edit| ItemChange::of_edit(&edit)));
    if !removed.is_empty() {
        call.record_listing("marks")?;
    }
    Ok(Json(LoadedDraft { draft, removed }))
}

fn zipped(mut files: Files, draft: Draft) -> anyhow::Result<Vec<u8>> {
    let json = serde_json::to_vec_pretty(&Versioned {
        version: FORMAT,
        draft,
    })?;
    files.insert(DRAFT_FILE.to_owned(), json.into());
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        zip.start_file(name, SimpleFileOptions::default())?;
        zip.write_all(&bytes)?;
    }
    Ok(zip.finish()?.into_inner())
}

fn unzipped(bytes: &[u8]) -> anyhow::Result<Versioned> {
    let mut zip = zip::ZipArchive::new(Cursor::new(bytes))?;
    let mut json = Vec::new();
    zip.by_name(DRAFT_FILE)?
        .take(MAX_UNPACKED_BYTES)
        .read_to_end(&mut json)?;
    Ok(serde_json::from_slice(&json)?)
}

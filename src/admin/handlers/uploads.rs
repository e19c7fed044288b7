//! A user's uploaded table: its outcomes under the live rules, and its review queue.

use std::time::{Duration, Instant};

use axum::Json;
use bytes::Bytes;
use encoding_rs::Encoding;
use http::StatusCode;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Done, Reply, queue};
use crate::admin::admission::Query;
use crate::admin::call::Call;
use crate::admin::failure::{Detail, Failure};
use crate::analysis::{Assignment, SubjectRows, Survey, UploadReader};
use crate::diagnostics::{DiagnosticJson, Diagnostics, messages};
use crate::engine::Runtime;
use crate::rules::{Mark, QuestionScope};
use crate::store::{self, Upload};
use crate::tables::Table;

const READING_TIME: Duration = Duration::from_secs(45);
/// The most labelled rows that are returned. They must fit in a draft as marks.
const MAX_LABELLED: usize = 5000;

#[derive(Deserialize)]
pub struct UploadQuery {
    name: String,
    encoding: Option<String>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct OwnUpload {
    upload: Option<Classified>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Classified {
    name: String,
    #[cfg_attr(test, ts(type = "string"))]
    uploaded_at: Timestamp,
    rows: usize,
    rerouted: usize,
    subjects: Vec<SubjectRows>,
    #[serde(flatten)]
    assignment: Assignment,
    /// How many questions have one label, and how many of those the rules agree with.
    labelled_count: usize,
    agreed: usize,
    /// The first [`MAX_LABELLED`] labelled questions that aren't published yet.
    labelled: Vec<Mark>,
    /// How many questions have conflicting labels.
    conflicting: usize,
    is_partial: bool,
    diagnostics: Vec<DiagnosticJson>,
}

fn reader<'a>(runtime: &'a Runtime, call: &'a Call) -> UploadReader<'a> {
    UploadReader {
        rules: &runtime.rules,
        masker: &runtime.settings().masking,
        subjects: call.subjects(),
        deadline: Some(Instant::now() + READING_TIME),
    }
}

pub async fn save(
    call: Call,
    Query(UploadQuery { name, encoding }): Query<UploadQuery>,
    body: Bytes,
) -> Reply<Classified> {
    let runtime = call.runtime();
    let mut table = Table {
        encoding: runtime.settings().rule_options().table_encoding,
        ..Table::new(&name)
    };
    if let Some(label) = encoding {
        table.encoding = Encoding::for_label_no_replacement(label.as_bytes())
            .ok_or_else(|| Failure::bad_request(messages::bad_parameter("encoding")))?;
        table.json_encoding = table.encoding;
    }
    let mut diagnostics = Diagnostics::default();
    let upload = reader(&runtime, &call).read(&name, &table, &body[..], &mut diagnostics);
    if diagnostics.errors() > 0 {
        let failure = Failure::new(
            StatusCode::UNPROCESSABLE_ENTITY,
            messages::table_unreadable(),
        );
        return Err(failure.with(Detail::Diagnostics(diagnostics)));
    }
    call.questions()
        .write(|transaction| transaction.save_upload(&call.author(), &upload))?;
    Ok(Json(Classified {
        diagnostics: diagnostics.to_json(call.language),
        ..classify(upload, &call)?
    }))
}

pub async fn show(call: Call) -> Reply<OwnUpload> {
    let Some(upload) = call
        .questions()
        .read(|transaction| transaction.upload(&call.author()))?
    else {
        return Ok(Json(OwnUpload { upload: None }));
    };
    call.record_listing("upload")?;
    Ok(Json(OwnUpload {
        upload: Some(classify(upload, &call)?),
    }))
}

pub async fn remove(call: Call) -> Reply<Done> {
    call.questions()
        .write(|transaction| transaction.remove_upload(&call.author()))?;
    Ok(Json(Done {}))
}

fn classify(upload: Upload, call: &Call) -> store::Result<Classified> {
    let runtime = call.runtime();
    let reader = reader(&runtime, call);
    let mut survey = Survey::default();
    // Skip rows in subjects that the account no longer has.
    for row in upload.rows.into_iter().filter(|row| reader.admits(row)) {
        survey.add_saved(&runtime.rules, row);
    }
    for label in call
        .questions()
        .read(|transaction| transaction.llm_labels())?
    {
        let scope = QuestionScope::new(&runtime.rules, &label.saved.question, &label.saved.context);
        if call.subjects().admits(scope.subject_id()) {
            survey.note_llm_label(label.label_key, label.label);
        }
    }
    let labelled = survey.labelled();
    Ok(Classified {
        name: upload.name,
        uploaded_at: upload.time,
        rows: survey.all.rows,
        rerouted: survey.all.rerouted,
        subjects: survey.by_subject(),
        assignment: queue::assign(&survey, call)?,
        labelled_count: labelled.len(),
        agreed: labelled.iter().filter(|row| row.is_agreed).count(),
        labelled: Vec::from_iter(
            labelled
                .into_iter()
                .filter(|row| !row.is_published)
                .map(|row| row.mark)
                .take(MAX_LABELLED),
        ),
        conflicting: survey.conflicting(),
        is_partial: upload.is_partial || survey.unlisted > 0,
        diagnostics: Vec::new(),
    })
}

//! The files on disk, and drafts of changes to them.

use std::collections::BTreeSet;

use serde_json::json;

use super::call::Call;
use super::reply::{self, Answer, Failure};
use crate::bounds::Heartbeat;
use crate::diagnostics::messages;
use crate::review::editing::{self, is_text, read_for_editing, version_of, why_read_only};
use crate::rules::Snapshot;
use crate::template::FUNCTIONS;

pub fn files(call: &Call) -> Answer {
    let runtime = call.runtime();
    let settings = runtime.settings();
    let on_disk = Snapshot::take(&settings.rules.dir, &Heartbeat::default());
    let mut files = Vec::new();
    for file in &on_disk.all {
        files.push(json!({
            "name": file.name,
            "directory": file.layer + 1,
            "role": file.role,
            "bytes": file.bytes.len(),
            "hash": version_of(file),
            "editable": file.layer == 0 && is_text(&file.name),
        }));
    }
    let table = &runtime.rules.subjects;
    let mut subjects = BTreeSet::new();
    for seen in call.engine().recent.subjects() {
        subjects.extend(table.describe(Some(&seen.id)));
    }
    let seen: BTreeSet<_> = subjects
        .iter()
        .map(|subject| subject.id.to_lowercase())
        .collect();
    let unseen = table.ids().filter(|id| !seen.contains(*id));
    subjects.extend(unseen.filter_map(|id| table.describe(Some(id))));
    let mut names = runtime.rules.names();
    names.extend(settings.rule_options().headers);
    reply::json(&json!({
        "revision": on_disk.revision(),
        "readOnly": why_read_only(settings).as_ref().map(|why| why.text(call.language)),
        "names": names,
        "functions": FUNCTIONS.iter().map(|function| function.name).collect::<Vec<_>>(),
        "subjects": subjects,
        "files": files,
    }))
}

/// Only a file that loads can be read, so no name leads anywhere else.
pub fn file(call: &Call) -> Answer {
    let name: String = call.query.require("name")?;
    let directory: usize = call.query.get("directory")?.unwrap_or(1);
    let options = call.runtime().settings().rule_options();
    let on_disk = Snapshot::take(&options.dirs, &Heartbeat::default());
    let file = directory
        .checked_sub(1)
        .and_then(|layer| on_disk.find(layer, &name));
    let file = file.ok_or_else(|| Failure::not_found(messages::no_such_file(&name)))?;
    reply::json(
        &json!({"name": name, "hash": version_of(file), "text": read_for_editing(file, &options)?}),
    )
}

pub fn check(call: &Call) -> Answer {
    reply::json(&editing::check(
        &call.json()?,
        &call.runtime(),
        call.language,
    )?)
}

pub fn preview(call: &Call) -> Answer {
    reply::json(&editing::preview(
        &call.json()?,
        call.engine(),
        &call.author(),
        call.language,
    )?)
}

pub fn download(call: &Call) -> Answer {
    let archive = editing::zipped(&call.json()?, &call.runtime(), &call.author())?;
    reply::download("intentgate-draft.zip", "application/zip", archive)
}

pub fn publish(call: &Call) -> Answer {
    let revision = editing::publish(&call.json()?, call.engine(), &call.author())?;
    reply::json(&json!({"revision": revision}))
}

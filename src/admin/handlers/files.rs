//! The live revision's files and published items.

use std::collections::BTreeSet;
use std::sync::Arc;

use axum::Json;
use serde::{Deserialize, Serialize};

use super::Reply;
use crate::admin::admission::Query;
use crate::admin::call::Call;
use crate::admin::failure::Failure;
use crate::diagnostics::messages;
use crate::reloading::RulesStatus;
use crate::revisions::terms::{self, Term};
use crate::revisions::{Route, SubjectName, text_of};
use crate::rules::{PUBLISHED_DIR, ROUTES_FILE, Role, Subject, role_of};
use crate::store::{Blob, Key, Kind};
use crate::template::FUNCTIONS;
use crate::text::{Source, read_text};

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Sources {
    revision: Arc<str>,
    files: Vec<SourceText>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct SourceText {
    file: Arc<str>,
    text: String,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Listing {
    /// What a rule can read and call.
    names: Vec<String>,
    functions: Vec<&'static str>,
    /// The subjects that have a name, from a file or from an analyst.
    subjects: BTreeSet<Subject>,
    files: Vec<ListedFile>,
    routes: Vec<Keyed<Route>>,
    subject_names: Vec<Keyed<SubjectName>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ListedFile {
    name: Arc<str>,
    /// The rules directory, counted from 1. `None` for an analyst's file.
    directory: Option<usize>,
    role: Role,
    bytes: usize,
    hash: String,
    editable: bool,
}

/// An item, with the key that a draft removes it by.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Keyed<Item> {
    key: Arc<str>,
    #[serde(flatten)]
    pub item: Item,
}

#[derive(Deserialize)]
pub struct FileName {
    name: String,
    directory: Option<usize>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct FileText {
    name: String,
    hash: String,
    text: String,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Terms {
    /// `hash` and `text` are those of the analysts' terms file.
    hash: Option<String>,
    text: String,
    terms: Vec<Term>,
    operators: BTreeSet<String>,
}

pub fn keyed<Item>((key, item): (&Key, Item)) -> Keyed<Item> {
    Keyed {
        key: key.name.clone(),
        item,
    }
}

/// The word routes file's name as decisions give it, and the lines of it that the caller may not see.
pub fn hidden_routes<'s>(
    status: &'s RulesStatus,
    call: &Call,
) -> Option<(&'s Arc<str>, BTreeSet<usize>)> {
    let path = format!("{PUBLISHED_DIR}/{ROUTES_FILE}");
    let mut files = status
        .rules
        .file_names()
        .iter()
        .zip(status.rules.program().sources());
    let (name, _) = files.find(|(_, source)| !call.subjects().is_all() && *source.path == path)?;
    Some((name, Route::lines_outside(&status.content, call.subjects())))
}

/// Example and test tables quote questions, so only a caller who may read every subject can open them.
fn may_open(role: Role, call: &Call) -> bool {
    match role {
        Role::Rule | Role::After | Role::List | Role::Prompt => true,
        Role::Subjects => call.subjects().is_all(),
        Role::Example | Role::Test => call.identity.caller.reads_everything(),
    }
}

/// The text of each rule file, under the name that decisions give it.
pub async fn sources(call: Call) -> Json<Sources> {
    let status = call.service().rules_status();
    let rules = &status.rules;
    let hidden = hidden_routes(&status, &call);
    let describe = |(file, source): (&Arc<str>, &Source)| {
        let mut text = source.text.to_string();
        if let Some((_, hidden)) = hidden.as_ref().filter(|(name, _)| *name == file) {
            let lines = (1..).zip(text.split_inclusive('\n'));
            text = lines
                .map(|(number, line)| if hidden.contains(&number) { "\n" } else { line })
                .collect();
        }
        SourceText {
            file: file.clone(),
            text,
        }
    };
    let files = rules.file_names().iter().zip(rules.program().sources());
    Json(Sources {
        revision: rules.revision.clone(),
        files: files.map(describe).collect(),
    })
}

pub async fn list(call: Call) -> Json<Listing> {
    let status = call.service().rules_status();
    let (rules, content) = (&status.rules, &status.content);
    let mut files = Vec::new();
    for (key, blob) in &content.0 {
        let directory = match key.kind {
            Kind::Directory(index) => Some(index + 1),
            Kind::File => None,
            Kind::Mark | Kind::Route | Kind::Subject => break,
        };
        let role = role_of(&key.name).filter(|role| may_open(*role, &call));
        files.extend(role.map(|role| ListedFile {
            name: key.name.clone(),
            directory,
            role,
            bytes: blob.bytes.len(),
            hash: blob.version(),
            editable: directory.is_none() && call.subjects().is_all(),
        }));
    }
    let scope = call.subjects();
    let mut names = rules.names();
    names.extend(call.runtime().settings().rule_options().headers);
    Json(Listing {
        names,
        functions: FUNCTIONS.iter().map(|function| function.name).collect(),
        subjects: rules
            .subjects
            .ids()
            .filter(|id| scope.admits(Some(id)))
            .filter_map(|id| rules.subjects.describe(Some(id)))
            .collect(),
        files,
        routes: Route::all(content)
            .into_iter()
            .filter(|(_, route)| route.applies_in(scope))
            .map(keyed)
            .collect(),
        subject_names: content
            .items(Kind::Subject, "")
            .filter(|(key, _)| scope.admits(Some(&key.name)))
            .map(keyed)
            .collect(),
    })
}

pub async fn text(
    call: Call,
    Query(FileName { name, directory }): Query<FileName>,
) -> Reply<FileText> {
    let kind = directory.map_or(Kind::File, |number| Kind::Directory(number.wrapping_sub(1)));
    let status = call.service().rules_status();
    let blob = status.content.get(&Key::new(kind, &name));
    let found = blob.zip(role_of(&name).filter(|role| may_open(*role, &call)));
    let (blob, role) = found.ok_or_else(|| Failure::not_found(messages::no_such_file(&name)))?;
    if matches!(role, Role::Example | Role::Test) {
        call.record_unless_recent(call.listing("file").with("file", &name))?;
    }
    let text = text_of(
        &name,
        &blob.bytes,
        &call.runtime().settings().rule_options(),
    );
    let text = text.map_err(|why| Failure::new(http::StatusCode::UNPROCESSABLE_ENTITY, why))?;
    Ok(Json(FileText {
        name,
        hash: blob.version(),
        text,
    }))
}

pub async fn terms(call: Call) -> Reply<Terms> {
    let status = call.service().rules_status();
    let file = status.content.get(&terms::key());
    let store = &call.service().store;
    let own = store.read(|transaction| terms::with_authors(file, transaction))?;
    let mut operators = BTreeSet::from_iter(
        status
            .rules
            .lists
            .get("terms")
            .into_iter()
            .flatten()
            .cloned(),
    );
    for Term { term, .. } in &own {
        operators.remove(term);
    }
    let text = file.map(|blob| read_text(&blob.bytes[..])).transpose();
    Ok(Json(Terms {
        hash: file.map(Blob::version),
        text: text.map_err(Failure::internal)?.unwrap_or_default(),
        terms: own,
        operators,
    }))
}

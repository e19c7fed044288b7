//! Exports a revision as one rules directory, and reads the published items back from such a directory.
//!
//! The marks go in `examples/marks.csv`. The other items are exported as rule files and tables, and also listed in
//! `published.json`, from which an import reads them.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use bytes::Bytes;
use encoding_rs::Encoding;
use serde::{Deserialize, Serialize};

use super::draft::DraftFile;
use super::items::subjects_table;
use super::marks_table::{read_marks, write_marks};
use super::{Content, Draft, Route, SubjectName};
use crate::diagnostics::messages;
use crate::rules::{File, MARKS_FILE, PUBLISHED, Role, RuleSet, Snapshot};
use crate::store::Kind;
use crate::text::read_text;

pub const ITEMS_FILE: &str = "published.json";
const FORMAT: u32 = 1;

/// The content of each file, by name.
pub type Files = BTreeMap<String, Bytes>;

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Items {
    version: u32,
    /// Oldest first.
    routes: Vec<Route>,
    subjects: Vec<SubjectName>,
    files: Vec<DraftFile>,
    /// The names of an export's other files, which the next export may delete.
    exported: Vec<String>,
}

impl Items {
    fn of(content: &Content) -> Result<Self> {
        let routes = Route::all(content).into_iter().rev();
        let subjects = content.items(Kind::Subject, "");
        let mut items = Self {
            version: FORMAT,
            routes: routes.map(|(_, route)| route).collect(),
            subjects: subjects.map(|(_, subject)| subject).collect(),
            ..Self::default()
        };
        for (key, blob) in content.named(Kind::File, "") {
            let text = Some(read_text(&blob.bytes[..])?);
            items.files.push(DraftFile {
                name: key.name.to_string(),
                base: None,
                text,
            });
        }
        Ok(items)
    }

    fn parse(bytes: &[u8]) -> Result<Self> {
        let json: serde_json::Value = serde_json::from_str(&read_text(bytes)?)?;
        if let Some(version) = json["version"]
            .as_u64()
            .filter(|version| *version > FORMAT.into())
        {
            bail!(messages::format_too_new(ITEMS_FILE, version as usize));
        }
        Ok(serde_json::from_value(json)?)
    }
}

/// `rules` must be compiled from `content`. The exported directory alone makes the same decisions as `rules`.
pub fn export(content: &Content, rules: &RuleSet) -> Result<Files> {
    let snapshot = content.snapshot(&[]);
    let mut files = export_items(content)?;
    add_in_order(&mut files, "", &snapshot.rule_files());
    add_in_order(&mut files, "after/", &snapshot.after_files());
    add_lists(&mut files, &snapshot, rules);
    for file in &snapshot.all {
        let (folder, name) = file.name.split_once('/').unwrap_or_default();
        let name = match (file.role, file.layer) {
            (Role::Prompt, _) => "llm.prompt".to_owned(),
            (Role::Test, 0) => file.name.clone(),
            // These sort after the marks, and in the order that they load.
            (Role::Example | Role::Test, PUBLISHED) => format!("{folder}/published/{name}"),
            (Role::Example, layer) => format!("{folder}/rules-{}/{name}", layer + 1),
            _ => continue,
        };
        files.entry(name).or_insert_with(|| file.bytes.clone());
    }
    let mut ids: Vec<_> = rules.subjects.ids().collect();
    ids.sort();
    let subjects = ids.into_iter().filter_map(|id| {
        let name = rules.subjects.name_of(id)?.to_owned();
        Some(SubjectName {
            id: id.clone(),
            name,
            ..SubjectName::default()
        })
    });
    files.insert("subjects.csv".to_owned(), subjects_table(subjects).into());
    files.retain(|_, bytes| !bytes.is_empty());
    let items = Items {
        exported: files
            .keys()
            .filter(|name| *name != ITEMS_FILE)
            .cloned()
            .collect(),
        ..Items::of(content)?
    };
    files.insert(
        ITEMS_FILE.to_owned(),
        serde_json::to_vec_pretty(&items)?.into(),
    );
    Ok(files)
}

/// Exports only the published items, in the files that [`read_items`] reads.
pub fn export_items(content: &Content) -> Result<Files> {
    let items = Items::of(content)?;
    let mut files = Files::from([(
        ITEMS_FILE.to_owned(),
        serde_json::to_vec_pretty(&items)?.into(),
    )]);
    let mut marks = content
        .items(Kind::Mark, "")
        .map(|(_, mark)| mark)
        .peekable();
    if marks.peek().is_some() {
        files.insert(MARKS_FILE.to_owned(), write_marks(marks).into());
    }
    Ok(files)
}

/// The names of the files that an earlier export wrote in this directory, if any.
pub fn exported_names(dir: &Path) -> Vec<String> {
    let items = std::fs::read(dir.join(ITEMS_FILE))
        .ok()
        .and_then(|bytes| Items::parse(&bytes).ok());
    items.unwrap_or_default().exported
}

/// Adds rule files. If they come from several layers, a number prefix preserves their order.
fn add_in_order(files: &mut Files, folder: &str, in_order: &[&File]) {
    let is_one_layer = in_order
        .windows(2)
        .all(|pair| pair[0].layer == pair[1].layer);
    for (number, file) in (1..).zip(in_order) {
        let name = file.name.rsplit('/').next().unwrap_or_default();
        let prefix = if is_one_layer {
            String::new()
        } else {
            format!("{number:03}0-")
        };
        files.insert(format!("{folder}{prefix}{name}"), file.bytes.clone());
    }
}

/// Adds the lists. A list that is spread over several files is merged into one.
fn add_lists(files: &mut Files, snapshot: &Snapshot, rules: &RuleSet) {
    for (name, keywords) in &rules.lists {
        let parts: Vec<_> = snapshot
            .files(Role::List)
            .filter(|file| file.list_name() == *name)
            .collect();
        match parts[..] {
            [file] => files.insert(file.name.clone(), file.bytes.clone()),
            _ => files.insert(
                format!("lists/{name}.txt"),
                format!("{}\n", keywords.join("\n")).into(),
            ),
        };
    }
}

/// Reads an export's `examples/marks.csv` and `published.json` as a draft. At least one must exist.
pub fn read_items(dir: &Path, encoding: &'static Encoding) -> Result<Draft> {
    let read = |name: &str| match std::fs::read(dir.join(name)) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        read => read
            .map(Some)
            .with_context(|| dir.join(name).display().to_string()),
    };
    let (marks, json) = (read(MARKS_FILE)?, read(ITEMS_FILE)?);
    ensure!(
        marks.is_some() || json.is_some(),
        messages::nothing_to_import(dir.display().to_string(), MARKS_FILE, ITEMS_FILE)
    );
    let items = json.map(|json| Items::parse(&json).context(ITEMS_FILE));
    let mut items = items.transpose()?.unwrap_or_default();
    let marks = marks
        .map(|bytes| read_marks(&bytes, encoding))
        .transpose()?
        .unwrap_or_default();
    items.files.retain(|file| file.text.is_some());
    Ok(Draft {
        files: items.files,
        marks,
        routes: items.routes,
        subjects: items.subjects,
        remove: Vec::new(),
    })
}

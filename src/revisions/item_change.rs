//! What a change does to marks, word routes, subjects' names and terms, one item at a time.

use foldhash::{HashMap, HashSet};
use serde::Serialize;
use serde_json::{Value, json};

use super::terms::{self, terms_in};
use crate::store::{Blob, Edit, Kind};

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ItemChange {
    kind: String,
    key: String,
    #[cfg_attr(test, ts(type = "unknown"))]
    before: Option<Value>,
    #[cfg_attr(test, ts(type = "unknown"))]
    after: Option<Value>,
}

impl ItemChange {
    /// Empty for a file, except for the terms file, which gives one entry for each changed term.
    pub fn of_edit(edit: &Edit) -> Vec<Self> {
        if edit.key == terms::key() {
            return Self::of_terms(edit);
        }
        if matches!(edit.key.kind, Kind::Directory(_) | Kind::File) {
            return Vec::new();
        }
        let parse = |blob: &Option<Blob>| serde_json::from_slice(&blob.as_ref()?.bytes).ok();
        vec![Self {
            kind: edit.key.kind.into(),
            key: edit.key.name.to_string(),
            before: parse(&edit.old),
            after: parse(&edit.new),
        }]
    }

    fn of_terms(edit: &Edit) -> Vec<Self> {
        let [old, new] = [&edit.old, &edit.new].map(|blob| terms_in(blob.as_ref()));
        let [in_old, in_new] = [&old, &new].map(HashSet::from_iter);
        let changed = new.iter().chain(&old);
        let changed = changed.filter(|term| in_old.contains(term) != in_new.contains(term));
        let describe = |term: &String| Self {
            kind: "term".to_owned(),
            key: term.clone(),
            before: in_old.contains(term).then(|| json!({"term": term})),
            after: in_new.contains(term).then(|| json!({"term": term})),
        };
        changed.map(describe).collect()
    }

    /// The item changes that contradict or remove what another person has published.
    pub fn overwrites(edits: &[Edit], author: &str) -> Vec<Self> {
        let mut changes = Vec::from_iter(edits.iter().flat_map(Self::of_edit));
        let mut said = HashMap::<String, Vec<Value>>::default();
        for change in &changes {
            let of_topic = said.entry(change.topic().to_owned()).or_default();
            of_topic.extend(change.after.as_ref().map(meaning).cloned());
        }
        changes.retain(|change| {
            change.before.as_ref().is_some_and(|before| {
                before["markedBy"]
                    .as_str()
                    .is_some_and(|name| name != author)
                    && before["byLlm"] != true
                    && !said[change.topic()].contains(meaning(before))
            })
        });
        changes
    }

    pub fn adds_llm_label(&self) -> bool {
        self.after
            .as_ref()
            .is_some_and(|item| item["byLlm"] == true)
    }

    /// The key without a mark's limits, which all marks on one question share.
    fn topic(&self) -> &str {
        self.key.split('/').next().unwrap_or_default()
    }
}

/// A mark's label, a route's type or a subject's name.
fn meaning(item: &Value) -> &Value {
    let mut fields = ["expected", "type", "name"].into_iter();
    fields.find_map(|field| item.get(field)).unwrap_or(item)
}

//! Traffic for the guard to judge by, and changes for it to judge.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::{Page, Server, Site, wait_until};

/// Changes a fifth of the [traffic](Server::send_traffic).
pub const HARMFUL: &str = "@if (contains(question, 销售)) AnalysisBreak @endif";

/// A draft with one file. `base` is the version that was opened.
pub fn file_draft(name: &str, base: &Value, text: &str) -> Value {
    json!({"files": [{"name": name, "base": base, "text": text}]})
}

pub fn new_file(name: &str, text: &str) -> Value {
    file_draft(name, &Value::Null, text)
}

pub fn marks(marks: &[(&str, &str)]) -> Value {
    let mark =
        |(query, expected): &(&str, &str)| json!({"cells": {"query": query}, "expected": expected});
    json!({"marks": marks.iter().map(mark).collect::<Value>()})
}

pub fn about(subject: &str, question: &str) -> Value {
    json!({"sentence": {"query": question, "subjectId": subject}, "queryType": "DataQuery"})
}

impl Site {
    /// Marks decide first and follow-ups follow, and there is no model to lean on.
    pub fn with_marks() -> Self {
        let site =
            Self::with_rule("@if (endsWith(question, 呢)) {current_result0} @endif DataQuery\n");
        site.write("rules/05-examples.rule", "{example.type}\n");
        site
    }

    /// Every file under a folder, with its content.
    pub fn files(&self, folder: &str) -> BTreeMap<PathBuf, Vec<u8>> {
        let paths = walkdir::WalkDir::new(self.path(folder))
            .into_iter()
            .flatten()
            .map(walkdir::DirEntry::into_path);
        paths
            .filter_map(|path| Some((path.clone(), fs::read(path).ok()?)))
            .collect()
    }

    /// Whether any file of the site has these bytes, or any of its rows in PostgreSQL.
    pub fn has_on_disk(&self, text: &str) -> bool {
        let has_it = |bytes: &Vec<u8>| memchr::memmem::find(bytes, text.as_bytes()).is_some();
        self.files("").values().any(has_it) || self.has_in_rows(text)
    }

    /// Newest first.
    pub fn changes(&self) -> Value {
        self.json(&["revisions"])["revisions"].take()
    }

    #[track_caller]
    pub fn succeed(&self, arguments: &[&str]) -> String {
        let ran = self.run(arguments);
        assert_eq!(ran.code, Some(0), "{arguments:?}: {}", ran.stderr);
        ran.stdout
    }

    /// The database of a site whose settings name no `state.dir`.
    pub fn database(&self) -> PathBuf {
        self.path("conf/state/intentgate.db")
    }
}

impl Server {
    /// Sixty distinct questions: 销售0, 销售5 and so on, and 库存 with each other number.
    pub fn send_traffic(&self) {
        self.route_all((0..60).map(|n| {
            about(
                "",
                &format!("{}{n}", if n % 5 == 0 { "销售" } else { "库存" }),
            )
        }));
    }

    pub fn route_all(&self, requests: impl IntoIterator<Item = Value>) {
        let mut connection = self.connect();
        for request in requests {
            assert_eq!(
                connection
                    .exchange(&super::post("/preprocess", &[], request.to_string()))
                    .status(),
                200
            );
        }
    }

    /// As [`wait_for_answer`](Self::wait_for_answer), but asks only once for each revision. To ask
    /// on and on would make the question most of the traffic, and the guard would hold its change.
    #[track_caller]
    pub fn wait_for_change(&self, question: &str, kind: &str) {
        let mut asked_under = Value::Null;
        wait_until(&format!("{question} is {kind}"), || {
            let revision = self.status()["revision"].take();
            std::mem::replace(&mut asked_under, revision) != asked_under
                && self.ask(question) == kind
        });
    }

    /// Waits until a save is held, and returns its revision.
    #[track_caller]
    pub fn wait_for_hold(&self) -> String {
        self.wait_for_refusal("IG601");
        self.status()["lastEdit"]["revision"]
            .as_str()
            .unwrap()
            .to_owned()
    }

    #[track_caller]
    pub fn wait_for_alert(&self, kind: &str) -> String {
        let mut message = None;
        wait_until(&format!("the alert {kind} is raised"), || {
            message = self.alert(kind);
            message.is_some()
        });
        message.unwrap()
    }
}

impl Page<'_> {
    /// Returns the change's number.
    #[track_caller]
    pub fn publish(&self, draft: &Value, verdict: &str) -> i64 {
        let reply = self.try_post("publish", draft).json();
        assert_eq!(reply["verdict"], verdict, "{reply}");
        reply["change"].as_i64().unwrap_or_default()
    }

    #[track_caller]
    pub fn act(&self, change: i64, action: &str) -> Value {
        self.post(&format!("changes/{change}/{action}"), &json!({}))
    }
}

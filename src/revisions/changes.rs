//! Which files differ between two revisions, and how.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use bytes::Bytes;
use serde::Serialize;
use similar::TextDiff;

use crate::rules::Snapshot;
use crate::text::read_text;

/// Past this, a diff is still right, but longer than it need be.
const DIFF_TIME: Duration = Duration::from_secs(1);

#[derive(Clone, Serialize)]
pub struct FileChange {
    /// Which of the rules directories it is in, counted from 1.
    pub directory: usize,
    pub name: String,
    pub change: Change,
    #[serde(skip)]
    old: Bytes,
    #[serde(skip)]
    new: Bytes,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    Added,
    Edited,
    Removed,
}

pub fn changed_files(old: &Snapshot, new: &Snapshot) -> Vec<FileChange> {
    let mut versions = BTreeMap::<_, [Option<&Bytes>; 2]>::new();
    for (side, snapshot) in [old, new].into_iter().enumerate() {
        for file in &snapshot.all {
            versions.entry((file.layer, &file.name)).or_default()[side] = Some(&file.bytes);
        }
    }
    let mut changes = Vec::new();
    for ((layer, name), [old, new]) in versions {
        let change = match (old, new) {
            _ if old == new => continue,
            (None, _) => Change::Added,
            (_, None) => Change::Removed,
            _ => Change::Edited,
        };
        changes.push(FileChange {
            directory: layer + 1,
            name: name.clone(),
            change,
            old: old.cloned().unwrap_or_default(),
            new: new.cloned().unwrap_or_default(),
        });
    }
    changes
}

pub fn unified_diff(old: &str, new: &str) -> String {
    let diff = TextDiff::configure()
        .timeout(DIFF_TIME)
        .diff_lines(old, new);
    diff.unified_diff().missing_newline_hint(false).to_string()
}

impl FileChange {
    /// In the unified format. Nothing for a workbook, or for other bytes that aren't UTF-8 text.
    pub fn diff(&self) -> Option<String> {
        let as_text = |bytes: &Bytes| Some(read_text(&bytes[..]).ok()?.replace("\r\n", "\n"));
        let (old, new) = (as_text(&self.old)?, as_text(&self.new)?);
        Some(unified_diff(&old, &new))
    }

    pub fn to_json(&self, with_diff: bool) -> serde_json::Value {
        let mut described = serde_json::json!(self);
        if with_diff {
            described["diff"] = self.diff().into();
        }
        described
    }

    /// The same without the contents, for keeping.
    pub fn name_only(self) -> Self {
        Self {
            old: Bytes::new(),
            new: Bytes::new(),
            ..self
        }
    }

    /// A line that names the first few.
    pub fn list(changes: &[Self]) -> String {
        const MAX_NAMED: usize = 20;
        let mut names: Vec<_> = changes
            .iter()
            .take(MAX_NAMED)
            .map(Self::to_string)
            .collect();
        if changes.len() > MAX_NAMED {
            names.push(format!("… ({})", changes.len()));
        }
        names.join(", ")
    }
}

/// `+new.rule`, `edited.rule` or `-gone.rule`, with the number of any directory but the first.
impl fmt::Display for FileChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = match self.change {
            Change::Added => "+",
            Change::Edited => "",
            Change::Removed => "-",
        };
        write!(f, "{sign}{}", self.name.escape_debug())?;
        if self.directory > 1 {
            write!(f, " [{}]", self.directory)?;
        }
        Ok(())
    }
}

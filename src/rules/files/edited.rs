//! The files as they would be after some changes to the first directory.

use std::collections::BTreeMap;
use std::path::PathBuf;

use bytes::Bytes;

use super::{Snapshot, layout, read};
use crate::diagnostics::{Diagnostic, codes, messages};

const MAX_NAME_BYTES: usize = 200;

impl Snapshot {
    /// `changes` has each file's new content, or nothing for one that goes. A new file must have a
    /// name that loads.
    pub fn edited(
        &self,
        dirs: &[PathBuf],
        changes: &BTreeMap<String, Option<Bytes>>,
    ) -> Result<Self, Diagnostic> {
        let mut edited = Self {
            layers: self.layers,
            ..Self::default()
        };
        if self.is_partial {
            edited.diagnostics = self.diagnostics.clone();
        }
        for file in &self.all {
            if file.layer > 0 || !changes.contains_key(&file.name) {
                edited.all.push(file.clone());
            }
        }
        for (name, bytes) in changes {
            let Some(bytes) = bytes else { continue };
            let path = dirs
                .first()
                .cloned()
                .unwrap_or_default()
                .join(name)
                .display()
                .to_string();
            let bad_name =
                || Diagnostic::in_file(codes::NOT_LOADED, name, messages::bad_file_name(name));
            if self.find(0, name).is_none() && !is_plain_name(name) {
                return Err(bad_name());
            }
            let role = layout::classify(name, name)?.ok_or_else(bad_name)?;
            if bytes.len() as u64 > read::MAX_FILE_BYTES {
                return Err(Diagnostic::in_file(
                    codes::TOO_LARGE,
                    name,
                    messages::draft_too_large(),
                ));
            }
            edited.add(0, name.clone(), path, role, bytes.clone());
        }
        edited.finish(dirs);
        Ok(edited)
    }
}

/// A file's name, with at most one folder before it, that can lead nowhere else.
fn is_plain_name(name: &str) -> bool {
    let is_plain = |part: &str| {
        !part.is_empty()
            && part == part.trim()
            && !layout::is_litter(part)
            && !part.contains(|c: char| c.is_control() || "\\:*?\"<>|".contains(c))
    };
    name.len() <= MAX_NAME_BYTES && name.split('/').count() <= 2 && name.split('/').all(is_plain)
}

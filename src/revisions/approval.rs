//! Someone's word that a revision may go live. A command leaves it in a file for the server.

use std::path::{Path, PathBuf};
use std::{fs, io};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::rewrite::write_whole;
use crate::settings::Settings;

const FORMAT: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Approval {
    version: u32,
    pub revision: String,
    pub time: Timestamp,
    pub action: Action,
    pub by: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Action {
    Approved,
    RolledBack,
}

impl Approval {
    pub fn new(revision: &str, action: Action, by: Option<String>) -> Self {
        Self {
            version: FORMAT,
            revision: revision.to_owned(),
            time: Timestamp::now(),
            action,
            by,
        }
    }

    /// Nothing if the rules are built in and there is no `state.dir`.
    pub fn path(settings: &Settings) -> Option<PathBuf> {
        match &settings.state.dir {
            Some(dir) => Some(dir.join("approval.json")),
            None => Some(
                settings
                    .rules
                    .dir
                    .first()?
                    .join(".intentgate-approval.json"),
            ),
        }
    }

    /// Takes the place of any earlier approval.
    pub fn write(&self, path: &Path) -> io::Result<()> {
        write_whole(path, &serde_json::to_vec(self)?)
    }

    pub fn read(path: &Path) -> Option<Self> {
        let approval: Self = serde_json::from_slice(&fs::read(path).ok()?).ok()?;
        (approval.version == FORMAT).then_some(approval)
    }
}

//! The three modes.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::diagnostics::{Language, Localize, messages};

/// The mode that FineChatBI answers a question in.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[cfg_attr(test, derive(ts_rs::TS), ts(type = "string"))]
pub enum QueryType {
    /// One query and a chart. It is the UI's default.
    #[default]
    #[serde(alias = "问数据")]
    DataQuery,
    /// An open question, broken into steps.
    #[serde(alias = "问思路")]
    AnalysisBreak,
    /// The company's knowledge base.
    #[serde(alias = "问知识")]
    Knowledge,
}

impl QueryType {
    pub const ALL: [Self; 3] = [Self::DataQuery, Self::AnalysisBreak, Self::Knowledge];
    pub const NAMES: [&'static str; 3] = ["DataQuery", "AnalysisBreak", "Knowledge"];
    pub const UI_NAMES: [&'static str; 3] = ["问数据", "问思路", "问知识"];

    pub const fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    pub const fn ui_name(self) -> &'static str {
        Self::UI_NAMES[self as usize]
    }

    /// Reads a type as a person writes it: its name in any letter case, or its name in the UI.
    pub fn from_typed(text: &str) -> Option<Self> {
        let typed = text.trim();
        let is_meant =
            |kind: &Self| kind.name().eq_ignore_ascii_case(typed) || kind.ui_name() == typed;
        Self::ALL.into_iter().find(is_meant)
    }

    /// Reads the exact spelling that travels in a request.
    pub fn from_wire(text: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name() == text)
    }
}

impl std::str::FromStr for QueryType {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::from_typed(text).ok_or_else(|| messages::not_a_type(text).to_string())
    }
}

impl Localize for QueryType {
    fn localize(&self, language: Language) -> String {
        match language {
            Language::English => self.name().to_owned(),
            Language::Chinese => self.ui_name().to_owned(),
        }
    }
}

impl fmt::Display for QueryType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

//! A question's label: the type that it should get, or `none`.

use std::fmt;

use serde::{Deserialize, Serialize, Serializer};

use crate::diagnostics::{Language, Localize};
use crate::protocol::QueryType;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "String")]
#[cfg_attr(test, derive(ts_rs::TS), ts(type = "string"))]
pub enum Label {
    Type(QueryType),
    /// A remark that belongs to no mode, such as a greeting, so the user's pick stands.
    None,
}

impl Label {
    pub const NONE_NAME: &'static str = "none";
    pub const NONE_UI_NAME: &'static str = "不改";

    pub fn name(self) -> &'static str {
        match self {
            Self::Type(kind) => kind.name(),
            Self::None => Self::NONE_NAME,
        }
    }

    /// The label's type, or the user's pick `incoming` if the label is `none`.
    pub fn or(self, incoming: QueryType) -> QueryType {
        match self {
            Self::Type(kind) => kind,
            Self::None => incoming,
        }
    }
}

impl Localize for Label {
    fn localize(&self, language: Language) -> String {
        match (self, language) {
            (Self::Type(kind), _) => kind.localize(language),
            (Self::None, Language::English) => Self::NONE_NAME.to_owned(),
            (Self::None, Language::Chinese) => Self::NONE_UI_NAME.to_owned(),
        }
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl TryFrom<String> for Label {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        match QueryType::from_wire(&name) {
            Some(kind) => Ok(Self::Type(kind)),
            None if name == Self::NONE_NAME => Ok(Self::None),
            None => Err("expected DataQuery, AnalysisBreak, Knowledge or none"),
        }
    }
}

impl Serialize for Label {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

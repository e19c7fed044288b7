//! The names that rules and the prompt may use, and what each can hold.

use super::lists::Lists;
use super::{Entry, Output};
use crate::protocol::{QueryType, TokenType};
use crate::template::{Kind, Outputs, Unknown, Vocabulary};

#[derive(Clone, Debug, PartialEq)]
pub enum Name {
    Question,
    Wording,
    QueryType,
    SessionId,
    Isolated,
    Preview,
    SubjectId,
    Editable,
    ModelId,
    Tokens(TokenType),
    Similar(TokenType),
    TableField,
    TableId,
    Bucket,
    /// The final type of this many turns before the last.
    Result(usize),
    PreviousQuestion,
    EarlierQuestions,
    ExampleType,
    GuessType,
    GuessConfidence,
    LlmType,
    EngineCode,
    EngineCategory,
    Module,
    Header(String),
    List(String),
    /// A Bitrix24 marker that has no meaning here, and so vanishes.
    Absent,
}

const TYPE: Kind = Kind::OneOf(&QueryType::NAMES);
const BOOLEAN: Kind = Kind::OneOf(&["true", "false"]);

const FIXED: [(&str, Name, Kind); 25] = [
    ("question", Name::Question, Kind::Text),
    ("sentence.query", Name::Question, Kind::Text),
    ("marker.user_message", Name::Question, Kind::Text),
    ("wording", Name::Wording, Kind::Text),
    ("queryType", Name::QueryType, TYPE),
    ("sessionId", Name::SessionId, Kind::Scalar),
    ("isolatedConversation", Name::Isolated, BOOLEAN),
    ("preview", Name::Preview, BOOLEAN),
    ("sentence.subjectId", Name::SubjectId, Kind::Scalar),
    ("sentence.editable", Name::Editable, BOOLEAN),
    ("sentence.modelId", Name::ModelId, Kind::List),
    ("tokens.tableField", Name::TableField, Kind::List),
    ("tokens.tableId", Name::TableId, Kind::List),
    ("bucket", Name::Bucket, Kind::Count(99)),
    ("current_result0", Name::Result(0), TYPE),
    ("current_result1", Name::Result(1), TYPE),
    ("current_result2", Name::Result(2), TYPE),
    (
        "marker.original_message",
        Name::PreviousQuestion,
        Kind::Text,
    ),
    ("example.type", Name::ExampleType, TYPE),
    ("guess.type", Name::GuessType, TYPE),
    ("guess.confidence", Name::GuessConfidence, Kind::Fraction),
    ("llm.type", Name::LlmType, TYPE),
    ("engine.code", Name::EngineCode, Kind::Scalar),
    (
        "engine.category",
        Name::EngineCategory,
        Kind::OneOf(&["text"]),
    ),
    ("context.module", Name::Module, Kind::OneOf(&Entry::NAMES)),
];

impl Name {
    /// Any name but a list's, in any letter case. A header's name needn't be mapped.
    pub fn parse(typed: &str) -> Option<(Self, Kind)> {
        if let Some((_, name, kind)) = FIXED
            .iter()
            .find(|(spelling, ..)| spelling.eq_ignore_ascii_case(typed))
        {
            return Some((name.clone(), *kind));
        }
        let (family, member) = typed.split_once('.')?;
        match family.to_ascii_lowercase().as_str() {
            "tokens" => Some((Self::Tokens(TokenType::named(member)?), Kind::List)),
            "similar" => Some((Self::Similar(TokenType::named(member)?), Kind::List)),
            _ => Some((Self::Header(header_name(typed)?), Kind::Scalar)),
        }
    }

    /// Every name that doesn't depend on a site's lists and headers.
    pub fn spellings() -> impl Iterator<Item = String> {
        let tokens = TokenType::all()
            .flat_map(|kind| ["tokens", "similar"].map(|of| format!("{of}.{}", kind.name())));
        FIXED
            .iter()
            .map(|(name, ..)| (*name).to_owned())
            .chain(tokens)
    }
}

/// The one spelling of an `author.*` or `marker.*` name that a header can be mapped to.
pub fn header_name(typed: &str) -> Option<String> {
    let name = typed.to_lowercase();
    match name.split_once('.')? {
        (_, "") | ("marker", "user_message" | "original_message") => None,
        ("author", _) => Some(name.replace('_', "")),
        ("marker", _) => Some(name),
        _ => None,
    }
}

/// Whether a name holds a type, and isn't one that Bitrix24 fills with free text.
pub fn is_type_name(typed: &str) -> bool {
    Name::parse(typed).is_some_and(|(name, kind)| kind == TYPE && !matches!(name, Name::Result(_)))
}

/// A type's UI name given its own, and the reverse.
pub fn type_synonym(literal: &str) -> Option<&'static str> {
    let kind: QueryType = literal.parse().ok()?;
    Some(if literal == kind.ui_name() {
        kind.name()
    } else {
        kind.ui_name()
    })
}

/// The names of one rule set.
pub struct Names<'a> {
    pub lists: &'a Lists,
    /// The names that `[headers]` maps.
    pub headers: &'a [String],
    pub in_prompt: bool,
}

impl Vocabulary for Names<'_> {
    type Name = Name;

    fn name(&self, typed: &str) -> Result<(Name, Kind), Unknown> {
        if let Some(list) = typed.to_lowercase().strip_prefix("list.") {
            return self
                .list(list)
                .map(|_| (Name::List(list.to_owned()), Kind::List))
                .ok_or(Unknown::Name);
        }
        match Name::parse(typed).ok_or(Unknown::Name)? {
            (Name::LlmType, _) if self.in_prompt => Err(Unknown::Forbidden(
                "`llm.type` is the answer to this prompt",
            )),
            (Name::Header(name), _) if !self.headers.contains(&name) => Err(Unknown::Unsupplied(
                match crate::template::closest(typed, self.suggestions()) {
                    Some(name) => format!("did you mean `{name}`?"),
                    None => format!(
                        "under [headers] in the settings, add \"{typed}\" = \"X-Header-Name\", and restart"
                    ),
                },
            )),
            known => Ok(known),
        }
    }

    fn marker(&self, typed: &str) -> Result<Name, Unknown> {
        let name = |typed: &str| self.name(typed).map(|(name, _)| name);
        let custom = || {
            name(&format!("marker.{typed}"))
                .ok()
                .filter(|_| typed == typed.to_lowercase())
        };
        match (typed, typed.split_once('.')) {
            ("context_messages", _) => Ok(Name::EarlierQuestions),
            ("author_message" | "fields" | "language", _) => Ok(custom().unwrap_or(Name::Absent)),
            (_, Some(("user", _))) => Ok(Name::Absent),
            ("question" | "queryType" | "guess.type" | "llm.type", _)
            | ("current_result0" | "current_result1" | "current_result2", _)
            | (_, Some(("author" | "tokens", _))) => name(typed),
            _ => custom().ok_or(Unknown::Name),
        }
    }

    fn list(&self, name: &str) -> Option<&[String]> {
        self.lists.get(name).map(Vec::as_slice)
    }

    fn suggestions(&self) -> Vec<String> {
        let lists = self.lists.keys().map(|name| format!("list.{name}"));
        Name::spellings()
            .chain(lists)
            .chain(self.headers.to_vec())
            .collect()
    }

    fn synonym(&self, literal: &str) -> Option<&'static str> {
        type_synonym(literal)
    }
}

impl Outputs for Names<'_> {
    type Output = Output;

    const OUTPUTS: &'static [(&'static str, Output)] = &[
        ("DataQuery", Output::Type(QueryType::DataQuery)),
        ("AnalysisBreak", Output::Type(QueryType::AnalysisBreak)),
        ("Knowledge", Output::Type(QueryType::Knowledge)),
        ("问数据", Output::Type(QueryType::DataQuery)),
        ("问思路", Output::Type(QueryType::AnalysisBreak)),
        ("问知识", Output::Type(QueryType::Knowledge)),
        ("{queryType}", Output::Marker(&Name::QueryType)),
        ("{current_result0}", Output::Marker(&Name::Result(0))),
        ("{current_result1}", Output::Marker(&Name::Result(1))),
        ("{current_result2}", Output::Marker(&Name::Result(2))),
        ("{example.type}", Output::Marker(&Name::ExampleType)),
        ("{guess.type}", Output::Marker(&Name::GuessType)),
        ("{llm.type}", Output::Marker(&Name::LlmType)),
    ];

    fn always_writes(output: &Output) -> bool {
        matches!(output, Output::Type(_) | Output::Marker(Name::QueryType))
    }
}

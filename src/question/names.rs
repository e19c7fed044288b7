//! The names that rules and the prompt may use, and what each can hold.

use super::Entry;
use crate::protocol::{QueryType, TokenType};
use crate::template::Kind;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[expect(clippy::enum_variant_names, reason = "`SubjectName` is `subject.name`")]
pub enum Name {
    Question,
    Wording,
    QueryType,
    SessionId,
    Isolated,
    Preview,
    SubjectId,
    SubjectName,
    Decided,
    Editable,
    ModelId,
    Tokens(TokenType),
    Similar(TokenType),
    TableField,
    TableId,
    Bucket,
    /// The final type of an earlier turn: 0 is the previous turn.
    Result(usize),
    PreviousQuestion,
    EarlierQuestions,
    ExampleType,
    GuessType,
    GuessConfidence,
    GuessNone,
    GuessFollowUp,
    GuessKeepsPick,
    PickChanged,
    RepeatType,
    RepeatTries,
    RepeatTurnsAgo,
    RepeatSeconds,
    RepeatNewMode,
    RepeatRerouted,
    RepeatQueryType,
    LlmType,
    EngineCode,
    EngineCategory,
    Module,
    Header(String),
    List(String),
    /// A Bitrix24 marker that has no meaning here, and renders as nothing.
    Absent,
}

const TYPE: Kind = Kind::OneOf(&QueryType::NAMES);
const BOOLEAN: Kind = Kind::OneOf(&["true", "false"]);

const FIXED: [(&str, Name, Kind); 38] = [
    ("question", Name::Question, Kind::Text),
    ("sentence.query", Name::Question, Kind::Text),
    ("marker.user_message", Name::Question, Kind::Text),
    ("wording", Name::Wording, Kind::Text),
    ("queryType", Name::QueryType, TYPE),
    ("sessionId", Name::SessionId, Kind::Scalar),
    ("isolatedConversation", Name::Isolated, BOOLEAN),
    ("preview", Name::Preview, BOOLEAN),
    ("sentence.subjectId", Name::SubjectId, Kind::Scalar),
    ("subject.name", Name::SubjectName, Kind::Scalar),
    ("decided", Name::Decided, TYPE),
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
    ("guess.none", Name::GuessNone, Kind::Fraction),
    ("guess.followUp", Name::GuessFollowUp, Kind::Fraction),
    ("guess.keepsPick", Name::GuessKeepsPick, BOOLEAN),
    ("pick.changed", Name::PickChanged, BOOLEAN),
    ("repeat.type", Name::RepeatType, TYPE),
    ("repeat.tries", Name::RepeatTries, Kind::Count(255)),
    ("repeat.turnsAgo", Name::RepeatTurnsAgo, Kind::Count(3)),
    ("repeat.seconds", Name::RepeatSeconds, Kind::Scalar),
    ("repeat.newMode", Name::RepeatNewMode, BOOLEAN),
    ("repeat.rerouted", Name::RepeatRerouted, BOOLEAN),
    ("repeat.queryType", Name::RepeatQueryType, TYPE),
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
    /// Parses any name but a list's, in any letter case. It doesn't check that a header's name is mapped.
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

    /// The inverse of [`parse`](Self::parse).
    pub fn spelling(&self) -> Option<String> {
        match self {
            Self::Tokens(kind) => Some(format!("tokens.{}", kind.name())),
            Self::Similar(kind) => Some(format!("similar.{}", kind.name())),
            Self::Header(name) => Some(name.clone()),
            _ => FIXED
                .iter()
                .find(|(_, name, _)| name == self)
                .map(|(spelling, ..)| (*spelling).to_owned()),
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

/// The canonical spelling of an `author.*` or `marker.*` name that a header can be mapped to.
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

/// Translates a type's API name to its UI name, and the reverse.
pub fn type_synonym(literal: &str) -> Option<&'static str> {
    let kind = QueryType::from_typed(literal)?;
    Some(if literal == kind.ui_name() {
        kind.name()
    } else {
        kind.ui_name()
    })
}

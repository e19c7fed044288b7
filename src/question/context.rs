//! Everything that rules can read besides the request. It is recorded with each decision, so that replay is exact.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Name;
use crate::diagnostics::{Message, messages};
use crate::protocol::QueryType;
use crate::text::{clip, fold, trim_end_punctuation};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Context {
    pub entry: Entry,
    /// The conversation's earlier turns, newest first.
    pub history: Vec<Turn>,
    /// How many of those turns, from the newest, are known to be in this question's subject.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub turns_in_subject: usize,
    /// The mapped headers' values, by [`header_name`](super::header_name).
    pub headers: BTreeMap<String, String>,
    pub engine_code: Option<Arc<str>>,
    /// While this is `None`, reading `llm.type` suspends evaluation.
    pub llm: Option<LlmAnswer>,
    /// The error text from the LLM's server or the OS, if that is why there is no answer.
    #[serde(skip)]
    pub llm_cause: Option<Arc<str>>,
    #[serde(default, skip_serializing_if = "EncoderAnswer::is_off")]
    pub encoder: EncoderAnswer,
    /// Present if exactly this question was asked recently in the conversation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repeat: Option<Repeat>,
    /// Whether the user has picked another mode since their last message.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub pick_changed: bool,
    /// The names whose values a table's row sets directly.
    #[serde(skip)]
    pub overrides: Vec<(Name, String)>,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

/// How a repeated question relates to the last time that it was asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Repeat {
    pub seconds: u32,
    /// Whether the user has picked another mode since.
    pub new_mode: bool,
    /// Whether the question was rerouted from the user's pick, then or at an earlier attempt.
    pub rerouted: bool,
    /// The mode that the user picked then.
    #[serde(default)]
    pub chosen: Option<QueryType>,
    /// How many times in a row the question has been asked, including this time.
    #[serde(default)]
    pub tries: Option<u8>,
    /// Which turn that was: 1 is the turn before.
    #[serde(default)]
    pub turns_ago: Option<u8>,
}

impl Context {
    /// What a table's row has set this name to.
    pub fn overridden(&self, name: &Name) -> Option<&str> {
        let (_, cell) = self.overrides.iter().find(|(set, _)| set == name)?;
        Some(cell)
    }

    /// Whether the user asks again after we rerouted the question, or after changing the mode. Either
    /// way, the first answer was likely not the one that they wanted.
    pub fn is_asked_again(&self) -> bool {
        self.repeat
            .is_some_and(|repeat| repeat.rerouted || (repeat.new_mode && self.pick_changed))
    }

    /// The context as it was when this question was first asked, without the repeats that directly precede it.
    pub fn before_repeats(&self, question: &str) -> Cow<'_, Self> {
        let plain = |text: &str| trim_end_punctuation(&fold(Turn::clip(text).trim())).to_owned();
        let is_repeat =
            |turn: &&Turn| self.repeat.is_some() && plain(&turn.question) == plain(question);
        let repeats = self.history.iter().take_while(is_repeat).count();
        if repeats == 0 {
            return Cow::Borrowed(self);
        }
        Cow::Owned(Self {
            history: self.history[repeats..].to_vec(),
            turns_in_subject: self.turns_in_subject.saturating_sub(repeats),
            repeat: None,
            ..self.clone()
        })
    }

    /// The type that this same question got when it was last asked.
    pub fn repeated_type(&self) -> Option<QueryType> {
        let index = self.repeat?.turns_ago?.checked_sub(1)?;
        Some(self.history.get(usize::from(index))?.kind)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum EncoderAnswer {
    /// There is no encoder for this question, or it wasn't needed.
    #[default]
    Off,
    /// Not asked yet. Reading `guess.*` suspends evaluation if the built-in model is unsure.
    Pending,
    /// Log-odds for the three types, for none, and for a follow-up.
    Scores([f32; 5]),
    Missing(EncoderFault),
}

impl EncoderAnswer {
    pub fn is_off(&self) -> bool {
        *self == Self::Off
    }

    pub fn scores(self) -> Option<[f32; 5]> {
        match self {
            Self::Scores(scores) => Some(scores),
            _ => None,
        }
    }
}

/// Why the built-in model answered alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum EncoderFault {
    /// The encoder's folder is missing, damaged or still loading.
    Unavailable,
    /// The encoder's queue is too long for an answer to come in time.
    Busy,
    Timeout,
    Failed,
}

impl EncoderFault {
    pub fn label(self) -> &'static str {
        match self {
            Self::Unavailable => "unavailable",
            Self::Busy => "busy",
            Self::Timeout => "timeout",
            Self::Failed => "failed",
        }
    }

    pub fn message(self) -> Message {
        match self {
            Self::Unavailable => messages::encoder_unavailable(),
            Self::Busy => messages::encoder_busy(),
            Self::Timeout => messages::encoder_late(),
            Self::Failed => messages::encoder_failed(),
        }
    }
}

/// The entry point through which a question arrived.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum Entry {
    #[default]
    Preprocess,
    Gateway,
}

impl Entry {
    pub const NAMES: [&'static str; 2] = ["preprocess", "gateway"];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Turn {
    #[cfg_attr(test, ts(type = "string"))]
    pub id: DecisionId,
    pub question: Arc<str>,
    #[serde(rename = "type")]
    pub kind: QueryType,
}

impl Turn {
    /// Truncates a question to the length that a turn keeps.
    pub fn clip(question: &str) -> &str {
        clip(question, 300)
    }

    /// A turn of which only the type is known.
    pub fn of_type(kind: QueryType) -> Self {
        Self {
            id: DecisionId(0),
            question: Arc::default(),
            kind,
        }
    }
}

/// Written as 16 hex digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "String")]
pub struct DecisionId(pub u64);

impl DecisionId {
    /// Avoids `format!`, since this runs for every response.
    pub fn hex(self) -> [u8; 16] {
        std::array::from_fn(|digit| {
            b"0123456789abcdef"[(self.0 >> (60 - 4 * digit)) as usize & 0xf]
        })
    }
}

impl fmt::Display for DecisionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(str::from_utf8(&self.hex()).map_err(|_| fmt::Error)?)
    }
}

impl Serialize for DecisionId {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl TryFrom<String> for DecisionId {
    type Error = std::num::ParseIntError;

    fn try_from(hex: String) -> Result<Self, Self::Error> {
        u64::from_str_radix(&hex, 16).map(Self)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum LlmAnswer {
    Type(QueryType),
    None(NoAnswer),
}

impl LlmAnswer {
    pub const OFF: Self = Self::None(NoAnswer::Off);

    pub fn kind(self) -> Option<QueryType> {
        match self {
            Self::Type(kind) => Some(kind),
            Self::None(_) => None,
        }
    }
}

/// Why `llm.type` is null.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NoAnswer {
    /// No LLM is configured, or this evaluation is offline.
    Off,
    Busy,
    BreakerOpen,
    PromptTooLarge,
    Timeout,
    Unreachable,
    RateLimited,
    ServerError,
    /// Any other HTTP error status.
    Rejected,
    ReplyTooLarge,
    Malformed,
    NoType,
    SeveralTypes,
}

impl NoAnswer {
    pub fn message(self) -> Message {
        match self {
            Self::Off => messages::llm_is_off(),
            Self::Busy => messages::llm_was_busy(),
            Self::BreakerOpen => messages::llm_breaker_was_open(),
            Self::PromptTooLarge => messages::llm_prompt_was_too_large(),
            Self::Timeout => messages::llm_timed_out(),
            Self::Unreachable => messages::llm_was_unreachable(),
            Self::RateLimited => messages::llm_was_rate_limited(),
            Self::ServerError => messages::llm_had_server_error(),
            Self::Rejected => messages::llm_rejected_request(),
            Self::ReplyTooLarge => messages::llm_reply_was_too_large(),
            Self::Malformed => messages::llm_reply_was_malformed(),
            Self::NoType => messages::llm_named_no_type(),
            Self::SeveralTypes => messages::llm_named_several_types(),
        }
    }
}

impl fmt::Display for NoAnswer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

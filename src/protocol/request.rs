//! A chat request. It keeps its bytes, so that they can go on as they came.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use serde::de::MapAccess;
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;
use xxhash_rust::xxh3::xxh3_64;

use super::json::{self, Members, Object};
use super::{MAX_TOKENS, QueryType, Token};
use crate::diagnostics::{Message, messages};
use crate::text::Masker;

const MAX_JSON_NESTING: usize = 128;

/// All of a request that rules can read. Only `query` is required.
#[derive(Clone, Debug, Default)]
pub struct ChatRequest {
    pub query: String,
    pub incoming: Incoming,
    pub session_id: Option<String>,
    pub isolated: Option<bool>,
    pub preview: Option<bool>,
    pub subject_id: Option<String>,
    pub model_id: Option<String>,
    pub editable: Option<bool>,
    /// Empty for a request that was made up and not parsed.
    body: Bytes,
    /// Where the value of the last top-level `queryType` stands in the body.
    type_range: Range<usize>,
    type_count: usize,
    /// Where the value of `sentence.tokens` stands in the body.
    tokens_range: Range<usize>,
    tokens: OnceLock<Vec<Token>>,
    /// For the tokens that are still to be read.
    masker: Option<Arc<Masker>>,
    /// If the question is masked, one byte of a hash of it as it was typed. That mostly tells two
    /// customers' numbers apart, and is too little to find a number by.
    pub masked_fingerprint: u8,
}

/// The mode that the user had selected.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Incoming {
    /// Missing, null or not a string.
    #[default]
    Absent,
    Known(QueryType),
    /// A mode that we don't know, as its JSON string with the quotes.
    Unknown(String),
}

impl Incoming {
    fn read(raw: &RawValue) -> Self {
        let Some(name) = json::string(raw) else {
            return Self::Absent;
        };
        match QueryType::from_wire(&name) {
            Some(kind) => Self::Known(kind),
            None => Self::Unknown(raw.get().to_owned()),
        }
    }
}

/// Why a body isn't a chat request.
#[derive(Debug)]
pub enum Unreadable {
    NotUtf8,
    NotJson(serde_json::Error),
    TooDeep,
    NoQuestion,
}

impl Unreadable {
    pub fn message(&self) -> Message {
        match self {
            Self::NotUtf8 => messages::body_not_utf8(),
            Self::NotJson(error) => messages::body_not_json(error),
            Self::TooDeep => messages::body_too_deep(MAX_JSON_NESTING),
            Self::NoQuestion => messages::body_has_no_question(),
        }
    }
}

impl ChatRequest {
    /// A request that has only a question and a mode.
    pub fn new(query: &str, incoming: QueryType) -> Self {
        Self {
            query: query.into(),
            incoming: Incoming::Known(incoming),
            ..Self::default()
        }
    }

    pub fn parse(body: &Bytes) -> Result<Self, Unreadable> {
        let text = text_of(body)?;
        if json::nests_deeper_than(text, MAX_JSON_NESTING) {
            return Err(Unreadable::TooDeep);
        }
        let envelope = json::read_object(text, Envelope::default()).map_err(Unreadable::NotJson)?;
        let envelope = envelope.unwrap_or_default();
        let sentence = envelope.sentence;
        Ok(Self {
            query: sentence.query.ok_or(Unreadable::NoQuestion)?,
            incoming: envelope.query_type.map(Incoming::read).unwrap_or_default(),
            session_id: envelope.session_id,
            isolated: envelope.isolated,
            preview: envelope.preview,
            subject_id: sentence.subject_id,
            model_id: sentence.model_id,
            editable: sentence.editable,
            body: body.clone(),
            type_range: range_in(body, envelope.query_type),
            type_count: envelope.type_count,
            tokens_range: range_in(body, sentence.tokens),
            ..Self::default()
        })
    }

    /// Hides personal data from whatever reads the question or its tokens. The body stays as it came.
    pub fn masked(mut self, masker: &Arc<Masker>) -> Self {
        if let Cow::Owned(masked) = masker.mask(&self.query) {
            let typed = std::mem::replace(&mut self.query, masked);
            let characters = typed.chars().filter(|c| c.is_alphanumeric());
            self.masked_fingerprint = xxh3_64(String::from_iter(characters).as_bytes()) as u8;
            let tokens = self.tokens.take().unwrap_or_else(|| self.read_tokens());
            self.tokens = Token::fit_to_masked(tokens, &self.query, masker).into();
        } else if let Some(tokens) = self.tokens.get_mut() {
            Token::mask_all(tokens, &self.query, masker);
        }
        self.masker = Some(masker.clone());
        self
    }

    pub fn body(&self) -> &Bytes {
        &self.body
    }

    pub fn masker(&self) -> Option<&Arc<Masker>> {
        self.masker.as_ref()
    }

    /// The user's choice, or the UI's default where the request has none that we know.
    pub fn incoming_type(&self) -> QueryType {
        match self.incoming {
            Incoming::Known(kind) => kind,
            Incoming::Absent | Incoming::Unknown(_) => QueryType::default(),
        }
    }

    /// Whether the body has several top-level `queryType` keys, of which a backend may read any.
    pub fn repeats_type(&self) -> bool {
        self.type_count > 1
    }

    /// Whether there is anything to route: a question that isn't blank, in a mode that we know.
    pub fn is_routable(&self) -> bool {
        !matches!(self.incoming, Incoming::Unknown(_)) && !self.query.trim().is_empty()
    }

    /// Read on first use, since many rules never ask.
    pub fn tokens(&self) -> &[Token] {
        self.tokens.get_or_init(|| self.read_tokens())
    }

    fn read_tokens(&self) -> Vec<Token> {
        let list = self.body.get(self.tokens_range.clone()).unwrap_or_default();
        let mut tokens = text_of(list).map(Token::read_all).unwrap_or_default();
        if let Some(masker) = &self.masker {
            Token::mask_all(&mut tokens, &self.query, masker);
        }
        tokens
    }

    pub fn add_tokens(&mut self, more: Vec<Token>) {
        let mut tokens = self.tokens.take().unwrap_or_else(|| self.read_tokens());
        tokens.extend(more);
        tokens.truncate(MAX_TOKENS);
        self.tokens = tokens.into();
    }

    /// The body with `queryType` set to `kind` and every other byte as it was. Nothing if it has
    /// that type already, or doesn't have exactly one that we know.
    pub fn splice(&self, kind: QueryType) -> Option<Vec<u8>> {
        let differs = matches!(self.incoming, Incoming::Known(incoming) if incoming != kind);
        if !differs || self.type_count != 1 {
            return None;
        }
        let before = self.body.get(..self.type_range.start)?;
        let after = self.body.get(self.type_range.end..)?;
        Some([before, b"\"", kind.name().as_bytes(), b"\"", after].concat())
    }
}

fn text_of(body: &[u8]) -> Result<&str, Unreadable> {
    let text = simdutf8::basic::from_utf8(body).map_err(|_| Unreadable::NotUtf8)?;
    Ok(text.strip_prefix('\u{feff}').unwrap_or(text))
}

/// Where a value that was borrowed from `body` stands in it.
fn range_in(body: &[u8], value: Option<&RawValue>) -> Range<usize> {
    let Some(json) = value.map(RawValue::get) else {
        return 0..0;
    };
    let start = json.as_ptr().addr() - body.as_ptr().addr();
    start..start + json.len()
}

/// Writes what rules can read, in the shape that [`ChatRequest::parse`] reads back.
impl Serialize for ChatRequest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let request = RequestJson {
            sentence: SentenceJson {
                query: &self.query,
                subject_id: self.subject_id.as_deref(),
                model_id: self.model_id.as_deref(),
                editable: self.editable,
                tokens: self.tokens(),
            },
            query_type: self.incoming_type(),
            session_id: self.session_id.as_deref(),
            isolated_conversation: self.isolated,
            preview: self.preview,
        };
        request.serialize(serializer)
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct RequestJson<'r> {
    sentence: SentenceJson<'r>,
    query_type: QueryType,
    session_id: Option<&'r str>,
    isolated_conversation: Option<bool>,
    preview: Option<bool>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SentenceJson<'r> {
    query: &'r str,
    subject_id: Option<&'r str>,
    model_id: Option<&'r str>,
    editable: Option<bool>,
    tokens: &'r [Token],
}

#[derive(Default)]
struct Envelope<'a> {
    sentence: Sentence<'a>,
    query_type: Option<&'a RawValue>,
    type_count: usize,
    session_id: Option<String>,
    isolated: Option<bool>,
    preview: Option<bool>,
}

impl<'a> Members<'a> for Envelope<'a> {
    fn member<M: MapAccess<'a>>(&mut self, key: &[u8], map: &mut M) -> Result<(), M::Error> {
        match key {
            b"sentence" => {
                let sentence = map.next_value_seed(Object(Sentence::default()))?;
                self.sentence = sentence.unwrap_or_default();
            }
            b"queryType" => {
                self.query_type = Some(map.next_value()?);
                self.type_count += 1;
            }
            b"sessionId" => self.session_id = json::next_string(map)?,
            b"isolatedConversation" => self.isolated = json::next_scalar(map)?,
            b"preview" => self.preview = json::next_scalar(map)?,
            _ => json::skip(map)?,
        }
        Ok(())
    }
}

#[derive(Default)]
struct Sentence<'a> {
    query: Option<String>,
    subject_id: Option<String>,
    model_id: Option<String>,
    editable: Option<bool>,
    tokens: Option<&'a RawValue>,
}

impl<'a> Members<'a> for Sentence<'a> {
    fn member<M: MapAccess<'a>>(&mut self, key: &[u8], map: &mut M) -> Result<(), M::Error> {
        match key {
            b"query" => self.query = json::next_string(map)?,
            b"subjectId" => self.subject_id = json::next_string(map)?,
            b"modelId" => self.model_id = json::next_string(map)?,
            b"editable" => self.editable = json::next_scalar(map)?,
            b"tokens" => self.tokens = Some(map.next_value()?),
            _ => json::skip(map)?,
        }
        Ok(())
    }
}

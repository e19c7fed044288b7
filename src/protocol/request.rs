//! A chat request, read in place so that its bytes can go on as they came.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::OnceLock;

use serde::de::MapAccess;
use serde::{Serialize, Serializer};
use serde_json::json;
use serde_json::value::RawValue;

use super::json::{self, Members, Object};
use super::{QueryType, Token, wording};

const MAX_JSON_NESTING: usize = 128;

/// All of a request that rules can read. Only `query` is required.
#[derive(Debug, Default)]
pub struct ChatRequest<'a> {
    pub query: Cow<'a, str>,
    pub incoming: Incoming<'a>,
    pub session_id: Option<Cow<'a, str>>,
    pub isolated: Option<bool>,
    pub preview: Option<bool>,
    pub subject_id: Option<Cow<'a, str>>,
    pub model_id: Option<Cow<'a, str>>,
    pub editable: Option<bool>,
    body: &'a [u8],
    /// Where the value of the last top-level `queryType` stands in the body.
    type_range: Range<usize>,
    type_count: usize,
    /// The body less its byte-order mark.
    json: &'a str,
    tokens: OnceLock<Vec<Token<'a>>>,
}

/// The mode that the user had selected.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Incoming<'a> {
    /// Missing, null or not a string.
    #[default]
    Absent,
    Known(QueryType),
    /// A mode that we don't know, as its JSON string with the quotes.
    Unknown(&'a str),
}

/// Why a body isn't a chat request.
#[derive(Debug)]
pub enum Unreadable {
    NotUtf8,
    NotJson(serde_json::Error),
    TooDeep,
    NoQuestion,
}

impl fmt::Display for Unreadable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotUtf8 => f.write_str("the body is not JSON: it is not UTF-8"),
            Self::NotJson(error) => write!(f, "the body is not JSON: {error}"),
            Self::TooDeep => write!(f, "the JSON nests more than {MAX_JSON_NESTING} deep"),
            Self::NoQuestion => f.write_str("sentence.query is missing"),
        }
    }
}

impl std::error::Error for Unreadable {}

impl<'a> ChatRequest<'a> {
    /// A request that has only a question and a mode.
    pub fn new(query: &'a str, incoming: QueryType) -> Self {
        Self {
            query: query.into(),
            incoming: Incoming::Known(incoming),
            ..Self::default()
        }
    }

    pub fn parse(body: &'a [u8]) -> Result<Self, Unreadable> {
        let text = simdutf8::basic::from_utf8(body).map_err(|_| Unreadable::NotUtf8)?;
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        if json::nests_deeper_than(text, MAX_JSON_NESTING) {
            return Err(Unreadable::TooDeep);
        }
        let Object::<Envelope<'a>>(envelope) =
            serde_json::from_str(text).map_err(Unreadable::NotJson)?;
        let envelope = envelope.unwrap_or_default();
        let sentence = envelope.sentence;
        let incoming = envelope.query_type.and_then(|raw| {
            Some(
                QueryType::from_wire(&json::string(raw)?)
                    .map_or(Incoming::Unknown(raw.get()), Incoming::Known),
            )
        });
        let type_range = envelope.query_type.map_or(0..0, |raw| {
            // The raw value is a slice of the body.
            let start = raw.get().as_ptr().addr() - body.as_ptr().addr();
            start..start + raw.get().len()
        });
        Ok(Self {
            query: sentence.query.ok_or(Unreadable::NoQuestion)?,
            incoming: incoming.unwrap_or_default(),
            session_id: envelope.session_id,
            isolated: envelope.isolated,
            preview: envelope.preview,
            subject_id: sentence.subject_id,
            model_id: sentence.model_id,
            editable: sentence.editable,
            body,
            type_range,
            type_count: envelope.type_count,
            json: text,
            tokens: OnceLock::new(),
        })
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

    /// Read on first use, in a second pass over the body, since many rules never ask.
    pub fn tokens(&self) -> &[Token<'a>] {
        self.tokens.get_or_init(|| Token::all_in(self.json))
    }

    pub fn add_tokens(&mut self, more: impl IntoIterator<Item = Token<'a>>) {
        self.tokens();
        if let Some(tokens) = self.tokens.get_mut() {
            tokens.extend(more);
        }
    }

    /// The question with a space in place of each token of the user's own data.
    pub fn wording(&self) -> Cow<'_, str> {
        wording::blank(&self.query, self.tokens())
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

/// Writes what rules can read, in the shape that [`ChatRequest::parse`] reads back.
impl Serialize for ChatRequest<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        json!({
            "sentence": {
                "query": self.query,
                "subjectId": self.subject_id,
                "modelId": self.model_id,
                "editable": self.editable,
                "tokens": self.tokens(),
            },
            "queryType": self.incoming_type(),
            "sessionId": self.session_id,
            "isolatedConversation": self.isolated,
            "preview": self.preview,
        })
        .serialize(serializer)
    }
}

#[derive(Default)]
struct Envelope<'a> {
    sentence: Sentence<'a>,
    query_type: Option<&'a RawValue>,
    type_count: usize,
    session_id: Option<Cow<'a, str>>,
    isolated: Option<bool>,
    preview: Option<bool>,
}

impl<'a> Members<'a> for Envelope<'a> {
    fn member<M: MapAccess<'a>>(&mut self, key: &[u8], map: &mut M) -> Result<(), M::Error> {
        match key {
            b"sentence" => self.sentence = map.next_value::<Object<_>>()?.0.unwrap_or_default(),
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
    query: Option<Cow<'a, str>>,
    subject_id: Option<Cow<'a, str>>,
    model_id: Option<Cow<'a, str>>,
    editable: Option<bool>,
}

impl<'a> Members<'a> for Sentence<'a> {
    fn member<M: MapAccess<'a>>(&mut self, key: &[u8], map: &mut M) -> Result<(), M::Error> {
        match key {
            b"query" => self.query = json::next_string(map)?,
            b"subjectId" => self.subject_id = json::next_string(map)?,
            b"modelId" => self.model_id = json::next_string(map)?,
            b"editable" => self.editable = json::next_scalar(map)?,
            _ => json::skip(map)?,
        }
        Ok(())
    }
}

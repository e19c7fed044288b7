//! A decision that was made, and its line in the decision log and in the store.

use std::borrow::Cow;
use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};
use bytes::Bytes;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::protocol::{ChatRequest, QueryType};
use crate::question::{Context, DecisionId, Question};
use crate::rules::Location;
use crate::text::{Masker, clip};

const LOG_FORMAT: u32 = 1;
/// Under this confidence, about one guess in three is wrong.
const SURE: f64 = 0.7;
/// A longer line is written with its request cut short.
const MAX_LINE_BYTES: usize = 256 << 10;
const MAX_CUT_QUESTION_BYTES: usize = 16 << 10;
const MAX_CUT_ID_BYTES: usize = 256;

/// Cheap to make: the body is shared, and read again only by whoever wants its fields.
#[derive(Debug)]
pub struct Record {
    pub id: DecisionId,
    pub time: Timestamp,
    pub path: Option<Box<str>>,
    pub revision: Arc<str>,
    pub incoming: QueryType,
    pub kind: QueryType,
    pub location: Option<Location>,
    pub observed: bool,
    /// Of the model, if the rules read it.
    pub confidence: Option<f64>,
    /// Whether it is the echo of another decision.
    pub is_echo: bool,
    /// Whether its request was stored cut short, so that deciding it again proves nothing.
    pub is_truncated: bool,
    pub context: Context,
    /// As it came. Only [`request`](Self::request) reads it.
    pub body: Bytes,
    /// Missing where the body is a stored one, which has been masked.
    pub masker: Option<Arc<Masker>>,
}

/// Format 1, as `docs/store.md` describes it. Fields may be added, with a default.
#[derive(Serialize, Deserialize)]
struct LogLine<'r, Request> {
    version: u32,
    id: DecisionId,
    time: Timestamp,
    path: Option<Box<str>>,
    revision: Arc<str>,
    incoming: QueryType,
    #[serde(rename = "final")]
    kind: QueryType,
    file: Option<Arc<str>>,
    line: Option<usize>,
    observed: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    confidence: Option<f64>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    echo: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    truncated: bool,
    request: Request,
    #[serde(flatten)]
    context: Cow<'r, Context>,
}

impl Record {
    /// What a decision that is cut short keeps of an id.
    pub(super) fn cut_id(id: &str) -> &str {
        clip(id, MAX_CUT_ID_BYTES)
    }

    pub fn from_line(json: &[u8]) -> Result<(Self, Question)> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }

        let line = serde_json::from_slice::<LogLine<'_, &RawValue>>(json);
        let version = match &line {
            Ok(line) => line.version,
            Err(_) => serde_json::from_slice::<Versioned>(json)?.version,
        };
        ensure!(
            version <= LOG_FORMAT,
            "its format is {version}, which takes a newer intentgate"
        );
        let line = line?;
        let body = Bytes::from(line.request.get().to_owned());
        let request = ChatRequest::parse(&body).map_err(|why| anyhow!(why.message()))?;
        let location = line.file.zip(line.line);
        let record = Self {
            location: location.map(|(file, line)| Location { file, line }),
            id: line.id,
            time: line.time,
            path: line.path,
            revision: line.revision,
            incoming: line.incoming,
            kind: line.kind,
            observed: line.observed,
            confidence: line.confidence,
            is_echo: line.echo,
            is_truncated: line.truncated,
            context: line.context.into_owned(),
            body,
            masker: None,
        };
        Ok((record, request.into()))
    }

    pub fn request(&self) -> ChatRequest {
        // The body was decided, so it parses.
        let request = ChatRequest::parse(&self.body).unwrap_or_default();
        match &self.masker {
            Some(masker) => request.masked(masker),
            None => request,
        }
    }

    /// For a line that an earlier release wrote, or that is older than one of the site's patterns.
    pub fn masked(mut self, masker: &Arc<Masker>) -> Self {
        for turn in &mut self.context.history {
            masker.mask_in_place(&mut turn.question);
        }
        self.masker = Some(masker.clone());
        self
    }

    pub fn is_rerouted(&self) -> bool {
        self.kind != self.incoming
    }

    pub fn is_unsure(&self) -> bool {
        self.confidence.is_some_and(|confidence| confidence < SURE)
    }

    pub fn is_asked_again(&self) -> bool {
        self.context.is_asked_again()
    }

    /// With no line break. `request` is [this record's](Self::request).
    pub fn to_line(&self, request: &ChatRequest) -> serde_json::Result<String> {
        let line = serde_json::to_string(&self.log_line(request, self.is_truncated))?;
        if line.len() < MAX_LINE_BYTES {
            return Ok(line);
        }
        serde_json::to_string(&self.log_line(&cut_short(request), true))
    }

    fn log_line<'r>(
        &'r self,
        request: &'r ChatRequest,
        truncated: bool,
    ) -> LogLine<'r, &'r ChatRequest> {
        LogLine {
            version: LOG_FORMAT,
            id: self.id,
            time: self.time,
            path: self.path.clone(),
            revision: self.revision.clone(),
            incoming: self.incoming,
            kind: self.kind,
            file: self.location.as_ref().map(|location| location.file.clone()),
            line: self.location.as_ref().map(|location| location.line),
            observed: self.observed,
            confidence: self.confidence,
            echo: self.is_echo,
            truncated,
            request,
            context: Cow::Borrowed(&self.context),
        }
    }

    /// About how much memory this keeps alive.
    pub fn weight(&self) -> usize {
        let headers: usize = self.context.headers.values().map(String::len).sum();
        size_of::<Self>() + self.body.len() + headers
    }
}

/// The start of the question, and what says whose it was.
fn cut_short(whole: &ChatRequest) -> ChatRequest {
    let cut_id = |id: &Option<String>| Some(Record::cut_id(id.as_ref()?).to_owned());
    let question = clip(&whole.query, MAX_CUT_QUESTION_BYTES);
    let mut request = ChatRequest::new(question, whole.incoming_type());
    request.session_id = cut_id(&whole.session_id);
    request.subject_id = cut_id(&whole.subject_id);
    request
}

//! A decision that was made, and its line in the decision log.

use std::sync::Arc;

use bytes::Bytes;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::protocol::{ChatRequest, QueryType};
use crate::question::{Context, DecisionId, Question};
use crate::rules::Location;
use crate::text::clip;

pub const LOG_FORMAT: u32 = 1;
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
    /// Whether it is the [echo](super::Echoes) of another decision.
    pub is_echo: bool,
    pub context: Context,
    pub body: Bytes,
}

/// Format 1, as `docs/decision-log.md` describes it. Fields may be added, with a default.
#[derive(Serialize, Deserialize)]
pub struct LogLine<Request> {
    pub version: u32,
    pub id: DecisionId,
    pub time: Timestamp,
    pub path: Option<Box<str>>,
    pub revision: Arc<str>,
    pub incoming: QueryType,
    #[serde(rename = "final")]
    pub kind: QueryType,
    pub file: Option<Arc<str>>,
    pub line: Option<usize>,
    pub observed: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f64>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub echo: bool,
    /// Whether `request` is cut short, so that deciding it again proves nothing.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub truncated: bool,
    pub request: Request,
    #[serde(flatten)]
    pub context: Context,
}

impl<Request> LogLine<Request> {
    pub fn location(&self) -> Option<Location> {
        Some(Location {
            file: self.file.clone()?,
            line: self.line?,
        })
    }
}

impl Record {
    pub fn from_log(line: LogLine<&RawValue>, question: &Question) -> Self {
        Self {
            location: line.location(),
            id: line.id,
            time: line.time,
            path: line.path,
            revision: line.revision,
            incoming: line.incoming,
            kind: line.kind,
            observed: line.observed,
            confidence: line.confidence,
            is_echo: line.echo,
            context: line.context,
            body: question.request().body().clone(),
        }
    }

    pub fn request(&self) -> ChatRequest {
        // The body was decided, so it parses.
        ChatRequest::parse(&self.body).unwrap_or_default()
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

    /// Adds this decision's line, with its line break, to `out`.
    pub(super) fn write_line(&self, out: &mut Vec<u8>) -> serde_json::Result<()> {
        let start = out.len();
        let mut line = self.log_line();
        serde_json::to_writer(&mut *out, &line)?;
        if out.len() - start >= MAX_LINE_BYTES {
            out.truncate(start);
            line.request = cut_short(&line.request);
            line.truncated = true;
            serde_json::to_writer(&mut *out, &line)?;
        }
        out.push(b'\n');
        Ok(())
    }

    pub(super) fn log_line(&self) -> LogLine<ChatRequest> {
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
            truncated: false,
            request: self.request(),
            context: self.context.clone(),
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
    let cut_id = |id: &Option<String>| Some(clip(id.as_ref()?, MAX_CUT_ID_BYTES).to_owned());
    let question = clip(&whole.query, MAX_CUT_QUESTION_BYTES);
    let mut request = ChatRequest::new(question, whole.incoming_type());
    request.session_id = cut_id(&whole.session_id);
    request.subject_id = cut_id(&whole.subject_id);
    request
}

//! A decision that was made, and its line in the decision log.

use std::sync::Arc;

use bytes::Bytes;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::protocol::{ChatRequest, QueryType};
use crate::rules::{Context, DecisionId, Location};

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
    pub request: Request,
    #[serde(flatten)]
    pub context: Context,
}

impl<Request> LogLine<Request> {
    pub const VERSION: u32 = 1;

    pub fn location(&self) -> Option<Location> {
        Some(Location {
            file: self.file.clone()?,
            line: self.line?,
        })
    }
}

impl Record {
    pub fn request(&self) -> ChatRequest<'_> {
        // The body was decided, so it parses.
        ChatRequest::parse(&self.body).unwrap_or_default()
    }

    pub fn log_line(&self) -> LogLine<ChatRequest<'_>> {
        LogLine {
            version: LogLine::<()>::VERSION,
            id: self.id,
            time: self.time,
            path: self.path.clone(),
            revision: self.revision.clone(),
            incoming: self.incoming,
            kind: self.kind,
            file: self.location.as_ref().map(|location| location.file.clone()),
            line: self.location.as_ref().map(|location| location.line),
            observed: self.observed,
            request: self.request(),
            context: self.context.clone(),
        }
    }

    /// About how much memory this keeps alive.
    pub fn weight(&self) -> usize {
        self.body.len()
            + self
                .context
                .headers
                .values()
                .map(String::len)
                .sum::<usize>()
    }
}

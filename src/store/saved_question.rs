//! A question that is kept to be decided again: a row of an upload, or one for the LLM to label.

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::row::Row;
use super::transaction::text_in;
use super::{Result, StoreError};
use crate::protocol::ChatRequest;
use crate::question::{Context, Label, Name, Question};

pub struct SavedQuestion {
    /// It has been masked.
    pub question: Question,
    pub context: Context,
    /// How many rows or decisions it stands for.
    pub count: usize,
    /// The label that its table has for it.
    pub expected: Option<Label>,
}

#[derive(Serialize, Deserialize)]
struct Json<Request, InContext> {
    request: Request,
    context: InContext,
    overrides: Vec<(String, String)>,
    count: usize,
    expected: Option<Label>,
}

impl SavedQuestion {
    pub fn new(question: Question, context: Context) -> Self {
        Self {
            question,
            context,
            count: 1,
            expected: None,
        }
    }

    pub fn to_json(&self) -> Result<String> {
        let spell = |(name, value): &(Name, String)| Some((name.spelling()?, value.clone()));
        Ok(serde_json::to_string(&Json {
            request: self.question.request(),
            context: &self.context,
            overrides: self.context.overrides.iter().filter_map(spell).collect(),
            count: self.count,
            expected: self.expected,
        })?)
    }

    pub(super) fn read(row: &Row<'_>, column: usize) -> Result<Self> {
        let mut json: Json<Box<RawValue>, Context> = serde_json::from_slice(text_in(row, column)?)?;
        let request = ChatRequest::parse(&Bytes::from(json.request.get().to_owned()));
        let request = request.map_err(|why| StoreError::Damaged(why.message().to_string()))?;
        let parse = |(name, value): (String, String)| Some((Name::parse(&name)?.0, value));
        json.context.overrides = json.overrides.into_iter().filter_map(parse).collect();
        Ok(Self {
            question: request.into(),
            context: json.context,
            count: json.count,
            expected: json.expected,
        })
    }
}

//! The value of each name for one request. The costly ones are worked out on first use.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell};

use xxhash_rust::xxh3::xxh3_64;

use super::{Context, Guess, Name, RuleSet, Turn};
use crate::protocol::{ChatRequest, QueryType, Token};
use crate::template::{Scope, Suspended, Value};

pub struct RequestScope<'s, 'r> {
    rules: &'s RuleSet,
    pub request: &'s ChatRequest<'r>,
    context: &'s Context,
    wording: OnceCell<Cow<'s, str>>,
    guess: OnceCell<Option<Guess>>,
    pub(super) read_history: Cell<bool>,
    pub(super) read_llm: Cell<bool>,
}

impl<'s, 'r> RequestScope<'s, 'r> {
    pub fn new(rules: &'s RuleSet, request: &'s ChatRequest<'r>, context: &'s Context) -> Self {
        let (wording, guess, read_history, read_llm) = Default::default();
        Self {
            rules,
            request,
            context,
            wording,
            guess,
            read_history,
            read_llm,
        }
    }

    pub fn wording(&self) -> &str {
        self.wording.get_or_init(|| self.request.wording())
    }

    fn guess(&self) -> Option<Guess> {
        *self
            .guess
            .get_or_init(|| self.rules.examples.guess(self.wording()))
    }

    fn history(&self) -> &[Turn] {
        self.read_history.set(true);
        if self.request.isolated == Some(true) {
            &[]
        } else {
            &self.context.history
        }
    }
}

impl Scope<Name> for RequestScope<'_, '_> {
    fn value(&self, name: &Name) -> Result<Value<'_>, Suspended> {
        if let Some((_, cell)) = self.context.overrides.iter().find(|(set, _)| set == name) {
            return Ok(match name {
                Name::ModelId | Name::Similar(_) | Name::TableField | Name::TableId => {
                    super::table::items(cell).collect()
                }
                _ => cell.as_str().into(),
            });
        }
        let request = self.request;
        let of_type = |kind: Option<QueryType>| Value::from(kind.map(QueryType::name));
        let boolean =
            |flag: Option<bool>| Value::from(flag.map(|flag| if flag { "true" } else { "false" }));
        Ok(match name {
            Name::Question => request.query.as_ref().into(),
            Name::Wording => self.wording().into(),
            Name::QueryType => request.incoming_type().name().into(),
            Name::SessionId => request.session_id.as_deref().into(),
            Name::Isolated => boolean(request.isolated),
            Name::Preview => boolean(request.preview),
            Name::SubjectId => request.subject_id.as_deref().into(),
            Name::Editable => boolean(request.editable),
            Name::ModelId => request
                .model_id
                .as_deref()
                .unwrap_or_default()
                .split(',')
                .collect(),
            Name::Tokens(kind) => texts(request.tokens(), *kind),
            Name::Similar(kind) => {
                let mut similar = Vec::new();
                request
                    .tokens()
                    .iter()
                    .for_each(|token| token.collect_similar(&mut similar));
                texts(similar, *kind)
            }
            Name::TableField => request
                .tokens()
                .iter()
                .map(|token| token.table_field.as_ref())
                .collect(),
            Name::TableId => request
                .tokens()
                .iter()
                .map(|token| token.table_id.as_ref())
                .collect(),
            Name::Bucket => {
                Value::Number(bucket(request.session_id.as_deref().unwrap_or_default()).into())
            }
            Name::Result(age) => of_type(self.history().get(*age).map(|turn| turn.kind)),
            Name::PreviousQuestion => self.history().first().map(|turn| &*turn.question).into(),
            Name::EarlierQuestions => self
                .history()
                .iter()
                .rev()
                .map(|turn| &*turn.question)
                .collect(),
            Name::ExampleType => of_type(
                self.rules
                    .examples
                    .exact(&request.query)
                    .map(|example| example.kind),
            ),
            Name::GuessType => of_type(self.guess().map(|guess| guess.kind)),
            Name::GuessConfidence => self
                .guess()
                .map_or(Value::NULL, |guess| Value::Number(guess.confidence)),
            Name::LlmType => {
                self.read_llm.set(true);
                of_type(self.context.llm.ok_or(Suspended)?.kind())
            }
            Name::EngineCode => self.context.engine_code.as_deref().into(),
            Name::EngineCategory => "text".into(),
            Name::Module => self.context.entry.name().into(),
            Name::Header(name) => self.context.headers.get(name).map(String::as_str).into(),
            Name::List(name) => self
                .rules
                .lists
                .get(name)
                .into_iter()
                .flatten()
                .map(String::as_str)
                .collect(),
            Name::Absent => Value::NULL,
        })
    }
}

fn texts<'t, 'r: 't>(
    tokens: impl IntoIterator<Item = &'t Token<'r>>,
    kind: crate::protocol::TokenType,
) -> Value<'t> {
    tokens
        .into_iter()
        .filter(|token| token.kind == Some(kind))
        .map(|token| token.text.as_ref())
        .collect()
}

/// Sites run trials on buckets, so the hash must never change.
fn bucket(session_id: &str) -> u8 {
    (xxh3_64(session_id.as_bytes()) % 100) as u8
}

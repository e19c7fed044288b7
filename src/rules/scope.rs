//! The value of each name for one question. The costly ones are worked out on first use.

use std::cell::{Cell, OnceCell};

use xxhash_rust::xxh3::xxh3_64;

use super::{RuleSet, Subject};
use crate::model::{Class, Guess, Scores};
use crate::protocol::{QueryType, Token, TokenType};
use crate::question::{Context, EncoderAnswer, Label, Name, Question, Turn};
use crate::tables;
use crate::template::{Scope, Stop, Value};

pub struct QuestionScope<'s> {
    rules: &'s RuleSet,
    pub question: &'s Question,
    context: &'s Context,
    guess: OnceCell<Guess>,
    example: OnceCell<Option<Class>>,
    bucket: OnceCell<u8>,
    /// The type that the files in `after/` read.
    pub(super) decided: Cell<Option<QueryType>>,
    pub(super) read_history: Cell<bool>,
    pub(super) read_llm: Cell<bool>,
}

impl<'s> QuestionScope<'s> {
    pub fn new(rules: &'s RuleSet, question: &'s Question, context: &'s Context) -> Self {
        Self {
            rules,
            question,
            context,
            guess: OnceCell::new(),
            example: OnceCell::new(),
            bucket: OnceCell::new(),
            decided: Cell::new(None),
            read_history: Cell::new(false),
            read_llm: Cell::new(false),
        }
    }

    /// Nothing if there are no models.
    pub fn guess(&self) -> Result<Option<Guess>, Stop> {
        let Some(models) = self.rules.examples.models() else {
            return Ok(None);
        };
        if self.context.encoder == EncoderAnswer::Pending {
            return Err(Stop::NeedsValue);
        }
        let guess = || {
            let encoder = self.context.encoder.scores().map(Scores);
            models.scores(self.question, encoder).guess(self.previous())
        };
        Ok(Some(*self.guess.get_or_init(guess)))
    }

    pub(super) fn guess_so_far(&self) -> Option<Guess> {
        self.guess.get().copied()
    }

    fn guessed(&self, probability: fn(Guess) -> f64) -> Result<Value<'_>, Stop> {
        Ok(self
            .guess()?
            .map(probability)
            .map_or(Value::NULL, Value::Number))
    }

    /// The type of the turn before.
    pub fn previous(&self) -> Option<QueryType> {
        self.history().first().map(|turn| turn.kind)
    }

    fn example(&self) -> Option<Class> {
        *self
            .example
            .get_or_init(|| self.rules.examples.class_of(self.question))
    }

    fn example_type(&self) -> Option<QueryType> {
        match self.example()? {
            Class::Label(label) => Some(label.or(self.question.request().incoming_type())),
            Class::FollowUp => self.previous(),
        }
    }

    pub(super) fn is_example_of_none(&self) -> bool {
        self.overridden(&Name::ExampleType).is_none()
            && self.example() == Some(Class::Label(Label::None))
    }

    /// Sites run trials on buckets, so the hash must never change.
    fn bucket(&self) -> u8 {
        let session_id = self
            .question
            .request()
            .session_id
            .as_deref()
            .unwrap_or_default();
        *self
            .bucket
            .get_or_init(|| (xxh3_64(session_id.as_bytes()) % 100) as u8)
    }

    /// A table's row can set the id too.
    pub fn subject_id(&self) -> Option<&str> {
        let mut overrides = self.context.overrides.iter();
        let set = overrides
            .find(|(name, _)| *name == Name::SubjectId)
            .map(|(_, id)| id.as_str());
        set.or(self.question.request().subject_id.as_deref())
    }

    /// A table's row can name a subject and give no id. The name then stands for both.
    pub fn subject(&self) -> Option<Subject> {
        let name = self
            .context
            .overrides
            .iter()
            .find(|(name, _)| *name == Name::SubjectName);
        let name = name.map(|(_, name)| name.as_str());
        let mut subject = self.rules.subjects.describe(self.subject_id().or(name))?;
        subject.name = subject.name.or(name.map(str::to_owned));
        Some(subject)
    }

    fn subject_name(&self) -> Option<&str> {
        self.rules.subjects.name_of(self.subject_id()?)
    }

    fn history(&self) -> &[Turn] {
        self.read_history.set(true);
        if self.question.request().isolated == Some(true) {
            return &[];
        }
        &self.context.history
    }

    fn tokens(&self) -> std::slice::Iter<'_, Token> {
        self.question.request().tokens().iter()
    }

    fn similar(&self, kind: TokenType) -> Value<'_> {
        let mut similar = Vec::new();
        for token in self.tokens() {
            token.collect_similar(&mut similar);
        }
        texts(similar, kind)
    }

    /// What a table's row has set this name to.
    fn overridden(&self, name: &Name) -> Option<Value<'_>> {
        let (_, cell) = self.context.overrides.iter().find(|(set, _)| set == name)?;
        let is_list = matches!(
            name,
            Name::ModelId | Name::Similar(_) | Name::TableField | Name::TableId
        );
        if is_list {
            return Some(tables::items(cell).collect());
        }
        Some(cell.as_str().into())
    }
}

impl Scope<Name> for QuestionScope<'_> {
    fn value(&self, name: &Name) -> Result<Value<'_>, Stop> {
        if let Some(value) = self.overridden(name) {
            return Ok(value);
        }
        let request = self.question.request();
        let repeat = self.context.repeat;
        Ok(match name {
            Name::Question => self.question.text().into(),
            Name::Wording => self.question.wording().into(),
            Name::QueryType => request.incoming_type().name().into(),
            Name::SessionId => request.session_id.as_deref().into(),
            Name::Isolated => boolean(request.isolated),
            Name::Preview => boolean(request.preview),
            Name::SubjectId => request.subject_id.as_deref().into(),
            Name::SubjectName => self.subject_name().into(),
            Name::Decided => of_type(self.decided.get()),
            Name::Editable => boolean(request.editable),
            Name::ModelId => {
                let ids = request.model_id.as_deref().unwrap_or_default();
                ids.split(',').collect()
            }
            Name::Tokens(kind) => texts(self.tokens(), *kind),
            Name::Similar(kind) => self.similar(*kind),
            Name::TableField => self.tokens().map(|one| one.table_field.as_str()).collect(),
            Name::TableId => self.tokens().map(|one| one.table_id.as_str()).collect(),
            Name::Bucket => Value::Number(self.bucket().into()),
            Name::Result(age) => of_type(self.history().get(*age).map(|turn| turn.kind)),
            Name::PreviousQuestion => self.history().first().map(|turn| &*turn.question).into(),
            Name::EarlierQuestions => {
                let oldest_first = self.history().iter().rev();
                oldest_first.map(|turn| &*turn.question).collect()
            }
            Name::ExampleType => of_type(self.example_type()),
            Name::GuessType => of_type(self.guess()?.map(|guess| guess.kind)),
            Name::GuessConfidence => self.guessed(|guess| guess.confidence)?,
            Name::GuessNone => self.guessed(|guess| guess.none)?,
            Name::GuessFollowUp => self.guessed(|guess| guess.follow_up)?,
            Name::RepeatSeconds => {
                repeat.map_or(Value::NULL, |repeat| Value::Number(repeat.seconds.into()))
            }
            Name::RepeatNewMode => boolean(repeat.map(|repeat| repeat.new_mode)),
            Name::RepeatRerouted => boolean(repeat.map(|repeat| repeat.rerouted)),
            Name::RepeatQueryType => of_type(repeat.and_then(|repeat| repeat.chosen)),
            Name::LlmType => {
                self.read_llm.set(true);
                of_type(self.context.llm.ok_or(Stop::NeedsValue)?.kind())
            }
            Name::EngineCode => self.context.engine_code.as_deref().into(),
            Name::EngineCategory => "text".into(),
            Name::Module => self.context.entry.name().into(),
            Name::Header(name) => self.context.headers.get(name).map(String::as_str).into(),
            Name::List(name) => {
                let keywords = self.rules.lists.get(name).into_iter().flatten();
                keywords.map(String::as_str).collect()
            }
            Name::Absent => Value::NULL,
        })
    }

    fn folded(&self, name: &Name) -> Option<&str> {
        match name {
            Name::Question => Some(self.question.folded()),
            Name::Wording if self.overridden(name).is_none() => {
                Some(self.question.folded_wording())
            }
            _ => None,
        }
    }
}

fn of_type(kind: Option<QueryType>) -> Value<'static> {
    kind.map(QueryType::name).into()
}

fn boolean(flag: Option<bool>) -> Value<'static> {
    flag.map(|flag| if flag { "true" } else { "false" }).into()
}

fn texts<'t>(tokens: impl IntoIterator<Item = &'t Token>, kind: TokenType) -> Value<'t> {
    let of_kind = tokens.into_iter().filter(|token| token.kind == Some(kind));
    of_kind.map(|token| token.text.as_str()).collect()
}

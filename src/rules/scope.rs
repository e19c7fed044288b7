//! The value of each name for one question. Expensive values are computed lazily, once.

use std::cell::{Cell, OnceCell};

use xxhash_rust::xxh3::xxh3_64;

use super::examples::MatchedExample;
use super::{RuleSet, Subject};
use crate::model::{BuiltInScores, Guess, Pick, Retry, Scores, Situation};
use crate::protocol::{QueryType, Token, TokenType};
use crate::question::{Circumstances, Context, EncoderAnswer, Label, Name, Question, Turn};
use crate::tables;
use crate::template::{Scope, Stop, Value};

pub struct QuestionScope<'s> {
    rules: &'s RuleSet,
    pub question: &'s Question,
    pub context: &'s Context,
    guess: OnceCell<Guess>,
    example: OnceCell<Option<MatchedExample<'s>>>,
    bucket: OnceCell<u8>,
    /// The type decided so far, which the files in `after/` read.
    pub(super) decided: Cell<Option<QueryType>>,
    pub(super) read_history: Cell<bool>,
    pub(super) read_llm: Cell<bool>,
    wanted_encoder: Cell<bool>,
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
            wanted_encoder: Cell::new(false),
        }
    }

    pub fn guess(&self) -> Result<Guess, Stop> {
        if let Some(guess) = self.guess.get() {
            return Ok(*guess);
        }
        let situation = self.situation();
        let reading = BuiltInScores::new(self.question);
        let wants_encoder = reading.is_unsure(&situation);
        if wants_encoder && self.context.encoder == EncoderAnswer::Pending {
            return Err(Stop::NeedsValue);
        }
        self.wanted_encoder.set(wants_encoder);
        let encoder = self.context.encoder.scores().filter(|_| wants_encoder);
        let scores = reading.with_encoder(encoder.map(Scores)) + self.corrections(self.question);
        Ok(*self.guess.get_or_init(|| Guess::new(scores, &situation)))
    }

    /// Whether the guess was read, and the built-in model was unsure.
    pub fn wanted_encoder(&self) -> bool {
        self.wanted_encoder.get()
    }

    /// The adjustment that the site's examples make to the scores of `question`, in this request's circumstances.
    pub fn corrections(&self, question: &Question) -> Scores {
        let examples = &self.rules.examples;
        if examples.count() == 0 {
            return Scores::default();
        }
        examples.corrections.scores(question, &self.circumstances())
    }

    pub fn situation(&self) -> Situation {
        let incoming = self.question.request().incoming_type();
        let pick = if self.is_true(&Name::PickChanged) {
            Pick::Changed(incoming)
        } else if incoming == QueryType::default() {
            Pick::Default
        } else if self.question.is_bare_term() {
            Pick::WithBareTerm(incoming)
        } else {
            Pick::Standing(incoming)
        };
        Situation {
            previous: self.previous(),
            pick,
            retry: self.retry(),
        }
    }

    fn retry(&self) -> Option<Retry> {
        let repeat = self.context.repeat.filter(|repeat| !repeat.new_mode)?;
        Some(Retry {
            kind: self.context.repeated_type()?,
            is_first_in_a_row: repeat.tries == Some(2),
        })
    }

    fn is_true(&self, name: &Name) -> bool {
        matches!(self.value(name), Ok(Value::Text(text)) if text == "true")
    }

    pub fn circumstances(&self) -> Circumstances<'_> {
        Circumstances {
            subject_id: self.subject_id(),
            subject_name: self
                .context
                .overridden(&Name::SubjectName)
                .or(self.subject_name()),
            previous: self.turns().first().map(|turn| turn.kind),
            incoming: self.question.request().incoming_type(),
        }
    }

    pub(super) fn guess_so_far(&self) -> Option<Guess> {
        self.guess.get().copied()
    }

    /// The type of the turn before.
    pub fn previous(&self) -> Option<QueryType> {
        self.history().first().map(|turn| turn.kind)
    }

    /// The site's example that applies to this question.
    pub fn example(&self) -> Option<&MatchedExample<'s>> {
        let find = || {
            let examples = &self.rules.examples;
            if examples.count() == 0 {
                return None;
            }
            examples.find(self.question, &self.circumstances())
        };
        self.example.get_or_init(find).as_ref()
    }

    fn example_type(&self) -> Option<QueryType> {
        let example = self.example()?;
        if example.limits.previous.is_some() {
            self.read_history.set(true);
        }
        Some(example.label.or(self.question.request().incoming_type()))
    }

    pub(super) fn is_example_of_none(&self) -> bool {
        self.overridden(&Name::ExampleType).is_none()
            && self
                .example()
                .is_some_and(|example| example.label == Label::None)
    }

    /// The conversation's bucket, from 0 to 99. Sites run A/B tests on buckets, so the hash must never change.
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

    /// The subject's id, which a table's row can override.
    pub fn subject_id(&self) -> Option<&str> {
        let set = self.context.overridden(&Name::SubjectId);
        set.or(self.question.request().subject_id.as_deref())
    }

    /// A table's row can name a subject without an id, in which case the name is used as the id too.
    pub fn subject(&self) -> Option<Subject> {
        let name = self.context.overridden(&Name::SubjectName);
        let mut subject = self.rules.subjects.describe(self.subject_id().or(name))?;
        subject.name = subject.name.or(name.map(str::to_owned));
        Some(subject)
    }

    fn subject_name(&self) -> Option<&str> {
        self.rules.subjects.name_of(self.subject_id()?)
    }

    fn history(&self) -> &[Turn] {
        self.read_history.set(true);
        self.turns()
    }

    fn turns(&self) -> &[Turn] {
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

    fn overridden(&self, name: &Name) -> Option<Value<'_>> {
        let cell = self.context.overridden(name)?;
        let is_list = matches!(
            name,
            Name::ModelId | Name::Similar(_) | Name::TableField | Name::TableId
        );
        if is_list {
            return Some(tables::items(cell).collect());
        }
        Some(cell.into())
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
            Name::GuessType => self.guess()?.kind.name().into(),
            Name::GuessConfidence => Value::Number(self.guess()?.confidence),
            Name::GuessNone => Value::Number(self.guess()?.none),
            Name::GuessFollowUp => Value::Number(self.guess()?.follow_up),
            Name::GuessKeepsPick => boolean(Some(self.guess()?.keeps_pick)),
            Name::PickChanged => boolean(Some(self.context.pick_changed)),
            Name::RepeatType => {
                self.read_history.set(true);
                of_type(self.context.repeated_type())
            }
            Name::RepeatTries => count(repeat.and_then(|repeat| repeat.tries)),
            Name::RepeatTurnsAgo => count(repeat.and_then(|repeat| repeat.turns_ago)),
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

fn count(count: Option<u8>) -> Value<'static> {
    count.map_or(Value::NULL, |count| Value::Number(count.into()))
}

fn boolean(flag: Option<bool>) -> Value<'static> {
    flag.map(|flag| if flag { "true" } else { "false" }).into()
}

fn texts<'t>(tokens: impl IntoIterator<Item = &'t Token>, kind: TokenType) -> Value<'t> {
    let of_kind = tokens.into_iter().filter(|token| token.kind == Some(kind));
    of_kind.map(|token| token.text.as_str()).collect()
}

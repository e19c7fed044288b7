//! One compiled revision of the rules, and how it decides a question.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;

use super::examples::Examples;
use super::lists::Lists;
use super::test_runner::Coverage;
use super::{QuestionScope, Subjects};
use crate::diagnostics::{Diagnostics, Message, messages};
use crate::protocol::QueryType;
use crate::question::{Context, EncoderAnswer, Label, LlmAnswer, Name, Question};
use crate::template::{
    Event, Meter, Program, Prompt, Rendered, Rules, Scope, Site, Stop, Value, WorkLimit,
};
use crate::text::clip;

const MAX_QUOTED_BYTES: usize = 2000;

/// Only a [`Loader`](super::Loader) makes one, after its tests have run.
pub struct RuleSet {
    /// A hash of the files' names and contents, and of the marks.
    pub revision: Arc<str>,
    pub loaded_at: jiff::Timestamp,
    pub warnings: Diagnostics,
    pub coverage: Coverage,
    pub examples: Arc<Examples>,
    pub subjects: Subjects,
    /// The types that rules may send a question to.
    pub modes: Vec<QueryType>,
    /// Stage 0 is the ordinary rule files. Each later stage is one file in `after/`.
    pub(super) rules: Rules<Name, Output>,
    /// For each rule file, the shortest name that tells it from the others.
    pub(super) file_names: Vec<Arc<str>>,
    pub(super) prompt: Option<Prompt<Name>>,
    pub lists: Lists,
}

/// What a rule writes.
#[derive(Clone, Copy, Debug)]
pub enum Output {
    Type(QueryType),
    /// The word `none`: the user's pick stands.
    None,
    Marker(&'static Name),
}

#[derive(Clone, Copy, Debug)]
pub struct Outcome {
    /// The final type.
    pub kind: QueryType,
    pub reason: Reason,
    /// Where a rule wrote a type, if one did.
    pub site: Option<Site>,
    /// The type and site that the ordinary rules decided, if a file in `after/` then overrode them.
    pub overruled: Option<(QueryType, Option<Site>)>,
    /// Whether the rules defer to the user's pick, as opposed to writing a type that happens to equal it.
    pub is_left_alone: bool,
    /// Whether they defer because a rule or an example says `none`, which marks a remark that belongs to no mode.
    pub wrote_none: bool,
    pub read_history: bool,
    pub read_guess: bool,
    pub read_llm: bool,
    /// Whether the rules read the guess, and the built-in model was unsure.
    pub wanted_encoder: bool,
    /// What the deciding rule wrote.
    pub output: Option<Output>,
    /// The model's confidence in its likeliest class, if the rules read its guess.
    pub confidence: Option<f64>,
}

#[derive(Clone, Copy)]
struct Written {
    label: Label,
    output: Output,
    site: Site,
}

impl Outcome {
    pub fn satisfies(&self, expected: Label) -> bool {
        match expected {
            Label::Type(kind) => self.kind == kind,
            Label::None => self.is_left_alone,
        }
    }

    /// The type to record as this turn of the conversation. A remark such as 谢谢 is not recorded.
    pub fn turn(&self) -> Option<QueryType> {
        (!self.wrote_none).then_some(self.kind)
    }

    /// An outcome in which the user's pick stands.
    pub fn unchanged(question: &Question, reason: Reason) -> Self {
        Self {
            kind: question.request().incoming_type(),
            reason,
            site: None,
            overruled: None,
            is_left_alone: true,
            wrote_none: false,
            read_history: false,
            read_guess: false,
            read_llm: false,
            wanted_encoder: false,
            output: None,
            confidence: None,
        }
    }
}

/// Why an outcome has its type. For every reason but `Rule`, the user's pick stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub enum Reason {
    Rule,
    NothingWritten,
    /// A rule wrote a type that the site has switched off.
    ModeOff,
    /// The question is blank, or came in a mode that we don't know.
    NotRoutable,
    /// Evaluation would have exceeded its [`WorkLimit`].
    TooCostly,
}

impl Reason {
    pub fn message(self, decided_by: Option<&Location>) -> Message {
        let place = Location::describe(decided_by);
        match self {
            Self::Rule => messages::decided_by(place),
            Self::NothingWritten => messages::nothing_written(),
            Self::ModeOff => messages::mode_off(place),
            Self::NotRoutable => messages::not_routable(),
            Self::TooCostly => messages::too_costly(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Location {
    pub file: Arc<str>,
    pub line: usize,
}

impl Location {
    /// Formats where a decision was made, or "no rule".
    pub fn describe(location: Option<&Self>) -> String {
        location.map_or_else(|| "no rule".to_owned(), Self::to_string)
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

impl RuleSet {
    /// Decides a question. On [`Stop::NeedsValue`], fill in the encoder's answer or the LLM's, and
    /// call again.
    pub fn decide(
        &self,
        question: &Question,
        context: &Context,
        limit: WorkLimit,
    ) -> Result<Outcome, Stop> {
        let scope = QuestionScope::new(self, question, context);
        self.run(&scope, &self.modes, limit, |_| {})
    }

    /// Decides without calling the LLM or the encoder. An answer that the context lacks is treated as switched off.
    pub fn decide_offline(&self, question: &Question, context: &mut Context) -> Outcome {
        context.llm.get_or_insert(LlmAnswer::OFF);
        if context.encoder == EncoderAnswer::Pending {
            context.encoder = EncoderAnswer::Off;
        }
        self.trace(
            &QuestionScope::new(self, question, context),
            &self.modes,
            |_| {},
        )
    }

    /// Decides a question whose context is complete, and reports each step to `observer`.
    pub fn trace<'p>(
        &'p self,
        scope: &QuestionScope<'_>,
        modes: &[QueryType],
        observer: impl FnMut(Event<'p, Output>),
    ) -> Outcome {
        let outcome = self.run(scope, modes, WorkLimit::FULL, observer);
        outcome.unwrap_or_else(|_| Outcome::unchanged(scope.question, Reason::TooCostly))
    }

    fn run<'p>(
        &'p self,
        scope: &QuestionScope<'_>,
        modes: &[QueryType],
        limit: WorkLimit,
        mut observer: impl FnMut(Event<'p, Output>),
    ) -> Result<Outcome, Stop> {
        if !scope.question.request().is_routable() {
            return Ok(Outcome::unchanged(scope.question, Reason::NotRoutable));
        }
        let incoming = scope.question.request().incoming_type();
        let kind_of = |written: Option<Written>| {
            written.map_or(incoming, |written| written.label.or(incoming))
        };
        let mut meter = Meter::new(limit);
        let mut run_stage = |stage: usize| {
            let resolve = |output: Output| Ok(output.resolve(scope)?.map(|label| (label, output)));
            let written =
                self.rules
                    .first_written(stage, scope, &mut meter, &mut observer, resolve)?;
            Ok(written.map(|((label, output), site)| Written {
                label,
                output,
                site,
            }))
        };
        let mut settled = run_stage(0)?;
        let mut run_after = |mut written: Option<Written>| {
            for stage in 1..self.rules.stages() {
                scope.decided.set(Some(kind_of(written)));
                written = run_stage(stage)?.or(written);
            }
            Ok(written)
        };
        let mut written = run_after(settled)?;
        if !modes.contains(&kind_of(written)) && kind_of(settled) != incoming {
            // The written mode is off, so the user's pick stands. Run `after/` again on that pick.
            let instead = run_after(None)?;
            if instead.is_some() {
                settled = None;
                written = instead;
            }
        }

        let mut outcome = Outcome::unchanged(scope.question, Reason::NothingWritten);
        outcome.read_history = scope.read_history.get();
        outcome.confidence = scope.guess_so_far().map(|guess| guess.top_probability());
        outcome.read_guess = outcome.confidence.is_some();
        outcome.read_llm = scope.read_llm.get();
        outcome.wanted_encoder = scope.wanted_encoder();
        let Some(Written {
            label,
            output,
            site,
        }) = written
        else {
            return Ok(outcome);
        };
        outcome.site = Some(site);
        if !modes.contains(&kind_of(written)) {
            outcome.reason = Reason::ModeOff;
            return Ok(outcome);
        }
        outcome.kind = kind_of(written);
        outcome.reason = Reason::Rule;
        outcome.output = Some(output);
        outcome.is_left_alone = label == Label::None;
        outcome.wrote_none =
            outcome.is_left_alone && !matches!(output, Output::Marker(Name::QueryType));
        if kind_of(settled) != outcome.kind {
            outcome.overruled = Some((kind_of(settled), settled.map(|written| written.site)));
        }
        Ok(outcome)
    }

    pub fn has_prompt(&self) -> bool {
        self.prompt.is_some()
    }

    /// `llm.prompt` for this question, if there is one.
    pub fn render_prompt(
        &self,
        question: &Question,
        context: &Context,
        limit: WorkLimit,
    ) -> Result<Option<Rendered>, Stop> {
        let Some(prompt) = &self.prompt else {
            return Ok(None);
        };
        let scope = QuestionScope::new(self, question, context);
        prompt.render(&scope, limit).map(Some)
    }

    pub fn program(&self) -> &Program<Name, Output> {
        self.rules.program()
    }

    /// Every name that a rule can read, with the lists.
    pub fn names(&self) -> Vec<String> {
        let lists = self.lists.keys().map(|name| format!("list.{name}"));
        Name::spellings().chain(lists).collect()
    }

    pub fn file_names(&self) -> &[Arc<str>] {
        &self.file_names
    }

    pub fn locate(&self, site: Site) -> Location {
        let line = self.program().sources()[site.file].line(site.span.start);
        Location {
            file: self.file_names[site.file].clone(),
            line,
        }
    }

    /// The source at a site, on one line.
    pub fn quote(&self, site: Site) -> String {
        let source = self.program().sources()[site.file].slice(site.span);
        let lines: Vec<_> = clip(source, MAX_QUOTED_BYTES)
            .lines()
            .map(str::trim)
            .collect();
        lines.join(" ")
    }
}

impl Output {
    /// The label that this output writes for a question. `None` if it is a marker without a value.
    pub fn resolve(self, scope: &QuestionScope<'_>) -> Result<Option<Label>, Stop> {
        let name = match self {
            Self::Type(kind) => return Ok(Some(Label::Type(kind))),
            Self::None | Self::Marker(Name::QueryType) => return Ok(Some(Label::None)),
            Self::Marker(Name::ExampleType) if scope.is_example_of_none() => {
                return Ok(Some(Label::None));
            }
            Self::Marker(name) => name,
        };
        Ok(match scope.value(name)? {
            Value::Text(text) => QueryType::from_wire(&text).map(Label::Type),
            Value::Number(_) | Value::List(_) => None,
        })
    }
}

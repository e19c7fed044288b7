//! A decision with the path that led to it.

use std::ops::Range;
use std::sync::Arc;

use serde::Serialize;

use super::pick_reason::PickReason;
use crate::engine::Evaluator;
use crate::model::{BuiltInScores, Feature, Guess, Scores, evidence};
use crate::protocol::{Incoming, QueryType, TokenType, find_tokens};
use crate::question::{Context, EncoderAnswer, EncoderFault, LlmAnswer, Name, Question, Turn};
use crate::rules::{Location, Output, QuestionScope, Reason, RuleSet, Subject};
use crate::template::{Event, Match, Scope, Site, Test, Value};
use crate::text::clip;

/// A value is shown once for each condition that reads it, so a long one is cut.
const MAX_SHOWN_BYTES: usize = 300;
const MAX_SHOWN_ITEMS: usize = 20;
const MAX_SHOWN_TOKENS: usize = 200;
const MAX_STEPS: usize = 10_000;

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Explanation {
    pub question: String,
    pub wording: String,
    pub tokens: Vec<TokenSpan>,
    pub incoming: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub reason: Reason,
    pub decided_by: Option<Location>,
    /// Present if a file in `after/` changed the type.
    pub overruled: Option<Overruled>,
    /// Present if the user's pick, or an earlier attempt at the question, decided.
    pub pick: Option<PickReason>,
    pub subject: Option<Subject>,
    pub revision: Arc<str>,
    pub history: Vec<Turn>,
    pub steps: Vec<Step>,
    /// Whether there were too many steps, or they took too long, to show them all.
    pub steps_left_out: bool,
    /// The example that applies to exactly this question.
    pub example: Option<Location>,
    pub example_is_doubtful: bool,
    /// Present if the rules read the guess.
    pub guess: Option<ExplainedGuess>,
    /// Present if the rules read `llm.type`.
    #[cfg_attr(test, ts(type = "string | null"))]
    pub llm: Option<LlmAnswer>,
    pub llm_cause: Option<Arc<str>>,
}

/// A word that FineChatBI recognised, with its place in the question in UTF-16 units.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct TokenSpan {
    #[cfg_attr(test, ts(type = "string"))]
    kind: TokenType,
    text: String,
    start: usize,
    end: usize,
}

/// The decision as it was before `after/` ran.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Overruled {
    #[serde(rename = "type")]
    pub kind: QueryType,
    pub decided_by: Option<Location>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct ExplainedGuess {
    #[serde(flatten)]
    pub guess: Guess,
    pub features: Vec<Feature>,
    pub model: ModelUsed,
    /// Why the encoder didn't answer, if it was asked.
    pub encoder_fault: Option<EncoderFault>,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub enum ModelUsed {
    BuiltIn,
    Encoder,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Step {
    #[serde(flatten)]
    pub location: Location,
    /// Lines and columns count from 1, in characters. The end is just past the step's source.
    pub column: usize,
    pub end_line: usize,
    pub end_column: usize,
    pub source: String,
    #[serde(flatten)]
    pub detail: Detail,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(
    tag = "step",
    rename_all = "camelCase",
    rename_all_fields = "camelCase"
)]
pub enum Detail {
    /// One comparison or call.
    Test {
        result: bool,
        /// Whether the test is under a `not`, which inverts its result.
        negated: bool,
        #[cfg_attr(test, ts(type = "unknown"))]
        value: serde_json::Value,
        matched: Option<Box<Match>>,
        /// What would have matched, had `wording` not blanked it.
        blanked: Option<Box<Match>>,
        /// The range of `matched` or `blanked` in the question, in UTF-16 units, if the test reads the question.
        span: Option<Range<usize>>,
    },
    Branch {
        taken: bool,
    },
    Write {
        /// `None` for a marker without a value.
        wrote: Option<QueryType>,
    },
}

/// Decides again with tracing on. `context` must have the answers that were fetched.
pub fn explain(
    rules: &RuleSet,
    evaluator: &Evaluator,
    question: &Question,
    mut context: Context,
) -> Explanation {
    let outcome = rules.decide_offline(question, &mut context);
    let scope = QuestionScope::new(rules, question, &context);
    let mut tracer = Tracer {
        rules,
        scope: &scope,
        steps: Vec::new(),
        is_negated: false,
    };
    let traced = rules.trace(&scope, &rules.modes, |event| tracer.note(event));

    let request = question.request();
    let shown = |kind: QueryType| match &request.incoming {
        Incoming::Unknown(json) => json.trim_matches('"').to_owned(),
        _ => kind.to_string(),
    };
    let mut guess = None;
    if outcome.read_guess {
        guess = explain_guess(evaluator, &scope, context.encoder);
    }
    Explanation {
        question: question.text().to_owned(),
        wording: question.wording().to_owned(),
        tokens: token_spans(question),
        incoming: shown(request.incoming_type()),
        kind: shown(outcome.kind),
        reason: outcome.reason,
        decided_by: outcome.site.map(|site| rules.locate(site)),
        overruled: outcome.overruled.map(|(kind, site)| Overruled {
            kind,
            decided_by: site.map(|site| rules.locate(site)),
        }),
        pick: PickReason::of(&outcome, &scope, &context),
        subject: rules.subjects.describe(scope.subject_id()),
        revision: rules.revision.clone(),
        history: context.history.clone(),
        steps_left_out: traced.reason == Reason::TooCostly || tracer.steps.len() == MAX_STEPS,
        steps: tracer.steps,
        example: scope.example().map(|example| example.location.clone()),
        example_is_doubtful: scope.example().is_some_and(|example| example.is_doubtful),
        guess,
        llm_cause: context.llm_cause.clone().filter(|_| outcome.read_llm),
        llm: context.llm.filter(|_| outcome.read_llm),
    }
}

fn token_spans(question: &Question) -> Vec<TokenSpan> {
    let text = question.text();
    let found = find_tokens(text, question.request().tokens(), |_, kind| {
        kind.is_recognised()
    });
    let mut spans = Vec::new();
    for (bytes, kind) in found.into_iter().take(MAX_SHOWN_TOKENS) {
        if let Some(Range { start, end }) = utf16_range(text, bytes.clone()) {
            let text = clip(&text[bytes], MAX_SHOWN_BYTES).to_owned();
            spans.push(TokenSpan {
                kind,
                text,
                start,
                end,
            });
        }
    }
    spans
}

fn explain_guess(
    evaluator: &Evaluator,
    scope: &QuestionScope<'_>,
    answer: EncoderAnswer,
) -> Option<ExplainedGuess> {
    let guess = scope.guess().ok()?;
    let answer = if scope.wanted_encoder() {
        answer
    } else {
        EncoderAnswer::Off
    };
    let (model, encoder_fault) = match answer {
        EncoderAnswer::Scores(_) => (ModelUsed::Encoder, None),
        EncoderAnswer::Missing(fault) => (ModelUsed::BuiltIn, Some(fault)),
        EncoderAnswer::Off | EncoderAnswer::Pending => (ModelUsed::BuiltIn, None),
    };
    let encoder = evaluator
        .encoder
        .as_ref()
        .filter(|_| answer.scores().is_some());
    let scores_of = |question: &Question| {
        let encoder_scores = encoder.and_then(|encoder| encoder.ask_and_wait(question).scores());
        BuiltInScores::new(question).with_encoder(encoder_scores.map(Scores))
            + scope.corrections(question)
    };
    Some(ExplainedGuess {
        guess,
        features: evidence(scope.question, guess.kind, scope.previous(), scores_of),
        model,
        encoder_fault,
    })
}

struct Tracer<'a> {
    rules: &'a RuleSet,
    scope: &'a QuestionScope<'a>,
    steps: Vec<Step>,
    is_negated: bool,
}

impl Tracer<'_> {
    fn note(&mut self, event: Event<'_, Output>) {
        let name = match event {
            Event::Tested(test, _) => self.rules.program().name(test),
            Event::Reached(_, Output::Marker(name)) => Some(*name),
            Event::Reached(..) | Event::Branched(..) | Event::Not => None,
        };

        if self.steps.len() == MAX_STEPS {
            return;
        }
        let (site, detail) = match event {
            Event::Not => {
                self.is_negated = !self.is_negated;
                return;
            }
            Event::Tested(test, result) => (test.site, self.tested(test, name, result)),
            Event::Branched(site, taken) => (site, Detail::Branch { taken }),
            Event::Reached(site, output) => {
                let label = output.resolve(self.scope).unwrap_or_default();
                let incoming = self.scope.question.request().incoming_type();
                let wrote = label.map(|label| label.or(incoming));
                (site, Detail::Write { wrote })
            }
        };
        self.steps.push(self.step(site, detail));
    }

    fn tested(&self, test: &Test, name: Option<&Name>, result: bool) -> Detail {
        let program = self.rules.program();
        let question = self.scope.question;
        let value = name.and_then(|name| self.scope.value(name).ok());
        let value = value.unwrap_or(Value::NULL);
        // A table's row can set `wording` to text that isn't from the question.
        let is_own_wording = name == Some(&Name::Wording)
            && matches!(&value, Value::Text(text) if text == question.wording());

        let mut matched = None;
        let mut blanked = None;
        if result {
            matched = program.find(test, &value);
        } else if is_own_wording && question.wording() != question.text() {
            blanked = program.find(test, &question.text().into());
        }
        let bytes = match (&matched, &blanked) {
            (Some(Match { range, .. }), _) if is_own_wording => {
                Some(question.offset_in_text(range.start)..question.offset_in_text(range.end))
            }
            (Some(found), _) if name == Some(&Name::Question) => Some(found.range.clone()),
            (_, blanked) => blanked.as_ref().map(|found| found.range.clone()),
        };
        Detail::Test {
            result,
            negated: self.is_negated,
            matched: matched.map(shorten),
            blanked: blanked.map(shorten),
            span: bytes.and_then(|bytes| utf16_range(question.text(), bytes)),
            value: shown_value(program.operand(test, value)),
        }
    }

    fn step(&self, site: Site, detail: Detail) -> Step {
        let source = &self.rules.program().sources()[site.file];
        Step {
            location: self.rules.locate(site),
            column: source.column(site.span.start),
            end_line: source.line(site.span.end),
            end_column: source.column(site.span.end),
            source: self.rules.quote(site),
            detail,
        }
    }
}

fn shorten(mut found: Match) -> Box<Match> {
    found.text = clip(&found.text, MAX_SHOWN_BYTES).to_owned();
    Box::new(found)
}

fn utf16_range(text: &str, bytes: Range<usize>) -> Option<Range<usize>> {
    let start = text.get(..bytes.start)?.encode_utf16().count();
    let length = text.get(bytes)?.encode_utf16().count();
    Some(start..start + length)
}

fn shown_value(value: Value<'_>) -> serde_json::Value {
    match value {
        Value::Text(text) if text.trim().is_empty() => serde_json::Value::Null,
        Value::Text(text) => clip(&text, MAX_SHOWN_BYTES).into(),
        Value::Number(number) if number.fract() == 0.0 => (number as u64).into(),
        Value::Number(number) => number.into(),
        Value::List(items) => {
            let first_items = items.iter().take(MAX_SHOWN_ITEMS);
            first_items
                .map(|item| clip(item, MAX_SHOWN_BYTES))
                .collect()
        }
    }
}

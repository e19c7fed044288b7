//! A decision with the path that led to it.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;

use crate::protocol::{ChatRequest, Incoming, QueryType};
use crate::rules::{
    Context, Feature, Guess, LlmAnswer, Location, Name, Output, Reason, RequestScope, RuleSet, Turn,
};
use crate::template::{Event, Match, Scope, Site, Test};
use crate::text::clip;

/// A value is shown once for each condition that reads it, so a long one is cut.
const MAX_SHOWN_BYTES: usize = 300;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Explanation {
    pub question: String,
    pub wording: String,
    pub incoming: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub reason: Reason,
    pub decided_by: Option<Location>,
    pub revision: Arc<str>,
    pub history: Vec<Turn>,
    pub steps: Vec<Step>,
    /// The row of `examples/` that has this very question.
    pub example: Option<Location>,
    /// Present if the rules read it.
    pub guess: Option<ExplainedGuess>,
    /// Present if the rules read it.
    pub llm: Option<LlmAnswer>,
}

#[derive(Debug, Serialize)]
pub struct ExplainedGuess {
    #[serde(flatten)]
    pub guess: Guess,
    pub features: Vec<Feature>,
}

#[derive(Debug, Serialize)]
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
#[serde(
    tag = "step",
    rename_all = "camelCase",
    rename_all_fields = "camelCase"
)]
pub enum Detail {
    /// One comparison or call.
    Test {
        result: bool,
        value: serde_json::Value,
        matched: Option<Match>,
        /// What would have matched, had `wording` not blanked it.
        blanked: Option<Box<Match>>,
    },
    Branch {
        taken: bool,
    },
    Write {
        /// Missing for an empty marker.
        wrote: Option<QueryType>,
    },
}

/// Decides again with tracing on. `context` must have the LLM's answer if one was fetched.
pub fn explain(rules: &RuleSet, request: &ChatRequest<'_>, mut context: Context) -> Explanation {
    let outcome = rules.decide_offline(request, &mut context);
    let scope = RequestScope::new(rules, request, &context);
    let mut steps = Vec::new();
    let mut read_guess = false;
    _ = rules.observe(&scope, &rules.modes, |event| {
        let (site, name, detail) = match event {
            Event::Tested(test, result) => (
                test.site,
                rules.program().name(test),
                tested(rules, &scope, test, result),
            ),
            Event::Branched(site, taken) => (site, None, Detail::Branch { taken }),
            Event::Reached(site, output) => {
                let name = if let Output::Marker(name) = output {
                    Some(*name)
                } else {
                    None
                };
                (
                    site,
                    name,
                    Detail::Write {
                        wrote: output.resolve(&scope).ok().flatten(),
                    },
                )
            }
        };
        read_guess |= matches!(name, Some(Name::GuessType | Name::GuessConfidence));
        steps.push(step(rules, site, detail));
    });
    let guess = rules.examples.guess(scope.wording()).filter(|_| read_guess);
    let shown = |kind: QueryType| match request.incoming {
        Incoming::Unknown(json) => json.trim_matches('"').to_owned(),
        _ => kind.to_string(),
    };
    Explanation {
        question: request.query.to_string(),
        wording: scope.wording().to_owned(),
        incoming: shown(request.incoming_type()),
        kind: shown(outcome.kind),
        reason: outcome.reason,
        decided_by: outcome.site.map(|site| rules.locate(site)),
        revision: rules.revision.clone(),
        history: context.history.clone(),
        steps,
        example: rules
            .examples
            .exact(&request.query)
            .map(|example| example.location.clone()),
        guess: guess.map(|guess| ExplainedGuess {
            guess,
            features: rules.examples.evidence(scope.wording()),
        }),
        llm: context.llm.filter(|_| outcome.read_llm),
    }
}

fn tested(rules: &RuleSet, scope: &RequestScope<'_, '_>, test: &Test, result: bool) -> Detail {
    use crate::template::Value;

    let program = rules.program();
    let name = program.name(test);
    let value = name
        .and_then(|name| scope.value(name).ok())
        .unwrap_or(Value::NULL);
    let missed_in_wording =
        !result && name == Some(&Name::Wording) && scope.wording() != scope.request.query;
    Detail::Test {
        result,
        matched: result.then(|| program.find(test, &value)).flatten(),
        blanked: missed_in_wording
            .then(|| program.find(test, &scope.request.query.as_ref().into()))
            .flatten()
            .map(Box::new),
        value: match program.operand(test, value) {
            Value::Text(text) if text.trim().is_empty() => serde_json::Value::Null,
            Value::Text(text) => clip(&text, MAX_SHOWN_BYTES).into(),
            Value::Number(number) if number.fract() == 0.0 => (number as u64).into(),
            Value::Number(number) => number.into(),
            Value::List(items) => items
                .iter()
                .take(20)
                .map(|item| clip(item, MAX_SHOWN_BYTES))
                .collect(),
        },
    }
}

fn step(rules: &RuleSet, site: Site, detail: Detail) -> Step {
    let source = &rules.program().sources()[site.file];
    Step {
        location: rules.locate(site),
        column: source.column(site.span.start),
        end_line: source.line(site.span.end),
        end_column: source.column(site.span.end),
        source: rules.quote(site),
        detail,
    }
}

/// For a terminal. The user's text is always quoted and escaped.
impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let at = Location::describe(self.decided_by.as_ref());
        writeln!(f, "{}", self.kind.escape_debug())?;
        match self.reason {
            Reason::Rule => writeln!(f, "decided by {at}")?,
            Reason::NothingWritten => {
                writeln!(f, "no rule wrote a type, so the user's choice stands")?
            }
            Reason::ModeOff => writeln!(
                f,
                "{at} wrote a type that rules.modes leaves out, so the user's choice stands"
            )?,
            Reason::NotRoutable => writeln!(
                f,
                "the question is blank or its mode is unknown, so the user's choice stands"
            )?,
        }
        writeln!(f, "\nquestion  {:?}", self.question)?;
        if self.wording != self.question {
            writeln!(f, "wording   {:?}", self.wording)?;
        }
        writeln!(f, "incoming  {}", self.incoming.escape_debug())?;
        if let Some(example) = &self.example {
            writeln!(f, "example   {example}")?;
        }
        if let Some(ExplainedGuess { guess, features }) = &self.guess {
            let features: Vec<_> = features
                .iter()
                .map(|feature| format!("{:?} {:+.2}", feature.text, feature.weight))
                .collect();
            writeln!(
                f,
                "guess     {} at {}, from {}",
                guess.kind,
                guess.confidence,
                features.join(", ")
            )?;
        }
        if let Some(LlmAnswer::None(why)) = self.llm {
            writeln!(f, "llm       no answer: {why}")?;
        }
        writeln!(f)?;
        self.steps.iter().try_for_each(|step| step.fmt(f))
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (at, source) = (self.location.to_string(), &self.source);
        match &self.detail {
            Detail::Branch { .. } => Ok(()),
            Detail::Write { wrote: Some(kind) } => writeln!(f, "{at:<24} {source} writes {kind}"),
            Detail::Write { wrote: None } => writeln!(f, "{at:<24} {source} is empty"),
            Detail::Test {
                result,
                value,
                matched,
                blanked,
            } => {
                writeln!(f, "{at:<24} {source} is {result}, of {value}")?;
                if let Some(Match {
                    keyword,
                    list,
                    text,
                }) = matched
                {
                    let list = list
                        .as_ref()
                        .map_or(String::new(), |list| format!(" of list.{list}"));
                    writeln!(f, "{:<24}   `{keyword}`{list} matched {text:?}", "")?;
                }
                if let Some(Match { text, .. }) = blanked.as_deref() {
                    writeln!(
                        f,
                        "{:<24}   {text:?} is in the question, but `wording` blanked it as the name of the user's own data",
                        ""
                    )?;
                }
                Ok(())
            }
        }
    }
}

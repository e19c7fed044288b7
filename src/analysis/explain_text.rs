//! An explanation for a terminal. The user's text is always quoted and escaped.

use super::explain::{Detail, ExplainedGuess, Explanation, ModelUsed, Step};
use super::matrix::padding;
use crate::diagnostics::{Language, Localize, Message, messages};
use crate::protocol::QueryType;
use crate::question::LlmAnswer;
use crate::template::Match;

const PLACE_WIDTH: usize = 24;

impl Explanation {
    pub fn to_text(&self, language: Language) -> String {
        let reason = self.reason.message(self.decided_by.as_ref());
        let mut lines = vec![
            mode(&self.kind).localize(language),
            reason.localize(language),
        ];
        lines.extend(self.pick.map(|pick| pick.message().localize(language)));
        lines.push(String::new());
        lines.extend(self.facts().iter().map(|fact| fact.localize(language)));
        lines.push(String::new());
        for step in &self.steps {
            step.add_lines(language, &mut lines);
        }
        if self.steps_left_out {
            lines.push(messages::steps_left_out().localize(language));
        }
        lines.join("\n") + "\n"
    }

    fn facts(&self) -> Vec<Message> {
        let mut facts = vec![messages::question_line(&self.question)];
        if self.wording != self.question {
            facts.push(messages::wording_line(&self.wording));
        }
        facts.push(messages::incoming_line(mode(&self.incoming)));
        if let Some(subject) = &self.subject {
            facts.push(messages::subject_line(subject.label()));
        }
        if let Some(overruled) = &self.overruled {
            facts.push(match &overruled.decided_by {
                Some(place) => messages::overruled_line(overruled.kind, place.to_string()),
                None => messages::overruled_choice_line(overruled.kind),
            });
        }
        if let Some(example) = &self.example {
            facts.push(messages::example_line(example.to_string()));
        }
        if self.example_is_doubtful {
            facts.push(messages::doubtful_example_line());
        }
        if let Some(ExplainedGuess {
            guess,
            features,
            model,
            encoder_fault,
        }) = &self.guess
        {
            let each = features
                .iter()
                .map(|one| format!("{:?} {:+.2}", one.text, one.weight));
            let features = each.collect::<Vec<_>>().join(", ");
            facts.push(messages::guess_line(guess.kind, guess.confidence, features));
            facts.push(messages::other_guesses_line(guess.none, guess.follow_up));
            facts.push(messages::model_line(match (model, encoder_fault) {
                (ModelUsed::Encoder, _) => messages::encoder_model(),
                (ModelUsed::BuiltIn, Some(fault)) => {
                    messages::built_in_model_since(fault.message())
                }
                (ModelUsed::BuiltIn, None) => messages::built_in_model(),
            }));
        }
        if let Some(LlmAnswer::None(why)) = self.llm {
            facts.push(messages::llm_line(why.message()));
        }
        facts.extend(self.llm_cause.as_deref().map(messages::llm_cause_line));
        facts
    }
}

/// A mode's name, which may be one that we don't know.
fn mode(name: &str) -> Message {
    match QueryType::from_wire(name) {
        Some(kind) => Message::new(|language| kind.localize(language)),
        None => Message::verbatim(&name.escape_debug().to_string()),
    }
}

/// A value as JSON, with a type by its name in the reader's language.
fn shown(value: &serde_json::Value) -> Message {
    match value.as_str().and_then(QueryType::from_wire) {
        Some(kind) => Message::new(|language| format!("\"{}\"", kind.localize(language))),
        None => Message::verbatim(&value.to_string()),
    }
}

impl Step {
    fn add_lines(&self, language: Language, lines: &mut Vec<String>) {
        let source = &self.source;
        let main = match &self.detail {
            Detail::Branch { .. } => return,
            Detail::Write { wrote: Some(kind) } => messages::step_writes(source, kind),
            Detail::Write { wrote: None } => messages::step_is_empty(source),
            Detail::Test {
                result: true,
                value,
                ..
            } => messages::step_holds(source, shown(value)),
            Detail::Test { value, .. } => messages::step_fails(source, shown(value)),
        };
        let place = self.location.to_string();
        let column = match language {
            Language::English => format!("{place:<PLACE_WIDTH$}"),
            Language::Chinese => format!("{place}{}", padding(&place, PLACE_WIDTH)),
        };
        lines.push(format!("{column} {}", main.text(language)));

        let Detail::Test {
            matched, blanked, ..
        } = &self.detail
        else {
            return;
        };
        let note = match (matched.as_deref(), blanked.as_deref()) {
            (
                Some(Match {
                    keyword,
                    list: Some(list),
                    text,
                    ..
                }),
                _,
            ) => messages::list_matched(keyword, list, text),
            (Some(Match { keyword, text, .. }), _) => messages::keyword_matched(keyword, text),
            (None, Some(Match { text, .. })) => messages::keyword_blanked(text),
            (None, None) => return,
        };
        lines.push(format!("{:<PLACE_WIDTH$}   {}", "", note.text(language)));
    }
}

//! Names the marks or word routes that make a test fail, in terms for an analyst who doesn't read rule files.

use super::files::PUBLISHED_DIR;
use super::{Outcome, QuestionScope, ROUTES_FILE, RuleSet};
use crate::diagnostics::{Message, messages};
use crate::protocol::QueryType;
use crate::question::Label;
use crate::template::Event;
use crate::text::{clip, fold};

const MAX_MARKS: usize = 3;
const MAX_QUOTED_BYTES: usize = 200;
/// The similarity threshold is low, since a mark can affect a question that shares only a word or two with it.
const LEAST_COSINE: f32 = 0.05;

/// Describes the mark or word route that caused this outcome, if one did.
pub fn published_cause(
    rules: &RuleSet,
    scope: &QuestionScope<'_>,
    outcome: &Outcome,
) -> Option<Message> {
    let source = &rules.program().sources()[outcome.site?.file];
    if *source.path == format!("{PUBLISHED_DIR}/{ROUTES_FILE}") {
        return Some(match routed_words(rules, scope) {
            words if words.is_empty() => messages::caused_by_subjects_route(outcome.kind),
            words => messages::caused_by_words(quoted(words), outcome.kind),
        });
    }
    if let Some(example) = scope
        .example()
        .filter(|example| outcome.satisfies(example.label))
    {
        let marks = quoted([scope.question.text()]);
        return example
            .is_mark
            .then(|| messages::caused_by_marks(marks, example.label));
    }
    if !outcome.read_guess || rules.examples.count() == 0 {
        return None;
    }
    let label = outcome.turn().map_or(Label::None, Label::Type);
    let similar = rules.examples.similar_to(scope.question, LEAST_COSINE);
    let marks = similar.filter(|example| example.mark.is_some() && example.expected == label);
    let marks = Vec::from_iter(marks.take(MAX_MARKS).map(|mark| mark.question));
    (!marks.is_empty()).then(|| messages::caused_by_marks(quoted(marks), label))
}

/// The words of the deciding word route that occur in the question.
fn routed_words(rules: &RuleSet, scope: &QuestionScope<'_>) -> Vec<String> {
    let mut last_test = None;
    let mut deciding_test = None;
    rules.trace(scope, &QueryType::ALL, |event| match event {
        Event::Tested(test, _) => last_test = Some(test.site),
        Event::Reached(site, _) if last_test.is_some_and(|test| test.file == site.file) => {
            let path = &rules.program().sources()[site.file].path;
            if path.ends_with(ROUTES_FILE) {
                deciding_test = deciding_test.or(last_test);
            }
        }
        _ => {}
    });
    let source = deciding_test.map_or("", |site| {
        rules.program().sources()[site.file].slice(site.span)
    });
    let words = source
        .strip_prefix("contains(question, ")
        .and_then(|rest| rest.strip_suffix(')'));
    // A generated word route quotes its words as JSON strings.
    let mut words: Vec<String> =
        serde_json::from_str(&format!("[{}]", words.unwrap_or_default())).unwrap_or_default();
    words.retain(|word| scope.question.folded().contains(&fold(word)));
    words
}

fn quoted(texts: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let each = texts.into_iter().map(|text| {
        let text = clip(text.as_ref(), MAX_QUOTED_BYTES);
        format!("“{}”", text.replace(char::is_control, " "))
    });
    Vec::from_iter(each).join(", ")
}

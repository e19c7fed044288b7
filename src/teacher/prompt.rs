//! The site's `llm.prompt`, with its own marks as examples.

use std::fmt::Write;

use foldhash::HashSet;

use crate::question::{EncoderAnswer, Limits, LlmAnswer};
use crate::rules::{QuestionScope, Quoted, RuleSet, question_key};
use crate::settings::Settings;
use crate::store::SavedQuestion;
use crate::template::{Rendered, WorkLimit};
use crate::text::clip;

const MAX_EXAMPLES: usize = 8;
const MAX_EXAMPLE_BYTES: usize = 300;
const LEAST_COSINE: f32 = 0.05;
const NONE_IS_AN_ANSWER: &str = "问候、致谢等不是提问的话，回答 none。\n";
const EXAMPLES_HEADING: &str = "本单位已确认的分类如下，遇到相似的问题请保持一致：\n";

/// Nothing if there is no `llm.prompt`, or it is too costly to render.
pub fn prompt_for(saved: &SavedQuestion, rules: &RuleSet, settings: &Settings) -> Option<Rendered> {
    let mut context = saved.context.clone();
    context.llm = Some(LlmAnswer::OFF);
    context.engine_code = settings.rule_options().engine_code;
    if context.encoder == EncoderAnswer::Pending {
        context.encoder = EncoderAnswer::Off;
    }
    let mut prompt = rules
        .render_prompt(&saved.question, &context, WorkLimit::FULL)
        .ok()??;

    let mut preface = NONE_IS_AN_ANSWER.to_owned();
    let examples = examples_for(&QuestionScope::new(rules, &saved.question, &context), rules);
    if !examples.is_empty() {
        preface.push_str(EXAMPLES_HEADING);
    }
    for example in examples {
        // As a JSON string, a user's text stays on its line.
        let question = serde_json::Value::from(clip(example.question, MAX_EXAMPLE_BYTES));
        _ = writeln!(preface, "{question} → {}", example.expected);
    }
    prompt.text = format!("{preface}\n{}", prompt.text);
    // A pattern may have been added since the question was stored.
    settings.masking.mask_in_place(&mut prompt.text);
    if let Some(role) = &mut prompt.role {
        settings.masking.mask_in_place(role);
    }
    Some(prompt)
}

/// People's, the most similar first. The question's own is never among them, so a check is blind.
fn examples_for<'r>(scope: &QuestionScope<'_>, rules: &'r RuleSet) -> Vec<Quoted<'r>> {
    let asked = scope.circumstances();
    let applies = |example: &Quoted<'_>| {
        let whatever_the_pick = Limits {
            incoming: None,
            ..example.limits.clone()
        };
        !example.by_llm && whatever_the_pick.admit(&asked)
    };
    let mut seen = HashSet::from_iter([question_key(scope.question)]);
    let similar = rules.examples.similar_to(scope.question, LEAST_COSINE);
    similar
        .chain(rules.examples.of_people())
        .filter(|example| applies(example) && seen.insert(example.key))
        .take(MAX_EXAMPLES)
        .collect()
}

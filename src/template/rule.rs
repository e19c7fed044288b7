//! Rules: templates that write one of a few words, and stop at the first.

use super::ast::Setter;
use super::checker::{self, Checker, Leaves, Stage};
use super::lexer::{DIRECTIVES, Dialect, is_space};
use super::{Event, Meter, Program, Scope, SearchCache, Site, Stop, Vocabulary};
use crate::diagnostics::{Diagnostics, Message, codes, messages};
use crate::text::{Source, Span, closest, fold};

/// A vocabulary that also says what a rule may write.
pub trait Outputs: Vocabulary {
    type Output: Copy + 'static;

    /// Each word and each `{marker}`, spelt exactly.
    const OUTPUTS: &'static [(&'static str, Self::Output)];

    /// Whether this output is never empty.
    fn always_writes(output: &Self::Output) -> bool;
}

/// Rule files, checked and ready to run in order.
#[derive(Debug)]
pub struct Rules<N, O>(Program<N, O>);

impl<N, O: Copy> Rules<N, O> {
    pub fn compile<V>(
        stages: Vec<Stage<'_, V>>,
        cache: &mut SearchCache,
        diagnostics: &mut Diagnostics,
    ) -> Option<Self>
    where
        V: Outputs<Name = N, Output = O>,
    {
        checker::compile::<V, RuleLeaves>(stages, cache, diagnostics).map(Self)
    }

    pub fn program(&self) -> &Program<N, O> {
        &self.0
    }

    pub fn stages(&self) -> usize {
        self.0.stages.len()
    }

    /// The first output of a stage that `resolve` finds not to be empty, and where it stands.
    pub fn first_written<'p, T>(
        &'p self,
        stage: usize,
        scope: &impl Scope<N>,
        meter: &mut Meter,
        observer: impl FnMut(Event<'p, O>),
        resolve: impl Fn(O) -> Result<Option<T>, Stop>,
    ) -> Result<Option<(T, Site)>, Stop> {
        self.0
            .run(stage, scope, meter, observer, |output| resolve(*output))
    }
}

struct RuleLeaves;

impl<V: Outputs> Leaves<V> for RuleLeaves {
    type Leaf = V::Output;
    const DIALECT: Dialect = Dialect::Rule;

    fn text(checker: &mut Checker<'_, V>, span: Span) -> Vec<(V::Output, Span)> {
        let source = checker.source();
        let mut outputs = Vec::new();
        let mut rest = source.slice(span).trim_start_matches(is_space);
        while !rest.is_empty() && !checker.diagnostics.is_full() {
            let start = span.end - rest.len();
            let known = V::OUTPUTS
                .iter()
                .find_map(|(word, output)| Some((*output, after(rest, word)?)));
            if let Some((output, remainder)) = known {
                rest = remainder;
                let word = Span::new(start, span.end - rest.len());
                if !checker.count_part(word) {
                    break;
                }
                outputs.push((output, word));
            } else {
                let line = rest[..rest.find(['\r', '\n']).unwrap_or(rest.len())]
                    .trim_end_matches(is_space);
                rest = &rest[line.len()..];
                stray(checker, Span::new(start, start + line.len()));
            }
            rest = rest.trim_start_matches(is_space);
        }
        outputs
    }

    fn marker(checker: &mut Checker<'_, V>, span: Span) -> Option<V::Output> {
        let typed = checker.source().slice(span);
        let known = V::OUTPUTS.iter().find(|(word, _)| *word == typed);
        if known.is_none() {
            stray(checker, span);
        }
        known.map(|(_, output)| *output)
    }

    fn setter(checker: &mut Checker<'_, V>, _: Setter, span: Span) -> Option<V::Output> {
        let error = checker.error(codes::SETTER_IN_RULE, span, messages::setter_in_rule());
        checker
            .diagnostics
            .push(error.help(messages::move_to_prompt()));
        None
    }

    fn is_final(output: &V::Output) -> bool {
        V::always_writes(output)
    }
}

/// What follows `word` at the start of `text`, if it stands there as a word of its own. White
/// space inside it is ignored, like all white space in a rule.
fn after<'t>(text: &'t str, word: &str) -> Option<&'t str> {
    let rest = word.chars().try_fold(text, |rest, c| {
        rest.trim_start_matches(is_space).strip_prefix(c)
    })?;
    (!word.starts_with('{') && rest.chars().next().is_none_or(is_space)).then_some(rest)
}

fn stray<V: Outputs>(checker: &mut Checker<'_, V>, span: Span) {
    let source = checker.source();
    let error = checker.error(
        codes::STRAY_TEXT,
        span,
        messages::stray_text(source.slice(span)),
    );
    checker
        .diagnostics
        .push(error.help(help_with_stray::<V>(source, span)));
}

fn help_with_stray<V: Outputs>(source: &Source, span: Span) -> Message {
    let typed = source.slice(span);
    let mut words = typed.split(|c| is_space(c) || c == '(' || c == '（');
    let first_word = fold(words.next().unwrap_or(typed));
    let follows_else = source.text[..span.start].trim_end().ends_with("@else");
    if first_word == "if" && follows_else {
        return messages::elseif_is_one_word();
    }
    if first_word.starts_with('#') || first_word.starts_with("//") || first_word == "@#" {
        return messages::comments_start_so();
    }
    let outputs: Vec<_> = V::OUTPUTS.iter().map(|(word, _)| *word).collect();
    if let Some(output) = closest(typed, &outputs) {
        return messages::did_you_mean(output);
    }
    if let Some(directive) = closest(&first_word, DIRECTIVES.map(|(word, _)| word)) {
        return messages::did_you_mean(directive);
    }
    messages::a_rule_writes(outputs.join(", "))
}

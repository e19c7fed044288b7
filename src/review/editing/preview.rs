//! What a draft would do, found out without writing anything.

use serde_json::{Value, json};

use super::{Draft, Refusal};
use crate::bounds::Heartbeat;
use crate::diagnostics::{Diagnostics, Language};
use crate::engine::{Engine, Runtime};
use crate::model::{BuiltIn, generic_text};
use crate::question::{Label, Question, Trial};
use crate::revisions::changed_files;
use crate::rules::{Loader, QuestionScope, RuleSet, Snapshot};

/// A draft laid over the files as they are on disk now.
pub(super) struct Applied {
    pub on_disk: Snapshot,
    pub edited: Snapshot,
}

impl Applied {
    pub fn new(draft: &Draft, runtime: &Runtime, author: &str) -> Result<Self, Refusal> {
        let options = runtime.settings().rule_options();
        let on_disk = Snapshot::take(&options.dirs, &Heartbeat::default());
        let edited = draft.apply(&on_disk, &options, author)?;
        Ok(Self { on_disk, edited })
    }

    /// Compiles and tests it as the server would.
    pub fn compile(&self, runtime: &Runtime) -> Result<RuleSet, Diagnostics> {
        let options = runtime.settings().rule_options();
        let rules = Loader::sharing(&runtime.rules).compile(&self.edited, &options)?;
        let broken = rules.newly_broken(&runtime.rules, &self.on_disk);
        if broken.errors() > 0 {
            return Err(broken);
        }
        Ok(rules)
    }

    /// Each diagnostic also has its file's `name`, if that is one of the site's own.
    fn verdict(&self, compiled: &Result<RuleSet, Diagnostics>, language: Language) -> Value {
        let mut diagnostics = match compiled {
            Ok(rules) => rules.warnings.to_json(language),
            Err(faults) => faults.to_json(language),
        };
        for diagnostic in diagnostics.as_array_mut().into_iter().flatten() {
            let file = self
                .edited
                .layer(0)
                .find(|file| diagnostic["file"] == file.path);
            diagnostic["name"] = json!(file.map(|file| &file.name));
        }
        json!({"ok": compiled.is_ok(), "diagnostics": diagnostics})
    }
}

pub fn check(draft: &Draft, runtime: &Runtime, language: Language) -> Result<Value, Refusal> {
    let applied = Applied::new(draft, runtime, "")?;
    Ok(applied.verdict(&applied.compile(runtime), language))
}

pub fn preview(
    draft: &Draft,
    engine: &Engine,
    author: &str,
    language: Language,
) -> Result<Value, Refusal> {
    let runtime = engine.runtime();
    let settings = runtime.settings();
    let applied = Applied::new(draft, &runtime, author)?;
    let compiled = applied.compile(&runtime);
    let rules = compiled.as_ref().ok();
    let trial = rules.map(|rules| engine.try_edit(rules));
    let hold = trial.as_ref().and_then(|trial| trial.excess(settings));
    let files = changed_files(&applied.on_disk, &applied.edited);

    let mut preview = applied.verdict(&compiled, language);
    preview["files"] = files.iter().map(|file| file.to_json(true)).collect();
    preview["conflicts"] = json!(draft.conflicts(&applied.on_disk, &settings.rule_options()));
    preview["tests"] = rules
        .map(|rules| json!({"run": rules.coverage.tests, "failed": rules.coverage.failed}))
        .into();
    preview["trial"] = trial
        .map(|trial| trial.to_json(settings.admin.recent_decisions > 0))
        .into();
    preview["marks"] = rules
        .map(|rules| effect_of_marks(draft, rules))
        .unwrap_or_default()
        .into();
    preview["willBeHeld"] = hold.as_ref().map(|why| why.text(language)).into();
    Ok(preview)
}

/// A rule that runs ahead of the examples, or after them, can overrule a mark. And a mark on what
/// reads as a follow-up, made with no turn before, keeps it from ever following the turn before.
fn effect_of_marks(draft: &Draft, rules: &RuleSet) -> Vec<Value> {
    let mut effects = Vec::new();
    for mark in &draft.marks {
        let Ok(row) = mark.row() else {
            continue;
        };
        let Trial {
            request,
            mut context,
        } = row.trial;
        let question = Question::from(request);
        let outcome = rules.decide_offline(&question, &mut context);
        let scope = QuestionScope::new(rules, &question, &context);
        let example = scope.example();
        let scores = BuiltIn::get().scores(generic_text(&question));
        let is_question = mark.expected != Label::None;
        let pins_follow_up = is_question
            && example.is_some_and(|example| example.limits.previous.is_none())
            && scores.is_likely_follow_up();
        let previous = scope.previous();
        effects.push(json!({
            "question": question.text(),
            "expected": mark.expected,
            "gets": outcome.kind,
            "holds": outcome.satisfies(mark.expected),
            "limits": example.map(|example| example.limits),
            "isDoubtful": example.is_some_and(|example| example.is_doubtful),
            "previous": previous,
            "isFollowUp": is_question && previous.is_some_and(|previous| scores.follows(previous)),
            "pinsFollowUp": pins_follow_up,
            "decidedBy": outcome.site.map(|site| rules.locate(site)),
        }));
    }
    effects
}

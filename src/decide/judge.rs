//! Runs the rules to their end, fetching the LLM's answer if they ask for it.

use std::sync::Arc;

use super::llm::Llm;
use crate::protocol::ChatRequest;
use crate::rules::{Context, LlmAnswer, Outcome, RuleSet};
use crate::settings::Settings;

/// The server, the commands and the workbench all decide through this. It records nothing.
pub struct Judge {
    llm: Option<Llm>,
    engine_code: Option<Arc<str>>,
}

impl Judge {
    pub fn new(settings: &Settings) -> anyhow::Result<Self> {
        Ok(Self {
            llm: Llm::new(&settings.llm)?,
            ..Self::offline(settings)
        })
    }

    /// A judge for which `llm.type` is always null.
    pub fn offline(settings: &Settings) -> Self {
        Self {
            llm: None,
            engine_code: settings.rule_options().engine_code,
        }
    }

    /// Leaves in `context` all that it would take to decide the same way again.
    pub async fn decide(
        &self,
        rules: &RuleSet,
        request: &ChatRequest<'_>,
        context: &mut Context,
    ) -> Outcome {
        context.engine_code.clone_from(&self.engine_code);
        if let Some(llm) = &self.llm {
            if let Ok(outcome) = rules.decide(request, context) {
                return outcome;
            }
            context.llm = Some(match rules.render_prompt(request, context) {
                // Boxed, since this rare future is many times the size of the common one.
                Some(prompt) => Box::pin(llm.ask(prompt)).await,
                None => LlmAnswer::OFF,
            });
        }
        rules.decide_offline(request, context)
    }
}

//! Runs the rules to their end: on another thread if they are slow, and with the encoder's and the
//! LLM's answers if they ask for them.

use std::sync::Arc;
use std::time::Duration;

use super::QUICK_BODY_BYTES;
use super::encoder::EncoderService;
use super::llm::{Failure, Llm};
use crate::bounds::{Lane, LaneError};
use crate::protocol::QueryType;
use crate::question::{Context, EncoderAnswer, LlmAnswer, NoAnswer, Question};
use crate::rules::{Outcome, Reason, RuleSet};
use crate::settings::Configuration;
use crate::template::{Stop, WorkLimit};

/// How long a question may wait for its turn on another thread.
const MAX_WAIT: Duration = Duration::from_secs(2);

/// The server, the commands and the workbench all decide through this. It records nothing.
pub struct Evaluator {
    pub llm: Option<Arc<Llm>>,
    pub encoder: Option<Arc<EncoderService>>,
    engine_code: Option<Arc<str>>,
    /// [`RuleSet::decide`], unless a test needs rules that panic.
    pub run_rules: Job<Outcome>,
}

/// The kind of thread that is asking.
#[derive(Clone, Copy)]
pub enum Thread<'a> {
    /// One with other requests to serve, which hands slow work to this lane.
    Traffic(&'a Lane),
    /// One that may take its time.
    Own,
}

/// Running the rules, or rendering the prompt.
type Job<T> = fn(&RuleSet, &Question, &Context, WorkLimit) -> Result<T, Stop>;

impl Evaluator {
    /// Shares what `earlier` has that these settings don't change: the LLM's cached answers and its
    /// calls in flight, and the loaded encoder.
    pub fn new(
        configuration: &Configuration,
        earlier: Option<(&Configuration, &Self)>,
    ) -> anyhow::Result<Self> {
        let settings = &configuration.settings;
        let llm = match earlier {
            Some((old, earlier)) if has_same_llm(old, configuration) => earlier.llm.clone(),
            _ => Llm::new(configuration)?.map(Arc::new),
        };
        let encoder = match earlier {
            Some((old, earlier)) if has_same_encoder(old, configuration) => earlier.encoder.clone(),
            _ => match &configuration.model_folder {
                Some(folder) => Some(Arc::new(EncoderService::new(&folder.dir, &settings.model)?)),
                None => None,
            },
        };
        Ok(Self {
            llm,
            encoder,
            engine_code: settings.rule_options().engine_code,
            run_rules: RuleSet::decide,
        })
    }

    /// For this, `llm.type` is always null.
    pub fn without_llm(configuration: &Configuration) -> anyhow::Result<Self> {
        let mut offline = configuration.clone();
        offline.settings.llm.url = None;
        Ok(Self {
            engine_code: configuration.settings.rule_options().engine_code,
            ..Self::new(&offline, None)?
        })
    }

    /// Leaves in `context` all that it would take to decide the same way again.
    pub async fn decide(
        &self,
        rules: &Arc<RuleSet>,
        question: &Arc<Question>,
        context: &mut Context,
        thread: Thread<'_>,
    ) -> Outcome {
        context.engine_code.clone_from(&self.engine_code);
        if self.llm.is_none() {
            context.llm = Some(LlmAnswer::OFF);
        }
        if self.encoder.is_some() {
            context.encoder = EncoderAnswer::Pending;
        }
        let mut outcome = thread.run(self.run_rules, rules, question, context).await;
        // The encoder is asked first whichever was wanted, since the LLM's prompt may read its guess.
        if let (Err(Stop::NeedsValue), Some(encoder)) = (&outcome, &self.encoder) {
            context.encoder = match thread {
                Thread::Traffic(_) => Box::pin(encoder.ask(question)).await,
                Thread::Own => encoder.ask_and_wait(question),
            };
            outcome = thread.run(self.run_rules, rules, question, context).await;
        }
        if let (Err(Stop::NeedsValue), Some(llm)) = (&outcome, &self.llm) {
            // Boxed, since this rare future is many times the size of the common one.
            let answer = Box::pin(ask(llm, rules, question, context, thread)).await;
            context.llm = Some(match answer {
                Ok(kind) => LlmAnswer::Type(kind),
                Err(failure) => {
                    context.llm_cause = failure.cause;
                    LlmAnswer::None(failure.kind)
                }
            });
            outcome = thread.run(self.run_rules, rules, question, context).await;
        }
        if context.encoder == EncoderAnswer::Pending {
            context.encoder = EncoderAnswer::Off;
        }
        outcome.unwrap_or_else(|_| Outcome::unchanged(question, Reason::TooCostly))
    }
}

fn has_same_llm(one: &Configuration, other: &Configuration) -> bool {
    one.settings.llm == other.settings.llm
        && one.llm_key == other.llm_key
        && one.llm_ca == other.llm_ca
}

fn has_same_encoder(one: &Configuration, other: &Configuration) -> bool {
    one.settings.model == other.settings.model && one.model_folder == other.model_folder
}

async fn ask(
    llm: &Arc<Llm>,
    rules: &Arc<RuleSet>,
    question: &Arc<Question>,
    context: &Context,
    thread: Thread<'_>,
) -> Result<QueryType, Failure> {
    match thread
        .run(RuleSet::render_prompt, rules, question, context)
        .await
    {
        Ok(Some(prompt)) => llm.ask(prompt, question.text()).await,
        Ok(None) => Err(NoAnswer::Off.into()),
        Err(_) => Err(NoAnswer::PromptTooLarge.into()),
    }
}

impl Thread<'_> {
    async fn run<T: Send + 'static>(
        self,
        job: Job<T>,
        rules: &Arc<RuleSet>,
        question: &Arc<Question>,
        context: &Context,
    ) -> Result<T, Stop> {
        let Self::Traffic(lane) = self else {
            return job(rules, question, context, WorkLimit::FULL);
        };
        if question.request().body().len() <= QUICK_BODY_BYTES {
            match job(rules, question, context, WorkLimit::QUICK) {
                Err(Stop::TooCostly) => {}
                result => return result,
            }
        }
        let rules = rules.clone();
        let question = question.clone();
        let context = context.clone();
        let running = lane.run(MAX_WAIT, move || {
            job(&rules, &question, &context, WorkLimit::FULL)
        });
        match Box::pin(running).await {
            Ok(result) => result,
            Err(LaneError::Busy) => Err(Stop::TooCostly),
            // The hook has logged it. The engine counts it as it does one on its own thread.
            Err(LaneError::Panicked) => std::panic::resume_unwind(Box::new(())),
        }
    }
}

//! Starting and stopping a run, and how far it has got.

use jiff::Timestamp;
use serde::Serialize;

use super::tasks::{MAX_CHECKS, MAX_QUESTIONS, Tasks};
use crate::diagnostics::{Language, Message, messages};
use crate::rules::RuleSet;
use crate::settings::Settings;
use crate::store::{self, Agreement, LabellingRun, LabellingState, Transaction};

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Labelling {
    is_available: bool,
    pub run: Option<RunProgress>,
    /// On people's marks, which the LLM was asked about without being shown them.
    pub agreement: Agreement,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct RunProgress {
    pub state: LabellingState,
    started_by: String,
    #[cfg_attr(test, ts(type = "string"))]
    started_at: Timestamp,
    model: String,
    pub total: usize,
    /// With those that have failed.
    pub done: usize,
    pub failed: usize,
    pub fault: Option<String>,
    /// At the highest rate that is allowed.
    seconds_left: usize,
}

impl Labelling {
    pub fn read(
        transaction: &Transaction<'_>,
        settings: &Settings,
        language: Language,
    ) -> store::Result<Self> {
        let (waiting, failed) = transaction.unlabelled_counts()?;
        let describe = |run: LabellingRun| RunProgress {
            state: run.state,
            started_by: run.started_by,
            started_at: run.started_at,
            model: run.model,
            total: run.total,
            done: run.total.saturating_sub(waiting),
            failed,
            fault: run.fault.map(|fault| fault.text(language).to_owned()),
            seconds_left: waiting * 60 / usize::from(settings.llm.labels_per_minute.max(1)),
        };
        Ok(Self {
            is_available: settings.llm.url.is_some(),
            run: transaction.labelling_run()?.map(describe),
            agreement: transaction.llm_agreement()?,
        })
    }
}

/// Returns the model's name, if a run could ask it.
pub fn require_llm<'s>(settings: &'s Settings, rules: &RuleSet) -> Result<&'s str, Message> {
    let model = settings.llm.url.as_ref().and(settings.llm.model.as_deref());
    let model = model.ok_or_else(messages::no_llm_to_label_with)?;
    if !rules.has_prompt() {
        return Err(messages::no_prompt_to_label_with());
    }
    Ok(model)
}

/// Returns how many questions it has, beside the checks.
pub fn start(
    tasks: Tasks<'_>,
    model: &str,
    by: &str,
    transaction: &Transaction<'_>,
) -> store::Result<Result<usize, Message>> {
    let earlier = transaction.labelling_run()?;
    if let Some(run) = earlier
        .as_ref()
        .filter(|run| run.state == LabellingState::Running)
    {
        return Ok(Err(messages::labelling_runs_already(&run.started_by)));
    }
    let count = tasks.questions.len();
    if count == 0 {
        return Ok(Err(messages::nothing_to_label()));
    }
    if earlier.is_some_and(|run| run.model != model) {
        transaction.discard_llm_labels()?;
    }
    // The checks come first, so that a bad teacher shows within minutes.
    let mut all = tasks.checks();
    all.extend(tasks.questions);
    transaction.set_llm_tasks(&all, MAX_QUESTIONS + MAX_CHECKS)?;
    transaction.save_labelling_run(&LabellingRun {
        state: LabellingState::Running,
        started_by: by.to_owned(),
        started_at: Timestamp::now(),
        model: model.to_owned(),
        total: all.len(),
        worker: None,
        heartbeat: 0,
        fault: None,
    })?;
    Ok(Ok(count))
}

/// Stops or resumes the run. Returns false if there is none that hasn't finished.
pub fn set_state(state: LabellingState, transaction: &Transaction<'_>) -> store::Result<bool> {
    let run = transaction.labelling_run()?;
    let Some(run) = run.filter(|run| run.state != LabellingState::Finished) else {
        return Ok(false);
    };
    if run.state != state {
        transaction.save_labelling_run(&LabellingRun {
            state,
            worker: None,
            fault: None,
            ..run
        })?;
    }
    Ok(true)
}

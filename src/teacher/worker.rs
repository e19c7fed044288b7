//! Asks the LLM for one label after another, in whichever process has the run's lease.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::task::JoinHandle;
use tracing::{info, warn};

use super::prompt::prompt_for;
use crate::diagnostics::{Message, messages};
use crate::engine::{Llm, LlmFailure};
use crate::question::{Label, NoAnswer};
use crate::rules::RuleSet;
use crate::settings::Configuration;
use crate::store::{self, Database, LabellingRun, LabellingState, SavedQuestion, Transaction};

/// How often the run is looked at, and the lease renewed.
const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(1);
/// A lease that isn't renewed for so long is taken over.
const LEASE_TIME: Duration = Duration::from_secs(10);
const STEP_TIME: Duration = Duration::from_millis(500);
/// How soon a call gives way to a user's.
const YIELD_CHECK_INTERVAL: Duration = Duration::from_millis(10);
const FIRST_BACKOFF: Duration = Duration::from_millis(250);
const MAX_BACKOFF: Duration = Duration::from_secs(60);
const FAILURES_TO_ALERT: u32 = 5;
const YIELDS_TO_REPORT: u32 = 3;

pub struct Worker {
    id: String,
    /// When the run was last looked at.
    last_look: Option<Instant>,
    /// The heartbeat of another process's lease, and since when it has been that.
    watched: Option<(i64, Instant)>,
    /// Present while this process has the lease.
    session: Option<Session>,
    pub labelled: u64,
    pub failed: u64,
}

/// What a step works with. The settings and the rules can change from one to the next.
pub struct WorkerContext<'a> {
    pub database: &'a Database,
    pub configuration: &'a Arc<Configuration>,
    pub rules: &'a RuleSet,
    /// What users' questions go to in this process.
    pub live_llm: Option<&'a Arc<Llm>>,
}

/// Gives `None` if it yielded to a user's call.
type LlmCall = JoinHandle<Option<Result<Label, LlmFailure>>>;

struct Session {
    tokio: tokio::runtime::Runtime,
    /// Its own, so that it shares no connection, limit, cache or breaker with users' calls.
    llm: Arc<Llm>,
    configuration: Arc<Configuration>,
    /// With its question's position.
    call: Option<(i64, LlmCall)>,
    next_call: Instant,
    failures_in_a_row: u32,
    yields_in_a_row: u32,
    fault: Option<Message>,
}

impl Default for Worker {
    fn default() -> Self {
        Self {
            id: format!("{:016x}", fastrand::u64(..)),
            last_look: None,
            watched: None,
            session: None,
            labelled: 0,
            failed: 0,
        }
    }
}

impl Worker {
    /// Works for a moment, if there is a run and no other process has it.
    pub fn step(&mut self, context: &WorkerContext<'_>) -> anyhow::Result<()> {
        if self
            .last_look
            .is_none_or(|last| last.elapsed() > HEARTBEAT_INTERVAL)
        {
            self.last_look = Some(Instant::now());
            let has_lease = self.renew_lease(context);
            let is_current =
                |session: &mut Session| Arc::ptr_eq(&session.configuration, context.configuration);
            self.session
                .take_if(|session| !matches!(has_lease, Ok(true)) || !is_current(session));
            if has_lease? && self.session.is_none() {
                self.session = Session::new(context.configuration)?;
            }
        }
        let end = Instant::now() + STEP_TIME;
        while Instant::now() < end && self.advance(context, end)? {}
        Ok(())
    }

    /// Why calls keep failing, if they do.
    pub fn lasting_fault(&self) -> Option<Message> {
        let session = self.session.as_ref()?;
        session
            .fault
            .clone()
            .filter(|_| session.failures_in_a_row >= FAILURES_TO_ALERT)
    }

    /// So that the next process needn't wait for the lease to lapse.
    pub fn release(&mut self, database: &Database) -> store::Result<()> {
        if self.session.take().is_none() {
            return Ok(());
        }
        database.write(|transaction| self.update_own_run(transaction, |run| run.worker = None))
    }

    fn renew_lease(&mut self, context: &WorkerContext<'_>) -> store::Result<bool> {
        let settings = &context.configuration.settings;
        // A write as small as these can succeed on a full disk, and mustn't clear that alert.
        if settings.llm.url.is_none() || context.database.fault().is_some() {
            return Ok(false);
        }
        let run = context
            .database
            .read(|transaction| transaction.labelling_run())?;
        if !run.is_some_and(|run| self.may_take(&run)) {
            return Ok(false);
        }
        context.database.write_in_background(|transaction| {
            let Some(mut run) = transaction
                .labelling_run()?
                .filter(|run| self.may_take(run))
            else {
                return Ok(false);
            };
            // The agreement that was measured for one model says nothing about another.
            if settings.llm.model.as_ref() != Some(&run.model) {
                let fault = messages::labelling_model_changed(&run.model);
                warn!("{fault}");
                run.state = LabellingState::Stopped;
                run.worker = None;
                run.fault = Some(fault);
                transaction.save_labelling_run(&run)?;
                return Ok(false);
            }
            if run.worker.as_ref() != Some(&self.id) {
                info!(
                    by = run.started_by,
                    questions = run.total,
                    "the LLM's labelling runs in this process"
                );
            }
            run.worker = Some(self.id.clone());
            run.heartbeat += 1;
            transaction.save_labelling_run(&run)?;
            Ok(true)
        })
    }

    fn may_take(&mut self, run: &LabellingRun) -> bool {
        if run.state != LabellingState::Running {
            return false;
        }
        if run.worker.as_ref().is_none_or(|worker| *worker == self.id) {
            return true;
        }
        self.watched
            .take_if(|(heartbeat, _)| *heartbeat != run.heartbeat);
        let (_, since) = self.watched.get_or_insert((run.heartbeat, Instant::now()));
        since.elapsed() > LEASE_TIME
    }

    /// Begins a call or ends one. Returns false if there is nothing to do before `end`.
    fn advance(&mut self, context: &WorkerContext<'_>, end: Instant) -> store::Result<bool> {
        let Some(session) = &mut self.session else {
            return Ok(false);
        };
        if let Some((position, call)) = &mut session.call {
            let waiting = async { tokio::time::timeout_at(end.into(), call).await };
            let Ok(answer) = session.tokio.block_on(waiting) else {
                return Ok(false);
            };
            let position = *position;
            session.call = None;
            match answer {
                Ok(None) => {
                    session.yields_in_a_row += 1;
                    if session.yields_in_a_row == YIELDS_TO_REPORT {
                        self.report_yielding(context.database)?;
                    }
                }
                Ok(Some(answer)) => self.record(position, answer, context.database)?,
                Err(_) => {
                    self.record(position, Err(NoAnswer::Malformed.into()), context.database)?
                }
            }
            return Ok(true);
        }
        if session.next_call > end || context.live_llm.is_some_and(|live| live.is_busy()) {
            return Ok(false);
        }
        std::thread::sleep(session.next_call.saturating_duration_since(Instant::now()));
        match context
            .database
            .read(|transaction| transaction.next_llm_task())?
        {
            Some((position, saved)) => session.begin_call(position, &saved, context),
            None => self.finish(context.database)?,
        }
        Ok(true)
    }

    fn report_yielding(&self, database: &Database) -> store::Result<()> {
        let fault = messages::labelling_waits_for_users();
        info!("{fault}");
        database.write_in_background(|transaction| {
            self.update_own_run(transaction, |run| run.fault = Some(fault))
        })
    }

    fn record(
        &mut self,
        position: i64,
        answer: Result<Label, LlmFailure>,
        database: &Database,
    ) -> store::Result<()> {
        let outage = answer
            .as_ref()
            .err()
            .filter(|failure| !failure.is_of_one_question);
        let fault = answer
            .as_ref()
            .err()
            .map(|failure| messages::labelling_fails(failure.message()));
        if let Some(session) = &mut self.session {
            session.note_outcome(fault.clone(), outage.is_some());
        }
        database.write_in_background(|transaction| {
            match &answer {
                Ok(label) => transaction.save_llm_label(position, *label)?,
                Err(_) => transaction.count_llm_failure(position, outage.is_some())?,
            }
            self.update_own_run(transaction, |run| run.fault = fault)
        })?;
        self.labelled += u64::from(answer.is_ok());
        self.failed += u64::from(answer.is_err());
        Ok(())
    }

    fn finish(&mut self, database: &Database) -> store::Result<()> {
        self.session = None;
        let (_, failed) = database.write(|transaction| {
            self.update_own_run(transaction, |run| {
                run.state = LabellingState::Finished;
                run.worker = None;
            })?;
            transaction.unlabelled_counts()
        })?;
        info!(failed, "the LLM's labelling has finished");
        Ok(())
    }

    /// Does nothing if the run has been stopped or taken over.
    fn update_own_run(
        &self,
        transaction: &Transaction<'_>,
        update: impl FnOnce(&mut LabellingRun),
    ) -> store::Result<()> {
        let run = transaction.labelling_run()?;
        let Some(mut run) = run.filter(|run| run.worker.as_ref() == Some(&self.id)) else {
            return Ok(());
        };
        update(&mut run);
        transaction.save_labelling_run(&run)
    }
}

impl Session {
    fn new(configuration: &Arc<Configuration>) -> anyhow::Result<Option<Self>> {
        let Some(llm) = Llm::new(configuration)? else {
            return Ok(None);
        };
        let tokio = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .thread_name("labelling-call")
            .enable_all()
            .build()?;
        Ok(Some(Self {
            tokio,
            llm: Arc::new(llm),
            configuration: configuration.clone(),
            call: None,
            next_call: Instant::now(),
            failures_in_a_row: 0,
            yields_in_a_row: 0,
            fault: None,
        }))
    }

    fn begin_call(&mut self, position: i64, saved: &SavedQuestion, context: &WorkerContext<'_>) {
        let settings = &self.configuration.settings;
        self.next_call =
            Instant::now() + Duration::from_secs(60) / u32::from(settings.llm.labels_per_minute);
        let prompt = prompt_for(saved, context.rules, settings);
        let question = saved.question.text().to_owned();
        let (llm, live_llm) = (self.llm.clone(), context.live_llm.cloned());
        let call = self.tokio.spawn(async move {
            let Some(prompt) = prompt else {
                return Some(Err(NoAnswer::PromptTooLarge.into()));
            };
            // Closing the connection frees the server, which may have only one slot.
            tokio::select! {
                biased;
                () = until_busy(live_llm.as_deref()) => None,
                answer = llm.label(prompt, &question) => Some(answer),
            }
        });
        self.call = Some((position, call));
    }

    fn note_outcome(&mut self, fault: Option<Message>, is_outage: bool) {
        self.yields_in_a_row = 0;
        self.failures_in_a_row = if fault.is_some() {
            self.failures_in_a_row + 1
        } else {
            0
        };
        if self.failures_in_a_row <= FAILURES_TO_ALERT {
            if let Some(fault) = &fault {
                warn!("{fault}");
            }
            self.fault = fault;
        }
        if is_outage {
            let backoff = FIRST_BACKOFF * 2_u32.pow(self.failures_in_a_row.min(16) - 1);
            self.next_call = self
                .next_call
                .max(Instant::now() + backoff.min(MAX_BACKOFF));
        }
    }
}

async fn until_busy(live_llm: Option<&Llm>) {
    while !live_llm.is_some_and(Llm::is_busy) {
        tokio::time::sleep(YIELD_CHECK_INTERVAL).await;
    }
}

//! A question and its conversation become a [`Decision`], which is then remembered, counted and logged.
//!
//! The [`Engine`] lasts as long as the process. All that settings and rules can change is in its
//! [`Runtime`], which is replaced whole.

mod conversations;
mod decision_log;
mod echoes;
mod encoder;
mod evaluator;
mod llm;
mod recorder;
mod replay;
mod rollout;
mod runtime;
mod servers;
mod traffic_stats;

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use arc_swap::{ArcSwap, Guard};
use bytes::Bytes;
use futures_util::FutureExt;
use jiff::Timestamp;
use parking_lot::Mutex;
use tracing::info;

pub use self::conversations::delete_conversations_in_redis;
pub use self::decision_log::{LOG_FILE_SPAN, LogReader, Skipped, log_file_start, log_files};
use self::echoes::Echoes;
pub use self::encoder::EncoderService;
pub use self::evaluator::{Evaluator, Thread};
pub use self::llm::{Failure as LlmFailure, Llm};
use self::recorder::Recorder;
pub use self::replay::Replayer;
pub use self::runtime::Runtime;
pub use self::servers::{ServerState, Tried};
pub use self::traffic_stats::{ChatPath, TrafficStats};
use crate::bounds::{Budget, Lane};
use crate::monitoring::{DecisionLabels, Metrics, PassedOver, RuleLabel};
use crate::protocol::{ChatRequest, QueryType, Unreadable};
use crate::question::{
    Context, Conversation, DecisionId, EncoderAnswer, EncoderFault, Entry, LlmAnswer, Question,
};
use crate::rules::{Outcome, Reason};
use crate::store::{Record, Store};

/// A body up to this size is read and decided on the thread that received it, if the rules allow.
const QUICK_BODY_BYTES: usize = 16 << 10;

/// A slow disk mustn't hold up a stop for longer.
const FLUSH_TIMEOUT: Duration = Duration::from_secs(5);

pub struct Engine {
    live: ArcSwap<Runtime>,
    /// Runtimes that requests may still use. Freeing large rules takes too long for a traffic thread.
    retired: Mutex<Vec<Arc<Runtime>>>,
    pub metrics: Arc<Metrics>,
    pub recorder: Recorder,
    pub traffic_stats: TrafficStats,
    echoes: Mutex<Echoes>,
    /// The memory that the bodies being inspected take.
    pub held_bodies: Budget,
    /// Where large bodies and slow rules run.
    heavy_work: Lane,
    next_id: AtomicU64,
    /// How many questions have gone on unchanged because the rules took too long.
    pub too_costly: AtomicU64,
    /// How many questions the encoder had no time for.
    pub encoder_overloads: AtomicU64,
}

/// How a request reached us.
pub struct Arrival<'a> {
    pub entry: Entry,
    /// Missing where it is a secret.
    pub path: Option<&'a str>,
    pub headers: BTreeMap<String, String>,
    /// Missing at the endpoint, where it is FineChatBI's address and no user's.
    pub client: Option<IpAddr>,
}

#[derive(Clone, Copy, Debug)]
pub struct Decision {
    pub id: DecisionId,
    /// The type to go on with. In observe mode it is the incoming one.
    pub kind: QueryType,
}

impl Engine {
    pub fn start(
        runtime: Runtime,
        store: Arc<Store>,
        metrics: Arc<Metrics>,
    ) -> std::io::Result<Self> {
        runtime.start()?;
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Ok(Self {
            recorder: Recorder::start(store, runtime.configuration.clone(), metrics.clone())?,
            live: ArcSwap::from_pointee(runtime),
            retired: Mutex::default(),
            metrics,
            traffic_stats: TrafficStats::default(),
            echoes: Mutex::default(),
            held_bodies: Budget::default(),
            heavy_work: Lane::new((cores / 2).clamp(2, 8)),
            next_id: AtomicU64::new(fastrand::u64(..)),
            too_costly: AtomicU64::new(0),
            encoder_overloads: AtomicU64::new(0),
        })
    }

    /// Cheaper than [`runtime`](Self::runtime), for what isn't held across an `await`.
    pub fn live(&self) -> Guard<Arc<Runtime>> {
        self.live.load()
    }

    /// Hold the result only briefly, since it keeps the rules in memory after an edit.
    pub fn runtime(&self) -> Arc<Runtime> {
        self.live.load_full()
    }

    /// `next` runs again if another thread has replaced the runtime meanwhile.
    pub fn replace_runtime(&self, next: impl Fn(&Runtime) -> Runtime) {
        let old = self.live.rcu(|old| next(old));
        self.recorder.configure(self.live().configuration.clone());
        self.retired.lock().push(old);
    }

    pub fn free_retired_runtimes(&self) {
        self.retired
            .lock()
            .retain(|runtime| Arc::strong_count(runtime) > 1);
    }

    pub async fn read_question(&self, body: &Bytes) -> Result<Arc<Question>, Unreadable> {
        let masker = self.live().settings().masking.clone();
        let read = move |body: &Bytes| {
            ChatRequest::parse(body).map(|request| Arc::new(Question::masked(request, &masker)))
        };
        if body.len() <= QUICK_BODY_BYTES {
            return read(body);
        }
        // This waits however long it takes, since without it there is not even a type to go on with.
        let shared = body.clone();
        let reading = self.heavy_work.run(Duration::MAX, move || read(&shared));
        Box::pin(reading)
            .await
            .unwrap_or(Err(Unreadable::NoQuestion))
    }

    /// Returns nothing if the question must go on as it came, having counted why.
    pub async fn decide(
        &self,
        runtime: &Runtime,
        question: &Arc<Question>,
        arrival: Arrival<'_>,
    ) -> Option<Decision> {
        let deciding = AssertUnwindSafe(self.try_decide(runtime, question, arrival));
        let reason = match deciding.catch_unwind().await {
            Ok(Some(decision)) => return Some(decision),
            Ok(None) => {
                self.too_costly.fetch_add(1, Relaxed);
                PassedOver::TooCostly
            }
            Err(_) => PassedOver::Panic,
        };
        self.metrics.passed_over(reason);
        None
    }

    async fn try_decide(
        &self,
        runtime: &Runtime,
        question: &Arc<Question>,
        arrival: Arrival<'_>,
    ) -> Option<Decision> {
        let started = Instant::now();
        let time = Timestamp::now();
        let id = DecisionId(self.next_id.fetch_add(1, Relaxed));
        let request = question.request();

        let conversation = runtime.conversations.recall(question, time).await;
        let mut context = Context {
            entry: arrival.entry,
            headers: arrival.headers,
            ..Context::default()
        };
        if let Some(conversation) = &conversation {
            conversation.inform(question, &mut context);
        }

        let rules = &runtime.rules;
        let thread = Thread::Traffic(&self.heavy_work);
        let outcome = runtime
            .evaluator
            .decide(rules, question, &mut context, thread)
            .await;
        if outcome.reason == Reason::TooCostly {
            return None;
        }
        let as_before = conversation
            .as_ref()
            .and_then(Conversation::echo_was_observed);
        if context.is_asked_again() && as_before.is_none() {
            self.metrics.asked_again.inc();
            info!(decision = %id, "a question is asked again, so its first mode was a likely miss");
        }
        // Another replica may have had the question inline, and then only the conversation knows.
        let is_echo = runtime.upstreams.is_some()
            && (self.echoes.lock().is_echo(arrival.entry, request, time)
                || (arrival.entry == Entry::Preprocess && as_before.is_some()));
        let observed = rollout::is_observed(runtime, request, &context, arrival.client, as_before);
        // After 谢谢, a follow-up still follows the question before it.
        let update = conversation.and_then(|conversation| match outcome.turn() {
            Some(kind) => Some(conversation.with_turn(id, question, kind, observed)),
            None => conversation.with_remark(),
        });
        let conversation = match update {
            Some(update) => runtime.conversations.remember(question, update).await,
            None => None,
        };

        let record = Record {
            id,
            time,
            path: arrival.path.map(Into::into),
            revision: rules.revision.clone(),
            incoming: request.incoming_type(),
            kind: outcome.kind,
            location: outcome.site.map(|site| rules.locate(site)),
            observed,
            confidence: outcome.confidence,
            is_echo,
            is_truncated: false,
            context: with_only_what_was_read(context, &outcome),
            body: request.body().clone(),
            masker: request.masker().cloned(),
        };
        let kind = if observed {
            record.incoming
        } else {
            record.kind
        };
        self.count(&record, started.elapsed());
        let record = Arc::new(record);
        if let Some(log) = &runtime.decision_log {
            log.write(&record);
        }
        self.recorder.push(record, question, conversation);
        Some(Decision { id, kind })
    }

    fn count(&self, record: &Record, took: Duration) {
        match record.context.llm {
            None | Some(LlmAnswer::OFF) => {}
            Some(LlmAnswer::Type(_)) => self.metrics.llm_answered("ok".to_owned()),
            Some(LlmAnswer::None(why)) => self.metrics.llm_answered(why.to_string()),
        }
        match record.context.encoder {
            EncoderAnswer::Off | EncoderAnswer::Pending => {}
            EncoderAnswer::Scores(_) => self.metrics.encoder_answered("ok"),
            EncoderAnswer::Missing(fault) => {
                self.metrics.encoder_answered(fault.label());
                if matches!(fault, EncoderFault::Busy | EncoderFault::Timeout) {
                    self.encoder_overloads.fetch_add(1, Relaxed);
                }
            }
        }
        let file = record.location.as_ref().map(|place| place.file.clone());
        let labels = DecisionLabels {
            entry: record.context.entry.name(),
            incoming: record.incoming.name(),
            r#final: record.kind.name(),
            rule: RuleLabel(file),
        };
        self.metrics.decided(&labels, took);
        if record.observed {
            self.metrics.observed.inc();
        }
    }

    /// Waits, but not for long, until the store and the logs have all that was decided and served.
    pub fn flush(&self) {
        self.recorder.flush(FLUSH_TIMEOUT);
        if let Some(log) = &self.runtime().decision_log {
            log.flush();
        }
        if let Some(log) = &self.runtime().access_log {
            log.flush();
        }
    }
}

fn with_only_what_was_read(mut context: Context, outcome: &Outcome) -> Context {
    if !outcome.read_llm {
        context.llm = None;
    }
    context
}

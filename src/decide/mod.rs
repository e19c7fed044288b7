//! A request, its history and the rules become a decision, which is then remembered and counted.

pub mod explain;
mod history;
mod judge;
mod llm;
mod log;
mod recent;
mod record;

use std::collections::BTreeMap;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use bytes::Bytes;
use futures_util::FutureExt;

use self::history::History;
pub use self::judge::Judge;
use self::log::DecisionLog;
pub use self::log::is_log_file;
pub use self::recent::Recent;
pub use self::record::{LogLine, Record};
use crate::metrics::{DecisionLabels, Metrics, RuleLabel};
use crate::protocol::{ChatRequest, QueryType};
use crate::rules::{Context, DecisionId, Entry, LiveRules, LlmAnswer};
use crate::settings::Settings;

/// How a request reached us.
pub struct Arrival<'a> {
    pub entry: Entry,
    /// Missing where it is a secret.
    pub path: Option<&'a str>,
    pub headers: BTreeMap<String, String>,
    pub body: &'a Bytes,
}

#[derive(Clone, Copy, Debug)]
pub struct Decision {
    pub id: DecisionId,
    /// The type to go on with. In observe mode it is the incoming one.
    pub kind: QueryType,
}

pub struct Decider {
    pub rules: Arc<LiveRules>,
    pub judge: Judge,
    pub recent: Recent,
    pub metrics: Arc<Metrics>,
    pub observe: bool,
    history: History,
    log: Option<DecisionLog>,
    next_id: AtomicU64,
}

impl Decider {
    pub fn start(settings: &Settings) -> anyhow::Result<Self> {
        let metrics = Arc::new(Metrics::default());
        Ok(Self {
            judge: Judge::new(settings)?,
            rules: LiveRules::start(
                settings.rule_options(),
                settings.state.dir.as_deref(),
                metrics.clone(),
            )?,
            recent: Recent::new(settings.admin.recent_decisions),
            observe: settings.gateway.observe,
            history: History::start(&settings.history, &metrics)?,
            log: DecisionLog::start(&settings.log, &metrics)?,
            next_id: AtomicU64::new(fastrand::u64(..)),
            metrics,
        })
    }

    /// Returns nothing if deciding panicked, in which case the question must go on as it came.
    pub async fn decide(
        &self,
        request: &ChatRequest<'_>,
        arrival: Arrival<'_>,
    ) -> Option<Decision> {
        let decision = AssertUnwindSafe(self.decide_unguarded(request, arrival))
            .catch_unwind()
            .await;
        decision
            .inspect_err(|_| self.metrics.passed_over("panic"))
            .ok()
    }

    async fn decide_unguarded(&self, request: &ChatRequest<'_>, arrival: Arrival<'_>) -> Decision {
        #[cfg(test)]
        assert_ne!(request.query, PANICKING_QUESTION);

        let started = Instant::now();
        let time = jiff::Timestamp::now();
        let id = DecisionId(self.next_id.fetch_add(1, Ordering::Relaxed));
        let rules = self.rules.rules();

        let conversation = self.history.recall(request, time).await;
        let history = conversation
            .as_ref()
            .filter(|_| request.isolated != Some(true))
            .map(|known| known.turns());
        let mut context = Context {
            entry: arrival.entry,
            history: history.unwrap_or_default(),
            headers: arrival.headers,
            ..Context::default()
        };
        let outcome = self.judge.decide(&rules, request, &mut context).await;
        if let Some(conversation) = conversation {
            self.history
                .remember(conversation, id, &request.query, outcome.kind)
                .await;
        }

        let incoming = request.incoming_type();
        let location = outcome.site.map(|site| rules.locate(site));
        context.llm = context.llm.filter(|_| outcome.read_llm);
        match context.llm {
            None | Some(LlmAnswer::OFF) => {}
            Some(LlmAnswer::Type(_)) => self.metrics.llm_answered("ok".to_owned()),
            Some(LlmAnswer::None(why)) => self.metrics.llm_answered(why.to_string()),
        }
        let labels = DecisionLabels {
            entry: arrival.entry.name(),
            incoming: incoming.name(),
            r#final: outcome.kind.name(),
            rule: RuleLabel(location.as_ref().map(|location| location.file.clone())),
        };
        self.metrics.decided(&labels, started.elapsed());

        if self.log.is_some() || self.recent.is_on() {
            let record = Arc::new(Record {
                id,
                time,
                path: arrival.path.map(Into::into),
                revision: rules.revision.clone(),
                incoming,
                kind: outcome.kind,
                location,
                observed: self.observe,
                context,
                body: arrival.body.clone(),
            });
            self.log.iter().for_each(|log| log.write(&record));
            self.recent.push(record, request);
        }
        Decision {
            id,
            kind: if self.observe { incoming } else { outcome.kind },
        }
    }

    /// Waits, but not for long, until the decision log has all that was decided.
    pub fn flush(&self) {
        self.log.iter().for_each(DecisionLog::flush);
    }
}

/// No known input panics, so the tests of what follows a panic need one made for them.
#[cfg(test)]
pub const PANICKING_QUESTION: &str = "为什么 this panics";

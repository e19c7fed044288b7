//! Prometheus metrics. No label takes its value from a request, so their cardinality is bounded.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use prometheus_client::encoding::EncodeLabelSet;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

type By<M> = Family<[(&'static str, &'static str); 1], M>;
type ByText<M> = Family<Vec<(&'static str, String)>, M>;

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
pub struct DecisionLabels {
    pub entry: &'static str,
    pub incoming: &'static str,
    pub r#final: &'static str,
    pub rule: RuleLabel,
}

/// The file that decided, if one did.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RuleLabel(pub Option<Arc<str>>);

impl prometheus_client::encoding::EncodeLabelValue for RuleLabel {
    fn encode(
        &self,
        encoder: &mut prometheus_client::encoding::LabelValueEncoder<'_>,
    ) -> fmt::Result {
        self.0
            .as_deref()
            .unwrap_or("none")
            .replace(['"', '\\', '\n'], "_")
            .encode(encoder)
    }
}

/// Why a request was passed through without a decision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PassedOver {
    Method,
    Path,
    NotJson,
    TooDeep,
    Compressed,
    Signed,
    TooLarge,
    TooSlow,
    Memory,
    NoQuestion,
    NoType,
    SeveralTypes,
    UnknownType,
    TooCostly,
    Panic,
}

impl PassedOver {
    fn label(self) -> &'static str {
        match self {
            Self::Method => "method",
            Self::Path => "path",
            Self::NotJson => "not_json",
            Self::TooDeep => "too_deep",
            Self::Compressed => "compressed",
            Self::Signed => "signed",
            Self::TooLarge => "too_large",
            Self::TooSlow => "too_slow",
            Self::Memory => "memory",
            Self::NoQuestion => "no_question",
            Self::NoType => "no_type",
            Self::SeveralTypes => "several_types",
            Self::UnknownType => "unknown_type",
            Self::TooCostly => "too_costly",
            Self::Panic => "panic",
        }
    }
}

pub struct Metrics {
    registry: Registry,
    decisions: Family<DecisionLabels, Counter>,
    decision_seconds: Histogram,
    passed_over: By<Counter>,
    reloads: By<Counter>,
    revision: ByText<Gauge>,
    refused: Gauge,
    pub held: Gauge,
    stored: By<Counter>,
    edit_share: Gauge<f64, AtomicU64>,
    edit_questions: Family<[(&'static str, &'static str); 2], Gauge>,
    edit_tried: Gauge,
    pub observed: Counter,
    settings_reloads: By<Counter>,
    alerts: By<Gauge>,
    certificate_expiry: ByText<Gauge>,
    upstream_healthy: ByText<Gauge>,
    upstream_errors: By<Counter>,
    endpoint_failures: ByText<Counter>,
    llm: ByText<Counter>,
    encoder: By<Counter>,
    pub asked_again: Counter,
    redis: By<Counter>,
    store_calls: By<Counter>,
    log_lines: By<Counter>,
    pub in_flight: Gauge,
    pub headers_refused: Counter,
    pub connections_refused: Counter,
    pub sign_ins_refused: Counter,
    access_lines: By<Counter>,
    llm_labels: By<Counter>,
    quality: By<Gauge<f64, AtomicU64>>,
}

impl Default for Metrics {
    fn default() -> Self {
        let mut registry = Registry::with_prefix("intentgate");
        macro_rules! metric {
            ($name:literal, $help:literal) => {
                register(&mut registry, $name, $help, Default::default())
            };
        }
        register(
            &mut registry,
            "log_lines_dropped",
            "Lines that standard error had no room for",
            super::log::DROPPED_LINES.clone(),
        );
        let times = Histogram::new(exponential_buckets(0.000_004, 4.0, 11));
        Self {
            decisions: metric!("decisions", "Questions decided"),
            decision_seconds: register(
                &mut registry,
                "decision_seconds",
                "Time to decide, history and the LLM included",
                times,
            ),
            passed_over: metric!("passed_over", "Requests that went on undecided"),
            reloads: metric!("reloads", "Edits to the rules"),
            revision: metric!("rules_revision", "1 for the revision that is serving"),
            refused: metric!(
                "rules_refused",
                "1 while the files on disk are not the ones that serve"
            ),
            held: metric!("rules_held", "1 while any change waits for approval"),
            edit_share: metric!(
                "edit_changed_ratio",
                "The share of recent questions that the last edit changes"
            ),
            edit_questions: metric!(
                "edit_changed_questions",
                "The recent questions that the last edit changes"
            ),
            edit_tried: metric!(
                "edit_tried_questions",
                "The recent questions that the last edit was tried on"
            ),
            observed: metric!(
                "observed",
                "Questions that were decided, and went on as they came"
            ),
            settings_reloads: metric!("settings_reloads", "Edits to the settings and their files"),
            alerts: metric!("alert", "1 while a fault needs an operator"),
            certificate_expiry: metric!(
                "certificate_expiry_timestamp_seconds",
                "When the listener's certificate expires"
            ),
            upstream_healthy: metric!(
                "upstream_healthy",
                "1 for an address that passes its health check"
            ),
            upstream_errors: metric!("upstream_errors", "Failed attempts to reach an upstream"),
            endpoint_failures: metric!(
                "endpoint_failures",
                "Failure replies of the preprocessing endpoint"
            ),
            llm: metric!(
                "llm_answers",
                "Times that rules read llm.type with an LLM configured"
            ),
            encoder: metric!(
                "encoder_answers",
                "Times that rules read guess.* with model.dir set"
            ),
            asked_again: metric!(
                "asked_again",
                "Rerouted questions that were asked again, which are likely misses"
            ),
            redis: metric!("redis_calls", "Reads and writes of history in Redis"),
            store_calls: metric!("store_calls", "Reads and writes of history in PostgreSQL"),
            stored: metric!("stored_decisions", "Decisions on their way to the store"),
            log_lines: metric!("decision_log_lines", "Lines of the decision log"),
            headers_refused: metric!(
                "headers_refused",
                "Requests whose large header there was no room for"
            ),
            sign_ins_refused: metric!(
                "sign_ins_refused",
                "Sign-ins to the workbench that were wrong or too many"
            ),
            connections_refused: metric!(
                "connections_refused",
                "Connections that were closed for want of file descriptors"
            ),
            access_lines: metric!("access_log_lines", "Lines of the access log"),
            llm_labels: metric!("llm_labels", "Calls that asked the LLM for a label"),
            quality: metric!(
                "quality_ratio",
                "The audited accuracy, and the recent shares that are unsure and overruled"
            ),
            in_flight: metric!(
                "requests_in_flight",
                "Requests being served, less open WebSockets"
            ),
            registry,
        }
    }
}

fn register<M: prometheus_client::registry::Metric + Clone>(
    registry: &mut Registry,
    name: &str,
    help: &str,
    metric: M,
) -> M {
    registry.register(name, help, metric.clone());
    metric
}

fn result(is_accepted: bool) -> [(&'static str, &'static str); 1] {
    [("result", if is_accepted { "accepted" } else { "refused" })]
}

impl Metrics {
    /// In the OpenMetrics text format.
    pub fn encode(&self) -> Result<String, fmt::Error> {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry)?;
        Ok(text)
    }

    pub fn decided(&self, labels: &DecisionLabels, took: Duration) {
        self.decisions.get_or_create(labels).inc();
        self.decision_seconds.observe(took.as_secs_f64());
    }

    pub fn passed_over(&self, reason: PassedOver) {
        let labels = [("reason", reason.label())];
        self.passed_over.get_or_create(&labels).inc();
    }

    pub fn serving(&self, revision: &str, refused: bool) {
        self.revision.clear();
        self.revision
            .get_or_create(&vec![("revision", revision.to_owned())])
            .set(1);
        self.refused.set(refused.into());
    }

    pub fn rules_reloaded(&self, is_accepted: bool) {
        self.reloads.get_or_create(&result(is_accepted)).inc();
    }

    /// Records the last dry run. Each item of `changes` is an old type, a new type and a number of questions.
    pub fn edit_tried(
        &self,
        questions: usize,
        share: f64,
        changes: impl Iterator<Item = (&'static str, &'static str, usize)>,
    ) {
        self.edit_tried.set(questions as i64);
        self.edit_share.set(share);
        self.edit_questions.clear();
        for (from, to, count) in changes {
            self.edit_questions
                .get_or_create(&[("from", from), ("to", to)])
                .set(count as i64);
        }
    }

    pub fn settings_reloaded(&self, is_accepted: bool) {
        self.settings_reloads
            .get_or_create(&result(is_accepted))
            .inc();
    }

    pub(super) fn alert(&self, kind: &'static str, is_raised: bool) {
        self.alerts
            .get_or_create(&[("kind", kind)])
            .set(is_raised.into());
    }

    pub fn certificate_expires(&self, listener: &str, time: jiff::Timestamp) {
        let labels = vec![("listener", listener.to_owned())];
        self.certificate_expiry
            .get_or_create(&labels)
            .set(time.as_second());
    }

    /// Replaces all the upstreams' series. Each item is an upstream, an address and its health.
    pub fn upstreams<'u>(&self, all: impl Iterator<Item = (&'u str, &'u str, bool)>) {
        self.upstream_healthy.clear();
        for (upstream, address, healthy) in all {
            let labels = vec![
                ("upstream", upstream.to_owned()),
                ("address", address.to_owned()),
            ];
            self.upstream_healthy
                .get_or_create(&labels)
                .set(healthy.into());
        }
    }

    pub fn upstream_failed(&self, stage: &'static str) {
        self.upstream_errors
            .get_or_create(&[("stage", stage)])
            .inc();
    }

    pub fn endpoint_failed(&self, code: u16) {
        self.endpoint_failures
            .get_or_create(&vec![("code", code.to_string())])
            .inc();
    }

    pub fn llm_answered(&self, outcome: String) {
        self.llm.get_or_create(&vec![("outcome", outcome)]).inc();
    }

    pub fn llm_labelled(&self, outcome: &'static str, count: u64) {
        self.llm_labels
            .get_or_create(&[("outcome", outcome)])
            .inc_by(count);
    }

    /// Sets a quality gauge, or removes its series if there is no measurement.
    pub fn set_quality(&self, measure: &'static str, share: Option<f64>) {
        let labels = [("measure", measure)];
        match share {
            Some(share) => _ = self.quality.get_or_create(&labels).set(share),
            None => _ = self.quality.remove(&labels),
        }
    }

    pub fn encoder_answered(&self, outcome: &'static str) {
        self.encoder.get_or_create(&[("outcome", outcome)]).inc();
    }

    pub fn store_called(&self, outcome: &'static str) {
        self.store_calls
            .get_or_create(&[("outcome", outcome)])
            .inc();
    }

    /// How many calls for a conversation PostgreSQL hasn't answered in time.
    pub fn store_calls_missed(&self) -> u64 {
        let count = |outcome| Some(self.store_calls.get(&[("outcome", outcome)])?.get());
        ["down", "timeout", "error"]
            .into_iter()
            .filter_map(count)
            .sum()
    }

    pub fn redis_called(&self, outcome: &'static str) {
        self.redis.get_or_create(&[("outcome", outcome)]).inc();
    }

    pub(super) fn access_lines(&self, result: &'static str, count: usize) {
        self.access_lines
            .get_or_create(&[("result", result)])
            .inc_by(count as u64);
    }

    pub fn dropped_decisions(&self) -> u64 {
        self.stored.get_or_create(&[("result", "dropped")]).get()
    }

    pub fn stored(&self, result: &'static str, count: usize) {
        let counter = self.stored.get_or_create(&[("result", result)]);
        counter.inc_by(count as u64);
    }

    pub fn log_lines(&self, result: &'static str, count: usize) {
        self.log_lines
            .get_or_create(&[("result", result)])
            .inc_by(count as u64);
    }
}

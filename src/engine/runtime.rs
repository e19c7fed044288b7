//! All that is built from the settings and the rules. `serve` and `check` build it alike.

use std::sync::Arc;

use anyhow::Result;
use globset::GlobSet;
use http::HeaderName;

use super::conversations::Conversations;
use super::decision_log::DecisionLog;
use super::{Evaluator, ServerState, rollout};
use crate::diagnostics::messages;
use crate::monitoring::{AccessLog, Alert, AlertKind, Metrics};
use crate::rules::RuleSet;
use crate::settings::tls::Identity;
use crate::settings::{Configuration, Preprocess, Purpose, Settings};
use crate::upstreams::Upstreams;

/// It never changes: an edit makes a new one, which shares the parts that are the same.
#[derive(Clone)]
pub struct Runtime {
    pub configuration: Arc<Configuration>,
    pub rules: Arc<RuleSet>,
    pub evaluator: Arc<Evaluator>,
    pub conversations: Conversations,
    pub access_log: Option<Arc<AccessLog>>,
    pub(super) decision_log: Option<Arc<DecisionLog>>,
    pub chat_paths: GlobSet,
    /// What `preprocess.path` was before it last changed, or else its default. A caller may still use it.
    pub former_endpoint_path: String,
    /// Each rule name that a header fills, with that header.
    pub mapped_headers: Vec<(String, HeaderName)>,
    /// The listener's certificate.
    pub identity: Option<Identity>,
    pub admin_identity: Option<Identity>,
    pub upstreams: Option<Arc<Upstreams>>,
}

impl Runtime {
    /// Fails if these settings can't serve. It connects to nothing and changes nothing until
    /// [`start`](Self::start).
    pub fn build(
        configuration: Configuration,
        rules: Arc<RuleSet>,
        earlier: Option<&Self>,
        metrics: &Arc<Metrics>,
    ) -> Result<Self> {
        let settings = &configuration.settings;
        let mut identity = None;
        let mut admin_identity = None;
        let mut upstreams = None;
        if configuration.purpose == Purpose::Server {
            if let (Some(chain), Some(key)) = (&configuration.tls_cert, &configuration.tls_key) {
                identity = Some(Identity::new(chain, key)?);
            }
            if let (Some(chain), Some(key)) =
                (&configuration.admin_tls_cert, &configuration.admin_tls_key)
            {
                admin_identity = Some(Identity::new(chain, key)?);
            }
            let earlier = earlier.and_then(|earlier| earlier.upstreams.as_ref());
            upstreams = Upstreams::new(&configuration, earlier)?;
        }
        let earlier_evaluator =
            earlier.map(|earlier| (&*earlier.configuration, &*earlier.evaluator));
        let earlier_conversations = earlier.map(|earlier| &earlier.conversations);
        let earlier_log = earlier.and_then(|earlier| earlier.decision_log.as_ref());
        Ok(Self {
            rules,
            evaluator: Arc::new(Evaluator::new(&configuration, earlier_evaluator)?),
            conversations: Conversations::new(&configuration, earlier_conversations, metrics)?,
            decision_log: DecisionLog::new(&settings.log, earlier_log, metrics)?,
            access_log: AccessLog::new(
                &settings.log,
                earlier.and_then(|earlier| earlier.access_log.as_ref()),
                metrics,
            )?,
            former_endpoint_path: match earlier {
                None => Preprocess::default().path,
                Some(same) if same.settings().preprocess.path == settings.preprocess.path => {
                    same.former_endpoint_path.clone()
                }
                Some(earlier) => earlier.settings().preprocess.path.clone(),
            },
            chat_paths: settings.gateway.chat_globs()?,
            mapped_headers: settings.mapped_headers()?,
            identity,
            admin_identity,
            upstreams,
            configuration: Arc::new(configuration),
        })
    }

    /// Starts the parts that are new, and waits briefly for them to be ready.
    pub fn start(&self) -> std::io::Result<()> {
        if let Some(upstreams) = &self.upstreams {
            upstreams.start()?;
        }
        self.conversations.start()?;
        if let Some(encoder) = &self.evaluator.encoder {
            encoder.wait_briefly_until_loaded();
        }
        if let Some(log) = &self.decision_log {
            log.start();
        }
        if let Some(log) = &self.access_log {
            log.open();
        }
        Ok(())
    }

    pub fn reopen_logs(&self) {
        if let Some(log) = &self.decision_log {
            log.reopen();
        }
        if let Some(log) = &self.access_log {
            log.open();
        }
    }

    pub fn with_rules(&self, rules: &Arc<RuleSet>) -> Self {
        Self {
            rules: rules.clone(),
            ..self.clone()
        }
    }

    pub fn settings(&self) -> &Settings {
        &self.configuration.settings
    }

    /// What works for now, but needs an operator.
    pub fn alerts(&self) -> Vec<Alert> {
        let mut alerts = Vec::new();
        let mut identities = self.identity.iter().chain(&self.admin_identity);
        if let Some(warning) = identities.find_map(Identity::expiry_warning) {
            alerts.push(AlertKind::Certificate.saying(warning));
        }
        let upstream_roots = self.upstreams.as_ref().map(|upstreams| upstreams.roots());
        let llm_roots = self.evaluator.llm.as_ref().map(|llm| &llm.roots);
        for roots in [upstream_roots, llm_roots].into_iter().flatten() {
            if let Some(warning) = &roots.warning {
                alerts.push(AlertKind::TrustedRoots.saying(warning.clone()));
            }
        }
        if let Some(fault) = self
            .evaluator
            .encoder
            .as_ref()
            .and_then(|encoder| encoder.fault())
        {
            alerts.push(AlertKind::Encoder.saying(fault));
        }
        if let Some(fault) = self.decision_log.as_ref().and_then(|log| log.fault()) {
            alerts.push(AlertKind::DecisionLog.saying(fault));
        }
        if let Some(fault) = self.access_log.as_ref().and_then(|log| log.fault()) {
            alerts.push(AlertKind::AccessLog.saying(fault));
        }
        if let Some(ServerState::Failing { cause }) = self.redis_state() {
            alerts.push(AlertKind::Redis.saying(messages::redis_unusable(cause)));
        }
        if let Some(failure) = self
            .evaluator
            .llm
            .as_ref()
            .and_then(|llm| llm.condition.lasting_failure())
        {
            alerts.push(AlertKind::Llm.saying(messages::llm_failing(failure.message())));
        }
        if let Some(fault) = rollout::unknown_subjects(self) {
            alerts.push(AlertKind::Rollout.saying(fault));
        }
        alerts
    }

    /// For a runtime that is never started: finds out whether the encoder loads, and whether the
    /// decision log's directory could be written, without making it.
    pub fn probe(&self) {
        if let Some(encoder) = &self.evaluator.encoder {
            encoder.wait_until_loaded();
        }
        if let Some(log) = &self.decision_log {
            log.probe();
        }
        if let Some(log) = &self.access_log {
            log.probe();
        }
    }
}

//! Alerts: faults that persist until someone fixes them. Each appears in `/status`, a metric and the log.

use tracing::{error, info, warn};

use super::Metrics;
use crate::diagnostics::Message;

#[derive(Clone, Debug, PartialEq)]
pub struct Alert {
    pub kind: AlertKind,
    pub message: Message,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AlertKind {
    SettingsRefused,
    RestartPending,
    Certificate,
    TrustedRoots,
    StateDir,
    DecisionLog,
    Log,
    SlowRules,
    Encoder,
    EncoderOverloaded,
    Rollout,
    RevisionsDiffer,
    OpenFiles,
    Redis,
    Llm,
    AccessLog,
    HandOver,
    CallsRefused,
    Expiry,
    History,
    Labelling,
    Quality,
}

impl AlertKind {
    const ALL: [Self; 22] = [
        Self::SettingsRefused,
        Self::RestartPending,
        Self::Certificate,
        Self::TrustedRoots,
        Self::StateDir,
        Self::DecisionLog,
        Self::Log,
        Self::SlowRules,
        Self::Encoder,
        Self::EncoderOverloaded,
        Self::Rollout,
        Self::RevisionsDiffer,
        Self::OpenFiles,
        Self::Redis,
        Self::Llm,
        Self::AccessLog,
        Self::HandOver,
        Self::CallsRefused,
        Self::Expiry,
        Self::History,
        Self::Labelling,
        Self::Quality,
    ];

    pub fn label(self) -> &'static str {
        match self {
            Self::SettingsRefused => "settings_refused",
            Self::Expiry => "expiry",
            Self::History => "history",
            Self::Labelling => "labelling",
            Self::Quality => "quality",
            Self::RestartPending => "restart_pending",
            Self::Certificate => "certificate",
            Self::TrustedRoots => "trusted_roots",
            Self::StateDir => "state_dir",
            Self::DecisionLog => "decision_log",
            Self::Log => "log",
            Self::SlowRules => "slow_rules",
            Self::Encoder => "encoder",
            Self::EncoderOverloaded => "encoder_overloaded",
            Self::Rollout => "rollout",
            Self::RevisionsDiffer => "revisions_differ",
            Self::OpenFiles => "open_files",
            Self::Redis => "redis",
            Self::Llm => "llm",
            Self::AccessLog => "access_log",
            Self::HandOver => "hand_over",
            Self::CallsRefused => "calls_refused",
        }
    }

    pub fn saying(self, message: Message) -> Alert {
        Alert {
            kind: self,
            message,
        }
    }
}

/// Logs what has changed between two lists of alerts, and sets the metric.
pub fn announce(before: &[Alert], now: &[Alert], metrics: &Metrics) {
    for alert in now.iter().filter(|alert| !before.contains(alert)) {
        let label = alert.kind.label();
        if alert.kind == AlertKind::SettingsRefused {
            error!(alert = label, "{}", alert.message);
        } else {
            warn!(alert = label, "{}", alert.message);
        }
    }
    for kind in AlertKind::ALL {
        let has_kind = |alerts: &[Alert]| alerts.iter().any(|alert| alert.kind == kind);
        if has_kind(before) && !has_kind(now) {
            info!(alert = kind.label(), "this alert has cleared");
        }
        metrics.alert(kind.label(), has_kind(now));
    }
}

//! What the server tells its operator: [`Metrics`], [`Alert`]s and the [`log`].

mod alerts;
pub mod log;
mod metrics;

pub use alerts::{Alert, AlertKind, announce};
pub use metrics::{DecisionLabels, Metrics, PassedOver, RuleLabel};

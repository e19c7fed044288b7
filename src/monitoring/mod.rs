//! What the server tells its operator: [`Metrics`], [`Alert`]s, the [`log`] and the [`AccessLog`].

mod access_log;
mod alerts;
pub mod log;
mod metrics;

pub use access_log::{ACCESS_FORMAT, Access, AccessLog, is_still_at};
pub use alerts::{Alert, AlertKind, announce};
pub use metrics::{DecisionLabels, Metrics, PassedOver, RuleLabel};

//! What the shipped rules and the models decide, and what they learn.

mod accuracy;
pub mod learning;
mod picks;
mod routing;

//! Ways in for the benchmarks and the fuzzers. None of this is stable.

use std::path::PathBuf;

use crate::protocol::{ChatRequest, QueryType};
use crate::rules::{Context, Loader, Options, RuleSet};
use crate::settings::Settings;

/// Rules that have loaded.
pub struct Rules(RuleSet);

impl Rules {
    /// Loads these directories, or with none the shipped rules.
    pub fn load(dirs: Vec<PathBuf>) -> Self {
        Self(
            Loader::new(Options {
                dirs,
                ..Settings::default().rule_options()
            })
            .load()
            .expect("the rules load"),
        )
    }

    /// Parses a body and decides it.
    pub fn decide(&self, body: &[u8]) -> Option<&'static str> {
        Some(
            self.0
                .decide_offline(&ChatRequest::parse(body).ok()?, &mut Context::default())
                .kind
                .name(),
        )
    }
}

/// The length of a body's question.
pub fn parse(body: &[u8]) -> Option<usize> {
    ChatRequest::parse(body)
        .ok()
        .map(|request| request.query.len())
}

/// Parses a body and gives it the type `Knowledge`.
pub fn splice(body: &[u8]) -> Option<Vec<u8>> {
    ChatRequest::parse(body).ok()?.splice(QueryType::Knowledge)
}

pub use crate::invariants::{of_body as check_body, of_template as check_template};

//! Entry points for the benchmarks and the fuzzers. None of this is stable.

use std::path::PathBuf;

use bytes::Bytes;

use crate::bounds::Heartbeat;
pub use crate::invariants::{
    of_body as check_body, of_table as check_table, of_template as check_template,
};
use crate::protocol::{ChatRequest, QueryType};
use crate::question::Context;
use crate::rules::{Loader, Options, RuleSet, Snapshot};
use crate::settings::Settings;

/// Rules that have loaded.
pub struct Rules(RuleSet);

impl Rules {
    /// Loads these directories, or the shipped rules if `dirs` is empty.
    pub fn load(dirs: Vec<PathBuf>) -> Self {
        let options = Options {
            dirs,
            ..Settings::default().rule_options()
        };
        let snapshot = Snapshot::take(&options.dirs, &Heartbeat::default());
        let compiled = Loader::default().compile(&snapshot, &options);
        Self(compiled.expect("the rules load"))
    }

    /// Parses a body and decides it.
    pub fn decide(&self, body: &'static [u8]) -> Option<&'static str> {
        let question = request(body)?.into();
        let outcome = self.0.decide_offline(&question, &mut Context::default());
        Some(outcome.kind.name())
    }
}

/// The length of a body's question.
pub fn parse(body: &'static [u8]) -> Option<usize> {
    Some(request(body)?.query.len())
}

/// Parses a body and gives it the type `Knowledge`.
pub fn splice(body: &'static [u8]) -> Option<Vec<u8>> {
    request(body)?.splice(QueryType::Knowledge)
}

fn request(body: &'static [u8]) -> Option<ChatRequest> {
    ChatRequest::parse(&Bytes::from_static(body)).ok()
}

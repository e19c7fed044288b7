//! `intentgate replay`: decides logged requests again, offline, and reports what differs.

mod logs;
mod questions;
mod report;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use lru::LruCache;

use self::questions::Questions;
use self::report::{Caveats, Change, Report};
use super::Common;
use super::output::Progress;
use crate::decide::LogLine;
use crate::protocol::{ChatRequest, QueryType};
use crate::rules::table::ExportFormat;
use crate::rules::{DecisionId, LlmAnswer, RuleSet};

/// How many changed decisions are remembered, for the follow-ups that lean on them.
const MAX_CHANGED_TURNS: NonZeroUsize = NonZeroUsize::new(300_000).unwrap();

#[derive(clap::Args)]
pub struct Args {
    /// Decision logs, oldest first, or directories of them
    #[arg(required = true, value_name = "LOG")]
    logs: Vec<PathBuf>,
    /// Exit with 1 if any decision would change
    #[arg(long)]
    fail_on_change: bool,
    /// Write the logged questions, with the types that these rules give, to a .csv, .tsv, .xlsx or .jsonl table
    #[arg(long, value_name = "FILE")]
    export: Option<PathBuf>,
    /// Export only the questions whose type would change
    #[arg(long, requires = "export")]
    changed_only: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, common: &Common) -> Result<ExitCode> {
    let format = args.export.as_deref().map(ExportFormat::of).transpose()?;
    let (settings, rules) = common.load()?;
    let mut replay = Replay {
        rules: &rules,
        has_llm: settings.llm.url.is_some(),
        changed: LruCache::sparse(MAX_CHANGED_TURNS),
    };
    let (mut report, mut questions, mut progress) = (
        Report::default(),
        Questions::default(),
        Progress::new("decisions"),
    );
    report.skipped = logs::read(&args.logs, |mut line, request| {
        progress.tick();
        let (change, caveats) = replay.decide(&mut line, request);
        let is_changed = change.from != change.to;
        if format.is_some() && (is_changed || !args.changed_only) {
            questions.add(request, &line.context, change.to, is_changed);
        }
        report.add(change, caveats);
    })?;
    report.print(args.json)?;
    if let (Some(path), Some(format)) = (&args.export, format) {
        questions
            .save(path, format)
            .with_context(|| path.display().to_string())?;
    }
    let fails = report.skipped.damaged > 0 || (args.fail_on_change && report.changed() > 0);
    Ok(if fails {
        ExitCode::FAILURE
    } else {
        ExitCode::SUCCESS
    })
}

struct Replay<'a> {
    rules: &'a RuleSet,
    has_llm: bool,
    /// The new types of earlier decisions.
    changed: LruCache<DecisionId, QueryType>,
}

impl Replay<'_> {
    /// Leaves `line` with the history that it would have had under these rules.
    fn decide<R>(&mut self, line: &mut LogLine<R>, request: &ChatRequest<'_>) -> (Change, Caveats) {
        let mut follows_a_change = false;
        for turn in &mut line.context.history {
            if let Some(kind) = self.changed.get(&turn.id) {
                (turn.kind, follows_a_change) = (*kind, true);
            }
        }
        let lacks_answer = line
            .context
            .llm
            .is_none_or(|answer| self.has_llm && answer == LlmAnswer::OFF);
        let outcome = self.rules.decide_offline(request, &mut line.context);
        if outcome.kind != line.kind {
            self.changed.put(line.id, outcome.kind);
        }
        let change = Change {
            question: request.query.to_string(),
            from: line.kind,
            to: outcome.kind,
            old: line.location(),
            new: outcome.site.map(|site| self.rules.locate(site)),
        };
        let caveats = Caveats {
            lacks_llm_answer: usize::from(outcome.read_llm && lacks_answer),
            follows_changed_turn: usize::from(outcome.read_history && follows_a_change),
        };
        (change, caveats)
    }
}

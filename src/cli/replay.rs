//! `intentgate replay`: decides past requests again, offline, and reports what differs.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::output::{self, Progress};
use super::{Common, site};
use crate::analysis::{Questions, Replay, ReplayReport};
use crate::diagnostics::messages;
use crate::engine::LogReader;
use crate::question::Question;
use crate::store::{Filter, Record, TrailAction};
use crate::tables::ExportFormat;

#[derive(clap::Args)]
pub struct Args {
    /// Decision logs, oldest first, or directories of them [default: the decisions in the store]
    #[arg(value_name = "LOG")]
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
    common.require_other_file(args.export.as_deref(), &args.logs)?;
    let (settings, rules) = common.load()?;
    let mut replay = Replay::new(&rules, &settings);
    let mut report = ReplayReport::default();
    let mut questions = Questions::default();
    let mut progress = Progress::new(common.lang);
    let mut truncated = 0;
    let mut decide_again = |record: Record, _: Question| {
        progress.count_decisions();
        if record.is_truncated {
            truncated += 1;
            return;
        }
        let mut record = record.masked(&settings.masking);
        let question = Question::from(record.request());
        let replayed = replay.decide(&mut record, &question);
        let is_changed = replayed.change.from != replayed.change.to;
        if format.is_some() && (is_changed || !args.changed_only) {
            questions.add(question.request(), &record.context, &replayed);
        }
        report.add(replayed.change, replayed.caveats, replayed.subject);
    };
    let mut reader = LogReader::default();
    if args.logs.is_empty() {
        ensure!(settings.store.keep_days > 0, messages::no_questions_kept());
        let store = site::existing_store(&settings)?;
        if let Some(file) = &args.export {
            let entry = site::trail_entry(TrailAction::Download).with("what", "questions");
            let entry = entry.with("file", std::path::absolute(file)?.display());
            store.write(|transaction| transaction.add_to_trail(&entry))?;
        }
        store.read(|transaction| {
            let mut newest_first = Vec::new();
            let filter = Filter {
                with_echoes: true,
                ..Filter::default()
            };
            transaction.find_positions(
                &filter,
                Instant::now() + Duration::from_secs(3600),
                |position| {
                    newest_first.push(position);
                    Ok(ControlFlow::Continue(()))
                },
            )?;
            for position in newest_first.into_iter().rev() {
                if let Some(decision) = transaction.decision_at(position)? {
                    decide_again(decision.record, decision.question);
                }
            }
            Ok(())
        })?;
    } else {
        reader.read_logs(&args.logs, decide_again)?;
    }
    for fault in reader.faults {
        eprintln!("{}", fault.text(common.lang));
    }
    report.skipped = reader.skipped;
    report.skipped.truncated = truncated;

    if args.json {
        output::json(&report.summary())?;
    } else {
        report.summary().write(&mut output::stdout(), common.lang)?;
    }
    if let (Some(path), Some(format)) = (&args.export, format) {
        let exported = questions
            .save(path, format)
            .with_context(|| path.display().to_string())?;
        output::exported(
            path,
            exported.questions,
            exported.cells_cut,
            exported.decisions_left_out,
            common.lang,
        );
    }
    let fails = report.skipped.damaged > 0 || (args.fail_on_change && report.changed() > 0);
    Ok(if fails {
        ExitCode::FAILURE
    } else {
        ExitCode::SUCCESS
    })
}

//! `intentgate replay`: decides logged requests again, offline, and reports what differs.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};

use super::Common;
use super::output::{self, Progress};
use crate::diagnostics::{Language, Message, messages};
use crate::engine::{LogFault, read_logs};
use crate::review::{Questions, Replay, Report};
use crate::tables::ExportFormat;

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
    common.require_other_file(args.export.as_deref(), &args.logs)?;
    let (settings, rules) = common.load()?;
    let mut replay = Replay::new(&rules, &settings);
    let mut report = Report::default();
    let mut questions = Questions::default();
    let mut progress = Progress::new(common.lang);
    report.skipped = read_logs(
        &args.logs,
        |mut line, question| {
            progress.count_decisions();
            let replayed = replay.decide(&mut line, question);
            let is_changed = replayed.change.from != replayed.change.to;
            if format.is_some() && (is_changed || !args.changed_only) {
                questions.add(question.request(), &line.context, &replayed);
            }
            report.add(replayed.change, replayed.caveats, replayed.subject);
        },
        |fault| print_fault(fault, common.lang),
    )?;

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

fn print_fault(fault: LogFault, language: Language) {
    let line = match fault {
        LogFault::Gone { place } => messages::as_warning(messages::log_file_gone(place)),
        LogFault::Torn { place } => messages::as_warning(messages::log_line_torn(place)),
        LogFault::Damaged { place, cause } => {
            messages::as_error(messages::log_line_damaged(place, Message::of_error(&cause)))
        }
    };
    eprintln!("{}", line.text(language));
}

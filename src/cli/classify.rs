//! `intentgate classify`

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use serde_json::json;

use super::output::{self, Progress};
use super::{Common, Decider, LlmUse, TableFile};
use crate::analysis::Survey;
use crate::diagnostics::{Diagnostics, messages};
use crate::question::{OfflineQuestion, TableConversations};
use crate::tables::ExportFormat;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    table: TableFile,
    /// Write the distinct questions, ready to be labelled, to a .csv, .tsv, .xlsx or .jsonl table
    #[arg(long, value_name = "FILE")]
    export: Option<PathBuf>,
    #[command(flatten)]
    llm: LlmUse,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, common: &Common) -> Result<ExitCode> {
    let format = args.export.as_deref().map(ExportFormat::of).transpose()?;
    let (path, bytes) = args.table.open()?;
    common.require_other_file(args.export.as_deref(), &[path.clone().into()])?;
    let decider = Decider::new(common, &args.llm)?;
    let mut survey = Survey::default();
    let mut conversations = TableConversations::default();
    let mut progress = Progress::new(common.lang);
    let mut diagnostics = Diagnostics::default();
    args.table
        .reader(&path, decider.table_encoding)
        .read_unlabelled(bytes, &mut diagnostics, |row, _| {
            progress.count_rows();
            let OfflineQuestion {
                request,
                mut context,
            } = row.trial;
            let question = decider.question(request);
            let outcome = decider.decide_in(&mut conversations, &question, &mut context);
            survey.add(&decider.rules, &question, &context, &outcome, row.expected);
        });
    if diagnostics.errors() > 0 {
        return Err(diagnostics.into());
    }
    output::warn(&diagnostics, common.lang);

    if args.json {
        print_json(&survey)?;
    } else {
        print_text(&survey, common)?;
    }
    if let (Some(path), Some(format)) = (&args.export, format) {
        let cells_cut = survey
            .export()
            .save(path, format)
            .with_context(|| path.display().to_string())?;
        output::exported(
            path,
            survey.questions().len(),
            cells_cut,
            survey.unlisted,
            common.lang,
        );
    }
    Ok(ExitCode::SUCCESS)
}

fn print_json(survey: &Survey) -> std::io::Result<()> {
    output::json(&json!({
        "rows": survey.all.rows,
        "rerouted": survey.all.rerouted,
        "subjects": survey.by_subject(),
        "unlisted": survey.unlisted,
        "questions": survey.questions(),
    }))
}

fn print_text(survey: &Survey, common: &Common) -> std::io::Result<()> {
    let mut out = output::stdout();
    let total = messages::would_be_rerouted(survey.all.rerouted, survey.all.rows);
    writeln!(out, "{}", total.text(common.lang))?;
    for (subject, counts) in &survey.subjects {
        let line = messages::in_subject(counts.rerouted, counts.rows, subject.label());
        writeln!(out, "  {}", line.text(common.lang))?;
    }
    out.flush()
}

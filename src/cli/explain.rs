//! `intentgate explain`

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, anyhow};

use super::{Common, Decider, LlmUse, output};
use crate::analysis::explain;
use crate::diagnostics::Diagnostics;
use crate::protocol::QueryType;
use crate::question::OfflineQuestion;
use crate::rules::read_source;
use crate::tables::trial_from_cells;

#[derive(clap::Args)]
pub struct Args {
    /// What the user typed
    #[arg(required_unless_present = "request", conflicts_with = "request")]
    question: Option<String>,
    /// A file with a whole chat request, in place of a question
    #[arg(long, value_name = "FILE")]
    request: Option<PathBuf>,
    /// The mode that the user picked [default: DataQuery]
    #[arg(long, value_name = "TYPE")]
    incoming: Option<QueryType>,
    /// The type of the turn before
    #[arg(long, value_name = "TYPE")]
    previous: Option<QueryType>,
    /// Give a name a value, as a table's column does: sentence.subjectId=…, tokens.METRIC=…
    #[arg(long, value_name = "NAME=VALUE", value_parser = name_and_value)]
    set: Vec<(String, String)>,
    #[command(flatten)]
    llm: LlmUse,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

fn name_and_value(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .ok_or("expected NAME=VALUE")
}

pub fn run(args: Args, common: &Common) -> Result<ExitCode> {
    let OfflineQuestion {
        request,
        mut context,
    } = trial(&args, common)?;
    let decider = Decider::new(common, &args.llm)?;
    let question = decider.question(request);
    decider.decide(&question, &mut context);
    let explanation = explain(&decider.rules, &decider.evaluator, &question, context);
    if args.json {
        output::json(&explanation)?;
    } else {
        io::stdout().write_all(explanation.to_text(common.lang).as_bytes())?;
    }
    Ok(ExitCode::SUCCESS)
}

fn trial(args: &Args, common: &Common) -> Result<OfflineQuestion> {
    let request = args.request.as_deref().map(read_source).transpose();
    let request = request.map_err(Diagnostics::from)?;
    let given = [
        ("query", args.question.as_deref()),
        ("request", request.as_ref().map(|file| file.text.as_str())),
        ("incoming", args.incoming.map(QueryType::name)),
        ("previous", args.previous.map(QueryType::name)),
    ];
    let mut cells = Vec::new();
    for (header, cell) in given {
        cells.push((header, cell.unwrap_or_default()));
    }
    for (name, value) in &args.set {
        cells.push((name, value));
    }
    trial_from_cells(cells).map_err(|fault| anyhow!("{}", fault.text(common.lang)))
}

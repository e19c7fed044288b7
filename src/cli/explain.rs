//! `intentgate explain`

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, anyhow};

use super::{Common, LlmUse, output};
use crate::decide::explain::explain;
use crate::protocol::QueryType;
use crate::rules::read_source;
use crate::rules::table::Row;
use crate::template::Diagnostics;

#[derive(clap::Args)]
pub struct Args {
    /// What the user typed
    #[arg(required_unless_present = "request", conflicts_with = "request")]
    question: Option<String>,
    /// A file with a whole chat request, in place of a question
    #[arg(long, value_name = "FILE")]
    request: Option<PathBuf>,
    /// The mode that the user had selected [default: DataQuery]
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
    let request = args
        .request
        .as_deref()
        .map(read_source)
        .transpose()
        .map_err(Diagnostics::from)?;
    let given = [
        ("query", args.question.as_deref()),
        (
            "request",
            request.as_ref().map(|source| source.text.as_str()),
        ),
        ("incoming", args.incoming.map(QueryType::name)),
        ("previous", args.previous.map(QueryType::name)),
    ];
    let cells = given
        .into_iter()
        .filter_map(|(header, cell)| Some((header, cell?)));
    let row = Row::trial(
        cells.chain(
            args.set
                .iter()
                .map(|(name, value)| (name.as_str(), value.as_str())),
        ),
    );
    let row = row.map_err(|fault| anyhow!(fault))?;

    let (settings, rules) = common.load()?;
    let (judge, runtime) = args.llm.judge(&settings)?;
    let (request, mut context) = (row.request(), row.context.clone());
    runtime.block_on(judge.decide(&rules, &request, &mut context));
    let explanation = explain(&rules, &request, context);
    if args.json {
        output::json(&explanation)
    } else {
        write!(io::stdout(), "{explanation}")
    }?;
    Ok(ExitCode::SUCCESS)
}

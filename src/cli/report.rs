//! `intentgate report`

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use jiff::civil::Date;

use super::output::{self, Progress};
use super::{Common, site};
use crate::analysis::{Period, Score, Usage};
use crate::diagnostics::messages;
use crate::store::{DailyCounts, Store, SubjectScope, write_whole};

#[derive(clap::Args)]
pub struct Args {
    /// Decision logs, as files or directories: one for each replica [default: the counts in the store]
    #[arg(value_name = "LOG")]
    logs: Vec<PathBuf>,
    /// The first day, in local time
    #[arg(long, value_name = "YYYY-MM-DD", value_parser = day)]
    since: Option<Date>,
    /// The last day
    #[arg(long, value_name = "YYYY-MM-DD", value_parser = day)]
    until: Option<Date>,
    /// Also write it as an .xlsx workbook, or as one .html file to mail; repeat for both
    #[arg(long, value_name = "FILE")]
    export: Vec<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// Chinese Excel writes a day as 2026/1/5.
pub fn day(text: &str) -> Result<Date, &'static str> {
    Date::strptime("%Y-%m-%d", text.replace('/', "-"))
        .map_err(|_| "expected a day such as 2026-01-05")
}

pub fn run(args: &Args, common: &Common) -> Result<ExitCode> {
    let is_known = |path: &&PathBuf| has_ending(path, "xlsx") || has_ending(path, "html");
    if let Some(path) = args.export.iter().find(|path| !is_known(path)) {
        return Err(common.error(&messages::report_endings(path.display().to_string())));
    }
    let period = Period::new(args.since, args.until).map_err(|why| common.error(&why))?;
    let settings = common.settings()?;
    let mut counts = DailyCounts::default();
    if args.logs.is_empty() {
        counts = site::existing_store(&settings)?
            .read(|transaction| transaction.daily_counts(args.since, args.until))?;
    }
    // Only the subjects' names come from the rules, so broken rules needn't stop a report.
    let names = site::subjects(&settings);
    let are_rules_broken = names.is_err();
    let names = names.unwrap_or_default();
    let audits = Store::existing(&settings)
        .map(|store| {
            store.read(|transaction| Score::of_newest(transaction, &SubjectScope::ALL, &names))
        })
        .transpose()?;
    if are_rules_broken {
        eprintln!("{}", messages::subjects_go_by_id().text(common.lang));
    }
    let mut progress = Progress::new(common.lang);
    let usage = Usage::gather(
        counts,
        &args.logs,
        period,
        &SubjectScope::ALL,
        audits.unwrap_or_default(),
        &names,
        || progress.count_decisions(),
    )?;

    for path in &args.export {
        let bytes = if has_ending(path, "xlsx") {
            usage.to_workbook(common.lang)?
        } else {
            usage.to_html(common.lang).into_bytes()
        };
        write_whole(path, &bytes).with_context(|| path.display().to_string())?;
    }
    if args.json {
        output::json(&usage)?;
    } else {
        let mut out = output::stdout();
        usage.write_text(&mut out, common.lang)?;
        out.flush()?;
    }
    Ok(ExitCode::SUCCESS)
}

fn has_ending(path: &Path, ending: &str) -> bool {
    path.extension()
        .is_some_and(|own| own.eq_ignore_ascii_case(ending))
}

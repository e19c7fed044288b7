//! `intentgate eval`

mod scores;

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Seek, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use encoding_rs::Encoding;
use serde_json::json;

use self::scores::Scores;
use super::output::{self, Progress};
use super::{Common, LlmUse};
use crate::protocol::QueryType;
use crate::rules::Location;
use crate::rules::table::{Row, Table};
use crate::template::Diagnostics;

#[derive(clap::Args)]
pub struct Args {
    /// Labelled questions, as .csv, .tsv, .xlsx or .jsonl
    table: PathBuf,
    /// The table's encoding, such as gbk, if it has no byte-order mark
    #[arg(long, default_value = "utf-8", value_parser = encoding)]
    encoding: &'static Encoding,
    /// The mode that the user had selected, for every row
    #[arg(long, value_name = "TYPE")]
    incoming: Option<QueryType>,
    #[command(flatten)]
    llm: LlmUse,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

fn encoding(label: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(label.as_bytes())
        .ok_or("expected an encoding such as utf-8, gbk or big5")
}

pub fn run(args: &Args, common: &Common) -> Result<ExitCode> {
    let path = args.table.display().to_string();
    let file = File::open(&args.table).with_context(|| path.clone())?;
    let (settings, rules) = common.load()?;
    let (judge, runtime) = args.llm.judge(&settings)?;

    let (mut scores, mut progress, mut diagnostics) = (
        Scores::default(),
        Progress::new("rows"),
        Diagnostics::default(),
    );
    let mut misses = Misses {
        spool: BufWriter::new(tempfile::tempfile()?),
        as_json: args.json,
        count: 0,
    };
    let mut spooled = Ok(());
    Table {
        encoding: args.encoding,
        ..Table::new(&path)
    }
    .read(BufReader::new(file), &mut diagnostics, |mut row, _| {
        progress.tick();
        row.incoming = args.incoming.or(row.incoming);
        let (request, mut context) = (row.request(), row.context.clone());
        let outcome = runtime.block_on(judge.decide(&rules, &request, &mut context));
        scores.add(
            row.expected,
            outcome.kind,
            rules.examples.guess(&request.wording()),
        );
        if outcome.kind != row.expected && spooled.is_ok() {
            spooled = misses.add(
                &row,
                outcome.kind,
                outcome.site.map(|site| rules.locate(site)),
            );
        }
    });
    if diagnostics.errors() > 0 {
        return Err(diagnostics.into());
    }
    spooled.context("the misses can't be kept in a temporary file")?;
    ensure!(scores.rows() > 0, "{path} has no rows");

    let mut out = output::stdout();
    if args.json {
        let summary = serde_json::to_string(&scores.summary())?;
        write!(
            out,
            "{},\"misses\":[",
            summary.strip_suffix('}').unwrap_or(&summary)
        )?;
        misses.copy_to(&mut out)?;
        writeln!(out, "]}}")?;
    } else {
        misses.copy_to(&mut out)?;
        scores.summary().write(&mut out)?;
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

/// Waits on disk for the table to prove good, since there may be more than memory should hold.
struct Misses {
    spool: BufWriter<File>,
    as_json: bool,
    count: usize,
}

impl Misses {
    fn add(&mut self, row: &Row, got: QueryType, decided_by: Option<Location>) -> io::Result<()> {
        let (place, question, expected) = (&row.place, row.request().query, row.expected);
        self.count += 1;
        if !self.as_json {
            let by = Location::describe(decided_by.as_ref());
            return writeln!(
                self.spool,
                "{place}: {question:?} expected {expected}, got {got} by {by}"
            );
        }
        let miss = json!({
            "row": place.row, "sheet": place.sheet, "question": question, "expected": expected, "got": got, "decidedBy": decided_by,
        });
        write!(
            self.spool,
            "{}\n{miss}",
            if self.count > 1 { "," } else { "" }
        )
    }

    fn copy_to(self, out: &mut impl Write) -> io::Result<()> {
        let mut spool = self.spool.into_inner()?;
        spool.rewind()?;
        io::copy(&mut spool, out)?;
        if self.count > 0 {
            writeln!(out)
        } else {
            Ok(())
        }
    }
}

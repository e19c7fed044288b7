//! `intentgate eval`

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result};
use serde_json::json;

use super::output::{self, Progress};
use super::{Common, Decider, LlmUse, TableFile};
use crate::analysis::EvalScores;
use crate::diagnostics::{Diagnostics, Language, Localize, messages};
use crate::protocol::{Incoming, QueryType};
use crate::question::{Label, OfflineQuestion, Question, TableConversations};
use crate::rules::{Location, QuestionScope};
use crate::tables::{Place, Row};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    table: TableFile,
    /// The mode that the user picked, for every row
    #[arg(long, value_name = "TYPE")]
    incoming: Option<QueryType>,
    #[command(flatten)]
    llm: LlmUse,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, common: &Common) -> Result<ExitCode> {
    let (path, bytes) = args.table.open()?;
    let decider = Decider::new(common, &args.llm)?;
    let table = args.table.reader(&path, decider.table_encoding);
    let mut scores = EvalScores::default();
    let mut conversations = TableConversations::default();
    let mut progress = Progress::new(common.lang);
    let mut diagnostics = Diagnostics::default();
    let mut misses = Misses {
        spool: BufWriter::new(tempfile::tempfile().with_context(|| {
            messages::no_temporary_file(std::env::temp_dir().display().to_string())
        })?),
        as_json: args.json,
        language: common.lang,
        count: 0,
    };
    let mut spooled = Ok(());
    let mut has_only_own_answers = true;
    table.read_partly_labelled(bytes, &mut diagnostics, |mut row, _| {
        progress.count_rows();
        if let Some(expected) = row.expected {
            let incoming = row.trial.request.incoming_type();
            has_only_own_answers &= row.routed_to == Some(expected.or(incoming));
        }
        if let Some(kind) = args.incoming {
            row.trial.request.incoming = Incoming::Known(kind);
        }
        if let Some(miss) = score(row, &decider, &mut conversations, &mut scores)
            && spooled.is_ok()
        {
            spooled = misses.add(&miss);
        }
    });
    if diagnostics.errors() > 0 {
        return Err(diagnostics.into());
    }
    output::warn(&diagnostics, common.lang);
    spooled.context(messages::misses_not_spooled().localize(common.lang))?;
    if scores.rows() == 0 {
        return Err(common.error(&match scores.unlabelled {
            0 => messages::table_has_no_rows(&path),
            rows => messages::table_has_no_labels(&path, rows),
        }));
    }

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
        scores.summary().write(&mut out, common.lang)?;
    }
    out.flush()?;
    // Print this warning last, so that it appears next to the score.
    if has_only_own_answers {
        output::warn_that(&messages::scored_on_own_answers(&path), common.lang);
    }
    Ok(ExitCode::SUCCESS)
}

/// Adds a row to the scores, and returns it if the rules got it wrong.
fn score(
    row: Row<Option<Label>>,
    decider: &Decider,
    conversations: &mut TableConversations,
    scores: &mut EvalScores,
) -> Option<Miss> {
    let OfflineQuestion {
        request,
        mut context,
    } = row.trial;
    let question = decider.question(request);
    let Some(expected) = row.expected else {
        scores.unlabelled += 1;
        // Decide the row anyway, since a labelled row may be its follow-up.
        if question.request().session_id.is_some() {
            decider.decide_in(conversations, &question, &mut context);
        }
        return None;
    };
    let outcome = decider.decide_in(conversations, &question, &mut context);
    let guess = QuestionScope::new(&decider.rules, &question, &context).guess();
    let picked = question.request().incoming_type();
    scores.add(picked, expected, &outcome, guess.ok());
    (!outcome.satisfies(expected)).then(|| Miss {
        place: row.place,
        question,
        expected,
        got: outcome.kind,
        decided_by: outcome.site.map(|site| decider.rules.locate(site)),
    })
}

struct Miss {
    place: Place,
    question: Arc<Question>,
    expected: Label,
    got: QueryType,
    decided_by: Option<Location>,
}

/// The misses, spooled to a temporary file until the table proves valid, since they may not fit in memory.
struct Misses {
    spool: BufWriter<File>,
    as_json: bool,
    language: Language,
    count: usize,
}

impl Misses {
    fn add(&mut self, miss: &Miss) -> io::Result<()> {
        let Miss {
            place,
            expected,
            got,
            ..
        } = miss;
        let question = miss.question.text();
        self.count += 1;
        if !self.as_json {
            let line = messages::missed_row(place, question, expected, got, &miss.decided_by);
            return writeln!(self.spool, "{}", line.text(self.language));
        }
        let miss = json!({
            "row": place.row,
            "sheet": place.sheet,
            "question": question,
            "expected": expected,
            "got": got,
            "decidedBy": miss.decided_by,
        });
        let comma = if self.count > 1 { "," } else { "" };
        write!(self.spool, "{comma}\n{miss}")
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

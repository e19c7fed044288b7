//! `intentgate label`

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use encoding_rs::Encoding;
use jiff::civil::Date;
use serde_json::json;

use super::output::{self, Progress};
use super::table_file::{self, TableFile};
use super::{Common, report, site};
use crate::analysis::{Period, UploadReader};
use crate::diagnostics::{Diagnostics, messages};
use crate::rules::RuleSet;
use crate::settings::{Configuration, Purpose, Settings};
use crate::store::{LabellingState, Store, SubjectScope, TrailAction, TrailEntry, Upload};
use crate::teacher::{self, Labelling, LlmLabels, Proposals, Tasks, Worker, WorkerContext};

/// How long to let a running server claim the work. A server is preferred, since it can yield to users' LLM calls.
const SERVER_WAIT: Duration = Duration::from_secs(3);
const POLL_INTERVAL: Duration = Duration::from_millis(100);

#[derive(clap::Args)]
pub struct Args {
    /// Questions, as .csv, .tsv, .jsonl, .xlsx or another kind of workbook [default: the stored ones]
    #[arg(conflicts_with_all = ["since", "until"])]
    table: Option<PathBuf>,
    /// The table's encoding, such as gbk, if it has no byte-order mark [default: rules.table_encoding]
    #[arg(long, requires = "table", value_parser = table_file::encoding)]
    encoding: Option<&'static Encoding>,
    /// The first day of the stored questions [default: 30 days ago]
    #[arg(long, value_name = "YYYY-MM-DD", value_parser = report::day)]
    since: Option<Date>,
    /// The last day
    #[arg(long, value_name = "YYYY-MM-DD", value_parser = report::day)]
    until: Option<Date>,
    /// Stop the run, and keep its labels so far
    #[arg(long, conflicts_with_all = ["table", "since", "until", "discard", "json"])]
    stop: bool,
    /// Stop the run, and delete the labels that haven't been accepted
    #[arg(long, conflicts_with_all = ["table", "since", "until", "json"])]
    discard: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, common: &Common) -> Result<ExitCode> {
    if args.stop || args.discard {
        end_run(args, common)?;
        return Ok(ExitCode::SUCCESS);
    }
    let (settings, rules) = common.load()?;
    let model = teacher::require_llm(&settings, &rules)?;
    ensure!(
        settings.store.keep_days > 0,
        messages::labelling_needs_stored_questions()
    );
    let configuration = Arc::new(Configuration::complete(settings.clone(), Purpose::Command)?);
    let store = site::open_store(&settings, common)?;
    begin(args, model, &store, &settings, &rules, common)?;
    let labelling = follow(&store, &configuration, &rules, common)?;
    let labels = Proposals::read(&store, &store.database)?.count(&rules);
    if args.json {
        output::json(
            &json!({"run": labelling.run, "agreement": labelling.agreement, "labels": labels}),
        )?;
    } else {
        print_result(&labelling, &labels, common)?;
    }
    let has_only_failed = labelling.run.is_some_and(|run| run.failed == run.total);
    Ok(if has_only_failed {
        ExitCode::FAILURE
    } else {
        ExitCode::SUCCESS
    })
}

fn trail_entry(what: &str) -> TrailEntry {
    site::trail_entry(TrailAction::Labelling).with("what", what)
}

fn end_run(args: &Args, common: &Common) -> Result<()> {
    let store = site::existing_store(&common.settings()?)?;
    if args.discard {
        store.write(|transaction| {
            transaction.discard_llm_labels()?;
            transaction.add_to_trail(&trail_entry("discard"))
        })?;
        return Ok(common.say(&messages::llm_labels_discarded())?);
    }
    let is_stopped = store.write(|transaction| {
        let is_stopped = teacher::set_state(LabellingState::Stopped, transaction)?;
        if is_stopped {
            transaction.add_to_trail(&trail_entry("stop"))?;
        }
        Ok(is_stopped)
    })?;
    ensure!(is_stopped, messages::no_labelling_under_way());
    Ok(common.say(&messages::labelling_stopped())?)
}

/// Starts a run. Without a table or a period, resumes an unfinished run if there is one.
fn begin(
    args: &Args,
    model: &str,
    store: &Store,
    settings: &Settings,
    rules: &RuleSet,
    common: &Common,
) -> Result<()> {
    let names_questions = args.table.is_some() || args.since.is_some() || args.until.is_some();
    if !names_questions
        && store.write(|transaction| teacher::set_state(LabellingState::Running, transaction))?
    {
        store.write(|transaction| transaction.add_to_trail(&trail_entry("resume")))?;
        eprintln!("{}", messages::labelling_goes_on().text(common.lang));
        return Ok(());
    }
    let mut tasks = store.read(|transaction| Tasks::new(rules, model, transaction))?;
    match &args.table {
        Some(path) => {
            let table = TableFile {
                table: path.clone(),
                encoding: args.encoding,
            };
            tasks.add_upload(read_table(&table, settings, rules, common)?);
        }
        None => {
            let period = Period::new(args.since, args.until)?;
            store.read(|transaction| tasks.add_traffic(&period, transaction))?;
        }
    }
    let entry = trail_entry("start");
    let count = store.write(|transaction| {
        let started = teacher::start(tasks, model, &site::system_user(), transaction)?;
        if let Ok(count) = started {
            transaction.add_to_trail(&entry.with("questions", count))?;
        }
        Ok(started)
    })??;
    eprintln!("{}", messages::labelling_started(count).text(common.lang));
    Ok(())
}

fn read_table(
    file: &TableFile,
    settings: &Settings,
    rules: &RuleSet,
    common: &Common,
) -> Result<Upload> {
    let (path, bytes) = file.open()?;
    let reader = UploadReader {
        rules,
        masker: &settings.masking,
        subjects: &SubjectScope::ALL,
        deadline: None,
    };
    let table = file.reader(&path, settings.rule_options().table_encoding);
    let mut diagnostics = Diagnostics::default();
    let upload = reader.read(&path, &table, bytes, &mut diagnostics);
    if diagnostics.errors() > 0 {
        return Err(diagnostics.into());
    }
    output::warn(&diagnostics, common.lang);
    Ok(upload)
}

/// Shows progress until the run ends. If no server does the work, this process does.
fn follow(
    store: &Store,
    configuration: &Arc<Configuration>,
    rules: &RuleSet,
    common: &Common,
) -> Result<Labelling> {
    let context = WorkerContext {
        database: &store.database,
        configuration,
        rules,
        live_llm: None,
    };
    let started = Instant::now();
    let mut worker = Worker::default();
    let mut progress = Progress::new(common.lang);
    let mut last_fault = None;
    loop {
        let labelling = store.read(|transaction| {
            Labelling::read(transaction, &configuration.settings, common.lang)
        })?;
        let Some(run) = labelling
            .run
            .as_ref()
            .filter(|run| run.state == LabellingState::Running)
        else {
            return Ok(labelling);
        };
        progress.show(|| messages::labelling_progress(run.done, run.total));
        if let Some(fault) = run.fault.as_ref().filter(|_| run.fault != last_fault) {
            eprintln!("{fault}");
            last_fault.clone_from(&run.fault);
        }
        if started.elapsed() > SERVER_WAIT {
            worker.step(&context)?;
        }
        if let Some(fault) = worker.lasting_fault() {
            worker.release(&store.database)?;
            return Err(messages::labelling_gives_up(fault).into());
        }
        std::thread::sleep(POLL_INTERVAL);
    }
}

fn print_result(labelling: &Labelling, labels: &LlmLabels, common: &Common) -> std::io::Result<()> {
    let Some(run) = &labelling.run else {
        return common.say(&messages::llm_labels_discarded());
    };
    if run.state == LabellingState::Stopped {
        common.say(&messages::labelling_stopped())?;
    }
    if run.failed > 0 {
        common.say(&messages::labelling_failures(run.failed))?;
    }
    common.say(&match labelling.agreement.asked {
        0 => messages::llm_agreement_unknown(),
        asked => messages::llm_agreement(labelling.agreement.agreed, asked),
    })?;
    common.say(&messages::llm_labels_wait(
        labels.acceptable,
        labels.disagreements,
    ))
}

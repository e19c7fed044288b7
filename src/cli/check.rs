//! `intentgate check`

use std::io::Write;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Result;
use serde_json::json;

use super::{Common, output, site};
use crate::bounds::Heartbeat;
use crate::diagnostics::{Diagnostic, Diagnostics, Language, Message, codes, messages};
use crate::engine::{Runtime, ServerState, Tried};
use crate::reloading::check_listeners;
use crate::rules::{Doubt, Loader, RuleSet, Snapshot};
use crate::settings::{Configuration, Flags, Purpose};
use crate::store::{Database, StoreError};

const MAX_DOUBTS_LISTED: usize = 200;

#[derive(clap::Args)]
pub struct Args {
    /// Also try PostgreSQL, the LLM, Redis and each upstream
    #[arg(long)]
    connect: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, common: &Common) -> Result<ExitCode> {
    let mut store_fault = None;
    let built = build(common, &mut store_fault);
    let (mut rules, mut diagnostics) = match &built {
        Ok(runtime) => (Some(&*runtime.rules), warnings(runtime)),
        Err(diagnostics) => (None, diagnostics.clone()),
    };
    let mut servers = Vec::new();
    if let Some(cause) = store_fault.filter(|_| !args.connect) {
        let warning = Diagnostic::in_file(
            codes::NEEDS_ATTENTION,
            "store.url",
            messages::checked_without_store(cause),
        );
        diagnostics.push(warning.warning().help(messages::check_postgres()));
    }
    if let (true, Ok(runtime)) = (args.connect, &built) {
        let executor = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        servers = executor.block_on(runtime.try_servers(&mut diagnostics));
        // Dropping the runtime would block on any DNS lookup that hangs.
        executor.shutdown_background();
        rules.take_if(|_| diagnostics.errors() > 0);
    }
    if args.json {
        print_json(rules, &diagnostics, &servers, common.lang)?;
    } else {
        print_text(rules, &diagnostics, &servers, common.lang)?;
    }
    Ok(if rules.is_some() {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

/// Builds what `serve` would start. If PostgreSQL is unreachable, as in a site's CI, checks the files alone.
fn build(common: &Common, store_fault: &mut Option<Message>) -> Result<Runtime, Diagnostics> {
    let mut sources = common.sources(Flags::default());
    let configuration = Configuration::read(&mut sources, Purpose::Server).map_err(bad_settings)?;
    let settings = &configuration.settings;
    check_listeners(&configuration).map_err(bad_settings)?;
    let options = settings.rule_options();
    let database = Database::of_site(settings, None);
    let rules = match database.is_shared().then(|| database.read(|_| Ok(()))) {
        None | Some(Ok(()) | Err(StoreError::Gone)) => site::load_rules(settings, &options)?,
        Some(Err(fault)) => {
            *store_fault = Some(fault.cause());
            Loader::default().compile(
                &Snapshot::take(&options.dirs, &Heartbeat::default()),
                &options,
            )?
        }
    };
    Runtime::build(configuration, Arc::new(rules), None, &Arc::default()).map_err(bad_settings)
}

fn bad_settings(error: anyhow::Error) -> Diagnostics {
    let message = messages::settings_at_fault(Message::of_error(&error));
    let error = Diagnostic::in_file(codes::BAD_SETTINGS, "settings", message);
    error.help(messages::see_the_settings()).into()
}

fn warnings(runtime: &Runtime) -> Diagnostics {
    runtime.probe();
    let mut warnings = runtime.rules.warnings.clone();
    for alert in runtime.alerts() {
        let warning = Diagnostic::in_file(codes::NEEDS_ATTENTION, "settings", alert.message);
        warnings.push(warning.warning().help(messages::serves_all_the_same()));
    }
    warnings
}

fn print_json(
    rules: Option<&RuleSet>,
    diagnostics: &Diagnostics,
    servers: &[Tried],
    language: Language,
) -> std::io::Result<()> {
    let unreached = rules.iter().flat_map(|rules| {
        rules.coverage.unreached.iter().map(|site| {
            let location = rules.locate(*site);
            json!({"file": location.file, "line": location.line, "source": rules.quote(*site)})
        })
    });
    output::json(&json!({
        "ok": rules.is_some(),
        "errors": diagnostics.errors(),
        "warnings": diagnostics.warnings(),
        "diagnostics": diagnostics.to_json(language),
        "revision": rules.map(|rules| &rules.revision),
        "examples": rules.map(|rules| rules.examples.count()),
        "tests": rules.map(|rules| rules.coverage.tests),
        "failedTests": rules.map(|rules| rules.coverage.failed),
        "servers": servers,
        "doubtfulCount": rules.map(|rules| rules.examples.doubtful_count()),
        "doubtful": rules.map(|rules| Vec::from_iter(rules.examples.doubts().take(MAX_DOUBTS_LISTED))).unwrap_or_default(),
        "unreached": unreached.collect::<Vec<_>>(),
    }))
}

fn print_text(
    rules: Option<&RuleSet>,
    diagnostics: &Diagnostics,
    servers: &[Tried],
    language: Language,
) -> std::io::Result<()> {
    output::warn(diagnostics, language);
    let mut out = output::stdout();
    for tried in servers
        .iter()
        .filter(|tried| matches!(tried.state, ServerState::Ok))
    {
        let works = messages::server_works(&tried.server);
        writeln!(out, "{}", works.text(language))?;
    }
    let Some(rules) = rules else {
        let errors = counted(diagnostics.errors(), &messages::unit_error());
        writeln!(out, "{}", messages::check_refused(errors).text(language))?;
        return out.flush();
    };
    let coverage = &rules.coverage;
    if !coverage.unreached.is_empty() {
        writeln!(out, "{}", messages::branches_unreached().text(language))?;
        for site in &coverage.unreached {
            writeln!(out, "  {}  {}", rules.locate(*site), rules.quote(*site))?;
        }
    }
    for line in doubts_in_words(rules) {
        writeln!(out, "{}", line.text(language))?;
    }
    let passed = messages::check_passed(
        &*rules.revision,
        counted(rules.file_names().len(), &messages::unit_rule_file()),
        counted(rules.examples.count(), &messages::unit_example()),
        coverage.tests - coverage.failed,
        counted(coverage.tests, &messages::unit_test()),
    );
    writeln!(out, "{}", passed.text(language))?;
    out.flush()
}

fn doubts_in_words(rules: &RuleSet) -> Vec<Message> {
    let count = rules.examples.doubtful_count();
    if count == 0 {
        return Vec::new();
    }
    let mut lines = vec![messages::marks_in_doubt(count)];
    for Doubt {
        example,
        guess,
        contradicts,
    } in rules.examples.doubts().take(MAX_DOUBTS_LISTED)
    {
        let place = example.location.to_string();
        lines.push(messages::doubtful_mark(
            place,
            example.question,
            example.expected,
            guess,
        ));
        for other in contradicts {
            let place = other.location.to_string();
            lines.push(messages::contradicted_mark(
                place,
                other.question,
                other.expected,
            ));
        }
    }
    if count > MAX_DOUBTS_LISTED {
        lines.push(messages::more_doubtful_marks(count - MAX_DOUBTS_LISTED));
    }
    lines
}

fn counted(count: usize, unit: &Message) -> Message {
    Message::new(|language| {
        let is_plural = count != 1 && language == Language::English;
        let ending = if is_plural { "s" } else { "" };
        format!("{count} {}{ending}", unit.text(language))
    })
}

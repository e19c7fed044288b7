//! The command line: one file a command.

mod check;
mod eval;
mod explain;
mod init;

mod model;
mod output;
mod render;
mod replay;
mod serve;

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use crate::diagnostics::{Diagnostics, Language};
use crate::engine::{Evaluator, Thread};
use crate::monitoring::log;
use crate::question::{Context, Question};
use crate::rules::{Loader, Options, Outcome, RuleSet};
use crate::settings::{self, Configuration, Flags, Purpose, Settings, Sources};

/// Routes each FineChatBI question to the mode that can answer it. With no command, it serves.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    common: Common,
    #[command(flatten)]
    serve: serve::Args,
}

#[derive(Subcommand)]
enum Command {
    /// Serve the preprocessing URL and, given an upstream, the gateway
    Serve(serve::Args),
    /// Write the shipped conf/ and rules/ into a directory
    Init(init::Args),
    /// Check the settings and the rules, and run the rules' tests
    Check(check::Args),
    /// Show how a question is decided
    Explain(explain::Args),
    /// Score the rules on a table of labelled questions
    Eval(eval::Args),
    /// Show which logged questions these rules would decide differently
    Replay(replay::Args),
    /// Render a prompt template
    Render(render::Args),
    /// Install the encoder, which routes more accurately
    #[command(subcommand)]
    Model(model::Command),
}

#[derive(clap::Args)]
struct Common {
    /// The settings file [default: conf/intentgate.toml, if it exists]
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
    /// A rules directory; repeat it to layer several, the site's own first
    #[arg(long, global = true, value_name = "DIR")]
    rules: Vec<PathBuf>,
    /// The language of diagnostics and of `explain`: en or zh
    #[arg(long, global = true, value_name = "LANG", default_value = "en")]
    lang: Language,
}

impl Common {
    fn sources(&self, flags: Flags) -> Sources {
        Sources::new(
            self.config.as_deref(),
            Flags {
                rules: self.rules.clone(),
                ..flags
            },
        )
    }

    /// Loads the rules to try them out. Failing tests only warn, since they may be what is being
    /// looked into.
    fn load(&self) -> Result<(Settings, Arc<RuleSet>)> {
        let settings = self.sources(Flags::default()).read()?;
        let rules = Loader::load(&Options {
            require_tests: false,
            ..settings.rule_options()
        })?;
        output::warn(&rules.warnings, self.lang);
        Ok((settings, Arc::new(rules)))
    }
}

/// For the commands that decide as the server does.
#[derive(clap::Args)]
struct LlmUse {
    /// Don't ask the LLM, even if one is configured
    #[arg(long)]
    offline: bool,
}

/// Decides one question after another, waiting for each.
struct Decider {
    rules: Arc<RuleSet>,
    evaluator: Evaluator,
    runtime: tokio::runtime::Runtime,
}

impl Decider {
    fn new(common: &Common, llm: &LlmUse) -> Result<Self> {
        let (mut settings, rules) = common.load()?;
        let evaluator = if llm.offline {
            // Its key needn't be at hand.
            settings.llm = settings::Llm {
                url: settings.llm.url,
                model: settings.llm.model,
                code: settings.llm.code,
                ..Default::default()
            };
            Evaluator::without_llm(&Configuration::complete(settings, Purpose::Command)?)?
        } else {
            Evaluator::new(&Configuration::complete(settings, Purpose::Command)?, None)?
        };
        prepare_encoder(&evaluator, &rules, common.lang);
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        Ok(Self {
            rules,
            evaluator,
            runtime,
        })
    }

    fn decide(&self, question: &Arc<Question>, context: &mut Context) -> Outcome {
        let deciding = self
            .evaluator
            .decide(&self.rules, question, context, Thread::Own);
        self.runtime.block_on(deciding)
    }
}

/// Waits until the encoder has loaded and learnt the site's examples, as a server's soon would have.
fn prepare_encoder(evaluator: &Evaluator, rules: &RuleSet, language: Language) {
    let Some(encoder) = &evaluator.encoder else {
        return;
    };
    encoder.wait_until_loaded();
    if let Some(fault) = encoder.fault() {
        eprintln!("warning: {}", fault.text(language));
        return;
    }
    encoder.teach(&rules.examples);
    let mut progress = output::Progress::default();
    while let left @ 1.. = encoder.examples_to_learn() {
        progress.show(|| format!("the encoder has {left} examples left to learn"));
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
}

/// Runs the `intentgate` command.
pub fn main() -> ExitCode {
    let Cli {
        command,
        common,
        serve,
    } = Cli::parse();
    if command.is_some() && serve != serve::Args::default() {
        let message = "--listen and the other options of `serve` go after it, or with no command";
        Cli::command()
            .error(clap::error::ErrorKind::ArgumentConflict, message)
            .exit();
    }
    let done = match command.unwrap_or(Command::Serve(serve)) {
        Command::Serve(args) => serve::run(args, &common),
        Command::Init(args) => init::run(&args),
        Command::Check(args) => check::run(&args, &common),
        Command::Explain(args) => explain::run(args, &common),
        Command::Eval(args) => eval::run(&args, &common),
        Command::Replay(args) => replay::run(&args, &common),
        Command::Model(command) => model::run(&command),
        Command::Render(args) => render::run(&args, &common),
    };
    let code = done.unwrap_or_else(|error| {
        report(&error, common.lang);
        ExitCode::FAILURE
    });
    log::flush();
    code
}

fn report(error: &anyhow::Error, language: Language) {
    let cause = error.downcast_ref::<io::Error>().map(io::Error::kind);
    if cause == Some(io::ErrorKind::BrokenPipe) {
        return;
    }
    let text = match error.downcast_ref::<Diagnostics>() {
        Some(diagnostics) => format!("{}\n\n", diagnostics.to_text(language)),
        None => format!("error: {error:#}\n"),
    };
    log::write(text.into_bytes());
}

//! The command line: one file a command.

mod check;
mod eval;
mod explain;
mod init;
mod logging;
mod output;
mod render;
mod replay;
mod serve;

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use crate::decide::Judge;
use crate::rules::{Loader, Options, RuleSet};
use crate::settings::Settings;
use crate::template::Diagnostics;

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
}

#[derive(clap::Args)]
struct Common {
    /// The settings file [default: conf/intentgate.toml, if it exists]
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
    /// A rules directory; repeat it to layer several, the site's own first
    #[arg(long, global = true, value_name = "DIR")]
    rules: Vec<PathBuf>,
}

impl Common {
    fn settings(&self, flags: impl FnOnce(&mut Settings)) -> Result<Settings> {
        Settings::load(self.config.as_deref(), |settings| {
            if !self.rules.is_empty() {
                settings.rules.dir.clone_from(&self.rules);
            }
            flags(settings);
        })
    }

    /// Loads the rules to try them out. Failing tests only warn, since they may be what is being
    /// looked into.
    fn load(&self) -> Result<(Settings, RuleSet)> {
        let settings = self.settings(|_| {})?;
        let rules = Loader::new(Options {
            require_tests: false,
            ..settings.rule_options()
        })
        .load()?;
        output::warn(&rules.warnings);
        Ok((settings, rules))
    }
}

/// For the commands that decide as the server does.
#[derive(clap::Args)]
struct LlmUse {
    /// Don't ask the LLM, even if one is configured
    #[arg(long)]
    offline: bool,
}

impl LlmUse {
    fn judge(&self, settings: &Settings) -> Result<(Judge, tokio::runtime::Runtime)> {
        let judge = if self.offline {
            Judge::offline(settings)
        } else {
            Judge::new(settings)?
        };
        Ok((
            judge,
            tokio::runtime::Builder::new_current_thread()
                .enable_all()
                .build()?,
        ))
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
        Command::Render(args) => render::run(&args),
    };
    done.unwrap_or_else(|error| {
        match (
            error.downcast_ref::<Diagnostics>(),
            error.downcast_ref::<io::Error>(),
        ) {
            (Some(diagnostics), _) => output::warn(diagnostics),
            (_, Some(cause)) if cause.kind() == io::ErrorKind::BrokenPipe => {}
            _ => eprintln!("error: {error:#}"),
        }
        ExitCode::FAILURE
    })
}

//! The command line: one file a command.

mod backup;
mod changes;
mod check;
mod classify;
mod erase;
mod eval;
mod explain;
mod export;
mod init;
mod label;
mod model;
mod output;
mod render;
mod replay;
mod report;
mod revisions;
mod rollback;
mod serve;
mod site;
mod table_file;
mod trail;
mod user;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use self::table_file::TableFile;
use crate::diagnostics::{Diagnostics, Language, Message, messages};
use crate::engine::{Evaluator, Thread};
use crate::monitoring::log;
use crate::protocol::ChatRequest;
use crate::question::{Context, Question, TableConversations};
use crate::rules::{Options, Outcome, RuleSet};
use crate::settings::{self, Configuration, Flags, Purpose, Settings, Sources};
use crate::text::Masker;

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
    /// Write a new site's settings and its own rules directory
    Init(init::Args),
    /// Check the settings and the rules, and run the rules' tests
    Check(check::Args),
    /// Show how a question is decided
    Explain(explain::Args),
    /// Score the rules on a table of labelled questions
    Eval(eval::Args),
    /// Show what the rules would do with a table of questions that needn't be labelled
    Classify(classify::Args),
    /// Have the LLM label stored questions or a table, for review on the workbench
    Label(label::Args),
    /// Show which past questions these rules would decide differently
    Replay(replay::Args),
    /// Sum up the decisions by day and subject, with the accuracy that audits found
    Report(report::Args),
    /// List the changes to the rules, or show what one did
    Revisions(revisions::Args),
    /// Go back to a revision, and write the site's own rules directory as it was then
    Rollback(rollback::Args),
    /// Let a change that is held go live
    Approve(changes::Args),
    /// Give up a change that is held, or a save that was refused
    Drop(changes::Args),
    /// Take back one live change, and leave the later ones
    Revert(changes::Args),
    /// Write a revision as one rules directory
    Export(export::Export),
    /// Propose the marks and other items of an export, beside those that the site has
    Import(export::Import),
    /// Copy the whole store to a file
    Backup(backup::Args),
    /// Make the store hold what a backup does
    Restore(backup::Args),
    /// Delete some users' questions from every file
    Erase(erase::Args),
    /// Show who has signed in, searched, downloaded and changed things
    Trail(trail::Args),
    /// Manage the workbench's accounts
    #[command(subcommand)]
    User(user::Command),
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
    /// A rules directory; repeat it to layer several, the site's own first. `:shipped` stands for
    /// the rules that are built in
    #[arg(long, global = true, value_name = "DIR")]
    rules: Vec<PathBuf>,
    /// The language of diagnostics and reports: en or zh [default: reports.language]
    #[arg(long = "lang", global = true, value_name = "LANG")]
    asked_lang: Option<Language>,
    /// The one to use, once the settings have been read.
    #[arg(skip)]
    lang: Language,
}

impl Common {
    /// Refuses an export file that is also an input, since the export would overwrite it.
    fn require_other_file(&self, export: Option<&Path>, inputs: &[PathBuf]) -> Result<()> {
        let Some(Ok(export)) = export.map(Path::canonicalize) else {
            return Ok(());
        };
        let is_export = |input: &PathBuf| input.canonicalize().is_ok_and(|input| input == export);
        if inputs.iter().any(is_export) {
            return Err(self.error(&messages::export_is_input(export.display().to_string())));
        }
        Ok(())
    }

    fn sources(&self, flags: Flags) -> Sources {
        Sources::new(
            self.config.as_deref(),
            Flags {
                rules: self.rules.clone(),
                ..flags
            },
        )
    }

    fn settings(&self) -> Result<Settings> {
        self.sources(Flags::default()).read()
    }

    /// The flags that name these settings and rules, each after a space.
    fn as_flags(&self) -> String {
        let config = self.config.iter().map(|file| format!(" --config {file:?}"));
        config
            .chain(self.rules.iter().map(|dir| format!(" --rules {dir:?}")))
            .collect()
    }

    /// An error in the language that was asked for.
    fn error(&self, message: &Message) -> anyhow::Error {
        anyhow::anyhow!("{}", message.text(self.lang))
    }

    fn say(&self, message: &Message) -> io::Result<()> {
        writeln!(io::stdout(), "{}", message.text(self.lang))
    }

    /// Loads the settings and rules for an offline command. Failing tests only warn, since the user may be debugging
    /// them.
    fn load(&self) -> Result<(Settings, Arc<RuleSet>)> {
        let settings = self.settings()?;
        let rules = site::load_rules(
            &settings,
            &Options {
                require_tests: false,
                ..settings.rule_options()
            },
        )?;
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
    table_encoding: &'static encoding_rs::Encoding,
    masker: Arc<Masker>,
    runtime: tokio::runtime::Runtime,
}

impl Decider {
    fn new(common: &Common, llm: &LlmUse) -> Result<Self> {
        let (mut settings, rules) = common.load()?;
        let table_encoding = settings.rule_options().table_encoding;
        let masker = settings.masking.clone();
        let evaluator = if llm.offline {
            // Drop the rest of the LLM's settings, so that its API key isn't required.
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
        if let Some(encoder) = &evaluator.encoder {
            encoder.wait_until_loaded();
            if let Some(fault) = encoder.fault() {
                output::warn_that(&fault, common.lang);
            }
        }
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        Ok(Self {
            rules,
            evaluator,
            table_encoding,
            masker,
            runtime,
        })
    }

    fn question(&self, request: ChatRequest) -> Arc<Question> {
        Arc::new(Question::masked(request, &self.masker))
    }

    /// Decides a table's row, after the earlier rows of its conversation.
    fn decide_in(
        &self,
        conversations: &mut TableConversations,
        question: &Arc<Question>,
        context: &mut Context,
    ) -> Outcome {
        conversations.recall(question, context);
        let outcome = self.decide(question, context);
        conversations.remember(question, outcome.turn());
        outcome
    }

    fn decide(&self, question: &Arc<Question>, context: &mut Context) -> Outcome {
        let deciding = self
            .evaluator
            .decide(&self.rules, question, context, Thread::Own);
        self.runtime.block_on(deciding)
    }
}

/// Runs the `intentgate` command.
pub fn main() -> ExitCode {
    let Cli {
        command,
        mut common,
        serve,
    } = Cli::parse();
    if command.is_some() && serve != serve::Args::default() {
        let message = "--listen and the other options of `serve` go after it, or with no command";
        Cli::command()
            .error(clap::error::ErrorKind::ArgumentConflict, message)
            .exit();
    }
    let command = command.unwrap_or(Command::Serve(serve));
    // Don't read the settings here for a server, which reads them under a timeout. Errors are ignored, since each
    // command reports bad settings itself.
    let is_server = matches!(command, Command::Serve(_));
    let from_settings = || Some(common.settings().ok()?.reports.language);
    common.lang = match common.asked_lang {
        Some(language) => language,
        None if is_server => Language::default(),
        None => from_settings().unwrap_or_default(),
    };
    let done = match command {
        Command::Serve(args) => serve::run(args, &common),
        Command::Init(args) => init::run(&args, &common),
        Command::Check(args) => check::run(&args, &common),
        Command::Explain(args) => explain::run(args, &common),
        Command::Eval(args) => eval::run(&args, &common),
        Command::Classify(args) => classify::run(&args, &common),
        Command::Label(args) => label::run(&args, &common),
        Command::Replay(args) => replay::run(&args, &common),
        Command::Report(args) => report::run(&args, &common),
        Command::User(command) => user::run(&command, &common),
        Command::Revisions(args) => revisions::run(&args, &common),
        Command::Rollback(args) => rollback::run(&args, &common),
        Command::Approve(args) => changes::approve(&args, &common),
        Command::Drop(args) => changes::drop(&args, &common),
        Command::Revert(args) => changes::revert(&args, &common),
        Command::Export(args) => export::export(&args, &common),
        Command::Import(args) => export::import(&args, &common),
        Command::Backup(args) => backup::back_up(&args, &common),
        Command::Restore(args) => backup::restore(&args, &common),
        Command::Erase(args) => erase::run(&args, &common),
        Command::Trail(args) => trail::run(&args, &common),
        Command::Model(command) => model::run(&command, &common),
        Command::Render(args) => render::run(&args, &common),
    };
    let code = done.unwrap_or_else(|error| {
        print_error(&error, common.lang);
        ExitCode::FAILURE
    });
    log::flush();
    code
}

fn print_error(error: &anyhow::Error, language: Language) {
    let cause = error.downcast_ref::<io::Error>().map(io::Error::kind);
    if cause == Some(io::ErrorKind::BrokenPipe) {
        return;
    }
    let text = match error.downcast_ref::<Diagnostics>() {
        Some(diagnostics) => format!("{}\n\n", diagnostics.to_text(language)),
        None => format!(
            "{}\n",
            messages::as_error(Message::of_error(error)).text(language)
        ),
    };
    log::write(text.into_bytes());
}

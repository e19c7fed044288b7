//! `intentgate check`

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;

use super::{Common, output};
use crate::rules::{Loader, RuleSet};
use crate::template::{Code, Diagnostic, Diagnostics};

const BAD_SETTINGS: Code = Code("IG501");

#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, common: &Common) -> Result<ExitCode> {
    let loaded = common
        .settings(|_| {})
        .map_err(|error| {
            Diagnostic::in_file(BAD_SETTINGS, "settings", format!("{error:#}"))
                .help("docs/settings.md lists every setting")
                .into()
        })
        .and_then(|settings| Loader::new(settings.rule_options()).load());
    let (rules, diagnostics) = match &loaded {
        Ok(rules) => (Some(rules), &rules.warnings),
        Err(diagnostics) => (None, diagnostics),
    };
    if args.json {
        print_json(rules, diagnostics)
    } else {
        print_text(rules, diagnostics)
    }?;
    Ok(if rules.is_some() {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

fn print_json(rules: Option<&RuleSet>, diagnostics: &Diagnostics) -> std::io::Result<()> {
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
        "diagnostics": diagnostics,
        "revision": rules.map(|rules| &rules.revision),
        "examples": rules.map(|rules| rules.examples.count),
        "tests": rules.map(|rules| rules.coverage.tests),
        "failedTests": rules.map(|rules| rules.coverage.failed),
        "unreached": unreached.collect::<Vec<_>>(),
    }))
}

fn print_text(rules: Option<&RuleSet>, diagnostics: &Diagnostics) -> std::io::Result<()> {
    output::warn(diagnostics);
    let mut out = output::stdout();
    let Some(rules) = rules else {
        writeln!(out, "refused: {}", counted(diagnostics.errors(), "error"))?;
        return out.flush();
    };
    let coverage = &rules.coverage;
    if !coverage.unreached.is_empty() {
        writeln!(out, "No test reaches these branches:")?;
        coverage.unreached.iter().try_for_each(|site| {
            writeln!(out, "  {}  {}", rules.locate(*site), rules.quote(*site))
        })?;
    }
    writeln!(
        out,
        "ok: revision {}, {}, {}, {} of {} passed",
        rules.revision,
        counted(rules.file_names().len(), "rule file"),
        counted(rules.examples.count, "example"),
        coverage.tests - coverage.failed,
        counted(coverage.tests, "test"),
    )?;
    out.flush()
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

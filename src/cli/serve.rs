//! `intentgate serve`

use std::process::ExitCode;

use super::Common;
use crate::monitoring::log;
use crate::process::{self, Start};
use crate::settings::Flags;

#[derive(clap::Args, Default, PartialEq)]
#[group(id = "serve")]
pub struct Args {
    /// The address of the endpoint and the gateway [default: 127.0.0.1:8700]
    #[arg(long, value_name = "ADDR")]
    listen: Option<String>,
    /// The address of the probes, the metrics and the workbench [default: 127.0.0.1:8701]
    #[arg(long, value_name = "ADDR")]
    admin_listen: Option<String>,
    /// A FineBI node to forward to; repeat it for several
    #[arg(long, value_name = "URL")]
    upstream: Vec<String>,
    /// Decide, log and count, but change nothing
    #[arg(long)]
    observe: bool,
    /// Take the listeners and the conversations from the process that serves with this state.dir
    #[arg(long)]
    take_over: bool,
    /// Threads that serve traffic [default: one a core]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
}

pub fn run(args: Args, common: &Common) -> anyhow::Result<ExitCode> {
    let sources = common.sources(Flags {
        listen: args.listen,
        admin_listen: args.admin_listen,
        upstreams: args.upstream,
        observe: args.observe,
        threads: args.threads,
        ..Flags::default()
    });
    log::start()?;
    let start = if args.take_over {
        Start::TakingOver
    } else {
        Start::Afresh
    };
    process::serve(sources, start)?;
    Ok(ExitCode::SUCCESS)
}

//! `intentgate serve`

use std::process::ExitCode;

use super::{Common, logging};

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
    /// Threads that serve traffic [default: one a core]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
}

pub fn run(args: Args, common: &Common) -> anyhow::Result<ExitCode> {
    let settings = common.settings(|settings| {
        settings.server.listen = args.listen.unwrap_or(settings.server.listen.clone());
        settings.admin.listen = args.admin_listen.unwrap_or(settings.admin.listen.clone());
        settings.server.threads = args.threads.unwrap_or(settings.server.threads);
        settings.gateway.observe |= args.observe;
        if !args.upstream.is_empty() {
            settings.gateway.upstreams = args.upstream;
        }
    })?;
    logging::start(&settings.log)?;
    crate::server::serve(&settings)?;
    Ok(ExitCode::SUCCESS)
}

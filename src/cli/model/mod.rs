//! `intentgate model`

mod download;

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};

use self::download::Hub;
use crate::model::encoder::{Encoder, base, write_folder};

/// Within the model folder. It outlasts a download that is cut short, which then resumes.
const DOWNLOADS: &str = ".download";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Fetch the base model, and write a model folder for model.dir
    Install(InstallArgs),
}

#[derive(clap::Args)]
pub struct InstallArgs {
    /// Where to write. The folder can then be copied to a host with no internet
    dir: PathBuf,
    /// Take bert-base-chinese's model.safetensors and tokenizer.json from this folder, and
    /// download nothing. Otherwise they come from Hugging Face, or the mirror in HF_ENDPOINT
    #[arg(long, value_name = "FOLDER")]
    from: Option<PathBuf>,
}

pub fn run(Command::Install(args): &Command) -> Result<ExitCode> {
    match &args.from {
        Some(base_dir) => write_folder(base_dir, &args.dir)?,
        None => download_and_write(&args.dir)?,
    }
    let dir = std::path::absolute(&args.dir)?;
    let trial = Encoder::load(&dir, 1).and_then(|encoder| encoder.read("你好"));
    trial.with_context(|| format!("{} was written, but doesn't work", dir.display()))?;
    let mut out = io::stdout();
    writeln!(
        out,
        "wrote {}\n\nTo use it, add this to the settings:\n",
        dir.display()
    )?;
    writeln!(
        out,
        "[model]\ndir = {}",
        toml::Value::from(&*dir.to_string_lossy())
    )?;
    Ok(ExitCode::SUCCESS)
}

fn download_and_write(dir: &Path) -> Result<()> {
    let downloads = dir.join(DOWNLOADS);
    fs::create_dir_all(&downloads).with_context(|| dir.display().to_string())?;
    let hub = Hub::from_environment()?;
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    for file in [&base::TOKENIZER, &base::WEIGHTS] {
        runtime
            .block_on(hub.fetch(file, &downloads))
            .with_context(|| {
                format!(
                    "{} could not be downloaded. Run this again to resume, name a mirror in \
                 HF_ENDPOINT, or fetch {} elsewhere and use --from",
                    file.name,
                    base::NAME
                )
            })?;
    }
    write_folder(&downloads, dir)?;
    Ok(fs::remove_dir_all(&downloads)?)
}

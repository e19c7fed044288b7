//! `intentgate model`

mod download;

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};

use self::download::Hub;
use super::Common;
use crate::diagnostics::{Localize, Message, messages};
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

pub fn run(Command::Install(args): &Command, common: &Common) -> Result<ExitCode> {
    match &args.from {
        Some(base_dir) => write_model(base_dir, &args.dir, common)?,
        None => download_and_write(&args.dir, common)?,
    }
    let dir = std::path::absolute(&args.dir)?;
    let trial = Encoder::load(&dir, 1).and_then(|encoder| encoder.read("你好"));
    let shown = dir.display().to_string();
    trial.with_context(|| messages::model_does_not_work(&shown).localize(common.lang))?;
    let mut out = io::stdout();
    writeln!(out, "{}\n", messages::wrote_file(&shown).text(common.lang))?;
    writeln!(
        out,
        "{}\n",
        messages::how_to_use_the_model().text(common.lang)
    )?;
    writeln!(
        out,
        "[model]\ndir = {}",
        toml::Value::from(&*dir.to_string_lossy())
    )?;
    Ok(ExitCode::SUCCESS)
}

fn write_model(base_dir: &Path, dir: &Path, common: &Common) -> Result<()> {
    write_folder(base_dir, dir)
        .map_err(|error| common.error(&messages::model_not_written(Message::of_error(&error))))
}

fn download_and_write(dir: &Path, common: &Common) -> Result<()> {
    let downloads = dir.join(DOWNLOADS);
    fs::create_dir_all(&downloads).with_context(|| dir.display().to_string())?;
    let hub = Hub::from_environment(common.lang)?;
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    for file in [&base::TOKENIZER, &base::WEIGHTS] {
        runtime
            .block_on(hub.fetch(file, &downloads))
            .with_context(|| {
                messages::download_failed(file.name, base::NAME).localize(common.lang)
            })?;
    }
    write_model(&downloads, dir, common)?;
    Ok(fs::remove_dir_all(&downloads)?)
}
